"""A row is a short way to write an op's class, and a dialect makes those classes on first use."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from xdsl.ir import Attribute, Dialect, Operation, OpTraits
from xdsl.traits import OpTrait, RecursiveMemoryEffect

from xdsl_kernelgen.ir.checks import SymbolLookup
from xdsl_kernelgen.opdefs.base import DialectOp, syntax_methods
from xdsl_kernelgen.opdefs.syntax.base import Syntax
from xdsl_kernelgen.opdefs.traits.checks import UsesSymbols
from xdsl_kernelgen.opdefs.traits.effects import UNKNOWN
from xdsl_kernelgen.opdefs.traits.names import Names


class Row(NamedTuple):
    """The definition of an op in a long list, such as `Row(PURE, Form(...))`."""

    effects: tuple[OpTrait, ...] | OpTrait = UNKNOWN
    """What the op does by itself. The ops in its regions count on top."""
    syntax: Syntax | None = None
    traits: tuple[OpTrait, ...] = ()
    verify: Callable[[Operation], object] | None = None
    verify_symbols: Callable[[Operation, SymbolLookup], None] | None = None
    result_names: str | Callable[[Operation], Sequence[str | None]] = ""

    def op_class(self, name: str, base: type[DialectOp] = DialectOp) -> type[DialectOp]:
        def verify_(op: Operation) -> None:
            if self.syntax is not None:
                self.syntax.check(op)
            if self.verify is not None:
                self.verify(op)

        members = {"name": name, "traits": OpTraits(self._all_traits), "SYNTAX": self.syntax}
        return type(name, (base,), members | syntax_methods(self.syntax) | {"verify_": verify_})

    def _all_traits(self) -> tuple[OpTrait, ...]:
        effects = (self.effects,) if isinstance(self.effects, OpTrait) else self.effects
        found = [*effects, *self.traits]
        if effects:
            found.append(RecursiveMemoryEffect())
        if self.verify_symbols:
            found.append(UsesSymbols(self.verify_symbols))
        if self.result_names:
            found.append(Names(self.result_names))
        return tuple(found)


class TableDialect(Dialect):
    """A dialect with `rows` beside its classes. A key holds op names, without their prefix."""

    def __init__(
        self,
        name: str,
        operations: Iterable[type[Operation]] = (),
        rows: Mapping[str, Row] = {},
        attributes: Callable[[], Iterable[type[Attribute]]] = tuple,
    ) -> None:
        """A later row replaces an earlier one, and a class replaces a row."""
        super().__init__(name)
        self.classes = {cls.name: cls for cls in operations}
        self.rows = {f"{name}.{op}": row for names, row in rows.items() for op in names.split()}
        self.make_attributes = attributes

    def find(self, name: str) -> type[Operation] | None:
        if name not in self.classes and name in self.rows:
            self.classes[name] = self.rows[name].op_class(name)
        return self.classes.get(name)

    @property
    def operations(self) -> Iterator[type[Operation]]:
        return filter(None, map(self.find, [*(self.rows | self.classes)]))

    @property
    def attributes(self) -> Iterator[type[Attribute]]:
        """For xDSL's own parser. Ours needs no list."""
        return iter(self.make_attributes())
