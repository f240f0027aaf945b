"""The nodes of TensorFlow's version 1 control flow."""

from __future__ import annotations

from xdsl.dialects import builtin

from xdsl_kernelgen.ir.checks import inside
from xdsl_kernelgen.opdefs.row import Row
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.tf_nodes import CONTROL, TOKEN, Enter, Node, Sink, SwitchN
from xdsl_kernelgen.opdefs.traits.effects import STATEFUL

_IN_GRAPH = inside("tf_executor.graph")
_PREDICATE = builtin.TensorType(builtin.i1, ())
_INDEX = builtin.TensorType(builtin.i32, ())


def _node(syntax: Node, results: str) -> Row:
    return Row(STATEFUL, syntax, verify=_IN_GRAPH, result_names=results)


_PASSES_ON = ((None,), (None, CONTROL))

ROWS = {
    "Switch": _node(
        Node((None, _PREDICATE), (None, None, CONTROL)), "falseOutput trueOutput control"
    ),
    "_SwitchN": _node(SwitchN((None, _INDEX), (), has_long_form=False), "outputs* control"),
    "Merge": _node(
        Node((None, None), (None, _INDEX, CONTROL), is_variadic=True),
        "output value_index control",
    ),
    "Enter": _node(Enter(*_PASSES_ON), "output control"),
    "Exit": _node(Node(*_PASSES_ON, has_long_form=False), "output control"),
    "LoopCond": _node(Node(*_PASSES_ON), "output control"),
    "NextIteration.Source": _node(
        Node((), (None, TOKEN, CONTROL), has_long_form=False), "output token control"
    ),
    "NextIteration.Sink": _node(Sink((TOKEN, None), (), has_long_form=False), ""),
    "ControlTrigger": Row(
        STATEFUL,
        Form(" $after$attrs", f"*after:{CONTROL.data}", f"control:{CONTROL.data}"),
        verify=_IN_GRAPH,
    ),
}
