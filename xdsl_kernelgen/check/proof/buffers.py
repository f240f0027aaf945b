"""The kernels of the ops that allocate, view, load, store and copy."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from xdsl.dialects.builtin import NoneAttr, i1
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.attributes import get, mixed, segments
from xdsl_kernelgen.check.executor.elements import INDEX, Array, Vector
from xdsl_kernelgen.check.executor.errors import RuntimeFault
from xdsl_kernelgen.check.executor.memory import Buffer
from xdsl_kernelgen.check.executor.shapes import DYNAMIC, MEMREF_TYPES, check_indices, ranked_shape
from xdsl_kernelgen.check.executor.values import Tensor, index, ints
from xdsl_kernelgen.check.kernels import compile_op
from xdsl_kernelgen.check.kernels.affine import apply_map
from xdsl_kernelgen.check.kernels.memref import allocator
from xdsl_kernelgen.check.kernels.registry import Builder, Kernel
from xdsl_kernelgen.check.kernels.vector import tile_of, transfer_lanes
from xdsl_kernelgen.check.proof.contents import SMALL_CONSTANT
from xdsl_kernelgen.check.proof.machine import Ban, ProofMachine
from xdsl_kernelgen.check.proof.memory import is_outside
from xdsl_kernelgen.check.proof.step import Hazard
from xdsl_kernelgen.check.proof.terms import POISON, Cells, NotProved, Symbolic, Value, consecutive

BUFFER_BUILDERS: dict[str, Builder] = {}

_MAX_CHOICES = 32


def _kernel(*names: str) -> Callable[[Builder], Builder]:
    def register(builder: Builder) -> Builder:
        BUFFER_BUILDERS.update(dict.fromkeys(names, builder))
        return builder

    return register


def choose(m: ProofMachine, value: Symbolic, candidates: Sequence[int]) -> int | None:
    """Which of the `candidates` `value` is, if any. Each answer is a path of its own."""
    if value.term == POISON or len(candidates) > _MAX_CHOICES:
        value.defined()
    if value.term not in m.terms.never_poison:
        m.require(("is defined", value.term), "it branches on a value that may be poison")
    for candidate in candidates:
        test = m.terms.named(("equals", value.term, candidate))
        m.terms.never_poison.add(test)
        if m.path.value(test, i1):
            return candidate
    return None


def _are_known(values: Sequence[Any]) -> bool:
    return not any(isinstance(each, Symbolic) for each in values)


def _is_packed(buffer: Buffer) -> bool:
    """Whether a vector of its elements, such as `i1`, has another layout than the buffer."""
    return buffer.element.bits != 8 * buffer.element.storage.itemsize


# Allocations and views


@_kernel("memref.alloc", "memref.alloca")
def _alloc(op: Operation) -> Kernel:
    type_ = op.results[0].type
    if isinstance(type_, MEMREF_TYPES) and not isinstance(type_.memory_space, NoneAttr):
        raise NotProved("threads may share the buffers of its memory space")
    allocate = compile_op(op)

    def run(m: ProofMachine, *sizes: Value) -> tuple[Buffer]:
        (buffer,) = allocate(m, *sizes)
        m.allocated_by[buffer.allocation] = op
        return (buffer,)

    return run


@_kernel("memref.realloc")
def _realloc(op: Operation) -> Kernel:
    allocate, shape = allocator(op), ranked_shape(op.results[0].type)

    def run(m: ProofMachine, old: Buffer, *size: Tensor) -> tuple[Buffer]:
        new = allocate(m, mixed(shape, size))
        common = slice(min(old.sizes[0], new.sizes[0]))
        m.write(new, m.read(old, common), common)
        m.free(old)
        return (new,)

    return run


@_kernel("memref.dealloc")
def _dealloc(op: Operation) -> Kernel:
    def run(m: ProofMachine, buffer: Buffer) -> None:
        if getattr(op.operands[0].owner, "name", "") == "memref.subview":
            m.require("frees a subview", "MLIR does not allow freeing a subview")
        m.free(buffer)

    return run


@_kernel("bufferization.dealloc")
def _conditional_dealloc(op: Operation) -> Kernel:
    buffers, conditions, _ = segments(op)
    dealloc = compile_op(op)

    def run(m: ProofMachine, *args: Any) -> Any:
        pairs = zip(args[buffers], args[conditions], strict=True)
        owned = {buffer.allocation for buffer, is_owned in pairs if is_owned}
        # It compares pointers, and the sampler's kernel compares allocations.
        compared = [b for b in args if isinstance(b, Buffer) and b.allocation in owned]
        if any(buffer.base or is_outside(buffer.allocation) for buffer in compared):
            raise NotProved("it may free an argument, or a part of an allocation")
        return dealloc(m, *args)

    return run


@_kernel("memref.subview")
def _subview(op: Operation) -> Kernel:
    """An offset that depends on data takes each value that is in bounds, and one that is not."""
    subview, sizes = compile_op(op), get(op, "static_sizes")
    axes = [axis for axis, at in enumerate(get(op, "static_offsets")) if at == DYNAMIC]

    def run(m: ProofMachine, source: Buffer, *numbers: Any) -> Any:
        chosen = list(numbers)
        for position, axis in enumerate(axes):
            if isinstance(numbers[position], Symbolic) and sizes[axis] > 0:
                offset = choose(m, numbers[position], range(source.sizes[axis]))
                chosen[position] = index(-1 if offset is None else offset)
        return subview(m, source, *chosen)

    return run


@_kernel("memref.reshape")
def _reshape(op: Operation) -> Kernel:
    reshape = compile_op(op)

    def run(m: ProofMachine, source: Buffer, shape: Buffer) -> Any:
        sizes = [int(m.path.value(int(term), op.operands[1].type)) for term in m.read(shape)]
        return reshape(m, source, Buffer.holding(Tensor(np.array(sizes, np.int64)), INDEX))

    return run


@_kernel("memref.extract_strided_metadata")
def _metadata(op: Operation) -> Kernel:
    metadata = compile_op(op)

    def run(m: ProofMachine, buffer: Buffer) -> Any:
        if buffer.problem:
            raise NotProved("it asks for the offset of a view that is not valid")
        return metadata(m, buffer)

    return run


@_kernel("memref.extract_aligned_pointer_as_index")
def _pointer(op: Operation) -> Kernel:
    """The address of a new allocation is a term that the other program does not have."""

    def run(m: ProofMachine, buffer: Buffer) -> tuple[Value]:
        allocation = buffer.allocation
        local = m.side.is_after, m.addresses.of(allocation)
        owner = allocation.label if is_outside(allocation) else local
        term = m.terms.named(("pointer", owner, buffer.base))
        m.pointers[term] = buffer
        for whole in (*m.argument_memory.values(), *m.globals.values()):
            if whole.allocation is allocation:
                m.escape(whole)
        return (m.path.value(term, op.results[0].type),)

    return run


def are_equal_pointers(m: ProofMachine, a: Value, b: Value) -> bool | None:
    """None unless both are pointers, and it is known whether they are equal."""
    first, second = (m.pointers.get(m.terms.of(each)) for each in (a, b))
    if first is None or second is None:
        return None
    if first.allocation is second.allocation:
        return first.base == second.base
    local = [each.allocation for each in (first, second) if not is_outside(each.allocation)]
    may_be_reused = len(local) == 2 and not all(each.alive for each in local)
    return None if may_be_reused or not local else False


@_kernel("memref.assume_alignment")
def _assume_alignment(op: Operation) -> Kernel:
    def run(m: ProofMachine, buffer: Buffer) -> tuple[Buffer]:
        m.require_aligned(buffer, get(op, "alignment"))
        return (buffer,)

    return run


# Copies


def _copy(m: ProofMachine, source: Buffer, target: Buffer) -> None:
    terms = m.read(source)
    m.memory.check(target)
    if source.sizes != target.sizes:
        raise RuntimeFault(f"shape {list(source.sizes)} does not fit shape {list(target.sizes)}")
    if m.memory.may_overlap(source.allocation, target.allocation):
        places = frozenset((each.allocation.label, each.placement) for each in (source, target))
        m.require(places, "the source and the destination of the copy may overlap")
    elif target.overlaps(source) and target.placement != source.placement:
        raise RuntimeFault("the source and the destination of a copy overlap")
    m.write(target, terms, is_copy=True)


_kernel("memref.copy", "lmhlo.copy")(lambda op: _copy)


@_kernel("bufferization.clone")
def _clone(op: Operation) -> Kernel:
    allocate = allocator(op)

    def run(m: ProofMachine, source: Buffer) -> tuple[Buffer]:
        clone = allocate(m, source.sizes)
        _copy(m, source, clone)
        reason = "it may write a buffer of a bufferization.clone"
        m.bans.append(Ban(source, on_writes=True, reason=reason, while_alive=clone))
        m.bans.append(Ban(clone, on_writes=True, reason=reason, while_alive=source))
        return (clone,)

    return run


# Loads and stores. With an index or a mask that is not known, each is a step on the whole buffer.


@_kernel("memref.load", "memref.store", "affine.load", "affine.store")
def _access_element(op: Operation) -> Kernel:
    position, alignment = 0 if op.results else 1, get(op, "alignment", 0)
    mapping = get(op, "map") if op.name.startswith("affine.") else None

    def run(m: ProofMachine, *args: Any) -> Sequence[Value]:
        buffer, indices = args[position], args[position + 1 :]
        if not _are_known(indices):
            # Whether it faults does not depend on what the buffer holds.
            step = m.side.steps.of(op)
            bounds = step.code, buffer.sizes, *map(m.terms.of, indices)
            m.require(bounds, "its index may be out of bounds")
            return m.take(replace(step, hazard=Hazard.NONE), args, certain=len(args))
        where = check_indices(
            apply_map(mapping, indices) if mapping else ints(indices), buffer.sizes
        )
        if alignment or isinstance(buffer.element, Vector):  # A vector is aligned to its size.
            m.require_aligned(buffer, alignment or buffer.element.storage.itemsize, where)
        if op.results:
            return [m.path.value(int(m.read(buffer, where)), op.results[0].type)]
        m.write(buffer, m.terms.of(args[0]), where)
        return []

    return run


def _vector_of(m: ProofMachine, op: Operation, lanes: Array) -> list[Value]:
    type_ = op.results[0].type
    term = m.apply(op, ("vector", lanes.shape), [Cells(lanes)], 1, Hazard.NONE)
    m.path.lanes.setdefault(term, lanes.copy())
    return [m.path.value(term, type_)]


def _lanes_of(m: ProofMachine, vector: Value, shape: tuple[int, ...]) -> Array:
    term = m.terms.of(vector)
    if term in m.path.lanes:
        return m.path.lanes[term]
    if term == POISON:
        return np.full(shape, POISON)
    if isinstance(vector, Tensor) and vector.data.size <= SMALL_CONSTANT:
        lanes = map(Tensor, vector.data.flat, vector.mask.flat)
        return np.reshape([m.terms.of(lane) for lane in lanes], shape)
    return consecutive(m.terms.named(("lanes", term, shape), int(np.prod(shape))), shape)


@_kernel("vector.load", "vector.store")
def _access_vector(op: Operation) -> Kernel:
    position, alignment = 0 if op.results else 1, get(op, "alignment", 0)
    shape = ranked_shape((op.results or op.operands)[0].type)

    def run(m: ProofMachine, *args: Any) -> Sequence[Value]:
        buffer, starts = args[position], ints(args[position + 1 :])
        if _is_packed(buffer):
            raise NotProved("its vector is packed in memory")
        m.require_aligned(buffer, alignment or 1, starts)
        tile = tile_of(op, buffer, starts, shape)
        if op.results:
            return _vector_of(m, op, m.read(tile))
        m.write(tile, _lanes_of(m, args[0], shape))
        return []

    return run


@_kernel("vector.transfer_read", "vector.transfer_write")
def _transfer(op: Operation) -> Kernel:
    is_read = op.name == "vector.transfer_read"
    shape = ranked_shape((op.results if is_read else op.operands)[0].type)
    position = 0 if is_read else 1
    starts, masks = segments(op)[position + 1], segments(op)[-1]

    def run(m: ProofMachine, *args: Any) -> Sequence[Value]:
        buffer, mask = args[position], next(iter(args[masks]), None)
        is_plain = isinstance(buffer, Buffer) and not _is_packed(buffer)
        if not (is_plain and _are_known([*args[starts], mask])):
            return m.take(m.side.steps.of(op), args)
        inside, where = transfer_lanes(op, buffer, ints(args[starts]), shape, mask)
        if is_read:
            lanes = np.full(shape, m.terms.of(args[starts.stop]))
            if inside.any():
                lanes[inside] = m.read(buffer, where)
            return _vector_of(m, op, lanes)
        if inside.any():
            lanes = _lanes_of(m, args[0], shape)[inside]
            m.write(buffer, lanes if where else lanes[0], where)
        return []

    return run
