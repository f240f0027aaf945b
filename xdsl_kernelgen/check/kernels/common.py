"""The ops that many dialects have in the same form: terminators, constants and identities."""

from typing import Any

from xdsl.interpreter import ReturnedValues
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.attributes import constant, required
from xdsl_kernelgen.check.executor.errors import Unsupported
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.shapes import DYNAMIC, shape_of
from xdsl_kernelgen.check.kernels.arith import elementwise
from xdsl_kernelgen.check.kernels.registry import Kernel, NoKernel, kernel, simple_kernel


@simple_kernel(
    """affine.yield flow.return func.return linalg.yield lmhlo.terminator memref.atomic_yield
    memref.alloca_scope.return mhlo.return scf.condition scf.reduce scf.reduce.return scf.yield
    stablehlo.return tensor.yield tf.Yield tf_device.return tf_executor.fetch tf_executor.yield
    tfl.yield tfrt.return util.return"""
)
def _terminator(op: Operation, m: Machine, *values: Any) -> ReturnedValues:
    return ReturnedValues(values)


@simple_kernel(
    """mhlo.optimization_barrier stablehlo.optimization_barrier tf.EnsureShape tf.Identity
    tf.IdentityN tf.NoOp tf.Snapshot tf.StopGradient util.assume.int util.optimization_barrier"""
)
def _all_operands(op: Operation, m: Machine, *values: Any) -> tuple[Any, ...]:
    return values


@simple_kernel(
    """flow.dispatch.tie_shape flow.dispatch.workload.ordinal flow.tensor.barrier flow.tensor.clone
    flow.tensor.tie_shape flow.tensor.transfer hal.tensor.export shapex.tie_shape
    iree_tensor_ext.dispatch.workload.ordinal"""
)
def _first_operand(op: Operation, m: Machine, value: Any, *rest: Any) -> tuple[Any]:
    return (value,)


@kernel(
    """chlo.constant flow.tensor.constant flow.tensor.dynamic_constant mhlo.constant
    stablehlo.constant tf.Const tfl.pseudo_const tfl.pseudo_qconst util.unfoldable_constant""",
    *(f"tfrt.constant.{name}" for name in "i1 i32 i64 ui32 ui64 f32 f64".split()),
)
@elementwise("arith.constant")
def _constant(op: Operation) -> Kernel:
    attr, type_ = required(op, "value"), op.results[0].type
    try:
        result = (constant(attr, type_),)
    except Unsupported:
        if DYNAMIC in (shape_of(type_) or ()):
            raise NoKernel from None
        return lambda m: (m.literal(op, attr, type_),)
    return lambda m: result
