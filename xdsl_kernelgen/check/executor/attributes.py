"""Reading attributes and operand groups by name, as MLIR's generic form spells them.

Kernels read every attribute through `optional`, which records the name. So the checker can tell
when the two programs differ in an attribute that no kernel has looked at.
"""

import math
import re
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from xdsl.dialects import builtin
from xdsl.ir import Attribute, Data, Operation

from xdsl_kernelgen.check.executor.elements import Quantized, element_of
from xdsl_kernelgen.check.executor.errors import Unsupported
from xdsl_kernelgen.check.executor.shapes import DYNAMIC, check_size, ranked_shape
from xdsl_kernelgen.check.executor.values import Tensor, digest
from xdsl_kernelgen.ir import elements

_LONG = 1024
_NAMES_READ: WeakKeyDictionary[Operation, set[str]] = WeakKeyDictionary()


def optional(op: Operation, name: str) -> Any:
    """An attribute, or None."""
    _NAMES_READ.setdefault(op, set()).add(name)
    return op.get_attr_or_prop(name)


def unread_attributes(op: Operation) -> dict[str, Attribute]:
    read = _NAMES_READ.get(op, ())
    return {key: attr for key, attr in (op.attributes | op.properties).items() if key not in read}


def mark_all_read(op: Operation) -> None:
    _NAMES_READ[op] = {*op.attributes, *op.properties}


def attribute_text(attr: Attribute) -> str:
    """A text that tells `attr` from any other, with a hash in place of a long list of elements."""
    if isinstance(attr, builtin.ArrayAttr):
        return f"[{', '.join(map(attribute_text, attr.data))}]"
    if isinstance(attr, builtin.DictionaryAttr):
        entries = (f"{name!a} = {attribute_text(each)}" for name, each in attr.data.items())
        return f"{{{', '.join(entries)}}}"
    if isinstance(attr, builtin.DenseIntOrFPElementsAttr) and not elements.splat_bytes(attr):
        # xDSL prints [0.0, -0.0] as a splat.
        has_floats = isinstance(attr.type.element_type, builtin.AnyFloat | builtin.ComplexType)
        if has_floats or len(attr.data.data) > _LONG:
            return f"dense<{digest(attr.data.data):x}...> : {attr.type}"
    return f"{attr}{getattr(attr, 'blob', None) or ''}"


def op_text(op: Operation) -> str:
    """The attributes and the result types of `op`, as text."""
    attrs = op.attributes | op.properties
    listed = ", ".join(f"{name} = {attribute_text(attrs[name])}" for name in sorted(attrs))
    return f"{{{listed}}} -> ({', '.join(str(result.type) for result in op.results)})"


def required(op: Operation, name: str) -> Any:
    attr = optional(op, name)
    if attr is None:
        raise Unsupported(f"the attribute '{name}' is missing")
    return attr


def plain(attr: Attribute) -> Any:
    """The Python value of an attribute that is a number, string, affine map or list of them."""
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


def argument_attributes(function: Operation, name: str) -> dict[int, Attribute]:
    """The attribute `name` of each argument of `function` that has it, by position."""
    stated = function.get_attr_or_prop("arg_attrs")
    entries = stated.data if isinstance(stated, builtin.ArrayAttr) else ()
    return {
        position: attrs.data[name]
        for position, attrs in enumerate(entries)
        if isinstance(attrs, builtin.DictionaryAttr) and name in attrs.data
    }


def spans(sizes: Iterable[int], start: int = 0) -> list[slice]:
    """Consecutive slices of these sizes."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=start))]


def segments(op: Operation) -> list[slice]:
    """The slice of the operands that each operand group of `op` takes."""
    return spans(get(op, "operandSegmentSizes"))


def mixed(static: Iterable[int], dynamic: Iterable[Tensor]) -> list[int]:
    """`static`, with each `?` replaced by the next of `dynamic`."""
    rest = iter(dynamic)
    return [int(next(rest)) if size == DYNAMIC else size for size in static]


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
    # If an index is listed twice, the first value counts.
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
