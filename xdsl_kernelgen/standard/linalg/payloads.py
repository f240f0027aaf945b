"""The payloads of linalg's named ops: the regions on scalars that their syntax leaves out."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.opdefs import facts

CONTRACTIONS = """batch_matmul batch_matvec batch_mmt4d batch_reduce_matmul batch_vecmat contract
    conv_1d conv_2d conv_3d dot matmul matvec mmt4d vecmat quantized_matmul quantized_batch_matmul
    matmul_transpose_a matmul_transpose_b batch_matmul_transpose_a batch_matmul_transpose_b"""
CONVOLUTIONS = """conv_1d_ncw_fcw conv_1d_nwc_wcf conv_2d_nchw_fchw conv_2d_nchw_fchw_q
    conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q conv_2d_nhwc_fhwc
    conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q conv_2d_nhwgc_gfhwc
    conv_2d_nhwgc_gfhwc_q conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q
    depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm
    depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q
    depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ncdhw_cdhw
    depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ndhwc_dhwcm"""
POOLINGS = """pooling_nchw_max pooling_nchw_sum pooling_ncw_max pooling_ncw_sum pooling_ndhwc_max
    pooling_ndhwc_min pooling_ndhwc_sum pooling_nhwc_max pooling_nhwc_max_unsigned pooling_nhwc_min
    pooling_nhwc_min_unsigned pooling_nhwc_sum pooling_nwc_max pooling_nwc_max_unsigned
    pooling_nwc_min pooling_nwc_min_unsigned pooling_nwc_sum"""

_UNARY = {
    **{name: f"math.{name}" for name in "ceil erf exp floor log round rsqrt sqrt tanh".split()},
    "abs": "math.absf",
    "negf": "arith.negf",
}
_BINARY = {
    # For floats, integers, i1 and complex numbers. A dash means that there is no such op.
    "add": "arith.addf arith.addi arith.ori complex.add",
    "sub": "arith.subf arith.subi - complex.sub",
    "mul": "arith.mulf arith.muli arith.andi complex.mul",
    "div": "arith.divf arith.divsi - complex.div",
    "div_unsigned": "- arith.divui - -",
    "max": "arith.maximumf arith.maxsi arith.maxsi -",
    "min": "arith.minimumf arith.minsi arith.minsi -",
    "max_unsigned": "arith.maximumf arith.maxui arith.maxui -",
    "min_unsigned": "arith.minimumf arith.minui arith.minui -",
    "powf": "math.powf - - -",
}
COMMUTATIVE = frozenset(" ".join(_BINARY[name] for name in ("add", "max", "min")).split())
ELEMENTWISE = " ".join(
    [*_UNARY, *"add sub mul div div_unsigned max min powf reciprocal square select".split()]
)


class PayloadStep(NamedTuple):
    """One op of a payload. Values are numbered: the arguments, then the steps' results."""

    name: str
    operands: tuple[int, ...]
    type: Attribute | None


class _Recipe:
    """Collects the steps of a payload. Each method returns the number of the value that it made."""

    def __init__(self, types: Sequence[Attribute], unsigned: bool) -> None:
        self.types, self.unsigned = list(types), unsigned
        self.steps: list[PayloadStep] = []

    def add(self, name: str, typ: Attribute, *operands: int) -> int:
        require(name != "-", f"does not work on elements of type {typ}")
        self.steps.append(PayloadStep(name, operands, typ))
        self.types.append(typ)
        return len(self.types) - 1

    def binary(self, function: str, a: int, b: int) -> int:
        typ = self.types[a]
        on_floats, on_integers, on_bits, on_complex = _BINARY[function].split()
        if isinstance(typ, builtin.AnyFloat):
            return self.add(on_floats, typ, a, b)
        if isinstance(typ, builtin.ComplexType):
            return self.add(on_complex, typ, a, b)
        return self.add(on_bits if typ == builtin.i1 else on_integers, typ, a, b)

    def cast(self, value: int, to: Any) -> int:
        source: Any = self.types[value]
        if source == to:
            return value
        sign = "ui" if self.unsigned else "si"
        floats = tuple(isinstance(typ, builtin.AnyFloat) for typ in (source, to))
        sized = all(isinstance(t, builtin.AnyFloat | builtin.IntegerType) for t in (source, to))
        if not sized:
            is_index = builtin.IndexType() in (source, to) and not any(floats)
            return self.add("arith.index_cast" if is_index else "-", to, value)
        widens = source.bitwidth < to.bitwidth
        name = {
            (True, True): "extf" if widens else "truncf",
            (False, False): f"ext{sign}" if widens else "trunci",
            (True, False): f"fpto{sign}",
            (False, True): f"{sign}tofp",
        }[floats[0], floats[1]]
        return self.add(f"arith.{name}", to, value)

    def result(self, function: str) -> int:
        out, inputs = len(self.types) - 1, len(self.types) - 1
        typ = self.types[out]

        def takes(*counts: int) -> None:
            require(inputs in counts, f"needs {counts[0]} inputs and one output")

        if function in ("fill", "copy", "transpose", "broadcast"):
            takes(1)
            return self.cast(0, typ)
        if function in _UNARY or function in ("square", "reciprocal"):
            takes(1)
            if function == "reciprocal":
                return self.binary("div", self.add("arith.constant", self.types[0]), 0)
            if function == "square":
                return self.binary("mul", 0, 0)
            return self.add(_UNARY[function], typ, 0)
        if function.removesuffix("_signed") in _BINARY:
            takes(2)
            return self.binary(function.removesuffix("_signed"), 0, 1)
        if function == "select":
            takes(3)
            return self.add("arith.select", typ, 0, 1, 2)
        if function.startswith("pooling_"):
            takes(2)
            combine = function.split("_", 2)[2].replace("sum", "add")
            self.unsigned = combine.endswith("unsigned")
            return self.binary(combine, out, self.cast(0, typ))
        require(function in (CONTRACTIONS + " " + CONVOLUTIONS).split(), "is of an unknown kind")
        takes(2, 4)
        factors = []
        for i in (0, 1):
            factors.append(self.cast(i, typ))
            if inputs == 4:  # Quantized: the last two inputs are zero points.
                factors[i] = self.binary("sub", factors[i], self.cast(i + 2, typ))
        return self.binary("add", out, self.binary("mul", *factors))


@cache
def recipe(
    function: str, types: tuple[Attribute, ...], unsigned: bool = False
) -> tuple[PayloadStep, ...]:
    """The payload of the named op `function`, whose operands have these element types."""
    require(types, "needs an output")
    builder = _Recipe(types, unsigned)
    result = builder.result(function)
    return (*builder.steps, PayloadStep("linalg.yield", (result,), None))


def _defaults(cls: type[Operation]) -> Mapping[str, Attribute]:
    syntax = facts.syntax_of(cls)
    return syntax.defaults if syntax else {}


def instantiate(types: Sequence[Attribute], steps: Sequence[PayloadStep]) -> Region:
    """The region that has these steps, and arguments of these types."""
    block = Block(arg_types=types)
    values: list[SSAValue] = list(block.args)
    for name, operands, typ in steps:
        properties = dict(_defaults(facts.op_class(name)))
        if name == "arith.constant":
            like: Any = typ
            is_float = isinstance(typ, builtin.AnyFloat)
            properties["value"] = (builtin.FloatAttr if is_float else builtin.IntegerAttr)(1, like)
        inputs = [values[i] for i in operands]
        op = build(facts.op_class(name), inputs, [typ] if typ else [], properties)
        block.add_op(op)
        values += op.results
    return Region(block)


def steps_of(region: Region) -> tuple[PayloadStep, ...]:
    """The inverse of `instantiate`. A value from outside the region has the number -1."""
    block = region.first_block
    if block is None or block.next_block is not None:
        raise VerifyException("needs a region of one block")
    numbers = {id(argument): argument.index for argument in block.args}
    steps = []
    for op in block.ops:
        operands = tuple(numbers.get(id(value), -1) for value in op.operands)
        steps.append(PayloadStep(op.name, operands, op.results[0].type if op.results else None))
        for result in op.results:
            numbers[id(result)] = len(numbers)
    return tuple(steps)


def agree(steps: Sequence[PayloadStep], others: Sequence[PayloadStep]) -> bool:
    """Whether two payloads differ only in the order of operands that commute."""

    def ordered(step: PayloadStep) -> PayloadStep:
        commutes = step.name in COMMUTATIVE
        return step._replace(operands=tuple(sorted(step.operands))) if commutes else step

    return steps == others or [*map(ordered, steps)] == [*map(ordered, others)]


def is_plain(region: Region) -> bool:
    """Whether the payload's ops have no flags or attributes that `instantiate` would not give."""
    for op in region.ops:
        defaults = _defaults(type(op))
        if op.name == "arith.constant":
            value: Any = op.properties.get("value")
            if op.attributes or getattr(value, "value", value).data != 1:
                return False
        elif op.attributes or any(defaults.get(k) != v for k, v in op.properties.items()):
            return False
    return True
