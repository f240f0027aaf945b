"""Writes ops, blocks and regions as MLIR does."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cache
from itertools import accumulate

from xdsl.dialect_interfaces.op_asm import OpAsmDialectInterface
from xdsl.dialects import builtin
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.traits import IsTerminator
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.diagnostics import Source
from xdsl_kernelgen.formats.mlir import resources
from xdsl_kernelgen.formats.mlir.attribute_writer import AttributeWriter, quote
from xdsl_kernelgen.formats.mlir.dense_literals import CHUNK
from xdsl_kernelgen.formats.mlir.forms import Forms, stays_generic, terminator_of
from xdsl_kernelgen.formats.mlir.names import ValueNames
from xdsl_kernelgen.formats.mlir.text_cache import as_template, describe, is_self_contained
from xdsl_kernelgen.ir import tokens
from xdsl_kernelgen.ir.limits import deep_recursion
from xdsl_kernelgen.ir.locations import (
    InputLoc,
    SourceLoc,
    debug_location,
    location_of,
    name_of,
    position_of,
    set_debug_location,
)
from xdsl_kernelgen.ir.module import FileModuleOp, InputSyntax, Resources
from xdsl_kernelgen.ir.walk import block_ops
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.syntax.helpers import print_location
from xdsl_kernelgen.opdefs.traits.names import Names

_UNKNOWN_VALUE = "<<UNKNOWN SSA VALUE>>"
_quoted_name = cache(quote)


class Locations(Enum):
    """Which ops are written with a `loc(...)`."""

    NONE = auto()
    AS_READ = auto()
    """Those that have a debug location, if the text that was read had any."""
    GIVEN = auto()
    """Those that have a debug location."""
    ALL = auto()
    """Every op. One without a debug location gets its position in the input."""


def write_chunks(
    root: Operation,
    *,
    generic: bool = False,
    custom: bool = False,
    locations: Locations = Locations.AS_READ,
    properties_as_attributes: bool = False,
    aliases: bool = True,
    keeps_names: bool = False,
) -> Iterator[str]:
    """The text of `root`, in chunks of up to 64 kB. Any failure comes before the first.

    `generic` and `custom` ask for that form of every op, whatever the input had.
    """
    syntax = _input_syntax(root)
    generic = generic or (not custom and stays_generic(syntax))
    has_locations = isinstance(root, FileModuleOp) and root.has_locations
    if locations is Locations.AS_READ and not has_locations:
        locations = Locations.NONE
    is_custom = (lambda op: True) if custom else Forms(syntax, _sample).is_custom
    with deep_recursion():
        writer = _Writer(ValueNames(root, generic, keeps_names), is_custom, locations, aliases)
        writer.print_generic_format, writer.sorts_dictionaries = generic, not keeps_names
        writer.print_properties_as_attributes = properties_as_attributes
        writer.reuses_text = locations is Locations.NONE
        writer.print_op(root)
    by_stem = sorted(writer.aliases.items(), key=lambda alias: alias[1].rstrip("0123456789"))
    head = [f"{name} = {text}\n" for text, name in by_stem]
    tail = [f"{name} = loc({text})\n" for text, name in writer.location_aliases.items()]
    if not syntax.has_late_aliases:
        head, tail = head + tail, []
    tail += resources.resource_pieces(writer.resources(root))
    return _chunked([*head, *writer.pieces, "\n", *tail])


def _input_syntax(op: Operation) -> InputSyntax:
    module = op.get_toplevel_object()
    return module.syntax if isinstance(module, FileModuleOp) else InputSyntax()


def _chunked(pieces: list[str]) -> Iterator[str]:
    for start in range(0, len(pieces), 512):
        batch = pieces[start : start + 512]
        if sum(map(len, batch)) < CHUNK:
            batch = ["".join(map(str, batch))]
        for piece in batch:
            for offset in range(0, len(piece), CHUNK):
                yield piece[offset : offset + CHUNK]


class _Writer(AttributeWriter):
    reuses_text = False

    def __init__(
        self,
        names: ValueNames,
        may_be_custom: Callable[[Operation], bool],
        locations: Locations = Locations.NONE,
        aliases: bool = True,
    ) -> None:
        super().__init__(use_aliases=aliases)
        self._names, self._may_be_custom = names, may_be_custom
        self.print_debuginfo = locations is not Locations.NONE
        self._all_locations = locations is Locations.ALL
        self._default_dialect = "builtin"
        self._only_generic: set[int] = set()
        """By `id`, the ops whose custom form has failed. Retries would multiply in a deep nest."""
        self._templates: dict[object, str | None] = {}

    def resources(self, root: Operation) -> Resources:
        blobs = dict(self.blobs)
        if keys := self._dialect_resources.get("builtin"):  # From xDSL's own parser.
            interface = builtin.Builtin.get_interface(OpAsmDialectInterface)
            assert interface is not None
            blobs.update((k, f'"{v}"') for k, v in interface.build_resources(sorted(keys)).items())
        kept = root.resources if isinstance(root, FileModuleOp) else {}
        dialects = {"builtin": blobs, **kept.get("dialect_resources", {})}
        return {"dialect_resources": {}, **kept} | {"dialect_resources": dialects}

    def _name(self, value: SSAValue) -> str:
        return self._names.values.get(id(value), _UNKNOWN_VALUE)

    def print_ssa_value(self, value: SSAValue) -> str:
        name = self._name(value)
        self.pieces.append(name)
        return name[1:]

    def shadow(self, argument: SSAValue, value: SSAValue) -> None:
        self._names.values[id(argument)] = self._name(value)

    def print_inline(self, region: Region) -> None:
        first = region.block.first_op
        if self.print_debuginfo or first is None:
            self.print_region(region)
        else:
            with self.delimited("{ ", " }"):
                self.print_without_results(first)

    def _get_block_name(self, block: Block) -> str:
        return self._names.labels.get(id(block), "bb?")

    def print_block_argument(self, arg: BlockArgument, print_type: bool = True) -> None:
        self.print_ssa_value(arg)
        if print_type:
            self.pieces.append(": ")
            self.print_attribute(arg.type)
            print_location(self, arg)

    def print_region(
        self,
        region: Region,
        print_entry_block_args: bool = True,
        print_empty_block: bool = True,
        print_block_terminators: bool = True,
    ) -> None:
        self.pieces.append("{")
        for block in region.blocks:
            labelled = block.prev_block is not None or (
                (print_entry_block_args and bool(block.args))
                or (print_empty_block and block.is_empty)
            )
            self.print_block(block, labelled, print_block_terminators)
        self.pieces.append(f"\n{'  ' * self._indent}}}")

    def print_block(
        self, block: Block, print_block_args: bool = True, print_block_terminator: bool = True
    ) -> None:
        if print_block_args:
            self._print_label(block)
        self._indent += 1
        newline, ops = "\n" + "  " * self._indent, block_ops(block)
        if not print_block_terminator and ops and facts.trait_of(ops[-1], IsTerminator):
            ops.pop()
        for op in ops:
            self.pieces.append(newline)
            self.print_op(op)
        self._indent -= 1

    def _print_label(self, block: Block) -> None:
        self.print_string(f"\n^{self._get_block_name(block)}")
        if block.args:
            with self.in_parens():
                self.print_list(block.args, self.print_block_argument)
        self.pieces.append(":")
        if predecessors := block.predecessors():
            before = sorted(predecessors, key=lambda each: self._names.blocks.get(id(each), -1))
            labels = ", ".join(f"^{self._get_block_name(each)}" for each in before)
            heading = f"{len(before)} preds" if len(before) > 1 else "pred"
            self.pieces.append(f"  // {heading}: {labels}")
        elif block.prev_block is not None:
            self.pieces.append("  // no predecessors")

    def print_op(self, op: Operation) -> None:
        self.pieces.append(self._names.results.get(id(op), ""))
        self.print_without_results(op)

    def print_without_results(self, op: Operation) -> None:
        if self.reuses_text and is_self_contained(op.__class__):
            self._print_from_template(op)
        else:
            self._print_in_either_form(op)
        if self.print_debuginfo:
            self._print_location(op)

    def _print_location(self, op: Operation) -> None:
        if (location := debug_location(op)) is not builtin.UNKNOWN_LOC:
            self.pieces.append(f" loc({self.location_alias(location)})")
        elif self._all_locations:
            file, line, column = position_of(op)
            was_read = isinstance(location_of(op), InputLoc)
            text = f"{quote(file)}:{line}:{column}" if was_read else "unknown"
            self.pieces.append(f" loc({self.alias_for_location_text(text)})")

    def _print_from_template(self, op: Operation) -> None:
        """Use the text of an earlier op that is like `op`, or else keep this text for the next."""
        description: list[object] = [self._default_dialect, self._indent]
        numbers: dict[int, int] = {}
        if not describe(op, description, numbers):
            self._print_in_either_form(op)
            return
        key, start = tuple(description), len(self.pieces)
        names = [self._names.values.get(value, _UNKNOWN_VALUE) for value in numbers]
        if template := self._templates.get(key):
            self.pieces.append(template.format(*names))
            return
        self.reuses_text = False  # The names inside its regions must stay pieces of their own.
        self._print_in_either_form(op)
        self.reuses_text = True
        if key not in self._templates:
            self._templates[key] = as_template(self.pieces[start:], names)

    def _print_in_either_form(self, op: Operation) -> None:
        outer_dialect = self._default_dialect
        if self.print_generic_format or not self._print_custom(op):
            self.pieces.append(_quoted_name(name_of(op)))
            self._default_dialect = ""  # MLIR's parser takes one only from a custom form.
            self.print_op_with_default_format(op)
        self._default_dialect = outer_dialect

    def _print_custom(self, op: Operation) -> bool:
        """Write the custom form, unless it would lose something, or `Forms` rules it out."""
        print_custom = facts.definition(op.__class__).print
        if print_custom is Operation.print or id(op) in self._only_generic:
            return False
        if _has_unknown_property(op) or not self._may_be_custom(op):
            return False
        start, indent = len(self.pieces), self._indent
        dialect, _, short = op.name.partition(".")
        is_short = dialect == self._default_dialect and "." not in short
        self.pieces.append(short if is_short else op.name)
        if op.regions:
            names = facts.trait_of(op, Names)
            self._default_dialect = names.default_dialect if names else ""
        try:
            print_custom(op, self)
        except VerifyException:
            del self.pieces[start:]
            self._indent = indent
            self._only_generic.add(id(op))
            return False
        return True

    def print_op_with_default_format(self, op: Operation) -> None:
        append, operands = self.pieces.append, op._operands
        append(f"({', '.join(map(self._name, operands))})")
        if op._successors:
            append(f"[{', '.join('^' + self._get_block_name(b) for b in op._successors)}]")
        properties, attributes = op.properties, op.attributes
        if self.print_properties_as_attributes and properties.keys().isdisjoint(attributes):
            properties, attributes = {}, properties | attributes
        if "op_name__" in attributes and isinstance(op, builtin.UnregisteredOp):
            attributes = {key: value for key, value in attributes.items() if key != "op_name__"}
        if properties:
            append(" <")
            self.print_attr_dict(properties)
            append(">")
        self.print_regions(op.regions)
        if attributes:
            append(" ")
            self.print_attr_dict(attributes)
        append(" : ")
        self.print_function_type([v._type for v in operands], [r._type for r in op.results])


tokens.shadow.register(_Writer, _Writer.shadow)
tokens.print_inline.register(_Writer, _Writer.print_inline)


class _Sample(_Writer):
    """Writes an op in its custom form, and of its regions only the terminators."""

    def __init__(self, op: Operation) -> None:
        no_names = ValueNames(builtin.ModuleOp([]))
        super().__init__(no_names, lambda each: each is op, aliases=False)
        self._default_dialect = ""

    def _name(self, value: SSAValue) -> str:
        return f"%v{id(value)}"

    def _get_block_name(self, block: Block) -> str:
        return f"bb{id(block)}"

    def print_block(
        self, block: Block, print_block_args: bool = True, print_block_terminator: bool = True
    ) -> None:
        if print_block_args:
            self._print_label(block)
        if print_block_terminator and (terminator := terminator_of(block)):
            self.pieces.append("\n")
            self.print_op(terminator)

    def print_elements(self, attr: object) -> None:
        if isinstance(attr, builtin.DenseIntOrFPElementsAttr):
            self.pieces.append(f'dense<"0x{"00" * attr.get_element_type().compile_time_size}">')
        else:
            super().print_elements(attr)


def _sample(op: Operation) -> str:
    writer = _Sample(op)
    writer.print_op(op)
    return writer.take_text()


class _Outline(_Writer):
    """Notes the piece at which each op starts. It shortens literals, which moves no op's name."""

    def __init__(self, root: Operation) -> None:
        super().__init__(ValueNames(root), Forms(_input_syntax(root), _sample).is_custom)
        self.starts: dict[Operation, int] = {}

    def print_elements(self, attr: object) -> None:
        self.pieces.append("dense<...>")

    def print_bytes_literal(self, bytestring: bytes) -> None:
        self.pieces.append('"..."')

    def print_op(self, op: Operation) -> None:
        self.starts[op] = len(self.pieces) + 1
        super().print_op(op)


def locate_in_print(root: Operation, name: str) -> None:
    """Give ops that were not read from text their positions in the text that they print as."""
    outline = _Outline(root)
    outline.print_op(root)
    source = Source("".join(outline.pieces), name)
    offsets = [0, *accumulate(map(len, outline.pieces))]
    for op, start in outline.starts.items():
        debug, op.location = op.location, SourceLoc(source, offsets[start])
        set_debug_location(op, debug)


def _has_unknown_property(op: Operation) -> bool:
    """Whether an `assembly_format` would drop a property. A `Syntax` checks that itself."""
    if not op.properties or facts.syntax_of(op.__class__) or not isinstance(op, IRDLOperation):
        return False
    return not op.properties.keys() <= op.get_irdl_definition().properties.keys()
