"""Reading attributes and operand groups by name, as MLIR's generic form spells them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from xdsl.dialects import builtin
from xdsl.ir import Attribute, Data, Operation

from xdsl_kernelgen.check.executor.errors import Unsupported
from xdsl_kernelgen.check.executor.values import (
    DYNAMIC,
    Quantized,
    Tensor,
    check_size,
    digest,
    element_of,
    shape_of,
)
from xdsl_kernelgen.ir import elements

_LONG = 1024
_ASKED: WeakKeyDictionary[Operation, set[str]] = WeakKeyDictionary()


def optional(op: Operation, name: str) -> Any:
    """An attribute, or None. Kernels read all of theirs through here, for `unread_attributes` to know."""
    _ASKED.setdefault(op, set()).add(name)
    return op.get_attr_or_prop(name)


def unread_attributes(op: Operation) -> dict[str, Attribute]:
    asked = _ASKED.get(op, ())
    return {key: attr for key, attr in (op.attributes | op.properties).items() if key not in asked}


def mark_all_read(op: Operation) -> None:
    _ASKED[op] = {*op.attributes, *op.properties}


def attribute_text(attr: Attribute) -> str:
    if (
        isinstance(attr, builtin.DenseIntOrFPElementsAttr)
        and not elements.splat_bytes(attr)
        and len(attr.data.data) > _LONG
    ):
        return f"dense<{digest(attr.data.data):x}...> : {attr.type}"
    return f"{attr}{getattr(attr, 'blob', None) or ''}"


def op_text(op: Operation) -> str:
    """All that tells `op` from another of its name, apart from its operands and regions."""
    attrs = op.attributes | op.properties
    listed = ", ".join(f"{name} = {attribute_text(attrs[name])}" for name in sorted(attrs))
    return f"{{{listed}}} -> ({', '.join(str(result.type) for result in op.results)})"


def required(op: Operation, name: str) -> Any:
    attr = optional(op, name)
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
    attr = required(op, name) if default is None else optional(op, name)
    return default if attr is None else plain(attr)


def keyword(op: Operation, name: str, default: str | None = None) -> str:
    """The case of an enum: `add` from `"add"`, `#vector.kind<add>` or `#mhlo<kind add>`."""
    attr = optional(op, name)
    if attr is None and default is not None:
        return default
    word: str = re.findall(r"\w+", str(required(op, name)))[-1]
    return word


def flags(op: Operation, name: str) -> set[str]:
    """The cases of a bit enum, such as `#arith.overflow<nsw, nuw>`."""
    return set(re.findall(r"\w+", str(optional(op, name)).partition("<")[2])) - {"none"}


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


def _sparse(text: str, type_: Any) -> Tensor:
    """The value of `sparse<indices, values>`. Either part may be a splat, or hexadecimal."""
    shape = check_size(ranked_shape(type_))
    data = np.zeros(math.prod(shape), element_of(type_).dtype)
    inside = text[text.index("<") + 1 : -1].strip()
    if not (first := re.match(r"\[\s*\[.*?\]\s*\]|\[.*?\]|[^,]+", inside, re.DOTALL)):
        return Tensor(data.reshape(shape))
    rank = max(len(shape), 1)
    places = np.array(re.findall(r"\d+", first[0]), np.int64)
    places = places.reshape(-1, rank) if first[0][0] == "[" else np.full((1, rank), places[0])
    listed = builtin.TensorType(type_.element_type, [len(places)])
    values = elements.dense_literal(inside[first.end() :].strip()[1:].strip(), listed)
    # Of two values for one place, the first holds.
    where, firsts = np.unique(np.ravel_multi_index(places.T, shape or (1,)), return_index=True)
    data[where] = constant(values, listed).data[firsts]
    return Tensor(data.reshape(shape))


def constant(attr: Attribute, type_: Attribute) -> Tensor:
    """The numbers in `attr`. Raises `Unsupported` if it holds anything else."""
    element = element_of(type_)
    if not element.is_number:
        raise Unsupported(f"constants of type {type_} are not supported")
    if isinstance(element, Quantized):
        stated = elements.attribute_type(attr)
        if stated is None or element_of(stated).kind != "int":
            raise Unsupported("the constant's integers are not available")
        return Tensor(element.real(constant(attr, stated).data))
    if isinstance(attr, elements.OpaqueElements) and attr.text.startswith("sparse"):
        return _sparse(attr.text, attr.type)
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
