"""The `vector` dialect, as far as bufferized programs use it."""

from typing import Any

from xdsl.dialects import builtin
from xdsl.ir import Attribute
from xdsl.ir.affine import AffineDimExpr, AffineMap
from xdsl.parser import Parser
from xdsl.printer import Printer

from xdsl_kernelgen.ir.attributes import TENSORS, element_type
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.ir.opaque import OpaqueAttr
from xdsl_kernelgen.ir.tokens import print_inline
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import BlockBody, Custom, inferred
from xdsl_kernelgen.opdefs.syntax.form import YIELD_FORM, Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.syntax.properties import stripped
from xdsl_kernelgen.opdefs.traits.buffers import Prints, Reach, VectorAccess
from xdsl_kernelgen.opdefs.traits.effects import MAY_TRAP, PURE, STATEFUL, TERMINATOR, reads, writes
from xdsl_kernelgen.opdefs.traits.regions import RunsRegions
from xdsl_kernelgen.standard.arith import with_fastmath
from xdsl_kernelgen.standard.common import conversion

_KIND = stripped("kind", "#vector.kind")
_ADD = OpaqueAttr("#vector.kind<add>")
_ITERATOR = "#vector.iterator_type<{}>"


def _transfer_defaults(source: Any, vector: Any) -> dict[str, Attribute]:
    """The trailing dimensions of `source`, none of them known to be in bounds."""
    element = source.element_type
    inner = element.get_num_dims() if isinstance(element, builtin.VectorType) else 0
    rank, count = source.get_num_dims(), vector.get_num_dims() - inner
    dims = tuple(map(AffineDimExpr, range(max(rank - count, 0), rank)))
    return {
        "permutation_map": builtin.AffineMapAttr(AffineMap(rank, 0, dims)),
        "in_bounds": builtin.ArrayAttr([builtin.BoolAttr.from_bool(False)] * count),
    }


def _mask_type(vector: Any, permutation: Any) -> Attribute:
    """The vector's dimensions in the order of the source's, without the broadcast ones."""
    results = enumerate(permutation.data.results)
    order = sorted((r.position, i) for i, r in results if isinstance(r, AffineDimExpr))
    shape, scalable = vector.get_shape(), vector.scalable_dims.data
    flags = builtin.ArrayAttr(scalable[i] for _, i in order) if order else None
    return builtin.VectorType(builtin.i1, [shape[i] for _, i in order] or [1], flags)


def _transfer(first: str, second: str) -> Custom:
    """The attributes and the types of a transfer, which shows the types of these two groups."""

    def parse(parser: Parser, parts: Parts) -> None:
        parts.attributes.update(parser.parse_optional_attr_dict())
        for word, group in ((":", first), (",", second)):
            helpers.expect(parser, word)
            parts.types[group] = [parser.parse_type()]
        [source], [vector] = parts.types["source"], parts.types["vector"]
        if not isinstance(source, builtin.ShapedType) or not isinstance(vector, builtin.VectorType):
            parser.raise_error("expected a ranked memref or tensor, and a vector")
        parts.attributes = _transfer_defaults(source, vector) | parts.attributes
        if parts.operands.get("mask"):
            parts.types["mask"] = [_mask_type(vector, parts.attributes["permutation_map"])]
        parts.types["result"] = [source] if isinstance(source, TENSORS) else []

    def write(printer: Printer, view: View) -> None:
        [source], [vector] = view.types("source"), view.types("vector")
        require(isinstance(source, builtin.ShapedType), "needs a ranked source")
        defaults = _transfer_defaults(source, vector)
        printer.print_op_attributes({k: v for k, v in view.extra.items() if defaults.get(k) != v})
        printer.print_string(" : ")
        printer.print_list(view.types(first) + view.types(second), printer.print_attribute)

    return Custom(parse, write)


_CONTRACTION = ("indexing_maps", "iterator_types", "kind")


def _parse_contraction(parser: Parser, parts: Parts) -> None:
    start, traits = parser.pos, parser.parse_attribute()
    if not isinstance(traits, builtin.DictionaryAttr) or "iterator_types" not in traits.data:
        parser.raise_error("expected a dictionary with 'iterator_types'", start)
    names: Any = traits.data["iterator_types"]
    iterators = [
        OpaqueAttr(_ITERATOR.format(n.data)) if isinstance(n, builtin.StringAttr) else n
        for n in names
    ]
    parts.attributes.update(traits.data, iterator_types=builtin.ArrayAttr(iterators))


def _print_contraction(printer: Printer, view: View) -> None:
    traits = {name: view.attr(name, Attribute) for name in _CONTRACTION}
    iterators = view.attr("iterator_types", builtin.ArrayAttr)
    names = (str(iterator).partition("<")[2][:-1] for iterator in iterators)
    printer.print_attr_dict(
        traits | {"iterator_types": builtin.ArrayAttr(map(builtin.StringAttr, names))}
    )


def _parse_outer_product(parser: Parser, parts: Parts) -> None:
    lhs: Any = parts.types["lhs"][0]
    rhs: Any = parts.types["rhs"][0]
    vectors = [lhs, rhs] if isinstance(rhs, builtin.VectorType) else [lhs]
    scalable = builtin.ArrayAttr(vector.scalable_dims.data[0] for vector in vectors)
    shape = [vector.get_shape()[0] for vector in vectors]
    parts.types["result"] = [builtin.VectorType(element_type(lhs), shape, scalable)]


def _parse_masked(parser: Parser, parts: Parts) -> None:
    BlockBody().parse(parser, parts)
    block = parts.regions[0].blocks[0]
    if (last := block.last_op) is None or last.name != "vector.yield":
        block.add_op(build(facts.op_class("vector.yield"), last.results if last else ()))


def _print_masked(printer: Printer, view: View) -> None:
    ops = list(helpers.entry_block(view.op.regions[0]).ops)
    require(len(ops) == 2, "must mask one op")
    masked, end = ops
    passes_on = tuple(end.operands) == tuple(masked.results)
    require(end.name == "vector.yield" and passes_on, "must mask one op")
    require(not end.attributes, "has attributes on its 'vector.yield'")
    printer.print_string(" ")
    print_inline(printer, view.op.regions[0])


def _parse_elements(parser: Parser, parts: Parts) -> None:
    typ = parts.types["v"][0]
    if not isinstance(typ, builtin.VectorType) or typ.element_count() > 1 << 16:
        parser.raise_error("expected a vector of at most 65536 elements")
    parts.types["xs"] = [typ.element_type] * typ.element_count()


_IN_BOUNDS = (VectorAccess(Reach.IN_BOUNDS),)
_CONSECUTIVE = (VectorAccess(Reach.CONSECUTIVE),)
_ANYWHERE = (VectorAccess(Reach.ANYWHERE),)
_ACCESS = "nontemporal alignment"
_BASE = "base=ranked_memref *indices:index"
_PUNCTUATION = "#vector.punctuation"

OPS = TableDialect(
    "vector",
    rows={
        "load": Row(
            reads("base"),
            Form(
                " $base[$indices]$attrs : $base.type, $result.type", _BASE, "result=vector", _ACCESS
            ),
            _CONSECUTIVE,
        ),
        "store": Row(
            writes("base"),
            Form(
                " $vector, $base[$indices]$attrs : $base.type, $vector.type",
                f"vector=vector {_BASE}",
                "",
                _ACCESS,
            ),
            _CONSECUTIVE,
        ),
        "maskedload expandload": Row(
            reads("base"),
            Form(
                " $base[$indices], $mask, $pass_thru$attrs"
                " : $base.type, $mask.type, $pass_thru.type into $result.type",
                f"{_BASE} mask pass_thru",
                "result",
                "alignment",
            ),
            _CONSECUTIVE,
        ),
        "maskedstore compressstore": Row(
            writes("base"),
            Form(
                " $base[$indices], $mask, $value_to_store$attrs"
                " : $base.type, $mask.type, $value_to_store.type",
                f"{_BASE} mask value_to_store",
                properties="alignment",
            ),
            _CONSECUTIVE,
        ),
        "gather": Row(
            reads("base"),
            Form(
                " $base[$indices] [$lanes], $mask, $pass_thru$attrs"
                " : $base.type, $lanes.type, $mask.type, $pass_thru.type into $result.type",
                "base *indices:index lanes mask pass_thru",
                "result",
                "alignment",
            ),
            _ANYWHERE,
        ),
        "scatter": Row(
            writes("base"),
            Form(
                " $base[$indices] [$lanes], $mask, $v$attrs"
                " : $base.type, $lanes.type, $mask.type, $v.type[? -> $result.type?]",
                "base *indices:index lanes mask v",
                "?result",
                "alignment",
            ),
            _ANYWHERE,
        ),
        "transfer_read": Row(
            reads("source"),
            Form(
                " $source[$indices], $padding[?, $mask?]$rest",
                "source *indices:index padding:element(source) ?mask",
                "vector=vector",
                "permutation_map in_bounds",
                rest=_transfer("source", "vector"),
            ),
            _IN_BOUNDS,
        ),
        "transfer_write": Row(
            writes("source"),
            Form(
                " $vector, $source[$indices][?, $mask?]$rest",
                "vector=vector source *indices:index ?mask",
                "?result",
                "permutation_map in_bounds",
                rest=_transfer("vector", "source"),
            ),
            _IN_BOUNDS,
        ),
        "type_cast": Row(PURE, conversion("memref")),
        "print": Row(
            STATEFUL,
            Form(
                "[? $source : $source.type?][? str $stringLiteral.string?]"
                "[? punctuation $end?]$attrs",
                "?source",
                end=stripped("punctuation", _PUNCTUATION, "<newline>"),
            ),
            (Prints(),),
        ),
        "reduction": Row(
            PURE,
            with_fastmath(
                "$kind, $vector[?, $acc?]",
                "$vector.type into $dest.type",
                "vector=vector ?acc:dest",
                "dest",
                kind=_KIND,
            ),
        ),
        "multi_reduction": Row(
            PURE,
            Form(
                " $kind, $v, $acc$attrs $reduction_dims.array : $v.type to $x.type",
                "v=vector acc:x",
                "x",
                kind=_KIND,
            ),
        ),
        "contract": Row(
            PURE,
            Form(
                " $traits $lhs, $rhs, $acc$attrs : $lhs.type, $rhs.type into $result.type",
                "lhs rhs acc:result",
                "result",
                defaults={"kind": _ADD},
                traits=Custom(_parse_contraction, _print_contraction, " ".join(_CONTRACTION)),
            ),
        ),
        "outerproduct": Row(
            PURE,
            Form(
                " $lhs, $rhs[?, $acc?]$attrs : $lhs.type, $rhs.type$infer",
                "lhs=vector rhs ?acc:result",
                "result",
                "kind",
                infer=inferred(_parse_outer_product),
            ),
        ),
        "bitcast broadcast shape_cast": Row(PURE, conversion()),
        "splat": Row(PURE, Form(" $x$attrs : $v.type", "x:element(v)", "v=vector")),
        "fma": Row(
            PURE,
            Form(" $lhs, $rhs, $acc$attrs : $lhs.type", "lhs=vector rhs:lhs acc:lhs", "result:lhs"),
        ),
        "extract": Row(
            MAY_TRAP,
            Form(
                " $vector$dynamic_position.mixed$attrs : $result.type from $vector.type",
                "vector *dynamic_position:index",
                "result",
            ),
        ),
        "insert": Row(
            MAY_TRAP,
            Form(
                " $source, $dest $dynamic_position.mixed$attrs : $source.type into $dest.type",
                "source dest *dynamic_position:index",
                "result:dest",
            ),
        ),
        "extract_strided_slice": Row(
            PURE,
            Form(" $v$attrs : $v.type to $part.type", "v", "part", "offsets sizes strides"),
        ),
        "insert_strided_slice": Row(
            PURE,
            Form(" $part, $v$attrs : $part.type into $v.type", "part v", "r:v", "offsets strides"),
        ),
        "transpose": Row(
            PURE, Form(" $v, $permutation.array$attrs : $v.type to $r.type", "v", "r")
        ),
        "from_elements": Row(PURE, Form(" $xs$attrs : $v.type", "*xs:element(v)", "v=vector")),
        "create_mask": Row(
            PURE, Form(" $mask_dim_sizes$attrs : $v.type", "*mask_dim_sizes:index", "v=vector")
        ),
        "constant_mask": Row(PURE, Form(" $mask_dim_sizes.array$attrs : $v.type", "", "v=vector")),
        "mask": Row(
            PURE,
            Form(
                " $mask[?, $rest?]$masked$attrs : $mask.type$results.arrow",
                "mask=vector ?rest:results",
                "*results",
                masked=Custom(_parse_masked, _print_masked, regions=1),
            ),
            (RunsRegions(),),
        ),
        "to_elements": Row(
            PURE,
            Form(
                " $v$attrs : $v.type$infer",
                "v=vector",
                "*xs:element(v)",
                infer=inferred(_parse_elements),
            ),
        ),
        "interleave": Row(PURE, Form(" $a, $b$attrs : $a.type -> $r.type", "a b:a", "r")),
        "deinterleave": Row(
            PURE, Form(" $v$attrs : $v.type -> $a.type", "v", "a b:a"), result_names="res1 res2"
        ),
        "scan": Row(
            PURE,
            Form(
                " $kind, $v, $start$attrs : $v.type, $start.type",
                "v start",
                "dest:v total:start",
                "reduction_dim inclusive",
                kind=_KIND,
            ),
            result_names="dest accumulated_value",
        ),
        "step": Row(PURE, Form("$attrs : $v.type", "", "v=vector")),
        "vscale": Row(PURE, Form("$attrs", "", "result:index"), result_names="vscale"),
        "yield": Row(PURE, YIELD_FORM, TERMINATOR),
    },
)
