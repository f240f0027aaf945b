"""An op's named pieces: while it is being read (`Parts`), and once it exists (`View`)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar, get_args

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.parser import UnresolvedOperand
from xdsl.utils.exceptions import PyRDLOpDefinitionError, VerifyException

from xdsl_kernelgen.ir.attributes import INDEX, MEMREFS, TENSORS, array_ints, element_type
from xdsl_kernelgen.ir.opaque import OpaqueType

AttrT = TypeVar("AttrT", bound=Attribute)


class Parts:
    """What has been read of an op so far. Operands and types are keyed by group name."""

    __slots__ = (
        "attributes",
        "is_newer",
        "operands",
        "properties",
        "regions",
        "successors",
        "types",
    )

    def __init__(self) -> None:
        self.operands: dict[str, Sequence[UnresolvedOperand]] = {}
        self.types: dict[str, Sequence[Attribute]] = {}
        self.properties: dict[str, Attribute] = {}
        self.attributes: dict[str, Attribute] = {}
        self.regions: list[Region] = []
        self.successors: list[Block] = []
        self.is_newer = False


class View:
    """An op with its operands and results split into named groups: `view["indices"]`."""

    __slots__ = ("extra", "groups", "op")

    def __init__(self, op: Operation, groups: dict[str, tuple[SSAValue, ...]]) -> None:
        self.op = op
        self.groups = groups
        self.extra: dict[str, Attribute] = {}
        """While printing: the attributes that belong in the op's attribute dictionary."""

    def __getitem__(self, group: str) -> tuple[SSAValue, ...]:
        return self.groups[group]

    def types(self, group: str) -> list[Attribute]:
        return [value.type for value in self.groups[group]]

    def attr(self, name: str, kind: type[AttrT]) -> AttrT:
        attr = self.op.get_attr_or_prop(name)
        if not isinstance(attr, kind):
            problem = "requires" if attr is None else "has the wrong kind of"
            raise VerifyException(f"{problem} attribute '{name}'")
        return attr

    def has(self, name: str) -> bool:
        return name in self.op.properties or name in self.op.attributes

    def ints(self, name: str) -> tuple[int, ...]:
        """The integers of an `array<i64: ...>`."""
        return array_ints(self.attr(name, builtin.DenseArrayBase))


def _bool_like(typ: Attribute) -> Attribute:
    if isinstance(typ, builtin.VectorType):
        return builtin.VectorType(builtin.i1, typ.shape, typ.scalable_dims)
    if isinstance(typ, builtin.TensorType):
        return builtin.TensorType(builtin.i1, typ.shape, typ.encoding)
    if isinstance(typ, builtin.UnrankedTensorType):
        return builtin.UnrankedTensorType(builtin.i1)
    return builtin.i1


_FLOATS = frozenset(get_args(builtin.AnyFloat))
_INTEGERS = (builtin.IntegerType, builtin.IndexType)

_FIXED: dict[str, Attribute] = {"index": INDEX, "i1": builtin.i1, "i32": builtin.i32}
_DERIVED: dict[str, Callable[[Attribute], Attribute]] = {
    "": lambda typ: typ,
    "element": lambda typ: getattr(typ, "element_type", typ),
    "bool": _bool_like,
}
_KINDS: dict[str, Callable[[Attribute], bool]] = {
    "memref": lambda typ: typ.__class__ in MEMREFS,
    "ranked_memref": lambda typ: typ.__class__ is builtin.MemRefType,
    "tensor": lambda typ: typ.__class__ in TENSORS,
    "vector": lambda typ: typ.__class__ is builtin.VectorType,
    "integer": lambda typ: element_type(typ).__class__ in _INTEGERS,
    "float": lambda typ: element_type(typ).__class__ in _FLOATS,
}


class Group(NamedTuple):
    """A run of operands or results, declared as `[*?]name[:type][=kind]`.

    `*` is any number and `?` is at most one. `type` says how to get the type where the syntax
    does not show it: `index`, `i1`, `i32`, `!dialect.type`, the name of another group,
    `element(group)` or `bool(group)`. `kind` is a key of `_KINDS`.
    """

    name: str
    arity: str
    fixed: Attribute | None
    source: str
    derive: Callable[[Attribute], Attribute]
    kind: str

    @staticmethod
    def declared(text: str) -> Group:
        text, _, kind = text.partition("=")
        name, _, typ = text.lstrip("*?").partition(":")
        fixed = OpaqueType(typ) if typ.startswith("!") else _FIXED.get(typ)
        function, _, source = typ.removesuffix(")").rpartition("(")
        if function not in _DERIVED or (kind and kind not in _KINDS):
            raise PyRDLOpDefinitionError(
                f"an op's template has an unknown kind of type in '{name}'"
            )
        count = text[0] if text[0] in "*?" else ""
        return Group(name, count, fixed, "" if fixed else source, _DERIVED[function], kind)

    def check_kind(self, typ: Attribute) -> None:
        if not _KINDS[self.kind](typ):
            kind = self.kind.replace("_", " ")
            raise VerifyException(f"needs '{self.name}' to be of {kind} type, not {typ}")
