"""An op's named pieces: while it is being read (`Parts`), and once it exists (`View`)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, get_args

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import (
    InferenceContext,
    OperandDef,
    OptionalDef,
    RangeLengthConstraint,
    RangeOf,
    ResultDef,
    VariadicDef,
)
from xdsl.parser import UnresolvedOperand
from xdsl.utils.exceptions import PyRDLOpDefinitionError, VerifyException

from xdsl_kernelgen.ir.attributes import INDEX, MEMREFS, TENSORS, array_ints, element_type
from xdsl_kernelgen.ir.opaque import OpaqueType

AttrT = TypeVar("AttrT", bound=Attribute)


@dataclass(slots=True)
class Parts:
    """What has been read of an op so far. Operands and types are keyed by group name."""

    operands: dict[str, Sequence[UnresolvedOperand]] = field(default_factory=dict)
    types: dict[str, Sequence[Attribute]] = field(default_factory=dict)
    properties: dict[str, Attribute] = field(default_factory=dict)
    attributes: dict[str, Attribute] = field(default_factory=dict)
    regions: list[Region] = field(default_factory=list)
    successors: list[Block] = field(default_factory=list)
    is_newer: bool = False
    """Whether the text had `<name = value>`, as MLIR after 22 writes leftover properties."""


def required_attr(op: Operation, name: str, kind: type[AttrT]) -> AttrT:
    """The property or attribute `name`. Raises `VerifyException` unless it is a `kind`."""
    attr = op.get_attr_or_prop(name)
    if not isinstance(attr, kind):
        problem = "requires" if attr is None else "has the wrong kind of"
        raise VerifyException(f"{problem} attribute '{name}'")
    return attr


@dataclass(slots=True)
class View:
    """An op with its operands and results split into named groups: `view["indices"]`."""

    op: Operation
    groups: dict[str, tuple[SSAValue, ...]]
    extra: dict[str, Attribute] = field(default_factory=dict)
    """While printing: the attributes that belong in the op's attribute dictionary."""

    def __getitem__(self, group: str) -> tuple[SSAValue, ...]:
        return self.groups[group]

    def types(self, group: str) -> list[Attribute]:
        return [value.type for value in self.groups[group]]

    def attr(self, name: str, kind: type[AttrT]) -> AttrT:
        return required_attr(self.op, name, kind)

    def has(self, name: str) -> bool:
        return name in self.op.properties or name in self.op.attributes

    def ints(self, name: str) -> tuple[int, ...]:
        """The integers of an `array<i64: ...>`."""
        return array_ints(self.attr(name, builtin.DenseArrayBase))


def _bool_like(typ: Attribute) -> Attribute:
    """The type of the result of comparing two values of type `typ`."""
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

_KIND_OF_CLASSES = {
    frozenset(MEMREFS): "memref",
    frozenset([builtin.MemRefType]): "ranked_memref",
    frozenset(TENSORS): "tensor",
}


def element_constraint(constraint: Any) -> Any:
    """What IRDL's constraint on a list of types asks of each one. Any other comes back as is."""
    if isinstance(constraint, RangeLengthConstraint):
        return element_constraint(constraint.constraint)
    return constraint.constr if isinstance(constraint, RangeOf) else constraint


class Group(NamedTuple):
    """Some operands or results under one name. A row declares them as `[*?]name[:type][=kind]`.

        "memref=ranked_memref *indices:index"    One ranked memref, and any number of indices.
        "result:element(memref)"                 One value of the element type of `memref`.

    `*` is any number and `?` is at most one. `type` says how to get the type where the syntax
    does not show it: `index`, `i1`, `i32`, `!dialect.type`, the name of another group,
    `element(group)` or `bool(group)`. `kind` limits the type, and is a key of `_KINDS`.
    """

    name: str
    arity: str
    fixed: Attribute | None
    source: str
    derive: Callable[[Attribute], Attribute]
    kind: str

    @staticmethod
    def declared(text: str) -> "Group":
        text, _, kind = text.partition("=")
        name, _, typ = text.lstrip("*?").partition(":")
        fixed = OpaqueType(typ) if typ.startswith("!") else _FIXED.get(typ)
        function, _, source = typ.removesuffix(")").rpartition("(")
        if function not in _DERIVED or (kind and kind not in _KINDS):
            raise PyRDLOpDefinitionError(
                f"an op's template has an unknown kind of type in '{name}'"
            )
        arity = text[0] if text[0] in "*?" else ""
        return Group(name, arity, fixed, "" if fixed else source, _DERIVED[function], kind)

    @staticmethod
    def of_irdl(name: str, definition: OperandDef | ResultDef, implied_type: str) -> "Group":
        """The group for an operand or a result of an IRDL class."""
        group = Group.declared(f"{name}:{implied_type}")
        if isinstance(definition, VariadicDef):
            group = group._replace(arity="?" if isinstance(definition, OptionalDef) else "*")
        constraint = element_constraint(definition.constr)
        if constraint.can_infer(set()):
            return group._replace(fixed=constraint.infer(InferenceContext()))
        classes = frozenset(constraint.get_bases() or ())
        return group._replace(kind=_KIND_OF_CLASSES.get(classes, ""))

    def check_kind(self, typ: Attribute) -> None:
        if not _KINDS[self.kind](typ):
            kind = self.kind.replace("_", " ")
            raise VerifyException(f"needs '{self.name}' to be of {kind} type, not {typ}")
