"""TensorFlow's ops, and the checks that its control flow shares with TensorFlow Lite's."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    BoolAttr,
    FunctionType,
    SymbolRefAttr,
    TensorType,
)
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.dialects.base import TERMINATOR, DialectOp, OpTable, Row
from xdsl_kernelgen.dialects.effects import MAY_TRAP, PURE, STATEFUL, calls
from xdsl_kernelgen.dialects.tables import tf_names
from xdsl_kernelgen.ir.checks import SymbolLookup, require, yielded
from xdsl_kernelgen.ir.elements import attribute_type


def result_names(groups: Sequence[str]) -> Callable[[Operation], Sequence[str | None]]:
    """A row's `result_names`, from the names of the result groups. A `*` marks the variadic one."""

    def names(op: Operation) -> list[str | None]:
        spare = len(op.results) - len(groups) + 1
        found: list[str | None] = []
        for group in groups:
            if not group.endswith("*"):
                found.append(group)
            elif spare > 0:
                found += [group[:-1], *[None] * (spare - 1)]
        return found if len(found) == len(op.results) else []

    return names


def _shapes_agree(left: Attribute, right: Attribute) -> bool:
    if left is right or not (isinstance(left, TensorType) and isinstance(right, TensorType)):
        return True
    one, other = left.get_shape(), right.get_shape()
    return len(one) == len(other) and all(
        a == b or DYNAMIC_INDEX in (a, b) for a, b in zip(one, other, strict=True)
    )


def verify_loop(op: Operation, terminator: str, cond_forwards: bool = False) -> None:
    """With `cond_forwards`, the condition may yield the loop's values after its verdict."""
    count = len(op.operands)
    require(len(op.results) == count, f"has {count} operands but {len(op.results)} results")
    require(len(op.regions) == 2, "has two regions: the condition and the body")
    cond, body = op.regions
    verdict = len(yielded(cond, terminator, count))
    require(
        verdict == 1 or (cond_forwards and verdict == count + 1),
        f"needs its condition to yield one value, not {verdict}",
    )
    following = len(yielded(body, terminator, count))
    require(following == count, f"needs its body to yield {count} values, not {following}")
    for left, right in zip(cond.block.args, body.block.args, strict=True):
        if not _shapes_agree(left.type, right.type):
            raise VerifyException(
                f"has value #{left.index} as {left.type} in its condition"
                f" but as {right.type} in its body"
            )


def verify_branches(op: Operation, terminator: str, else_is_optional: bool = False) -> None:
    require(len(op.operands) == 1, "takes one operand, the condition")
    require(len(op.regions) == 2, "has two regions")
    then, otherwise = op.regions
    omitted = else_is_optional and otherwise.first_block is None and not op.results
    for region in (then,) if omitted else (then, otherwise):
        count = len(yielded(region, terminator, 0))
        require(count == len(op.results), f"has {len(op.results)} results but yields {count}")


def verify_constant(op: Operation) -> None:
    require(not op.operands and len(op.results) == 1, "has no operands and one result")
    require(op.get_attr_or_prop("value") is not None, "requires attribute 'value'")


def _verify_callee(
    op: Operation, lookup: SymbolLookup, attribute: str, arguments: int, results: int
) -> None:
    name = op.get_attr_or_prop(attribute)
    if not isinstance(name, SymbolRefAttr):
        raise VerifyException(f"requires attribute '{attribute}', the name of a function")
    callee = lookup(name)
    type = None if callee is None else callee.get_attr_or_prop("function_type")
    if not isinstance(type, FunctionType):
        raise VerifyException(f"refers to {name}, which is not a function")
    if (len(type.inputs), len(type.outputs)) != (arguments, results):
        raise VerifyException(f"needs {name} to have {arguments} arguments and {results} results")


def _verify_if_callees(op: Operation, lookup: SymbolLookup) -> None:
    for branch in "then_branch", "else_branch":
        _verify_callee(op, lookup, branch, len(op.operands) - 1, len(op.results))


def _verify_while_callees(op: Operation, lookup: SymbolLookup) -> None:
    count = len(op.operands)
    require(len(op.results) == count, f"has {count} operands but {len(op.results)} results")
    _verify_callee(op, lookup, "cond", count, 1)
    _verify_callee(op, lookup, "body", count, count)


class Constant(DialectOp):
    """An op whose one result is its `value`."""

    def __init__(self, value: Attribute) -> None:
        type = attribute_type(value)
        if type is None:
            raise ValueError(f"{self.name} needs a value that has a type")
        super().__init__(result_types=(type,), properties={"value": value})

    @property
    def value(self) -> Attribute:
        value = self.get_attr_or_prop("value")
        assert value is not None
        return value


class ConstOp(Constant):
    name = "tf.Const"
    row = Row(PURE, verify=verify_constant, result_names="cst")


class YieldOp(DialectOp):
    name = "tf.Yield"
    row = Row(PURE, traits=TERMINATOR)

    def __init__(self, *values: SSAValue) -> None:
        super().__init__(operands=values)


class IfOp(DialectOp):
    """Calls one of two functions on the operands that follow the condition."""

    name = "tf.If"
    row = Row(calls("then_branch", "else_branch"), verify_symbols=_verify_if_callees)

    def __init__(
        self,
        cond: SSAValue,
        arguments: Sequence[SSAValue],
        result_types: Sequence[Attribute],
        then_branch: str,
        else_branch: str,
    ) -> None:
        super().__init__(
            operands=(cond, *arguments),
            result_types=result_types,
            properties={
                "else_branch": SymbolRefAttr(else_branch),
                "is_stateless": BoolAttr.from_bool(False),
                "then_branch": SymbolRefAttr(then_branch),
            },
        )

    def verify_(self) -> None:
        require(self.operands, "needs a condition")


class IfRegionOp(DialectOp):
    name = "tf.IfRegion"
    row = Row(PURE)

    def __init__(
        self, cond: SSAValue, result_types: Sequence[Attribute], then: Region, otherwise: Region
    ) -> None:
        super().__init__(
            operands=(cond,),
            result_types=result_types,
            properties={"is_stateless": BoolAttr.from_bool(False)},
            regions=(then, otherwise),
        )

    def verify_(self) -> None:
        verify_branches(self, YieldOp.name)


def _rows() -> dict[str, Row]:
    rows = dict.fromkeys(tf_names.PURE, Row(PURE)) | dict.fromkeys(tf_names.IMPURE, Row(STATEFUL))
    for entry in tf_names.RESULT_NAMES:
        name, _, groups = entry.partition(":")
        rows[name] = rows[name]._replace(result_names=result_names(groups.split(",")))
    return rows | {
        "While": Row(calls("cond", "body"), verify_symbols=_verify_while_callees),
        "WhileRegion": Row(MAY_TRAP, verify=lambda op: verify_loop(op, YieldOp.name, True)),
    }


OPS = OpTable("tf", (ConstOp, YieldOp, IfOp, IfRegionOp), _rows())
