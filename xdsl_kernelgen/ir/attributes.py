"""Short ways to ask about types and attributes."""

from functools import cache, lru_cache
from struct import iter_unpack
from typing import Any

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

SEGMENTS = "operandSegmentSizes"
INDEX = builtin.IndexType()
_NO_NAMES = builtin.ArrayAttr[builtin.StringAttr](())
MEMREFS = (builtin.MemRefType, builtin.UnrankedMemRefType)
TENSORS = (builtin.TensorType, builtin.UnrankedTensorType)
_PLAIN_VALUE_TYPES = (
    *TENSORS,
    builtin.VectorType,
    builtin.ComplexType,
    builtin.IndexType,
    builtin.FixedBitwidthType,
)


def is_buffer(value: SSAValue) -> bool:
    return value._type.__class__ in MEMREFS


def is_tensor(value: SSAValue) -> bool:
    return value._type.__class__ in TENSORS


def refers_to_memory(value: SSAValue) -> bool:
    """Whether `value` is a buffer, or has a dialect's type and so may be a pointer."""
    return not _is_plain_value(value._type.__class__)


@cache
def _is_plain_value(cls: type[Attribute]) -> bool:
    return issubclass(cls, _PLAIN_VALUE_TYPES)


def element_type(container: Attribute) -> Attribute:
    """The element type of a tensor, vector or memref. Any other type is its own element type."""
    if container.__class__ is builtin.ComplexType:
        return container
    element: Attribute = getattr(container, "element_type", container)
    return element


def int_attr(op: Operation, name: str) -> int | None:
    attr = op.get_attr_or_prop(name)
    return attr.value.data if isinstance(attr, builtin.IntegerAttr) else None


def string_attr(op: Operation, name: str) -> str | None:
    attr = op.get_attr_or_prop(name)
    return attr.data if isinstance(attr, builtin.StringAttr) else None


@lru_cache(16)
def flat_reference(name: str) -> builtin.SymbolRefAttr:
    return builtin.SymbolRefAttr(name, _NO_NAMES)


def field_kind(field: Attribute | None) -> object:
    """The class of an op's property or attribute, or its type if it is an integer."""
    return field.type if type(field) is builtin.IntegerAttr else type(field)


def holder_of(op: Operation, name: str) -> dict[str, Attribute]:
    """The dictionary that has `name`. Older files have attributes where newer have properties."""
    return op.attributes if name in op.attributes and name not in op.properties else op.properties


def array_ints(array: builtin.DenseArrayBase[Any]) -> tuple[int, ...]:
    if array.elt_type.__class__ is not builtin.IntegerType:
        raise VerifyException("has an array of floats where integers belong")
    return _unpacked(array.data.data, array.elt_type.format)


@lru_cache(4096)
def _unpacked(data: bytes, struct_format: str) -> tuple[int, ...]:
    return tuple(number for (number,) in iter_unpack(struct_format, data))


@cache
def int_array(values: tuple[int, ...], width: int = 64) -> builtin.DenseArrayBase[Any]:
    return builtin.DenseArrayBase.from_list(builtin.IntegerType(width), values)
