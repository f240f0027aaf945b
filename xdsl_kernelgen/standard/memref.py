"""The `memref` dialect."""

from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.dialects import builtin
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.checks import SymbolLookup, require
from xdsl_kernelgen.ir.elements import attribute_type
from xdsl_kernelgen.ir.tokens import parse_elements, print_elements
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Arrow, Body, Custom, SameTypes
from xdsl_kernelgen.opdefs.syntax.form import SLICE, SLICE_OPERANDS, Form, yield_form
from xdsl_kernelgen.opdefs.syntax.parts import Group, Parts, View
from xdsl_kernelgen.opdefs.syntax.properties import Property, enum
from xdsl_kernelgen.opdefs.traits.buffers import AnyLayout, Copies, IsView, SeesAddress
from xdsl_kernelgen.opdefs.traits.effects import (
    ALLOCATES,
    MAY_TRAP,
    PURE,
    TERMINATOR,
    UNKNOWN,
    frees,
    inspects,
    reads,
    updates,
    writes,
)
from xdsl_kernelgen.opdefs.traits.regions import RunsOnce
from xdsl_kernelgen.standard import common
from xdsl_kernelgen.standard.common import ATOMIC_KINDS, conversion, indexed, verify_same_shape
from xdsl_kernelgen.standard.memref_ops import GenericAtomicRMWOp, ReallocOp, ReshapeOp, TransposeOp

_ALLOC = Form(
    "($dynamic_sizes)[?[$symbol_operands]?]$attrs : $result.type",
    "*dynamic_sizes:index *symbol_operands:index",
    "result=ranked_memref",
    "alignment",
)
_SUBVIEW = Form(
    f" $source{SLICE}$attrs : $source.type to $result.type",
    f"source=ranked_memref {SLICE_OPERANDS}",
    "result=ranked_memref",
)


def _verify_alloc(op: Operation) -> None:
    common.verify_dynamic_sizes(op.results[0].type, len(_ALLOC.view(op)["dynamic_sizes"]))


def _verify_cast(op: Operation) -> None:
    source, result = op.operands[0].type, op.results[0].type
    if not layouts.can_cast(source, result):
        raise VerifyException(f"cannot cast {source} to {result}")


def full_subview(op: Operation, source: layouts.Layout) -> layouts.Layout:
    """The layout of the subview `op` over a source of this layout, with no dimension dropped."""
    view = _SUBVIEW.view(op)
    lists = [layouts.known(view.ints(f"static_{name}")) for name in ("offsets", "sizes", "strides")]
    require({*map(len, lists)} == {len(source.sizes)}, "needs one entry for each dimension")
    return layouts.subview_layout(source, *lists)


def _verify_subview(op: Operation) -> None:
    source, result = (layouts.layout_of(v.type) for v in (op.operands[0], op.results[0]))
    if source is None or result is None:
        raise VerifyException("needs strided memrefs")
    full = full_subview(op, source)
    fits = layouts.kept_dimensions(full, result) is not None
    if not fits or not layouts.agree([full.offset], [result.offset]):
        like: Any = op.operands[0].type
        expected = layouts.strided_type(like, full)
        raise VerifyException(f"expected its result to be {expected}, or a rank-reduced version")


def _parse_global(parser: Parser, parts: Parts) -> None:
    typ = parts.properties["type"] = parser.parse_type()
    if not isinstance(typ, MemRefType):
        parser.raise_error("a global needs a ranked memref type")
    if helpers.accept(parser, "="):
        tensor = builtin.TensorType(typ.element_type, typ.shape)
        blank = helpers.accept(parser, "uninitialized")
        value = builtin.UnitAttr() if blank else parse_elements(parser, tensor)
        parts.properties["initial_value"] = value


def _print_global(printer: Printer, view: View) -> None:
    typ = view.attr("type", MemRefType)
    printer.print_attribute(typ)
    value = view.op.get_attr_or_prop("initial_value")
    if isinstance(value, builtin.UnitAttr):
        printer.print_string(" = uninitialized")
    elif value is not None:
        tensor = builtin.TensorType(typ.element_type, typ.shape)
        require(attribute_type(value) == tensor, "has an initial value of another type")
        printer.print_string(" = ")
        print_elements(printer, value)


def _verify_get_global(op: Operation, lookup: SymbolLookup) -> None:
    name: Any = op.get_attr_or_prop("name")
    found = lookup(name)
    if found is None or found.name != "memref.global":
        raise VerifyException(f"'{name.string_value()}' is not a global")
    declared = found.get_attr_or_prop("type")
    require(declared == op.results[0].type, "has another type than its global")


def _boolean(name: str, false: str, true: str) -> Property:
    return Property(
        name,
        builtin.IntegerAttr,
        lambda parser: builtin.BoolAttr.from_bool(parser.parse_keyword_in((false, true)) == true),
        lambda printer, attr: printer.print_string(true if attr.value.data else false),
    )


class _AssumeAlignment(Form):
    """Before MLIR 21 it had no result. That spelling needs the generic form."""

    def check(self, op: Operation) -> None:
        require(len(op.operands) == 1, "needs one operand")

    def parts(self, op: Operation) -> Mapping[str, Sequence[SSAValue]]:
        return {"memref": op.operands}


def _metadata_names(op: Operation) -> list[str | None]:
    rank = (len(op.results) - 2) // 2
    if rank == 0:
        return ["base_buffer", "offset"]
    rest = [None] * (rank - 1)  # These continue the group, as in `%sizes:2`.
    return ["base_buffer", "offset", "sizes", *rest, "strides", *rest]


_VIEWS = (*PURE, inspects("source"), IsView())
_RESHAPES = (*PURE, inspects("src"), IsView())
_INDEXED = "memref=ranked_memref *indices:index"
_ACCESS = "nontemporal alignment"

OPS = TableDialect(
    "memref",
    [GenericAtomicRMWOp, ReallocOp, ReshapeOp, TransposeOp],
    {
        "alloc": Row(ALLOCATES, _ALLOC, verify=_verify_alloc, result_names="alloc"),
        "alloca": Row(ALLOCATES, _ALLOC, verify=_verify_alloc, result_names="alloca"),
        "dealloc": Row(frees("memref"), Form(" $memref$attrs : $memref.type", "memref=memref")),
        "load": Row(
            reads("memref"),
            Form(
                " $memref[$indices]$attrs : $memref.type",
                _INDEXED,
                "result:element(memref)",
                _ACCESS,
            ),
            (AnyLayout(),),
            indexed(0),
        ),
        "store": Row(
            writes("memref"),
            Form(
                " $value, $memref[$indices]$attrs : $memref.type",
                f"value:element(memref) {_INDEXED}",
                properties=_ACCESS,
            ),
            (AnyLayout(),),
            indexed(1),
        ),
        "copy": Row(
            (reads("source"), writes("destination")),
            Form(
                " $source, $destination$attrs : $source.type to $destination.type",
                "source=memref destination=memref",
            ),
            (AnyLayout(), Copies()),
            verify_same_shape,
        ),
        "atomic_rmw": Row(
            updates("memref"),
            Form(
                " $kind $value, $memref[$indices]$attrs"
                " : ($value.type, $memref.type) -> $result.type",
                f"value {_INDEXED}",
                "result",
                kind=enum("kind", " ".join(ATOMIC_KINDS)),
            ),
            (AnyLayout(),),
            indexed(1),
        ),
        "atomic_yield": Row(PURE, Form(" $value$attrs : $value.type", "value"), TERMINATOR),
        "prefetch": Row(
            reads("memref"),
            Form(
                " $memref[$indices], $write, locality<$localityHint.i32>, $data$attrs"
                " : $memref.type",
                _INDEXED,
                write=_boolean("isWrite", "read", "write"),
                data=_boolean("isDataCache", "instr", "data"),
            ),
        ),
        "distinct_objects": Row(
            UNKNOWN,
            Form(
                " $inputs$attrs : $inputs.type$same",
                "*inputs=memref",
                "*results",
                same=SameTypes("inputs", "changes a type"),
            ),
        ),
        "dim": Row(
            (*MAY_TRAP, inspects("source")),
            Form(
                "$attrs $source, $index : $source.type", "source=memref index:index", "result:index"
            ),
            (AnyLayout(),),
            result_names="dim",
        ),
        "rank": Row(
            (*PURE, inspects("source")),
            Form(" $source$attrs : $source.type", "source=memref", "result:index"),
            (AnyLayout(),),
        ),
        "global": Row(
            UNKNOWN,
            Form(
                "[? $sym_visibility.string?][? $constant.flag?] $sym_name.symbol : $value$attrs",
                properties="alignment",
                value=Custom(_parse_global, _print_global, "type initial_value"),
            ),
        ),
        "get_global": Row(
            PURE,
            Form(" $name.ref : $result.type$attrs", results="result=ranked_memref"),
            verify_symbols=_verify_get_global,
        ),
        "subview": Row(_VIEWS, _SUBVIEW, verify=_verify_subview, result_names="subview"),
        "cast": Row(_VIEWS, conversion("memref"), verify=_verify_cast, result_names="cast"),
        "memory_space_cast": Row(_VIEWS, conversion("memref"), result_names="memspacecast"),
        "collapse_shape": common.reshape(_RESHAPES, "ranked_memref", "collapse_shape"),
        "expand_shape": common.reshape(_RESHAPES, "ranked_memref", "expand_shape", "output_shape"),
        "reinterpret_cast": Row(
            _VIEWS,
            Form(
                " $source to offset: $offsets.mixed, sizes: $sizes.mixed, strides: $strides.mixed"
                "$attrs : $source.type to $result.type",
                f"source=memref {SLICE_OPERANDS}",
                "result=ranked_memref",
            ),
            result_names="reinterpret_cast",
        ),
        "view": Row(
            _VIEWS,
            Form(
                " $source[$byte_shift][$sizes]$attrs : $source.type to $result.type",
                "source=ranked_memref byte_shift:index *sizes:index",
                "result=ranked_memref",
            ),
            verify=lambda op: common.verify_dynamic_sizes(op.results[0].type, len(op.operands) - 2),
            result_names="view",
        ),
        "assume_alignment": Row(
            (*MAY_TRAP, inspects("memref"), IsView()),
            _AssumeAlignment(
                " $memref, $alignment.i32$attrs : $memref.type", "memref=memref", "r:memref"
            ),
            result_names="assume_align",
        ),
        "extract_strided_metadata": Row(
            _VIEWS,
            Form(" $source : $source.type -> $results.type$attrs", "source=memref", "*results"),
            verify=lambda op: require(len(op.results) > 1, "needs a base buffer and an offset"),
            result_names=_metadata_names,
        ),
        "extract_aligned_pointer_as_index": Row(
            PURE,
            Form(" $source : $source.type -> $result.type$attrs", "source=memref", "result"),
            (SeesAddress(),),
            result_names="intptr",
        ),
        "alloca_scope": Row(
            PURE,
            Form(
                " $types$scope$attrs",
                results="*results",
                types=Arrow(Group.declared("*results"), parens=True),
                scope=Body(terminator="memref.alloca_scope.return"),
            ),
            (RunsOnce(),),
        ),
        "alloca_scope.return": common.YIELD._replace(syntax=yield_form("ops")),
    },
)
