"""Looks up an op's class, traits and syntax, and loads no dialect but the op's own.

These are the facts of the op's class, unless `standard` has a row that corrects xDSL's class.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TypeVar, cast

from xdsl.dialects import get_all_dialects
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.traits import ConstantLike, MemoryEffect, OpTrait

from xdsl_kernelgen.ir.attributes import int_attr, is_buffer
from xdsl_kernelgen.opdefs.base import UnknownOp
from xdsl_kernelgen.opdefs.registry import OWN_DIALECTS, load
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.base import Syntax
from xdsl_kernelgen.opdefs.traits.effects import CONSTANT, PURE

TraitT = TypeVar("TraitT", bound=OpTrait)

STANDARD_DIALECTS = frozenset(
    """affine arith bufferization builtin cf complex func gpu index linalg math memref scf tensor
    ub vector""".split()
)

_AUDITED_DIALECTS = frozenset(["llvm", "test", "tosa"])
"""xDSL's other dialects whose effect traits have been compared with MLIR's definitions."""

_UNREGISTERED_TABLES = "chlo", "sdy", "stablehlo"
"""We have tables for these, and leave their names in xDSL to xdsl-jax."""

_COMPANIONS = frozenset(
    """hal_inline iree_codegen lmhlo_gpu quantfork stream tf_saved_model tfrt_gpu tfrt_test
    vhlo""".split()
).union(_UNREGISTERED_TABLES)
"""Dialects that turn up in the same files."""
_COMPANION_ROWS = {"quantfork": {"stats": Row(PURE)}, "vhlo": {"constant_v1": Row(CONSTANT)}}


def is_known_dialect(dialect: str) -> bool:
    """Whether unlisted ops of `dialect` are read without `--allow-unregistered-dialect`."""
    return dialect in OWN_DIALECTS or dialect in STANDARD_DIALECTS or dialect in _COMPANIONS


@cache
def _table(dialect: str) -> TableDialect:
    if dialect in OWN_DIALECTS:
        return cast(TableDialect, OWN_DIALECTS[dialect]())
    if dialect in _UNREGISTERED_TABLES:
        return cast(TableDialect, load(f"dialects.{dialect}"))
    if dialect in STANDARD_DIALECTS:
        return cast(TableDialect, load(f"standard.{dialect}"))
    return TableDialect(dialect, rows=_COMPANION_ROWS.get(dialect, {}))


@cache
def _xdsl_classes(dialect: str) -> dict[str, type[Operation]]:
    factory = get_all_dialects().get(dialect) if dialect in STANDARD_DIALECTS else None
    return {op.name: op for op in factory().operations} if factory else {}


def listed_class(name: str) -> type[Operation] | None:
    """xDSL's own class if there is one, so that its passes apply, or else ours."""
    dialect = name.partition(".")[0]
    return _xdsl_classes(dialect).get(name) or _table(dialect).find(name)


@cache
def op_class(name: str) -> type[Operation]:
    """The class for an op of any name. One that no dialect lists is an `UnknownOp`."""
    return listed_class(name) or Row().op_class(name, UnknownOp)


@cache
def definition(cls: type[Operation]) -> type[Operation]:
    """The class whose traits, `verify_` and `print` hold for the ops of class `cls`."""
    dialect = cls.name.partition(".")[0]
    theirs = _xdsl_classes(dialect).get(cls.name)
    if theirs is None or not issubclass(cls, theirs):
        return cls
    # Without a row, xDSL is trusted only on an op's structure.
    structure = tuple(trait for trait in cls.traits if not isinstance(trait, MemoryEffect))
    return _table(dialect).find(cls.name) or Row(traits=structure).op_class(cls.name)


def has_trusted_effects(cls: type[Operation]) -> bool:
    """Whether the effect traits of `cls` are believed. Those of a user's own op are.

    xDSL leaves effects out. It says that `acc.atomic.update` has only those of its region.
    """
    dialect = cls.name.partition(".")[0]
    return not is_xdsls(cls) or dialect in STANDARD_DIALECTS or dialect in _AUDITED_DIALECTS


def syntax_of(cls: type[Operation]) -> Syntax | None:
    return getattr(definition(cls), "SYNTAX", None)


def custom_form(op: Operation) -> tuple[str, bool]:
    """The op's name, and whether its custom form has a property in the attribute dictionary."""
    syntax = syntax_of(op.__class__)
    if syntax is None or not syntax.in_dictionary:
        return op.name, False
    return op.name, not syntax.in_dictionary.isdisjoint([*op.properties, *op.attributes])


def dialect_of(op: Operation) -> str:
    """Unlike `op.dialect_name`, this accepts an unregistered op whose name has no dot."""
    return op.name.partition(".")[0]


def is_xdsls(cls: type) -> bool:
    """Whether xDSL itself defines `cls`."""
    return cls.__module__.startswith("xdsl.dialects.")


def parts(op: Operation) -> Mapping[str, Sequence[SSAValue]]:
    """The operands and results of `op`, by the names that its syntax gives them."""
    syntax = syntax_of(op.__class__)
    return syntax.parts(op) if syntax else {}


@cache
def _trait(cls: type[Operation], kind: type[OpTrait]) -> OpTrait | None:
    return definition(cls).get_trait(kind)


def trait_of(op: Operation, kind: type[TraitT]) -> TraitT | None:
    """Unlike `op.has_trait`, this never answers yes for an op that is merely unknown."""
    return _trait(op.__class__, kind)  # type: ignore[arg-type, return-value]


def is_constant(op: Operation) -> bool:
    """Whether `op` can be made again wherever its value is needed. A buffer has an address."""
    if not trait_of(op, ConstantLike) or op.operands or op.regions:
        return False
    return len(op.results) == 1 and not is_buffer(op.results[0])


def constant_int(value: SSAValue) -> int | None:
    if isinstance(value, OpResult) and trait_of(value.op, ConstantLike):
        return int_attr(value.op, "value")
    return None
