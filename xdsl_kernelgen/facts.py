"""Finds the row and the class of an op by its name, loading no more than its dialect."""

from __future__ import annotations

from functools import cache
from importlib import import_module

from xdsl.dialects import get_all_dialects
from xdsl.ir import Operation

from xdsl_kernelgen.dialects import OWN_DIALECTS
from xdsl_kernelgen.dialects.base import OpTable, Row

STANDARD_DIALECTS = frozenset(
    """affine arith bufferization builtin cf complex func gpu index linalg math memref scf tensor
    ub vector""".split()
)
"""MLIR's dialects. Their ops are of xDSL's classes where it has one, and follow our rows."""

_COMPANIONS = frozenset(
    """chlo hal_inline iree_codegen lmhlo_gpu quantfork stablehlo stream tf_saved_model
    tfrt_gpu tfrt_test vhlo""".split()
)
"""Dialects that turn up in the same files. Their ops are accepted, with unknown effects."""


def is_known_dialect(dialect: str) -> bool:
    """Whether unlisted ops of `dialect` are read without `--allow-unregistered-dialect`."""
    return dialect in OWN_DIALECTS or dialect in STANDARD_DIALECTS or dialect in _COMPANIONS


@cache
def table(dialect: str) -> OpTable:
    if dialect in OWN_DIALECTS:
        module = import_module(f"{__package__}.dialects.{dialect}")
    elif dialect in STANDARD_DIALECTS:
        module = import_module(f"{__package__}.standard.{dialect}")
    else:
        return OpTable(dialect)
    ops: OpTable = module.OPS
    return ops


@cache
def row_of(name: str) -> Row | None:
    return table(name.partition(".")[0]).rows.get(name)


@cache
def _xdsl_classes(dialect: str) -> dict[str, type[Operation]]:
    factory = get_all_dialects().get(dialect) if dialect in STANDARD_DIALECTS else None
    return {op.name: op for op in factory().operations} if factory else {}


@cache
def op_class(name: str) -> type[Operation]:
    """The class for ops of this name: xDSL's own if there is one, so that its passes apply."""
    dialect = name.partition(".")[0]
    return _xdsl_classes(dialect).get(name) or table(dialect).op_class(name)
