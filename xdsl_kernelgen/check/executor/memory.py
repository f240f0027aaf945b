"""Byte-addressed memory, and the strided views through which programs reach it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from xdsl.dialects import builtin
from xdsl.ir import Attribute, Operation
from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineExpr, AffineMap

from xdsl_kernelgen.check.executor.elements import Array, Element
from xdsl_kernelgen.check.executor.errors import Misaligned, RuntimeFault, Unsupported, locate
from xdsl_kernelgen.check.executor.shapes import check_size, has_shape, shape_of
from xdsl_kernelgen.check.executor.values import Tensor, unequal

Owner: TypeAlias = Literal["heap", "stack", "argument", "global", "foreign", "tensor"]
"""Where memory comes from. It is `foreign` if code that is not run has returned it."""

Padding: TypeAlias = Mapping[int, int]
"""For each axis whose stride is `?`, from the inside out, the unused elements in each step."""

ARENA_OF = "kernelgen.arena_of"
"""On a `memref.alloca` that the checker has added: the function whose arena it stands for."""


class RuntimeAllocation:
    """The bytes of one allocation. Each is poison until it is written."""

    def __init__(self, size: int, owner: Owner, label: str, alignment: int = 1) -> None:
        self.data = np.zeros(size, np.uint8)
        self.poison = np.ones(size, np.uint8)
        self.owner = owner
        self.label = label
        self.alignment = alignment
        """Its address is a multiple of this, and of no higher power of two."""
        self.alive = True
        self.writable = True
        self.is_used = False
        """Whether it was freed, or its contents used other than as the destination of a copy."""
        self.accessed = False
        """Whether it was read or written in any way."""
        self.writes = 0

    def free(self) -> None:
        if not self.alive:
            raise RuntimeFault(f"double free of {self.label}")
        if self.owner not in ("heap", "argument", "foreign"):
            raise RuntimeFault(f"{self.label} is freed, but is not on the heap")
        self.alive = False
        self.is_used = True


def buffer_label(alloc: Operation) -> str:
    function = alloc.attributes.get(ARENA_OF)
    if alloc.name == "memref.alloca" and isinstance(function, builtin.StringAttr):
        return f"the arena of @{function.data}"
    return f"the buffer of {locate(alloc)}"


def row_major(sizes: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(sizes[axis + 1 :]) for axis in range(len(sizes)))


def extent(sizes: Sequence[int], strides: Sequence[int]) -> tuple[int, int]:
    """The range of elements that a view reaches, counted from the element at index zero."""
    if 0 in sizes:
        return 0, 0
    reach = [(size - 1) * stride for size, stride in zip(sizes, strides, strict=True)]
    return sum(r for r in reach if r < 0), sum(r for r in reach if r > 0) + 1


def may_repeat(sizes: Sequence[int], strides: Sequence[int]) -> bool:
    """Whether two indices of a view may reach the same element."""
    reach = 0
    for stride, size in sorted(zip(map(abs, strides), sizes, strict=True)):
        if size > 1:
            if stride <= reach:
                return True
            reach += (size - 1) * stride
    return False


def linear_form(expression: AffineExpr, dims: int, symbols: Sequence[int] = ()) -> list[int] | None:
    """The coefficient of each dimension, and then the constant; None if it divides."""
    linear = (AffineBinaryOpKind.Add, AffineBinaryOpKind.Mul)
    if any(isinstance(e, AffineBinaryOpExpr) and e.kind not in linear for e in expression.dfs()):
        return None
    start = expression.eval([0] * dims, symbols)
    units = ([int(i == axis) for i in range(dims)] for axis in range(dims))
    return [*(expression.eval(unit, symbols) - start for unit in units), start]


class DeclaredLayout(NamedTuple):
    """The shape and layout in a memref type. A stride or offset of None stands for `?`."""

    shape: tuple[int, ...] | None
    strides: tuple[int | None, ...] | None
    """None for the identity layout."""
    offset: int | None

    @staticmethod
    def of(type_: Attribute) -> DeclaredLayout:
        shape = shape_of(type_)
        layout = type_.layout if isinstance(type_, builtin.MemRefType) else None
        if isinstance(layout, builtin.StridedLayoutAttr):
            return DeclaredLayout(shape, tuple(layout.get_strides()), layout.get_offset())
        if isinstance(layout, builtin.AffineMapAttr):
            if layout.data != AffineMap.identity(layout.data.num_dims):
                return DeclaredLayout(shape, *_strides_of_map(layout.data))
        elif layout is not None and not isinstance(layout, builtin.NoneAttr):
            raise Unsupported(f"the layout {layout} is not strided")
        return DeclaredLayout(shape, None, 0)

    def strides_for(self, sizes: Sequence[int], padding: Padding | None = None) -> tuple[int, ...]:
        """Strides that the type allows. Without `padding`, they are as tight as can be."""
        if self.strides is None:
            return row_major(sizes)
        if padding is None:
            padding = dict.fromkeys(self.dynamic_axes, 0)
        strides = [stride or 0 for stride in self.strides]
        for axis, gap in padding.items():
            low, high = extent(sizes, strides)
            strides[axis] = max(high - low, 1) + gap
        return tuple(strides)

    @property
    def dynamic_axes(self) -> list[int]:
        """The axes whose stride is `?`, innermost first."""
        return [axis for axis, stride in enumerate(self.strides or ()) if stride is None][::-1]


def _strides_of_map(layout: AffineMap) -> tuple[tuple[int | None, ...], int | None]:
    """A stride or offset is `?` if it changes with the values of the map's symbols."""
    first, second = (
        linear_form(layout.results[0], layout.num_dims, [value] * layout.num_symbols)
        for value in (2, 3)
    )
    if len(layout.results) != 1 or first is None or second is None:
        raise Unsupported(f"the layout {layout} is not strided")
    *strides, offset = (a if a == b else None for a, b in zip(first, second, strict=True))
    return tuple(strides), offset


@dataclass(eq=False, slots=True)
class Buffer:
    """A memref value. Making a bad view is harmless; using it is a fault."""

    allocation: RuntimeAllocation
    element: Element
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0
    base: int = 0
    """Bytes from the start of the allocation to the aligned pointer."""
    problem: str = ""
    """Why the view is invalid, if it is."""
    _arrays: tuple[Array, Array] | None = field(default=None, init=False, repr=False)

    @staticmethod
    def scratch(element: Element, shape: Sequence[int]) -> Buffer:
        """Uninitialised memory that no program can name."""
        size = math.prod(check_size(shape)) * element.storage.itemsize
        allocation = RuntimeAllocation(size, "tensor", "a tensor")
        return Buffer(allocation, element, tuple(shape), row_major(shape))

    @staticmethod
    def holding(value: Tensor, element: Element) -> Buffer:
        """Scratch memory that holds `value`, so that a tensor can be sliced like a memref."""
        buffer = Buffer.scratch(element, value.shape)
        buffer.write(value)
        return buffer

    @property
    def start(self) -> int:
        """Bytes from the start of the allocation to the first element."""
        return self.base + self.offset * self.element.storage.itemsize

    @property
    def placement(self) -> tuple[Any, ...]:
        """Equal for two views of an allocation that put the same elements at the same bytes."""
        steps = [step for size, step in zip(self.sizes, self.strides, strict=True) if size > 1]
        return (self.sizes, self.element, *(() if 0 in self.sizes else (self.start, *steps)))

    def arrays(self) -> tuple[Array, Array]:
        """NumPy's views of the stored elements and of their poison."""
        allocation = self.allocation
        if not allocation.alive:
            raise RuntimeFault(f"use of {allocation.label} after it was freed")
        if self._arrays is None:
            if self.problem:
                raise RuntimeFault(self.problem)
            self._arrays = self._make_arrays()
        return self._arrays

    def _make_arrays(self) -> tuple[Array, Array]:
        allocation, storage = self.allocation, self.element.storage
        width = storage.itemsize
        flags = np.dtype(f"u{width}" if width <= 8 and not storage.shape else storage)
        if 0 in check_size(self.sizes):
            return np.empty(self.sizes, storage), np.empty(self.sizes, flags)
        low, high = extent(self.sizes, self.strides)
        start = self.start
        if start + low * width < 0 or start + high * width > allocation.data.size:
            raise RuntimeFault(f"a view reaches out of the bounds of {allocation.label}")
        strides = [stride * width for stride in self.strides]
        return (
            np.ndarray(self.sizes, storage, allocation.data, start, strides),
            np.ndarray(self.sizes, flags, allocation.poison, start, strides),
        )

    def peek(self, where: Any = ...) -> Tensor:
        """The contents, without counting as a use by the program."""
        data, poison = self.arrays()
        stored, flags = data[where], poison[where]
        if stored.base is not None:
            stored = stored.copy()
        return Tensor(self.element.unpack(stored), flags != 0 if np.count_nonzero(flags) else None)

    def read(self, where: Any = ...) -> Tensor:
        self.allocation.is_used = self.allocation.accessed = True
        return self.peek(where)

    def write(self, value: Tensor, where: Any = ..., *, is_copy: bool = False) -> None:
        data, poison = self.arrays()
        if not self.allocation.writable:
            raise RuntimeFault(f"write to {self.allocation.label}, which is constant")
        self.allocation.accessed = True
        self.allocation.writes += 1
        if not is_copy:
            self.allocation.is_used = True
        data[where] = self.element.pack(value.data)
        if value.poison is None:
            poison[where] = 0
        else:
            every_byte = np.frombuffer(b"\1" * poison.itemsize, poison.dtype)[0]
            poison[where] = every_byte * value.poison

    def assign(self, value: Tensor, *, is_copy: bool = False) -> None:
        """Write a value that must have exactly this shape."""
        if value.shape != self.sizes + self.element.storage.shape:
            raise RuntimeFault(f"shape {list(value.shape)} does not fit shape {list(self.sizes)}")
        self.write(value, is_copy=is_copy)

    def copy_from(self, source: Buffer) -> None:
        value = source.read()
        if self.overlaps(source) and self.placement != source.placement:
            raise RuntimeFault("the source and the destination of a copy overlap")
        self.assign(value, is_copy=True)

    def overlaps(self, other: Buffer) -> bool:
        if self.allocation is not other.allocation:
            return False
        return bool(np.shares_memory(self.arrays()[0], other.arrays()[0]))

    def check_alignment(self, alignment: int, indices: Sequence[int] = ()) -> None:
        skipped = sum(at * stride for at, stride in zip(indices, self.strides, strict=False))
        address = self.allocation.alignment + self.start + skipped * self.element.storage.itemsize
        if np.any(address % alignment):
            raise Misaligned(alignment)

    def invalidated(self, problem: str) -> Buffer:
        return replace(self, problem=self.problem or problem)

    def checked_against(self, layout: DeclaredLayout) -> Buffer:
        """This view, made invalid if it contradicts a type with that `layout`."""
        if layout.shape is None:
            return self
        if not has_shape(self.sizes, layout.shape):
            return self.invalidated(
                f"a buffer of shape {list(self.sizes)} has a type of another shape"
            )
        promised = row_major(self.sizes) if layout.strides is None else layout.strides
        axes = zip(self.sizes, self.strides, promised, strict=True)
        strides_match = all(size == 1 or want in (None, stride) for size, stride, want in axes)
        if 0 in self.sizes or (strides_match and layout.offset in (None, self.offset)):
            return self
        return self.invalidated(
            f"a buffer with strides {list(self.strides)} and offset {self.offset} "
            "has a type with another layout"
        )

    def subview(self, offsets: Sequence[int], sizes: Sequence[int], steps: Sequence[int]) -> Buffer:
        """A subview of the same rank."""
        offset, strides, problem = self.offset, [], self.problem
        for first, size, step, limit, stride in zip(
            offsets, sizes, steps, self.sizes, self.strides, strict=True
        ):
            offset += first * stride
            strides.append(step * stride)
            last = first + (size - 1) * step
            if size and not (size > 0 and 0 <= first < limit and 0 <= last < limit):
                problem = problem or (
                    f"a slice of sizes {list(sizes)} at {list(offsets)} "
                    f"is out of bounds of shape {list(self.sizes)}"
                )
        return Buffer(
            self.allocation, self.element, tuple(sizes), tuple(strides), offset, self.base, problem
        )

    def reshaped(self, sizes: tuple[int, ...]) -> Buffer:
        """A row-major view of these sizes that starts at the same element."""
        return replace(self, sizes=sizes, strides=row_major(sizes))

    def with_axes(self, axes: Sequence[int]) -> Buffer:
        """The view with these axes, in this order; any that is left out has size 1."""
        sizes, strides = (tuple(each[a] for a in axes) for each in (self.sizes, self.strides))
        return replace(self, sizes=sizes, strides=strides)


class AliasedTensor(Tensor):
    """The tensor of a `to_tensor` or `to_buffer` op, which bufferization will not copy.

    It keeps its value here, but becomes *stale* when `buffer` is overwritten or freed. Reading
    `data` after that sets `was_used_stale`.
    """

    __slots__ = ("_checked_at", "_data", "buffer", "was_used_stale")

    def __init__(self, buffer: Buffer, value: Tensor) -> None:
        super().__init__(value.data, value.poison)
        self.buffer = buffer
        self.was_used_stale = False
        self._checked_at = buffer.allocation.writes

    @property
    def data(self) -> Array:
        self.was_used_stale = self.was_used_stale or self.is_stale()
        return self._data

    @data.setter
    def data(self, data: Array) -> None:
        self._data = data

    @property
    def shape(self) -> tuple[int, ...]:
        return self.buffer.sizes

    def is_stale(self) -> bool:
        """Whether the buffer has been freed, or holds something else."""
        allocation = self.buffer.allocation
        if not allocation.alive:
            return True
        if allocation.writes != self._checked_at:
            now = self.buffer.peek()
            if ((unequal(self._data, now.data) | now.mask) & ~self.mask).any():
                return True
            self._checked_at = allocation.writes
        return False
