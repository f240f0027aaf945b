"""The `xdsl.universe` entry point. Every `xdsl-opt` run imports it, so all of it is lazy."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable
from functools import cached_property, partial
from importlib import import_module
from importlib.metadata import entry_points
from types import FrameType
from typing import TYPE_CHECKING, Any

from xdsl.ir import Dialect
from xdsl.universe import Universe

from xdsl_kernelgen.opdefs.registry import OWN_DIALECTS

if TYPE_CHECKING:
    from xdsl.xdsl_opt_main import xDSLOptMain

PASSES = {
    "copy-cleanup": "copy_cleanup:CopyCleanupPass",
    "plan-memory": "plan_memory:PlanMemoryPass",
    "reduce-while": "reduce_while:ReduceAnyWhilePass",
    "tfl-reduce-while": "reduce_while:ReduceWhilePass",
    "tfl-split-layers": "split_layers:SplitLayersPass",
    "tfl-plan-arena": "plan_arena:PlanArenaPass",
    "iree-flow-hoist-unstreamable-ops": "hoist_unstreamable_ops:HoistUnstreamableOpsPass",
    "tf-device-constant-sinking": "constant_sinking:ConstantSinkingPass",
    "lmhlo-to-tfrt-while": "lmhlo_to_tfrt_while:LmhloToTfrtWhilePass",
}
"""The one list of passes, each with its place in `transforms`. Flags and help follow from it."""


def load(path: str) -> Any:
    """Import `module:name`, where `module` is relative to this package."""
    module, _, name = path.partition(":")
    return getattr(import_module(f"xdsl_kernelgen.{module}"), name)


def _pass(path: str) -> Any:
    return load("tools.takeover:load_and_take_over")(partial(load, path))


def calling_driver(method: str) -> xDSLOptMain | None:
    """The `xdsl-opt` driver in whose `method` the caller is running, if there is one."""
    module = sys.modules.get("xdsl.xdsl_opt_main")
    frame: FrameType | None = inspect.currentframe()
    while module is not None and frame is not None:
        if frame.f_code is getattr(module.xDSLOptMain, method).__code__:
            driver: xDSLOptMain = frame.f_locals["self"]
            return driver
        frame = frame.f_back
    return None


def _protect_output() -> None:
    """Keep `xdsl-opt` from emptying its output file before it reads, if a format of ours is used.

    It does that before it loads any frontend or target. So this must run as the driver starts,
    and the only code of ours that runs then is `all_dialects` below.
    """
    driver = calling_driver("__init__")
    if driver is None or "prepare_output" in vars(driver):
        return
    usual = driver.prepare_output

    def prepare_output() -> Any:
        args = driver.args
        frontend = args.frontend or os.path.splitext(args.input_file or "")[1][1:]
        names = {frontend.partition("{")[0], args.target.partition("{")[0]}
        if args.output_file is None or names.isdisjoint(UNIVERSE.all_frontends):
            return usual()
        return load("tools.plugins:WrittenOnSuccess")(args.output_file)

    vars(driver)["prepare_output"] = prepare_output


class _YieldingUniverse(Universe):
    """Gives up a dialect name that another plugin registers, or xDSL would refuse to start."""

    @cached_property
    def _taken(self) -> set[str]:
        """xDSL asks five times as it starts, and each search reads every installed package."""
        others = (plugin.load() for plugin in entry_points(group="xdsl.universe"))
        return {name for other in others if other is not self for name in other.all_dialects}

    @property
    def all_dialects(self) -> dict[str, Callable[[], Dialect]]:
        _protect_output()
        return {name: factory for name, factory in self._offered.items() if name not in self._taken}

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
