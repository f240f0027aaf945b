"""`arith` and `math`, on scalars, vectors and tensors alike."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.attributes import get
from xdsl_kernelgen.check.executor.elements import Array, Element, Function, element_of, round_away
from xdsl_kernelgen.check.executor.errors import RuntimeFault, Trap
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.memory import Buffer
from xdsl_kernelgen.check.executor.shapes import DYNAMIC, shape_of
from xdsl_kernelgen.check.executor.values import Tensor, any_poison
from xdsl_kernelgen.check.kernels import functions
from xdsl_kernelgen.check.kernels.flags import rounding, with_flags
from xdsl_kernelgen.check.kernels.functions import ELEMENTARY, divide, divisor, precise
from xdsl_kernelgen.check.kernels.registry import ELEMENTWISE, Builder, Kernel, NoKernel, kernel


def _integer_power(base: int, exponent: int) -> int:
    if exponent >= 0:
        return pow(int(base), int(exponent), 1 << 64)
    if base == 0:
        raise Trap("division by zero")
    return pow(int(base), -int(exponent), 1 << 64) if abs(base) == 1 else 0


def _ceil_divide(a: Array, b: Array) -> Array:
    return np.where(a % b == 0, a // b, a // b + 1)


PLAIN: dict[str, Function] = {
    "arith.addf": operator.add,
    "arith.subf": operator.sub,
    "arith.mulf": operator.mul,
    "arith.divf": operator.truediv,
    "arith.remf": np.fmod,
    "arith.negf": operator.neg,
    "arith.maximumf": functions.maximum,
    "arith.minimumf": functions.minimum,
    "arith.maxnumf": functions.maximum_number,
    "arith.minnumf": functions.minimum_number,
    "arith.extf": operator.pos,
    "arith.andi": operator.and_,
    "arith.ori": operator.or_,
    "arith.xori": operator.xor,
    **{f"math.{name}": f for name, f in ELEMENTARY.items() if name not in ("pow", "logistic")},
    "math.powf": ELEMENTARY["pow"],
    "math.fpowi": ELEMENTARY["pow"],
    "math.absf": np.abs,
    "math.copysign": np.copysign,
    "math.fma": precise(lambda a, b, c: a * b + c),
    "math.round": round_away,
    "math.roundeven": np.rint,
    "math.trunc": np.trunc,
    "math.isnan": np.isnan,
    "math.isinf": np.isinf,
    "math.isfinite": np.isfinite,
}
"""The ops for which signedness does not matter. The next two tables say how to read integers."""
SIGNED: dict[str, Function] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.maxsi": np.maximum,
    "arith.minsi": np.minimum,
    "arith.extsi": operator.pos,
    "arith.trunci": operator.pos,
    "arith.index_cast": operator.pos,
    "arith.sitofp": operator.pos,
    "math.absi": np.abs,
    "math.ipowi": np.vectorize(_integer_power, otypes=[np.uint64]),
}
UNSIGNED: dict[str, Function] = {
    "arith.maxui": np.maximum,
    "arith.minui": np.minimum,
    "arith.extui": operator.pos,
    "arith.index_castui": operator.pos,
    "arith.uitofp": operator.pos,
}
_DIVISIONS: dict[str, Function] = {
    "arith.divsi": divide,
    "arith.remsi": np.fmod,
    "arith.floordivsi": operator.floordiv,
    "arith.ceildivsi": _ceil_divide,
    "arith.divui": operator.floordiv,
    "arith.remui": operator.mod,
    "arith.ceildivui": _ceil_divide,
}
_BIT_COUNTS: dict[str, Callable[[str], int]] = {
    "math.ctpop": lambda bits: bits.count("1"),
    "math.ctlz": lambda bits: len(bits) - len(bits.lstrip("0")),
    "math.cttz": lambda bits: len(bits) - len(bits.rstrip("0")),
}
_ORDERS = (operator.lt, operator.le, operator.gt, operator.ge)
_INTEGER_PREDICATES = (operator.eq, operator.ne, *_ORDERS, *_ORDERS)
_FLOAT_RELATIONS = (operator.eq, operator.gt, operator.ge, operator.lt, operator.le, operator.ne)

ATOMIC_KINDS = (
    "addf addi andi assign maximumf maxnumf maxsi maxui minimumf minnumf minsi minui mulf muli "
    "ori xori"
).split()
"""The cases of `arith::AtomicRMWKind`, in order, spelt as the ops that they apply."""


def elementwise(*names: str) -> Callable[[Builder], Builder]:
    """Register a builder for ops that work element by element, and may have flags."""
    ELEMENTWISE.update(names)

    def register(builder: Builder) -> Builder:
        kernel(*names)(lambda op: with_flags(op, builder(op)))
        return builder

    return register


def _elements(op: Operation) -> tuple[Element, Element]:
    source, result = element_of(op.operands[0].type), element_of(op.results[0].type)
    if not (source.is_number and result.is_number):
        raise NoKernel
    return source, result


def _kernel_of(op: Operation, function: Function) -> Kernel:
    """The kernel that applies `function` to arrays. Poison passes from element to element."""
    fit = _elements(op)[1].fit

    def run(m: Machine, *values: Tensor) -> tuple[Tensor]:
        return (Tensor(fit(function(*[value.data for value in values])), any_poison(values)),)

    shape = shape_of(op.results[0].type)
    if shape is not None and DYNAMIC not in shape:
        return run

    def run_checked(m: Machine, *values: Tensor) -> tuple[Tensor]:
        if len({value.shape for value in values}) > 1:
            raise RuntimeFault("the operands have different shapes")
        return run(m, *values)

    return run_checked


def function_of(name: str, element: Element) -> Function:
    """What an op of `PLAIN`, `SIGNED` or `UNSIGNED` computes on operands of one type."""
    if name in PLAIN:
        return PLAIN[name]
    if name in SIGNED and element.kind != "bool":
        return SIGNED[name]
    read = element.signed if name in SIGNED else element.unsigned
    function = SIGNED.get(name) or UNSIGNED[name]
    return lambda *operands: function(*map(read, operands))


def combine(name: str, element: Element, a: Tensor, b: Tensor) -> Tensor:
    """Apply the binary op `arith.<name>`, or `assign`."""
    if name == "assign":
        return b
    data = function_of(f"arith.{name}", element)(a.data, b.data)
    return Tensor(element.fit(data), any_poison((a, b)))


@elementwise(*PLAIN, *SIGNED, *UNSIGNED)
def _simple(op: Operation) -> Kernel:
    return _kernel_of(op, function_of(op.name, _elements(op)[0]))


@elementwise("arith.truncf")
def _truncate(op: Operation) -> Kernel:
    return _kernel_of(op, rounding(op, _elements(op)[1]))


@elementwise(*_BIT_COUNTS)
def _count_bits(op: Operation) -> Kernel:
    element, count = _elements(op)[0], _BIT_COUNTS[op.name]
    count_each = np.vectorize(lambda n: count(np.binary_repr(n, element.bits)), otypes=[int])
    return _kernel_of(op, lambda x: count_each(element.unsigned(x)))


@elementwise(*_DIVISIONS)
def _division(op: Operation) -> Kernel:
    element, function = _elements(op)[0], _DIVISIONS[op.name]
    is_signed = op.name.endswith("si")
    read = element.signed if is_signed else element.unsigned
    lowest = -(1 << (element.bits - 1))

    def run(m: Machine, a: Tensor, b: Tensor) -> tuple[Tensor]:
        x, y = read(a.data), divisor(read(b.defined()))
        if is_signed and np.count_nonzero((x == lowest) & (y == -1)):
            raise Trap("a signed division overflows")
        return (Tensor(element.fit(function(x, y)), a.poison),)

    return run


def _with_poison(data: Array, where: Array, *operands: Tensor) -> tuple[Tensor]:
    inherited = any_poison(operands)
    return (Tensor(data, where if inherited is None else where | inherited),)


@elementwise("arith.shli", "arith.shrsi", "arith.shrui")
def _shift(op: Operation) -> Kernel:
    element = _elements(op)[0]
    read = element.signed if op.name == "arith.shrsi" else element.unsigned
    shift = operator.lshift if op.name == "arith.shli" else operator.rshift

    def run(m: Machine, a: Tensor, b: Tensor) -> tuple[Tensor]:
        x, by = read(a.data), element.unsigned(b.data)
        data = element.fit(shift(x, (by % element.bits).astype(x.dtype)))
        return _with_poison(data, by >= element.bits, a, b)

    return run


@elementwise("arith.fptosi", "arith.fptoui")
def _to_integer(op: Operation) -> Kernel:
    result = _elements(op)[1]
    low = -(2.0 ** (result.bits - 1)) if op.name == "arith.fptosi" else 0.0
    dtype = np.int64 if low else np.uint64

    def run(m: Machine, a: Tensor) -> tuple[Tensor]:
        whole = np.trunc(a.data.astype(np.float64))
        fits = (whole >= low) & (whole < low + 2.0**result.bits)
        return _with_poison(result.fit(np.where(fits, whole, 0).astype(dtype)), ~fits, a)

    return run


@elementwise("arith.bitcast", "tensor.bitcast")
def _bitcast(op: Operation) -> Kernel:
    source, result = _elements(op)
    return _kernel_of(op, lambda x: result.unpack(np.array(source.pack(x)).view(result.storage)))


@elementwise("arith.cmpi")
def _cmpi(op: Operation) -> Kernel:
    element, number = _elements(op)[0], get(op, "predicate")
    compare = _INTEGER_PREDICATES[number]
    read = element.unsigned if number >= 6 else element.signed
    return _kernel_of(op, lambda a, b: compare(read(a), read(b)))


@elementwise("arith.cmpf")
def _cmpf(op: Operation) -> Kernel:
    """The predicates are false, six ordered relations, ord, six unordered ones, uno and true."""
    number = get(op, "predicate")

    def compare(a: Array, b: Array) -> Array:
        unordered = np.isnan(a) | np.isnan(b)
        if number in (0, 15):
            return np.full(unordered.shape, number == 15)
        if number in (7, 14):
            return unordered if number == 14 else ~unordered
        holds = _FLOAT_RELATIONS[(number - 1) % 7](a, b)
        return holds & ~unordered if number < 7 else holds | unordered

    return _kernel_of(op, compare)


@elementwise("arith.select")
def _select(op: Operation) -> Kernel:
    is_shaped = bool(shape_of(op.operands[0].type))

    def run(m: Machine, condition: Tensor, a: Any, b: Any) -> tuple[Any]:
        if isinstance(a, Buffer) or (condition.poison is None and not condition.shape):
            return (a if condition else b,)
        if is_shaped and not condition.shape == a.shape == b.shape:
            raise RuntimeFault("the operands have different shapes")
        poison = condition.poison
        if a.poison is not None or b.poison is not None:
            poison = np.where(condition.data, a.mask, b.mask) | condition.mask
        return (Tensor(np.where(condition.data, a.data, b.data), poison),)

    return run


@kernel("ub.poison")
def _poison(op: Operation) -> Kernel:
    type_ = op.results[0].type
    result = (Tensor.undefined(element_of(type_), shape_of(type_) or ()),)
    return lambda m: result
