"""Carries out a plan. Inner loops go first, so each op is looked at and moved only once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from xdsl.dialects.builtin import FunctionType, IndexType, IntegerAttr, StringAttr, i1
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from xdsl_kernelgen.analysis.constants import erase_if_unused
from xdsl_kernelgen.diagnostics import inherit_position
from xdsl_kernelgen.dialects import tfrt
from xdsl_kernelgen.dialects.lmhlo import ends_region
from xdsl_kernelgen.facts import op_class
from xdsl_kernelgen.ir.checks import rank_of
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while.isolate import OpenRegion
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while.plan import Lowering

_Ending = Callable[[Sequence[SSAValue]], Sequence[Operation]]
"""Makes, from a region's arguments, the ops that take the place of its terminator."""


def lower(lowerings: Sequence[Lowering]) -> None:
    """`lowerings` has each loop before those inside it."""
    constants: list[Operation] = []
    made: list[tuple[Operation, list[Operation]]] = []
    for lowering in reversed(lowerings):
        loop = lowering.loop
        body = OpenRegion(loop.body)
        constants += body.constants
        if lowering.trips is None:
            cond = OpenRegion(loop.cond)
            constants += cond.constants
            functions, replacement = _tested(lowering, cond, body)
        else:
            functions, replacement = _counted(lowering, lowering.trips, body)
        for function in functions:
            inherit_position(function, loop)
        made.append((lowering.function, functions))
        _replace(loop, replacement)
    for user, functions in reversed(made):
        assert user.parent is not None
        user.parent.insert_ops_before(functions, user)
    for constant in constants:
        erase_if_unused(constant)


def _tested(
    lowering: Lowering, cond: OpenRegion, body: OpenRegion
) -> tuple[list[Operation], list[Operation]]:
    """The new functions, and the ops that replace the loop."""
    predicate = lowering.loop.operands[0]
    values = list(dict.fromkeys((predicate, *cond.captures, *body.captures)))

    def test(arguments: Sequence[SSAValue]) -> tfrt.CallOp:
        return tfrt.CallOp(lowering.cond_name, arguments, (i1,))

    def end_body(arguments: Sequence[SSAValue]) -> list[Operation]:
        again = test(arguments)
        return [again, _return((*arguments, *again.results))]

    types = [value.type for value in values]
    functions = [
        _function(lowering.cond_name, cond.isolate(values), (i1,), _end_condition),
        _function(lowering.body_name, body.isolate(values), (*types, i1), end_body),
    ]
    first = test(values)
    return functions, [first, tfrt.WhileOp(first.results[0], lowering.body_name, values)]


def _end_condition(arguments: Sequence[SSAValue]) -> list[Operation]:
    predicate, ops, indices = arguments[0], [], []
    if rank := rank_of(predicate.type):
        value = IntegerAttr(0, IndexType())
        ops.append(zero := build(op_class("arith.constant"), (), (value.type,), {"value": value}))
        indices = [zero.results[0]] * rank
    load = build(op_class("memref.load"), (predicate, *indices), (i1,))
    return [*ops, load, _return(load.results)]


def _counted(
    lowering: Lowering, count: int, body: OpenRegion
) -> tuple[list[Operation], list[Operation]]:
    functions: list[Operation] = []
    region = body.isolate(body.captures)
    if name := lowering.body_name:
        functions.append(_function(name, region, (), lambda _: [_return(())]))
        block = Block(arg_types=[value.type for value in body.captures])
        block.add_ops((tfrt.CallOp(name, block.args, ()), tfrt.ReturnOp(*block.args)))
        region = Region(block)
        for op in block.ops:
            inherit_position(op, lowering.loop)
    else:
        _end(region, lambda arguments: [tfrt.ReturnOp(*arguments)])
    times = tfrt.ConstantI32Op(count)
    return functions, [times, tfrt.RepeatI32Op(times.results[0], body.captures, region)]


def _function(name: str, body: Region, results: Sequence[Attribute], ending: _Ending) -> Operation:
    _end(body, ending)
    type = FunctionType.from_lists(body.blocks[0].arg_types, results)
    properties = {"sym_name": StringAttr(name), "function_type": type}
    return build(op_class("func.func"), properties=properties, regions=(body,))


def _return(values: Sequence[SSAValue]) -> Operation:
    return build(op_class("func.return"), values)


def _end(region: Region, ending: _Ending) -> None:
    arguments = region.blocks[0].args
    for block in region.blocks:
        if block.last_op is not None and ends_region(block.last_op):
            _replace(block.last_op, ending(arguments))


def _replace(old: Operation, new: Iterable[Operation]) -> None:
    block = old.parent
    assert block is not None
    for op in new:
        inherit_position(op, old)
        block.insert_op_before(op, old)
    block.erase_op(old)
