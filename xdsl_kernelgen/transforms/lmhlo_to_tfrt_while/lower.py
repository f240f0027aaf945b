"""Carries out a plan. Inner loops go first, so each op is looked at and moved only once."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import cast

from xdsl.dialects import arith, func, memref
from xdsl.dialects.builtin import FunctionType, IndexType, IntegerAttr, StringAttr, i1
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_kernelgen.analysis.symbols import Symbols
from xdsl_kernelgen.dialects import tfrt
from xdsl_kernelgen.dialects.lmhlo import WhileOp, ends_region
from xdsl_kernelgen.ir.attributes import element_type
from xdsl_kernelgen.ir.checks import rank_of
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while import plan
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while.isolate import OpenRegion

_Ending = Callable[[Sequence[SSAValue]], Sequence[Operation]]
"""Makes, from a region's arguments, the ops that take the place of its terminator."""
_Lowered = tuple[list[Operation], list[Operation]]
"""The new functions, and the ops that replace the loop."""

_function_type = lru_cache(16)(FunctionType.from_lists)


def lower(
    decisions: plan.Decisions, symbols: Symbols, rewriter: PatternRewriter, report: Report
) -> None:
    """Lower the loops that are not refused. `symbols` knows the names that are taken."""
    lowerings = []
    for loop, decision in decisions.items():
        if isinstance(decision, plan.Lowering):
            table = cast(Operation, decision.function.parent_op())
            names = [symbols.reserve(table, stem) for stem in decision.outlined]
            report.applied(loop, _remark(loop, decision.trips, names))
            lowerings.append((loop, decision, names))
        elif isinstance(decision, plan.Removal):
            where = position_of(decision.counted).short
            report.applied(loop, f"loop removed: the condition of the loop at {where} never runs")
    constants: list[Operation] = []
    made: list[tuple[Operation, list[Operation]]] = []
    for loop, lowering, names in reversed(lowerings):
        for block in (*loop.cond.blocks, *loop.body.blocks):
            if (end := block.last_op) is not None and ends_region(end):
                rewriter.handle_operation_removal(end)  # Or a walker would still visit it.
        body = OpenRegion(loop.body)
        constants += body.constants
        if lowering.trips is None:
            cond = OpenRegion(loop.cond)
            constants += cond.constants
            functions, replacement = _as_while(loop, names, cond, body)
        else:
            functions, replacement = _as_repeat(loop, names, lowering.trips, body)
        for op in (*functions, *replacement):
            op.location = loop.location
        made.append((lowering.function, functions))
        rewriter.replace(loop, replacement, new_results=[])
    for user, functions in reversed(made):
        rewriter.insert(functions, InsertPoint.before(user))
    for constant in constants:
        if constant.parent is not None and constant.results[0].first_use is None:
            rewriter.erase(constant)


def _remark(loop: WhileOp, trips: int | None, names: list[str]) -> str:
    if trips is not None:
        return f"loop lowered to tfrt.repeat.i32 with a count of {trips}"
    is_too_large = (loop.trip_count or 0) > plan.MAX_COUNT
    why = ", as its trip count does not fit in i32" if is_too_large else ""
    return f"loop lowered to tfrt.while with @{names[0]} and @{names[1]}{why}"


def _as_while(loop: WhileOp, names: list[str], cond: OpenRegion, body: OpenRegion) -> _Lowered:
    cond_name, body_name = names
    values = list(dict.fromkeys((loop.predicates[0], *cond.captures, *body.captures)))

    def test(arguments: Sequence[SSAValue]) -> tfrt.CallOp:
        return tfrt.CallOp(cond_name, arguments, (i1,))

    def end_body(arguments: Sequence[SSAValue]) -> list[Operation]:
        again = test(arguments)
        return [again, build(func.ReturnOp, (*arguments, *again.results))]

    types = [value.type for value in values]
    functions = [
        _function(cond_name, cond.isolate(values), (i1,), _end_condition),
        _function(body_name, body.isolate(values), (*types, i1), end_body),
    ]
    first = test(values)
    return functions, [first, tfrt.WhileOp(first.outputs[0], body_name, values)]


def _end_condition(arguments: Sequence[SSAValue]) -> list[Operation]:
    predicate = arguments[0]
    rank = rank_of(predicate.type)
    zeros = [arith.ConstantOp(IntegerAttr(0, IndexType()))] if rank else []
    indices = [zeros[0].result for _ in range(rank)]
    load = build(memref.LoadOp, [predicate, *indices], [element_type(predicate.type)])
    return [*zeros, load, build(func.ReturnOp, load.results)]


def _as_repeat(loop: WhileOp, names: list[str], count: int, body: OpenRegion) -> _Lowered:
    functions: list[Operation] = []
    region = body.isolate(body.captures)
    if names:
        (name,) = names
        functions.append(_function(name, region, (), lambda _: [func.ReturnOp()]))
        block = Block(arg_types=[value.type for value in body.captures])
        block.add_ops((tfrt.CallOp(name, block.args, ()), tfrt.ReturnOp(*block.args)))
        region = Region(block)
        for op in block.ops:
            op.location = loop.location
    else:
        _replace_terminators(region, lambda arguments: [tfrt.ReturnOp(*arguments)])
    times = tfrt.ConstantI32Op(count)
    return functions, [times, tfrt.RepeatI32Op(times.output, body.captures, region)]


def _function(name: str, body: Region, results: Sequence[Attribute], ending: _Ending) -> Operation:
    _replace_terminators(body, ending)
    signature = _function_type(tuple(body.blocks[0].arg_types), tuple(results))
    properties = {"sym_name": StringAttr(name), "function_type": signature}
    return build(func.FuncOp, properties=properties, regions=[body])


def _replace_terminators(region: Region, ending: _Ending) -> None:
    arguments = region.blocks[0].args
    for block in region.blocks:
        if (end := block.last_op) is not None and ends_region(end):
            ops = ending(arguments)
            for op in ops:
                op.location = end.location
            Rewriter.replace_op(end, ops, new_results=[])
