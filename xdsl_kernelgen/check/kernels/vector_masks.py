"""The `vector` ops that make masks, and `vector.mask`, which applies one to another op."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import VectorType
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr

from xdsl_kernelgen.check.executor.attributes import get
from xdsl_kernelgen.check.executor.elements import Array
from xdsl_kernelgen.check.executor.errors import Unsupported
from xdsl_kernelgen.check.executor.machine import Machine
from xdsl_kernelgen.check.executor.shapes import check_size
from xdsl_kernelgen.check.executor.values import Tensor, any_poison
from xdsl_kernelgen.check.kernels.registry import Kernel, kernel, simple_kernel

_MASKABLE = """vector.contract vector.multi_reduction vector.outerproduct vector.reduction
    vector.transfer_read vector.transfer_write""".split()
"""The ops whose kernels apply the mask of a `vector.mask` around them."""


def mask_around(op: Operation) -> SSAValue | None:
    """The mask of the `vector.mask` that holds `op`, if there is one."""
    parent = op.parent_op()
    return parent.operands[0] if parent is not None and parent.name == "vector.mask" else None


def select_lanes(mask: Tensor, enabled: Tensor, disabled: Tensor) -> Tensor:
    """Take each lane from one of two vectors. Poison in the lane that is not taken is dropped."""
    poison = mask.poison
    if enabled.poison is not None or disabled.poison is not None:
        poison = np.where(mask.data, enabled.mask, disabled.mask) | mask.mask
    return Tensor(np.where(mask.data, enabled.data, disabled.data), poison)


def transfer_mask(op: Operation, mask: Tensor, shape: tuple[int, ...]) -> Tensor:
    """The mask of the transfer `op`, with one element for each lane of its vector.

    The axes of `mask` are in the buffer's order, and it has none for a broadcast axis. With the
    map `(i, j) -> (j, 0, i)`, a vector of shape 4x5x6 has a mask of shape 6x4.
    """
    results = get(op, "permutation_map").results
    axes = [result.position for result in results if isinstance(result, AffineDimExpr)]
    order = [sorted(axes).index(axis) for axis in axes]
    sizes = [n if isinstance(r, AffineDimExpr) else 1 for r, n in zip(results, shape, strict=True)]

    def spread(data: Array) -> Array:
        # If every axis is broadcast, the mask has the shape 1, and there is nothing to order.
        return np.broadcast_to(data.transpose(order or None).reshape(sizes), shape)

    return mask.rearranged(spread)


def _leading_lanes(op: Operation, sizes: Sequence[Any]) -> Array:
    """The mask that enables the first `sizes` lanes along each axis. A 0-D mask has one size."""
    type_ = op.results[0].type
    if not isinstance(type_, VectorType) or type_.get_num_scalable_dims():
        raise Unsupported("only masks of a fixed size are supported")
    shape = check_size(type_.get_shape())
    enabled = np.ones(shape or (1,), bool)
    for lane, size in zip(np.indices(enabled.shape, sparse=True), sizes, strict=True):
        enabled &= lane < size
    return enabled.reshape(shape)


@simple_kernel("vector.create_mask")
def _create_mask(op: Operation, m: Machine, *sizes: Tensor) -> tuple[Tensor]:
    return (Tensor(_leading_lanes(op, [size.data for size in sizes]), any_poison(sizes)),)


@kernel("vector.constant_mask")
def _constant_mask(op: Operation) -> Kernel:
    result = (Tensor(_leading_lanes(op, get(op, "mask_dim_sizes"))),)
    return lambda m: result


@kernel("vector.mask")
def _mask(op: Operation) -> Kernel:
    *masked, _ = op.regions[0].block.ops
    for inner in masked:
        if inner.name not in _MASKABLE:
            raise Unsupported(f"the executor has no kernel for a masked {inner.name}")
        if len(op.operands) > 1 and inner.name != "vector.transfer_read":
            raise Unsupported(f"a masked {inner.name} takes no passthru")

    def run(m: Machine, mask: Tensor, passthru: Tensor | None = None) -> Sequence[Any]:
        results = m.run_ssacfg_region(op.regions[0], ())
        if passthru is None:
            return results
        if masked:
            mask = transfer_mask(masked[0], mask, passthru.shape)
        return [select_lanes(mask, result, passthru) for result in results]

    return run
