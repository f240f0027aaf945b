"""Whether AFTER's outcome is one that BEFORE's allows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from xdsl_kernelgen.check.executor.elements import Array
from xdsl_kernelgen.check.executor.errors import Abort, ExecutionError, RuntimeFault, Trap, locate
from xdsl_kernelgen.check.executor.machine import Event, Machine
from xdsl_kernelgen.check.executor.memory import Buffer, RuntimeAllocation, buffer_label
from xdsl_kernelgen.check.executor.values import Tensor, digest, unequal
from xdsl_kernelgen.check.search.outcome import Outcome

_SHOWN = 200
_SLIGHT = 1e-2


class Pair(NamedTuple):
    """The values that BEFORE and AFTER have in one place, such as `result 0`."""

    what: str
    was: Tensor
    now: Tensor


Findings: TypeAlias = Iterator[str | Pair]
"""Differences in words, and values that are still to be compared."""


@dataclass(frozen=True)
class Difference:
    """The first way in which AFTER departs from BEFORE, in words."""

    text: str
    values: Pair | None = None

    def __str__(self) -> str:
        return self.text

    def is_slight(self) -> bool:
        """Whether it is a difference between floats that rounding could explain."""
        if self.values is None:
            return False
        _, was, now = self.values
        if was.data.dtype.kind != "f" or was.shape != now.shape or now.poison is not None:
            return False
        scale = np.max(np.abs(was.data), where=np.isfinite(was.data), initial=1)
        return np.allclose(was.data, now.data, 0, _SLIGHT * float(scale), equal_nan=True)


def first_difference(
    before: Outcome, after: Outcome, earlier: Difference | None = None
) -> Difference | None:
    """How AFTER departs from BEFORE, as far as both got.

    For a replay, `earlier` is the difference in the first run. Poison that AFTER did not have in
    that run stands for a guess, and matches any value.
    """
    known = earlier.values if earlier else None
    for finding in _differences(before, after):
        if isinstance(finding, str):
            return Difference(finding)
        excused = np.False_ if earlier is None else finding.now.mask
        if known and (known.what, known.now.shape) == (finding.what, finding.now.shape):
            excused = excused & ~known.now.mask
        if text := _value_difference(*finding, excused):
            return Difference(text, finding)
    return None


def _event_hash(event: Event) -> int:
    return digest(event.name, event.attributes, *event.values.values())


def replaced_effects(old: Sequence[Event], new: Sequence[Event]) -> set[int]:
    """The hashes of the events that may be mere arithmetic, and that only one program has."""
    if not any(event.may_be_pure for event in (*old, *new)):
        return set()
    common = set(map(_event_hash, old)) & set(map(_event_hash, new))
    return {_event_hash(event) for event in (*old, *new) if event.may_be_pure} - common


def _differences(before: Outcome, after: Outcome) -> Findings:
    """Compare the effects, then how the runs ended, and then all that they left behind."""
    old, new = before.machine.trace, after.machine.trace
    if before.machine.env.is_replay and (replaced := replaced_effects(old, new)):
        old, new = ([e for e in trace if _event_hash(e) not in replaced] for trace in (old, new))
    if isinstance(before.error, RuntimeFault):
        if _is_same_trap(before.error, after.error) and len(new) < len(old):
            effect = _effect(old, len(new))
            yield f"AFTER traps before {effect}, BEFORE only after it: {after.error}"
        # BEFORE's fault makes all undefined, back to the last effect that may end the program.
        old = old[: max((at + 1 for at, event in enumerate(old) if event.may_exit), default=0)]
    for position, (was, now) in enumerate(zip(old, new, strict=False)):
        yield from _event_differences(position, was, now)
    if isinstance(after.error, RuntimeFault):
        if _has_ended(before):
            yield f"AFTER faults where BEFORE does not: {after.error}"
        elif len(new) < len(old):
            effect = _effect(old, len(new))
            yield f"AFTER faults before {effect}, and BEFORE does not: {after.error}"
        return
    if _has_ended(after) and len(new) < len(old):
        yield f"AFTER lacks {_effect(old, len(new))}"
    if _has_ended(before) and len(new) > len(old):
        yield f"only AFTER has {_effect(new, len(old))}"
    if not (_has_ended(before) and _has_ended(after)):
        return
    if before.error or after.error:
        old_end = before.error.reason if before.error else "the function returns"
        new_end = after.error.reason if after.error else "the function returns"
        if old_end != new_end:
            yield f"in BEFORE {old_end}, but in AFTER {new_end}"
        return
    yield from _result_differences(before, after)
    yield from _memory_differences(before, after)
    yield from _variable_differences(before.machine, after.machine)
    yield from new_leaks(before, after)
    yield from _stale_tensors(before.machine, after.machine)
    yield from _new_accesses(before, after)


def _has_ended(outcome: Outcome) -> bool:
    """Whether the run came to a defined end: it returned, or an assertion failed."""
    return outcome.error is None or isinstance(outcome.error, Abort)


def _is_same_trap(a: ExecutionError | None, b: ExecutionError | None) -> bool:
    if not (isinstance(a, Trap) and isinstance(b, Trap) and a.op and b.op):
        return False
    # A trap inside a dispatch names its place there, which differs from file to file.
    return a.op.name == b.op.name and a.reason.split(" (")[0] == b.reason.split(" (")[0]


def _value_difference(what: str, was: Tensor, now: Tensor, excused: Array) -> str | None:
    """Poison in BEFORE may become anything. Anything else must stay as it is, unless `excused`."""
    if was.shape != now.shape:
        if np.ndim(excused) and (excused.any() or was.poison is not None):
            return None
        return f"{what} has the shape {list(was.shape)} in BEFORE and {list(now.shape)} in AFTER"
    if was.data.dtype != now.data.dtype:
        return f"{what} holds {was.data.dtype} in BEFORE and {now.data.dtype} in AFTER"
    if now.poison is None and was.data.tobytes() == now.data.tobytes():
        return None
    differs = (unequal(was.data, now.data) | now.mask) & ~(was.mask | excused)
    if not differs.any():
        return None
    where = tuple(int(at) for at in np.unravel_index(np.argmax(differs), was.shape))
    found = "uninitialised" if now.mask[where] else now.data[where]
    place = f"{what}, element {list(where)}," if where else what
    return f"{place} is {was.data[where]!s} in BEFORE and {found!s} in AFTER"


def _effect(trace: Sequence[Event], position: int) -> str:
    event = trace[position]
    name = "" if event.name == event.op.name else f"{event.name}, "
    return f"effect {position + 1} ({name}{locate(event.op)})"


def _event_differences(position: int, was: Event, now: Event) -> Findings:
    if was.name != now.name:
        names = f"{was.name} in BEFORE and {now.name} in AFTER"
        yield f"effect {position + 1} is {names} ({locate(now.op)})"
    place = f"at effect {position + 1} ({now.name})"
    if was.attributes != now.attributes:
        old, new = was.attributes[:_SHOWN], now.attributes[:_SHOWN]
        yield f"{place}, the op has {old} in BEFORE and {new} in AFTER"
    for what in sorted(was.values.keys() ^ now.values.keys()):
        yield f"{place}, only {'BEFORE' if what in was.values else 'AFTER'} has {what}"
    for what, value in was.values.items():
        yield Pair(f"{place}, {what}", value, now.values[what])
    for what in sorted(now.constant - was.constant):
        yield f"{place}, {what} may be written, but in AFTER it is constant"


def _provenance(outcome: Outcome, position: int) -> tuple[str, Any]:
    """What a returned buffer shares its memory with, and where in that it lies."""
    buffer: Buffer = outcome.results[position]
    if buffer.allocation.owner == "global" and not buffer.allocation.writable:
        return "a view of a constant", None
    if buffer.allocation.owner in ("argument", "global"):
        return f"a view of {buffer.allocation.label}", buffer.placement
    for earlier, other in enumerate(outcome.results[:position]):
        if isinstance(other, Buffer) and other.allocation is buffer.allocation:
            return f"in the same allocation as result {earlier}", buffer.overlaps(other)
    if buffer.allocation.owner == "tensor":
        return "the buffer of a tensor", None
    return "a new buffer", None


def _result_differences(before: Outcome, after: Outcome) -> Findings:
    if len(before.results) != len(after.results):
        yield f"BEFORE returns {len(before.results)} values and AFTER {len(after.results)}"
    for position, (was, now) in enumerate(zip(before.results, after.results, strict=True)):
        what = f"result {position}"
        if isinstance(was, Buffer) and isinstance(now, Buffer):
            yield Pair(what, before.machine.snapshot(was), after.machine.snapshot(now))
            (old, old_place), (new, new_place) = (_provenance(o, position) for o in (before, after))
            if old != new:
                yield f"{what} is {old} in BEFORE and {new} in AFTER"
            elif old_place != new_place:
                yield f"{what} is {old} on both sides, but not the same one"
        elif isinstance(was, Tensor) and isinstance(now, Tensor):
            yield Pair(what, before.machine.snapshot(was), after.machine.snapshot(now))
        elif type(was) is not type(now):
            yield f"{what} is of another kind in AFTER"


def _memory_differences(before: Outcome, after: Outcome) -> Findings:
    old, new = before.machine, after.machine
    pairs: list[tuple[str, Buffer, Buffer]] = [
        (f"argument {position}", was, now)
        for position, (was, now) in enumerate(zip(before.arguments, after.arguments, strict=True))
        if isinstance(was, Buffer)
    ]
    pairs += [
        (f"the memory around argument {owner}", was, new.argument_memory[owner])
        for owner, was in old.argument_memory.items()
        if was.sizes[0] != math.prod(before.arguments[owner].sizes)
    ]
    for name in sorted(old.globals.keys() | new.globals.keys()):
        symbols = [m.program.globals.get(name) for m in (old, new)]
        if symbols[0] and symbols[1] and old.program.is_visible(symbols[0]):
            was, now = old.global_buffer(name), new.global_buffer(name)
            if was.allocation.writable or now.allocation.writable:
                pairs.append((f"global @{name}", was, now))
    for what, was, now in pairs:
        if was.allocation.alive != now.allocation.alive:
            yield f"only {'AFTER' if was.allocation.alive else 'BEFORE'} frees {what}"
        elif was.allocation.alive:
            yield Pair(f"at the end, {what}", old.snapshot(was), new.snapshot(now))


def _variable_differences(old: Machine, new: Machine) -> Findings:
    for key in sorted((old.variables.keys() | new.variables.keys()) - old.private - new.private):
        what = old.variable_names.get(key) or new.variable_names.get(key, "a variable")
        if key not in old.variables or key not in new.variables:
            yield f"only {'BEFORE' if key in old.variables else 'AFTER'} writes {what}"
        else:
            yield Pair(f"at the end, {what}", old.variables[key], new.variables[key])


def _new_accesses(before: Outcome, after: Outcome) -> Findings:
    """A caller need not pass live memory for an argument that BEFORE leaves alone."""
    returned = before.returned
    for position, memory in before.machine.argument_memory.items():
        was, now = memory.allocation, after.machine.argument_memory[position].allocation
        if now.accessed and now.data.size and not (was.is_used or was.accessed or was in returned):
            danger = "which faults if the caller has freed it"
            yield f"only AFTER accesses argument {position}, {danger}"


def leaks(outcome: Outcome) -> list[RuntimeAllocation]:
    returned = outcome.returned
    return [allocation for allocation in outcome.machine.heap if allocation not in returned]


def new_leaks(before: Outcome, after: Outcome) -> Findings:
    old, new = leaks(before), leaks(after)
    # Bufferization gives tensors memory, and leaves it to a later pass to free that.
    is_bufferized = after.machine.aliased_tensors and not before.machine.aliased_tensors
    if len(new) <= len(old) or is_bufferized:
        return
    # Before deallocation has run, a loop or a branch may allocate and never free. Hoisting that
    # makes it leak even if the region does not run, so only the number of leaking ops counts.
    if unfreed := before.machine.program.unfreed_in_regions:
        leaking = {allocation.label for allocation in old} | {*map(buffer_label, unfreed)}
        if len({allocation.label for allocation in new}) <= len(leaking):
            return
    yield f"AFTER leaks {len(new)} allocation(s) and BEFORE {len(old)}; the last is {new[-1].label}"


def _stale_tensors(old: Machine, new: Machine) -> Findings:
    """AFTER must not overwrite or free more of the buffers that tensors share."""
    was, now = ([each for each in m.aliased_tensors if each.was_used_stale] for m in (old, new))
    if len(now) > len(was):
        label = now[-1].buffer.allocation.label
        yield f"AFTER changes or frees {label}, which a tensor shares, and then uses the tensor"
    was, now = ([each for each in m.aliased_tensors if each.is_stale()] for m in (old, new))
    if not old.aliased_tensors:
        # Bufferization may reuse or free the buffer of a tensor that it has made itself.
        now = [each for each in now if each.buffer.allocation.owner == "tensor"]
    if len(now) > len(was):
        yield f"AFTER changes or frees {now[-1].buffer.allocation.label}, which a tensor shares"
