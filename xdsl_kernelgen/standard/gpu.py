"""The host-side buffer ops of the `gpu` dialect. The others are read in the generic form."""

from xdsl.ir import Operation
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import OpTrait

from xdsl_kernelgen.ir.opaque import OpaqueAttr, OpaqueType
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Custom
from xdsl_kernelgen.opdefs.syntax.form import Form, yield_form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.syntax.properties import Property, flag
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
_AFTER, _DONE = f"*asyncDependencies:{_TOKEN}", f"?token:{_TOKEN}"


def _parse_async(parser: Parser, parts: Parts) -> None:
    parts.types["token"] = [OpaqueType(_TOKEN)] if helpers.accept(parser, "async") else []
    if peek(parser) == "[":
        parts.operands["asyncDependencies"] = helpers.parse_operands_in(parser, "[]")


def _print_async(printer: Printer, view: View) -> None:
    dependencies = view["asyncDependencies"]
    if view["token"]:
        printer.print_string(" async")
    if dependencies or not view["token"]:  # MLIR prints this space even if nothing follows.
        printer.print_string(" ")
    if dependencies:
        helpers.emit(printer, "[", dependencies, "]")


def _when_synchronous(*effects: OpTrait) -> EffectsDependOn:
    """An asynchronous op uses its buffers at some later time, so they escape."""

    def choose(op: Operation) -> tuple[OpTrait, ...]:
        return STATEFUL if op.results or facts.parts(op)["asyncDependencies"] else effects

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
            _when_synchronous(reads("src"), writes("dst")),
            Form(
                "$when $dst, $src : $dst.type, $src.type$attrs",
                f"{_AFTER} dst=memref src=memref",
                _DONE,
                when=_ASYNC,
            ),
            verify=verify_same_shape,
        ),
        "memset": Row(
            _when_synchronous(writes("dst")),
            Form(
                "$when $dst, $value : $dst.type, $value.type$attrs",
                f"{_AFTER} dst=memref value",
                _DONE,
                when=_ASYNC,
            ),
        ),
        "alloc": Row(
            ALLOCATES,
            Form(
                "$when[? $shared?] ($dynamicSizes)[?[$symbolOperands]?]$attrs : $memref.type",
                f"{_AFTER} *dynamicSizes:index *symbolOperands:index",
                f"memref=memref {_DONE}",
                when=_ASYNC,
                shared=flag("hostShared", "host_shared"),
            ),
            result_names="memref asyncToken*",
        ),
        "dealloc": Row(
            _when_synchronous(frees("buffer")),
            Form(
                "$when $buffer$attrs : $buffer.type", f"{_AFTER} buffer=memref", _DONE, when=_ASYNC
            ),
        ),
        "wait": Row(STATEFUL, Form("$when$attrs", _AFTER, _DONE, when=_ASYNC)),
        "host_register host_unregister": Row(
            STATEFUL, Form(" $value$attrs : $value.type", "value=memref")
        ),
        "block_dim block_id global_id grid_dim thread_id": Row(
            MAY_TRAP,
            Form("  $axis[? upper_bound $upper_bound.index?]$attrs", "", "id:index", axis=_AXIS),
            result_names=lambda op: [f"{op.name[4:]}_{str(op.properties['dimension'])[-2]}"],
        ),
        "barrier": Row(UNKNOWN, Form("$attrs")),
        "terminator": Row(PURE, Form("$attrs"), TERMINATOR),
        "return": Row(PURE, yield_form("args"), TERMINATOR),
        "yield": Row(PURE, yield_form("values"), TERMINATOR),
    },
)
