"""The `xdsl.universe` entry point. Every `xdsl-opt` run imports it, so all of it is lazy."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from xdsl.ir import Dialect
from xdsl.universe import Universe

from xdsl_kernelgen.dialects import OWN_DIALECTS

PASSES = {
    "copy-cleanup": "copy_cleanup:CopyCleanupPass",
    "plan-memory": "plan_memory:PlanMemoryPass",
    "reduce-while": "reduce_while:ReduceAnyWhilePass",
    "tfl-reduce-while": "reduce_while:ReduceWhilePass",
    "iree-flow-hoist-unstreamable-ops": "hoist_unstreamable_ops:HoistUnstreamableOpsPass",
    "tf-device-constant-sinking": "constant_sinking:ConstantSinkingPass",
    "lmhlo-to-tfrt-while": "lmhlo_to_tfrt_while:LmhloToTfrtWhilePass",
}
"""The one list of passes, each with its place in `transforms`. Flags and help follow from it."""


def load(path: str) -> Any:
    module, _, name = path.partition(":")
    return getattr(import_module(f"xdsl_kernelgen.{module}"), name)


def _pass(path: str) -> Any:
    return load("tools.takeover:load_and_take_over")(partial(load, path))


class _YieldingUniverse(Universe):
    """Leaves a dialect's name to another plugin that has it. xDSL would refuse to start."""

    @property
    def all_dialects(self) -> dict[str, Callable[[], Dialect]]:
        others = (plugin.load() for plugin in entry_points(group="xdsl.universe"))
        taken = {name for other in others if other is not self for name in other.all_dialects}
        return {name: factory for name, factory in self._offered.items() if name not in taken}

    @all_dialects.setter
    def all_dialects(self, offered: dict[str, Callable[[], Dialect]]) -> None:
        self._offered = offered


UNIVERSE = _YieldingUniverse(
    all_dialects=dict(OWN_DIALECTS),
    all_passes={name: partial(_pass, f"transforms.{path}") for name, path in PASSES.items()}
    | {"kernelgen-check": partial(_pass, "check.check_pass:CheckPass")},
    all_frontends={
        "kernelgen": partial(load, "tools.plugins:TextFrontend"),
        "tflite": partial(load, "tools.plugins:TfliteFrontend"),
    },
    all_targets={
        "kernelgen": partial(load, "tools.plugins:TextTarget"),
        "tflite": partial(load, "tools.plugins:TfliteTarget"),
    },
)
