"""The clock of a check: its time budget, and a line on the terminal that shows how far it is."""

from __future__ import annotations

import shutil
import sys
import time
from contextvars import ContextVar

from xdsl_kernelgen.check.executor.errors import Timeout
from xdsl_kernelgen.diagnostics import printable

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1


_running: ContextVar[Progress | None] = ContextVar("running", default=None)


def check_deadline() -> None:
    """For a kernel to call between the parts of a long computation. Raises `Timeout`."""
    if (progress := _running.get()) is not None:
        progress.tick()


class Progress:
    """Silent unless standard error is a terminal and the check has taken a while."""

    def __init__(self, budget: float) -> None:
        self.budget = f"the time budget of {budget:g} s (--time-budget)"
        self.deadline = time.process_time() + budget
        self.text = ""
        self._is_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._due = time.monotonic() + _QUIET_SECONDS
        self._is_shown = False
        self._outer = _running.set(self)

    def tick(self, suffix: str = "") -> None:
        if time.process_time() > self.deadline:
            raise Timeout(f"{self.budget} ran out")
        self.show(suffix)

    def show(self, suffix: str = "") -> None:
        if self._is_terminal and time.monotonic() >= self._due:
            self._due = time.monotonic() + _REDRAW_SECONDS
            self._is_shown = True
            self._draw(printable(self.text + suffix)[: shutil.get_terminal_size().columns - 1])

    def close(self) -> None:
        _running.reset(self._outer)
        if self._is_shown:
            self._draw("")

    def _draw(self, line: str) -> None:
        sys.stderr.write(f"\r\x1b[K{line}")
        sys.stderr.flush()
