"""Carries out a plan. Inner loops go first, so each op is looked at and moved only once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache

from xdsl.dialects import arith, func, memref
from xdsl.dialects.builtin import FunctionType, IndexType, IntegerAttr, StringAttr, i1
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_kernelgen.dialects import tfrt
from xdsl_kernelgen.dialects.lmhlo import ends_region
from xdsl_kernelgen.ir.attributes import element_type
from xdsl_kernelgen.ir.checks import rank_of
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while.isolate import OpenRegion
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while.plan import Lowering

_Ending = Callable[[Sequence[SSAValue]], Sequence[Operation]]
"""Makes, from a region's arguments, the ops that take the place of its terminator."""

_function_type = lru_cache(16)(FunctionType.from_lists)


def lower(lowerings: Sequence[Lowering], rewriter: PatternRewriter) -> None:
    """`lowerings` has each loop before those inside it."""
    constants: list[Operation] = []
    made: list[tuple[Operation, list[Operation]]] = []
    for lowering in reversed(lowerings):
        loop = lowering.loop
        for block in (*loop.cond.blocks, *loop.body.blocks):
            if (end := block.last_op) is not None and ends_region(end):
                rewriter.handle_operation_removal(end)  # Or a walker would still visit it.
        body = OpenRegion(loop.body)
        constants += body.constants
        if lowering.trips is None:
            cond = OpenRegion(loop.cond)
            constants += cond.constants
            functions, replacement = _tested(lowering, cond, body)
        else:
            functions, replacement = _counted(lowering, lowering.trips, body)
        for op in (*functions, *replacement):
            op.location = loop.location
        made.append((lowering.function, functions))
        rewriter.replace(loop, replacement, new_results=[])
    for user, functions in reversed(made):
        rewriter.insert(functions, InsertPoint.before(user))
    for constant in constants:
        if constant.parent is not None and constant.results[0].first_use is None:
            rewriter.erase(constant)


def _tested(
    lowering: Lowering, cond: OpenRegion, body: OpenRegion
) -> tuple[list[Operation], list[Operation]]:
    """The new functions, and the ops that replace the loop."""
    predicate = lowering.loop.predicates[0]
    values = list(dict.fromkeys((predicate, *cond.captures, *body.captures)))

    def test(arguments: Sequence[SSAValue]) -> tfrt.CallOp:
        return tfrt.CallOp(lowering.cond_name, arguments, (i1,))

    def end_body(arguments: Sequence[SSAValue]) -> list[Operation]:
        again = test(arguments)
        return [again, build(func.ReturnOp, (*arguments, *again.results))]

    types = [value.type for value in values]
    functions = [
        _function(lowering.cond_name, cond.isolate(values), (i1,), _end_condition),
        _function(lowering.body_name, body.isolate(values), (*types, i1), end_body),
    ]
    first = test(values)
    return functions, [first, tfrt.WhileOp(first.outputs[0], lowering.body_name, values)]


def _end_condition(arguments: Sequence[SSAValue]) -> list[Operation]:
    predicate = arguments[0]
    rank = rank_of(predicate.type)
    zeros = [arith.ConstantOp(IntegerAttr(0, IndexType()))] if rank else []
    load = build(
        memref.LoadOp,
        [predicate, *(zero.result for zero in zeros * rank)],
        [element_type(predicate.type)],
    )
    return [*zeros, load, build(func.ReturnOp, load.results)]


def _counted(
    lowering: Lowering, count: int, body: OpenRegion
) -> tuple[list[Operation], list[Operation]]:
    functions: list[Operation] = []
    region = body.isolate(body.captures)
    if name := lowering.body_name:
        functions.append(_function(name, region, (), lambda _: [func.ReturnOp()]))
        block = Block(arg_types=[value.type for value in body.captures])
        block.add_ops((tfrt.CallOp(name, block.args, ()), tfrt.ReturnOp(*block.args)))
        region = Region(block)
        for op in block.ops:
            op.location = lowering.loop.location
    else:
        _end(region, lambda arguments: [tfrt.ReturnOp(*arguments)])
    times = tfrt.ConstantI32Op(count)
    return functions, [times, tfrt.RepeatI32Op(times.output, body.captures, region)]


def _function(name: str, body: Region, results: Sequence[Attribute], ending: _Ending) -> Operation:
    _end(body, ending)
    type = _function_type(tuple(body.blocks[0].arg_types), tuple(results))
    return build(
        func.FuncOp, (), (), {"sym_name": StringAttr(name), "function_type": type}, regions=[body]
    )


def _end(region: Region, ending: _Ending) -> None:
    arguments = region.blocks[0].args
    for block in region.blocks:
        if (end := block.last_op) is not None and ends_region(end):
            for op in (ops := ending(arguments)):
                op.location = end.location
            Rewriter.replace_op(end, ops, new_results=[])
