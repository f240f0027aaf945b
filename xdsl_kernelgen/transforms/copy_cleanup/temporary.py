"""What a rewrite gives a new home, with all that refers to it.

That is a whole allocation, which then goes, or else one of its contents.
"""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.dialects import memref
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.buffers.contents import Contents
from xdsl_kernelgen.analysis.buffers.model import Access, Demand, Origin, Root
from xdsl_kernelgen.analysis.buffers.ops import ALLOCATIONS, defining_place, view_source
from xdsl_kernelgen.analysis.buffers.summaries import demands
from xdsl_kernelgen.analysis.buffers.timeline import Timeline
from xdsl_kernelgen.ir.attributes import is_buffer
from xdsl_kernelgen.standard.memref_ops import ReshapeOp
from xdsl_kernelgen.transforms.utils.refusal import Refusal

MAX_VIEWS = 16
"""How deep a chain of views is made again for one contents."""


class Temporary:
    def __init__(self, root: Root, timeline: Timeline) -> None:
        assert isinstance(root.op, ALLOCATIONS)
        self.root, self.alloc, self._buffers = root, root.op, timeline.buffers
        self.value: SSAValue = self.alloc.memref
        self.users_of: dict[SSAValue, dict[Operation, None]] = {}
        """The values that refer to it, each view after its source, with the ops that use them."""
        self.users: list[Operation] = []
        """In order."""
        self.merges: list[SSAValue] = []
        """The results of selects, branches, loops and calls that may be the temporary."""
        self.demanding: dict[Demand, Operation] = {}
        """For each demand, a user that makes it."""
        self.unfit: dict[Attribute, Refusal] = {}
        """The types that its users have been found not to take."""
        self.obstacle: tuple[str, Operation] | None = None
        """Why it cannot be replaced at all, as the rest of a sentence about it."""

    def _note_use(self, op: Operation, index: int) -> None:
        self.users_of.setdefault(op.operands[index], {})[op] = None
        self.demanding.update(dict.fromkeys(demands(self._buffers, op, index), op))

    def _in_order(self, ops: Iterable[Operation]) -> list[Operation]:
        return sorted(set(ops), key=self._buffers.order.start.__getitem__)

    def require_replaceable(self, side: str) -> None:
        """`side` is `source` or `target`."""
        if self.obstacle is not None:
            raise Refusal(f"its {side} {self.obstacle[0]}", self.obstacle[1])

    def merge_places(self) -> list[Operation]:
        return [defining_place(value) for value in self.merges]


class WholeBuffer(Temporary):
    def __init__(self, root: Root, timeline: Timeline) -> None:
        super().__init__(root, timeline)
        self.disposal: dict[Operation, None] = {}
        """Its deallocations, and the views that serve nothing else. Users come first."""
        for access in root.accesses:
            if access.frees and isinstance(access.op, memref.DeallocOp) and access.roots == [root]:
                self.disposal[access.op] = None
            elif access.frees:
                self.obstacle = "may be freed by {op} at {at}, with others", access.op
        for value in reversed(root.values):
            if isinstance(value, OpResult) and view_source(value) and self._is_spare(value.op):
                self.disposal[value.op] = None
                continue
            self.users_of[value] = {}
            for use in value.uses:
                if use.operation not in self.disposal:
                    self._note_use(use.operation, use.index)
        self.users_of = dict(reversed(self.users_of.items()))
        self.users = self._in_order(op for users in self.users_of.values() for op in users)
        self.merges = [v for v in self.users_of if v is not self.value and not view_source(v)]

    def _is_spare(self, view: Operation) -> bool:
        uses = (use for result in view.results for use in result.uses)
        return not isinstance(view, ReshapeOp) and all(u.operation in self.disposal for u in uses)


class OneContents(Temporary):
    """Only its reads and writes move. Sizes, addresses and deallocations stay with the buffer."""

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents.root, contents.timeline)
        self.accesses = list(dict.fromkeys([*contents.writes(), *contents.reads()]))
        self.users = self._in_order(access.op for access in self.accesses)
        self.users_of[self.value] = {}
        for access in self.accesses:
            views = self._views_under(access)
            if views is None or access.frees or any(map(is_buffer, access.op.results)):
                self.obstacle = "may be reached by {op} at {at}, other than by its name", access.op
                return
            for view in views:
                self._note_use(view.op, 0)
                self.users_of[view] = {}
            assert access.operand is not None
            self._note_use(access.op, access.operand)

    def _views_under(self, access: Access) -> list[OpResult] | None:
        """The views from the allocation to the buffer of `access`, but for those already noted."""
        views: list[OpResult] = []
        value = access.buffer
        while value not in self.users_of:
            if not isinstance(value, OpResult) or not self._buffers.can_repeat(value):
                return None
            if len(views) == MAX_VIEWS:
                return None
            views.append(value)
            value = view_source(value)
        return views[::-1]


class Temporaries:
    """The temporaries of a function. Whoever changes the uses of a root must `forget` it."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._known: dict[Root, dict[Contents | None, Temporary]] = {}

    def root_of(self, value: SSAValue) -> Root | None:
        """The root of `value`, if that is all of a temporary, in any shape."""
        value = self._timeline.views.whole(value)
        root = self._timeline.buffers.roots_of(value)[0]
        return root if root.origin is Origin.TEMPORARY and root.op is value.owner else None

    def of(self, contents: Contents) -> Temporary:
        root, key = contents.root, None if contents.is_whole_buffer else contents
        known = self._known.setdefault(root, {})
        if key not in known:
            known[key] = OneContents(key) if key else WholeBuffer(root, self._timeline)
        return known[key]

    def forget(self, root: Root) -> None:
        self._known.pop(root, None)
