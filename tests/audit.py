"""A test mode for `copy-cleanup`, which updates the buffer analysis by hand as it rewrites.

Inside `with audited():`, the analysis is computed anew after each rewrite. The one that was updated
may be more cautious than the new one, and must never be less so.
"""

from contextlib import contextmanager
from unittest.mock import patch

from xdsl_kernelgen.analysis.buffers.addresses import AddressUses
from xdsl_kernelgen.analysis.buffers.ops import ATOMICS
from xdsl_kernelgen.analysis.buffers.tracing import trace
from xdsl_kernelgen.analysis.buffers.views import Views
from xdsl_kernelgen.analysis.symbols import Symbols
from xdsl_kernelgen.transforms.copy_cleanup.cleanup import _Sweep
from xdsl_kernelgen.transforms.copy_cleanup.temporary import UsesCache


@contextmanager
def audited():
    carry_out = _Sweep._carry_out

    def carry_out_and_compare(sweep, copy, plan):
        carry_out(sweep, copy, plan)
        compare(sweep._context)

    with patch.object(_Sweep, "_carry_out", carry_out_and_compare):
        yield


def compare(context):
    buffers = context.buffers
    fresh = trace(buffers.function, buffers.flow.summary_of, AddressUses(Symbols()))
    points = [buffers.order.start[op] for op in fresh.order.ops]
    assert points == sorted(points), "the program points are out of order"
    _compare_roots(buffers, fresh)
    _compare_accesses(buffers, fresh)
    _compare_timeline(buffers)
    _compare_views(buffers, fresh)
    _compare_uses(context)


def _name(root):
    return root.kind, root.op, root.index


def _compare_roots(buffers, fresh):
    for value, roots in fresh.roots.items():
        kept = {_name(root): root for root in buffers.roots_of(value)}
        for root in roots:
            assert _name(root) in kept, f"{value} lacks a root"
            old = kept[_name(root)]
            assert value in old.values
            assert old.is_forwarded or not root.is_forwarded
            assert old.returned_by or not root.returned_by
            assert old.escapes_through or not root.escapes_through


def _compare_accesses(buffers, fresh):
    assert buffers.flow.accesses.keys() <= fresh.order.start.keys(), "an erased op has accesses"

    def facts(accesses):
        return {
            (kind, _name(root))
            for access in accesses
            for root in access.roots
            for kind in ("reads", "writes", "frees")
            if getattr(access, kind)
        }

    for op, accesses in fresh.accesses.items():
        if op.name in ATOMICS:
            # One that was on a private buffer is no signal to other threads, wherever it is now.
            accesses = [access for access in accesses if access.operand is not None]
        kept = buffers.flow.accesses.get(op, [])
        assert facts(accesses) <= facts(kept), f"'{op.name}' lacks an access"
        assert all(a.operand is None or a.buffer is op.operands[a.operand] for a in kept)
        assert {access.point for access in kept} == {buffers.order.start[op]}


def _compare_timeline(buffers):
    timeline, by_root = buffers.timeline, {}
    for accesses in buffers.flow.accesses.values():
        for access in accesses:
            for root in access.roots:
                by_root.setdefault(root, []).append(access)
                assert access.keys.issuperset(buffers.aliasing.classes_of(root, access.point))
                assert not access.frees or root.freed_from <= access.point
    for root, accesses in by_root.items():
        assert set(root.accesses) == set(accesses)
        reads, writes = list(timeline.reads(root)), list(timeline.writes(root))
        assert set(reads) == {each for each in accesses if each.reads}
        assert set(writes) == {each for each in accesses if each.writes and not each.only_frees}
        for listed in reads, writes:
            points = [each.point for each in listed]
            assert points == sorted(points)


def _compare_views(buffers, fresh):
    kept, new = buffers.views, Views(buffers.views._trusts_strides)
    for value in fresh.roots:
        assert kept.base(value) is new.base(value)
        assert kept.without_reshapes(value) is new.without_reshapes(value)
        assert kept.without_casts(value) is new.without_casts(value)
        assert new.is_injective(value) or not kept.is_injective(value)
        assert new.is_aligned(value) or not kept.is_aligned(value)
        assert new.is_within_bounds(value) or not kept.is_within_bounds(value)


def _compare_uses(context):
    for root, known in context.temporaries._known.items():
        if root.op.parent is not None:
            for stored, uses in known.items():
                assert uses.users == UsesCache(context.buffers).uses_of(stored).users
