"""Ops as data: a row of facts for each op, and the classes that are made from rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

from xdsl.ir import Attribute, Dialect, Operation, OpTraits
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import (
    IsTerminator,
    NoMemoryEffect,
    NoTerminator,
    OpTrait,
    Pure,
    RecursiveMemoryEffect,
)

from xdsl_kernelgen.dialects.effects import Effects, Kind
from xdsl_kernelgen.ir.checks import SymbolLookup
from xdsl_kernelgen.syntax.base import Syntax

TERMINATOR = (IsTerminator(),)


class Row(NamedTuple):
    """All that is known about one op."""

    effects: Effects | None = None
    """`None` means unknown."""
    syntax: Syntax | None = None
    traits: tuple[OpTrait, ...] = ()
    verify: Callable[[Operation], None] | None = None
    verify_symbols: Callable[[Operation, SymbolLookup], None] | None = None
    result_names: str | Callable[[Operation], Sequence[str | None]] | None = None
    """What MLIR calls the results. `None` in the list continues a group, as in `%sizes:2`."""
    argument_names: Callable[[Operation], Sequence[str]] | None = None
    """What MLIR calls the arguments of the op's first region."""
    default_dialect: str = ""
    """The dialect whose prefix is left out directly inside the op's regions."""
    prints_generic: bool = False
    """Read the custom syntax, but write the generic form."""
    checks_syntax: bool = True
    """Whether an op that does not fit `syntax` is invalid, or is merely written generically."""

    def check(self, op: Operation) -> None:
        if self.syntax is not None and self.checks_syntax:
            self.syntax.check(op)
        if self.verify is not None:
            self.verify(op)


class DialectOp(Operation):
    """Base class of our ops. A subclass sets `name` and `row`, and may add a builder.

    Unlike an IRDL op, it keeps properties that it does not know, which later versions of the
    real dialects add.
    """

    row: ClassVar[Row] = Row()

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.traits = OpTraits(lambda: (*cls.row.traits, *_effect_traits(cls.row.effects)))
        if cls.row.syntax is not None and not cls.row.prints_generic:
            # xDSL's printer picks the custom form exactly when `print` is overridden.
            cls.print = cls._print_custom  # type: ignore[assignment, method-assign]

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        if cls.row.syntax is None:
            return super().parse(parser)
        return cls.row.syntax.parse(parser, cls)

    def _print_custom(self, printer: Printer) -> None:
        assert self.row.syntax is not None
        self.row.syntax.print(printer, self)

    def verify_(self) -> None:
        self.row.check(self)


def _effect_traits(effects: Effects | None) -> tuple[OpTrait, ...]:
    """The traits through which xDSL's own passes, such as `cse`, see a row's effects."""
    if effects is None or effects.calls:
        return ()
    if effects.kind is Kind.PURE:
        return (Pure(), RecursiveMemoryEffect())
    if effects.kind is Kind.MAY_TRAP:
        return (NoMemoryEffect(), RecursiveMemoryEffect())
    return ()


class UnknownOp(DialectOp):
    """An op that no table lists. It may do anything, and may or may not end a block."""

    @classmethod
    def has_trait(
        cls, trait: type[OpTrait] | OpTrait, *, value_if_unregistered: bool = True
    ) -> bool:
        return value_if_unregistered and trait in (IsTerminator, NoTerminator)


class OpTable:
    """The ops of a dialect. Each dialect module has one, named `OPS`."""

    def __init__(
        self,
        name: str,
        classes: Iterable[type[DialectOp]] = (),
        rows: Mapping[str, Row] | Iterable[tuple[str, Row]] = (),
        attributes: Callable[[], Iterable[type[Attribute]]] = tuple,
    ) -> None:
        """A key of `rows` holds one or more op names, without the dialect's prefix.

        A later row replaces an earlier one, and a class replaces a row. `attributes` lists
        the types and attributes that xDSL's own parser should know; ours needs no list.
        """
        self.name = name
        self.rows: dict[str, Row] = {
            f"{name}.{op}": row for names, row in dict(rows).items() for op in names.split()
        }
        self._classes = {cls.name: cls for cls in classes}
        self.rows.update((cls.name, cls.row) for cls in self._classes.values())
        self._attributes = attributes

    def op_class(self, name: str) -> type[DialectOp]:
        """The class of the op `name`, made on first use."""
        if name not in self._classes:
            row = self.rows.get(name)
            base = UnknownOp if row is None else DialectOp
            self._classes[name] = type(name, (base,), {"name": name, "row": row or Row()})
        return self._classes[name]

    def dialect(self) -> Dialect:
        """The dialect, as xDSL's `Context` wants it."""
        return Dialect(self.name, [*map(self.op_class, self.rows)], [*self._attributes()])
