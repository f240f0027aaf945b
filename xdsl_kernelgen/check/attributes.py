"""Reading attributes and operand groups by name, as MLIR's generic form spells them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from xdsl.dialects import builtin
from xdsl.ir import Attribute, Data, Operation

from xdsl_kernelgen.check.stops import Unsupported
from xdsl_kernelgen.check.values import DYNAMIC, Tensor, check_size, element_of, shape_of
from xdsl_kernelgen.ir import elements


def required(op: Operation, name: str) -> Any:
    attr = op.get_attr_or_prop(name)
    if attr is None:
        raise Unsupported(f"the attribute '{name}' is missing")
    return attr


def plain(attr: Attribute) -> Any:
    """A number, string, affine map or list of them, as Python has it."""
    if isinstance(attr, builtin.IntegerAttr | builtin.FloatAttr):
        return attr.value.data
    if isinstance(attr, builtin.DenseArrayBase):
        return list(attr.get_values())
    if isinstance(attr, builtin.DenseIntOrFPElementsAttr):
        return constant(attr, attr.type).data.ravel().tolist()
    if isinstance(attr, builtin.ArrayAttr):
        return [plain(item) for item in attr.data]
    if isinstance(attr, builtin.UnitAttr):
        return True
    return attr.data if isinstance(attr, Data) else attr


def get(op: Operation, name: str, default: Any = None) -> Any:
    """The plain value of an attribute, which is required unless it has a `default`."""
    attr = required(op, name) if default is None else op.get_attr_or_prop(name)
    return default if attr is None else plain(attr)


def keyword(op: Operation, name: str, default: str | None = None) -> str:
    """The case of an enum: `add` from `"add"`, `#vector.kind<add>` or `#mhlo<kind add>`."""
    attr = op.get_attr_or_prop(name)
    if attr is None and default is not None:
        return default
    word: str = re.findall(r"\w+", str(required(op, name)))[-1]
    return word


def segments(op: Operation) -> list[slice]:
    """Where each group of operands lies."""
    ends = accumulate(get(op, "operandSegmentSizes"), initial=0)
    return [slice(start, end) for start, end in pairwise(ends)]


def mixed(static: Iterable[int], dynamic: Iterable[Tensor]) -> list[int]:
    """`static`, with each `?` replaced by the next of `dynamic`."""
    rest = iter(dynamic)
    return [int(next(rest)) if size == DYNAMIC else size for size in static]


def ranked_shape(type_: Attribute) -> Sequence[int]:
    shape = shape_of(type_)
    if shape is None:
        raise Unsupported(f"{type_} has no rank")
    return shape


def constant(attr: Attribute, type_: Attribute) -> Tensor:
    """The numbers in `attr`. Raises `Unsupported` if it holds anything else."""
    element = element_of(type_)
    if not element.is_number:
        raise Unsupported(f"constants of type {type_} are not supported")
    if isinstance(attr, builtin.IntegerAttr):
        return Tensor(element.fit(np.uint64(attr.value.data % (1 << 64))))
    if isinstance(attr, builtin.FloatAttr):
        return Tensor(element.fit(np.float64(attr.value.data)))
    if isinstance(attr, builtin.DenseIntOrFPElementsAttr):
        raw = elements.splat_bytes(attr) or attr.data.data
    elif isinstance(attr, elements.OpaqueElements) and attr.blob:
        # A resource starts with four bytes that give its alignment.
        raw = bytes.fromhex(attr.blob.strip('"').removeprefix("0x"))[4:]
    else:
        raise Unsupported("the constant's elements are not available")
    shape = check_size(ranked_shape(attr.type))
    if len(raw) not in (element.storage.itemsize, element.storage.itemsize * math.prod(shape)):
        raise Unsupported("the constant's size does not match its type")
    data = element.unpack(np.frombuffer(raw, element.storage))
    return Tensor(np.broadcast_to(data[0], shape) if data.size == 1 else data.reshape(shape))
