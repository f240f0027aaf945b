"""What our op classes share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import (
    AnyAttr,
    AttrSizedOperandSegments,
    IRDLOperation,
    OpDef,
    RangeOf,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import IsolatedFromAbove, IsTerminator, NoTerminator, OpTrait, Pure, ReturnLike

from xdsl_kernelgen.ir.attributes import SEGMENTS, field_kind, holder_of
from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.ir.elements import attribute_type
from xdsl_kernelgen.opdefs.syntax.base import Syntax
from xdsl_kernelgen.opdefs.traits.checks import VerifiedByTypes
from xdsl_kernelgen.opdefs.traits.effects import CONSTANT

_ANY_TYPES = (RangeOf(AnyAttr()).of_length(1), RangeOf(AnyAttr()))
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
    """`parse` and `print`. xDSL picks the custom form exactly when they are overridden."""
    methods: dict[str, Any] = {}
    if syntax and syntax.is_read:
        methods["parse"] = classmethod(lambda cls, parser: syntax.parse(parser, cls))
    if syntax and syntax.is_written:
        methods["print"] = lambda op, printer: syntax.print(printer, op)
    return methods


def any_version(cls: type[IRDLOpT]) -> type[IRDLOpT]:
    """Lets an IRDL op hold what older and newer versions of its dialect print.

    A field is found among the properties or the attributes, whichever the file used, and a
    property that the class does not know is kept. `SYNTAX` serves as its `assembly_format`, where
    that cannot say enough.
    """
    definition, verify_declared = cls.get_irdl_definition(), cls.verify_
    definition.verify = _tolerant_check(definition)  # type: ignore[method-assign, assignment]
    syntax: Syntax | None = getattr(cls, "SYNTAX", None)

    def verify_(op: IRDLOpT) -> None:
        if syntax is None:
            verify_declared(op)
        elif not syntax.is_early(op):
            verify_declared(op)
            syntax.check(op)

    fields = {field: _wherever(name) for field, (name, _) in definition.accessor_names.items()}
    for name, member in (fields | syntax_methods(syntax) | {"verify_": verify_}).items():
        setattr(cls, name, member)
    return cls


def _tolerant_check(definition: OpDef) -> Callable[[Operation], None]:
    """IRDL's check, on the fields where it expects them.

    It takes as long as reading the op, so it runs once for each shape of op. That is enough while
    a definition asks no more of a field than its `field_kind`.
    """
    check, fields = definition.verify, (*definition.properties, *definition.attributes)
    constraints = [operand.constr for _, operand in definition.operands]
    constraints += [result.constr for _, result in definition.results]
    checks_types = any(constraint not in _ANY_TYPES for constraint in constraints)
    valid: set[tuple[object, ...]] = set()

    def verify(op: Operation) -> None:
        operands, found = operands_of(op), op.attributes | op.properties
        shape = (
            (len(operands), len(op.results), len(op.successor_uses)),
            tuple([value.type for value in (*operands, *op.results)]) if checks_types else (),
            tuple([r.first_block and r.first_block is r.last_block for r in op.regions]),
            found.get(SEGMENTS),
            *[field_kind(found.get(name)) for name in fields],
        )
        if shape in valid:
            for trait in definition.traits:
                trait.verify(op)
            return
        given = op.properties, op.attributes
        op.attributes = found
        op.properties = {name: found[name] for name in definition.properties if name in found}
        try:
            check(op)
        finally:
            op.properties, op.attributes = given
        valid.add(shape)

    return verify


def _wherever(name: str) -> property:
    def set(op: Operation, value: Attribute | None) -> None:
        if value is None:
            holder_of(op, name).pop(name, None)
        else:
            holder_of(op, name)[name] = value

    return property(lambda op: op.get_attr_or_prop(name), set)


class OperandSegments(AttrSizedOperandSegments):
    """`operandSegmentSizes`, as a property or as an attribute."""

    def container(self, op: Operation) -> dict[str, Attribute]:
        return holder_of(op, self.attribute_name)


class ConstantBase(IRDLOperation):
    """An op whose one result is its `value`."""

    value = prop_def()
    output = result_def()

    traits = traits_def(*CONSTANT, VerifiedByTypes())

    def __init__(self, value: Attribute) -> None:
        if (typ := attribute_type(value)) is None:
            raise ValueError(f"{self.name} needs a value that has a type")
        super().__init__(result_types=[typ], properties={"value": value})


class Terminator(IRDLOperation):
    """Ends a region, and hands `values` to the op around it."""

    values = var_operand_def()

    traits = traits_def(IsTerminator(), ReturnLike(), Pure())

    def __init__(self, *values: SSAValue) -> None:
        super().__init__(operands=[values])
