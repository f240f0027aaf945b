"""The `memref` dialect."""

from __future__ import annotations

from typing import Any

from xdsl.dialects import builtin
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.dialects.base import TERMINATOR, OpTable, Row
from xdsl_kernelgen.dialects.effects import (
    ALLOCATES,
    PURE,
    VIEWS,
    Effects,
    Kind,
    memory,
)
from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import element_type
from xdsl_kernelgen.ir.checks import SymbolLookup, require
from xdsl_kernelgen.ir.elements import attribute_type
from xdsl_kernelgen.ir.tokens import parse_elements, print_elements
from xdsl_kernelgen.standard import common
from xdsl_kernelgen.standard.common import conversion, indexed
from xdsl_kernelgen.syntax import affine
from xdsl_kernelgen.syntax import helpers as h
from xdsl_kernelgen.syntax.directives import Body, Custom, Property, enum
from xdsl_kernelgen.syntax.form import SLICE, SLICE_OPERANDS, Form
from xdsl_kernelgen.syntax.parts import Parts, View

ATOMIC_KINDS = """addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu mulf
    muli ori xori""".split()

ALLOC = Form(
    "($sizes)[?[$symbols]?]$attrs : $result.type",
    "*sizes:index *symbols:index",
    "result=ranked_memref",
    "alignment",
)
SUBVIEW = Form(
    f" $source{SLICE}$attrs : $source.type to $result.type",
    f"source=ranked_memref {SLICE_OPERANDS}",
    "result=ranked_memref",
)


def _verify_alloc(op: Operation) -> None:
    common.verify_dynamic_sizes(op.results[0].type, len(ALLOC.view(op)["sizes"]))


def verify_same_shape(op: Operation) -> None:
    """For a copy, whose last two operands are the buffers."""
    a, b = op.operand_types[-2:]
    require(element_type(a) == element_type(b), "needs the same element type on both sides")
    if isinstance(a, MemRefType) and isinstance(b, MemRefType):
        shapes = layouts.known(a.get_shape()), layouts.known(b.get_shape())
        require(layouts.agree(*shapes), "needs the same shape on both sides")


def _verify_cast(op: Operation) -> None:
    source, result = op.operands[0].type, op.results[0].type
    if not layouts.can_cast(source, result):
        raise VerifyException(f"cannot cast {source} to {result}")


def full_subview(op: Operation, source: layouts.Layout) -> layouts.Layout:
    """The layout of the subview `op` over a source of this layout, with no dimension dropped."""
    view = SUBVIEW.view(op)
    lists = [layouts.known(view.ints(f"static_{name}")) for name in ("offsets", "sizes", "strides")]
    require({*map(len, lists)} == {len(source.sizes)}, "needs one entry for each dimension")
    return layouts.subview_layout(source, *lists)


def _verify_subview(op: Operation) -> None:
    source, result = (layouts.layout_of(v.type) for v in (op.operands[0], op.results[0]))
    require(source and result, "needs strided memrefs")
    assert source
    assert result
    full = full_subview(op, source)
    fits = layouts.kept_dimensions(full, result) is not None
    if not fits or not layouts.agree([full.offset], [result.offset]):
        like: Any = op.operands[0].type
        expected = layouts.strided_type(like, full)
        raise VerifyException(f"expected its result to be {expected}, or a rank-reduced version")


def _parse_global(parser: Parser, parts: Parts) -> None:
    type = parts.properties["type"] = parser.parse_type()
    if not isinstance(type, MemRefType):
        parser.raise_error("a global needs a ranked memref type")
    if h.accept(parser, "="):
        tensor = builtin.TensorType(type.element_type, type.shape)
        blank = h.accept(parser, "uninitialized")
        value = builtin.UnitAttr() if blank else parse_elements(parser, tensor)
        parts.properties["initial_value"] = value


def _print_global(printer: Printer, view: View) -> None:
    type = view.attr("type", MemRefType)
    printer.print_attribute(type)
    value = view.op.get_attr_or_prop("initial_value")
    if isinstance(value, builtin.UnitAttr):
        printer.print_string(" = uninitialized")
    elif value is not None:
        tensor = builtin.TensorType(type.element_type, type.shape)
        require(attribute_type(value) == tensor, "has an initial value of another type")
        printer.print_string(" = ")
        print_elements(printer, value)


def _verify_get_global(op: Operation, lookup: SymbolLookup) -> None:
    name: Any = op.get_attr_or_prop("name")
    found = lookup(name)
    require(found and found.name == "memref.global", f"'{name.string_value()}' is not a global")
    assert found is not None
    require(
        found.get_attr_or_prop("type") == op.results[0].type, "has another type than its global"
    )


def _metadata_names(op: Operation) -> list[str | None]:
    rank = (len(op.results) - 2) // 2
    groups = [[name, *[None] * (rank - 1)] for name in ("sizes", "strides") if rank]
    return ["base_buffer", "offset", *(name for group in groups for name in group)]


def _repeat_types(parser: Parser, parts: Parts) -> None:
    parts.types["outputs"] = parts.types["inputs"]


def _boolean(name: str, false: str, true: str) -> Property:
    return Property(
        name,
        builtin.IntegerAttr,
        lambda parser: builtin.BoolAttr.from_bool(parser.parse_keyword_in((false, true)) == true),
        lambda printer, attr: printer.print_string(true if attr.value.data else false),
    )


_PERMUTATION = Property(
    "permutation",
    builtin.AffineMapAttr,
    lambda parser: builtin.AffineMapAttr(affine.parse_map(parser)),
    lambda printer, attr: printer.print_string(affine.map_text(attr.data)),
)
_INDEXED = "memref=ranked_memref *indices:index"
_SIZES_ONLY = Effects(Kind.MAY_TRAP, "-")
_ACCESS = "nontemporal alignment"

OPS = OpTable(
    "memref",
    rows={
        **{
            name: Row(ALLOCATES, ALLOC, verify=_verify_alloc, result_names=name)
            for name in ("alloc", "alloca")
        },
        "dealloc": Row(memory("f"), Form(" $memref$attrs : $memref.type", "memref=memref")),
        "realloc": Row(
            Effects(Kind.STATEFUL),
            Form(
                " $source[?($size)?]$attrs : $source.type to $result.type",
                "source=memref ?size:index",
                "result=memref",
                "alignment",
            ),
        ),
        "load": Row(
            memory("r"),
            Form(" $memref[$indices]$attrs : $memref.type", _INDEXED, "x:element(memref)", _ACCESS),
            verify=indexed(0),
        ),
        "store": Row(
            memory("ew"),
            Form(
                " $x, $memref[$indices]$attrs : $memref.type",
                f"x:element(memref) {_INDEXED}",
                properties=_ACCESS,
            ),
            verify=indexed(1),
        ),
        "copy": Row(
            memory("rw"),
            Form(
                " $source, $target$attrs : $source.type to $target.type",
                "source=memref target=memref",
            ),
            verify=verify_same_shape,
        ),
        "atomic_rmw": Row(
            memory("-m"),
            Form(
                " $kind $x, $memref[$indices]$attrs : ($x.type, $memref.type) -> $result.type",
                f"x {_INDEXED}",
                "result",
                kind=enum("kind", " ".join(ATOMIC_KINDS)),
            ),
            verify=indexed(1),
        ),
        "generic_atomic_rmw": Row(
            memory("m"),
            Form(
                " $memref[$indices] : $memref.type$body$attrs",
                _INDEXED,
                "result:element(memref)",
                regions=1,
            ),
        ),
        "atomic_yield": Row(PURE, Form(" $x$attrs : $x.type", "x"), TERMINATOR),
        "dim": Row(_SIZES_ONLY, common.dim("memref"), result_names="dim"),
        "rank": Row(
            Effects(Kind.PURE, "-"),
            Form(" $memref$attrs : $memref.type", "memref=memref", "result:index"),
        ),
        "global": Row(
            None,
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
        "subview": Row(VIEWS, SUBVIEW, verify=_verify_subview, result_names="subview"),
        "cast": Row(VIEWS, conversion("memref"), verify=_verify_cast, result_names="cast"),
        "memory_space_cast": Row(VIEWS, conversion("memref"), result_names="memspacecast"),
        "collapse_shape": Row(
            VIEWS,
            common.collapse_shape("ranked_memref"),
            verify=common.verify_reshape,
            result_names="collapse_shape",
        ),
        "expand_shape": Row(
            VIEWS,
            common.expand_shape("ranked_memref"),
            verify=common.verify_reshape,
            result_names="expand_shape",
        ),
        "reinterpret_cast": Row(
            VIEWS,
            Form(
                " $source to offset: $offsets.mixed, sizes: $sizes.mixed, strides: $strides.mixed"
                "$attrs : $source.type to $result.type",
                f"source=memref {SLICE_OPERANDS}",
                "result=ranked_memref",
            ),
            result_names="reinterpret_cast",
        ),
        "view": Row(
            VIEWS,
            Form(
                " $source[$shift][$sizes]$attrs : $source.type to $result.type",
                "source=ranked_memref shift:index *sizes:index",
                "result=ranked_memref",
            ),
            verify=lambda op: common.verify_dynamic_sizes(op.results[0].type, len(op.operands) - 2),
            result_names="view",
        ),
        "reshape": Row(
            memory("vr"),
            Form(" $source($shape)$attrs : $signature", "source=memref shape=memref", "r=memref"),
            result_names="reshape",
        ),
        "transpose": Row(
            VIEWS,
            Form(
                " $source $permutation$attrs : $source.type to $result.type",
                "source=ranked_memref",
                "result=ranked_memref",
                permutation=_PERMUTATION,
            ),
            result_names="transpose",
        ),
        "assume_alignment": Row(
            Effects(Kind.MAY_TRAP, "v"),
            # Before MLIR 21 it had no result; that spelling needs the generic form.
            Form(" $memref, $alignment.i32$attrs : $memref.type", "memref=memref", "r:memref"),
            result_names="assume_align",
            checks_syntax=False,
        ),
        "extract_strided_metadata": Row(
            VIEWS,
            Form(" $source : $source.type -> $results.type$attrs", "source=memref", "*results"),
            verify=lambda op: require(len(op.results) > 1, "needs a base buffer and an offset"),
            result_names=_metadata_names,
        ),
        "extract_aligned_pointer_as_index": Row(
            PURE,
            Form(" $source : $source.type -> $result.type$attrs", "source=memref", "result"),
            result_names="intptr",
        ),
        "alloca_scope": Row(
            PURE,
            Form(
                " [? -> ($results.type)?]$scope$attrs",
                results="*results",
                regions=1,
                scope=Body(terminator="memref.alloca_scope.return"),
            ),
        ),
        "distinct_objects": Row(
            None,
            Form(
                " $inputs$attrs : $inputs.type$infer",
                "*inputs=memref",
                "*outputs",
                infer=Custom(_repeat_types, lambda printer, view: None),
            ),
            verify=lambda op: require(op.result_types == op.operand_types, "changes a type"),
        ),
        "prefetch": Row(
            memory("r"),
            Form(
                " $memref[$indices], $isWrite, locality<$localityHint.i32>, $isDataCache$attrs"
                " : $memref.type",
                _INDEXED,
                isWrite=_boolean("isWrite", "read", "write"),
                isDataCache=_boolean("isDataCache", "instr", "data"),
            ),
        ),
        "alloca_scope.return": common.YIELD,
    },
)
