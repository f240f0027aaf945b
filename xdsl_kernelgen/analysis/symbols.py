"""Symbol tables with constant-time look-up, and the uses of each symbol."""

import re
from collections.abc import Iterable, Iterator

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Operation
from xdsl.traits import SymbolTable

from xdsl_kernelgen.ir.attributes import string_attr
from xdsl_kernelgen.ir.opaque import OpaqueAttr, TypedOpaqueAttr
from xdsl_kernelgen.ir.walk import block_ops, child_blocks
from xdsl_kernelgen.opdefs import facts

_REFERENCE = re.compile(r'@(?:([\w$.]+)|"([^"]*)")')


def symbol_name(op: Operation) -> str | None:
    return string_attr(op, "sym_name")


def is_private(op: Operation) -> bool:
    return string_attr(op, "sym_visibility") == "private"


def is_function(op: Operation) -> bool:
    return len(op.regions) == 1 and op.get_attr_or_prop("function_type") is not None


def has_argument_attribute(function: Operation, index: int, name: str) -> bool:
    listed = function.get_attr_or_prop("arg_attrs")
    attributes = listed.data[index : index + 1] if isinstance(listed, ArrayAttr) else ()
    return any(isinstance(each, DictionaryAttr) and name in each.data for each in attributes)


def references(attr: Attribute) -> Iterator[SymbolRefAttr]:
    """The symbols that `attr` names at any depth, also inside text such as `#tf_type.func<@f>`."""
    if isinstance(attr, SymbolRefAttr):
        yield attr
    elif isinstance(attr, ArrayAttr | DictionaryAttr):
        elements = attr.data if isinstance(attr, ArrayAttr) else attr.data.values()
        for inner in elements:
            yield from references(inner)
    elif isinstance(attr, OpaqueAttr | TypedOpaqueAttr):
        text = attr.data if isinstance(attr, OpaqueAttr) else attr.text
        if text.startswith("#") and "@" in text:
            yield from (SymbolRefAttr(m[1] or m[2]) for m in _REFERENCE.finditer(text))


class Symbols:
    """Looks up symbols by name. A table is indexed on first use, and later changes are not seen."""

    def __init__(self) -> None:
        self._tables: dict[Operation, dict[str, Operation]] = {}
        self._nearest: dict[Operation, Operation | None] = {}
        self._suffixes: dict[Operation, int] = {}
        self._reserved: set[tuple[Operation, str]] = set()

    def table_of(self, op: Operation) -> Operation | None:
        """The nearest symbol table around `op`."""
        parent = op.parent_op()
        if parent is None or facts.trait_of(parent, SymbolTable):
            return parent
        if parent not in self._nearest:
            self._nearest[parent] = self.table_of(parent)
        return self._nearest[parent]

    def _entries(self, table: Operation) -> dict[str, Operation]:
        if table not in self._tables:
            ops = (op for block in child_blocks(table) for op in block_ops(block))
            self._tables[table] = {name: op for op in ops if (name := symbol_name(op)) is not None}
        return self._tables[table]

    def lookup(self, user: Operation, name: str | StringAttr | SymbolRefAttr) -> Operation | None:
        """The symbol that `user` means by `name`."""
        if isinstance(name, SymbolRefAttr):
            path = [part.data for part in (name.root_reference, *name.nested_references.data)]
        else:
            path = [name if isinstance(name, str) else name.data]
        found = self.table_of(user)
        for part in path:
            found = self._entries(found).get(part) if found else None
        return found

    def reserve(self, table: Operation, stem: str) -> str:
        """A new name: `stem`, or `stem_N` as MLIR would pick it, if `table` has that already."""
        name = stem
        while name in self._entries(table) or (table, name) in self._reserved:
            self._suffixes[table] = self._suffixes.get(table, -1) + 1
            name = f"{stem}_{self._suffixes[table]}"
        self._reserved.add((table, name))
        return name

    def uses(self, ops: Iterable[Operation]) -> Iterator[tuple[Operation, Operation]]:
        """Each of `ops` that names a symbol in an attribute, with that symbol."""
        named: dict[int, list[SymbolRefAttr]] = {}  # Many ops share one attribute.
        for op in ops:
            for attr in (*op.properties.values(), *op.attributes.values()):
                if id(attr) not in named:
                    named[id(attr)] = list(references(attr))
                for reference in named[id(attr)]:
                    found = self.lookup(op, reference)
                    if found is None and facts.trait_of(op, SymbolTable):
                        found = self._entries(op).get(reference.root_reference.data)
                    if found is not None:
                        yield op, found
