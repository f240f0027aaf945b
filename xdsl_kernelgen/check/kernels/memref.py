"""The `memref` dialect, and the `gpu` ops that do the same jobs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.check.executor import memory
from xdsl_kernelgen.check.executor.attributes import get, mixed, required, segments
from xdsl_kernelgen.check.executor.elements import Vector, element_of
from xdsl_kernelgen.check.executor.errors import Trap
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.memory import Buffer, DeclaredLayout, Owner, row_major
from xdsl_kernelgen.check.executor.shapes import check_indices, ranked_shape
from xdsl_kernelgen.check.executor.values import Tensor, checked_indices, index, ints, token
from xdsl_kernelgen.check.kernels.arith import ATOMIC_KINDS, combine
from xdsl_kernelgen.check.kernels.registry import Kernel, kernel, simple_kernel, with_attributes


def _tokens(op: Operation, others: int = 0) -> tuple[Tensor, ...]:
    """The token that the asynchronous form of a `gpu` op returns. Such ops run at once here."""
    return (token("gpu"),) * (len(op.results) - others)


def allocator(op: Operation, owner: Owner = "heap") -> Callable[[Machine, Sequence[int]], Buffer]:
    """A function that allocates the first result of `op`, given its sizes."""
    type_ = op.results[0].type
    element, layout = element_of(type_), DeclaredLayout.of(type_)
    alignment, label = get(op, "alignment", 1), memory.buffer_label(op)
    return lambda m, sizes: m.new_buffer(element, layout, sizes, owner, label, alignment)


@kernel("memref.alloc", "memref.alloca", "gpu.alloc")
def _alloc(op: Operation) -> Kernel:
    allocate = allocator(op, "stack" if op.name == "memref.alloca" else "heap")
    shape, tokens = ranked_shape(op.results[0].type), _tokens(op, 1)
    sizes = segments(op)[-2]  # The last group has the symbols of a layout.
    return lambda m, *args: (allocate(m, mixed(shape, args[sizes])), *tokens)


@kernel("memref.realloc")
def _realloc(op: Operation) -> Kernel:
    allocate, shape = allocator(op), ranked_shape(op.results[0].type)

    def run(m: Machine, old: Buffer, *size: Tensor) -> tuple[Buffer]:
        new = allocate(m, mixed(shape, size))
        common = slice(min(old.sizes[0], new.sizes[0]))
        new.write(old.read(common), common)
        m.free(old)
        return (new,)

    return run


@simple_kernel("memref.dealloc", "gpu.dealloc")
def _dealloc(op: Operation, m: Machine, *args: Any) -> tuple[Tensor, ...]:
    m.free(args[-1])
    return _tokens(op)


@simple_kernel("memref.alloca_scope")
def _alloca_scope(op: Operation, m: Machine) -> Sequence[Any]:
    with m.stack_scope():
        return m.run_ssacfg_region(op.regions[0], ())


@kernel("memref.get_global")
def _get_global(op: Operation) -> Kernel:
    name = required(op, "name")
    return lambda m: (m.global_buffer(m.program.names[id(m.symbol(op, name))]),)


def _check_alignment(buffer: Buffer, where: Sequence[int], stated: int) -> None:
    """Check the `stated` alignment. Without one, a vector must be aligned to its size."""
    if stated or isinstance(buffer.element, Vector):
        buffer.check_alignment(stated or buffer.element.storage.itemsize, where)


def load(m: Machine, buffer: Buffer, indices: Sequence[Tensor], alignment: int = 0) -> Any:
    where = checked_indices(indices, buffer.sizes)
    _check_alignment(buffer, where, alignment)
    value = buffer.read(where)
    return m.handles[int(value)] if buffer.element.kind == "buffer" else value


def store(
    m: Machine, value: Any, buffer: Buffer, indices: Sequence[int], alignment: int = 0
) -> None:
    where = check_indices(indices, buffer.sizes)
    _check_alignment(buffer, where, alignment)
    if isinstance(value, Buffer):
        m.handles.append(value)
        value = index(len(m.handles) - 1)
    buffer.write(value, where)


@kernel("memref.load")
def _load(op: Operation) -> Kernel:
    alignment = get(op, "alignment", 0)
    return lambda m, buffer, *indices: (load(m, buffer, indices, alignment),)


@kernel("memref.store")
def _store(op: Operation) -> Kernel:
    alignment = get(op, "alignment", 0)
    return lambda m, value, buffer, *indices: store(m, value, buffer, ints(indices), alignment)


@simple_kernel("memref.atomic_rmw")
def _atomic(op: Operation, m: Machine, value: Any, buffer: Buffer, *at: Tensor, kind: int) -> Any:
    old = load(m, buffer, at)
    store(m, combine(ATOMIC_KINDS[kind], buffer.element, old, value), buffer, ints(at))
    return (old,)


@simple_kernel("memref.generic_atomic_rmw")
def _generic_atomic(op: Operation, m: Machine, buffer: Buffer, *indices: Tensor) -> tuple[Tensor]:
    old = load(m, buffer, indices)
    store(m, m.run_ssacfg_region(op.regions[0], (old,))[0], buffer, ints(indices))
    return (old,)


@simple_kernel("memref.copy", "lmhlo.copy")
def _copy(op: Operation, m: Machine, source: Buffer, target: Buffer) -> None:
    target.copy_from(source)
    m.spend_elements(math.prod(source.sizes))


@simple_kernel("gpu.memcpy", "gpu.memset")
def _gpu_write(op: Operation, m: Machine, *args: Any) -> tuple[Tensor, ...]:
    target, source = args[-2:]
    if isinstance(source, Buffer):
        target.copy_from(source)
    else:
        target.write(source)
    return _tokens(op)


@kernel("gpu.wait", "memref.prefetch")
def _nothing(op: Operation) -> Kernel:
    return lambda m, *args: _tokens(op)


@simple_kernel("memref.dim", "tensor.dim")
def dim(op: Operation, m: Machine, value: Buffer | Tensor, axis: Tensor) -> tuple[Tensor]:
    sizes = value.sizes if isinstance(value, Buffer) else value.shape
    if not 0 <= int(axis) < len(sizes):
        raise Trap(f"a value of rank {len(sizes)} has no dimension {int(axis)}")
    return (index(sizes[int(axis)]),)


@simple_kernel("memref.rank", "tensor.rank")
def _rank(op: Operation, m: Machine, value: Buffer | Tensor) -> tuple[Tensor]:
    return (index(len(value.sizes if isinstance(value, Buffer) else value.shape)),)


@simple_kernel("memref.extract_aligned_pointer_as_index")
def _pointer(op: Operation, m: Machine, buffer: Buffer) -> tuple[Tensor]:
    return (index(m.addresses.of(buffer.allocation) + buffer.base),)


@simple_kernel("memref.extract_strided_metadata")
def _metadata(op: Operation, m: Machine, buffer: Buffer) -> tuple[Any, ...]:
    numbers = (buffer.offset, *buffer.sizes, *buffer.strides)
    return (replace(buffer, sizes=(), strides=(), offset=0), *map(index, numbers))


@simple_kernel("memref.assume_alignment")
def _assume_aligned(op: Operation, m: Machine, buffer: Buffer, *, alignment: int) -> tuple[Buffer]:
    buffer.check_alignment(alignment)
    return (buffer,)


def _view(make: Callable[..., Buffer], op: Operation) -> Kernel:
    """The kernel of an op that makes a view, which must be what its result type says."""
    make, layout = with_attributes(make, op), DeclaredLayout.of(op.results[0].type)
    return lambda m, *args: (make(*args).checked_against(layout),)


def _slice_numbers(op: Operation) -> Callable[[Sequence[Any]], list[list[int]]]:
    """A function from the operands of a slicing op to its offsets, sizes and strides."""
    static = [get(op, f"static_{name}") for name in ("offsets", "sizes", "strides")]
    groups = list(zip(static, segments(op)[-3:], strict=True))
    return lambda args: [mixed(known, args[span]) for known, span in groups]


def slicer(op: Operation, slice_type: Attribute) -> Callable[[Buffer, Sequence[Any]], Buffer]:
    """A function from a buffer and the operands of a slicing op to the slice."""
    numbers, sizes, shape = _slice_numbers(op), get(op, "static_sizes"), ranked_shape(slice_type)
    if len(shape) == len(sizes):
        return lambda buffer, args: buffer.subview(*numbers(args))
    kept: list[int] = []
    for axis, size in enumerate(sizes):
        if size != 1 or (len(kept) < len(shape) and shape[len(kept)] == 1):
            kept.append(axis)
    return lambda buffer, args: buffer.subview(*numbers(args)).with_axes(kept)


@kernel("memref.subview")
def _subview(op: Operation) -> Kernel:
    take = slicer(op, op.results[0].type)
    return _view(lambda *args: take(args[0], args), op)


@kernel("memref.reinterpret_cast")
def _reinterpret(op: Operation) -> Kernel:
    numbers = _slice_numbers(op)

    def make(*args: Any) -> Buffer:
        (offset,), sizes, strides = numbers(args)
        source: Buffer = args[0]
        return replace(source, offset=offset, sizes=tuple(sizes), strides=tuple(strides))

    return _view(make, op)


@kernel("memref.view")
def _byte_view(op: Operation) -> Kernel:
    element, shape = element_of(op.results[0].type), ranked_shape(op.results[0].type)

    def make(arena: Buffer, shift: Tensor, *dynamic: Tensor) -> Buffer:
        sizes, skipped = tuple(mixed(shape, dynamic)), int(shift)
        base, room = arena.base + skipped, arena.sizes[0]
        view = Buffer(arena.allocation, element, sizes, row_major(sizes), 0, base, arena.problem)
        if skipped < 0 or skipped + math.prod(sizes) * element.storage.itemsize > room:
            return view.invalidated(f"a view at byte {skipped} is out of bounds of {room} bytes")
        return view

    return _view(make, op)


def _reshape(source: Buffer, shape: Buffer) -> Buffer:
    sizes = tuple(shape.read().defined().tolist())
    view = source.reshaped(sizes)
    if math.prod(sizes) != math.prod(source.sizes):
        return view.invalidated(f"shape {list(source.sizes)} is reshaped to {list(sizes)}")
    return view


def _transpose(source: Buffer, *, permutation: Any) -> Buffer:
    return source.with_axes([result.position for result in permutation.results])


def _expand(source: Buffer, *dynamic: Tensor, reassociation: Any, static_output_shape: Any) -> Any:
    sizes = mixed(static_output_shape, dynamic)
    strides = [1] * len(sizes)
    for group, size, stride in zip(reassociation, source.sizes, source.strides, strict=True):
        parts = [sizes[axis] for axis in group]
        if math.prod(parts) != size:
            source = source.invalidated(f"a dimension of size {size} is expanded to {parts}")
        for axis, inner in zip(group, row_major(parts), strict=True):
            strides[axis] = stride * inner
    return replace(source, sizes=tuple(sizes), strides=tuple(strides))


def _collapse(source: Buffer, *, reassociation: list[list[int]]) -> Buffer:
    sizes, strides = [], []
    for group in reassociation:
        axes = [axis for axis in group if source.sizes[axis] != 1] or group[-1:]
        parts, stride = [source.sizes[axis] for axis in axes], source.strides[axes[-1]]
        needed = [stride * inner for inner in row_major(parts)]
        if 0 not in source.sizes and needed != [source.strides[axis] for axis in axes]:
            source = source.invalidated("dimensions that are not contiguous are collapsed")
        sizes.append(math.prod(parts))
        strides.append(stride)
    return replace(source, sizes=tuple(sizes), strides=tuple(strides))


kernel("memref.cast", "memref.memory_space_cast")(partial(_view, lambda source: source))
kernel("memref.reshape")(partial(_view, _reshape))
kernel("memref.transpose")(partial(_view, _transpose))
kernel("memref.expand_shape")(partial(_view, _expand))
kernel("memref.collapse_shape")(partial(_view, _collapse))
