"""The views that show a buffer in another shape, with its elements in the same order."""

from __future__ import annotations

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


class Step(NamedTuple):
    """A cast, a `collapse_shape` or an `expand_shape` that is yet to be made."""

    kind: type[Operation]
    type: MemRefType
    groups: layouts.Groups = ()

    def view_of(self, source: SSAValue) -> Operation:
        properties: dict[str, Attribute] = {}
        if self.kind is not memref.CastOp:
            groups = (ArrayAttr(IntegerAttr(i, i64) for i in group) for group in self.groups)
            properties["reassociation"] = ArrayAttr(groups)
        if self.kind is memref.ExpandShapeOp:
            properties["static_output_shape"] = int_array(self.type.get_shape())
        return build(self.kind, [source], [self.type], properties)


def reshaping_steps(
    type: MemRefType, alike: Attribute | None, shape: Sequence[int], side: str
) -> list[Step]:
    """From `type` to `shape`. At run time, the buffer is known to have the sizes of `alike`."""
    steps = []
    if isinstance(alike, MemRefType) and min(type.get_shape(), default=0) < 0:
        sized = MemRefType(type.element_type, alike.shape, type.layout, type.memory_space)
        if layouts.can_cast(type, sized):
            steps.append(Step(memref.CastOp, type := sized))
    sizes = type.get_shape()
    if min((*sizes, *shape), default=1) <= 0 or math.prod(sizes) != math.prod(shape):
        raise Refusal("it changes a shape whose sizes are not all known")
    old_groups, new_groups = layouts.common_groups(sizes, shape)
    flat = [math.prod(sizes[i] for i in group) for group in old_groups]
    for kind, infer, groups, result in (
        (memref.CollapseShapeOp, layouts.collapsed, old_groups, flat),
        (memref.ExpandShapeOp, layouts.expanded, new_groups, shape),
    ):
        if len(result) != type.get_num_dims():
            inferred = infer(type, groups, result)
            if inferred is None or layouts.has_negative_offset(inferred):
                reason = f"it copies a reshaped temporary, and its {side} is not contiguous"
                raise Refusal(reason)
            steps.append(Step(kind, type := inferred, groups))
    return steps
