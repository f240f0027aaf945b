"""Rows and forms that several of MLIR's dialects share."""

import math
from collections.abc import Callable
from typing import Any

from xdsl.dialects.builtin import MemRefType, ShapedType
from xdsl.ir import Attribute, Operation
from xdsl.traits import IsTerminator, OpTrait

from xdsl_kernelgen.ir import layouts
from xdsl_kernelgen.ir.attributes import element_type
from xdsl_kernelgen.ir.checks import rank_of, require, require_types
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.row import Row
from xdsl_kernelgen.opdefs.syntax.form import YIELD_FORM, Form
from xdsl_kernelgen.opdefs.traits.effects import PURE
from xdsl_kernelgen.opdefs.traits.regions import CountedLoop, RunsOnce, RunsRegions


def _verify_yield(op: Operation) -> None:
    parent = op.parent_op()
    trait = facts.trait_of(parent, RunsRegions) if parent else None
    if parent is not None and isinstance(trait, RunsOnce | CountedLoop):
        require_types(op.operand_types, parent.result_types, "yields {}, but its parent gives {}")


YIELD = Row(PURE, YIELD_FORM, (IsTerminator(),), _verify_yield)


def conversion(kind: str = "", source: str = "source") -> Form:
    """`%source : type to type`. Both types must be of this `kind`, if one is given."""
    template = f" ${source}$attrs : ${source}.type to $result.type"
    return Form(template, f"{source}={kind}", f"result={kind}")


def indexed(position: int) -> Callable[[Operation], None]:
    """Checks that the operand at `position` is followed by one index for each dimension."""

    def verify(op: Operation) -> None:
        rank, given = rank_of(op.operands[position].type), len(op.operands) - position - 1
        require(rank == given, f"needs {rank} indices, but has {given}")

    return verify


def verify_dynamic_sizes(shaped: Attribute, given: int) -> None:
    rank_of(shaped)
    assert isinstance(shaped, ShapedType)
    needed = layouts.known(shaped.get_shape()).count(None)
    require(needed == given, f"needs {needed} dynamic sizes, but has {given}")


def _verify_reshape(op: Operation) -> None:
    """Each dimension of the flatter type is the product of its group of the other's."""
    types: list[Any] = [op.operands[0].type, op.results[0].type]
    flat, full = types if op.name.endswith("expand_shape") else types[::-1]
    groups = layouts.reassociation(op)
    covered = [i for group in groups for i in group]
    fits = len(groups) == rank_of(flat) and covered == list(range(rank_of(full)))
    require(fits or not (groups or rank_of(flat)), "has groups that do not match its types")
    for size, group in zip(layouts.known(flat.get_shape()), groups, strict=True):
        sizes = [full.get_shape()[i] for i in group]
        product = None if min(sizes, default=0) < 0 else math.prod(sizes)
        require(size == product, "needs each dimension to be the product of its group")


def reshape(effects: tuple[OpTrait, ...], kind: str, result_name: str, sizes: str = "") -> Row:
    """A `collapse_shape`, or an `expand_shape` whose dynamic sizes are the operands `sizes`."""
    head, operands = " $src $reassociation", f"src={kind}"
    if sizes:
        head += f" output_shape ${sizes}.mixed"
        operands += f" *{sizes}:index"
    form = Form(f"{head}$attrs : $src.type into $result.type", operands, f"result={kind}")
    return Row(effects, form, verify=_verify_reshape, result_names=result_name)


ATOMIC_KINDS = """addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu mulf
    muli ori xori""".split()


def verify_same_shape(op: Operation) -> None:
    """For a copy, whose last two operands are the buffers."""
    a, b = op.operand_types[-2:]
    require(element_type(a) == element_type(b), "needs the same element type on both sides")
    if isinstance(a, MemRefType) and isinstance(b, MemRefType):
        shapes = layouts.known(a.get_shape()), layouts.known(b.get_shape())
        require(layouts.agree(*shapes), "needs the same shape on both sides")
