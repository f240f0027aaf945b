"""Running the sampler or the proof alone, and one function in the checker's executor."""

from unittest.mock import patch

import numpy as np

from xdsl_kernelgen import parse
from xdsl_kernelgen.check import Verdict, check_equivalence
from xdsl_kernelgen.check.executor.machine import Environment, Machine
from xdsl_kernelgen.check.executor.program import Program
from xdsl_kernelgen.check.executor.symbols import is_public
from xdsl_kernelgen.check.kernels import compile_op
from xdsl_kernelgen.check.search.arguments import ArgumentGenerator
from xdsl_kernelgen.check.search.outcome import execute


def module(text):
    return parse(text, name="test.mlir", allow_unregistered=True)


def sampled(before, after, **options):
    """The verdict of the sampler alone on two modules."""
    with patch("xdsl_kernelgen.check.modules.prove_functions", return_value={}):
        return check_equivalence(before, after, **options)


def proof(before, after, **options):
    """The verdict of the proof alone on two modules. It is inconclusive if that fails."""
    nothing = Verdict("inconclusive", "not sampled")
    with patch("xdsl_kernelgen.check.modules.FunctionSearch.run", return_value=nothing):
        return check_equivalence(before, after, **options)


def check(before, after, **options):
    """The sampler's verdict on two texts. If it finds a difference, the proof must fail."""
    verdict = sampled(module(before), module(after), **options)
    if verdict.status == "different":
        assert not proof(module(before), module(after), **options).proved, str(verdict)
    return verdict


def changed(text, *replacements):
    """`text` with each pair of replacements made, once."""
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new, 1)
    return text


def outcome(text, *inputs):
    """Run @main, or else the first public function."""
    program = Program(module(text), compile_op)
    public = [name for name, function in program.functions.items() if is_public(function)]
    name = "main" if "main" in public else public[0]
    call = ArgumentGenerator(program, name, inputs).generate(Environment())
    return execute(Machine(program, Environment(), 1_000_000), call)


def results(text, *inputs):
    """The arrays that a function returns, none of whose elements may be poison."""
    done = outcome(text, *inputs)
    assert done.error is None, str(done.error)
    return [np.asarray(result.defined()) for result in done.results]


def printed(text):
    """The numbers that a program gives to `vector.print`."""
    done = outcome(text)
    assert done.error is None, str(done.error)
    assert done.machine.uninterpreted <= {"vector.print"}
    return [event.values["operand 0"].defined().item() for event in done.machine.trace]
