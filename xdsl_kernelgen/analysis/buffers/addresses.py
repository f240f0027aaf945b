"""Tells an address that is only compared from one that may be turned back into a pointer.

MLIR's deallocation compares addresses so that it frees each buffer once: in line, or through
tables that it passes to a helper function. No memory is touched through them.
"""

from xdsl.dialects import arith, func, memref
from xdsl.ir import SSAValue, Use

from xdsl_kernelgen.analysis.buffers.ops import ALLOCATIONS
from xdsl_kernelgen.analysis.symbols import Symbols
from xdsl_kernelgen.ir.attributes import is_buffer


class AddressUses:
    """Follows the uses of addresses through a module, and remembers the answers."""

    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self._known: dict[SSAValue, bool] = {}

    def is_only_compared(self, value: SSAValue) -> bool:
        """`value` is an address, or a table that holds some."""
        if value not in self._known:
            self._known[value] = False  # For a table that a recursive call passes on.
            is_harmless = self._only_fills_or_reads if is_buffer(value) else self._only_compares
            self._known[value] = all(map(is_harmless, value.uses))
        return self._known[value]

    def _only_compares(self, use: Use) -> bool:
        user = use.operation
        if isinstance(user, memref.StoreOp) and use.index == 0:
            table = user.memref
            return isinstance(table.owner, ALLOCATIONS) and self.is_only_compared(table)
        return isinstance(user, arith.CmpiOp)

    def _only_fills_or_reads(self, use: Use) -> bool:
        user = use.operation
        if isinstance(user, memref.LoadOp | memref.CastOp):
            return self.is_only_compared(user.results[0])
        if isinstance(user, func.CallOp):
            callee = self.symbols.lookup(user, user.callee)
            entry = callee.regions[0].first_block if callee and callee.regions else None
            return entry is not None and self.is_only_compared(entry.args[use.index])
        if isinstance(user, memref.StoreOp):
            return use.index == 1
        return isinstance(user, memref.DimOp | memref.DeallocOp)
