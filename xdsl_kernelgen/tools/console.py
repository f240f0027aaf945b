"""Starts the commands, so that neither Ctrl-C nor an unusable stream ends in a traceback.

This module imports nothing that takes time to load.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from io import TextIOWrapper

INTERRUPTED = 130
_CHECK_FAILED = 2


def _stand_in_for_closed_streams() -> None:
    """Replace closed streams. The new input and output are such that using them is an error."""
    if sys.stdin is None:
        sys.stdin = os.fdopen(os.open(os.devnull, os.O_WRONLY), "r")
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")


@contextmanager
def quiet_exit(program: str, failure: int = 1) -> Iterator[None]:
    """Exit without a traceback on Ctrl-C, or with `failure` if a standard stream is unusable."""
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
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # As standard error has.
        sys.exit(import_module(f"xdsl_kernelgen.tools.kernelgen_{name}").main())


def opt() -> None:
    _start("opt")


def check() -> None:
    """The status 1 means `different`, so every failure of the checker itself must give 2."""
    status = _CHECK_FAILED
    try:
        if sys.platform == "linux":  # OpenBLAS calls C's `exit(1)` when it runs out of memory.
            import ctypes

            libc = ctypes.CDLL(None)
            libc["__cxa_atexit"](libc["_exit"], ctypes.c_void_p(_CHECK_FAILED), None)
        _start("check", _CHECK_FAILED)
    except SystemExit as end:
        status = end.code if isinstance(end.code, int) else _CHECK_FAILED
    except MemoryError:
        print("kernelgen-check: error: out of memory", file=sys.stderr, flush=True)
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
    os._exit(status)


def gui() -> None:
    _start("gui")
