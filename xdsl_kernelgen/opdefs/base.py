"""What our op classes share: their bases, and the decorator `op_definition`."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

from xdsl.dialects.builtin import MemRefType, TensorType, UnrankedMemRefType, UnrankedTensorType
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import (
    AnyAttr,
    AttrSizedOperandSegments,
    AttrSizedSegments,
    BaseAttr,
    IRDLOperation,
    base,
    irdl_op_definition,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import (
    IsolatedFromAbove,
    IsTerminator,
    NoTerminator,
    OpTrait,
    Pure,
    ReturnLike,
    SymbolTable,
)

from xdsl_kernelgen.ir.attributes import holder_of
from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.ir.elements import attribute_type
from xdsl_kernelgen.opdefs.syntax.base import Syntax
from xdsl_kernelgen.opdefs.syntax.parts import element_constraint
from xdsl_kernelgen.opdefs.traits.effects import CONSTANT

TENSOR = base(TensorType) | base(UnrankedTensorType)
BUFFER = base(MemRefType) | base(UnrankedMemRefType)

Signatures = set[tuple[object, ...]]
"""What one run of the verifier remembers: the types and fields of the ops that were valid."""

IRDLOpT = TypeVar("IRDLOpT", bound=IRDLOperation)


class DialectOp(Operation):
    """An op whose class is made from a table row. A thousand IRDL classes would load slowly."""

    SYNTAX: ClassVar[Syntax | None] = None


class UnknownOp(DialectOp):
    """An op that no table lists. It may do anything, end a block, or be isolated from above."""

    @classmethod
    def has_trait(
        cls, trait: type[OpTrait] | OpTrait, *, value_if_unregistered: bool = True
    ) -> bool:
        return value_if_unregistered and trait in (IsTerminator, NoTerminator, IsolatedFromAbove)


def syntax_methods(syntax: Syntax | None) -> dict[str, Any]:
    """The methods `parse` and `print`. xDSL uses the custom form if a class overrides them."""
    methods: dict[str, Any] = {}
    if syntax and syntax.is_read:
        methods["parse"] = classmethod(lambda cls, parser: syntax.parse(parser, cls))
    if syntax and syntax.is_written:
        methods["print"] = lambda op, printer: syntax.print(printer, op)
    return methods


def op_definition(cls: type[IRDLOpT]) -> type[IRDLOpT]:
    """`irdl_op_definition`, for an op that holds what older and newer versions of it print.

    A field is found among the properties or the attributes, whichever the file used, and a
    property that the class does not know is kept. `SYNTAX` serves as its `assembly_format`, where
    that cannot say enough.
    """
    definition = irdl_op_definition(cls).get_irdl_definition()
    syntax: Syntax | None = getattr(cls, "SYNTAX", None)
    if syntax is not None:
        syntax.bind(definition)
    verifier = ClassVerifier(cls, syntax)
    members = syntax_methods(syntax) | {"VERIFIER": verifier, "verify_": lambda op: verifier(op)}
    for accessor, (name, _) in definition.accessor_names.items():
        members[accessor] = _field(name)
    for name, member in members.items():
        setattr(cls, name, member)
    return cls


class ClassVerifier:
    """Verifies the ops of an `op_definition` class."""

    def __init__(self, cls: type[IRDLOperation], syntax: Syntax | None) -> None:
        definition = cls.get_irdl_definition()
        self._syntax, self._traits = syntax, definition.traits
        self._declared = replace(definition, traits=traits_def())
        # IRDL's `verify_` checks the definition, and then runs the one that the class wrote.
        # The first step is taken over by `_check_declared`.
        definition.verify = lambda op: None  # type: ignore[method-assign]
        self._verify_own = cls.verify_
        self._fields = definition.properties | definition.attributes
        self._field_key = _key_for(field.constr for field in self._fields.values())
        types = [operand.constr for _, operand in definition.operands]
        types += [result.constr for _, result in definition.results]
        self._type_key = _key_for([*types, *(r.entry_args for _, r in definition.regions)])
        options = definition.options
        self._segments = [o.attribute_name for o in options if isinstance(o, AttrSizedSegments)]

    def __call__(self, op: Any, valid: Signatures | None = None) -> None:
        """Our verifier passes `valid`, and checks isolation and symbol tables by itself."""
        if self._syntax is not None:
            if self._syntax.is_early(op):
                return
            self._syntax.check(op)
        self._check_declared(op, set() if valid is None else valid)
        for trait in self._traits:
            if valid is None or not isinstance(trait, (IsolatedFromAbove, SymbolTable)):
                trait.verify(op)
        self._verify_own(op)

    def _check_declared(self, op: Operation, valid: Signatures) -> None:
        """Run IRDL's check. It takes as long as reading the op, so `valid` spares repeats."""
        named = op.attributes | op.properties
        signature = (
            (self, len(op.results), len(op.successor_uses), *map(named.get, self._segments)),
            tuple([self._type_key(value.type) for value in (*operands_of(op), *op.results)]),
            tuple([self._field_key(named.get(name)) for name in self._fields]),
            *map(self._region_key, op.regions),
        )
        if signature in valid:
            return
        given = op.properties, op.attributes
        op.attributes = named
        op.properties = {name: named[name] for name in self._declared.properties if name in named}
        try:
            self._declared.verify(op)
        finally:
            op.properties, op.attributes = given
        valid.add(signature)

    def _region_key(self, region: Region) -> object:
        entry = region.first_block
        return entry and (entry is region.last_block, *map(self._type_key, entry.arg_types))


def _key_for(constraints: Iterable[Any]) -> Callable[[object], object]:
    """`type` if these constraints look only at an attribute's class, and otherwise `id`."""
    for constraint in constraints:
        inner = element_constraint(constraint)
        if not isinstance(inner, AnyAttr | BaseAttr) and inner not in (TENSOR, BUFFER):
            return id
    return type


def _field(name: str) -> property:
    """An accessor for a field that may be a property or an attribute."""

    def store(op: Operation, value: Attribute | None) -> None:
        if value is None:
            holder_of(op, name).pop(name, None)
        else:
            holder_of(op, name)[name] = value

    return property(lambda op: op.get_attr_or_prop(name), store)


class OperandSegments(AttrSizedOperandSegments):
    """`operandSegmentSizes`, as a property or as an attribute."""

    def container(self, op: Operation) -> dict[str, Attribute]:
        return holder_of(op, self.attribute_name)


class ConstantBase(IRDLOperation):
    """The base of the ops whose one result is their `value`."""

    value = prop_def()
    output = result_def()

    traits = traits_def(*CONSTANT)

    def __init__(self, value: Attribute) -> None:
        if (typ := attribute_type(value)) is None:
            raise ValueError(f"{self.name} needs a value that has a type")
        super().__init__(result_types=[typ], properties={"value": value})


class Terminator(IRDLOperation):
    """The base of the ops that end a region, and hand `values` to the op around it."""

    values = var_operand_def()

    traits = traits_def(IsTerminator(), ReturnLike(), Pure())

    def __init__(self, *values: SSAValue) -> None:
        super().__init__(operands=[values])
