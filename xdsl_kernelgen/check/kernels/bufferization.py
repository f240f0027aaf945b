"""The `bufferization` dialect: where tensors meet buffers."""

from typing import Any

import numpy as np
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.attributes import get, mixed, segments
from xdsl_kernelgen.check.executor.elements import element_of
from xdsl_kernelgen.check.executor.errors import RuntimeFault
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.memory import AliasedTensor, Buffer, DeclaredLayout, buffer_label
from xdsl_kernelgen.check.executor.shapes import ranked_shape
from xdsl_kernelgen.check.executor.values import Tensor
from xdsl_kernelgen.check.kernels.memref import allocator
from xdsl_kernelgen.check.kernels.registry import Kernel, kernel, simple_kernel


@simple_kernel("bufferization.to_tensor", "memref.tensor_load")
def _to_tensor(op: Operation, m: Machine, buffer: Buffer) -> tuple[Tensor]:
    parent = op.parent_op()
    if parent is not None and parent.name == "lmhlo.fusion":  # There it makes a copy.
        return (buffer.read(),)
    m.aliased_tensors.append(AliasedTensor(buffer, buffer.read()))
    return (m.aliased_tensors[-1],)


@kernel("bufferization.to_buffer", "bufferization.to_memref")
def _to_buffer(op: Operation) -> Kernel:
    element, layout = element_of(op.results[0].type), DeclaredLayout.of(op.results[0].type)
    label = buffer_label(op)

    def run(m: Machine, value: Tensor) -> tuple[Buffer]:
        buffer = m.new_buffer(element, layout, value.shape, "tensor", label)
        buffer.write(value)
        buffer.allocation.writable = not get(op, "read_only", False)
        m.aliased_tensors.append(AliasedTensor(buffer, value))
        return (buffer,)

    return run


@simple_kernel("bufferization.materialize_in_destination", "memref.tensor_store")
def _materialize(op: Operation, m: Machine, value: Tensor, target: Any) -> tuple[Tensor]:
    if isinstance(target, Buffer):
        target.assign(value)
    elif target.shape != value.shape:
        raise RuntimeFault(f"shape {list(value.shape)} does not fit shape {list(target.shape)}")
    return (value,)


@kernel("bufferization.alloc_tensor")
def _alloc_tensor(op: Operation) -> Kernel:
    element, shape = element_of(op.results[0].type), ranked_shape(op.results[0].type)
    sizes, copied, _ = segments(op)
    return lambda m, *args: args[copied] or (Tensor.undefined(element, mixed(shape, args[sizes])),)


@simple_kernel("bufferization.dealloc_tensor")
def _dealloc_tensor(op: Operation, m: Machine, value: Tensor) -> None:
    """Tensors have no memory here."""


@kernel("bufferization.clone")
def _clone(op: Operation) -> Kernel:
    allocate = allocator(op)

    def run(m: Machine, source: Buffer) -> tuple[Buffer]:
        clone = allocate(m, source.sizes)
        clone.copy_from(source)
        return (clone,)

    return run


@kernel("bufferization.dealloc")
def _dealloc(op: Operation) -> Kernel:
    buffers, conditions, retained = segments(op)

    def run(m: Machine, *args: Any) -> list[Tensor]:
        pairs = zip(args[buffers], args[conditions], strict=True)
        owned = {buffer.allocation: buffer for buffer, is_owned in pairs if is_owned}
        kept = [buffer.allocation for buffer in args[retained]]
        for allocation, buffer in owned.items():
            if allocation not in kept:
                m.free(buffer)
        return [Tensor(np.bool_(allocation in owned)) for allocation in kept]

    return run
