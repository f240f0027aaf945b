"""Reads ops, blocks and regions. Each op's class says how it is spelt."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from xdsl.context import Context
from xdsl.dialects import builtin
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.parser import ForwardDeclaredValue, Parser, UnresolvedOperand
from xdsl.utils.mlir_lexer import MLIRTokenKind as Kind

from xdsl_kernelgen.diagnostics import TRY_VIA, Source
from xdsl_kernelgen.formats.mlir import resources
from xdsl_kernelgen.formats.mlir.attribute_reader import AttributeReader
from xdsl_kernelgen.formats.mlir.line_cache import LineCache
from xdsl_kernelgen.ir import tokens
from xdsl_kernelgen.ir.edits import append_op, build, set_arguments
from xdsl_kernelgen.ir.limits import MAX_NESTING
from xdsl_kernelgen.ir.locations import SourceLoc, debug_location, set_debug_location
from xdsl_kernelgen.ir.module import InputSyntax, Resources
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.syntax.base import Syntax

_OLD_NAMES = {"builtin.func": "func.func", "std.return": "func.return", "std.call": "func.call"}
_BLOCK_NAME = re.compile(r"\^(?!bb\d+$)[A-Za-z][\w$.-]*")
_OP_STARTS = (Kind.PERCENT_IDENT, Kind.BARE_IDENT, Kind.STRING_LIT)


class _OpKind(NamedTuple):
    """What the reader needs to know about all the ops of one name."""

    cls: type[Operation]
    syntax: Syntax | None
    inherent: frozenset[str]
    """Attributes that xDSL's class expects among the properties."""
    is_from_context: bool
    """Whether the class comes from the context, and so brings its own parser and defaults."""


class Reader(AttributeReader):
    def __init__(
        self,
        ctx: Context,
        source: Source,
        *,
        fast: bool = True,
        as_xdsl: bool = False,
        keeps_names: bool = False,
    ) -> None:
        """With `fast=False` no cache is used, and the IR and the errors must be the same.

        With `as_xdsl`, the ops of MLIR's own dialects are read by xDSL's classes alone. With
        `keeps_names`, values and blocks get their names in the text as their `name_hint`.
        """
        super().__init__(ctx, source.text, source.name, fast=fast, as_xdsl=as_xdsl)
        self.keeps_names = keeps_names
        self.syntax = InputSyntax()
        self.is_in_unknown_syntax = False
        """Whether the current token is inside the custom form of a dialect that we do not know."""
        self.source = source
        self.lines = LineCache(self, source)
        self.resources: Resources = {}
        self.has_locations = False
        self._loaded = {op.name: op for op in ctx.loaded_ops}
        self._kinds: dict[str, _OpKind] = {}
        self._forward_offsets: dict[str, int] = {}
        self._late_locations: list[tuple[Operation | BlockArgument, _LateLocation]] = []
        self._region_depth = 0
        self._last_newer_op: Operation | None = None

    def parse_module(self, allow_implicit_module: bool = True) -> builtin.ModuleOp:
        self._resume_from(0)
        block = Block()
        while (token := self.state.current_token).kind is not Kind.EOF:
            if token.kind in (Kind.HASH_IDENT, Kind.EXCLAMATION_IDENT):
                self.parse_alias_definition()
                self.lines.prototypes.clear()
            elif token.kind is Kind.FILE_METADATA_BEGIN:
                resources.read_resources(self, self.resources)
            elif token.kind in _OP_STARTS:
                self._parse_block_body(block)
            else:
                self.raise_error("expected an operation")
        for name, offset in self._forward_offsets.items():
            self.raise_error(f"use of undeclared SSA value name '%{name}'", offset)
        self._check_blocks()
        self._resolve_locations()
        if block.first_op is block.last_op and isinstance(block.first_op, builtin.ModuleOp):
            module = block.first_op
            module.detach()
        elif allow_implicit_module:
            module = builtin.ModuleOp(Region(block))
            module.location = SourceLoc(self.source, 0)
        else:
            self.raise_error("expected one 'builtin.module' around the whole file", 0)
        blobs = self.resources.get("dialect_resources", {}).pop("builtin", {})
        for key, attr in self.resource_uses:
            vars(attr)["literal"] = blobs.get(key)
        return module

    # Values

    def resolve_operand(self, operand: UnresolvedOperand, expected: Any) -> Any:
        name = operand.operand_name
        values = self.ssa_values.get(name)
        if values is None:
            self._forward_offsets.setdefault(name, operand.span.start)
            references = self.forward_ssa_references.setdefault(name, {})
            value: SSAValue = references.setdefault(operand.index, ForwardDeclaredValue(expected))
        elif operand.index < len(values):
            value = values[operand.index]
        else:
            self.raise_error(f"'%{name}' has no result number {operand.index}", operand.span)
        if value._type is not expected and value._type != expected:
            self.raise_error(
                f"use of value '%{name}' expects different type than prior uses: "
                f"'{expected}' vs '{value.type}'",
                operand.span,
            )
        return value

    def _register_ssa_definition(self, name: str, values: Sequence[SSAValue], span: Any) -> None:
        if name in self.ssa_values:
            self.raise_error(f"redefinition of SSA value '%{name}'", span)
        self.define(name, tuple(values))
        if name in self._forward_offsets:
            offset = self._forward_offsets.pop(name)
            for index, early in self.forward_ssa_references.pop(name).items():
                if index >= len(values) or early.type != values[index].type:
                    self.raise_error(f"this use of '%{name}' does not match its definition", offset)
                for op in {use.operation: None for use in early.uses}:
                    op.operands = [values[index] if v is early else v for v in op.operands]

    # Locations

    def parse_optional_location(self) -> builtin.LocationAttr | None:
        """For an alias that is only defined further down, this gives a `_LateLocation`."""
        if not self.parse_optional_characters("loc"):
            return None
        self.parse_characters("(")
        token = self.state.current_token
        if token.kind is Kind.HASH_IDENT and token.text not in self.aliases and not self._depth:
            location: Any = _LateLocation(self.advance().text, token.start)
        else:
            location = self._parse_location()
        self.parse_characters(")")
        if not self._depth:  # Otherwise it is part of an attribute.
            self.has_locations = True
        return location  # type: ignore[no-any-return]

    def _locate(self, owner: Operation | BlockArgument, location: Any) -> None:
        if location.__class__ is _LateLocation:
            self._late_locations.append((owner, location))
            self.syntax.has_late_aliases = True
        elif location is not None:
            set_debug_location(owner, location)

    def share_location(self, source: Operation, *targets: Operation) -> None:
        """Give `targets` the location of `source`, even if its alias is not defined yet."""
        late = self._late_locations
        pending = late[-1][1] if late and late[-1][0] is source else None
        for target in targets:
            target.location = source.location
            self._locate(target, pending)

    def _resolve_locations(self) -> None:
        for owner, (name, offset) in self._late_locations:
            location = self._use_alias(name, offset)
            if not isinstance(location, builtin.LocationAttr):
                self.raise_error(f"'{name}' is not a location", offset)
            set_debug_location(owner, location)

    # Regions

    def parse_optional_region(
        self, arguments: Sequence[Parser.Argument] | None = None
    ) -> Region | None:
        if self.state.current_token.text != "{":
            return None
        if self._region_depth > MAX_NESTING + 1:
            self.raise_error(f"regions nest deeper than the limit of {MAX_NESTING}")
        self.advance()
        self._region_depth += 1
        outer = self.scope, self.blocks, self.forward_block_references
        self.scope, self.blocks, self.forward_block_references = [], {}, defaultdict(list)
        blocks: list[Block] = []
        if arguments or self.state.current_token.kind in _OP_STARTS:
            blocks.append(Block())
            self._define_arguments(blocks[0], arguments or ())
            if self.state.current_token.kind is Kind.CARET_IDENT:
                self.raise_error("a region with named arguments cannot start with a label")
            self._parse_block_body(blocks[0])
        while not self.parse_optional_characters("}"):
            blocks.append(self._parse_block())
        self._check_blocks()
        for name in self.scope:
            del self.ssa_values[name]
        self.scope, self.blocks, self.forward_block_references = outer
        self._region_depth -= 1
        return Region(blocks)

    def parse_region(self, arguments: Sequence[Parser.Argument] | None = None) -> Region:
        return self.parse_optional_region(arguments) or self.raise_error("expected '{'")

    def _check_blocks(self) -> None:
        for name, spans in self.forward_block_references.items():
            self.raise_error(f"reference to an undefined block '^{name}'", spans[0])

    def _define_arguments(self, block: Block, arguments: Sequence[Parser.Argument]) -> None:
        set_arguments(block, [argument.type for argument in arguments])
        for value, argument in zip(block._args, arguments, strict=True):
            self._register_ssa_definition(argument.name.text[1:], (value,), argument.name)
            self._locate(value, argument.location)

    def _parse_block(self) -> Block:
        if self.state.current_token.kind is not Kind.CARET_IDENT:
            self.raise_error("expected an operation, a block or '}'")
        label = self.advance()
        block, defined = self.blocks.get(label.text[1:]) or (Block(), None)
        if defined is not None:
            self.raise_error(f"redefinition of block '{label.text}'", label.start)
        self.blocks[label.text[1:]] = (block, label.span)
        self.forward_block_references.pop(label.text[1:], None)
        if self.keeps_names and _BLOCK_NAME.fullmatch(label.text):
            block.name_hint = label.text[1:]

        def parse_argument() -> Parser.Argument:
            argument = self.parse_argument()
            argument.location = self.parse_optional_location()
            return argument

        arguments = self.parse_optional_comma_separated_list(self.Delimiter.PAREN, parse_argument)
        self._define_arguments(block, arguments or ())
        self.parse_characters(":", " after a block's label")
        self._parse_block_body(block)
        return block

    def parse_optional_successor(self) -> Block | None:
        if self.state.current_token.kind is not Kind.CARET_IDENT:
            return None
        label = self.advance()
        if (name := label.text[1:]) not in self.blocks:
            self.forward_block_references[name].append(label.span)
            self.blocks[name] = (Block(), None)
        return self.blocks[name][0]

    def _parse_block_body(self, block: Block) -> None:
        while self.state.current_token.kind in _OP_STARTS:
            if self.fast:
                self.lines.read_ops(block)
            else:
                append_op(block, self.parse_operation())

    # Operations

    def op_class(self, name: str) -> type[Operation]:
        return self._kind(name, self.pos).cls

    def note_newer_syntax(self, op: Operation) -> None:
        self.syntax.has_newer_syntax = True
        self._last_newer_op = op

    def _kind(self, spelt: str, offset: int) -> _OpKind:
        name = _OLD_NAMES.get(spelt, spelt) if "." in spelt else self._with_dialect(spelt)
        if name not in self._kinds:
            self._kinds[name] = self._look_up_kind(name, offset)
        return self._kinds[name]

    def _look_up_kind(self, name: str, offset: int) -> _OpKind:
        dialect = name.partition(".")[0]
        is_known = "." in name and facts.is_known_dialect(dialect)
        listed = facts.listed_class(name) if is_known else None
        in_context = self._class_in_context(name)
        if in_context is not None and in_context is not listed:
            return _OpKind(in_context, None, _properties_of(in_context), True)
        if self.as_xdsl and listed and facts.is_xdsls(listed):
            return _OpKind(listed, None, _properties_of(listed), True)
        if not is_known and not self.ctx.allow_unregistered and self.text[offset] == '"':
            self.raise_error(
                f"'{name}' is of no registered dialect; "
                "pass --allow-unregistered-dialect to keep it as an op with unknown effects",
                offset,
            )
        if not name or not name.isprintable():
            self.raise_error("this is not the name of an operation", offset)
        cls = facts.op_class(name)
        syntax = facts.syntax_of(cls)
        if dialect not in facts.STANDARD_DIALECTS:
            return _OpKind(cls, syntax, frozenset(), False)
        return _OpKind(cls, syntax, syntax.inherent if syntax else _properties_of(cls), False)

    def _with_dialect(self, bare: str) -> str:
        """As in xDSL, a name such as `yield` belongs to the nearest op around whose dialect has it.

        In the dialects of other compilers, `call` and `return` are always those of `func`.
        """
        for dialect in (*dict.fromkeys(reversed(self.state.dialect_stack)), "builtin", "func"):
            name = f"{dialect}.{bare}"
            is_listed = dialect in facts.STANDARD_DIALECTS and facts.listed_class(name)
            if is_listed or self._class_in_context(name):
                return name
        return bare

    def _class_in_context(self, name: str) -> type[Operation] | None:
        """Our own dialects are not loaded into the context, as that would make every class."""
        dialect = name.partition(".")[0]
        if facts.is_known_dialect(dialect) and not self.is_replaced(dialect):
            cls = self._loaded.get(name)
        else:
            cls = self.ctx._get_known_op(name)
        return None if cls is None or issubclass(cls, builtin.UnregisteredOp) else cls

    def parse_operation(self) -> Operation:
        start = self.pos
        names = self._parse_result_names()
        token = self.state.current_token
        if token.kind is not Kind.STRING_LIT and token.kind is not Kind.BARE_IDENT:
            self.raise_error("expected the name of an operation")
        is_generic = token.kind is Kind.STRING_LIT
        kind = self._kind(self.parse_str_literal() if is_generic else token.text, token.start)
        self.state.dialect_stack.append(kind.cls.name.partition(".")[0])
        op = self._parse_generic(kind) if is_generic else self._parse_custom(kind)
        self.state.dialect_stack.pop()
        if is_generic:
            self.syntax.generic.add(op.name)
        elif op is not self._last_newer_op:  # That is not the custom form that we write.
            self.syntax.custom.add(facts.custom_form(op))
        debug = debug_location(op)
        op.location = SourceLoc(self.source, token.start if names else start)
        set_debug_location(op, debug)
        self._locate(op, self.parse_optional_location())
        self._define_results(op, names, start)
        return op

    def _define_results(self, op: Operation, names: list[tuple[str, int, int]], start: int) -> None:
        results = tuple(op.results)
        if names and (bound := sum(count for _, count, _ in names)) != len(results):
            self.raise_error(
                f"operation defines {len(results)} results but was provided {bound} to bind", start
            )
        first = 0
        for name, count, offset in names:
            self._register_ssa_definition(name, results[first : first + count], offset)
            if len(names) > 1:  # Some dialects name each result, in ways that we do not know.
                self._set_name_hints(name, results[first : first + count])
            first += count

    def _parse_result_names(self) -> list[tuple[str, int, int]]:
        """Read `%a, %b:2 =`, and give the name, the count and the offset of each group."""
        names: list[tuple[str, int, int]] = []
        while self.state.current_token.kind is Kind.PERCENT_IDENT:
            token = self.advance()
            count = self.parse_integer(False, False) if self.parse_optional_characters(":") else 1
            if not count:
                self.raise_error("a result group needs at least one result", token.start)
            names.append((token.text[1:], count, token.start))
            if not self.parse_optional_characters(","):
                self.parse_characters("=", " after the names of the results")
                break
        return names

    def _parse_custom(self, kind: _OpKind) -> Operation:
        cls = kind.cls
        has_parser = cls.parse.__func__ is not Operation.parse.__func__  # type: ignore[attr-defined]
        is_standard = cls.dialect_name() in facts.STANDARD_DIALECTS
        if self.as_xdsl and is_standard and not kind.is_from_context:
            self.raise_error(f"xDSL has no op '{cls.name}'")
        if kind.syntax is not None and kind.syntax.is_read:
            self.advance()
            return kind.syntax.parse(self, cls)
        if not has_parser:
            self.raise_error(
                f"the custom syntax of '{self.state.current_token.text}' is not known; "
                f"print the file with -mlir-print-op-generic, or {TRY_VIA}"
            )
        self.advance()
        outer = self.is_in_unknown_syntax
        self.is_in_unknown_syntax = outer or not facts.is_known_dialect(cls.dialect_name())
        op = cls.parse(self)
        self.is_in_unknown_syntax = outer
        return op

    def _parse_generic(self, kind: _OpKind) -> Operation:
        self.parse_characters("(", " before the operands")
        names: list[UnresolvedOperand] = []
        while not self.parse_optional_characters(")"):
            if names:
                self.parse_characters(",", " or ')'")
            names.append(self.parse_unresolved_operand())
        successors = self.parse_successors() if self.state.current_token.text == "[" else ()
        properties: dict[str, Attribute] = {}
        if self.parse_optional_characters("<"):
            properties = self.parse_optional_attr_dict()
            self.parse_characters(">", " after the properties")
        regions = self.parse_region_list() if self.state.current_token.text == "(" else ()
        attributes = self.parse_optional_attr_dict()
        self.parse_characters(":", " and the operation's type")
        start, signature = self.pos, self.parse_function_type()
        inputs = signature.inputs.data
        if len(names) != len(inputs):
            self.raise_error(f"expected {len(names)} operand types but had {len(inputs)}", start)
        operands = [*map(self.resolve_operand, names, inputs)]
        # An op with properties is from a recent tool, which knows better than xDSL's class.
        if kind.inherent and (kind.syntax or kind.is_from_context or not properties):
            _move_to_properties(kind, properties, attributes)
        outputs = signature.outputs.data
        op = build(kind.cls, operands, outputs, properties, attributes, regions, successors)
        if kind.is_from_context:
            op.__post_init__()
        return op


tokens.op_class.register(Reader, Reader.op_class)
tokens.note_newer_syntax.register(Reader, Reader.note_newer_syntax)
tokens.share_location.register(Reader, Reader.share_location)


class _LateLocation(NamedTuple):
    """Stands for `loc(#alias)` until the alias is defined, as MLIR does at the end of a file."""

    alias: str
    offset: int


def _properties_of(cls: type[Operation]) -> frozenset[str]:
    return frozenset(cls.get_irdl_definition().properties if issubclass(cls, IRDLOperation) else ())


def _move_to_properties(
    kind: _OpKind, properties: dict[str, Attribute], attributes: dict[str, Attribute]
) -> None:
    """Older files have attributes where MLIR's own dialects now have properties."""
    for name in [name for name in attributes if name in kind.inherent]:
        new_name = "operandSegmentSizes" if name == "operand_segment_sizes" else name
        if new_name not in properties:
            properties[new_name] = attributes.pop(name)
    if kind.syntax:
        for name, default in kind.syntax.defaults.items():
            properties.setdefault(name, default)
    symbol = properties.get("sym_name")
    if isinstance(symbol, builtin.BytesAttr):
        properties["sym_name"] = builtin.StringAttr(symbol.data.decode("utf-8", "surrogateescape"))
