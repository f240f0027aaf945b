"""The traits for ops of your own: their effects on buffers, and their loops."""

from xdsl_kernelgen.opdefs.traits.effects import frees, reads, writes
from xdsl_kernelgen.opdefs.traits.regions import Carried, Loop

__all__ = ["Carried", "Loop", "frees", "reads", "writes"]
