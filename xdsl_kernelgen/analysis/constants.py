"""Which ops are constants, and so can be made again wherever their value is needed."""

from __future__ import annotations

from functools import cache

from xdsl.ir import Operation
from xdsl.traits import ConstantLike

from xdsl_kernelgen.diagnostics import inherit_position
from xdsl_kernelgen.ir.attributes import is_buffer

_NAMES = frozenset(
    """arith.constant chlo.constant complex.constant index.constant mhlo.constant
    stablehlo.constant tf.Const tfl.pseudo_const tfl.pseudo_qconst""".split()
)


@cache
def _is_constant_class(cls: type[Operation]) -> bool:
    if cls.name in _NAMES or cls.name.startswith("tfrt.constant."):
        return True
    return cls.has_trait(ConstantLike, value_if_unregistered=False)


def is_constant(op: Operation) -> bool:
    """A buffer is never one, since a second buffer would have another address."""
    if not _is_constant_class(op.__class__) or op.operands or op.regions:
        return False
    return len(op.results) == 1 and not is_buffer(op.results[0])


def recreate(constant: Operation) -> Operation:
    """A copy that shares its attributes, and so its weights, with `constant`."""
    copy = constant.clone_without_regions()
    inherit_position(copy, constant)
    return copy


def erase_if_unused(constant: Operation) -> None:
    if constant.parent is not None and constant.results[0].first_use is None:
        constant.parent.erase_op(constant)
