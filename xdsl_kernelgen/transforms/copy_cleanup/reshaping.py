"""The views that show a buffer in another shape, with its elements in the same order."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects import memref
from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, MemRefType, i64
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import int_array
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class PlannedView(NamedTuple):
    """A cast, a `collapse_shape` or an `expand_shape` that is yet to be made."""

    kind: type[Operation]
    result_type: MemRefType
    groups: layouts.Groups = ()

    def build(self, source: SSAValue) -> Operation:
        properties: dict[str, Attribute] = {}
        if self.kind is not memref.CastOp:
            groups = (ArrayAttr(IntegerAttr(i, i64) for i in group) for group in self.groups)
            properties["reassociation"] = ArrayAttr(groups)
        if self.kind is memref.ExpandShapeOp:
            properties["static_output_shape"] = int_array(self.result_type.get_shape())
        return build(self.kind, [source], [self.result_type], properties)


def plan_reshaping(
    start: MemRefType, alike: Attribute | None, shape: Sequence[int], side: str
) -> list[PlannedView]:
    """The views from `start` to `shape`. At run time, the buffer has the sizes of `alike`."""
    views, current = [], start
    if isinstance(alike, MemRefType) and not start.has_static_shape():
        sized = MemRefType(start.element_type, alike.shape, start.layout, start.memory_space)
        if layouts.can_cast(start, sized):
            views.append(PlannedView(memref.CastOp, sized))
            current = sized
    sizes = current.get_shape()
    if min((*sizes, *shape), default=1) <= 0 or math.prod(sizes) != math.prod(shape):
        raise Refusal("it changes a shape whose sizes are not all known")
    old_groups, new_groups = layouts.common_groups(sizes, shape)
    flat = [math.prod(sizes[i] for i in group) for group in old_groups]
    for kind, infer, groups, result in (
        (memref.CollapseShapeOp, layouts.collapsed, old_groups, flat),
        (memref.ExpandShapeOp, layouts.expanded, new_groups, shape),
    ):
        if len(result) != current.get_num_dims():
            inferred = infer(current, groups, result)
            if inferred is None or layouts.has_negative_offset(inferred):
                raise Refusal(f"it copies a reshaped temporary, and its {side} is not contiguous")
            views.append(PlannedView(kind, inferred, groups))
            current = inferred
    return views
