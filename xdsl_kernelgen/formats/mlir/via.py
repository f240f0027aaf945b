"""Text in any syntax, and bytecode, through the user's own opt tool.

The tool turns the input into the generic form, which needs no knowledge of a dialect, and turns
our generic output back into its own syntax.
"""

import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import UNKNOWN_LOC, FileLineColLoc, LocationAttr, ModuleOp

from xdsl_kernelgen.diagnostics import KernelgenError, Position, Source, printable
from xdsl_kernelgen.formats import files
from xdsl_kernelgen.formats.mlir import text
from xdsl_kernelgen.ir.locations import SourceLoc, debug_location, set_debug_location
from xdsl_kernelgen.ir.tokens import STRING
from xdsl_kernelgen.ir.walk import child_blocks, walk
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.base import UnknownOp
from xdsl_kernelgen.opdefs.row import Row

_STDIN = "<stdin>"
_PIECE = re.compile(rf"{STRING}|//.*|[=,(\[<]\s*loc\b|(?<![\w$.#%@!^-])(loc\s*\()|[()]")
"""Group 1 is the `loc(` of an op or an argument. After any of `=,([<` it is an attribute."""


class Via(NamedTuple):
    """The user's opt tool, such as `mlir-opt`."""

    program: str
    allow_unregistered: bool = False

    def read(self, source: Source) -> ModuleOp:
        """The module in `source`. Its ops have their positions there."""
        module = self._read_text(source, source.text)
        # The tool tells where an op stands only if the text gives it no location.
        bare = _without_locations(source.text)
        placed = module if bare == source.text else self._read_text(source, bare, quiet=True)
        for op, placed_op in zip(walk(module), walk(placed), strict=True):
            given, place = debug_location(op), debug_location(placed_op)
            op.location = SourceLoc(source, _offset(source, place))
            set_debug_location(op, UNKNOWN_LOC if given == place else given)
            for argument in (each for block in child_blocks(op) for each in block.args):
                if _is_in_input(argument.location):
                    argument.location = SourceLoc(source, _offset(source, argument.location))
        return module

    def read_bytecode(self, data: bytes, name: str) -> ModuleOp:
        """The module in `data`. Its ops have only the debug locations that the bytecode holds."""
        module = self._read(data, name)
        for op in walk(module):
            op.location = debug_location(op)
        return module

    def respell(self, generic: Iterable[str], flags: Sequence[str]) -> bytes:
        """The text in the tool's own syntax."""
        return self._run(files.encode("".join(generic)), "<result>", flags)

    def _read_text(self, source: Source, content: str, quiet: bool = False) -> ModuleOp:
        padding = "\n" * (source.first_line - 1)
        return self._read(files.encode(padding + content), source.name, quiet)

    def _read(self, data: bytes, name: str, quiet: bool = False) -> ModuleOp:
        flags = "--mlir-print-op-generic", "--mlir-print-debuginfo"
        printed = self._run(data, name, flags, quiet).decode(errors="surrogateescape")
        return _read_accepted(Source(printed, f"<{name}, as {self.program} prints it>"))

    def _run(self, data: bytes, name: str, flags: Sequence[str], quiet: bool = False) -> bytes:
        command = [self.program, *flags]
        if self.allow_unregistered:
            command.append("--allow-unregistered-dialect")
        try:
            done = subprocess.run(command, input=data, capture_output=True)
        except OSError as error:
            raise KernelgenError(f"cannot run '{self.program}': {error.strerror}") from None
        if done.returncode or not quiet:
            for line in done.stderr.decode(errors="replace").splitlines():
                print(printable(line.expandtabs().replace(_STDIN, name)), file=sys.stderr)
        if done.returncode:
            message = f"'{self.program}' ended with status {done.returncode}"
            raise KernelgenError(message, Position(name, 0, 0))
        if b"module" not in done.stdout:
            raise KernelgenError(f"'{self.program}' gave no module", Position(name, 0, 0))
        return done.stdout


def _read_accepted(generic: Source) -> ModuleOp:
    """Read generic text that the tool has verified.

    An op that our verifier refuses must be of a version that we do not know, so all the ops of its
    name are read as unknown ops. So are the ops of xDSL's other dialects.
    """
    ctx = Context(allow_unregistered=True)
    for dialect, factory in text.installed().all_dialects.items():
        if facts.is_known_dialect(dialect):
            ctx.register_dialect(dialect, factory)
    unknown = {ModuleOp.name}
    while True:
        module = text.read_source(ctx, generic)
        try:
            module.verify()
        except KernelgenError as error:
            if error.op is None or error.op.name in unknown:
                raise
            unknown.add(error.op.name)
            ctx.load_op(Row().op_class(error.op.name, UnknownOp))
        else:
            return module


def _without_locations(content: str) -> str:
    """`content` with blanks for each `loc(...)` of an op or an argument, so that nothing moves."""
    if "loc" not in content:
        return content
    pieces, done, depth = [], 0, 0
    for piece in _PIECE.finditer(content):
        if piece[1] and not depth:
            pieces.append(content[done : piece.start()])
            done, depth = piece.start(), 1
        elif depth and (piece[1] or piece[0].startswith("(")):
            depth += 1
        elif depth and piece[0] == ")":
            depth -= 1
            if not depth:
                location = files.encode(content[done : piece.end()])
                pieces.append(re.sub(rb"[^\n]", b" ", location).decode())
                done = piece.end()
    return "".join(pieces) + content[done:]


def _is_in_input(location: LocationAttr) -> bool:
    return isinstance(location, FileLineColLoc) and location.filename.data == _STDIN


def _offset(source: Source, place: LocationAttr) -> int:
    if not isinstance(place, FileLineColLoc) or not _is_in_input(place):
        return 0
    return source.offset(place.line.data, place.column.data)
