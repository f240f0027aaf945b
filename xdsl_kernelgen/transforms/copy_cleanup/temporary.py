"""The uses of a temporary that a rewrite gives to another buffer.

Those are all of its uses, and then the allocation goes, or else those of one stored value.
"""

from collections.abc import Collection, Iterable
from functools import cached_property

from xdsl.dialects import memref
from xdsl.ir import Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.buffers import Access, FunctionBuffers, Requirement, Root, StoredValue
from xdsl_kernelgen.analysis.buffers.ops import ALLOCATIONS, defining_op, view_source
from xdsl_kernelgen.ir.attributes import is_buffer
from xdsl_kernelgen.standard.memref_ops import ReshapeOp
from xdsl_kernelgen.transforms.utils.refusal import Refusal
from xdsl_kernelgen.transforms.utils.views import is_pure_view, views_to_rebuild


class TemporaryUses:
    """The values and the ops through which a temporary, or one of its stored values, is used."""

    def __init__(self, buffers: FunctionBuffers, root: Root) -> None:
        assert isinstance(root.op, ALLOCATIONS)
        self.root, self.alloc, self._buffers = root, root.op, buffers
        self.buffer: SSAValue = self.alloc.memref
        self.accesses: Collection[Access] = root.accesses
        self.users_of: dict[SSAValue, dict[Operation, None]] = {}
        """The values that refer to it, each view after its source, with the ops that use them."""
        self.users: list[Operation] = []
        """In order."""
        self.forwarded: list[SSAValue] = []
        """The values that it may become by way of a select, a branch, a loop or a call."""
        self._uses: list[tuple[Operation, int]] = []
        self.refusal: Refusal | None = None
        """Why it cannot be replaced at all. The reason has `{side}` for its side of the copy."""
        self.unfit_types: dict[tuple[object, str], Refusal] = {}
        """A cache for `retyping`: the types that its users cannot take, from each side."""

    @cached_property
    def requirements(self) -> dict[Requirement, Operation]:
        """What its users rely on, with one such user for each."""
        flow = self._buffers.flow
        return {each: op for op, index in self._uses for each in flow.requirements(op, index)}

    @cached_property
    def are_only_accesses(self) -> bool:
        """Whether each use reads or writes the allocation itself, and does nothing else with it."""
        if len(self.users_of) > 1 or self.refusal is not None or not self.root.is_private:
            return False
        accessed = {(access.op, access.operand) for access in self.root.accesses}
        return accessed.issuperset(self._uses)

    def _add_use(self, value: SSAValue, op: Operation, index: int) -> None:
        self.users_of[value][op] = None
        self._uses.append((op, index))

    def _in_order(self, ops: Iterable[Operation]) -> list[Operation]:
        return sorted(set(ops), key=self._buffers.order.start_of)

    def require_replaceable(self, side: str) -> None:
        if self.refusal is not None:
            raise Refusal(self.refusal.reason.replace("{side}", side), self.refusal.blocker)

    def forwarding_ops(self) -> list[Operation]:
        """Where each of `forwarded` is defined."""
        return [defining_op(value) for value in self.forwarded]


class AllUses(TemporaryUses):
    """Every use of an allocation, but for those that go when it goes."""

    def __init__(self, buffers: FunctionBuffers, root: Root) -> None:
        super().__init__(buffers, root)
        self.erased_with_it: dict[Operation, None] = {}
        """Its deallocations, and the views that serve nothing else. Users come first."""
        for access in root.accesses:
            if access.frees and isinstance(access.op, memref.DeallocOp) and access.roots == [root]:
                self.erased_with_it[access.op] = None
            elif access.frees:
                reason = "its {side} may be freed by {op} at {at}, with others"
                self.refusal = Refusal(reason, access.op)
        for value in reversed(root.values):
            if isinstance(value, OpResult) and is_pure_view(value) and self._is_spare(value.op):
                self.erased_with_it[value.op] = None
                continue
            self.users_of[value] = {}
            for use in value.uses:
                if use.operation not in self.erased_with_it:
                    self._add_use(value, use.operation, use.index)
        self.users_of = dict(reversed(self.users_of.items()))
        self.users = self._in_order(op for users in self.users_of.values() for op in users)
        self.forwarded = [v for v in self.users_of if v is not self.buffer and not view_source(v)]

    def _is_spare(self, view: Operation) -> bool:
        uses = (use for result in view.results for use in result.uses)
        return all(use.operation in self.erased_with_it for use in uses)


class UsesOfOneValue(TemporaryUses):
    """The reads and writes of one stored value. Sizes, addresses and frees stay with the buffer."""

    def __init__(self, buffers: FunctionBuffers, stored: StoredValue) -> None:
        super().__init__(buffers, stored.root)
        self.accesses = list(dict.fromkeys([*stored.writes(), *stored.reads()]))
        self.users = self._in_order(access.op for access in self.accesses)
        self.users_of[self.buffer] = {}
        for access in self.accesses:
            views = views_to_rebuild(access.buffer, self.users_of)
            if views is None or access.frees or any(map(is_buffer, access.op.results)):
                self.refusal = self._out_of_reach(access)
                return
            for view in views:
                self._add_use(view.op.operands[0], view.op, 0)
                self.users_of[view] = {}
            assert access.operand is not None
            self._add_use(access.op.operands[access.operand], access.op, access.operand)

    def _out_of_reach(self, access: Access) -> Refusal:
        """Names the op that keeps `access` from being given another buffer."""
        value = access.buffer
        while value is not None and is_pure_view(value):
            value = view_source(value)
        if value is None or value is self.buffer:
            return Refusal("{op} at {at} cannot be given another buffer for its {side}", access.op)
        op = value.owner if isinstance(value.owner, Operation) else value.owner.parent_op()
        if isinstance(op, ReshapeOp):
            reason = "its {side} is seen through {op} at {at}, which needs a contiguous source"
            return Refusal(reason, op)
        return Refusal("its {side} is passed on by {op} at {at}", op)


class UsesCache:
    """A cache of the `TemporaryUses` of one function. The rewriter tells it of each change."""

    def __init__(self, buffers: FunctionBuffers) -> None:
        self._buffers = buffers
        self._known: dict[Root, dict[StoredValue, TemporaryUses]] = {}

    def uses_of(self, stored: StoredValue) -> TemporaryUses:
        known = self._known.setdefault(stored.root, {})
        if stored not in known:
            if stored.is_whole_buffer:
                known[stored] = AllUses(self._buffers, stored.root)
            else:
                known[stored] = UsesOfOneValue(self._buffers, stored)
        return known[stored]

    def uses_changed(self, root: Root) -> None:
        self._known.pop(root, None)
