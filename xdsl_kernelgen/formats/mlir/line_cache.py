"""The reader's fast path. Most lines repeat an earlier one but for their values and weights.

The first such line goes through the general reader, and the op that comes out is kept as a
pattern. Later ones are stamped from it. Anything unusual, errors included, goes the general way.
"""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue

from xdsl_kernelgen.diagnostics import Source
from xdsl_kernelgen.formats.mlir.dense_literals import CHUNK, dense_attribute
from xdsl_kernelgen.formats.mlir.lexer import SUFFIX_ID
from xdsl_kernelgen.formats.mlir.token_reader import TokenReader
from xdsl_kernelgen.ir.edits import append_op, new_op
from xdsl_kernelgen.ir.locations import SourceLoc
from xdsl_kernelgen.opdefs import facts

_HEAD = re.compile(rf'(?:%({SUFFIX_ID}) = )?(?=[a-z"])', re.ASCII)
_NEXT = re.compile(
    # The next line must not continue this op. Its first token is all that a parser can see.
    rf'\s*(?=(%){SUFFIX_ID}(?: = |, %|:\d)|(["}}^])|(?:\w+\.[\w.]+|return|call)\s)',
    re.ASCII,
)
_LOCATION_OR_COMMENT = re.compile(r"\bloc\b|//")
_USE = re.compile(rf"%({SUFFIX_ID}(?:#\d{{1,9}})?)", re.ASCII)


class _Pattern(NamedTuple):
    cls: type[Operation]
    operands: tuple[tuple[int, Attribute], ...]
    """For each operand, which of the line's values it is, and its type."""
    result_types: tuple[Attribute, ...]
    properties: dict[str, Attribute]
    attributes: dict[str, Attribute]
    needs_distinct: bool
    """Custom syntax may give a repeated value a meaning, as affine maps and tied results do."""


class LineCache:
    def __init__(self, reader: TokenReader, source: Source) -> None:
        self._reader, self._source = reader, source
        self._patterns: dict[tuple[object, ...], _Pattern] = {}
        self.hits = 0

    def read_ops(self, block: Block) -> None:
        """Append at least one op to `block`."""
        reader = self._reader
        text, known, pending = reader.text, reader.ssa_values, reader.forward_ssa_references
        first = offset = reader.pos
        while True:
            end = text.find("\n", offset, offset + CHUNK)
            head = _HEAD.match(text, offset) if end > 0 else None
            following = head and _NEXT.match(text, end)
            if head is None or following is None:
                if offset != first:
                    return reader._resume_from(offset)
                return append_op(block, reader.parse_operation())
            result, line = head[1], text[head.end() : end]
            before, marker, after = line.partition("dense<")
            literal, _, after = after.partition(">")
            pieces = _USE.split(f"{before}dense<>{after}" if marker else line)
            key = (result is None, following[1] or following[2], *pieces[::2])
            pattern, names = self._patterns.get(key), pieces[1::2]
            if pattern is None or result in known or result in pending:
                break
            if (op := self._stamp(pattern, names, literal if marker else None)) is None:
                break
            op.location = SourceLoc(self._source, head.end())
            append_op(block, op)
            if result is not None:
                reader.define(result, tuple(op.results))
            offset = following.end()
            self.hits += 1
        if offset != first:
            reader._resume_from(offset)
        append_op(block, op := reader.parse_operation())
        if pattern is None and reader.pos == following.end() and _is_plain(op, line, len(names)):
            self._remember(key, op, names, is_generic=line[0] == '"')
        return None

    def _stamp(self, pattern: _Pattern, names: list[str], literal: str | None) -> Operation | None:
        operands = []
        for which, type in pattern.operands:
            value = self._value(names[which])
            if value is None or (value._type is not type and value._type != type):
                return None
            operands.append(value)
        if pattern.needs_distinct and len({*map(id, operands)}) != len(operands):
            return None
        properties, attributes = pattern.properties.copy(), pattern.attributes.copy()
        if literal is not None:
            holder: dict[str, Any] = properties if "value" in properties else attributes
            if "/" in literal:  # Perhaps a comment.
                return None
            try:
                holder["value"] = dense_attribute(literal.strip(), holder["value"].type)
            except ValueError:
                return None
        return new_op(pattern.cls, operands, pattern.result_types, properties, attributes)

    def _value(self, use: str) -> SSAValue | None:
        if (values := self._reader.ssa_values.get(use)) is not None:
            return values[0]
        name, _, number = use.partition("#")
        values = self._reader.ssa_values.get(name)
        return values[int(number)] if values and int(number) < len(values) else None

    def _remember(
        self, key: tuple[object, ...], op: Operation, names: list[str], *, is_generic: bool
    ) -> None:
        order = list(range(len(names)))
        if not is_generic:
            places = {id(self._value(name)): i for i, name in enumerate(names)}
            order = [places.get(id(value), -1) for value in op._operands]
            if sorted(order) != list(range(len(names))) or facts.listed_class(op.name) is not type(
                op
            ):
                return
        self._patterns[key] = _Pattern(
            type(op),
            tuple(zip(order, op.operand_types, strict=True)),
            tuple(op.result_types),
            op.properties.copy(),
            op.attributes.copy(),
            not is_generic and len(names) > 1,
        )


def _is_plain(op: Operation, line: str, values: int) -> bool:
    """Whether each `%name` of the line is an operand, and its `dense<...>` the op's `value`."""
    if op.regions or op._successors or _LOCATION_OR_COMMENT.search(line):
        return False
    if not line.lstrip('"').startswith(op.name):  # What `return` means depends on where it is.
        return False
    if "dense<" in line:
        is_value = isinstance(op.get_attr_or_prop("value"), DenseIntOrFPElementsAttr)
        if not is_value or line.count("dense") != 1 or "#" in line:
            return False
    return values == len(op._operands)
