"""The `bufferization` dialect."""

from __future__ import annotations

from xdsl.dialects.builtin import i1
from xdsl.parser import Parser

from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.directives import inferred
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts
from xdsl_kernelgen.opdefs.traits.buffers import AnyLayout, SeesAddress
from xdsl_kernelgen.opdefs.traits.effects import (
    ALLOCATES,
    STATEFUL,
    EffectsDependOn,
    frees,
    inspects,
    keeps,
    reads,
    writes,
)
from xdsl_kernelgen.standard.common import conversion


def _count_results(parser: Parser, parts: Parts) -> None:
    parts.types["owned"] = [i1] * len(parts.operands.get("retained", ()))


_TO_BUFFER = Row(
    (*ALLOCATES, reads("t")),  # It gives the tensor's own buffer, or a copy.
    Form(" $t[? $read_only.flag?]$attrs : $t.type to $buffer.type", "t", "buffer"),
)

OPS = TableDialect(
    "bufferization",
    rows={
        "to_buffer to_memref": _TO_BUFFER,
        "to_tensor": Row(
            keeps("buffer"),  # The tensor may be read, or even written, in place at any later time.
            Form(
                " $buffer[? $restrict.flag?][? $writable.flag?]$attrs : $buffer.type to $t.type",
                "buffer",
                "t",
            ),
        ),
        "materialize_in_destination": Row(
            # `restrict` lets the bufferizer compute the tensor in the buffer, at any earlier time.
            EffectsDependOn(
                lambda op: ((keeps if "restrict" in op.properties else writes)("dest"),)
            ),
            Form(
                " $source in[? $restrict.flag?][? $writable.flag?] $dest$attrs : $signature",
                "source dest",
                "?result",
            ),
            (AnyLayout(),),
        ),
        "clone": Row(ALLOCATES, conversion("memref")),
        "alloc_tensor": Row(
            ALLOCATES,
            Form(
                "($sizes)[? copy($copy)?][? size_hint=$hint?]$attrs : $t.type",
                "*sizes:index ?copy:t ?hint:index",
                "t",
                "memory_space",
            ),
        ),
        "dealloc_tensor": Row(STATEFUL, Form(" $t$attrs : $t.type", "t")),
        "dealloc": Row(
            (frees("buffers"), inspects("retained")),
            Form(
                "[? ($buffers : $buffers.type) if ($conditions)?]"
                "[? retain ($retained : $retained.type)?]$count$attrs",
                "*buffers=memref *conditions:i1 *retained=memref",
                "*owned:i1",
                count=inferred(_count_results),
            ),
            (SeesAddress(),),
        ),
    },
)
