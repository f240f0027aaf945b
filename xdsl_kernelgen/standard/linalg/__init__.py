"""The `linalg` dialect."""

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

_OPERANDS = "[? ins($inputs : $inputs.type)?][? outs($outputs : $outputs.type)?]"
_MEMO = "linalg.memoized_indexing_maps"
_MATMULS = {
    "matmul": ((0, 2), (2, 1), (0, 1)),
    "batch_matmul": ((0, 1, 3), (0, 3, 2), (0, 1, 2)),
    "batch_reduce_matmul": ((0, 1, 3), (0, 3, 2), (1, 2)),
}


class _Structured(Form):
    """A form with `inputs` and `outputs`.

    `outs` says which operands are outputs: as the `segments` say, the `last`, or the second `half`.
    """

    def __init__(self, template: str, outs: str, properties: str = "", **custom: Any) -> None:
        super().__init__(template, "*inputs *outputs", "*results", properties, **custom)
        self.segmented, self._outs = outs == "segments", outs

    def operand_sizes(self, op: Operation) -> Sequence[int]:
        if self.segmented:
            return super().operand_sizes(op)
        outs = len(op.operands) // 2 if self._outs == "half" else 1
        return len(op.operands) - outs, outs


def _verify(op: Operation) -> None:
    view, block = facts.parts(op), helpers.entry_block(op.regions[0])
    tensors = [value.type for value in view["outputs"] if is_tensor(value)]
    require_types(op.result_types, tensors, "has results {}, but tensor outputs {}")
    older_map = op.name == "linalg.map" and len(block.args) == len(view["inputs"])
    require(older_map or len(block.args) == len(op.operands), "needs an argument for each operand")
    end = block.last_op
    require(end and end.name == "linalg.yield", "must end in 'linalg.yield'")
    require(end and len(end.operands) == len(view["outputs"]), "must yield a value for each output")
    maps = op.properties.get("indexing_maps")
    if op.name == "linalg.generic" or maps is not None:
        listed = maps.data if isinstance(maps, builtin.ArrayAttr) else ()
        require(len(listed) == len(op.operands), "needs an indexing map for each operand")
        for affine_map, typ in zip(listed, op.operand_types, strict=True):
            rank = typ.get_num_dims() if isinstance(typ, _RANKED) else 0
            fits = (
                isinstance(affine_map, builtin.AffineMapAttr)
                and len(affine_map.data.results) == rank
            )
            require(fits, "has an indexing map that does not match the rank of its operand")


_RANKED = (builtin.MemRefType, builtin.TensorType)


def _scalars(types: Sequence[Attribute]) -> tuple[Attribute, ...]:
    return tuple(element_type(t) if t.__class__ in _RANKED else t for t in types)


def _operand_types(parts: Parts) -> list[Attribute]:
    return [*parts.types.get("inputs", ()), *parts.types.get("outputs", ())]


def _infer_results(parts: Parts) -> None:
    parts.types["results"] = [t for t in parts.types.get("outputs", ()) if t.__class__ in TENSORS]


@cache
def _maps(dims: tuple[tuple[int, ...], ...]) -> Attribute:
    count = max((d + 1 for results in dims for d in results), default=0)
    maps = (AffineMap(count, 0, tuple(map(AffineDimExpr, results))) for results in dims)
    return builtin.ArrayAttr(map(builtin.AffineMapAttr, maps))


def _default_maps(name: str, types: Sequence[Attribute]) -> Attribute | None:
    """The indexing maps that the op `name` has if its text gives none."""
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
    """How the loops of `op` index its operands, or `None` for a named op that reduces."""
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
            helpers.emit(printer, " kind=", view.attr("kind", Attribute))
        maps = op.get_attr_or_prop("indexing_maps")
        if has_maps and maps is not None and maps != _default_maps(name, op.operand_types):
            helpers.emit(printer, " indexing_maps = ", maps)

    def parse_payload(parser: Parser, parts: Parts) -> None:
        types = _operand_types(parts)
        if keyword:
            _infer_results(parts)
        if (maps := _default_maps(name, types)) is not None:
            parts.properties.setdefault("indexing_maps", maps)
        steps = _recipe(name, types, parts.properties | parts.attributes)
        parts.regions.append(payloads.instantiate(_scalars(types), steps))

    spelt = "indexing_maps" if has_maps else ""
    head = Custom(parse_head, print_head, f"{spelt} kind" if name == "elementwise" else spelt)
    if keyword:
        template, outs = f"$head{_OPERANDS} {keyword} = ${keyword}.array $attrs$payload", "last"
        result = "transposed" if name == "transpose" else "broadcasted"
        names = Names(result, _argument_names("in", "init"))
    else:
        template, outs = f"$head$attrs{_OPERANDS}$results.arrow$payload", "segments"
        names = Names()
    payload = inferred(parse_payload, regions=1)
    form = _Structured(template, outs, "cast strides dilations", head=head, payload=payload)
    return _row(form, names, Copies()) if name == "copy" else _row(form, names)


def build_fill(value: SSAValue, buffer: SSAValue) -> Operation:
    """A `linalg.fill` of a memref with a scalar of its element type."""
    types = (value.type, value.type)
    payload = payloads.instantiate(types, payloads.recipe("fill", types))
    properties = {SEGMENTS: int_array((1, 1), 32)}
    return build(facts.op_class("linalg.fill"), [value, buffer], [], properties, regions=[payload])


def accumulate_as_xdsl(op: Operation) -> None:
    """Turn MLIR's `sum + x`, in the region that a named op implies, into xDSL's `x + sum`."""
    if op.name.removeprefix("linalg.") not in _ACCUMULATING or len(op.regions) != 1:
        return
    for block in op.regions[0].blocks:
        last = block.last_op and block.last_op.prev_op
        if last is None or last.name not in payloads.COMMUTATIVE:
            continue
        if tuple(last.operands[:1]) == block.args[-1:]:  # The sum is the last argument.
            last.operands = list(reversed(last.operands))


def _row(form: Form, *traits: OpTrait) -> Row:
    return Row(
        (reads("inputs"), updates("outputs")), form, (*traits, Structured(_indexing)), _verify
    )


def _argument_names(ins: str, outs: str) -> Any:
    def names(op: Operation) -> list[str]:
        view = facts.parts(op)
        return [ins] * len(view["inputs"]) + [outs] * len(view["outputs"])

    return names


_TRAITS = ("doc", "indexing_maps", "iterator_types", "library_call")
_ITERATORS: dict[str, Attribute] = {kind.value: IteratorTypeAttr(kind) for kind in IteratorType}
_ITERATOR_NAMES = {attr: builtin.StringAttr(name) for name, attr in _ITERATORS.items()}


def _parse_traits(parser: Parser, parts: Parts) -> None:
    start, traits = parser.pos, parser.parse_attribute()
    named = dict(traits.data) if isinstance(traits, builtin.DictionaryAttr) else {}
    iterators = named.get("iterator_types")
    if not isinstance(iterators, builtin.ArrayAttr):
        parser.raise_error("expected a dictionary with 'iterator_types'", start)
    listed: Sequence[Attribute] = iterators.data
    kinds = [_ITERATORS.get(a.data, a) if isinstance(a, builtin.StringAttr) else a for a in listed]
    if not all(isinstance(kind, IteratorTypeAttr) for kind in kinds):
        parser.raise_error('expected iterator types, such as "parallel"', start)
    parts.attributes.update(named, iterator_types=builtin.ArrayAttr(kinds))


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
    printer.print_op_attributes(view.extra)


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
            parts.regions.append(helpers.parse_arguments_and_body(parser))
            return
        (name, flags), types = short.data, _scalars(_operand_types(parts))
        region = payloads.instantiate(types, _short_steps(kind, name.data, types))
        payload = next(iter(region.ops))
        syntax = facts.syntax_of(type(payload))
        for key, value in flags.data.items():
            if syntax and key in syntax.inherent:
                payload.properties[key] = value
            else:
                payload.attributes[key] = value
        parts.regions.append(region)

    def short_name(op: Operation) -> str | None:
        steps, types = payloads.steps_of(op.regions[0]), op.regions[0].block.arg_types
        if len(types) != len(op.operands) or len(types) < 2 or len(steps) != 2:
            return None
        name = steps[0].name
        is_short = steps == _short_steps(kind, name, types) and payloads.is_plain(op.regions[0])
        return name if is_short and facts.listed_class(name) else None

    def print_short(printer: Printer, view: View) -> None:
        if name := short_name(view.op):
            printer.print_string(f" {{ {name} }}")

    def print_long(printer: Printer, view: View) -> None:
        if not short_name(view.op):
            with printer.indented():
                printer.print_string("\n")
                helpers.print_arguments_and_body(printer, view.op.regions[0])

    dimensions = " dimensions = $dimensions.array " if kind == "reduce" else ""
    form = _Structured(
        f"$short{_OPERANDS}{dimensions}$attrs$long",
        "last" if kind == "map" else "half",
        short=Custom(parse_short, print_short),
        long=Custom(parse_long, print_long, regions=1),
    )
    names = Names("mapped" if kind == "map" else "reduced", _argument_names("in", "init"))
    return _row(form, names)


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


_NAMED = [
    *_ACCUMULATING,
    *f"{payloads.ELEMENTWISE} fill copy transpose broadcast elementwise".split(),
]

OPS = TableDialect(
    "linalg",
    rows={
        **{name: _named(name) for name in _NAMED},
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
        ),
        "yield": Row(PURE, YIELD_FORM, TERMINATOR),
        "index": Row(PURE, Form(" $dim.i64$attrs : $result.type", "", "result")),
        "softmax": Row(
            (reads("input"), updates("output")),
            Form(
                "$attrs dimension($dimension.i64) ins($input : $input.type)"
                " outs($output : $output.type)$results.arrow",
                "input output",
                "*results",
            ),
            (AnyLayout(),),
        ),
        "pack": _pack("[? padding_value($padding : $padding.type)?]", "?padding", "pack"),
        "unpack": _pack("", "", "unpack"),
    },
)
