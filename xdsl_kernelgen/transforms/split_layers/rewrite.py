"""Replaces a stack with its strips, and a concatenation of their results."""

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    UNKNOWN_LOC,
    DenseIntOrFPElementsAttr,
    IntegerAttr,
    NameLoc,
    NoneAttr,
    StringAttr,
    TensorType,
    i32,
)
from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_kernelgen.dialects import tfl
from xdsl_kernelgen.ir.attributes import element_type
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.ir.locations import debug_location, set_debug_location
from xdsl_kernelgen.ir.module import copy_origins
from xdsl_kernelgen.opdefs.facts import op_class
from xdsl_kernelgen.transforms.split_layers.layers import (
    ROW_AXIS,
    PadLayer,
    height_of,
    shape_of,
)
from xdsl_kernelgen.transforms.split_layers.search import Choice
from xdsl_kernelgen.transforms.split_layers.strips import MAX_JOINED, Stack

_ALONG_ROWS = {"axis": IntegerAttr(1, i32), "fused_activation_function": StringAttr("NONE")}


def _with_height(value: SSAValue, height: int) -> Attribute:
    shape = [*shape_of(value)]
    shape[ROW_AXIS] = height
    return TensorType(element_type(value.type), shape)


class StripBuilder:
    """Rewrites the stacks of one function, in their order.

    If `copies` maps their values to those of a clone of the module, it rewrites the clone.
    """

    def __init__(self, copies: Mapping[SSAValue, SSAValue] = {}) -> None:
        self._copies = copies
        self._constants: dict[tuple[int, ...], SSAValue] = {}
        self._new: list[Operation] = []
        self._count = 0

    def carry_out(self, choice: Choice) -> None:
        for stack, strips, _ in choice.splits():
            self._split(stack, strips)

    def _split(self, stack: Stack, strips: Sequence[range]) -> None:
        results = (self._copies.get(layer.result, layer.result) for layer in stack.layers)
        ops = [result.op for result in results if isinstance(result, OpResult)]
        last, self._new = ops[-1], []
        pieces = [self._strip(stack, ops, rows) for rows in strips]
        while len(pieces) > MAX_JOINED:
            groups = (pieces[n : n + MAX_JOINED] for n in range(0, len(pieces), MAX_JOINED))
            pieces = [self._joined(last, group) for group in groups]
        whole = self._joined(last, pieces)
        self._new[-1].location = last.location
        Rewriter.insert_op(self._new, InsertPoint.before(last))
        last.results[0].replace_all_uses_with(whole)
        # The result keeps its tensor, to which a signature may refer by number.
        copy_origins(last, {last.results[0]: whole})
        for layer, op in zip(stack.layers[::-1], ops[::-1], strict=True):
            amounts = op.operands[1] if isinstance(layer, PadLayer) else None
            Rewriter.erase_op(op)
            if isinstance(amounts, OpResult) and amounts.first_use is None:
                Rewriter.erase_op(amounts.op)

    def _strip(self, stack: Stack, ops: Sequence[Operation], rows: range) -> SSAValue:
        parts: dict[SSAValue, tuple[SSAValue, range]] = {}
        """For the result of each layer so far: the new value, and which rows it has."""

        def rows_of(value: SSAValue, wanted: range, user: Operation) -> SSAValue:
            part, held = parts.get(value, (value, range(height_of(value))))
            if held == wanted:
                return part
            return self._slice(user, part, wanted.start - held.start, len(wanted))

        for op, (layer, read, made) in zip(ops, stack.strip(rows), strict=True):
            operands = [*op.operands]
            inputs = dict.fromkeys(operands[index] for index in layer.row_operands)
            sliced = {value: rows_of(value, read, op) for value in inputs}
            for index in layer.row_operands:
                operands[index] = sliced[operands[index]]
            if isinstance(layer, PadLayer):
                operands[1] = self._constant(op, layer.amounts_for(read, made), [4, 2])
            result_type = _with_height(op.results[0], len(made))
            copy = build(type(op), operands, [result_type], op.properties, op.attributes)
            for fields in copy.properties, copy.attributes:
                if "qtype" in fields:
                    fields["qtype"] = result_type
            parts[op.results[0]] = self._add(copy, op), made
        return rows_of(ops[-1].results[0], rows, ops[-1])

    def _add(self, op: Operation, like: Operation) -> SSAValue:
        """A model names a tensor after its location, and a device pays for long names in flash."""
        self._count += 1
        op.location, origin = like.location, debug_location(like)
        inner = NoneAttr() if origin is UNKNOWN_LOC else origin
        set_debug_location(op, NameLoc(StringAttr(f"split{self._count}"), inner))
        self._new.append(op)
        return op.results[0]

    def _constant(self, like: Operation, numbers: list[int], shape: list[int]) -> SSAValue:
        """Equal ones are one tensor, since each takes bytes of the tail."""
        key = (*shape, *numbers)
        if key not in self._constants:
            value = DenseIntOrFPElementsAttr.from_list(TensorType(i32, shape), numbers)
            self._constants[key] = self._add(tfl.ConstOp(value), like)
        return self._constants[key]

    def _slice(self, like: Operation, value: SSAValue, start: int, count: int) -> SSAValue:
        sizes = [-1 if size == DYNAMIC_INDEX else size for size in shape_of(value)]
        starts = [0] * len(sizes)
        starts[ROW_AXIS], sizes[ROW_AXIS] = start, count
        bounds = [self._constant(like, each, [len(each)]) for each in (starts, sizes)]
        op = build(op_class("tfl.slice"), [value, *bounds], [_with_height(value, count)])
        return self._add(op, like)

    def _joined(self, like: Operation, pieces: Sequence[SSAValue]) -> SSAValue:
        if len(pieces) == 1:
            return pieces[0]
        result_type = _with_height(pieces[0], sum(map(height_of, pieces)))
        op = build(op_class("tfl.concatenation"), pieces, [result_type], _ALONG_ROWS)
        return self._add(op, like)
