"""The `affine` dialect."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise

from xdsl.dialects import builtin
from xdsl.dialects.builtin import AffineMapAttr, AffineSetAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineConstantExpr, AffineDimExpr, AffineExpr, AffineMap, AffineSymExpr
from xdsl.parser import Parser
from xdsl.printer import Printer

from xdsl_kernelgen.ir.attributes import INDEX
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers as h
from xdsl_kernelgen.opdefs.syntax.affine import ValueExprParser, expr_text
from xdsl_kernelgen.opdefs.syntax.directives import Custom, Mixed
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Group, Parts, View
from xdsl_kernelgen.opdefs.traits.buffers import AnyLayout, Reach, VectorAccess
from xdsl_kernelgen.opdefs.traits.effects import MAY_TRAP, PURE, reads, writes
from xdsl_kernelgen.opdefs.traits.regions import FOR, Branches, Parallel
from xdsl_kernelgen.standard import scf
from xdsl_kernelgen.standard.common import ATOMIC_KINDS, CARRIES, CHOOSES, YIELD

_YIELD = "affine.yield"
_SYMBOL = AffineMap(0, 1, (AffineSymExpr(0),))


def _applied(name: str, group: str, kind: type[AffineMapAttr | AffineSetAttr]) -> Custom:
    """`#map(%d)[%s]`."""

    def parse(parser: Parser, parts: Parts) -> None:
        start, attr = parser.pos, parser.parse_attribute()
        dims = h.parse_operands_in(parser, "()")
        symbols = h.parse_operands_in(parser, "[]") if peek(parser) == "[" else []
        counts = (len(dims), len(symbols))
        if not isinstance(attr, kind) or (attr.data.num_dims, attr.data.num_symbols) != counts:
            parser.raise_error("expected an affine map or set that takes these operands", start)
        parts.properties[name], parts.operands[group] = attr, dims + symbols

    def print(printer: Printer, view: View) -> None:
        attr, values = view.attr(name, kind), view[group]
        dims = attr.data.num_dims
        require(len(values) == dims + attr.data.num_symbols, "has the wrong number of operands")
        printer.print_attribute(attr)
        h.print_values(printer, values[:dims], "()")
        if values[dims:]:
            h.print_values(printer, values[dims:], "[]")

    return Custom(parse, print, name)


def _print_exprs(
    printer: Printer, map: AffineMap, exprs: Sequence[AffineExpr], values: Sequence[SSAValue]
) -> None:
    require(len(values) == map.num_dims + map.num_symbols, "has the wrong number of operands")

    def leaf(expr: AffineExpr) -> str:
        if isinstance(expr, AffineDimExpr):
            return f"\0{expr.position}\0"
        assert isinstance(expr, AffineSymExpr)
        return f"symbol(\0{map.num_dims + expr.position}\0)"

    for i, piece in enumerate(", ".join(expr_text(expr, leaf) for expr in exprs).split("\0")):
        if i % 2:
            printer.print_ssa_value(values[int(piece)])
        else:
            printer.print_string(piece)


def _parse_subscripts(parser: Parser, parts: Parts) -> None:
    exprs = ValueExprParser(parser)
    results = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, exprs.sum)
    map, parts.operands["indices"] = exprs.finish(results)
    parts.properties["map"] = AffineMapAttr(map)


def _print_subscripts(printer: Printer, view: View) -> None:
    map = view.attr("map", AffineMapAttr).data
    with printer.in_square_brackets():
        _print_exprs(printer, map, map.results, view["indices"])


def _parse_bound(parser: Parser, parts: Parts, side: str) -> None:
    h.accept(parser, "max" if side == "lower" else "min")
    if (operand := parser.parse_optional_unresolved_operand()) is not None:
        parts.operands[side], map = [operand], _SYMBOL
    elif (value := parser.parse_optional_integer(allow_boolean=False)) is not None:
        map = AffineMap.constant_map(value)
    else:
        return _applied(f"{side}BoundMap", side, AffineMapAttr).parse(parser, parts)
    parts.properties[f"{side}BoundMap"] = AffineMapAttr(map)
    return None


def _print_bound(printer: Printer, view: View, side: str) -> None:
    map = view.attr(f"{side}BoundMap", AffineMapAttr).data
    if map == _SYMBOL:
        h.print_values(printer, view[side])
    elif not view[side] and [type(result) for result in map.results] == [AffineConstantExpr]:
        printer.print_string(str(map.results[0]))
    else:
        printer.print_string("" if len(map.results) == 1 else "max " if side == "lower" else "min ")
        _applied(f"{side}BoundMap", side, AffineMapAttr).print(printer, view)


def _parse_for(parser: Parser, parts: Parts) -> None:
    counter = h.parse_argument(parser, INDEX)
    for word, side in (("=", "lower"), ("to", "upper")):
        h.expect(parser, word)
        _parse_bound(parser, parts, side)
    step = h.parse_int(parser) if h.accept(parser, "step") else 1
    parts.properties["step"] = builtin.IntegerAttr(step, INDEX)
    carried = scf.parse_carried(parser, parts, "iter_args")
    parts.regions.append(h.parse_body(parser, [counter, *carried], _YIELD))


def _print_for(printer: Printer, view: View) -> None:
    scf.verify_carried(view.op, view["inits"])
    printer.print_ssa_value(counter := view.op.regions[0].block.args[0])
    h.print_location(printer, counter)
    for word, side in (("=", "lower"), ("to", "upper")):
        printer.print_string(f" {word} ")
        _print_bound(printer, view, side)
    if (step := view.attr("step", builtin.IntegerAttr).value.data) != 1:
        printer.print_string(f" step {step}")
    scf.print_carried(printer, view, "iter_args")
    h.print_body(printer, view.op.regions[0], _YIELD)


def _verify_for(op: Operation) -> None:
    scf.verify_carried(op, _FOR.view(op)["inits"])


def _parse_parallel(parser: Parser, parts: Parts) -> None:
    counters, operands, paren = scf.parse_counters(parser), [], parser.Delimiter.PAREN
    for word, side, combine in (("=", "lower", "max"), ("to", "upper", "min")):
        h.expect(parser, word)
        exprs = ValueExprParser(parser)

        def group(exprs: ValueExprParser = exprs, combine: str = combine) -> list[AffineExpr]:
            many = h.accept(parser, combine)
            return parser.parse_comma_separated_list(paren, exprs.sum) if many else [exprs.sum()]

        groups = parser.parse_comma_separated_list(paren, group)
        map, used = exprs.finish([expr for group in groups for expr in group])
        operands += used
        parts.properties[f"{side}BoundsMap"] = AffineMapAttr(map)
        parts.properties[f"{side}BoundsGroups"] = builtin.DenseIntOrFPElementsAttr.from_list(
            builtin.TensorType(builtin.i32, [len(groups)]), [len(group) for group in groups]
        )
    steps = h.parse_mixed(parser, "()")[1] if h.accept(parser, "step") else [1] * len(counters)
    kinds: list[str] = []
    if h.accept(parser, "reduce"):
        kinds = parser.parse_comma_separated_list(paren, parser.parse_str_literal)
    for name, numbers in (("steps", steps), ("reductions", _reduction_codes(parser, kinds))):
        parts.properties[name] = builtin.ArrayAttr(builtin.IntegerAttr(n, 64) for n in numbers)
    parts.operands["bounds"], parts.types["results"] = operands, h.parse_arrow_types(parser)
    parts.regions.append(h.parse_body(parser, counters, _YIELD))


def _reduction_codes(parser: Parser, kinds: Sequence[str]) -> list[int]:
    if unknown := set(kinds) - set(ATOMIC_KINDS):
        parser.raise_error(f"unknown reduction '{min(unknown)}'")
    return [ATOMIC_KINDS.index(kind) for kind in kinds]


def _integers(view: View, name: str) -> list[int]:
    items: Sequence[Attribute] = view.attr(name, builtin.ArrayAttr).data
    numbers = [item.value.data for item in items if isinstance(item, builtin.IntegerAttr)]
    require(len(numbers) == len(items), f"needs integers in '{name}'")
    return numbers


def _print_parallel(printer: Printer, view: View) -> None:
    h.print_values(printer, h.entry_block(view.op.regions[0]).args, "()")
    values = view["bounds"]
    for word, side, combine in (("=", "lower", "max"), ("to", "upper", "min")):
        map = view.attr(f"{side}BoundsMap", AffineMapAttr).data
        groups = view.attr(f"{side}BoundsGroups", builtin.DenseIntOrFPElementsAttr)
        require(groups.get_shape() == (len(_integers(view, "steps")),), "has the wrong groups")
        ends = [0, *accumulate(groups.get_values())]
        count = map.num_dims + map.num_symbols
        printer.print_string(f" {word} (")
        for start, end in pairwise(ends):
            printer.print_string(", " * bool(start) + f"{combine}(" * (end - start > 1))
            _print_exprs(printer, map, map.results[start:end], values[:count])
            printer.print_string(")" * (end - start > 1))
        printer.print_string(")")
        values = values[count:]
    if set(steps := _integers(view, "steps")) - {1}:
        printer.print_string(f" step ({', '.join(str(step) for step in steps)})")
    if kinds := _integers(view, "reductions"):
        require(set(kinds) <= set(range(len(ATOMIC_KINDS))), "has an unknown reduction")
        quoted = ", ".join(f'"{ATOMIC_KINDS[kind]}"' for kind in kinds)
        printer.print_string(f" reduce ({quoted})")
    h.print_arrow_types(printer, view.types("results"), parens=True)
    h.print_body(printer, view.op.regions[0], _YIELD)


_FOR = Form(
    " $loop$attrs",
    "*lower:index *upper:index *inits",
    "*results",
    regions=1,
    loop=Custom(_parse_for, _print_for, "lowerBoundMap upperBoundMap step"),
)
_SUBSCRIPTS = Custom(_parse_subscripts, _print_subscripts, "map")
_VECTOR = (VectorAccess(Reach.ANYWHERE),)
_BASIS = Mixed(Group.declared("*basis"), brackets="()")


def _load(type: str, result: str) -> Form:
    template = f" $memref$at$attrs : $memref.type{type}"
    return Form(template, "memref=ranked_memref *indices:index", result, at=_SUBSCRIPTS)


def _store(type: str, value: str) -> Form:
    template = f" $value, $memref$at$attrs : $memref.type{type}"
    return Form(template, f"{value} memref=ranked_memref *indices:index", at=_SUBSCRIPTS)


OPS = TableDialect(
    "affine",
    rows={
        "yield": YIELD,
        "apply min max": Row(
            MAY_TRAP,  # The map may divide by a symbol.
            Form(
                " $of$attrs",
                "*values:index",
                "result:index",
                of=_applied("map", "values", AffineMapAttr),
            ),
        ),
        "load": Row(reads("memref"), _load("", "result:element(memref)"), (AnyLayout(),)),
        "store": Row(writes("memref"), _store("", "value:element(memref)"), (AnyLayout(),)),
        "vector_load": Row(reads("memref"), _load(", $result.type", "result=vector"), _VECTOR),
        "vector_store": Row(writes("memref"), _store(", $value.type", "value=vector"), _VECTOR),
        "for": Row(MAY_TRAP, _FOR, (CARRIES, FOR), _verify_for),
        "if": Row(
            MAY_TRAP,
            Form(
                " $test$arms$attrs",
                "*values:index",
                "*results",
                regions=2,
                test=_applied("condition", "values", AffineSetAttr),
                arms=scf.branches(_YIELD),
            ),
            (*CHOOSES, Branches()),
            scf.verify_branches,
        ),
        "parallel": Row(
            MAY_TRAP,
            Form(
                " $loop$attrs",
                "*bounds:index",
                "*results",
                regions=1,
                loop=Custom(
                    _parse_parallel,
                    _print_parallel,
                    "reductions steps lowerBoundsMap lowerBoundsGroups "
                    "upperBoundsMap upperBoundsGroups",
                ),
            ),
            (Parallel(),),
        ),
        "delinearize_index": Row(
            MAY_TRAP,
            Form(
                " $at into $basis$attrs : $results.type",
                "at:index *basis:index",
                "*results",
                basis=_BASIS,
            ),
        ),
        "linearize_index": Row(
            PURE,
            Form(
                "[? $disjoint.flag?] [$at] by $basis$attrs : $result.type",
                "*at:index *basis:index",
                "result",
                basis=_BASIS,
            ),
        ),
    },
)
