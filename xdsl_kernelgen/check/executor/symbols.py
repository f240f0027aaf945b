"""Facts about symbols and buffers. They repeat `analysis` on purpose, to share no mistake."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, SymbolRefAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue

from xdsl_kernelgen.check.executor.attributes import get, op_text
from xdsl_kernelgen.check.executor.shapes import MEMREF_TYPES
from xdsl_kernelgen.check.executor.values import digest
from xdsl_kernelgen.opdefs.facts import dialect_of

_NON_CAPTURING_DIALECTS = ("affine", "linalg", "memref", "vector")


def is_public(symbol: Operation) -> bool:
    return bool(get(symbol, "sym_visibility", "public") == "public")


def is_mutable_global(symbol: Operation) -> bool:
    if symbol.name == "memref.global":
        return not get(symbol, "constant", False)
    return symbol.name.endswith(".global") and bool(get(symbol, "is_mutable", False))


def global_key(name: str) -> int:
    """The key in `Machine.variables` of a global that holds a value, such as a `util.global`."""
    return digest("global", name)


def _references(attrs: Iterable[Attribute]) -> Iterator[SymbolRefAttr]:
    for attr in attrs:
        if isinstance(attr, SymbolRefAttr):
            yield attr
        elif isinstance(attr, ArrayAttr):
            yield from _references(attr.data)
        elif isinstance(attr, DictionaryAttr):
            yield from _references(attr.data.values())


def references(op: Operation) -> Iterator[SymbolRefAttr]:
    return _references((*op.properties.values(), *op.attributes.values()))


def escapes(buffer: SSAValue) -> bool:
    """Whether `buffer`, or a view of it, may reach other code."""
    for use in buffer.uses:
        user = use.operation
        is_stored = user.name.endswith(".store") and use.index == 0
        if dialect_of(user) not in _NON_CAPTURING_DIALECTS or is_stored or user.next_op is None:
            return True
        if user.name == "memref.extract_aligned_pointer_as_index":
            return True
        if any(isinstance(view.type, MEMREF_TYPES) and escapes(view) for view in user.results):
            return True
    return False


def is_never_freed(buffer: SSAValue) -> bool:
    """Whether no op frees `buffer` or a view of it, and no terminator passes either on."""
    for use in buffer.uses:
        user = use.operation
        if user.name.endswith(".dealloc") or user.next_op is None:
            return False
        views = (result for result in user.results if isinstance(result.type, MEMREF_TYPES))
        if not all(map(is_never_freed, views)):
            return False
    return True


def is_same_code(a: Sequence[Operation], b: Sequence[Operation]) -> bool:
    return [op.name for op in a] == [op.name for op in b] and structure_digest(
        a
    ) == structure_digest(b)


def structure_digest(ops: Iterable[Operation]) -> int:
    """A hash of `ops`, given in walk order, that ignores the names of values."""
    numbers: dict[SSAValue | Block, int] = {}
    parts = []
    for op in ops:
        arguments = [arg for region in op.regions for block in region.blocks for arg in block.args]
        named: list[Any] = [*op.operands, *op.successors, *op.results, *arguments, op.parent]
        wiring = [numbers.setdefault(each, len(numbers)) for each in named]
        parts.append(f"{op.name} {op_text(op)} {wiring} {[str(arg.type) for arg in arguments]}")
    return digest(*parts)
