"""The `linalg` dialect."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

from xdsl.dialects import builtin
from xdsl.dialects.linalg.attrs import IteratorType, IteratorTypeAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineConstantExpr, AffineDimExpr, AffineExpr, AffineMap
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import OpTrait

from xdsl_kernelgen.ir.attributes import (
    SEGMENTS,
    TENSORS,
    array_ints,
    element_type,
    int_array,
    is_tensor,
)
from xdsl_kernelgen.ir.checks import require, require_types
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Custom, inferred
from xdsl_kernelgen.opdefs.syntax.form import YIELD_FORM, Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View
from xdsl_kernelgen.opdefs.traits.buffers import FIRST, AnyLayout, Copies, Indexing, Structured
from xdsl_kernelgen.opdefs.traits.effects import PURE, TERMINATOR, reads, updates
from xdsl_kernelgen.opdefs.traits.names import Names
from xdsl_kernelgen.standard.linalg import payloads
from xdsl_kernelgen.standard.linalg.payloads import PayloadStep

_OPERANDS = "[? ins($ins : $ins.type)?][? outs($outs : $outs.type)?]"
_MEMO = "linalg.memoized_indexing_maps"
_MATMULS = {
    "matmul": ((0, 2), (2, 1), (0, 1)),
    "batch_matmul": ((0, 1, 3), (0, 3, 2), (0, 1, 2)),
    "batch_reduce_matmul": ((0, 1, 3), (0, 3, 2), (1, 2)),
}


class _Structured(Form):
    """A form with the groups `ins` and `outs`. Without segment sizes, `outs` has its own rule."""

    def __init__(self, template: str, outs: str, properties: str = "", **custom: Any) -> None:
        super().__init__(template, "*ins *outs", "*results", properties, regions=1, **custom)
        self.segmented, self._outs = outs == "segments", outs

    def operand_sizes(self, op: Operation) -> Sequence[int]:
        if self.segmented:
            return super().operand_sizes(op)
        outs = len(op.operands) // 2 if self._outs == "half" else 1
        return len(op.operands) - outs, outs


def _verify(op: Operation) -> None:
    view, block = facts.parts(op), helpers.entry_block(op.regions[0])
    tensors = [value.type for value in view["outs"] if is_tensor(value)]
    require_types(op.result_types, tensors, "has results {}, but tensor outputs {}")
    older_map = op.name == "linalg.map" and len(block.args) == len(view["ins"])
    require(older_map or len(block.args) == len(op.operands), "needs an argument for each operand")
    end = block.last_op
    require(end and end.name == "linalg.yield", "must end in 'linalg.yield'")
    require(end and len(end.operands) == len(view["outs"]), "must yield a value for each output")
    maps = op.properties.get("indexing_maps")
    if op.name == "linalg.generic" or maps is not None:
        listed = maps.data if isinstance(maps, builtin.ArrayAttr) else ()
        require(len(listed) == len(op.operands), "needs an indexing map for each operand")
        for map, typ in zip(listed, op.operand_types, strict=True):
            rank = typ.get_num_dims() if isinstance(typ, _RANKED) else 0
            fits = isinstance(map, builtin.AffineMapAttr) and len(map.data.results) == rank
            require(fits, "has an indexing map that does not match the rank of its operand")


_RANKED = (builtin.MemRefType, builtin.TensorType)


def _scalars(types: Sequence[Attribute]) -> tuple[Attribute, ...]:
    return tuple(element_type(t) if t.__class__ in _RANKED else t for t in types)


def _operand_types(parts: Parts) -> list[Attribute]:
    return [*parts.types.get("ins", ()), *parts.types.get("outs", ())]


def _infer_results(parts: Parts) -> None:
    parts.types["results"] = [t for t in parts.types.get("outs", ()) if t.__class__ in TENSORS]


@cache
def _maps(dims: tuple[tuple[int, ...], ...]) -> Attribute:
    count = max((d + 1 for results in dims for d in results), default=0)
    maps = (AffineMap(count, 0, tuple(map(AffineDimExpr, results))) for results in dims)
    return builtin.ArrayAttr(map(builtin.AffineMapAttr, maps))


def _default_maps(name: str, types: Sequence[Attribute]) -> Attribute | None:
    if name == "elementwise" and types and isinstance(types[-1], _RANKED):
        return _maps((tuple(range(types[-1].get_num_dims())),) * len(types))
    return _maps(_MATMULS[name]) if name in _MATMULS else None


_ACCUMULATING = f"{payloads.CONTRACTIONS} {payloads.CONVOLUTIONS} {payloads.POOLINGS}".split()
_ELEMENTWISE = {f"linalg.{name}" for name in f"{payloads.ELEMENTWISE} fill copy map".split()}


def _subscript(expr: AffineExpr) -> int | None:
    if isinstance(expr, AffineDimExpr):
        return expr.position
    return FIRST if isinstance(expr, AffineConstantExpr) and expr.value == 0 else None


def _indexing(op: Operation) -> Indexing | None:
    """`None` for the named ops that reduce."""
    maps: Any = op.properties.get("indexing_maps")
    if maps is not None:
        subscripts = [tuple(map(_subscript, each.data.results)) for each in maps.data]
        return Indexing(maps.data[0].data.num_dims, subscripts) if subscripts else None
    ranks = [typ.get_num_dims() if isinstance(typ, _RANKED) else 0 for typ in op.operand_types]
    loops = tuple(range(ranks[-1])) if ranks else ()
    if op.name in _ELEMENTWISE:
        return Indexing(len(loops), [loops[:rank] for rank in ranks])
    listed = op.get_attr_or_prop("permutation") or op.get_attr_or_prop("dimensions")
    if not isinstance(listed, builtin.DenseArrayBase) or len(ranks) != 2:
        return None
    dimensions = array_ints(listed)
    if op.name == "linalg.transpose" and sorted(dimensions) == list(loops):
        return Indexing(len(loops), [tuple(map(dimensions.index, loops)), loops])
    if op.name == "linalg.broadcast":
        return Indexing(len(loops), [tuple(i for i in loops if i not in dimensions), loops])
    return None


def _recipe(
    name: str, types: Sequence[Attribute], known: dict[str, Attribute]
) -> tuple[PayloadStep, ...]:
    function = str(known.get("kind")).partition("<")[2][:-1] if name == "elementwise" else name
    unsigned = "cast" in known and "cast_unsigned" in str(known["cast"])
    return payloads.recipe(function, _scalars(types), unsigned)


def _named(name: str) -> Row:
    """An op whose payload follows from its name and its element types."""
    has_maps = name in _MATMULS or name in ("contract", "elementwise")
    keyword = {"transpose": "permutation", "broadcast": "dimensions"}.get(name)

    def parse_head(parser: Parser, parts: Parts) -> None:
        for word in ("kind", "indexing_maps"):
            if helpers.accept(parser, word):
                helpers.expect(parser, "=")
                parts.properties[word] = parser.parse_attribute()

    def print_head(printer: Printer, view: View) -> None:
        op = view.op
        steps = _recipe(name, op.operand_types, op.properties | op.attributes)
        is_standard = payloads.agree(payloads.steps_of(op.regions[0]), steps)
        require(is_standard and payloads.is_plain(op.regions[0]), "has a payload of its own")
        view.extra.pop(_MEMO, None)
        if name == "elementwise":
            printer.print_string(" kind=")
            printer.print_attribute(view.attr("kind", Attribute))
        maps = op.get_attr_or_prop("indexing_maps")
        if has_maps and maps is not None and maps != _default_maps(name, op.operand_types):
            printer.print_string(" indexing_maps = ")
            printer.print_attribute(maps)

    def parse_payload(parser: Parser, parts: Parts) -> None:
        types = _operand_types(parts)
        if keyword:
            _infer_results(parts)
        if (maps := _default_maps(name, types)) is not None:
            parts.properties.setdefault("indexing_maps", maps)
        steps = _recipe(name, types, parts.properties | parts.attributes)
        parts.regions.append(payloads.instantiate(_scalars(types), steps))

    spelt = "indexing_maps " * has_maps + "kind" * (name == "elementwise")
    template = f"$attrs{_OPERANDS}$results.arrow"
    form = _Structured(
        f"$head{_OPERANDS} {keyword} = ${keyword}.array $attrs$payload"
        if keyword
        else f"$head{template}$payload",
        "last" if keyword else "segments",
        "cast strides dilations",
        head=Custom(parse_head, print_head, spelt),
        payload=inferred(parse_payload),
    )
    result = {"transpose": "transposed", "broadcast": "broadcasted"}.get(name, "")
    names = Names(result, _argument_names("in", "init") if keyword else None)
    return _row(form, names, Structured(_indexing), *[Copies()] * (name == "copy"))


def build_fill(value: SSAValue, buffer: SSAValue) -> Operation:
    """A `linalg.fill` of a memref with a scalar of its element type."""
    types = (value.type, value.type)
    payload = payloads.instantiate(types, payloads.recipe("fill", types))
    properties = {SEGMENTS: int_array((1, 1), 32)}
    return build(facts.op_class("linalg.fill"), [value, buffer], [], properties, regions=[payload])


def accumulate_as_xdsl(op: Operation) -> None:
    """In the region that a named op implies, MLIR has `sum + x` where xDSL has `x + sum`."""
    if op.name.removeprefix("linalg.") not in _ACCUMULATING or len(op.regions) != 1:
        return
    for block in op.regions[0].blocks:
        last = block.last_op and block.last_op.prev_op
        if last and last.name in payloads.COMMUTATIVE and (*last.operands[:1],) == block.args[-1:]:
            last.operands = list(last.operands)[::-1]


def _row(form: Form, *traits: OpTrait) -> Row:
    return Row((reads("ins"), updates("outs")), form, traits, _verify)


def _argument_names(ins: str, outs: str) -> Any:
    def names(op: Operation) -> list[str]:
        view = facts.parts(op)
        return [ins] * len(view["ins"]) + [outs] * len(view["outs"])

    return names


_TRAITS = ("doc", "indexing_maps", "iterator_types", "library_call")
_ITERATORS: dict[str, Attribute] = {kind.value: IteratorTypeAttr(kind) for kind in IteratorType}
_ITERATOR_NAMES = {attr: builtin.StringAttr(name) for name, attr in _ITERATORS.items()}


def _parse_traits(parser: Parser, parts: Parts) -> None:
    start, traits = parser.pos, parser.parse_attribute()
    iterators = (
        traits.data.get("iterator_types") if isinstance(traits, builtin.DictionaryAttr) else 0
    )
    if not isinstance(traits, builtin.DictionaryAttr) or not isinstance(
        iterators, builtin.ArrayAttr
    ):
        parser.raise_error("expected a dictionary with 'iterator_types'", start)
    listed: Sequence[Attribute] = iterators.data
    kinds = [_ITERATORS.get(a.data, a) if isinstance(a, builtin.StringAttr) else a for a in listed]
    if not all(isinstance(kind, IteratorTypeAttr) for kind in kinds):
        parser.raise_error('expected iterator types, such as "parallel"', start)
    parts.attributes.update(traits.data, iterator_types=builtin.ArrayAttr(kinds))


def _print_traits(printer: Printer, view: View) -> None:
    traits = {name: view.attr(name, Attribute) for name in _TRAITS if view.has(name)}
    kinds = view.attr("iterator_types", builtin.ArrayAttr).data
    require(all(kind in _ITERATOR_NAMES for kind in kinds), "has an unknown iterator type")
    traits["iterator_types"] = builtin.ArrayAttr(_ITERATOR_NAMES[kind] for kind in kinds)
    printer.print_attr_dict(traits)


def _parse_extra(parser: Parser, parts: Parts) -> None:
    if helpers.accept(parser, "attrs"):
        helpers.expect(parser, "=")
        parts.attributes.update(parser.parse_optional_attr_dict())


def _print_extra(printer: Printer, view: View) -> None:
    printer.print_string(" attrs = " if view.extra else "")
    helpers.print_attributes(printer, view.extra)


def _short_steps(kind: str, name: str, types: Sequence[Attribute]) -> tuple[PayloadStep, ...]:
    """`linalg.map { op }` applies `op` to the inputs, and `linalg.reduce` to `(init, input)`."""
    last = len(types) - 1
    operands = tuple(range(last)) if kind == "map" else (last, *range(last))
    return PayloadStep(name, operands, types[-1]), PayloadStep("linalg.yield", (len(types),), None)


def _with_region(kind: str) -> Row:
    """`linalg.map` and `linalg.reduce`, whose payload is a named op or else a region."""

    def parse_short(parser: Parser, parts: Parts) -> None:
        if helpers.accept(parser, "{"):
            name = builtin.StringAttr(parser.parse_identifier())
            flags = builtin.DictionaryAttr(parser.parse_optional_attr_dict())
            parts.properties["payload"] = builtin.ArrayAttr[Attribute]([name, flags])
            helpers.expect(parser, "}")

    def parse_long(parser: Parser, parts: Parts) -> None:
        _infer_results(parts)
        short: Any = parts.properties.pop("payload", None)
        if short is None:
            paren = parser.Delimiter.PAREN
            arguments = parser.parse_comma_separated_list(
                paren, lambda: helpers.parse_argument(parser)
            )
            parts.regions.append(helpers.parse_body(parser, arguments))
            return
        (name, flags), types = short.data, _scalars(_operand_types(parts))
        region = payloads.instantiate(types, _short_steps(kind, name.data, types))
        payload = next(iter(region.ops))
        syntax = facts.syntax_of(type(payload))
        for key, value in flags.data.items():
            inherent = syntax and key in syntax.inherent
            (payload.properties if inherent else payload.attributes)[key] = value
        parts.regions.append(region)

    def short_name(op: Operation) -> str | None:
        steps, types = payloads.steps_of(op.regions[0]), op.regions[0].block.arg_types
        fits = len(types) == len(op.operands) > 1 and len(steps) == 2
        fits = fits and steps == _short_steps(kind, steps[0].name, types)
        plain = fits and payloads.is_plain(op.regions[0]) and facts.listed_class(steps[0].name)
        return steps[0].name if plain else None

    def print_short(printer: Printer, view: View) -> None:
        if name := short_name(view.op):
            printer.print_string(f" {{ {name} }}")

    def print_long(printer: Printer, view: View) -> None:
        if not short_name(view.op):
            with printer.indented():
                printer.print_string("\n")
                with printer.in_parens():
                    printer.print_list(view.op.regions[0].block.args, printer.print_block_argument)
                helpers.print_body(printer, view.op.regions[0])

    dimensions = " dimensions = $dimensions.array " * (kind == "reduce")
    form = _Structured(
        f"$short{_OPERANDS}{dimensions}$attrs$long",
        "last" if kind == "map" else "half",
        short=Custom(parse_short, print_short),
        long=Custom(parse_long, print_long),
    )
    names = Names("mapped" if kind == "map" else "reduced", _argument_names("in", "init"))
    return _row(form, names, Structured(_indexing))


def _parse_pack_result(parser: Parser, parts: Parts) -> None:
    parts.types["result"] = [typ for typ in parts.types["dest"] if typ.__class__ in TENSORS]


def _drop_segments(printer: Printer, view: View) -> None:
    view.extra.pop("operandSegmentSizes", None)


def _pack(padding: str, operand: str, name: str) -> Row:
    form = Form(
        f" $source{padding}[? outer_dims_perm = $outer_dims_perm.array?]"
        " inner_dims_pos = $inner_dims_pos.array inner_tiles = $inner_tiles.mixed"
        " into $dest$stray$attrs : $source.type -> $dest.type$infer",
        f"source dest {operand} *inner_tiles:index",
        "?result",
        # MLIR 24 leaves segment sizes on `linalg.unpack`, which has no use for them.
        stray=Custom(lambda parser, parts: None, _drop_segments),
        infer=inferred(_parse_pack_result),
    )
    return Row((reads("source"), updates("dest")), form, result_names=name)


_NAMED = " ".join(
    [
        payloads.CONTRACTIONS,
        payloads.CONVOLUTIONS,
        payloads.POOLINGS,
        payloads.ELEMENTWISE,
        "fill copy transpose broadcast elementwise",
    ]
)

OPS = TableDialect(
    "linalg",
    rows={
        **{name: _named(name) for name in _NAMED.split()},
        "map": _with_region("map"),
        "reduce": _with_region("reduce"),
        "generic": _row(
            _Structured(
                f" $traits{_OPERANDS}$extra$body$results.arrow",
                "segments",
                traits=Custom(_parse_traits, _print_traits, " ".join(_TRAITS)),
                extra=Custom(_parse_extra, _print_extra),
            ),
            Names(arguments=_argument_names("in", "out")),
            Structured(_indexing),
        ),
        "yield": Row(PURE, YIELD_FORM, TERMINATOR),
        "index": Row(PURE, Form(" $dim.i64$attrs : $result.type", "", "result")),
        "softmax": Row(
            (reads("x"), updates("y")),
            Form(
                "$attrs dimension($dimension.i64) ins($x : $x.type) outs($y : $y.type)"
                "$results.arrow",
                "x y",
                "*results",
            ),
            (AnyLayout(),),
        ),
        "pack": _pack("[? padding_value($padding : $padding.type)?]", "?padding", "pack"),
        "unpack": _pack("", "", "unpack"),
    },
)
