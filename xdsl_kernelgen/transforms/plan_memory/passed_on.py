"""Buffers that leave the block of their allocation: the state of a loop, or a branch's result.

    scf.for iter_args(%old = %first) {              iteration   0   1   2   3
      %new = memref.alloc()                         slot 0     new old new old
      linalg.exp ins(%old) outs(%new)               slot 1   first new old new
      scf.yield %new
    }

A buffer that is dead by the end of the next iteration needs two slots, which swap. It needs only
one if the next iteration is done with it before that one makes its own.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from xdsl.dialects import memref
from xdsl.ir import Block, Operation, SSAValue

from xdsl_kernelgen.analysis.buffers import FunctionBuffers, Root
from xdsl_kernelgen.analysis.regions import how_regions_run, senders_to
from xdsl_kernelgen.opdefs.traits.regions import Branches, RunsOnce

_LOOPS = ("affine.for", "scf.for", "scf.while")
"""Those that can be given one more value to carry."""


class State(NamedTuple):
    """A buffer is allocated in `body`, at some depth, and the loop around that passes it on."""

    body: Block
    slots: int
    """One or two. Zero if two are not enough."""

    @property
    def loop(self) -> Operation:
        loop = self.body.parent_op()
        assert loop is not None
        return loop


def state_of(
    alloc: memref.AllocOp, anchor: Operation, first_user: Operation, buffers: FunctionBuffers
) -> State | None:
    order = buffers.order
    chain = order.ancestors(alloc, anchor)
    repeated = [
        inner.parent
        for inner, outer in pairwise(chain)
        if not isinstance(how_regions_run(outer), RunsOnce) or order.has_cycle(inner.parent)
    ]
    if not repeated:
        return None
    body = repeated[-1]
    assert body is not None
    state = State(body, 0)
    _, old, older = _by_age(alloc.memref, body, buffers)
    if len(repeated) > 1 or state.loop.name not in _LOOPS or older:
        return state
    accesses = buffers.roots_of(alloc.memref)[0].accesses
    ends = (
        order.end(access.op)
        for access in accesses
        if access.buffer in old and not access.only_frees
    )
    return State(body, 1 if max(ends, default=0) < order.start[first_user] else 2)


def _by_age(buffer: SSAValue, body: Block, buffers: FunctionBuffers) -> list[set[SSAValue]]:
    """What `buffer` may be before it enters `body`, once it has, and once it has again."""
    ages: list[set[SSAValue]] = [{buffer}, set(), set()]
    pending = [(buffer, 0)]
    for value, age in pending:
        for target in buffers.flow.edges.get(value, ()):
            new_age = min(age + (target.owner is body), 2)
            if target not in ages[new_age]:
                ages[new_age].add(target)
                pending.append((target, new_age))
    return ages


def first_states(state: State, root: Root, buffers: FunctionBuffers) -> Iterator[memref.AllocOp]:
    """The allocations that only start the loop off, and so may lie in the second slot of `root`."""
    loop = state.loop
    arguments = (value for value in state.body.args if value in root.values)
    for other in dict.fromkeys(each for value in arguments for each in buffers.roots_of(value)):
        alloc = other.op
        if not isinstance(alloc, memref.AllocOp) or alloc.parent is not loop.parent:
            continue
        outside = _without_entering(alloc.memref, loop, buffers)
        is_used_later = any(
            access.buffer in outside and buffers.order.end(access.op) >= buffers.order.start[loop]
            for access in other.accesses
            if not access.only_frees
        )
        if not is_used_later and not _by_age(alloc.memref, state.body, buffers)[2]:
            yield alloc


def _without_entering(buffer: SSAValue, loop: Operation, buffers: FunctionBuffers) -> set[SSAValue]:
    """What `buffer` may be without being passed through `loop`."""
    owners = [loop, *(region.block for region in loop.regions)]
    found, pending = {buffer}, [buffer]
    for value in pending:
        for target in buffers.flow.edges.get(value, ()):
            if target not in found and target.owner not in owners:
                found.add(target)
                pending.append(target)
    return found


class Alternatives(NamedTuple):
    """The allocations that a value may be, of which at most one runs."""

    allocs: list[memref.AllocOp]
    is_complete: bool
    """Whether the value is always one of them."""


def alternatives_of(value: SSAValue, buffers: FunctionBuffers, depth: int = 16) -> Alternatives:
    """Those that the branches which give `value` allocate and yield, to some depth."""
    base = buffers.views.base(value)
    op = base.owner
    if isinstance(op, memref.AllocOp):
        return Alternatives([op], is_complete=True)
    if not (depth and isinstance(op, Operation) and isinstance(how_regions_run(op), Branches)):
        return Alternatives([], is_complete=False)
    senders = senders_to(base)
    allocs, is_complete = [], len(senders) == len(op.regions)
    for sender, source in senders:
        found = alternatives_of(source, buffers, depth - 1)
        inside = [each for each in found.allocs if buffers.order.is_in(each, sender.parent)]
        allocs += inside
        is_complete &= found.is_complete and inside == found.allocs
    return Alternatives(allocs, is_complete)


def branch_results(buffers: FunctionBuffers) -> Iterator[tuple[Operation, Alternatives]]:
    """The branches that give new buffers, with those for each result. No allocation comes twice."""
    seen: set[Operation] = set()
    for op in buffers.order.ops:
        for result in op.results if op.regions else ():
            if result in buffers.flow.carried and buffers.views.base(result) is result:
                found = alternatives_of(result, buffers)
                if found.allocs and seen.isdisjoint(found.allocs):
                    seen.update(found.allocs)
                    yield op, found
