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
from xdsl_kernelgen.analysis.order import Order, Point
from xdsl_kernelgen.analysis.regions import how_regions_run, senders_to
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.opdefs.traits.regions import Branches, RunsOnce

_LOOPS = ("affine.for", "scf.for", "scf.while")
_BRANCHES = ("cf.br", "cf.cond_br")
"""The ops that can be given one more value to pass on."""
_MAX_VALUES = 64
"""A buffer that more values may be does not share a slot. The limit keeps the time linear."""


class State(NamedTuple):
    """A loop passes a buffer to its next iteration, as an argument of `body`.

    That is the block which holds the allocation, or else the header of a loop of branches.
    """

    body: Block
    loop: Operation
    """The op around `body`, or else the first op of the header."""
    start: Point
    end: Point
    slots: int = 0
    """One or two. Zero if two are not enough."""

    @property
    def is_of_branches(self) -> bool:
        return self.loop.parent is self.body


def state_of(
    alloc: memref.AllocOp, anchor: Operation, first_user: Operation, buffers: FunctionBuffers
) -> State | None:
    order, root = buffers.order, buffers.roots_of(alloc.memref)[0]
    states = [
        State(inner.parent, outer, order.start[outer], order.end(outer))
        for inner, outer in pairwise(order.ancestors(alloc, anchor))
        if inner.parent is not None
        and (not isinstance(how_regions_run(outer), RunsOnce) or order.has_cycle(inner.parent))
    ]
    if order.has_cycle(anchor.parent):
        states += _states_of_branches(root, anchor, order)
    if not states:
        return None
    state = states[-1]
    _, old, older = _by_age(alloc.memref, state.body, buffers)
    if len(states) > 1 or older:
        return state
    if state.is_of_branches:
        return state._replace(slots=2) if _is_plain_header(state, anchor, order) else state
    if state.loop.name not in _LOOPS:
        return state
    reads = (each for each in root.accesses if each.buffer in old and not each.only_frees)
    last_read = max((order.end(each.op) for each in reads), default=0)
    return state._replace(slots=1 if last_read < order.start[first_user] else 2)


def _states_of_branches(root: Root, anchor: Operation, order: Order) -> Iterator[State]:
    """One for each block above `anchor` that gets the buffer, and so by a branch back."""
    for block in dict.fromkeys(value.owner for value in root.values):
        if isinstance(block, Block) and block.parent is anchor.parent_region():
            first, start = block.first_op, order.block_start(block)
            if first is not None and start < order.start[anchor]:
                yield State(block, first, start, order.cycle_end(block))


def _is_plain_header(state: State, anchor: Operation, order: Order) -> bool:
    """Whether the loop is entered only at its header, and from above."""
    branches = (use.operation for use in state.body.uses)
    return (anchor is state.loop or order.dominates(state.loop, anchor)) and all(
        each.name in _BRANCHES
        and (order.start[each] < state.start or is_branch_back(each, state, order))
        for each in branches
    )


def is_branch_back(branch: Operation, state: State, order: Order) -> bool:
    return branch.parent is state.body or order.dominates(state.loop, branch)


def _by_age(buffer: SSAValue, body: Block, buffers: FunctionBuffers) -> list[set[SSAValue]]:
    """What `buffer` may be before it enters `body`, once it has, and once it has again."""
    ages: list[set[SSAValue]] = [{buffer}, set(), set()]
    pending = [(buffer, 0)]
    for value, age in pending:
        for target in buffers.flow.edges.get(value, ()):
            new_age = min(age + 1, 2) if target.owner is body else age
            if target not in ages[new_age]:
                ages[new_age].add(target)
                pending.append((target, new_age))
    return ages


def first_states(state: State, root: Root, buffers: FunctionBuffers) -> Iterator[memref.AllocOp]:
    """The allocations that only start the loop off, and so may lie in the second slot of `root`."""
    order = buffers.order
    arguments = (value for value in root.values if value.owner is state.body)
    for other in dict.fromkeys(each for value in arguments for each in buffers.roots_of(value)):
        alloc = other.op
        if not isinstance(alloc, memref.AllocOp) or len(other.values) > _MAX_VALUES:
            continue
        # If the loop could start again without a new one, its first state would be gone.
        is_beside = alloc.parent_region() is state.loop.parent_region()
        if not is_beside or order.live_range_start(state.loop, alloc) < state.start:
            continue
        outside = _without_entering(alloc.memref, state, buffers)
        is_used_later = any(
            access.buffer in outside and order.end(access.op) >= state.start
            for access in other.accesses
            if not access.only_frees
        )
        if not is_used_later and not _by_age(alloc.memref, state.body, buffers)[2]:
            yield alloc


def _without_entering(buffer: SSAValue, state: State, buffers: FunctionBuffers) -> set[SSAValue]:
    """What `buffer` may be without being passed through the loop."""
    owners = [state.body] if state.is_of_branches else [state.loop, *child_blocks(state.loop)]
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
    for op in (each for each in buffers.order.ops if each.regions):
        for result in op.results:
            if result in buffers.flow.carried and buffers.views.base(result) is result:
                found = alternatives_of(result, buffers)
                if found.allocs and seen.isdisjoint(found.allocs):
                    seen.update(found.allocs)
                    yield op, found
