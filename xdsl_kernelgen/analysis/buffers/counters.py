"""The counters of `scf.for`, `scf.forall`, `scf.parallel` and `affine.for`, as formulas."""

from collections.abc import Sequence
from typing import Any

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers.sizes import Sizes
from xdsl_kernelgen.analysis.regions import is_counter
from xdsl_kernelgen.analysis.sizes.intervals import Counter, length_of
from xdsl_kernelgen.analysis.sizes.polynomials import Number, inputs_of
from xdsl_kernelgen.ir.attributes import int_attr, is_buffer
from xdsl_kernelgen.opdefs.facts import parts, trait_of
from xdsl_kernelgen.opdefs.traits.regions import CountedLoop

_Bounds = tuple[Number, Sequence[Number], Number]
"""The first value, the numbers that all values are below, and the step."""


def counters_of(loop: Operation, sizes: Sizes) -> list[Counter]:
    """Empty unless `loop` runs its one block once for each combination of their values."""
    counters = []
    for index, (first, ends, step) in enumerate(_bounds_of(loop, sizes)):
        # From any other start, such as an argument, the upper bound may have wrapped around.
        if not all(is_buffer(each) or is_counter(each) for each in inputs_of(first)):
            return []
        span = length_of(*(end - first for end in ends))
        counters.append(Counter(loop.regions[0].block.args[index], first, span, step))
    return counters


def _bounds_of(loop: Operation, sizes: Sizes) -> list[_Bounds]:
    properties: Any = loop.properties
    if loop.name == "affine.for":
        firsts, ends = (
            sizes.of_map(loop, properties[f"{side}BoundMap"], parts(loop)[f"{side}BoundOperands"])
            for side in ("lower", "upper")
        )
        step = int_attr(loop, "step")
        return [(firsts[0], ends, step)] if firsts and len(firsts) == 1 and ends and step else []
    trait = trait_of(loop, CountedLoop)
    if loop.name == "scf.forall":
        groups = {"staticLowerBound": "lower", "staticUpperBound": "upper", "staticStep": "step"}
        lists = [sizes.of_list(loop, properties[a], parts(loop)[b]) for a, b in groups.items()]
    elif loop.name == "scf.parallel":
        names = "lowerBound", "upperBound", "step"
        lists = [[sizes.at(loop, each) for each in parts(loop)[name]] for name in names]
    elif trait and trait.bounds and loop.get_attr_or_prop("unsignedCmp") is None:
        lists = [[sizes.at(loop, each)] for each in trait.bounds(loop)]
    else:
        return []
    return [(first, [end], step) for first, end, step in zip(*lists, strict=True)]
