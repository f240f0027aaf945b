"""Chooses each op's custom or generic form, so that a tool that read the input reads the output.

Every tool reads the generic form. A custom form is safe if the input had it, or if xDSL, MLIR and
IREE all read it. We write MLIR's custom forms, so the doubt is mostly about xDSL. To find out, we
give a sample of the op to xDSL's own parser.

The dialects that we register are written as their own tools write them, since upstream's lit tests
expect that, unless the whole file is generic. docs/mlir-text.md has the rule as a table.
"""

from collections.abc import Callable
from functools import cache

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.ir import Block, Operation
from xdsl.traits import IsTerminator
from xdsl.utils.exceptions import ParseError

from xdsl_kernelgen.diagnostics import XDSL_COMPLAINTS, Source
from xdsl_kernelgen.formats.mlir.reader import Reader
from xdsl_kernelgen.formats.mlir.text_cache import attribute_key, is_self_contained
from xdsl_kernelgen.ir.attributes import field_kind
from xdsl_kernelgen.ir.locations import name_of
from xdsl_kernelgen.ir.module import InputSyntax
from xdsl_kernelgen.ir.walk import child_blocks
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.registry import OWN_DIALECTS

_DATA = frozenset(["value", "callee", "name", "sym_name", "function_type", "initial_value"])
"""Properties that are written the same way whatever they hold."""


def stays_generic(syntax: InputSyntax) -> bool:
    """A file in our dialects that is generic throughout may be meant for a tool that lacks them."""
    if syntax.custom or "builtin.module" not in syntax.generic:
        return False
    return any(name.partition(".")[0] in OWN_DIALECTS for name in syntax.generic)


class Forms:
    def __init__(self, syntax: InputSyntax, sample: Callable[[Operation], str]) -> None:
        """`sample` gives the custom form of an op, with no more than terminators in its regions."""
        self._input, self._sample = syntax, sample
        self._read_by_xdsl: dict[tuple[object, ...], bool] = {}
        self._xdsl_matters = not syntax.has_late_aliases
        """False once it is known that xDSL could not read the input either."""

    def is_custom(self, op: Operation) -> bool:
        form = facts.custom_form(op)
        name, has_property_in_dictionary = form
        is_standard = is_self_contained(type(op))
        if form in self._input.custom:
            return not is_standard or self._suits_xdsl(op)
        if has_property_in_dictionary and (is_standard or self._input.has_newer_syntax):
            return False  # MLIR 22 and IREE spell it differently.
        was_generic = name in self._input.generic
        if is_standard:
            return self._xdsl_reads(op) if was_generic else self._suits_xdsl(op)
        return facts.dialect_of(op) in OWN_DIALECTS or not was_generic

    def _suits_xdsl(self, op: Operation) -> bool:
        """Whether xDSL reads the custom form of `op`, or else could not read the input either."""
        if self._xdsl_matters and not self._xdsl_reads(op):
            self._xdsl_matters = self._input.is_read_by_xdsl()
            return not self._xdsl_matters
        return True

    def _xdsl_reads(self, op: Operation) -> bool:
        shape = _shape(op)
        if shape not in self._read_by_xdsl:
            self._read_by_xdsl[shape] = self._try_xdsl(op)
        return self._read_by_xdsl[shape]

    def _try_xdsl(self, op: Operation) -> bool:
        try:
            text = self._sample(op)
            reader = Reader(_context(), Source(text, ""), fast=False, as_xdsl=True)
            reader._resume_from(0)
            read_back = reader.parse_operation()
        except (ParseError, *XDSL_COMPLAINTS):
            return False
        return reader.pos == len(text) and _outline(read_back) == _outline(op)


@cache
def _context() -> Context:
    ctx = Context(allow_unregistered=True)
    for name, factory in get_all_dialects().items():
        if name in facts.STANDARD_DIALECTS:
            ctx.register_dialect(name, factory)
    return ctx


def terminator_of(block: Block) -> Operation | None:
    """The last op, if it may be a terminator, as any unknown op may."""
    last = block.last_op
    if last is None or facts.trait_of(last, IsTerminator) or last.has_trait(IsTerminator):
        return last
    return None


def _outline(op: Operation) -> tuple[object, ...]:
    """The parts of `op` that its custom form may leave to the parser."""
    outline: list[object] = [len(op._operands), len(op.results)]
    for block in child_blocks(op):
        terminator = terminator_of(block)
        outline.append((len(block.args), terminator and name_of(terminator)))
    return tuple(outline)


def _shape(op: Operation) -> tuple[object, ...]:
    """Ops with equal shapes differ only in types, numbers and names. One is tried for all."""
    named = op.attributes | op.properties
    fields = [
        field_kind(attr) if name in _DATA else attribute_key(attr) for name, attr in named.items()
    ]
    types = [value._type.__class__ for value in (*op._operands, *op.results)]
    return (op.__class__, *named, *fields, *types, *_outline(op))
