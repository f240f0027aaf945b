"""The `vector` ops that reduce and multiply.

A reduction starts from its accumulator and takes its terms in row-major order, so that it gives
the same bits as the loop nest that it was vectorized from. It skips the terms that are masked off.
"""

import math
from collections.abc import Sequence

import numpy as np
from xdsl.ir import Operation

from xdsl_kernelgen.check.executor.attributes import get, keyword
from xdsl_kernelgen.check.executor.elements import Array, Element, element_of
from xdsl_kernelgen.check.executor.errors import Unsupported
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.progress import check_deadline
from xdsl_kernelgen.check.executor.shapes import check_size
from xdsl_kernelgen.check.executor.values import Tensor, any_poison
from xdsl_kernelgen.check.kernels.arith import combine
from xdsl_kernelgen.check.kernels.registry import Kernel, NoKernel, kernel, simple_kernel
from xdsl_kernelgen.check.kernels.vector_masks import mask_around, select_lanes

_FLOAT_IDENTITIES = {
    "addf": -0.0,
    "mulf": 1.0,
    "maximumf": -math.inf,
    "minimumf": math.inf,
    "maxnumf": math.nan,
    "minnumf": math.nan,
}


def _arith_name(kind: str, element: Element) -> str:
    """The `arith` op that a combining kind stands for, such as `addf` for `add`."""
    if kind not in ("add", "mul", "and", "or", "xor"):
        return kind
    return kind + ("f" if element.kind == "float" else "i")


class _Combiner:
    """How an op combines terms: by its `kind`, in its result's type, and under its mask."""

    def __init__(self, op: Operation) -> None:
        self.element, self._mask = element_of(op.results[0].type), mask_around(op)
        if not all(element_of(value.type).is_number for value in (*op.operands, *op.results)):
            if self._mask is None:
                raise NoKernel
            raise Unsupported("the executor has no arithmetic for the elements")
        self.name = _arith_name(keyword(op, "kind", "add"), self.element)

    def mask(self, m: Machine) -> Tensor | None:
        return None if self._mask is None else m.value_of(self._mask)

    def identity(self) -> Tensor:
        if self.element.kind == "float":
            return Tensor(self.element.fit(np.float64(_FLOAT_IDENTITIES[self.name])))
        sign = 1 << (self.element.bits - 1)
        ones = 2 * sign - 1
        nonzero = {"muli": 1, "andi": ones, "minui": ones, "maxsi": sign, "minsi": sign - 1}
        return Tensor(self.element.fit(np.uint64(nonzero.get(self.name, 0))))

    def multiply(self, a: Tensor, b: Tensor) -> Tensor:
        check_size(np.broadcast_shapes(a.shape, b.shape))
        return combine(_arith_name("mul", self.element), self.element, a, b)

    def reduce(self, m: Machine, total: Tensor, terms: Tensor, kept: Sequence[int]) -> Tensor:
        """Combine `terms` into `total`, whose axes are the axes `kept` of `terms`."""
        order = [*(axis for axis in range(len(terms.shape)) if axis not in kept), *kept]

        def rows_of(value: Tensor) -> list[Tensor]:
            rows = value.rearranged(lambda data: data.transpose(order).reshape(-1, *total.shape))
            return list(map(Tensor, rows.data, rows.mask))

        m.spend_elements(terms.data.size)
        mask = self.mask(m)
        masks = None if mask is None else rows_of(mask)
        for i, row in enumerate(rows_of(terms)):
            check_deadline()
            combined = combine(self.name, self.element, total, row)
            total = combined if masks is None else select_lanes(masks[i], combined, total)
        return total


@kernel("vector.reduction")
def _reduction(op: Operation) -> Kernel:
    combiner = _Combiner(op)

    def run(m: Machine, value: Tensor, total: Tensor | None = None) -> tuple[Tensor]:
        if total is None:
            total, mask = combiner.identity(), combiner.mask(m)
            if combiner.name == "addf" and mask is not None and not mask.data.any():
                total = Tensor(-total.data)  # The sum of no lanes is +0.
        return (combiner.reduce(m, total, value, ()),)

    return run


@kernel("vector.multi_reduction")
def _multi_reduction(op: Operation) -> Kernel:
    combiner, reduced = _Combiner(op), get(op, "reduction_dims")

    def run(m: Machine, value: Tensor, total: Tensor) -> tuple[Tensor]:
        kept = [axis for axis in range(len(value.shape)) if axis not in reduced]
        return (combiner.reduce(m, total, value, kept),)

    return run


@kernel("vector.contract")
def _contract(op: Operation) -> Kernel:
    combiner, depth = _Combiner(op), len(get(op, "iterator_types"))
    loops = [[result.position for result in each.results] for each in get(op, "indexing_maps")]
    elements = [element_of(operand.type) for operand in op.operands]

    def factor(i: int, value: Tensor) -> Tensor:
        """Operand `i` in the result's type, with an axis for each loop, of size 1 if unused."""
        unused = [loop for loop in range(depth) if loop not in loops[i]]

        def by_loops(data: Array) -> Array:
            return np.expand_dims(data.transpose(np.argsort(loops[i])), unused)

        promoted = combiner.element.fit(elements[i].signed(value.data))
        return Tensor(promoted, value.poison).rearranged(by_loops)

    def run(m: Machine, lhs: Tensor, rhs: Tensor, total: Tensor) -> tuple[Tensor]:
        products = combiner.multiply(factor(0, lhs), factor(1, rhs))
        return (combiner.reduce(m, total, products, loops[2]),)

    return run


def _fused_multiply_add(element: Element, a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    return Tensor(element.fit(a.data.astype(np.float64) * b.data + c.data), any_poison((a, b, c)))


@simple_kernel("vector.fma")
def _fma(op: Operation, m: Machine, a: Tensor, b: Tensor, c: Tensor) -> tuple[Tensor]:
    return (_fused_multiply_add(element_of(op.results[0].type), a, b, c),)


@kernel("vector.outerproduct")
def _outer_product(op: Operation) -> Kernel:
    """Unlike a contraction, it is defined to add floats with a fused multiply-add."""
    combiner = _Combiner(op)

    def run(m: Machine, lhs: Tensor, rhs: Tensor, total: Tensor | None = None) -> tuple[Tensor]:
        if rhs.shape:
            lhs = lhs.rearranged(lambda data: data[:, None])
        if total is None:
            return (combiner.multiply(lhs, rhs),)
        if combiner.name == "addf":
            result = _fused_multiply_add(combiner.element, lhs, rhs, total)
        else:
            result = combine(combiner.name, combiner.element, total, combiner.multiply(lhs, rhs))
        mask = combiner.mask(m)
        return (result if mask is None else select_lanes(mask, result, total),)

    return run
