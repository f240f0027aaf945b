"""The ops that make and take apart the tensors between dispatches."""

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import IndexType
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import IRDLOperation, operand_def, result_def, traits_def, var_operand_def
from xdsl.traits import NoMemoryEffect

from xdsl_kernelgen.dialects.shared import tied
from xdsl_kernelgen.dialects.shared.tied import SizedForm, sized
from xdsl_kernelgen.ir.attributes import element_type
from xdsl_kernelgen.ir.checks import rank_of, require
from xdsl_kernelgen.opdefs.base import TENSOR, ConstantBase, OperandSegments, op_definition
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.properties import TypedValue
from xdsl_kernelgen.opdefs.traits.checks import SelfContained
from xdsl_kernelgen.opdefs.traits.effects import Streamable

SEGMENTED = (OperandSegments(as_property=True),)
ON_DEVICE = (NoMemoryEffect(), Streamable())
"""Sizes that are negative or do not fit make most ops fail, so few are `Pure`."""


def _verify_alike(first: SSAValue, second: SSAValue, **indices: Sequence[SSAValue]) -> None:
    """Check that two tensors have one element type, and each list of `indices` has their rank."""
    require(
        element_type(first.type) == element_type(second.type), "needs tensors of one element type"
    )
    for name, values in indices.items():
        for rank in rank_of(first.type), rank_of(second.type):
            require(len(values) == rank, f"needs {rank} {name}, not {len(values)}")


@op_definition
class TensorConstantOp(ConstantBase):
    """`%0 = flow.tensor.constant dense<[1, 2]> : tensor<2xi32>`."""

    name = "flow.tensor.constant"

    SYNTAX: ClassVar = Form("$attrs $typed", typed=TypedValue("output"))


class _OnDevice(IRDLOperation):
    """The base of the ops with which a device makes one tensor."""

    result = result_def(TENSOR)

    traits = traits_def(*ON_DEVICE, SelfContained())


@op_definition
class TensorEmptyOp(_OnDevice):
    """A tensor whose elements are undefined: `%0 = flow.tensor.empty : tensor<?xf32>{%n}`."""

    name = "flow.tensor.empty"

    result_dims = var_operand_def(IndexType)

    SYNTAX: ClassVar = SizedForm(f" : {sized('result')}$attributes")

    def __init__(self, result_type: Attribute, dims: Sequence[SSAValue] = ()) -> None:
        super().__init__(operands=[dims], result_types=[result_type])


@op_definition
class TensorSplatOp(_OnDevice):
    """A tensor that is filled with one value: `%0 = flow.tensor.splat %x : tensor<?xf32>{%n}`."""

    name = "flow.tensor.splat"

    value = operand_def()
    result_dims = var_operand_def(IndexType)

    SYNTAX: ClassVar = SizedForm(
        f" $value : {sized('result')}$attributes", implied_types="value:element(result)"
    )

    def __init__(
        self, value: SSAValue, result_type: Attribute, dims: Sequence[SSAValue] = ()
    ) -> None:
        super().__init__(operands=[value, dims], result_types=[result_type])


@op_definition
class TensorCloneOp(_OnDevice):
    """A copy with storage of its own: `%0 = flow.tensor.clone %t : tensor<?xf32>{%n}`."""

    name = "flow.tensor.clone"

    source = operand_def()
    source_dims = var_operand_def(IndexType)

    SYNTAX: ClassVar = SizedForm(
        f" $source : {sized('source', 'result')}$attributes", implied_types="source:result"
    )

    def __init__(self, source: SSAValue, dims: Sequence[SSAValue] = ()) -> None:
        super().__init__(operands=[source, dims], result_types=[source.type])


@op_definition
class TensorReshapeOp(_OnDevice):
    """`%0 = flow.tensor.reshape %t : tensor<?xf32>{%n} -> tensor<?x1xf32>{%n}`."""

    name = "flow.tensor.reshape"

    source = operand_def(TENSOR)
    source_dims = var_operand_def(IndexType)
    result_dims = var_operand_def(IndexType)

    irdl_options = SEGMENTED

    SYNTAX: ClassVar = SizedForm(tied.RESHAPE_TEMPLATE)

    def __init__(
        self,
        source: SSAValue,
        result_type: Attribute,
        source_dims: Sequence[SSAValue] = (),
        result_dims: Sequence[SSAValue] = (),
    ) -> None:
        super().__init__(operands=[source, source_dims, result_dims], result_types=[result_type])

    def verify_(self) -> None:
        _verify_alike(self.source, self.result)


@op_definition
class TensorLoadOp(IRDLOperation):
    """Brings one element to the host: `%0 = flow.tensor.load %t[%i] : tensor<?xf32>{%n}`."""

    name = "flow.tensor.load"

    source = operand_def(TENSOR)
    source_dims = var_operand_def(IndexType)
    indices = var_operand_def(IndexType)
    result = result_def()

    irdl_options = SEGMENTED
    traits = traits_def(NoMemoryEffect(), SelfContained())

    SYNTAX: ClassVar = SizedForm(
        f" $source[?[$indices]?] : {sized('source')}$attributes",
        implied_types="result:element(source)",
    )

    def __init__(
        self, source: SSAValue, indices: Sequence[SSAValue], dims: Sequence[SSAValue] = ()
    ) -> None:
        super().__init__(operands=[source, dims, indices], result_types=[element_type(source.type)])

    def verify_(self) -> None:
        _verify_alike(self.source, self.source, indices=self.indices)


@op_definition
class TensorStoreOp(IRDLOperation):
    """`target` with one element replaced: `%0 = flow.tensor.store %x, %t[%i] : tensor<4xf32>`."""

    name = "flow.tensor.store"

    value = operand_def()
    target = operand_def()
    target_dims = var_operand_def(IndexType)
    indices = var_operand_def(IndexType)
    result = result_def(TENSOR)

    irdl_options = SEGMENTED
    traits = traits_def(NoMemoryEffect(), SelfContained())

    SYNTAX: ClassVar = SizedForm(
        f" $value, $target[?[$indices]?] : {sized('target', 'result')}$attributes",
        implied_types="value:element(result) target:result",
    )

    def __init__(
        self,
        value: SSAValue,
        target: SSAValue,
        indices: Sequence[SSAValue],
        dims: Sequence[SSAValue] = (),
    ) -> None:
        super().__init__(operands=[value, target, dims, indices], result_types=[target.type])

    def verify_(self) -> None:
        _verify_alike(self.target, self.target, indices=self.indices)


@op_definition
class TensorSliceOp(_OnDevice):
    """`%0 = flow.tensor.slice %t[%start for %length] : tensor<4xf32> -> tensor<2xf32>`."""

    name = "flow.tensor.slice"

    source = operand_def(TENSOR)
    source_dims = var_operand_def(IndexType)
    indices = var_operand_def(IndexType)
    lengths = var_operand_def(IndexType)
    result_dims = var_operand_def(IndexType)

    irdl_options = SEGMENTED

    SYNTAX: ClassVar = SizedForm(
        f" $source[$indices for $lengths] : {sized('source')} -> {sized('result')}$attributes"
    )

    def __init__(
        self,
        source: SSAValue,
        indices: Sequence[SSAValue],
        lengths: Sequence[SSAValue],
        result_type: Attribute,
        source_dims: Sequence[SSAValue] = (),
        result_dims: Sequence[SSAValue] = (),
    ) -> None:
        operands = source, source_dims, indices, lengths, result_dims
        super().__init__(operands=operands, result_types=[result_type])

    def verify_(self) -> None:
        _verify_alike(self.source, self.result, indices=self.indices, lengths=self.lengths)


@op_definition
class TensorUpdateOp(_OnDevice):
    """`target` with the part that starts at `indices` replaced by `update`.

    %0 = flow.tensor.update %part, %t[%i] : tensor<2xf32> -> %t as tensor<4xf32>
    """

    name = "flow.tensor.update"

    target = operand_def()
    target_dims = var_operand_def(IndexType)
    indices = var_operand_def(IndexType)
    update = operand_def(TENSOR)
    update_dims = var_operand_def(IndexType)

    irdl_options = SEGMENTED

    SYNTAX: ClassVar = SizedForm(
        f" $update, $target[$indices] : {sized('update')} -> $in_place$attributes",
        implied_types="target:result",
        in_place=tied.in_place(),
    )

    def __init__(
        self,
        update: SSAValue,
        target: SSAValue,
        indices: Sequence[SSAValue],
        update_dims: Sequence[SSAValue] = (),
        target_dims: Sequence[SSAValue] = (),
    ) -> None:
        operands = target, target_dims, indices, update, update_dims
        super().__init__(operands=operands, result_types=[target.type])

    def verify_(self) -> None:
        _verify_alike(self.target, self.update, indices=self.indices)


TENSOR_OPS = (
    TensorConstantOp,
    TensorEmptyOp,
    TensorSplatOp,
    TensorCloneOp,
    TensorReshapeOp,
    TensorLoadOp,
    TensorStoreOp,
    TensorSliceOp,
    TensorUpdateOp,
)
