"""The time budget of a check, and the line on the terminal that shows how far the check is."""

from __future__ import annotations

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from xdsl_kernelgen.check.executor.errors import Timeout
from xdsl_kernelgen.diagnostics import printable

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1

_current: ContextVar[Progress | None] = ContextVar("progress", default=None)


def check_deadline() -> None:
    """Raise `Timeout` if the running check is out of time. Long computations call this."""
    if progress := _current.get():
        progress.tick()


class Progress:
    """Starts the clock. It draws only on a terminal, and only once the check has taken a while."""

    def __init__(self, budget: float) -> None:
        self.budget = f"the time budget of {budget:g} s (--time-budget)"
        self.deadline = time.process_time() + budget
        self.text = ""
        self._is_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._due = time.monotonic() + _QUIET_SECONDS
        self._is_shown = False
        self._outer = _current.set(self)

    def tick(self, suffix: str = "") -> None:
        if time.process_time() > self.deadline:
            raise Timeout(f"{self.budget} ran out")
        self.show(suffix)

    @contextmanager
    def limited_to(self, seconds: float) -> Iterator[None]:
        """Bring the deadline forward for a part of the check."""
        deadline = self.deadline
        self.deadline = min(deadline, time.process_time() + seconds)
        try:
            yield
        finally:
            self.deadline = deadline

    def show(self, suffix: str = "") -> None:
        if self._is_terminal and time.monotonic() >= self._due:
            self._due = time.monotonic() + _REDRAW_SECONDS
            self._is_shown = True
            self._draw(printable(self.text + suffix)[: shutil.get_terminal_size().columns - 1])

    def close(self) -> None:
        _current.reset(self._outer)
        if self._is_shown:
            self._draw("")

    def _draw(self, line: str) -> None:
        sys.stderr.write(f"\r\x1b[K{line}")
        sys.stderr.flush()
