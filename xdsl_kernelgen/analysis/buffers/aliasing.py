"""Which roots of a function may share memory, worked out from its callers.

Comparing roots in pairs would take quadratic time. Instead, each access is put into a few *alias
classes*, and each root conflicts with a few. Only an access in one of those can touch the root.

    func.func @f(%a: memref<4xf32>, %b: memref<4xf32>) {    // Called from outside the module.
      %t = memref.alloc()

    root        an access to it is in                   it conflicts with
    %t          %t                                      %t
    %a          %a, OUTSIDE, MAYBE_GLOBAL, REACHABLE    %a, OUTSIDE, GLOBALS, UNKNOWN
    %b          %b, OUTSIDE, MAYBE_GLOBAL, REACHABLE    %b, OUTSIDE, GLOBALS, UNKNOWN

So a write to `%b` may change `%a`, by way of `OUTSIDE`, and cannot change `%t`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Container, Hashable
from dataclasses import dataclass, field

from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.flow import BufferFlow
from xdsl_kernelgen.analysis.buffers.model import Root, RootKind
from xdsl_kernelgen.analysis.buffers.tracing import MAX_ROOTS
from xdsl_kernelgen.analysis.buffers.views import Views
from xdsl_kernelgen.analysis.order import NEVER, Point
from xdsl_kernelgen.analysis.symbols import has_argument_attribute

AliasClass = Hashable
"""The name of a set of accesses: a root, one of the strings below, or a tuple."""

UNKNOWN = "the accesses of unknown code"
REACHABLE = "accesses to memory that unknown code can reach"
ASSUMED_NOALIAS = "accesses to arguments that are assumed to overlap nothing"
OUTSIDE = "accesses to arguments from outside the module"
GLOBALS = "accesses to any global by its name"
MAYBE_GLOBAL = "accesses to arguments that may be any global"
_BY_NAME = "accesses by its name to the global"
_AS_ARGUMENT = "accesses to arguments that may be the global"


@dataclass(slots=True)
class _Argument:
    """What is known of one argument, from its attributes and from all of the callers."""

    is_noalias: bool
    is_write_only: bool
    is_assumed_noalias: bool = False
    is_reachable: bool = False
    may_be_invalid: bool = False
    """Whether a caller may pass a buffer that is freed, or out of bounds."""
    classes: set[AliasClass] = field(default_factory=set)
    conflicts: set[AliasClass] = field(default_factory=set)
    globals: set[Operation] | None = field(default_factory=set)
    """The globals that it may be. `None` stands for any."""

    def may_be(self, more: Collection[Operation] | None) -> None:
        if more is None or self.globals is None or len({*self.globals, *more}) > MAX_ROOTS:
            self.globals = None
        else:
            self.globals.update(more)


class Aliasing:
    """The alias classes of one function. Each of its callers must be added before it is asked."""

    def __init__(self, flow: BufferFlow, views: Views, hidden: Container[Operation | None]) -> None:
        """`hidden` has the globals that no argument of any function can be."""
        self.flow, self._views, self._hidden = flow, views, hidden
        self._arguments = {
            index: _Argument(
                is_noalias=has_argument_attribute(flow.function, index, "llvm.noalias"),
                is_write_only=has_argument_attribute(flow.function, index, "llvm.writeonly"),
            )
            for index in flow.arguments
        }

    def classes_of(self, root: Root, point: Point) -> list[AliasClass]:
        """The classes that an access to `root` at `point` is in."""
        classes: list[AliasClass] = [root]
        if self._has_no_alias(root):
            return classes
        if root.kind is RootKind.UNKNOWN:
            classes.append(UNKNOWN)
        elif self.is_reachable(root, point):
            classes.append(REACHABLE)
        if self._may_be_an_argument(root):
            classes += [(_BY_NAME, root.op), GLOBALS]
        elif root.kind is RootKind.ARGUMENT:
            argument = self._arguments[root.index]
            classes += argument.classes
            if argument.is_assumed_noalias:
                classes.append(ASSUMED_NOALIAS)
            if argument.globals is None:
                classes.append(MAYBE_GLOBAL)
            else:
                classes += [(_AS_ARGUMENT, each) for each in argument.globals]
        return classes

    def conflicts_of(self, root: Root, point: Point) -> list[AliasClass]:
        """The classes whose accesses may touch `root`, up to `point`."""
        if self._has_no_alias(root):
            return [root]
        if root.kind is RootKind.UNKNOWN:
            return [UNKNOWN, REACHABLE]
        classes: list[AliasClass] = [root]
        if self.is_reachable(root, point):
            classes.append(UNKNOWN)
        if self._may_be_an_argument(root):
            classes += [(_AS_ARGUMENT, root.op), MAYBE_GLOBAL]
        elif root.kind is RootKind.ARGUMENT:
            argument = self._arguments[root.index]
            classes += argument.conflicts
            if argument.globals is None:
                classes.append(GLOBALS)
            else:
                classes += [(_BY_NAME, each) for each in argument.globals]
        return classes

    def _may_be_an_argument(self, root: Root) -> bool:
        return root.kind is RootKind.GLOBAL and not root.is_constant and root.op not in self._hidden

    def _has_no_alias(self, root: Root) -> bool:
        """Most roots are like this, and it is quick to tell."""
        is_hidden = root.escaped_from == NEVER and not self.flow.order.has_parallel_loop
        return is_hidden and root.kind is RootKind.TEMPORARY

    def is_reachable(self, root: Root, point: Point) -> bool:
        """Whether unknown code or another thread can touch `root` at `point`."""
        if root.kind is RootKind.GLOBAL:
            return not root.is_constant
        if root.kind is RootKind.ARGUMENT and self._arguments[root.index].is_reachable:
            return True
        order = self.flow.order
        loop = order.parallel_loop_at(point)
        if loop is not None and (root.op is None or not order.contains(loop, root.op)):
            return True
        return root.kind is RootKind.UNKNOWN or root.escaped_from <= point

    def is_always_valid(self, value: SSAValue, until: Operation) -> bool:
        """Whether `value` is in bounds and alive up to `until`, whatever a guard would say.

        Callers outside the module are taken to pass buffers that are what their types state.
        """
        root, *others = self.flow.roots_of(value)
        if others or not self._views.is_within_bounds(value) or root.is_forwarded:
            return False
        gone_from = min(root.freed_from, root.escaped_from)
        if root.kind is RootKind.TEMPORARY and root.op is not None:
            return gone_from > self.flow.order.live_range_end(until, root.op)
        if root.kind is RootKind.ARGUMENT:
            return gone_from == NEVER and not self._arguments[root.index].may_be_invalid
        return root.kind is RootKind.GLOBAL

    def is_write_only(self, root: Root) -> bool:
        """Whether this function, or a caller, has promised not to read `root`."""
        return root.kind is RootKind.ARGUMENT and self._arguments[root.index].is_write_only

    def is_assumed_noalias(self, root: Root) -> bool:
        return root.kind is RootKind.ARGUMENT and self._arguments[root.index].is_assumed_noalias

    def add_outside_caller(self, assumed_noalias: Collection[int]) -> None:
        """It may pass anything, but for `llvm.noalias` arguments and those that are assumed so."""
        for index, argument in self._arguments.items():
            argument.is_reachable = True
            if argument.is_noalias:
                continue
            if index in assumed_noalias:
                argument.is_assumed_noalias = True
            else:
                argument.may_be(None)
                argument.classes.add(OUTSIDE)
                argument.conflicts.add(OUTSIDE)

    def add_caller(self, call: Operation, caller: Aliasing) -> None:
        """Two arguments conflict if what `call` passes for them conflicts in the caller."""
        point = caller.flow.order.start[call]
        members: defaultdict[AliasClass, set[int]] = defaultdict(set)
        conflicting: defaultdict[AliasClass, set[int]] = defaultdict(set)
        for index, argument in self._arguments.items():
            passed = call.operands[index]
            argument.may_be_invalid |= not caller.is_always_valid(passed, call)
            for root in caller.flow.roots_of(passed):
                argument.is_reachable |= caller.is_reachable(root, point)
                argument.is_assumed_noalias |= caller.is_assumed_noalias(root)
                argument.is_write_only |= caller.is_write_only(root)
                if argument.is_noalias and root.kind in (RootKind.ARGUMENT, RootKind.UNKNOWN):
                    # The promise is believed, unless the caller plainly passes one buffer twice.
                    members[root].add(index)
                    conflicting[root].add(index)
                    continue
                argument.may_be(caller.globals_in(root))
                for alias_class in caller.classes_of(root, point):
                    members[alias_class].add(index)
                for alias_class in caller.conflicts_of(root, point):
                    conflicting[alias_class].add(index)
        for alias_class in members.keys() & conflicting.keys():
            self._add_class(frozenset(members[alias_class]), frozenset(conflicting[alias_class]))

    def _add_class(self, members: frozenset[int], conflicting: frozenset[int]) -> None:
        """The class is named after its arguments, so that calls which alias alike share it."""
        if len(members | conflicting) > 1:
            for index in members:
                self._arguments[index].classes.add((members, conflicting))
            for index in conflicting:
                self._arguments[index].conflicts.add((members, conflicting))

    def globals_in(self, root: Root) -> Collection[Operation] | None:
        """The mutable globals that `root` may be. `None` stands for any."""
        if root.kind is RootKind.ARGUMENT:
            return self._arguments[root.index].globals
        if root.kind is RootKind.GLOBAL and root.op is not None and not root.is_constant:
            return [root.op]
        return None if root.kind is RootKind.UNKNOWN else []
