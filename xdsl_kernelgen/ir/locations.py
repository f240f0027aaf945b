"""The one kind of location that xDSL lacks."""

from __future__ import annotations

from xdsl.dialects.builtin import FileLineColLoc, IntAttr, StringAttr

from xdsl_kernelgen.ir.elements import Subclassable


class FileRangeLoc(Subclassable, FileLineColLoc):  # type: ignore[misc, unused-ignore]
    """`"file":1:2 to 3:4`, `"file":1:2 to :4` or `"file":1`. To xDSL, it is its start."""

    numbers: str
    """What follows the file's name."""

    def __init__(self, file: StringAttr, line: int, column: int, numbers: str) -> None:
        vars(self).update(filename=file, line=IntAttr(line), column=IntAttr(column))
        vars(self).update(numbers=numbers)
