"""The elementwise ops of `tf`, `tfl` and the HLO dialects."""

import operator
from functools import partial, reduce

import numpy as np
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.attributes import keyword
from xdsl_kernelgen.check.executor.elements import BOOL, Array, Function, element_of
from xdsl_kernelgen.check.kernels import functions
from xdsl_kernelgen.check.kernels.arrays import array_function, array_kernel, result_types
from xdsl_kernelgen.check.kernels.functions import ELEMENTARY, broadcasting
from xdsl_kernelgen.check.kernels.registry import NoKernel

_ACTIVATIONS: dict[str, Function] = {
    "NONE": lambda x: x,
    "RELU": lambda x: functions.maximum(x, 0),
    "RELU6": lambda x: functions.minimum(functions.maximum(x, 0), 6),
    "RELU_N1_TO_1": lambda x: np.clip(x, -1, 1),
    "TANH": ELEMENTARY["tanh"],
}

_FUNCTIONS: dict[str, Function] = {
    "hlo.abs": np.abs,
    "hlo.and": operator.and_,
    "hlo.atan2": ELEMENTARY["atan2"],
    "hlo.cbrt": ELEMENTARY["cbrt"],
    "hlo.clamp": lambda low, x, high: functions.minimum(functions.maximum(x, low), high),
    "hlo.exponential_minus_one": ELEMENTARY["expm1"],
    "hlo.is_finite": np.isfinite,
    "hlo.log_plus_one": ELEMENTARY["log1p"],
    "hlo.not": operator.invert,
    "hlo.or": operator.or_,
    "hlo.remainder": lambda a, b: np.fmod(a, functions.divisor(b)),
    "hlo.tan": ELEMENTARY["tan"],
    "hlo.xor": operator.xor,
    "quant.dcast quant.qcast tfl.dequantize tfl.quantize": operator.pos,
    "tf.Abs tf.ComplexAbs tfl.abs tfl.complex_abs": functions.precise(np.abs),
    "tf.Add tf.AddV2 tfl.add hlo.add": operator.add,
    "tf.AddN tfl.add_n": lambda *terms: reduce(operator.add, terms),
    "tf.Ceil tfl.ceil hlo.ceil": np.ceil,
    "tf.Complex": lambda real, imaginary: real + 1j * imaginary,
    "tf.Cos tfl.cos hlo.cosine": ELEMENTARY["cos"],
    "tf.Div tf.RealDiv tfl.div hlo.divide": functions.divide,
    "tf.Equal tfl.equal": operator.eq,
    "tf.Erf": ELEMENTARY["erf"],
    "tf.Exp tfl.exp hlo.exponential": ELEMENTARY["exp"],
    "tf.Floor tfl.floor hlo.floor": np.floor,
    "tf.FloorDiv tfl.floor_div": lambda a, b: a // functions.divisor(b),
    "tf.FloorMod tfl.floor_mod": lambda a, b: a % functions.divisor(b),
    "tf.Greater tfl.greater": operator.gt,
    "tf.GreaterEqual tfl.greater_equal": operator.ge,
    "tf.Imag tfl.imag": np.imag,
    "tf.Less tfl.less": operator.lt,
    "tf.LessEqual tfl.less_equal": operator.le,
    "tf.Log tfl.log hlo.log": ELEMENTARY["log"],
    "tf.LogicalAnd tfl.logical_and": np.logical_and,
    "tf.LogicalNot tfl.logical_not": np.logical_not,
    "tf.LogicalOr tfl.logical_or": np.logical_or,
    "tf.Maximum tfl.maximum hlo.maximum": functions.maximum,
    "tf.Minimum tfl.minimum hlo.minimum": functions.minimum,
    "tf.Mul tfl.mul hlo.multiply": operator.mul,
    "tf.Neg tfl.neg hlo.negate": operator.neg,
    "tf.NotEqual tfl.not_equal": operator.ne,
    "tf.Pow tfl.pow hlo.power": ELEMENTARY["pow"],
    "tf.Real tfl.real": np.real,
    "tfl.hard_swish": lambda x: x * _ACTIVATIONS["RELU6"](x + 3) / 6,
    "tfl.prelu": lambda x, alpha: np.where(x < 0, x * alpha, x),
    "tf.Relu tfl.relu": _ACTIVATIONS["RELU"],
    "tf.Relu6 tfl.relu6": _ACTIVATIONS["RELU6"],
    "tf.Round tfl.round hlo.round_nearest_even": np.rint,
    "tf.Rsqrt tfl.rsqrt hlo.rsqrt": ELEMENTARY["rsqrt"],
    "tf.SelectV2 tfl.select_v2 hlo.select": np.where,
    "tf.Sigmoid tfl.logistic hlo.logistic": ELEMENTARY["logistic"],
    "tf.Sign tfl.sign hlo.sign": np.sign,
    "tf.Sin tfl.sin hlo.sine": ELEMENTARY["sin"],
    "tf.Sqrt tfl.sqrt hlo.sqrt": np.sqrt,
    "tf.Square tfl.square": lambda x: x * x,
    "tf.SquaredDifference tfl.squared_difference": lambda a, b: (a - b) * np.conj(a - b),
    "tf.Sub tfl.sub hlo.subtract": operator.sub,
    "tf.Tanh tfl.tanh hlo.tanh": ELEMENTARY["tanh"],
    "tf.ZerosLike tfl.zeros_like": np.zeros_like,
}

HLO_OPS = [name for names in _FUNCTIONS for name in names.split() if name.startswith("hlo.")]


def activated(op: Operation, function: Function) -> Function:
    """`function`, followed by the op's fused activation."""
    name = keyword(op, "fused_activation_function", "NONE")
    if name not in _ACTIVATIONS:
        raise NoKernel
    return function if name == "NONE" else lambda *args: _ACTIVATIONS[name](function(*args))


def _elementwise(function: Function, op: Operation) -> Function:
    return activated(op, broadcasting(function))


for _names, _function in _FUNCTIONS.items():
    array_kernel(_names)(partial(_elementwise, _function))
for _name in "acos acosh asin asinh atan atanh cosh erf erfc sinh tan".split():
    array_function(f"chlo.{_name}")(ELEMENTARY[_name])
array_function("chlo.square")(np.square)


@array_function("tfl.leaky_relu")
def _leaky_relu(x: Array, *, alpha: float) -> Array:
    return np.where(x < 0, x * alpha, x)


@array_kernel("tf.Cast tfl.cast hlo.convert")
def _cast(op: Operation) -> Function:
    result = element_of(result_types(op)[0])
    if result is BOOL:
        return lambda x: x != 0
    return lambda x: x if result.kind == "complex" else x.real
