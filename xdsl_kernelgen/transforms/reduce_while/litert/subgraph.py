"""What LiteRT knows of a subgraph's tensors when it prepares the subgraph, before any op has run.

The tables follow the `Prepare` functions of its kernels. An op that is in no table may be dynamic.
"""

from collections.abc import Hashable, Sequence

from xdsl.dialects.builtin import (
    AnyFloat,
    ComplexType,
    IntegerType,
    NoneType,
    TensorType,
    UnrankedTensorType,
)
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

from xdsl_kernelgen.dialects import tfl
from xdsl_kernelgen.ir.attributes import int_attr
from xdsl_kernelgen.opdefs.facts import is_constant


def _ops(names: str) -> frozenset[str]:
    return frozenset(f"tfl.{name}" for name in names.split())


_ELEMENTWISE = _ops(
    """abs add add_n cast ceil cos dequantize div elu equal exp floor floor_div floor_mod gelu
    greater greater_equal hard_swish leaky_relu less less_equal log log_softmax logical_and
    logical_not logical_or logistic maximum minimum mul neg not_equal pow quantize relu relu6 round
    rsqrt select_v2 sign sin softmax sqrt square squared_difference sub tanh zeros_like"""
)
"""The result has the shape to which the operands broadcast."""

_REDUCTIONS = _ops("mean reduce_all reduce_any reduce_max reduce_min reduce_prod sum")
_READ_ONLY_SHAPE = _ops("rank shape")
_SIZED_BY_SHAPES = _ops(
    """average_pool_2d batch_matmul concatenation conv_2d cumsum depthwise_conv_2d
    dynamic_update_slice embedding_lookup fully_connected gather gather_nd l2_normalization
    max_pool_2d pack prelu reverse_v2 select squeeze unpack"""
)

_SURELY_SIZED_BY = {
    **dict.fromkeys(_ops("fill where"), slice(0, 1)),
    **dict.fromkeys(_ops("pad tile"), slice(1, 2)),
    "tfl.range": slice(0, 3),
    "tfl.strided_slice": slice(1, 4),
}
"""The op is dynamic if one of these operands depends on the subgraph's inputs."""

_SIZED_BY = {
    **dict.fromkeys(_ELEMENTWISE | _READ_ONLY_SHAPE | _SIZED_BY_SHAPES, slice(0, 0)),
    **_SURELY_SIZED_BY,
    **dict.fromkeys(_REDUCTIONS, slice(1, 2)),
    **dict.fromkeys(
        _ops("arg_max arg_min broadcast_to expand_dims one_hot reshape topk_v2 transpose"),
        slice(1, 2),
    ),
    "tfl.split": slice(0, 1),
    "tfl.split_v": slice(1, 3),
}
"""The op is not dynamic if these operands are constants."""

_TAKE_ANY_SIZES = _READ_ONLY_SHAPE | _REDUCTIONS | _ops("expand_dims gather transpose")

_Shape = Hashable
"""The sizes, if all are known. Otherwise a key, which only values of equal shapes share."""


def holds_numbers(value_type: Attribute) -> bool:
    """Strings, resources and variants have no size that their shape decides."""
    if not isinstance(value_type, TensorType | UnrankedTensorType):
        return False
    element = value_type.element_type
    return isinstance(element, IntegerType | AnyFloat | ComplexType) or "!quant." in str(element)


def _static_shape(value_type: Attribute) -> tuple[int, ...] | None:
    if isinstance(value_type, NoneType):
        return ()
    if isinstance(value_type, TensorType) and value_type.has_static_shape():
        return value_type.get_shape()
    return None


def _is_constant(value: SSAValue) -> bool:
    if not isinstance(value, OpResult):
        return False
    return is_constant(value.op) and tfl.VARIABLE not in value.op.attributes


def rows_of(value_type: Attribute) -> int | None:
    """The first size, if `type` states one."""
    shape = value_type.get_shape() if isinstance(value_type, TensorType) else ()
    return shape[0] if shape and shape[0] >= 0 else None


class PreparedSubgraph:
    """The block of a function or a region, when it is given operands of the types `given`.

    The converter outlines a region. It copies the constants that the region captures, and makes
    inputs of the other values.
    """

    def __init__(self, block: Block, given: Sequence[Attribute]) -> None:
        *self.ops, end = block.ops
        self.block, self.arguments, self.results = block, block.args, tuple(end.operands)
        self.captured: set[SSAValue] = set()
        """The inputs that are no arguments."""
        self.least_rows: dict[SSAValue, int] = {}
        """For each value, a lower bound on its first size. A scalar has no rows."""
        self.dynamic: set[SSAValue] = set()
        """The values that depend on an op that is surely dynamic."""
        self._shapes: dict[SSAValue, _Shape] = {}
        self._varying: set[SSAValue] = set(block.args)
        """The values that depend on the inputs' elements. LiteRT may compute the others early."""
        for argument, given_type in zip(block.args, given, strict=False):
            shape = _static_shape(given_type)
            if shape is None:
                shape = _static_shape(argument.type)
            self._shapes[argument] = f"input {argument.index}" if shape is None else shape
            self.least_rows[argument] = rows_of(given_type) or rows_of(argument.type) or 0
        for op in block.ops:
            for value in op.operands:
                if value not in self._shapes:
                    self._capture(value)
            self._visit(op)

    def _capture(self, value: SSAValue) -> None:
        shape = _static_shape(value.type)
        self._shapes[value] = value if shape is None else shape
        self.least_rows[value] = rows_of(value.type) or 0
        if not _is_constant(value):
            self.captured.add(value)
            self._varying.add(value)

    def _visit(self, op: Operation) -> None:
        operands = tuple(op.operands)
        if op.name not in _READ_ONLY_SHAPE and not self._varying.isdisjoint(operands):
            self._varying.update(op.results)
        sizing = operands[_SURELY_SIZED_BY.get(op.name, slice(0, 0))]
        is_dynamic = not self._varying.isdisjoint(sizing) and not int_attr(op, "offset")
        if is_dynamic or (op.name in _SIZED_BY and not self.dynamic.isdisjoint(operands)):
            self.dynamic.update(op.results)
        for result in op.results:
            shape = _static_shape(result.type)
            self._shapes[result] = self._broadcast_shape(op, result) if shape is None else shape
            sizes = self._shapes[result]
            if op.name == "tfl.concatenation" and int_attr(op, "axis") == 0:
                self.least_rows[result] = sum(self.least_rows[each] for each in operands)
            elif isinstance(sizes, tuple) and sizes:
                self.least_rows[result] = sizes[0]
            else:
                self.least_rows[result] = rows_of(result.type) or 0

    def _broadcast_shape(self, op: Operation, result: SSAValue) -> _Shape:
        shapes = {self.shape_of(operand) for operand in op.operands} - {()}
        if op.name not in _ELEMENTWISE or len(shapes) > 1:
            return result
        return next(iter(shapes), ())

    def shape_of(self, value: SSAValue) -> _Shape:
        return self._shapes[value]

    def is_static(self, value: SSAValue) -> bool:
        return isinstance(self.shape_of(value), tuple)

    def is_sized_beforehand(self, op: Operation) -> bool:
        """Whether `op` is surely not dynamic."""
        if not all(holds_numbers(each) or isinstance(each, NoneType) for each in op.result_types):
            return False
        if op.name not in _SIZED_BY:
            return is_constant(op)
        return all(map(_is_constant, op.operands[_SIZED_BY[op.name]]))

    def is_copied(self, value: SSAValue) -> bool:
        """Whether `value` is an input or a constant, which no kernel has to write."""
        return not isinstance(value, OpResult) or value in self.captured or _is_constant(value)

    def is_computed_by_each_run(self, value: SSAValue) -> bool:
        """Whether a known kernel writes `value` when it runs, and not when it is prepared."""
        return isinstance(value, OpResult) and value in self._varying and value.op.name in _SIZED_BY

    def may_not_fit(self, op: Operation) -> bool:
        """Whether LiteRT may refuse to prepare `op` for some sizes of its operands."""
        if op.name in _TAKE_ANY_SIZES or all(map(self.is_static, op.operands)):
            return False
        if op.name == "tfl.concatenation":
            axis = int_attr(op, "axis")
            return not all(_is_static_but_for(each, axis) for each in op.operand_types)
        if op.name in _ELEMENTWISE:  # Its operands fit if they have one shape, or are scalars.
            return self._broadcast_shape(op, op.results[0]) is op.results[0]
        return True

    def is_longer(self, value: SSAValue, part: SSAValue) -> bool:
        """Whether `value` is `part` joined with something that is not empty."""
        if not isinstance(value, OpResult) or value in self.captured:
            return False
        if value.op.name != "tfl.concatenation":
            return False
        shapes = (self.shape_of(each) for each in value.op.operands if each is not part)
        is_filled = any(isinstance(shape, tuple) and 0 not in shape for shape in shapes)
        return is_filled and part in value.op.operands


def _is_static_but_for(value_type: Attribute, axis: int | None) -> bool:
    if not isinstance(value_type, TensorType) or axis is None or not value_type.get_shape():
        return False
    shape = value_type.get_shape()
    return all(size >= 0 or index == axis % len(shape) for index, size in enumerate(shape))
