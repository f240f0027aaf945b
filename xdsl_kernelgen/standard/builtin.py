"""`builtin.module` and `builtin.unrealized_conversion_cast`."""

from xdsl.ir import Operation
from xdsl.traits import IsolatedFromAbove, NoTerminator, SymbolTable

from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import BlockBody
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.traits.effects import PURE, UNKNOWN
from xdsl_kernelgen.opdefs.traits.names import Names


def _verify_module(op: Operation) -> None:
    block = helpers.entry_block(op.regions[0])
    require(block.next_block is None and not block.args, "needs one block with no arguments")


OPS = TableDialect(
    "builtin",
    rows={
        "module": Row(
            UNKNOWN,
            Form("[? $sym_name.symbol?]$attributes$ops", "", "", "sym_visibility", ops=BlockBody()),
            (IsolatedFromAbove(), NoTerminator(), SymbolTable(), Names(default_dialect="builtin")),
            _verify_module,
        ),
        "unrealized_conversion_cast": Row(
            PURE,
            Form("[? $inputs : $inputs.type?] to $outputs.type$attrs", "*inputs", "*outputs"),
        ),
    },
)
