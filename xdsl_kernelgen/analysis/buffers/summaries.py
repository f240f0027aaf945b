"""Condenses the `BufferFlow` of a function into what a call of it may do."""

from collections.abc import Iterable

from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.flow import BufferFlow
from xdsl_kernelgen.analysis.buffers.model import CallSummary, Requirement, Root, RootKind
from xdsl_kernelgen.analysis.symbols import has_argument_attribute
from xdsl_kernelgen.opdefs.traits.effects import Usage

_MAX_GLOBALS = 16
"""A function that touches more globals than this is taken to touch all."""


def summarise(flow: BufferFlow) -> CallSummary:
    arguments = {}
    for index, root in flow.arguments.items():
        arguments[index] = _usage(root)
        if root.escapes_through is not None:
            arguments[index] |= Usage.KEEPS
    mutable = {op: root for op, root in flow.globals.items() if not root.is_constant}
    touched = {op: _usage(root) for op, root in mutable.items() if root.accesses}
    elsewhere = _usage(flow.unknown)
    if len(touched) > _MAX_GLOBALS:
        for usage in touched.values():
            elsewhere |= usage
        touched = {}
    return CallSummary(
        arguments,
        requirements={index: _requirements(flow, root) for index, root in flow.arguments.items()},
        globals=touched,
        elsewhere=elsewhere,
        results={index: _sources(flow, values) for index, values in flow.returned.items()},
        is_guard=bool(flow.guards),
        prints=bool(flow.prints),
        frees=bool(flow.frees() or flow.implicit_frees.in_order()),
    )


def _usage(root: Root) -> Usage:
    usage = Usage.NONE
    if any(access.reads for access in root.accesses):
        usage |= Usage.READS
    if any(access.writes for access in root.accesses):
        usage |= Usage.WRITES
    if any(access.frees for access in root.accesses):
        usage |= Usage.FREES
    return usage


def _requirements(flow: BufferFlow, argument: Root) -> set[Requirement]:
    found = set()
    if has_argument_attribute(flow.function, argument.index, "llvm.align"):
        found.add(Requirement.ALIGNMENT)
    for value in argument.values:
        for use in value.uses:
            found |= flow.requirements(use.operation, use.index)
    return found


def _sources(flow: BufferFlow, returned: Iterable[SSAValue]) -> list[int | Operation | RootKind]:
    """What a result may be, in the terms of `CallSummary.results`."""
    sources: dict[int | Operation | RootKind, None] = {}
    for value in returned:
        for root in flow.roots_of(value):
            if root.kind is RootKind.ARGUMENT:
                sources[root.index] = None
            elif root.kind is RootKind.GLOBAL and root.op is not None:
                sources[root.op] = None
            elif root.is_local and root.escapes_through is None:
                sources[RootKind.CALL_RESULT] = None
            else:
                sources[RootKind.UNKNOWN] = None
    return list(sources)
