"""The host-side buffer ops of the `gpu` dialect. The others are read in the generic form."""

from __future__ import annotations

from xdsl.ir import Operation
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import OpTrait

from xdsl_kernelgen.ir.opaque import OpaqueAttr, OpaqueType
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Custom, Property, flag
from xdsl_kernelgen.opdefs.syntax.form import YIELD_FORM, Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.traits.effects import (
    ALLOCATES,
    MAY_TRAP,
    PURE,
    STATEFUL,
    TERMINATOR,
    UNKNOWN,
    EffectsDependOn,
    frees,
    reads,
    writes,
)
from xdsl_kernelgen.standard.common import verify_same_shape

_TOKEN = "!gpu.async.token"
_AFTER, _DONE = f"*after:{_TOKEN}", f"?token:{_TOKEN}"


def _parse_async(parser: Parser, parts: Parts) -> None:
    parts.types["token"] = [OpaqueType(_TOKEN)] if helpers.accept(parser, "async") else []
    if peek(parser) == "[":
        parts.operands["after"] = helpers.parse_operands_in(parser, "[]")


def _print_async(printer: Printer, view: View) -> None:
    printer.print_string(" async" if view["token"] else " " * (not view["after"]))
    if view["after"]:
        printer.print_string(" ")
        helpers.print_values(printer, view["after"], "[]")


def _when_synchronous(*effects: OpTrait) -> EffectsDependOn:
    """An asynchronous op uses its buffers at some later time, so they escape."""

    def choose(op: Operation) -> tuple[OpTrait, ...]:
        return STATEFUL if op.results or facts.parts(op)["after"] else effects

    return EffectsDependOn(choose)


_AXIS = Property(
    "dimension",
    OpaqueAttr,
    lambda parser: OpaqueAttr(f"#gpu<dim {parser.parse_keyword_in(('x', 'y', 'z'))}>"),
    lambda printer, attr: printer.print_string(attr.data[-2]),
)
_ASYNC = Custom(_parse_async, _print_async)

OPS = TableDialect(
    "gpu",
    rows={
        "memcpy": Row(
            _when_synchronous(reads("source"), writes("target")),
            Form(
                "$when $target, $source : $target.type, $source.type$attrs",
                f"{_AFTER} target=memref source=memref",
                _DONE,
                when=_ASYNC,
            ),
            verify=verify_same_shape,
        ),
        "memset": Row(
            _when_synchronous(writes("target")),
            Form(
                "$when $target, $value : $target.type, $value.type$attrs",
                f"{_AFTER} target=memref value",
                _DONE,
                when=_ASYNC,
            ),
        ),
        "alloc": Row(
            ALLOCATES,
            Form(
                "$when[? $shared?] ($sizes)[?[$symbols]?]$attrs : $memref.type",
                f"{_AFTER} *sizes:index *symbols:index",
                f"memref=memref {_DONE}",
                when=_ASYNC,
                shared=flag("hostShared", "host_shared"),
            ),
            result_names="memref asyncToken*",
        ),
        "dealloc": Row(
            _when_synchronous(frees("m")),
            Form("$when $m$attrs : $m.type", f"{_AFTER} m=memref", _DONE, when=_ASYNC),
        ),
        "wait": Row(STATEFUL, Form("$when$attrs", _AFTER, _DONE, when=_ASYNC)),
        "host_register host_unregister": Row(STATEFUL, Form(" $m$attrs : $m.type", "m=memref")),
        "block_dim block_id global_id grid_dim thread_id": Row(
            MAY_TRAP,
            Form("  $axis[? upper_bound $upper_bound.index?]$attrs", "", "id:index", axis=_AXIS),
            result_names=lambda op: [f"{op.name[4:]}_{str(op.properties['dimension'])[-2]}"],
        ),
        "barrier": Row(UNKNOWN, Form("$attrs")),
        "terminator": Row(PURE, Form("$attrs"), TERMINATOR),
        "return yield": Row(PURE, YIELD_FORM, TERMINATOR),
    },
)
