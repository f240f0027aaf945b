"""How a message points at an op. Its position is kept in `op.location`, so it survives a clone."""

from functools import cache
from typing import Any

from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    FileLineColLoc,
    IntAttr,
    LocationAttr,
    StringAttr,
    UnknownLoc,
    UnregisteredOp,
)
from xdsl.ir import BlockArgument, Operation

from xdsl_kernelgen.diagnostics import KernelgenError, Position, Source
from xdsl_kernelgen.ir.elements import Subclassable


class FileRangeLoc(Subclassable, FileLineColLoc):  # type: ignore[misc, unused-ignore]
    """`"file":1:2 to 3:4`, `"file":1:2 to :4` or `"file":1`. To xDSL, it is its start."""

    numbers: str
    """What follows the file's name."""

    def __init__(self, file: StringAttr, line: int, column: int, numbers: str) -> None:
        vars(self).update(filename=file, line=IntAttr(line), column=IntAttr(column))
        vars(self).update(numbers=numbers)


class InputLoc(Subclassable):
    """A mixin for locations that also know the op's place in the text that was read."""

    __setattr__ = object.__setattr__

    source: Source
    offset: int
    debug: LocationAttr = UNKNOWN_LOC
    """The `loc(...)` that the text spelt out, which this location is equal to."""

    def __eq__(self, other: object) -> bool:
        return bool(self.debug == (other.debug if isinstance(other, InputLoc) else other))

    def __hash__(self) -> int:
        return hash(self.debug)


class SourceLoc(InputLoc, FileLineColLoc):  # type: ignore[misc, unused-ignore]
    """The location of an op with no `loc(...)`. Its line and column are computed on demand."""

    def __init__(self, source: Source, offset: int) -> None:
        self.source, self.offset = source, offset

    filename = property(lambda self: StringAttr(self.source.name))
    line = property(lambda self: IntAttr(self.source.position(self.offset).line))
    column = property(lambda self: IntAttr(self.source.position(self.offset).column))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FileLineColLoc) and self.parameters == other.parameters

    def __hash__(self) -> int:
        return hash(self.parameters)


@cache
def _with_position(kind: type) -> type:
    return type(kind.__name__, (InputLoc, kind), {})


def set_debug_location(owner: Operation | BlockArgument, debug: LocationAttr) -> None:
    """Give `owner` a `loc(...)`, and keep its position."""
    if debug is UNKNOWN_LOC:
        return
    old: object = owner.location
    new: Any = debug
    if isinstance(old, InputLoc):
        new = object.__new__(_with_position(type(debug)))
        new.__dict__.update(vars(debug), debug=debug)
        new.source, new.offset = old.source, old.offset
    owner.location = new


def location_of(op: Operation) -> LocationAttr:
    """`op.location`, which is missing if a pass has built the op without its constructor."""
    return getattr(op, "location", UNKNOWN_LOC)


def debug_location(op: Operation) -> LocationAttr:
    """What the text of `op` has in `loc(...)`, or else the object `UNKNOWN_LOC`."""
    location = location_of(op)
    if isinstance(location, InputLoc):
        return location.debug
    return UNKNOWN_LOC if isinstance(location, UnknownLoc) else location


def position_of(op: Operation) -> Position:
    """Where `op` was read from; failing that its debug location, or that of an op around it."""
    current: Operation | None = op
    while current is not None:
        location = location_of(current)
        if isinstance(location, InputLoc):
            return location.source.position(location.offset)
        if isinstance(location, FileLineColLoc):
            return Position(location.filename.data, location.line.data, location.column.data)
        current = current.parent_op()
    return Position("<unknown>", 0, 0)


def name_of(op: Operation) -> str:
    """The name in the text. xDSL's parser calls every op that it lacks `builtin.unregistered`."""
    return op.op_name.data if isinstance(op, UnregisteredOp) else op.name


def error_at(op: Operation, message: str) -> KernelgenError:
    location = location_of(op)
    if isinstance(location, InputLoc):
        error = location.source.error(location.offset, message)
    else:
        error = KernelgenError(message, position_of(op))
    error.op = op
    return error
