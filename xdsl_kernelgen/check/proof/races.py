"""A parallel loop is run in order. That shows what it does only if its iterations do not race."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Region

from xdsl_kernelgen.check.executor.elements import Array
from xdsl_kernelgen.check.executor.memory import Buffer, RuntimeAllocation
from xdsl_kernelgen.check.proof.memory import TermMemory
from xdsl_kernelgen.check.proof.terms import NotProved


class _Access(NamedTuple):
    iteration: int
    buffer: Buffer
    where: Any
    is_write: bool

    def bytes_in(self, array: Array) -> Array:
        """The view of `array`, which has an entry for each byte, with one more axis for those."""
        buffer, width = self.buffer, self.buffer.element.storage.itemsize
        strides = [*(stride * width * array.itemsize for stride in buffer.strides), array.itemsize]
        start = buffer.start * array.itemsize
        return np.ndarray((*buffer.sizes, width), array.dtype, array, start, strides)


class RaceDetector:
    """The accesses of each iteration of a parallel loop that is being run."""

    def __init__(self, body: Region) -> None:
        self.body = body
        self.iteration = 0
        self._accesses: dict[RuntimeAllocation, list[_Access]] = defaultdict(list)

    def note(self, buffer: Buffer, where: Any, is_write: bool) -> None:
        self._accesses[buffer.allocation].append(_Access(self.iteration, buffer, where, is_write))

    def note_free(self, allocation: RuntimeAllocation) -> None:
        if any(each.iteration != self.iteration for each in self._accesses.pop(allocation, ())):
            raise NotProved(f"an iteration frees {allocation.label}, which another one uses")

    def require_no_race(self) -> None:
        for allocation, accesses in self._accesses.items():
            writes = [each for each in accesses if each.is_write]
            if not writes or accesses[0].iteration == accesses[-1].iteration:
                continue
            writer = np.zeros(allocation.data.size, np.int32)
            for access in writes:
                access.bytes_in(writer)[access.where] = access.iteration
            for access in accesses:
                found = access.bytes_in(writer)[access.where]
                if ((found != 0) & (found != access.iteration)).any():
                    raise NotProved(f"its iterations may race on {allocation.label}")

    def possible_races(self, memory: TermMemory) -> list[Hashable]:
        """The accesses that race if the caller has overlapped some of the arguments."""
        exposed = [each for each in self._accesses if each in memory.overlapping]
        written = [each for each in exposed if any(a.is_write for a in self._accesses[each])]
        racing = {b for a in written for b in exposed if memory.may_overlap(a, b)}
        racing |= {a for a in written for b in racing if memory.may_overlap(a, b)}
        return [
            (
                each.label,
                access.iteration,
                access.buffer.placement,
                _indices(access),
                access.is_write,
            )
            for each in sorted(racing, key=lambda each: each.label)
            for access in self._accesses[each]
        ]


def _indices(access: _Access) -> bytes | None:
    return None if access.where is ... else np.array(access.where).tobytes()
