"""Whether AFTER, when it returns, leaves behind what BEFORE does."""

import numpy as np

from xdsl_kernelgen.check.executor.elements import Array
from xdsl_kernelgen.check.executor.memory import Buffer
from xdsl_kernelgen.check.proof.machine import ProofMachine
from xdsl_kernelgen.check.proof.sharing import identities
from xdsl_kernelgen.check.proof.terms import NotProved, Value, refines
from xdsl_kernelgen.check.search.compare import leaks, new_leaks
from xdsl_kernelgen.check.search.outcome import Outcome


def require_same_end(before: Outcome, after: Outcome) -> None:
    old, new = before.machine, after.machine
    assert isinstance(old, ProofMachine)
    assert isinstance(new, ProofMachine)
    used = old.globals.keys() | new.globals.keys()
    mutable = sorted(
        used & (old.program.mutable_globals.keys() | new.program.mutable_globals.keys())
    )
    for name in mutable:
        if not (name in old.program.globals and name in new.program.globals):
            raise NotProved(f"only one of the programs has the global @{name}")

    was, now = _left_behind(before, old, mutable), _left_behind(after, new, mutable)
    if was.keys() != now.keys():
        raise NotProved("it frees other buffers that unknown code was given")
    for what in was:
        expected = _terms(old, was[what])  # As always, BEFORE goes first.
        if not refines(_terms(new, now[what]), expected):
            raise NotProved(f"{what} ends with other terms than in BEFORE")
    old_buffers, new_buffers = (
        [each for each in kept.values() if isinstance(each, Buffer)] for kept in (was, now)
    )
    if identities(old_buffers) != identities(new_buffers):
        raise NotProved("a buffer that it returns shares other memory than in BEFORE")
    for position, (a, b) in enumerate(zip(before.results, after.results, strict=True)):
        if isinstance(a, Buffer) and _alignment(b) < _alignment(a):
            raise NotProved(f"result {position} is less aligned than in BEFORE")
    if leak := next(new_leaks(before, after), None):
        raise NotProved(str(leak))
    # That rule lets AFTER hoist an allocation that is never freed. A proof allows this only before
    # deallocation has run, and also counts the leaks that a step hides.
    if len(leaks(after)) > len(leaks(before)):
        frees = any(name.endswith(".dealloc") for name in old.program.op_names)
        if frees or _leak_sites(after, new) > _leak_sites(before, old):
            raise NotProved("it leaks more than BEFORE")
    _require_no_new_access(old, new)


def _require_no_new_access(old: ProofMachine, new: ProofMachine) -> None:
    """An argument that BEFORE leaves alone may be freed, and one that it only reads constant."""
    for access, was_written in new.argument_accesses.items():
        as_much = [access, access._replace(in_step=None)]
        if was_written:  # AFTER may read back its output, as when it computes straight into it.
            as_much.append(access._replace(is_write=True, in_step=None))
        if not any(each in old.argument_accesses for each in as_much):
            verb = "writes" if access.is_write else "reads"
            raise NotProved(f"it {verb} {access.label}, and BEFORE may not")


def _left_behind(
    outcome: Outcome, m: ProofMachine, mutable: list[str]
) -> dict[str, Buffer | Value]:
    """All that the caller, a later call or unknown code can see."""
    escaped = [each for each in m.escaped if each.allocation.alive]
    return {
        **{f"result {i}": each for i, each in enumerate(outcome.results)},
        **{f"argument {i}": each for i, each in m.argument_memory.items()},
        **{f"global @{name}": m.global_buffer(name) for name in mutable},
        **{f"buffer {i + 1} of those that unknown code holds": b for i, b in enumerate(escaped)},
    }


def _leak_sites(outcome: Outcome, m: ProofMachine) -> int:
    """The leaks, where an op in a loop or a branch counts once, whether it has run or not."""
    in_regions = set(m.program.unfreed_in_regions)
    others = [each for each in leaks(outcome) if m.allocated_by.get(each) not in in_regions]
    return len(in_regions) + len(others)


def _terms(m: ProofMachine, held: Buffer | Value) -> Array:
    return m.memory.read(held).terms if isinstance(held, Buffer) else np.int64(m.terms.of(held))


def _alignment(buffer: Buffer) -> int:
    return int(np.gcd(buffer.allocation.alignment, buffer.start))
