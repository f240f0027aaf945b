"""How deep the IR may nest, and the stack that such IR needs."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

MAX_NESTING = 256
"""The deepest nest of regions, and of types and attributes, that the reader accepts."""

_FRAMES = 48 * MAX_NESTING


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Let code that recurses over the IR, xDSL's included, reach `MAX_NESTING`."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)


@contextmanager
def collector_paused() -> Iterator[None]:
    """IR is all long-lived cycles, so collecting while it is built is slow and frees nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
