"""Tensors that, once the program is bufferized, are the same memory as a buffer."""

from __future__ import annotations

from xdsl_kernelgen.check.executor.elements import Array
from xdsl_kernelgen.check.executor.memory import Buffer
from xdsl_kernelgen.check.executor.values import Tensor, unequal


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
