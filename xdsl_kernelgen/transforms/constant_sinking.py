"""Gives each device cluster its own copy of the constants that it uses.

    %k = "tf.Const"()
    "tf_device.cluster"() ({          "tf_device.cluster"() ({
                                ->      %k = "tf.Const"()
      "tf.Mul"(%x, %k)                  "tf.Mul"(%x, %k)
    })                                })

A cluster is later compiled as a function, and a constant left outside would become an argument.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import InitVar, dataclass, field

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_kernelgen.analysis.constants import erase_if_unused, is_constant, recreate
from xdsl_kernelgen.diagnostics import KernelgenError, position_of
from xdsl_kernelgen.dialects.tf_device import ClusterOp, LaunchOp
from xdsl_kernelgen.ir.elements import attribute_type, element_count
from xdsl_kernelgen.ir.walk import block_ops, child_blocks
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.base import ReportingPass

Filter = Callable[[Operation, Attribute], bool]
"""Given a cluster and the value of a constant, says whether to sink the one into the other."""


@dataclass(eq=False)
class _Scope:
    """A cluster or a launch."""

    op: Operation
    outer: _Scope | None
    users: list[Operation] = field(default_factory=list)
    """The ops inside it that have operands, apart from those in an inner scope."""

    def __str__(self) -> str:
        return f"the {self.op.name.partition('.')[2]} at {position_of(self.op).short}"


@dataclass(eq=False)
class _Constant:
    op: Operation
    rank: int
    """Its place among the constants, in the order of the text."""
    home: _Scope | None


def _survey(module: ModuleOp) -> tuple[list[_Scope], dict[SSAValue, _Constant]]:
    scopes: list[_Scope] = []
    constants: dict[SSAValue, _Constant] = {}
    pending: list[tuple[Operation, _Scope | None]] = [(module, None)]
    while pending:
        op, scope = pending.pop()
        if is_constant(op):
            constants[op.results[0]] = _Constant(op, len(constants), scope)
        elif scope is not None and op.operands:
            scope.users.append(op)
        if op.regions:
            if isinstance(op, ClusterOp | LaunchOp):
                scopes.append(scope := _Scope(op, scope))
            for block in reversed(child_blocks(op)):
                pending += [(inner, scope) for inner in reversed(block_ops(block))]
    return scopes, constants


_Targets = dict[_Scope, dict[_Constant, _Scope]]
"""For each scope, the constants that its own ops use, and the scope that gets the copy."""


@dataclass(frozen=True, kw_only=True)
class ConstantSinkingPass(ReportingPass):
    """Copy constants into the `tf_device.cluster` ops that use them."""

    name = "tf-device-constant-sinking"

    max_elements: int | None = None
    """Leave a constant outside if it has more elements than this."""

    launch: bool = False
    """Treat a `tf_device.launch` like a cluster."""

    constant_like: bool = False
    """Sink other constants than `tf.Const` too, such as `arith.constant`."""

    filter: InitVar[Filter | None] = None
    """From Python only. It is no field, because xDSL spells every field on the command line."""

    def __post_init__(self, filter: Filter | None) -> None:
        vars(self)["filter"] = filter

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        if self.max_elements is not None and self.max_elements < 0:
            raise KernelgenError(f"max-elements cannot be negative, but is {self.max_elements}")
        scopes, constants = _survey(module)
        targets = self._plan(scopes, constants, report)
        report.summary["constants_sunk"] = _sink(targets, report)

    def _plan(
        self, scopes: list[_Scope], constants: dict[SSAValue, _Constant], report: Report
    ) -> _Targets:
        targets: _Targets = {}
        for scope in scopes:
            used = dict.fromkeys(value for user in scope.users for value in user.operands)
            for value in used:
                constant = constants.get(value)
                if constant is None or constant.home is scope:
                    continue
                target = self._objection(constant.op) or self._target(constant, scope)
                if isinstance(target, _Scope):
                    targets.setdefault(scope, {})[constant] = target
                else:
                    report.refused(constant.op, f"constant kept outside {scope}: {target}")
        return targets

    def _objection(self, constant: Operation) -> str | None:
        """Why `constant` goes into no cluster at all."""
        if constant.name != "tf.Const" and not self.constant_like:
            return f"'{constant.name}' is sunk only with constant-like=true"
        value = constant.get_attr_or_prop("value")
        if value is None:
            return "it has no 'value' attribute"
        if self.max_elements is not None:
            count = element_count(attribute_type(value) or constant.results[0].type)
            if count is None:
                return f"its size is unknown, and max-elements is {self.max_elements}"
            if count > self.max_elements:
                return f"it has {count} elements, and max-elements is {self.max_elements}"
        return None

    def _target(self, constant: _Constant, innermost: _Scope) -> _Scope | str:
        """The first scope on the way out to the constant that takes it, or why none does."""
        accepts: Filter | None = vars(self)["filter"]
        value = constant.op.get_attr_or_prop("value")
        assert value is not None
        reason = "a launch takes constants only with launch=true"
        scope: _Scope | None = innermost
        while scope is not None and scope is not constant.home:
            if self.launch or isinstance(scope.op, ClusterOp):
                if accepts is None or accepts(scope.op, value):
                    return scope
                reason = "the filter refused it"
            scope = scope.outer
        return reason


def _sink(targets: _Targets, report: Report) -> int:
    """Carry out the plan, and return the number of copies."""
    wanted: dict[_Scope, set[_Constant]] = {}
    for choices in targets.values():
        for constant, target in choices.items():
            wanted.setdefault(target, set()).add(constant)

    copies: dict[tuple[_Scope, _Constant], SSAValue] = {}
    for target, constants in wanted.items():
        block, message = target.op.regions[0].block, f"constant sunk into {target}"
        first = block.first_op
        assert first is not None
        for constant in sorted(constants, key=lambda constant: constant.rank):
            block.insert_op_before(copy := recreate(constant.op), first)
            copies[target, constant] = copy.results[0]
            report.applied(constant.op, message)

    for scope, choices in targets.items():
        local: dict[SSAValue, SSAValue] = {
            constant.op.results[0]: copies[target, constant] for constant, target in choices.items()
        }
        for user in scope.users:
            if not local.keys().isdisjoint(user.operands):
                user.operands = [local.get(value, value) for value in user.operands]

    for _, constant in copies:
        erase_if_unused(constant.op)
    return len(copies)
