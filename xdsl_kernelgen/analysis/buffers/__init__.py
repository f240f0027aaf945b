"""Which buffers a value may be, which may alias, and what reads and writes them.

Start at `BufferAnalysis`, in `analysis.py`. `docs/buffer-analysis.md` works through an example.
`ops`, `structured` and `vectors` answer questions about a single op, and need no analysis.
`footprints` answers them for a loop nest, from the `tiles` of its ops and its `counters`.
"""

from xdsl_kernelgen.analysis.buffers.analysis import BufferAnalysis, FunctionBuffers
from xdsl_kernelgen.analysis.buffers.model import Access, Requirement, Root, RootKind
from xdsl_kernelgen.analysis.buffers.stored_values import StoredValue
from xdsl_kernelgen.analysis.buffers.timeline import Window

__all__ = [
    "Access",
    "BufferAnalysis",
    "FunctionBuffers",
    "Requirement",
    "Root",
    "RootKind",
    "StoredValue",
    "Window",
]
