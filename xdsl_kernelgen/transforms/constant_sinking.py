"""Gives each device cluster its own copy of the constants that it uses.

    %k = "tf.Const"()
    "tf_device.cluster"() ({          "tf_device.cluster"() ({
                                ->      %k = "tf.Const"()
      "tf.Mul"(%x, %k)                  "tf.Mul"(%x, %k)
    })                                })

A cluster is later compiled as a function, and a constant left outside would become an argument.
"""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from itertools import chain
from typing import cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint

from xdsl_kernelgen.diagnostics import KernelgenError
from xdsl_kernelgen.dialects import tf
from xdsl_kernelgen.dialects.tf_device import ClusterOp, LaunchOp
from xdsl_kernelgen.ir.edits import copy_constant, operands_of, replace_operands
from xdsl_kernelgen.ir.elements import attribute_type, element_count
from xdsl_kernelgen.ir.locations import position_of
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.opdefs.facts import is_constant
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.transforms.utils.invalid_code import invalid_code_set_aside
from xdsl_kernelgen.transforms.utils.refusal import Refusal

Filter = Callable[[Operation, Attribute], bool]
"""Given a cluster and the value of a constant, says whether to sink the one into the other."""

Cluster = ClusterOp | LaunchOp


@dataclass(kw_only=True)
class SinkConstants(RewritePattern):
    """Sinks the constants that a cluster's own ops use. The options are those of the pass.

    To find an earlier copy, or the place for a new one, would take a walk for each cluster. So
    the pattern remembers its copies, and the order of the constants.
    """

    max_elements: int | None = None
    launch: bool = False
    constant_like: bool = False
    filter: Filter | None = None
    report: Report = field(default_factory=lambda: Report("tf-device-constant-sinking"))

    _copies: dict[Cluster, dict[Operation, Operation]] = field(default_factory=dict, init=False)
    """For each cluster, its copy of each constant."""
    _sunk: dict[Cluster, list[Operation]] = field(default_factory=dict, init=False)
    """For each cluster, those constants in source order."""
    _ranks: dict[Operation, int] = field(default_factory=dict, init=False)

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: Cluster, rewriter: PatternRewriter) -> None:
        users = _own_ops(op)
        planned: dict[Cluster, list[Operation]] = {}
        for constant in _captured_constants(users):
            try:
                target = self._plan(constant, op)
            except Refusal as refusal:
                self.report.refused(constant, f"constant kept outside {_named(op)}: {refusal}")
            else:
                planned.setdefault(target, []).append(constant)
        replacements: dict[SSAValue, SSAValue] = {}
        for target, constants in planned.items():
            copies = self._copy_into(target, constants, rewriter)
            replacements.update((c.results[0], copies[c].results[0]) for c in constants)
        for user in users:
            if replace_operands(user, replacements):
                rewriter.notify_op_modified(user)
        for constant in chain.from_iterable(planned.values()):
            if constant.results[0].first_use is None:
                rewriter.erase(constant)

    def _plan(self, constant: Operation, innermost: Cluster) -> Cluster:
        """The first cluster that takes `constant`, on the way from `innermost` out to it."""
        if not isinstance(constant, tf.ConstOp) and not self.constant_like:
            raise Refusal(f"'{constant.name}' is sunk only with constant-like=true")
        value = constant.get_attr_or_prop("value")
        if value is None:
            raise Refusal("it has no 'value' attribute")
        if self.max_elements is not None:
            count = element_count(attribute_type(value) or constant.results[0].type)
            if count is None:
                raise Refusal(f"its size is unknown, and max-elements is {self.max_elements}")
            if count > self.max_elements:
                raise Refusal(f"it has {count} elements, and max-elements is {self.max_elements}")
        reason = "a launch takes constants only with launch=true"
        cluster: Cluster | None = innermost
        while cluster is not None:
            if self.launch or isinstance(cluster, ClusterOp):
                if self.filter is None or self.filter(cluster, value):
                    return cluster
                reason = "the filter refused it"
            cluster = _cluster_around(cluster)
            if cluster is _cluster_around(constant):
                break
        raise Refusal(reason)

    def _copy_into(
        self, cluster: Cluster, constants: Sequence[Operation], rewriter: PatternRewriter
    ) -> Mapping[Operation, Operation]:
        """Add the copies that `cluster` lacks, at its top and in source order. Returns them all."""
        copies, sunk = self._copies.setdefault(cluster, {}), self._sunk.setdefault(cluster, [])
        message = f"constant sunk into {_named(cluster)}"
        for constant in sorted(constants, key=self._rank):
            if constant not in copies or copies[constant].parent is None:
                index = bisect_left(sunk, self._rank(constant), key=self._rank)
                previous = copies[sunk[index - 1]] if index else None
                place = InsertPoint.at_start(cluster.body.block)
                if previous is not None and previous.parent is cluster.body.block:
                    place = InsertPoint.after(previous)
                copies[constant] = rewriter.insert(copy_constant(constant), place)
                sunk.insert(index, constant)
                self.report.applied(constant, message)
        return copies

    def _rank(self, constant: Operation) -> int:
        """How many constants come before this one in the text."""
        if constant not in self._ranks:
            for op in filter(is_constant, walk(cast(Operation, constant.get_toplevel_object()))):
                self._ranks.setdefault(op, len(self._ranks))
        return self._ranks[constant]


def _own_ops(cluster: Cluster) -> list[Operation]:
    """The ops inside `cluster`, apart from those inside an inner one."""
    inside = walk(cluster, enter=lambda op: op is cluster or not isinstance(op, Cluster))
    return list(inside)[1:]


def _captured_constants(ops: Sequence[Operation]) -> list[Operation]:
    """The constants that `ops` use and that are not among them, in order of first use."""
    inside = set(map(id, ops))
    used = {id(v): v.op for op in ops for v in operands_of(op) if type(v) is OpResult}
    return [op for op in used.values() if id(op) not in inside and is_constant(op)]


def _cluster_around(op: Operation) -> Cluster | None:
    parent = op.parent_op()
    while parent is not None and not isinstance(parent, Cluster):
        parent = parent.parent_op()
    return parent


def _named(cluster: Cluster) -> str:
    return f"the {cluster.name.partition('.')[2]} at {position_of(cluster).short}"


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
    """For Python only. It is not a field, since xDSL makes each field a command-line option."""

    def __post_init__(self, given_filter: Filter | None) -> None:
        object.__setattr__(self, "filter", given_filter)

    def rewrite(self, module: ModuleOp, report: Report) -> None:
        if self.max_elements is not None and self.max_elements < 0:
            raise KernelgenError(f"max-elements cannot be negative, but is {self.max_elements}")
        pattern = SinkConstants(
            max_elements=self.max_elements,
            launch=self.launch,
            constant_like=self.constant_like,
            filter=vars(self)["filter"],
            report=report,
        )
        with invalid_code_set_aside(module, report):
            # xDSL's walker would take quadratic time on a deep nest.
            rewriter = PatternRewriter(InsertPoint.at_end(module.body.block))
            for cluster in [op for op in walk(module) if isinstance(op, Cluster)]:
                pattern.match_and_rewrite(cluster, rewriter)
        report.summary["constants_sunk"] = sum(remark.applied for remark in report.remarks)
