"""The `affine` dialect."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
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
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.affine import ValueExprParser, expr_text
from xdsl_kernelgen.opdefs.syntax.directives import Custom, Directive, Mixed
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Group, Parts, View
from xdsl_kernelgen.opdefs.traits.buffers import AnyLayout, Reach, VectorAccess
from xdsl_kernelgen.opdefs.traits.effects import MAY_TRAP, PURE, reads, writes
from xdsl_kernelgen.opdefs.traits.regions import Branches, CountedLoop, ParallelLoop
from xdsl_kernelgen.standard import scf
from xdsl_kernelgen.standard.common import ATOMIC_KINDS, YIELD

_YIELD = "affine.yield"
_PLACEHOLDER = re.compile(r"(\$\d+)")
_SYMBOL = AffineMap(0, 1, (AffineSymExpr(0),))


def _applied(name: str, group: str, kind: type[AffineMapAttr | AffineSetAttr]) -> Custom:
    """`#map(%d)[%s]`."""

    def parse(parser: Parser, parts: Parts) -> None:
        start, attr = parser.pos, parser.parse_attribute()
        dims = helpers.parse_operands_in(parser, "()")
        symbols = helpers.parse_operands_in(parser, "[]") if peek(parser) == "[" else []
        counts = (len(dims), len(symbols))
        if not isinstance(attr, kind) or (attr.data.num_dims, attr.data.num_symbols) != counts:
            parser.raise_error("expected an affine map or set that takes these operands", start)
        parts.properties[name], parts.operands[group] = attr, dims + symbols

    def write(printer: Printer, view: View) -> None:
        attr, values = view.attr(name, kind), view[group]
        dims = attr.data.num_dims
        require(len(values) == dims + attr.data.num_symbols, "has the wrong number of operands")
        helpers.emit(printer, attr, "(", values[:dims], ")")
        if values[dims:]:
            helpers.emit(printer, "[", values[dims:], "]")

    return Custom(parse, write, name)


def _print_exprs(
    printer: Printer, affine_map: AffineMap, exprs: Sequence[AffineExpr], values: Sequence[SSAValue]
) -> None:
    """Print `%i + symbol(%n)`, where `values` are the dimensions and then the symbols."""
    needed = affine_map.num_dims + affine_map.num_symbols
    require(len(values) == needed, "has the wrong number of operands")

    def placeholder(expr: AffineExpr) -> str:
        if isinstance(expr, AffineSymExpr):
            return f"symbol(${affine_map.num_dims + expr.position})"
        assert isinstance(expr, AffineDimExpr)
        return f"${expr.position}"

    text = ", ".join(expr_text(expr, placeholder) for expr in exprs)
    for piece in _PLACEHOLDER.split(text):
        if piece.startswith("$"):
            printer.print_ssa_value(values[int(piece[1:])])
        else:
            printer.print_string(piece)


def _parse_subscripts(parser: Parser, parts: Parts) -> None:
    exprs = ValueExprParser(parser)
    results = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, exprs.sum)
    affine_map, parts.operands["indices"] = exprs.finish(results)
    parts.properties["map"] = AffineMapAttr(affine_map)


def _print_subscripts(printer: Printer, view: View) -> None:
    affine_map = view.attr("map", AffineMapAttr).data
    with printer.in_square_brackets():
        _print_exprs(printer, affine_map, affine_map.results, view["indices"])


class _Bound(Directive):
    """The lower or the upper bound of a loop: `%n`, `4`, or `max #map(%d)[%s]`."""

    def __init__(self, side: str, combine: str) -> None:
        self._map, self._operands, self._combine = (
            f"{side}BoundMap",
            f"{side}BoundOperands",
            combine,
        )
        self._in_full = _applied(self._map, self._operands, AffineMapAttr)

    def parse(self, parser: Parser, parts: Parts) -> None:
        helpers.accept(parser, self._combine)
        if (operand := parser.parse_optional_unresolved_operand()) is not None:
            parts.operands[self._operands] = [operand]
            parts.properties[self._map] = AffineMapAttr(_SYMBOL)
        elif (value := parser.parse_optional_integer(allow_boolean=False)) is not None:
            parts.properties[self._map] = AffineMapAttr(AffineMap.constant_map(value))
        else:
            self._in_full.parse(parser, parts)

    def print(self, printer: Printer, view: View) -> None:
        affine_map, operands = view.attr(self._map, AffineMapAttr).data, view[self._operands]
        results = affine_map.results
        if affine_map == _SYMBOL:
            helpers.emit(printer, operands)
        elif not operands and len(results) == 1 and isinstance(results[0], AffineConstantExpr):
            printer.print_string(str(results[0]))
        else:
            printer.print_string("" if len(results) == 1 else f"{self._combine} ")
            self._in_full.print(printer, view)


_FOR_BOUNDS = {"=": _Bound("lower", "max"), "to": _Bound("upper", "min")}


def _parse_for(parser: Parser, parts: Parts) -> None:
    counter = helpers.parse_argument(parser, INDEX)
    for word, bound in _FOR_BOUNDS.items():
        helpers.expect(parser, word)
        bound.parse(parser, parts)
    step = helpers.parse_int(parser) if helpers.accept(parser, "step") else 1
    parts.properties["step"] = builtin.IntegerAttr(step, INDEX)
    carried = scf.parse_carried(parser, parts, "iter_args", "inits")
    parts.regions.append(helpers.parse_body(parser, [counter, *carried], _YIELD))


def _print_for(printer: Printer, view: View) -> None:
    scf.verify_carried(view.op, view["inits"])
    counter = view.op.regions[0].block.args[0]
    printer.print_ssa_value(counter)
    helpers.print_location(printer, counter)
    for word, bound in _FOR_BOUNDS.items():
        printer.print_string(f" {word} ")
        bound.print(printer, view)
    if (step := view.attr("step", builtin.IntegerAttr).value.data) != 1:
        printer.print_string(f" step {step}")
    scf.print_carried(printer, view, "iter_args", "inits")
    helpers.print_body(printer, view.op.regions[0], _YIELD)


def _verify_for(op: Operation) -> None:
    scf.verify_carried(op, _FOR.view(op)["inits"])


_PARALLEL_BOUNDS = (("=", "lower", "max"), ("to", "upper", "min"))


def _parse_group(exprs: ValueExprParser, combine: str, parser: Parser) -> list[AffineExpr]:
    """The bound of one counter: an expression, or `max(...)` or `min(...)` of several."""
    if helpers.accept(parser, combine):
        return parser.parse_comma_separated_list(parser.Delimiter.PAREN, exprs.sum)
    return [exprs.sum()]


def _parse_parallel(parser: Parser, parts: Parts) -> None:
    """`(%i) = (0) to (min(%n, 8)) step (2) reduce ("addf") -> (types) { ... }`."""
    counters, operands = scf.parse_counters(parser), []
    for word, side, combine in _PARALLEL_BOUNDS:
        helpers.expect(parser, word)
        exprs = ValueExprParser(parser)
        groups = helpers.parse_list(parser, "()", partial(_parse_group, exprs, combine))
        affine_map, used = exprs.finish([expr for group in groups for expr in group])
        operands += used
        parts.properties[f"{side}BoundsMap"] = AffineMapAttr(affine_map)
        parts.properties[f"{side}BoundsGroups"] = builtin.DenseIntOrFPElementsAttr.from_list(
            builtin.TensorType(builtin.i32, [len(groups)]), [len(group) for group in groups]
        )
    steps, reductions = (1,) * len(counters), []
    if helpers.accept(parser, "step"):
        _, steps = helpers.parse_mixed(parser, "()")
    if helpers.accept(parser, "reduce"):
        reductions = helpers.parse_list(parser, "()", _parse_reduction)
    for name, numbers in ("steps", steps), ("reductions", reductions):
        parts.properties[name] = builtin.ArrayAttr(builtin.IntegerAttr(n, 64) for n in numbers)
    parts.operands["map_operands"] = operands
    parts.types["results"] = helpers.parse_arrow_types(parser)
    parts.regions.append(helpers.parse_body(parser, counters, _YIELD))


def _parse_reduction(parser: Parser) -> int:
    if (kind := parser.parse_str_literal()) not in ATOMIC_KINDS:
        parser.raise_error(f"unknown reduction '{kind}'")
    return ATOMIC_KINDS.index(kind)


def _integers(view: View, name: str) -> list[int]:
    items: Sequence[Attribute] = view.attr(name, builtin.ArrayAttr).data
    numbers = [item.value.data for item in items if isinstance(item, builtin.IntegerAttr)]
    require(len(numbers) == len(items), f"needs integers in '{name}'")
    return numbers


def _print_parallel(printer: Printer, view: View) -> None:
    helpers.emit(printer, "(", helpers.entry_block(view.op.regions[0]).args, ")")
    values = view["map_operands"]
    for word, side, combine in _PARALLEL_BOUNDS:
        affine_map = view.attr(f"{side}BoundsMap", AffineMapAttr).data
        groups = view.attr(f"{side}BoundsGroups", builtin.DenseIntOrFPElementsAttr)
        require(groups.get_shape() == (len(_integers(view, "steps")),), "has the wrong groups")
        ends = [0, *accumulate(groups.get_values())]
        count = affine_map.num_dims + affine_map.num_symbols
        printer.print_string(f" {word} (")
        for start, end in pairwise(ends):
            printer.print_string(", " if start > 0 else "")
            with printer.delimited(f"{combine}(", ")") if end - start > 1 else nullcontext():
                _print_exprs(printer, affine_map, affine_map.results[start:end], values[:count])
        printer.print_string(")")
        values = values[count:]
    steps = _integers(view, "steps")
    if any(step != 1 for step in steps):
        helpers.emit(printer, " step (", map(str, steps), ")")
    if kinds := _integers(view, "reductions"):
        require(set(kinds) <= set(range(len(ATOMIC_KINDS))), "has an unknown reduction")
        helpers.emit(printer, " reduce (", [f'"{ATOMIC_KINDS[kind]}"' for kind in kinds], ")")
    helpers.print_arrow_types(printer, view.types("results"), parens=True)
    helpers.print_body(printer, view.op.regions[0], _YIELD)


_FOR = Form(
    " $loop$attrs",
    "*lowerBoundOperands:index *upperBoundOperands:index *inits",
    "*results",
    loop=Custom(_parse_for, _print_for, "lowerBoundMap upperBoundMap step", regions=1),
)
_PARALLEL = Custom(
    _parse_parallel,
    _print_parallel,
    "reductions steps lowerBoundsMap lowerBoundsGroups upperBoundsMap upperBoundsGroups",
    regions=1,
)
_SUBSCRIPTS = Custom(_parse_subscripts, _print_subscripts, "map")
_VECTOR = (VectorAccess(Reach.ANYWHERE),)
_BASIS = Mixed(Group.declared("*basis"), brackets="()")


def _load(vector_type: str, result: str) -> Form:
    template = f" $memref$at$attrs : $memref.type{vector_type}"
    return Form(template, "memref=ranked_memref *indices:index", result, at=_SUBSCRIPTS)


def _store(vector_type: str, value: str) -> Form:
    template = f" $value, $memref$at$attrs : $memref.type{vector_type}"
    return Form(template, f"{value} memref=ranked_memref *indices:index", at=_SUBSCRIPTS)


def _of_map(group: str) -> Row:
    """It may trap, since the map may divide by a symbol."""
    applied = _applied("map", group, AffineMapAttr)
    return Row(MAY_TRAP, Form(" $of$attrs", f"*{group}:index", "result:index", of=applied))


OPS = TableDialect(
    "affine",
    rows={
        "yield": YIELD,
        "apply": _of_map("mapOperands"),
        "min max": _of_map("arguments"),
        "load": Row(reads("memref"), _load("", "result:element(memref)"), (AnyLayout(),)),
        "store": Row(writes("memref"), _store("", "value:element(memref)"), (AnyLayout(),)),
        "vector_load": Row(reads("memref"), _load(", $result.type", "result=vector"), _VECTOR),
        "vector_store": Row(writes("memref"), _store(", $value.type", "value=vector"), _VECTOR),
        "for": Row(MAY_TRAP, _FOR, (CountedLoop(),), _verify_for),
        "if": Row(
            MAY_TRAP,
            Form(
                " $test$arms$attrs",
                "*args:index",
                "*results",
                test=_applied("condition", "args", AffineSetAttr),
                arms=scf.branches(_YIELD),
            ),
            (Branches(),),
            scf.verify_branches,
        ),
        "parallel": Row(
            MAY_TRAP,
            Form(" $loop$attrs", "*map_operands:index", "*results", loop=_PARALLEL),
            (ParallelLoop(),),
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
