"""Finds the formula of an integer, or of a buffer's size, from the ops that compute it.

    %n = memref.dim %arg0, %c0              arg0[0]
    %a = memref.alloc(%n) : memref<?x4xf32>
    %b = memref.collapse_shape %a [[0, 1]]
    %m = memref.dim %b, %c0                 4*arg0[0]

What cannot be followed, such as a number that is loaded from memory, is a symbol of its own.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from typing import Any

from xdsl.dialects import memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    DenseArrayBase,
    IndexType,
    IntegerType,
    MemRefType,
)
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineSymExpr,
)

from xdsl_kernelgen.analysis.buffers.flow import BufferFlow
from xdsl_kernelgen.analysis.buffers.model import RootKind
from xdsl_kernelgen.analysis.order import Point
from xdsl_kernelgen.analysis.regions import senders_to
from xdsl_kernelgen.analysis.sizes import symbols
from xdsl_kernelgen.analysis.sizes.polynomials import Maximum, Number, Symbol, inputs_of
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import array_ints, int_attr
from xdsl_kernelgen.opdefs.facts import constant_int

_MAX_DEPTH = 200
_MAX_MERGED = 16
"""The most values of loops and branches through which a size is followed."""

_SAME_SHAPE = ("memref.assume_alignment", "memref.cast", "memref.memory_space_cast")
_SIZE_OPERANDS = {
    "memref.alloc": "dynamic_sizes",
    "memref.alloca": "dynamic_sizes",
    "memref.expand_shape": "output_shape",
    "memref.reinterpret_cast": "sizes",
    "memref.subview": "sizes",
    "memref.view": "sizes",
}
_CASTS = ("arith.extsi", "arith.index_cast", "arith.trunci")
_UNSIGNED = {
    "arith.ceildivui": "arith.ceildivsi",
    "arith.divui": "arith.divsi",
    "arith.maxui": "arith.maxsi",
    "arith.minui": "arith.minsi",
}
"""Each is its signed twin if no operand is negative."""
_BINARY: dict[str, Callable[[Number, Number], Number | None]] = {
    "arith.addi": lambda a, b: a + b,
    "arith.subi": lambda a, b: a - b,
    "arith.muli": lambda a, b: a * b,
    "arith.minsi": symbols.minimum,
    "arith.maxsi": symbols.maximum,
    "arith.divsi": lambda a, b: symbols.divided("div", a, b),
    "arith.floordivsi": lambda a, b: symbols.divided("floordiv", a, b),
    "arith.ceildivsi": lambda a, b: symbols.divided("ceildiv", a, b),
}
_AFFINE_OPERATORS = {
    AffineBinaryOpKind.Add: "arith.addi",
    AffineBinaryOpKind.Mul: "arith.muli",
    AffineBinaryOpKind.FloorDiv: "arith.floordivsi",
    AffineBinaryOpKind.CeilDiv: "arith.ceildivsi",
}
_AFFINE_OPS = ("affine.apply", "affine.max", "affine.min")


class Sizes:
    """The formulas of one function's values. Each is worked out once, when it is asked for."""

    def __init__(self, flow: BufferFlow) -> None:
        self._flow, self._entry = flow, flow.function.regions[0].blocks[0]
        self._known: dict[tuple[SSAValue, int | None], Number] = {}
        self._names: dict[SSAValue, str] = {}
        self._equal: dict[Symbol, Number] = {}
        """The sizes that a loop has turned out to keep, with what it starts with."""
        self._depth = 0

    def at(self, op: Operation, value: SSAValue, axis: int | None = None) -> Number:
        """An integer, or a size of a buffer, with the help of the assertions before `op`."""

        def replacement(symbol: Symbol) -> Number | None:
            assertion, equal = self._asserted.get(symbol, (None, None))
            if assertion is not None and self._flow.order.dominates(assertion, op):
                return equal
            return self._equal.get(symbol)

        number = self._of(value, axis)
        if isinstance(number, int) or not (self._asserted or self._equal):
            return number
        simpler = symbols.substituted(number, replacement)
        return simpler if symbols.is_short(simpler) else number

    def shape_at(self, op: Operation, buffer: SSAValue) -> list[Number] | None:
        """`None` if it is unranked."""
        if not isinstance(buffer.type, MemRefType):
            return None
        return [self.at(op, buffer, axis) for axis in range(buffer.type.get_num_dims())]

    def of_map(
        self, op: Operation, affine_map: AffineMapAttr, operands: Sequence[SSAValue]
    ) -> list[Number] | None:
        """The results of a map that `op` applies."""
        return _applied(affine_map, [self.at(op, each) for each in operands])

    def of_list(
        self, op: Operation, static: DenseArrayBase, dynamic: Sequence[SSAValue]
    ) -> list[Number]:
        """A list such as a subview's offsets, in which the `dynamic` values fill the gaps."""
        values = iter(dynamic)
        numbers = layouts.known(array_ints(static))
        return [self.at(op, next(values)) if each is None else each for each in numbers]

    def is_known_on_entry(self, *numbers: Number) -> bool:
        return all(value.owner is self._entry for value in inputs_of(*numbers))

    def at_call(self, call: Operation, size: Number) -> Number | None:
        """A size of the callee, with the operands of `call` in place of its arguments."""

        def operand(symbol: Symbol) -> Number | None:
            if not symbols.is_input(symbol):
                return None
            (argument,) = symbol.inputs
            if not isinstance(argument, BlockArgument) or not symbol.text.startswith("arg"):
                return None
            axis: Any = symbol.operands[0] if symbol.operands else None
            return self.at(call, call.operands[argument.index], axis)

        found = symbols.substituted(size, operand)
        return found if symbols.is_short(found) else None

    def is_limited_between(self, low: Point, high: Point, size: Maximum) -> bool:
        """Whether an assertion between the two points may reject `size` as too large."""
        listed = (self._limits.get(value, []) for value in inputs_of(*size))
        return any(bisect_left(points, low) < bisect_right(points, high) for points in listed)

    def _of(self, value: SSAValue, axis: int | None = None) -> Number:
        if (value, axis) not in self._known:
            found = None
            if self._depth < _MAX_DEPTH:
                self._depth += 1
                found = self._integer(value) if axis is None else self._dimension(value, axis)
                self._depth -= 1
            if found is None or not symbols.is_short(found):
                found = self._unknown(value, axis)
            self._known[value, axis] = found
        return self._known[value, axis]

    def _unknown(self, value: SSAValue, axis: int | None) -> Number:
        if isinstance(value, BlockArgument) and value.block is self._entry:
            name = f"arg{value.index}"
        else:
            name = self._names.setdefault(value, f"late{len(self._names)}")
        if axis is None:
            return symbols.integer(value, name)
        return symbols.dimension(value, axis, name)

    # Integers

    def _integer(self, value: SSAValue) -> Number | None:
        if not isinstance(value, OpResult) or not _has_signed_formula(value):
            return None
        found = constant_int(value)
        number = self._computed(value.op) if found is None else found
        width = value.type.bitwidth if isinstance(value.type, IntegerType) else 64
        return None if number is None else symbols.wrapped(number, width)

    def _computed(self, op: Operation) -> Number | None:
        if op.name == "memref.dim":
            buffer, axis = op.operands[0], constant_int(op.operands[1])
            rank = buffer.type.get_num_dims() if isinstance(buffer.type, MemRefType) else 0
            return self._of(buffer, axis) if axis in range(rank) else None
        if op.name == "arith.select":
            return self._selected(*op.operands)
        if not all(map(_has_signed_formula, op.operands)):
            return None
        if op.name in _CASTS:
            return self._of(op.operands[0])
        if op.name in _AFFINE_OPS:
            return self._affine(op)
        if op.name in _BINARY or op.name in _UNSIGNED:
            a, b = map(self._of, op.operands)
            if op.name in _BINARY or symbols.are_natural(a, b):
                return _BINARY[_UNSIGNED.get(op.name, op.name)](a, b)
        return None

    def _selected(self, condition: SSAValue, then: SSAValue, otherwise: SSAValue) -> Number | None:
        if (comparison := self._comparison(condition)) is None:
            return None
        return symbols.selected(*comparison, self._of(then), self._of(otherwise))

    def _comparison(self, condition: SSAValue) -> tuple[int, Number, Number] | None:
        op = condition.owner
        if not isinstance(op, Operation) or op.name != "arith.cmpi":
            return None
        predicate = int_attr(op, "predicate")
        if predicate is None or predicate > symbols.GREATER_OR_EQUAL:
            return None
        a, b = op.operands
        return (predicate, self._of(a), self._of(b)) if _has_signed_formula(a) else None

    def _affine(self, op: Operation) -> Number | None:
        attribute: Any = op.get_attr_or_prop("map")
        results = _applied(attribute, [self._of(each) for each in op.operands])
        if not results:
            return None
        return reduce(symbols.minimum if op.name == "affine.min" else symbols.maximum, results)

    @cached_property
    def _assertions(self) -> list[tuple[Operation, tuple[int, Number, Number]]]:
        """Those that compare two numbers, and may fail."""
        ops = (op for op in self._flow.guards if op.name == "cf.assert")
        found = ((op, self._comparison(op.operands[0])) for op in ops)
        return [(op, each) for op, each in found if each and not symbols.compared(*each)]

    @cached_property
    def _limits(self) -> dict[SSAValue, list[Point]]:
        """For a value, the points at which an assertion orders a number that is made from it."""
        found: dict[SSAValue, list[Point]] = {}
        for op, (predicate, a, b) in self._assertions:
            if predicate not in (symbols.EQUAL, symbols.NOT_EQUAL):
                for value in inputs_of(a, b):
                    found.setdefault(value, []).append(self._flow.order.start[op])
        return found

    @cached_property
    def _asserted(self) -> dict[Symbol, tuple[Operation, Number]]:
        """For a symbol, an assertion that it equals a number which is known at least as early."""
        found: dict[Symbol, tuple[Operation, Number]] = {}
        for op, comparison in self._assertions:
            if comparison[0] != symbols.EQUAL:
                continue
            earlier, later = sorted(comparison[1:], key=self._lateness)
            symbol, other = symbols.as_symbol(later), symbols.as_symbol(earlier)
            if other in found and self._flow.order.dominates(found[other][0], op):
                earlier = found[other][1]
            if symbol is not None:
                found.setdefault(symbol, (op, earlier))
        return found

    def _lateness(self, number: Number) -> tuple[bool, bool, int, str]:
        is_unchecked = bool(symbols.unchecked_terms(number))
        return not self.is_known_on_entry(number), is_unchecked, len(inputs_of(number)), str(number)

    # The sizes of buffers

    def _dimension(self, buffer: SSAValue, axis: int) -> Number | None:
        if not isinstance(buffer.type, MemRefType):
            return None
        shape, op = buffer.type.get_shape(), buffer.owner
        if shape[axis] != DYNAMIC_INDEX:
            return shape[axis]
        if self._is_passed(buffer):
            return self._carried_dimension(buffer, axis)
        if not isinstance(op, Operation):
            return None
        if op.name in _SAME_SHAPE and isinstance(op.operands[0].type, MemRefType):
            return self._of(op.operands[0], axis)
        if op.name == "memref.collapse_shape":
            group = layouts.reassociation(op)[axis]
            return symbols.product([self._of(op.operands[0], each) for each in group])
        size = None
        if op.name == "memref.reshape":
            size = self._stored_size(op, axis)
        elif op.name in _SIZE_OPERANDS:
            sizes: Sequence[SSAValue] = getattr(op, _SIZE_OPERANDS[op.name])
            if len(sizes) == shape.count(DYNAMIC_INDEX):
                size = sizes[shape[:axis].count(DYNAMIC_INDEX)]
        return None if size is None else symbols.as_size(self._of(size))

    def _stored_size(self, reshape: Operation, axis: int) -> SSAValue | None:
        """The one value that is ever stored at that position of the shape."""
        shape = reshape.operands[1]
        root = self._flow.roots_of(shape)[0]
        if root.op is not shape.owner or root.kind is not RootKind.TEMPORARY or not root.is_private:
            return None
        stores = []
        for access in root.accesses:
            if access.writes and not access.only_frees:
                op = access.op
                if not isinstance(op, memref.StoreOp) or op.memref is not shape:
                    return None
                if constant_int(op.indices[0]) in (axis, None):
                    stores.append(op)
        if len(stores) != 1 or constant_int(stores[0].indices[0]) is None:
            return None
        return stores[0].value if self._flow.order.dominates(stores[0], reshape) else None

    def _is_passed(self, buffer: SSAValue) -> bool:
        is_of_a_block = isinstance(buffer, BlockArgument) and buffer.block.prev_block is not None
        return buffer in self._flow.carried or (is_of_a_block and bool(senders_to(buffer)))

    def _carried_dimension(self, buffer: SSAValue, axis: int) -> Number | None:
        """The size of all the buffers that a loop or a branch may pass to this one, if they agree.

        A loop often allocates its next state with the size of the last, so this is an induction.
        """
        merged, sources = [buffer], []
        for value in merged:
            for _, source in senders_to(value):
                if not self._is_passed(source):
                    sources.append(source)
                elif source not in merged:
                    merged.append(source)
            if len(merged) > _MAX_MERGED:
                return None
        assumed = {self._known.setdefault((v, axis), self._unknown(v, axis)) for v in merged}
        own = {self._unknown(value, axis) for value in merged}
        sizes = ({self._of(source, axis) for source in sources} | assumed) - own
        if len(sizes) != 1 or not self.is_known_on_entry(*sizes):
            return None
        (size,) = sizes
        self._equal.update((each, size) for each in map(symbols.as_symbol, own) if each)
        self._known.update(((value, axis), size) for value in merged)
        return size


def _has_signed_formula(value: SSAValue) -> bool:
    """An `i1` is left out, since `true` would be -1."""
    if isinstance(value.type, IntegerType):
        return 1 < value.type.bitwidth <= 64
    return isinstance(value.type, IndexType)


def _applied(affine_map: AffineMapAttr, operands: Sequence[Number]) -> list[Number] | None:
    count = affine_map.data.num_dims
    found = [_expression(e, operands[:count], operands[count:]) for e in affine_map.data.results]
    results = [each for each in found if each is not None]
    return results if len(results) == len(found) else None


def _expression(
    expr: AffineExpr, dimensions: Sequence[Number], parameters: Sequence[Number]
) -> Number | None:
    if isinstance(expr, AffineConstantExpr):
        return expr.value
    if isinstance(expr, AffineDimExpr):
        return dimensions[expr.position]
    if isinstance(expr, AffineSymExpr):
        return parameters[expr.position]
    assert isinstance(expr, AffineBinaryOpExpr)
    a, b = (_expression(each, dimensions, parameters) for each in (expr.lhs, expr.rhs))
    if a is None or b is None or expr.kind not in _AFFINE_OPERATORS:
        return None
    result = _BINARY[_AFFINE_OPERATORS[expr.kind]](a, b)
    return result if result is not None and symbols.is_short(result) else None
