"""What the importer records in `FileModuleOp.origins`, so that the exporter can reuse it."""

from typing import NamedTuple

from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_kernelgen.formats.tflite.schema import Table

LOSS = "tfl.lost_in_translation"
"""A module's attribute. It says what the model had that the text cannot hold."""

IMPLIED = -1
"""The `number` of an op or a value that only the dialect needs, such as a `none` operand."""


class ImportedModel(NamedTuple):
    """The file that a module was imported from."""

    data: bytes
    model: Table
    unknown_part: str
    """A part of the file that the schema does not know, if there is one."""
    as_read: dict[str, Attribute]
    """The attributes that the importer gave the module."""


class ImportedFrom(NamedTuple):
    """The tensor that a value came from, or the operator or subgraph that an op came from."""

    subgraph: int
    number: int
    as_read: object
    """The `snapshot` of the op or value when it was imported."""

    def is_unchanged(self, item: Operation | SSAValue) -> bool:
        return self.as_read == snapshot(item)


def snapshot(item: Operation | SSAValue) -> object:
    """What a pass may change in an op or a value, apart from which values it uses."""
    if isinstance(item, SSAValue):
        return item.type
    return {**item.properties}, {**item.attributes}, len(item.operands), len(item.results)
