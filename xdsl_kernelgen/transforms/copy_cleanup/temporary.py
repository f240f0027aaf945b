"""A temporary that a rewrite would replace, with all that refers to it."""

from __future__ import annotations

from xdsl.dialects import memref
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.buffers.model import Demand, Origin, Root
from xdsl_kernelgen.analysis.buffers.ops import ALLOCATIONS, defining_place, view_source
from xdsl_kernelgen.analysis.buffers.roots import Buffers
from xdsl_kernelgen.analysis.buffers.summaries import demands
from xdsl_kernelgen.analysis.buffers.views import without_casts
from xdsl_kernelgen.standard.memref_ops import ReshapeOp
from xdsl_kernelgen.transforms.copy_cleanup.refusal import RefusalError


class Temporary:
    def __init__(self, root: Root, buffers: Buffers) -> None:
        assert isinstance(root.op, ALLOCATIONS)
        self.root, self.alloc = root, root.op
        self.value: SSAValue = self.alloc.memref
        self.disposal: dict[Operation, None] = {}
        """Its deallocations, and the views that serve nothing else. Users come first."""
        self.foreign_free: Operation | None = None
        """An op that may free it, and that cannot simply go."""
        self.demanding: dict[Demand, Operation] = {}
        """For each demand, a user that makes it."""
        self.unfit: dict[Attribute, RefusalError] = {}
        """The types that its users have been found not to take."""
        for access in root.accesses:
            if access.frees and isinstance(access.op, memref.DeallocOp) and access.roots == [root]:
                self.disposal[access.op] = None
            elif access.frees:
                self.foreign_free = access.op
        users: dict[Operation, None] = {}
        self.values: list[SSAValue] = []
        for value in reversed(root.values):
            if isinstance(value, OpResult) and view_source(value) and self._is_spare(value.op):
                self.disposal[value.op] = None
                continue
            self.values.append(value)
            for use in value.uses:
                if use.operation not in self.disposal:
                    users[use.operation] = None
                    self.demanding.update(dict.fromkeys(demands(buffers, use), use.operation))
        self.values.reverse()
        self.users = sorted(users, key=buffers.order.start.__getitem__)
        self.merges = [v for v in self.values if v is not self.value and not view_source(v)]
        """The results of selects, branches, loops and calls that may be the temporary."""

    def _is_spare(self, view: Operation) -> bool:
        uses = (use for result in view.results for use in result.uses)
        return not isinstance(view, ReshapeOp) and all(u.operation in self.disposal for u in uses)

    def merge_places(self) -> list[Operation]:
        return [defining_place(value) for value in self.merges]


class Temporaries:
    """The temporaries of a function. Whoever changes the uses of a root must `forget` it."""

    def __init__(self, buffers: Buffers) -> None:
        self._buffers = buffers
        self._known: dict[Root, Temporary] = {}

    def root_of(self, value: SSAValue) -> Root | None:
        """The root of `value`, if that is all of a temporary."""
        value = without_casts(value)
        root = self._buffers.roots_of(value)[0]
        return root if root.origin is Origin.TEMPORARY and root.op is value.owner else None

    def of(self, root: Root, side: str) -> Temporary:
        if root not in self._known:
            self._known[root] = Temporary(root, self._buffers)
        if (free := self._known[root].foreign_free) is not None:
            raise RefusalError(f"its {side} may be freed by {{op}} at {{at}}, with others", free)
        return self._known[root]

    def forget(self, root: Root) -> None:
        self._known.pop(root, None)


def require_private(root: Root, side: str) -> None:
    """`side` is `source` or `target`."""
    if root.returned_by is not None:
        raise RefusalError(f"its {side} is returned at {{at}}", root.returned_by)
    if root.escape is not None:
        raise RefusalError(f"its {side} escapes through {{op}} at {{at}}", root.escape)
