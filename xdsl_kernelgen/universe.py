"""The `xdsl.universe` entry point. Every `xdsl-opt` run imports it, so all of it is lazy."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import Any

from xdsl.ir import Dialect
from xdsl.universe import Universe

from xdsl_kernelgen.dialects import OWN_DIALECTS

PASSES = {
    "copy-cleanup": "transforms.copy_cleanup:CopyCleanupPass",
    "tfl-reduce-while": "transforms.reduce_while:ReduceWhilePass",
    "iree-flow-hoist-unstreamable-ops": (
        "transforms.hoist_unstreamable_ops:HoistUnstreamableOpsPass"
    ),
    "tf-device-constant-sinking": "transforms.constant_sinking:ConstantSinkingPass",
    "lmhlo-to-tfrt-while": "transforms.lmhlo_to_tfrt_while:LmhloToTfrtWhilePass",
}


def load(path: str) -> Any:
    module, _, name = path.partition(":")
    return getattr(import_module(f"xdsl_kernelgen.{module}"), name)


def _dialect(name: str) -> Dialect:
    dialect: Dialect = load(f"dialects.{name}:OPS").dialect()
    return dialect


def _pass(path: str) -> Any:
    return load("tools.takeover:load_and_take_over")(partial(load, path))


UNIVERSE = Universe(
    all_dialects={name: partial(_dialect, name) for name in sorted(OWN_DIALECTS)},
    all_passes={
        name: partial(_pass, path)
        for name, path in {**PASSES, "kernelgen-check": "check.check_pass:CheckPass"}.items()
    },
    all_frontends={
        "kernelgen": partial(load, "tools.plugins:TextFrontend"),
        "tflite": partial(load, "tools.plugins:TfliteFrontend"),
    },
    all_targets={
        "kernelgen": partial(load, "tools.plugins:TextTarget"),
        "tflite": partial(load, "tools.plugins:TfliteTarget"),
    },
)
