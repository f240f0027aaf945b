"""What the importer notes in `FileModuleOp.origins`, so that the exporter can keep the rest."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_kernelgen.formats.tflite.schema import Table

LOSS = "tfl.lost_in_translation"
"""The attribute of a module that says what its text lacks of the model that it was read from."""

IMPLIED = -1
"""The number of what the dialect needs and the model did not have, such as a `none` operand."""


class ModelOrigin(NamedTuple):
    data: bytes
    model: Table
    newer: str
    """A part of the file that the schema does not know, if there is one."""
    as_read: dict[str, Attribute]
    """The attributes of the module."""


class Origin(NamedTuple):
    """Of a value, its tensor. Of an op, its operator. Of a function, only the subgraph counts."""

    subgraph: int
    number: int
    as_read: object

    def still_fits(self, item: Operation | SSAValue) -> bool:
        return self.as_read == snapshot(item)


def snapshot(item: Operation | SSAValue) -> object:
    """What a pass may change, apart from the wiring."""
    if isinstance(item, SSAValue):
        return item.type
    return {**item.properties}, {**item.attributes}, len(item.operands), len(item.results)
