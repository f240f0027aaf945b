"""Tensors that, once the program is bufferized, are the same memory as a buffer."""

from __future__ import annotations

from xdsl_kernelgen.check.memory import Buffer
from xdsl_kernelgen.check.values import Array, Tensor, unequal


class Loan(Tensor):
    """A tensor that keeps its value, and notices a use after `buffer` has lost that value."""

    __slots__ = ("_checked_at", "_data", "buffer", "is_used_late")

    def __init__(self, buffer: Buffer, value: Tensor) -> None:
        super().__init__(value.data, value.poison)
        self.buffer = buffer
        self.is_used_late = False
        self._checked_at = buffer.allocation.writes

    @property
    def data(self) -> Array:
        self.is_used_late = self.is_used_late or self.is_broken()
        return self._data

    @data.setter
    def data(self, data: Array) -> None:
        self._data = data

    @property
    def shape(self) -> tuple[int, ...]:
        return self.buffer.sizes

    def is_broken(self) -> bool:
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
