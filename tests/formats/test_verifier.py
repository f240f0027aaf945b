"""The verifier checks only one of several ops that look alike, which must hide no fault."""

from xdsl.ir import Block, Region

from tests.formats.mutation import seeds
from xdsl_kernelgen.diagnostics import XDSL_COMPLAINTS, KernelgenError, Source
from xdsl_kernelgen.formats.mlir import text, verifier
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.opdefs import facts


def is_valid(op):
    try:
        verifier._rules(type(op)).verify(op, set())
    except XDSL_COMPLAINTS:
        return False
    return True


def test_a_check_that_is_not_repeated_ignores_what_is_around_the_op():
    names = set()
    for seed in seeds():
        try:
            module = text.read_source(text.new_context(True), Source(seed.decode(), "in.mlir"))
        except KernelgenError:
            continue
        for op in walk(module):
            rules = verifier._rules(type(op))
            is_misplaced = rules.is_terminator and op.next_op  # That is checked for every op.
            if is_misplaced or verifier._signature(op, rules) is None:
                continue
            block = Block(arg_types=op.operand_types)
            moved = op.clone(dict(zip(op.operands, block.args, strict=True)))
            moved.properties = dict(op.properties)
            block.add_op(moved)
            build(facts.op_class("other.op"), regions=[Region(block)])
            assert is_valid(moved) == is_valid(op), op.name
            names.add(op.name)
    assert len(names) > 150
