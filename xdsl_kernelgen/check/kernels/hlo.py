"""The ops of `stablehlo`, `mhlo`, `chlo` and `lmhlo` that compute, and `lmhlo`'s control flow."""

from __future__ import annotations

import math
import operator
import re

import numpy as np
from xdsl.dialects.builtin import DictionaryAttr
from xdsl.interpreter import PythonValues
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.check.executor.attributes import (
    constant,
    get,
    keyword,
    optional,
    plain,
    required,
)
from xdsl_kernelgen.check.executor.elements import BOOL, Array, Function, element_of
from xdsl_kernelgen.check.executor.errors import Unsupported
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.memory import Buffer
from xdsl_kernelgen.check.executor.shapes import DYNAMIC, ranked_shape
from xdsl_kernelgen.check.kernels import functions
from xdsl_kernelgen.check.kernels.arrays import array_function, array_kernel, result_types
from xdsl_kernelgen.check.kernels.functions import ELEMENTARY, broadcasting
from xdsl_kernelgen.check.kernels.registry import Kernel, NoKernel, kernel, simple_kernel
from xdsl_kernelgen.check.kernels.tf_control import pick_case

_MAX_I32 = 2**31 - 1


def hlo(name: str) -> str:
    """The op `name` in both of the dialects that work on tensors."""
    return f"stablehlo.{name} mhlo.{name}"


def _with_lmhlo(name: str) -> str:
    return f"{hlo(name)} lmhlo.{name}"


_ELEMENTWISE: dict[str, Function] = {
    "abs": np.abs,
    "add": operator.add,
    "and": operator.and_,
    "atan2": ELEMENTARY["atan2"],
    "cbrt": ELEMENTARY["cbrt"],
    "ceil": np.ceil,
    "clamp": lambda low, x, high: functions.minimum(functions.maximum(x, low), high),
    "cosine": ELEMENTARY["cos"],
    "divide": functions.divide,
    "exponential": ELEMENTARY["exp"],
    "exponential_minus_one": ELEMENTARY["expm1"],
    "floor": np.floor,
    "is_finite": np.isfinite,
    "log": ELEMENTARY["log"],
    "log_plus_one": ELEMENTARY["log1p"],
    "logistic": ELEMENTARY["logistic"],
    "maximum": functions.maximum,
    "minimum": functions.minimum,
    "multiply": operator.mul,
    "negate": operator.neg,
    "not": operator.invert,
    "or": operator.or_,
    "power": ELEMENTARY["pow"],
    "remainder": lambda a, b: np.fmod(a, functions.divisor(b)),
    "round_nearest_even": np.rint,
    "rsqrt": ELEMENTARY["rsqrt"],
    "select": np.where,
    "sign": np.sign,
    "sine": ELEMENTARY["sin"],
    "sqrt": np.sqrt,
    "subtract": operator.sub,
    "tan": ELEMENTARY["tan"],
    "tanh": ELEMENTARY["tanh"],
    "xor": operator.xor,
}

SCALAR_OPS = " ".join(map(hlo, [*_ELEMENTWISE, "compare", "constant", "convert", "return"])).split()
"""A region of these, written for scalars, computes the same for each element of arrays."""

for _name, _function in _ELEMENTWISE.items():
    array_function(_with_lmhlo(_name))(broadcasting(_function))
for _name in "acos acosh asin asinh atan atanh cosh erf erfc sinh tan".split():
    array_function(f"chlo.{_name}")(ELEMENTARY[_name])
array_function("chlo.square")(np.square)


def static_shape(type_: Attribute) -> tuple[int, ...]:
    if DYNAMIC in ranked_shape(type_):
        raise NoKernel
    return ranked_shape(type_)


@array_kernel(_with_lmhlo("compare"))
def _compare(op: Operation) -> Function:
    if keyword(op, "compare_type", "") == "TOTALORDER":
        raise NoKernel
    return broadcasting(getattr(operator, keyword(op, "comparison_direction").lower()))


@array_kernel(_with_lmhlo("convert"))
def _convert(op: Operation) -> Function:
    return (lambda x: x != 0) if element_of(result_types(op)[0]) is BOOL else np.asarray


@array_kernel(_with_lmhlo("broadcast_in_dim"))
def _broadcast(op: Operation) -> Function:
    shape, axes = static_shape(result_types(op)[0]), get(op, "broadcast_dimensions")

    def run(x: Array) -> Array:
        sizes = dict(zip(axes, x.shape, strict=True))
        spread = np.transpose(x, np.argsort(axes).tolist())
        return np.broadcast_to(spread.reshape([sizes.get(a, 1) for a in range(len(shape))]), shape)

    return run


@array_kernel(_with_lmhlo("reshape"))
def _reshape(op: Operation) -> Function:
    shape = static_shape(result_types(op)[0])
    return lambda x: x.reshape(shape)


@array_kernel(_with_lmhlo("transpose"))
def _transpose(op: Operation) -> Function:
    axes = get(op, "permutation")
    return lambda x: np.transpose(x, axes)


@array_kernel(_with_lmhlo("dot"), _with_lmhlo("dot_general"))
def _dot(op: Operation) -> Function:
    numbers = optional(op, "dot_dimension_numbers")
    if numbers is None:
        return functions.matmul
    if isinstance(numbers, DictionaryAttr):
        fields = {key: plain(value) for key, value in numbers.data.items()}
    else:
        listed = re.findall(r"(\w+)\s*=\s*\[(.*?)\]", str(numbers))
        fields = {key: [*map(int, re.findall(r"\d+", value))] for key, value in listed}

    def matrices(x: Array, side: str) -> tuple[Array, tuple[int, ...]]:
        """`x` with the shape (batch..., free, contracted), and the sizes of its free axes."""
        batch = fields.get(f"{side}_batching_dimensions", [])
        summed = fields.get(f"{side}_contracting_dimensions", [])
        free = [axis for axis in range(x.ndim) if axis not in (*batch, *summed)]
        sizes = [tuple(x.shape[axis] for axis in axes) for axes in (batch, free, summed)]
        ordered = np.transpose(x, [*batch, *free, *summed])
        return ordered.reshape(*sizes[0], *map(math.prod, sizes[1:])), sizes[1]

    def run(a: Array, b: Array) -> Array:
        (left, rows), (right, columns) = matrices(a, "lhs"), matrices(b, "rhs")
        product = functions.matmul(left, right.swapaxes(-1, -2))
        return product.reshape((*product.shape[:-2], *rows, *columns))

    return run


@kernel("lmhlo.constant")
def _constant(op: Operation) -> Kernel:
    value = constant(required(op, "value"), op.operands[0].type)
    return lambda m, target: target.assign(value)


@kernel("lmhlo.while")
def _while(op: Operation) -> Kernel:
    condition, body = op.regions
    count = get(op, "trip_count", -1)

    def counted(m: Machine, *predicates: Buffer) -> None:
        for _ in range(count):
            m.run_ssacfg_region(body, ())

    def tested(m: Machine, predicate: Buffer) -> None:
        m.run_ssacfg_region(condition, ())
        while predicate.read():
            m.run_ssacfg_region(body, ())
            m.run_ssacfg_region(condition, ())

    if 0 <= count <= _MAX_I32:
        return counted
    if len(op.operands) != 1:
        raise Unsupported(f"the loop has {len(op.operands)} predicates instead of one")
    return tested


@simple_kernel("lmhlo.case")
def _case(op: Operation, m: Machine, selector: Buffer) -> PythonValues:
    return m.run_ssacfg_region(pick_case(op.regions, selector.read()), ())
