"""The ops of IREE's `hal` dialect that stand at the edges of a program at the flow level."""

import re
from typing import Any

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, OpTrait, SymbolOpInterface, SymbolTable

from xdsl_kernelgen.dialects.shared import iree, tied
from xdsl_kernelgen.dialects.shared.tied import SizedForm, sized
from xdsl_kernelgen.ir.attributes import INDEX, int_attr
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Body, Directive, SameTypes, inferred
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.syntax.properties import Property, flag, integer, stripped
from xdsl_kernelgen.opdefs.traits.effects import MAY_TRAP, PURE, STATEFUL, TERMINATOR, UNKNOWN


class _Encoded(Directive):
    """`encoding as type{sizes}`, or just `type{sizes}` where the two are the same."""

    def __init__(self, group: str) -> None:
        self.group, self.properties = group, (f"{group}_encoding",)

    def parse(self, parser: Parser, parts: Parts) -> None:
        encoding = parts.properties[self.properties[0]] = parser.parse_type()
        parts.types[self.group] = [
            parser.parse_type() if helpers.accept(parser, "as") else encoding
        ]
        parts.operands[f"{self.group}_dims"] = tied.parse_sizes(parser)

    def print(self, printer: Printer, view: View) -> None:
        encoding, typ = self._encoding(view), view[self.group][0].type
        printer.print_attribute(encoding)
        tied.print_tied_type(printer, typ, encoding)
        tied.print_sizes(printer, typ, iter(view[f"{self.group}_dims"]))
        # IREE would take the dictionary of an import for its sizes.
        require(self.group == "source" or view["target_dims"] or not view.extra, "is ambiguous")

    def check(self, view: View) -> None:
        self._encoding(view)

    def _encoding(self, view: View) -> Attribute:
        return view.attr(self.properties[0], Attribute)


def _parse_flags(parser: Parser) -> Attribute:
    start, word = parser.pos, parser.parse_identifier_or_str_literal()
    if word != "None":
        parser.raise_error('expected "None"', start)
    return builtin.IntegerAttr(0, 64)


def _print_flags(printer: Printer, flags: Attribute) -> None:
    require(flags == builtin.IntegerAttr(0, 64), "has flags with no name")
    printer.print_string('"None"')


def _query(effects: tuple[OpTrait, ...] = MAY_TRAP, index: str = "", name: str = "") -> Row:
    """An op that asks one thing of an object, such as `hal.buffer.length<%b : type> : index`."""
    form = Form(f"<$of : $of.type>{index} : $result.type$attributes", "of", "result")
    return Row(effects, form, result_names=name)


def _device_name(op: Operation) -> list[str]:
    source = op.operands[0].owner if op.operands else None
    if isinstance(source, Operation) and source.name == "arith.constant":
        return [f"device_{int_attr(source, 'value')}"]
    return ["device_n"]


def _element_name(op: Operation) -> list[str]:
    return ["element_type_" + re.sub(r"\W", "_", str(op.get_attr_or_prop("type")))]


def _parse_condition_type(parser: Parser, parts: Parts) -> None:
    block = parts.regions[0].first_block
    arguments = block.arg_types if block else ()
    parts.properties["function_type"] = builtin.FunctionType.from_lists(arguments, [builtin.i1])


def _container(end: str, middle: str = "", **custom: Any) -> Row:
    """A symbol table whose region ends in the op `end`."""
    form = iree.symbol_form(f"{middle}$attributes$ops", ops=Body(f"hal.{end}"), **custom)
    return Row(UNKNOWN, form, (IsolatedFromAbove(), SymbolOpInterface(), SymbolTable()))


_FLAGS = Property("flags", Attribute, _parse_flags, _print_flags)
_ON = "[? on($affinity)?]"
_WAIT = "[? wait($fence) =>?]"
_FENCE = "?fence:!hal.fence"


_ROWS = {
    # An import checks its buffer's shape, and its result stands for what the buffer holds.
    "tensor.import": Row(
        MAY_TRAP,
        SizedForm(
            f"{_ON}{_WAIT}[? $consume?] $source[? offset($offset)?][? $name.string?]"
            " : $source.type -> $encoded$attrs",
            f"source *target_dims:index {_FENCE} ?offset:index",
            "target=tensor",
            consume=flag("consume"),
            encoded=_Encoded("target"),
        ),
    ),
    "tensor.export": Row(
        MAY_TRAP,
        SizedForm(
            f"{_ON} $source[? $name.string?] : $encoded -> $target.type$attrs",
            "source=tensor *source_dims:index",
            "target",
            encoded=_Encoded("source"),
        ),
    ),
    "tensor.alias": Row(
        STATEFUL,
        SizedForm(
            f"{_ON}{_WAIT} $source : {sized('source')} to $storage : $storage.type$attrs",
            f"source=tensor *source_dims:index storage {_FENCE}",
            "result:source",
        ),
    ),
    "tensor.transients": Row(
        STATEFUL,
        SizedForm(
            f"{_ON} $source : {sized('source')} from $storage : $storage.type$attrs",
            "source=tensor *source_dims:index storage",
            "result:source",
        ),
    ),
    "tensor.barrier": Row(
        STATEFUL,
        Form(
            " join($sources : $sources.type) => $fence : $fence.type$attributes$joined",
            "*sources=tensor fence:!hal.fence",
            "*results",
            joined=SameTypes("sources", "joins {}, but gives {}"),
        ),
    ),
    "buffer_view.dim": _query(index="[$index.index]"),
    "buffer_view.rank buffer_view.element_type buffer_view.encoding_type": _query(),
    "buffer_view.buffer": _query(name="buffer"),
    "buffer.length": _query(name="length"),
    "buffer_view.assert": Row(
        STATEFUL,
        Form(
            "<$view : $view.type> message($message.string) shape([$shape]) type($element)"
            " encoding($encoding)$attributes",
            "view element:i32 encoding:i32 *shape:index",
        ),
    ),
    "buffer_view.trace": Row(
        STATEFUL, Form(" $key.string = $views : $views.type$attributes", "*views")
    ),
    "element_type": Row(
        PURE, Form("<$type>$attrs : $result.type", "", "result:i32"), result_names=_element_name
    ),
    "devices.count": Row(
        PURE, Form("$attrs : $count.type", "", "count:index"), result_names="device_count"
    ),
    "devices.get": Row(
        MAY_TRAP,
        Form(" $at$attrs : $device.type", "at:index", "device"),
        result_names=_device_name,
    ),
    "device.resolve": Row(MAY_TRAP, Form(f"{_ON}$attrs : $results.type", "", "*results")),
    "device.query": Row(
        MAY_TRAP,
        Form(
            "<$device : $device.type> key($category.string :: $key.string)"
            " : $ok.type, $value.type[? = $default_value?]$attributes",
            "device",
            "ok:i1 value",
        ),
    ),
    "fence.create": Row(
        STATEFUL,
        Form(
            " device($device : $device.type) flags($flags) : $fence.type$attributes",
            "device",
            "fence",
            flags=_FLAGS,
        ),
        result_names="fence",
    ),
    "fence.join": Row(
        STATEFUL,
        Form(
            " at([$fences]) flags($flags) -> $fence.type$attributes",
            "*fences:!hal.fence",
            "fence",
            flags=_FLAGS,
        ),
        result_names="fence",
    ),
    "fence.query": _query(STATEFUL),
    "fence.signal": Row(STATEFUL, Form("<$fence : $fence.type>$attributes", "fence")),
    "fence.fail": Row(
        STATEFUL, Form("<$fence : $fence.type> status($status)$attributes", "fence status:i32")
    ),
    "fence.await": Row(
        STATEFUL,
        Form(
            " until([$fences]) timeout_millis($timeout) flags($flags) : $status.type$attributes",
            "timeout:i32 *fences:!hal.fence",
            "status:i32",
            flags=_FLAGS,
        ),
        result_names="status",
    ),
    "return": Row(PURE, Form("[? $values : $values.type?]$attrs", "*values"), TERMINATOR),
    "executable": _container("executable_end"),
    "executable.source": _container(
        "executable.source_end",
        "$keyed",
        keyed=iree.PropertyList("", stripped("objects", "#hal.executable.objects")),
    ),
    "executable.variant": _container(
        "executable.variant_end", " target($target)[? objects($objects)?][? sources($sources)?]"
    ),
    "executable_end executable.source_end executable.variant_end": Row(
        PURE, Form("$attrs"), TERMINATOR
    ),
    "executable.condition": Row(
        UNKNOWN,
        Form(
            "$test$type$attributes",
            type=inferred(_parse_condition_type, "function_type"),
            test=iree.ArgumentsAndBody(0, returns=(builtin.i1,)),
        ),
        (IsolatedFromAbove(),),
    ),
    "executable.export": Row(
        UNKNOWN,
        iree.symbol_form(
            "[? ordinal($ordinal.index)?] layout($layout)$test"
            "[? fallback($condition_fallback.ref)?]$count$keyed$attributes$order",
            keyed=iree.PropertyList(
                "workgroup_size source_locs",
                integer("subgroup_size", INDEX),
                integer("workgroup_local_memory", INDEX),
            ),
            test=iree.ArgumentsAndBody(1, "condition", (builtin.i1,)),
            count=iree.ArgumentsAndBody(0, "count"),
            order=inferred(lambda _, parts: parts.regions.reverse()),
        ),
        (IsolatedFromAbove(), SymbolOpInterface()),
    ),
}

_TYPES = "allocator buffer buffer_view device fence"
_ATTRIBUTES = "device.affinity device.promise device.target executable.target"

HAL = TableDialect("hal", [], _ROWS, lambda: opaque_classes("hal", _TYPES, _ATTRIBUTES))
