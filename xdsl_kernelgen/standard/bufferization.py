"""The `bufferization` dialect."""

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


def _count_results(parser: Parser, parts: Parts) -> None:
    parts.types["owned"] = [i1] * len(parts.operands.get("retained", ()))


_TO_BUFFER = Row(
    (*ALLOCATES, reads("tensor")),  # It gives the tensor's own buffer, or a copy.
    Form(" $tensor[? $read_only.flag?]$attrs : $tensor.type to $buffer.type", "tensor", "buffer"),
)

OPS = TableDialect(
    "bufferization",
    rows={
        "to_buffer to_memref": _TO_BUFFER,
        "to_tensor": Row(
            keeps("memref"),  # The tensor may be read, or even written, in place at any later time.
            Form(
                " $memref[? $restrict.flag?][? $writable.flag?]$attrs"
                " : $memref.type to $tensor.type",
                "memref",
                "tensor",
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
        "clone": Row(
            ALLOCATES,
            Form(" $input$attrs : $input.type to $output.type", "input=memref", "output=memref"),
        ),
        "alloc_tensor": Row(
            ALLOCATES,
            Form(
                "($dynamic_sizes)[? copy($copy)?][? size_hint=$size_hint?]$attrs : $tensor.type",
                "*dynamic_sizes:index ?copy:tensor ?size_hint:index",
                "tensor",
                "memory_space",
            ),
        ),
        "dealloc_tensor": Row(STATEFUL, Form(" $tensor$attrs : $tensor.type", "tensor")),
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
