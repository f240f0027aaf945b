"""The roots of the buffer values of one function, and the accesses to each root."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from xdsl.ir import Block, Operation, SSAValue

from xdsl_kernelgen.analysis.buffers import ops
from xdsl_kernelgen.analysis.buffers.heap_frees import ImplicitFrees
from xdsl_kernelgen.analysis.buffers.model import Access, CallSummary, Requirement, Root, RootKind
from xdsl_kernelgen.analysis.buffers.vectors import may_cross_rows
from xdsl_kernelgen.analysis.order import Order, Point
from xdsl_kernelgen.ir.attributes import refers_to_memory
from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.opdefs.traits.effects import Usage

_FLAGS = {usage: [flag in usage for flag in Usage] for usage in map(Usage, range(16))}
"""Whether a usage reads, writes, frees and keeps. Testing a flag is slow."""


class PendingAccess(NamedTuple):
    """An access, as it is noted before the roots of its buffer are known."""

    op: Operation
    target: SSAValue | Root
    usage: Usage
    operand: int | None = None
    """Which operand `target` is, unless the op reaches it in some other way."""
    leaves_view: bool = False


def operand_accesses(op: Operation, count: int | None = None) -> list[PendingAccess]:
    """What an op with known effects does to its operands, or to the first `count` of them."""
    leaves_view, usages = may_cross_rows(op), ops.buffer_usages(op)[:count]
    return [
        PendingAccess(op, value, usage, index, leaves_view)
        for index, (value, usage) in enumerate(zip(operands_of(op), usages, strict=False))
        if usage and refers_to_memory(value)
    ]


class BufferFlow:
    """What happens to the buffers of one function. `tracing.trace` fills it in."""

    def __init__(
        self, function: Operation, summary_of: Callable[[Operation], CallSummary | None]
    ) -> None:
        self.function = function
        self.summary_of = summary_of
        """Gives the summary of a `func.call`, and `None` for any op that has none."""
        self.order = Order(function)
        self.roots: dict[SSAValue, tuple[Root, ...]] = {}
        self.unknown = Root(RootKind.UNKNOWN)
        self.arguments: dict[int, Root] = {}
        self.globals: dict[Operation, Root] = {}
        self.returned: dict[int, list[SSAValue]] = {}
        """For each result of the function that is a buffer, the values that it may be."""
        self.accesses: dict[Operation, list[Access]] = {}
        self.edges: dict[SSAValue, list[SSAValue]] = {}
        """For a buffer, the values that it may become in one step, as the function was traced."""
        self.forwards_from: dict[Operation, int] = {}
        """For an op that only passes its last operands on, the position of the first of those."""
        self.carried: set[SSAValue] = set()
        """The results and arguments of loops and branches that are only what those are passed."""
        self.guards: list[Operation] = []
        """The ops, in order, that may end the program or never finish, such as an assertion."""
        self.prints: list[Operation] = []
        self.unknown_code: list[Operation] = []
        """The ops that may do anything. A call is one if it is external or recursive."""
        self.unknown_around: dict[Block | None, Operation] = {}
        """For a block, the innermost op around it that may run it at any time."""
        self.implicit_frees = ImplicitFrees(function, self.order)
        self.may_overlap_itself = False
        """Whether some op may make a buffer in which two indices name one element."""

    def roots_of(self, value: SSAValue) -> tuple[Root, ...]:
        """The roots that `value` may point into. There is at least one."""
        return self.roots.get(value) or (self.unknown,)

    def requirements(self, op: Operation, index: int) -> set[Requirement]:
        """What `op` relies on in its operand `index`, itself or in the function that it calls."""
        if (summary := self.summary_of(op)) is not None:
            return summary.requirements.get(index, set())
        is_forwarded = op in self.forwards_from and index >= self.forwards_from[op]
        return ops.requirements_of(op, operands_of(op)[index], is_forwarded)

    def all_accesses(self) -> Iterator[Access]:
        return chain.from_iterable(self.accesses.values())

    def frees(self) -> list[Access]:
        """The accesses that may free a buffer which this function can see, in order."""
        frees = (access for access in self.all_accesses() if access.frees)
        return sorted(frees, key=lambda access: access.point)

    def add_root(self, value: SSAValue, root: Root) -> None:
        self.roots[value] = (*self.roots.get(value, ()), root)
        root.values[value] = None

    def add_op(self, op: Operation) -> None:
        """Take in a new op that is a view, or that only reads and writes its operands."""
        for result in op.results:
            if (source := ops.view_source(result)) is not None:
                for root in self.roots_of(source):
                    self.add_root(result, root)
        for pending in operand_accesses(op):
            self.add_access(pending)

    def add_access(self, pending: PendingAccess) -> None:
        op, target, usage, operand, leaves_view = pending
        if isinstance(target, Root):
            buffer, roots = None, [target]
        else:
            buffer, roots = target, list(self.roots_of(target))
        reads, writes, frees, keeps = _FLAGS[usage]
        if keeps:
            self.add_access(PendingAccess(op, self.unknown, Usage.UPDATES))
            for root in roots:
                self.add_escape(root, op)
        if not (reads or writes or frees):
            return
        access = Access(
            op,
            operand,
            buffer=None if operand is None else buffer,
            point=self.order.start[op],
            reads=reads,
            writes=writes or frees,
            frees=frees,
            only_frees=frees and not (reads or writes),
            stays_in_view=not (frees or leaves_view),
            roots=roots,
        )
        self.accesses.setdefault(op, []).append(access)
        for root in roots:
            root.accesses[access] = None
            if frees:
                root.freed_from = min(root.freed_from, access.point)

    def add_escape(self, root: Root, op: Operation, *, from_the_start: bool = False) -> None:
        """`root` escapes through `op`. If it is local, it is out of reach until `op` first runs."""
        maker = root.op if root.is_local and not root.is_forwarded else None
        if from_the_start or maker is None or not self.order.is_in(op, maker.parent):
            point: Point = 0
        else:
            point = self.order.start[self.order.outermost(op, maker)]
        if point < root.escaped_from:
            root.escapes_through, root.escaped_from = op, point
