"""Starts the commands, so that neither Ctrl-C nor an unusable stream ends in a traceback.

This module imports nothing that takes time to load.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

INTERRUPTED = 130


def _stand_in_for_closed_streams() -> None:
    """Input and output are opened the wrong way round, so that using either is an error."""
    if sys.stdin is None:
        sys.stdin = os.fdopen(os.open(os.devnull, os.O_WRONLY), "r")
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")


@contextmanager
def quiet_exit(program: str, failure: int = 1) -> Iterator[None]:
    """Exit with the status `failure` if a standard stream cannot be used."""
    _stand_in_for_closed_streams()
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except OSError as error:
        with suppress(OSError):
            if not isinstance(error, BrokenPipeError):
                print(f"{program}: error: {error}", file=sys.stderr, flush=True)
        for stream in sys.stdout, sys.stderr:  # Or Python would try again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        sys.exit(failure)


def _start(name: str, failure: int = 1) -> None:
    with quiet_exit(f"kernelgen-{name}", failure):
        sys.exit(import_module(f"xdsl_kernelgen.tools.kernelgen_{name}").main())


def opt() -> None:
    _start("opt")


def check() -> None:
    _start("check", failure=2)  # Its 1 means "different".


def gui() -> None:
    _start("gui")
