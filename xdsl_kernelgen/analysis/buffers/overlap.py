"""Which roots of a function may share memory, worked out callers first.

Comparing roots in pairs would be quadratic. Instead each root *posts* its accesses on a few
lines and *watches* a few, and two roots may overlap if one watches a line that the other posts on.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field

from xdsl.dialects import func
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.model import Origin, Root
from xdsl_kernelgen.analysis.buffers.ops import is_copy
from xdsl_kernelgen.analysis.buffers.roots import MAX_ROOTS, Buffers
from xdsl_kernelgen.analysis.buffers.summaries import CallGraph
from xdsl_kernelgen.analysis.buffers.views import Views
from xdsl_kernelgen.analysis.order import NEVER, Place
from xdsl_kernelgen.analysis.symbols import has_argument_attribute, is_private

UNKNOWN = "what unknown code does"
REACHABLE = "what is done to memory that unknown code can reach"
ASSUMED = "what is done to arguments that are assumed to overlap nothing"
_GLOBALS = "what is done to any global by its name"
_ANY_GLOBAL = "what is done to arguments that may be any global"


@dataclass(slots=True)
class _Argument:
    """All that the callers may pass for one argument."""

    posts: set[Hashable] = field(default_factory=set)
    watches: set[Hashable] = field(default_factory=set)
    globals: set[Operation] | None = field(default_factory=set)
    """`None` for any global."""
    reachable: bool = False
    assumed: bool = False
    noalias: bool = False
    write_only: bool = False
    may_be_invalid: bool = False

    def may_be(self, globals: Collection[Operation] | None) -> None:
        if globals is None or self.globals is None or len({*self.globals, *globals}) > MAX_ROOTS:
            self.globals = None
        else:
            self.globals.update(globals)


class Overlap:
    """The lines of the roots of one function."""

    def __init__(self, buffers: Buffers, views: Views) -> None:
        self.buffers, self.views = buffers, views
        self._arguments = {index: _Argument() for index in buffers.arguments}
        for index, passed in self._arguments.items():
            passed.write_only = has_argument_attribute(buffers.function, index, "llvm.writeonly")
            passed.noalias = has_argument_attribute(buffers.function, index, "llvm.noalias")

    def posts(self, root: Root, at: Place) -> list[Hashable]:
        lines: list[Hashable] = [root]
        if root.origin is Origin.UNKNOWN:
            lines.append(UNKNOWN)
        elif self.is_reachable(root, at):
            lines.append(REACHABLE)
        if root.origin is Origin.GLOBAL and not root.is_constant:
            lines += (("global", root.op), _GLOBALS)
        elif root.origin is Origin.ARGUMENT:
            passed = self._arguments[root.index]
            lines += passed.posts
            lines += [ASSUMED] * passed.assumed
            lines += [_ANY_GLOBAL] if passed.globals is None else map(_as_argument, passed.globals)
        return lines

    def watches(self, root: Root, at: Place) -> list[Hashable]:
        """The lines on which something may touch `root`, up to the place `at`."""
        if root.origin is Origin.UNKNOWN:
            return [UNKNOWN, REACHABLE]
        lines: list[Hashable] = [root, *[UNKNOWN] * self.is_reachable(root, at)]
        if root.origin is Origin.GLOBAL and not root.is_constant:
            lines += (_as_argument(root.op), _ANY_GLOBAL)
        elif root.origin is Origin.ARGUMENT:
            passed = self._arguments[root.index]
            lines += passed.watches
            lines += (
                [_GLOBALS] if passed.globals is None else (("global", g) for g in passed.globals)
            )
        return lines

    def is_reachable(self, root: Root, at: Place) -> bool:
        """Whether unknown code or another thread can touch `root` at the place `at`."""
        if root.origin is Origin.GLOBAL:
            return not root.is_constant
        if root.origin is Origin.ARGUMENT and self._arguments[root.index].reachable:
            return True
        order = self.buffers.order
        loop = order.parallel_loop_at(at)
        if loop is not None and (root.op is None or not order.contains(loop, root.op)):
            return True
        return root.origin is Origin.UNKNOWN or root.escaped_from <= at

    def is_always_valid(self, value: SSAValue, at: Operation) -> bool:
        """Whether `value` is in bounds and alive up to `at`, whatever a guard there would say.

        Callers outside the module are taken to pass buffers that are what their types state.
        """
        root, *others = self.buffers.roots_of(value)
        if others or not self.views.is_within_bounds(value) or root.merged:
            return False
        gone_from = min(root.freed_from, root.escaped_from)
        if root.origin is Origin.TEMPORARY and root.op is not None:
            return gone_from > self.buffers.order.horizon(at, root.op)
        if root.origin is Origin.ARGUMENT:
            return gone_from == NEVER and not self._arguments[root.index].may_be_invalid
        return root.origin is Origin.GLOBAL

    def is_write_only(self, root: Root) -> bool:
        """Whether this function, or a caller, has promised not to read `root`."""
        return root.origin is Origin.ARGUMENT and self._arguments[root.index].write_only

    def is_assumed(self, root: Root) -> bool:
        return root.origin is Origin.ARGUMENT and self._arguments[root.index].assumed

    def called_from_outside(self, exclusive: Collection[int]) -> None:
        """Arguments may be anything, except that `exclusive` and `llvm.noalias` ones are apart."""
        for index, passed in self._arguments.items():
            passed.reachable = True
            if passed.noalias:
                continue
            if index in exclusive:
                passed.assumed = True
            else:
                passed.may_be(None)
                passed.posts.add("outside")
                passed.watches.add("outside")

    def called_by(self, call: func.CallOp, caller: Overlap) -> None:
        at = caller.buffers.order.start[call]
        posters: dict[Hashable, set[int]] = {}
        watchers: dict[Hashable, set[int]] = {}
        for index, passed in self._arguments.items():
            passed.may_be_invalid |= not caller.is_always_valid(call.arguments[index], call)
            for root in caller.buffers.roots_of(call.arguments[index]):
                passed.reachable |= caller.is_reachable(root, at)
                passed.assumed |= caller.is_assumed(root)
                passed.write_only |= caller.is_write_only(root)
                if passed.noalias and root.origin in (Origin.ARGUMENT, Origin.UNKNOWN):
                    # The promise is believed, unless the caller plainly passes one buffer twice.
                    posters.setdefault(root, set()).add(index)
                    watchers.setdefault(root, set()).add(index)
                    continue
                passed.may_be(caller.globals_in(root))
                for line in caller.posts(root, at):
                    posters.setdefault(line, set()).add(index)
                for line in caller.watches(root, at):
                    watchers.setdefault(line, set()).add(index)
        for line in posters.keys() & watchers.keys():
            shared = (frozenset(posters[line]), frozenset(watchers[line]))
            if len(shared[0] | shared[1]) > 1:  # Calls that alias alike share one line.
                for index in shared[0]:
                    self._arguments[index].posts.add(shared)
                for index in shared[1]:
                    self._arguments[index].watches.add(shared)

    def globals_in(self, root: Root) -> Collection[Operation] | None:
        if root.origin is Origin.ARGUMENT:
            return self._arguments[root.index].globals
        if root.origin is Origin.GLOBAL and root.op is not None and not root.is_constant:
            return [root.op]
        return None if root.origin is Origin.UNKNOWN else []


def _as_argument(global_op: Operation | None) -> Hashable:
    return ("argument that is", global_op)


def is_only_copied_to(root: Root, ignoring: Operation | None = None) -> bool:
    """Whether the function touches the contents of `root` only as the target of copies."""
    if root.escape:
        return False
    touched = False
    for access in root.accesses:
        if access.op is not ignoring:
            if access.reads or access.frees or not is_copy(access.op):
                return False
            touched = True
    return touched


def overlaps(
    graph: CallGraph,
    functions: Mapping[Operation, Buffers],
    exclusive: Mapping[Operation, Collection[int]],
    views: Views,
) -> dict[Operation, Overlap]:
    """`exclusive` has the arguments that callers outside the module are assumed not to alias."""
    found = {function: Overlap(buffers, views) for function, buffers in functions.items()}
    called = set(graph.callee.values())
    for function in reversed(graph.callees_first):
        if function in graph.used_unseen:
            found[function].called_from_outside(())
        elif function not in called or not is_private(function):
            found[function].called_from_outside(exclusive.get(function, ()))
        for call in graph.calls[function]:
            if call in graph.callee:
                found[graph.callee[call]].called_by(call, found[function])
    return found
