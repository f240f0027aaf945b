"""`kernelgen-gui`: xDSL's terminal interface, with our passes, reader and writer.

Stock `xdsl-gui` lists only the passes and dialects that xDSL itself ships.
"""

import sys
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.printer import Printer
from xdsl.universe import Universe

from xdsl_kernelgen.api import to_text
from xdsl_kernelgen.diagnostics import Source
from xdsl_kernelgen.formats.mlir.text import read_source


class _Parser:
    def __init__(self, ctx: Context, text: str) -> None:
        self._ctx, self._source = ctx, Source(text, "<input>")

    def parse_module(self) -> ModuleOp:
        module = read_source(self._ctx, self._source)
        module.verify()
        return module


class _Printer(Printer):
    def print_op(self, op: Operation) -> None:
        self.print_string(to_text(op))


def extended_app() -> Any:
    """xDSL's `interactive.app` module, patched to use our reader, writer and all plugins."""
    from xdsl.interactive import app, get_all_available_passes

    multiverse = Universe.get_multiverse()
    vars(get_all_available_passes).update(Parser=_Parser)
    vars(app).update(
        Parser=_Parser,
        Printer=_Printer,
        get_all_passes=lambda: multiverse.all_passes,
        get_all_dialects=lambda: multiverse.all_dialects,
    )
    return app


def main() -> None:
    try:
        app = extended_app()
    except ModuleNotFoundError as error:
        sys.exit(f"kernelgen-gui: error: '{error.name}' is missing; run: pip install 'xdsl[gui]'")
    app.main()
