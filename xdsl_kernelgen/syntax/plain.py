"""Syntax for dialects that predate properties, and numbers whose type the op implies."""

from __future__ import annotations

import re

from xdsl.dialects import builtin
from xdsl.ir import Attribute
from xdsl.parser import Parser
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.ir import floats
from xdsl_kernelgen.ir.edits import OpT
from xdsl_kernelgen.ir.elements import NUMBER, integer_value
from xdsl_kernelgen.ir.tokens import seek
from xdsl_kernelgen.syntax.form import Form

_FLOAT = re.compile(r"0x\w+|-?\d+\..*")


class PlainForm(Form):
    """A form that reads into attributes what others read into properties."""

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        op = super().parse(parser, cls)
        op.attributes, op.properties = op.properties | op.attributes, {}
        return op


def parse_number(parser: Parser, type: builtin.IntegerType | builtin.AnyFloat) -> Attribute:
    """A literal such as `1`, `true`, `2.5` or `0x7F800000`, as a value of `type`."""
    start = parser.pos
    found = NUMBER.match(parser.lexer.input.content, start)
    word = found[0] if found else ""
    try:
        value = _number(word, type)
    except (ValueError, IndexError, OverflowError, VerifyException):
        parser.raise_error(f"expected a value of type {type}", start)
    seek(parser, start + len(word))
    return value


def _number(word: str, type: builtin.IntegerType | builtin.AnyFloat) -> Attribute:
    if isinstance(type, builtin.IntegerType):
        return builtin.IntegerAttr(integer_value(word), type)
    if not _FLOAT.fullmatch(word):
        raise ValueError(word)
    value = builtin.FloatAttr.new((builtin.FloatData(floats.literal_value(word, type)), type))
    vars(value)["spelling"] = floats.respell(word, type)
    return value


def spell_number(value: Attribute) -> str:
    """An integer or float attribute, without its type."""
    if isinstance(value, builtin.FloatAttr):
        spelling: str | None = vars(value).get("spelling")
        return spelling or floats.spell(value.type.pack([value.value.data]), value.type)
    assert isinstance(value, builtin.IntegerAttr)
    number = value.value.data
    return str(bool(number)).lower() if value.type == builtin.i1 else str(number)
