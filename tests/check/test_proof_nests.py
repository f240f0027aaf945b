"""The proof takes a loop nest as one step. It must see which of the sketches overwrite a buffer."""

from unittest.mock import patch

import pytest

from tests.check.running import module, proof
from tests.transforms import test_footprints as sketches
from tests.transforms.test_footprints import TYPES, M

OVERWRITES, OTHERS = sketches.OVERWRITES, sketches.OTHERS
READ_THE_OLD_ELEMENTS = ["an update in place", "a row is read, and then set"]
NO_STEPS = ["stores of vectors", "a transposed view", "a vector that runs into the next row"]
"""These are always unrolled."""
RIGHT_AT_ANY_SIZE = [
    "bounds that may wrap",
    "packed bits",
    "an earlier write",
    "a later write to another element",
]
"""The passes are more careful with these than the checker's meaning of a program requires."""


def is_proved_in_steps(before, after):
    with patch.multiple("xdsl_kernelgen.check.proof.prover", _FEW_OPS=0, _MANY_OPS=0):
        return proof(module(before), module(after)).proved


def program(sketch, target, first=""):
    """`first` comes before the nest, and its `target` is returned."""
    kind = TYPES.get(target, M)
    text = sketches.function(f"{first}\n{sketch}").replace("return", f"return %{target} : {kind}")
    return text.replace(f"%y: {TYPES['d']})", f"%y: {TYPES['d']}) -> {kind}")


def target_of(sketch):
    return next(
        (name for name in ("d", "one", "bits") if f"%{name}[" in sketches.function(sketch)), "t"
    )


@pytest.mark.parametrize(
    "name", [n for n in [*OVERWRITES, *OTHERS] if n not in NO_STEPS + RIGHT_AT_ANY_SIZE]
)
def test_whether_the_old_elements_matter(name):
    sketch = (OVERWRITES | OTHERS)[name]
    target = target_of(sketch)
    fill = f"linalg.fill ins(%first : i32) outs(%{target} : {TYPES.get(target, M)})"
    before, after = (
        program(sketch, target, f"%first = arith.constant {n} : i32\n{fill}") for n in (1, 2)
    )
    expected = name in OVERWRITES and name not in READ_THE_OLD_ELEMENTS
    assert is_proved_in_steps(before, after) == expected


@pytest.mark.parametrize(
    "name",
    [
        n
        for n in [*sketches.IN_PLACE, *sketches.APART]
        if n not in [*NO_STEPS, "a read after the nest"]
    ],
)
def test_whether_the_output_may_lie_on_the_input(name):
    sketch = (sketches.IN_PLACE | sketches.APART)[name]
    target = target_of(sketch)
    source, kind = "e" if target == "d" else "a", TYPES.get(target, M)
    before = program(sketch, target)
    allocation = f"%{target} = memref.alloc({'%n' * (target == 'd')}) : {kind}"
    after = before.replace(allocation, f"%{target} = memref.cast %{source} : {kind} to {kind}")
    assert is_proved_in_steps(before, after) == (name in sketches.IN_PLACE)


def test_an_earlier_write_to_the_input_is_lost_if_the_output_lies_on_it():
    before = program("for i ; for j ; scf.if %p { ; put a i j ; } ; put t i j", "t")
    before = before.replace(
        "memref.store %k, %t", "%other = arith.constant 1 : i32\nmemref.store %other, %t"
    )
    after = before.replace(f"%t = memref.alloc() : {M}", f"%t = memref.cast %a : {M} to {M}")
    assert not is_proved_in_steps(before, after)


def test_it_matters_which_output_a_later_read_sees():
    nest = "for i ; for j ; put t i j ; memref.store %other, %a[%i, %j] : TYPE\n"
    nest += "%seen = memref.load %SEEN[%i, %j] : TYPE\nmemref.store %seen, %x[%i, %j] : TYPE"
    texts = (
        program(
            nest.replace("TYPE", M).replace("SEEN", seen), "t", "%other = arith.constant 1 : i32"
        )
        for seen in "ta"
    )
    assert not is_proved_in_steps(*texts)
