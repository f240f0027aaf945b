"""Makes stock `xdsl-opt` use our reader and writer when one of our passes is named.

A plugin cannot replace xDSL's `mlir` frontend. But `xdsl-opt` asks for each pass's class before it
reads anything, so our factory finds that driver on the call stack, and replaces its `run` method.
Only that one object changes: no module of xDSL is patched.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from xdsl.passes import ModulePass
from xdsl.utils.arg_spec import parse_pipeline
from xdsl.utils.exceptions import DiagnosticException

from xdsl_kernelgen.ir.limits import collector_paused
from xdsl_kernelgen.tools.console import quiet_exit
from xdsl_kernelgen.universe import calling_driver

if TYPE_CHECKING:
    from xdsl.xdsl_opt_main import xDSLOptMain

_STEPS = (
    "run",
    "setup_pipeline",
    "get_input_stream",
    "prepare_input",
    "parse_chunk",
    "apply_passes",
    "prepare_output",
    "output_resulting_program",
)


def _require_valid_options(cls: type[ModulePass], pipeline: str) -> None:
    """Exit with a short message on a bad option. The driver would show a traceback."""
    for spec in parse_pipeline(pipeline):
        try:
            if spec.name == cls.name:
                cls.from_spec(spec)
        except (ValueError, TypeError, DiagnosticException) as error:
            sys.exit(f"xdsl-opt: error: bad options for '{cls.name}': {error.args[0]}")


def load_and_take_over(load: Callable[[], type[ModulePass]]) -> type[ModulePass]:
    """Called when a pass is asked for. Outside `xdsl-opt` it only loads the pass."""
    if (driver := calling_driver("setup_pipeline")) is None:
        return load()
    with quiet_exit("xdsl-opt"), collector_paused():
        cls = load()
        _require_valid_options(cls, driver.args.passes)
        _take_over(driver)
    return cls


def _take_over(driver: xDSLOptMain) -> None:
    from xdsl.xdsl_opt_main import xDSLOptMain

    if not (_is_stock(driver.available_frontends) and _is_stock(driver.available_targets)):
        return  # Someone's own driver keeps its own parser and printer.
    if all(getattr(type(driver), step) is getattr(xDSLOptMain, step) for step in _STEPS):
        from xdsl_kernelgen.tools.job import Job

        vars(driver)["run"] = quiet_exit("xdsl-opt")(Job(driver).run_or_exit)
    elif driver.args.frontend is None and (driver.args.input_file or ".mlir").endswith(".mlir"):
        driver.args.frontend = "kernelgen"  # It overrides some step, so only its reader changes.


def _is_stock(table: Mapping[str, object]) -> bool:
    """Whether these frontends or targets have xDSL's own `mlir`, and those of the plugins."""
    return {"mlir", "kernelgen"} <= table.keys() and table["mlir"].__module__.startswith("xdsl.")
