"""IREE's `iree_encoding` dialect, which marks the tensors that data tiling lays out anew."""

from xdsl_kernelgen.dialects.shared.tied import SizedForm, sized
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.traits.effects import MAY_TRAP

_HEAD = "$attrs $source[? encoding_dims{$sizes}?] : $source.type -> "

IREEEncoding = TableDialect(
    "iree_encoding",
    rows={
        "set_encoding": Row(
            MAY_TRAP, Form(f"{_HEAD}$result.type", "source=tensor *sizes:index", "result=tensor")
        ),
        "unset_encoding": Row(
            MAY_TRAP,
            SizedForm(
                _HEAD + sized("result"),
                "source=tensor *result_dims:index *sizes:index",
                "result=tensor",
            ),
        ),
    },
)
