"""The reader's fast path. Most lines repeat an earlier one but for their values and weights.

The first such line goes through the general reader, and the op that comes out is kept as a
prototype. The ops of later lines are copies of it with other operands. Anything unusual, errors
included, is left to the general reader.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.builtin import UNKNOWN_LOC, DenseIntOrFPElementsAttr, FloatAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.parser import ForwardDeclaredValue

from xdsl_kernelgen.diagnostics import Source
from xdsl_kernelgen.formats.mlir.dense_literals import CHUNK, dense_attribute
from xdsl_kernelgen.formats.mlir.lexer import SUFFIX_ID
from xdsl_kernelgen.formats.mlir.token_reader import TokenReader
from xdsl_kernelgen.ir.attributes import holder_of
from xdsl_kernelgen.ir.edits import append_op, build, set_arguments
from xdsl_kernelgen.ir.elements import float_attribute
from xdsl_kernelgen.ir.locations import SourceLoc
from xdsl_kernelgen.ir.tokens import RESULT_NAMES
from xdsl_kernelgen.ir.walk import block_ops, walk
from xdsl_kernelgen.opdefs import facts

_HEAD = re.compile(rf'(?:%({SUFFIX_ID}) = )?(?=[a-z"])', re.ASCII)
_NEXT = re.compile(
    # The next line must not continue this op. Its first token is all that a parser can see.
    rf'\s*(?=(%){RESULT_NAMES}|(["}}^])|(?:\w+\.[\w.]+|return|call)\s)',
    re.ASCII,
)
_LOCATION_COMMENT_OR_LABEL = re.compile(r"\bloc\b|//|\^")
_FLOAT_CONSTANT = re.compile(r"arith\.constant (-?\d+\.\d*(?:[eE][-+]?\d+)?)( : \w+)", re.ASCII)
_USE = re.compile(rf"%({SUFFIX_ID}(?:#\d{{1,9}})?)", re.ASCII)


def _copy(op: Operation, values: dict[int, SSAValue]) -> Operation:
    """A quick `op.clone`. `values` has the replacement of each operand, by its `id`."""
    operands = [values[id(operand)] for operand in op._operands]
    types = [result._type for result in op.results]
    copy = build(type(op), operands, types, op.properties, op.attributes)
    for region in op.regions:  # One that the syntax implies, as that of `linalg.fill` does.
        old, new = region.block, Block()
        set_arguments(new, [argument._type for argument in old._args])
        values.update(zip(map(id, old._args), new._args, strict=True))
        for inner in block_ops(old):
            inner_copy = _copy(inner, values)
            append_op(new, inner_copy)
            values.update(zip(map(id, inner.results), inner_copy.results, strict=True))
        copy.add_region(Region(new))
    return copy


@dataclass(slots=True)
class _Line:
    """A line such as `%sum = arith.addf %a, %b : f32`, split into what repeats and what varies."""

    key: tuple[object, ...]
    """All that it must share with another line for the two to have one prototype."""
    result: str | None
    uses: list[str]
    literal: str | None
    """The text inside its `dense<...>`, or the number of a floating-point `arith.constant`."""
    text: str
    start: int
    """The offset of the op's name, where `text` starts."""
    next_start: int


def _split_line(source: str, offset: int) -> _Line | None:
    """`None` unless an op starts at `offset` and looks as if it ends with its line."""
    end = source.find("\n", offset, offset + CHUNK)
    head = _HEAD.match(source, offset) if end > 0 and source[end - 1] != "{" else None
    following = head and _NEXT.match(source, end)
    if head is None or following is None:
        return None
    text = source[head.end() : end]
    rest, literal = text, None
    if "dense<" in text:
        before, _, after = text.partition("dense<")
        literal, _, after = after.partition(">")
        rest = f"{before}dense<>{after}"
    elif constant := _FLOAT_CONSTANT.fullmatch(text):
        literal, rest = constant.groups()
    pieces = _USE.split(rest)
    result, uses = head[1], pieces[1::2]
    key: tuple[object, ...] = (result is None, following[1] or following[2], *pieces[::2])
    if len(set(uses)) < len(uses):  # Custom syntax may give a repeated value a meaning.
        last_use = {name: position for position, name in enumerate(uses)}
        key += tuple([last_use[name] for name in uses])
    return _Line(key, result, uses, literal, text, head.end(), following.end())


class LineCache:
    def __init__(self, reader: TokenReader, source: Source) -> None:
        self._reader, self._source = reader, source
        self.prototypes: dict[tuple[object, ...], tuple[Operation, Sequence[SSAValue]]] = {}
        """By the key of a line: its prototype, and the placeholder for each of its `uses`."""
        self.hits = 0

    def read_ops(self, block: Block) -> None:
        """Append at least one op to `block`."""
        reader = self._reader
        first = offset = reader.pos
        while line := _split_line(reader.text, offset):
            op = self._copy_prototype(line)
            if op is None:
                break
            op.location = SourceLoc(self._source, line.start)
            append_op(block, op)
            if line.result is not None:
                reader.define(line.result, tuple(op.results))
            offset = line.next_start
            self.hits += 1
        if offset != first:
            reader._resume_from(offset)
            if line is None:  # The block may end here.
                return
        op = reader.parse_operation()
        append_op(block, op)
        if line and reader.pos == line.next_start and line.key not in self.prototypes:
            self._remember(line, op)

    def _copy_prototype(self, line: _Line) -> Operation | None:
        """The op of `line`, or `None` if the line is new or may have an error."""
        known, reader = self.prototypes.get(line.key), self._reader
        if known is None:
            return None
        if line.result in reader.ssa_values or line.result in reader.forward_ssa_references:
            return None
        prototype, placeholders = known
        values = self._look_up(line.uses)
        if values is None:
            return None
        replacements = {}
        for placeholder, value in zip(placeholders, values, strict=True):
            if value._type is not placeholder._type and value._type != placeholder._type:
                return None
            replacements[id(placeholder)] = value
        if line.literal is None:
            return _copy(prototype, replacements)
        if "/" in line.literal:  # It may start a comment.
            return None
        old: Any = prototype.get_attr_or_prop("value")
        read = float_attribute if type(old) is FloatAttr else dense_attribute
        try:
            constant = read(line.literal.strip(), old.type)
        except ValueError:
            return None
        op = _copy(prototype, replacements)
        holder_of(op, "value")["value"] = constant
        return op

    def _look_up(self, uses: list[str]) -> list[SSAValue] | None:
        """`None` if a value is not defined yet, or is used both as `%a` and as `%a#0`."""
        defined, values, has_numbers = self._reader.ssa_values, [], False
        for use in uses:
            if use in defined:
                values.append(defined[use][0])
                continue
            name, _, number = use.partition("#")
            if name not in defined or int(number) >= len(defined[name]):
                return None
            values.append(defined[name][int(number)])
            has_numbers = True
        return None if has_numbers and len(set(values)) < len(set(uses)) else values

    def _remember(self, line: _Line, op: Operation) -> None:
        values = self._look_up(line.uses)
        if values is not None and _is_repeatable(line, op, values):
            placeholders = [ForwardDeclaredValue(value._type) for value in values]
            prototype = _copy(op, dict(zip(map(id, values), placeholders, strict=True)))
            self.prototypes[line.key] = prototype, placeholders


def _is_repeatable(line: _Line, op: Operation, values: list[SSAValue]) -> bool:
    """Whether each `%name` of the line is an operand, and its literal is the op's `value`."""
    if _LOCATION_COMMENT_OR_LABEL.search(line.text):
        return False
    if not line.text.lstrip('"').startswith(op.name):  # What `return` means depends on its place.
        return False
    if line.text[0] != '"' and facts.listed_class(op.name) is not type(op):
        return False  # Someone else's parser may do anything.
    if type(op).__post_init__ not in (Operation.__post_init__, IRDLOperation.__post_init__):
        return False  # A copy would lack what that sets.
    for inner in walk(op):
        if inner is not op and inner.location is not UNKNOWN_LOC:
            return False  # The text spells out a region.
        if any(len(region.blocks) != 1 for region in inner.regions):
            return False
    if line.literal is not None:
        expected = DenseIntOrFPElementsAttr if "dense<" in line.text else FloatAttr
        is_value = type(op.get_attr_or_prop("value")) is expected
        if not is_value or line.text.count("dense") > 1 or "#" in line.text:
            return False
    return sorted(map(id, values)) == sorted(map(id, op._operands))
