"""The model that is being written, which begins as a copy of the one that was read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from xdsl_kernelgen.dialects.tfl import LOSS
from xdsl_kernelgen.formats.tflite import metadata, values, via_tensorflow
from xdsl_kernelgen.formats.tflite.importer import ImportedModel
from xdsl_kernelgen.formats.tflite.operators import builtin_code
from xdsl_kernelgen.formats.tflite.schema import FAILURE, ModelError, clone, items, schema
from xdsl_kernelgen.ir.locations import error_at
from xdsl_kernelgen.ir.module import origins

NEW = -1
"""The source number of a subgraph that the model that was read did not have."""


@contextmanager
def errors_at(op: Operation) -> Iterator[None]:
    """Report a `ModelError` at the position of `op`."""
    try:
        yield
    except ModelError as error:
        raise error_at(op, f"{FAILURE}: {error}") from None


class Draft:
    def __init__(self, module: ModuleOp) -> None:
        self.module, self.imported = module, origins(module)
        empty = schema.ModelT(3, [], [], b"MLIR Converted.", [schema.BufferT()])
        self.source: ImportedModel = self.imported.get(module) or ImportedModel(b"", empty, "", {})
        self.model = clone(self.source.model)
        self.model.operatorCodes = items(self.model.operatorCodes)
        self.source_numbers: dict[int, int] = {}
        """For each subgraph that is in use, its number in the source, or `NEW`."""
        self.numbers: dict[bytes, int] = {}
        """By the name of a function: the number of its subgraph."""
        self.edges: dict[int, metadata.Edges] = {}
        self.ops: dict[int, list[Operation]] = {}
        """For each subgraph, the op of each of its operators."""
        self.translated: Mapping[Operation, via_tensorflow.Translation] = {}
        self._buffers: dict[bytes, int] = {}
        self._codes: dict[tuple[int, bytes | None], int] = {}
        self._old_codes = {
            (builtin_code(entry), entry.customCode or None): number
            for number, entry in enumerate(self.model.operatorCodes)
        }

    def refuse_loss(self) -> None:
        if LOSS in self.module.attributes:
            cause = values.string_of(self.module.attributes[LOSS], f"'{LOSS}'")
            raise ModelError(f"{cause.decode(errors='replace')}; go from model to model")

    def assign_subgraph(self, source_number: int) -> int:
        """The first function from a subgraph keeps its number. Any other goes at the end."""
        number, graphs = source_number, self.model.subgraphs
        if source_number == NEW:
            number = len(graphs)
            graphs.append(schema.SubGraphT())
        elif source_number in self.source_numbers:
            number = len(graphs)
            graphs.append(clone(self.source.model.subgraphs[source_number]))
        self.source_numbers[number] = source_number
        return number

    def buffer(self, content: bytes, may_share: bool) -> int:
        """The number of a buffer that holds `content`."""
        if may_share and content in self._buffers:
            return self._buffers[content]
        self.model.buffers = self.model.buffers or [schema.BufferT()]
        number = len(self.model.buffers)
        self.model.buffers.append(schema.BufferT(np.frombuffer(content, np.uint8)))
        if may_share:
            self._buffers[content] = number
        return number

    def opcode(self, code: int, custom: bytes | None, version: int) -> int:
        """An entry that the model had serves if its version is high enough.

        The other new operators of one kind share an entry, which has the highest of their versions.
        """
        codes, old = self.model.operatorCodes, self._old_codes.get((code, custom))
        if old is not None and codes[old].version >= version:
            return old
        if (code, custom) not in self._codes:
            self._codes[code, custom] = len(codes)
            # The first field is the old one for the code, which only holds up to 127.
            codes.append(schema.OperatorCodeT(min(code, 127), custom, version, code))
        number = self._codes[code, custom]
        codes[number].version = max(codes[number].version, version)
        return number
