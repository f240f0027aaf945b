"""Addresses as numbers. A program may compute with them, but their values may change."""

import numpy as np

from xdsl_kernelgen.check.executor.memory import RuntimeAllocation
from xdsl_kernelgen.check.executor.values import Tensor, digest

_FIRST_SLOT = 0x2B5C0000
_SLOT_BITS = 32


class AddressSpace:
    """Each allocation whose address is taken gets 4 GiB of its own, far from ordinary numbers."""

    def __init__(self, is_shifted: bool) -> None:
        self._shift = (977 << _SLOT_BITS) + (1 << 20) if is_shifted else 0
        self.taken: dict[RuntimeAllocation, int] = {}
        self._slots: dict[int, RuntimeAllocation] = {}
        self._seen: dict[RuntimeAllocation, int] = {}

    def of(self, allocation: RuntimeAllocation) -> int:
        if allocation not in self.taken:
            start = (_FIRST_SLOT + len(self.taken)) << _SLOT_BITS
            address = start + (self._shift or allocation.alignment)
            self.taken[allocation] = address
            self._slots[address >> _SLOT_BITS] = allocation
        return self.taken[allocation]

    def normalised(self, value: Tensor) -> Tensor:
        """`value`, with each address in it replaced by one that both programs agree on.

        The new address keeps the offset. It identifies an argument or a global by its name, and
        any other allocation by the order in which it first appears here.
        """
        if not self.taken or value.data.dtype != np.int64:
            return value
        data = np.array(value.data)
        flat = data.reshape(-1)
        for at in np.flatnonzero(np.isin(flat >> _SLOT_BITS, list(self._slots))):
            allocation = self._slots[int(flat[at]) >> _SLOT_BITS]
            if allocation.owner in ("argument", "global"):
                slot = digest(allocation.label) % _FIRST_SLOT
            else:
                slot = _FIRST_SLOT + self._seen.setdefault(allocation, len(self._seen))
            flat[at] += (slot << _SLOT_BITS) - self.taken[allocation]
        return Tensor(data, value.poison)
