"""Rebuilds and erases chains of views, for the passes that move a value to another buffer."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping

from xdsl.dialects import memref
from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.rewriter import Rewriter

from xdsl_kernelgen.analysis.buffers import Access
from xdsl_kernelgen.analysis.buffers.ops import view_source
from xdsl_kernelgen.analysis.buffers.views import MAX_VIEWS
from xdsl_kernelgen.analysis.effects import usages_of
from xdsl_kernelgen.analysis.order import Order
from xdsl_kernelgen.ir.edits import replace_operands


def is_pure_view(value: SSAValue) -> bool:
    """Whether it is a view that can be made at any time. `memref.reshape` reads a buffer."""
    if not isinstance(value, OpResult) or view_source(value) is None:
        return False
    return not any(usages_of(value.op))


def views_to_rebuild(value: SSAValue | None, known: Container[SSAValue]) -> list[OpResult] | None:
    """The views that lead from one of `known` to `value`, or `None` if they cannot be rebuilt."""
    views: list[OpResult] = []
    while value not in known:
        if not isinstance(value, OpResult) or not is_pure_view(value) or len(views) == MAX_VIEWS:
            return None
        views.append(value)
        value = view_source(value)
    return views[::-1]


def redirect(
    accesses: Iterable[Access],
    replaced: dict[SSAValue, SSAValue],
    anchor: Operation,
    order: Order,
    insert: Callable[[Operation, Operation], None],
    types: Mapping[SSAValue, Attribute] = {},
) -> None:
    """Let `accesses` go to another buffer, through copies of the views that they use.

    `replaced` maps the old buffer to the new one, which is defined above `anchor`, and gains each
    view. `insert(view, before)` puts a new view in place. `types` has the views whose types change.
    """
    for access in accesses:
        views = views_to_rebuild(access.buffer, replaced)
        assert views is not None, "the plan has checked them"
        for old in views:
            view = old.op.clone_without_regions()
            view.properties = dict(old.op.properties)  # Without the defaults that xDSL adds.
            replace_operands(view, replaced)
            if old in types:
                Rewriter.replace_value_with_new_type(view.results[0], types[old])
            insert(view, max(anchor, old.op, key=order.start_of))
            replaced[old] = view.results[0]
        assert access.operand is not None
        access.op.operands[access.operand] = replaced[access.op.operands[access.operand]]


def unused_views(value: SSAValue | None) -> Iterator[Operation]:
    """The view `value` if it has no use, then its source, and so on. Erase each as it comes."""
    while isinstance(value, OpResult) and value.op.parent is not None:
        op, source = value.op, view_source(value)
        if source is None and not isinstance(op, memref.GetGlobalOp):
            return
        if any(result.first_use for result in op.results):
            return
        yield op
        value = source
