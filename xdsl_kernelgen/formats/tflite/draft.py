"""The model that is being written, which begins as a copy of the one that was read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from xdsl_kernelgen.formats.tflite import (
    foreign,
    metadata,
    operators,
    values,
)
from xdsl_kernelgen.formats.tflite.origin import LOSS, ModelOrigin
from xdsl_kernelgen.formats.tflite.schema import FAILURE, ModelError, Table, clone, items, schema
from xdsl_kernelgen.ir.locations import error_at
from xdsl_kernelgen.ir.module import origins

NEW = -1


@contextmanager
def blaming(op: Operation) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise error_at(op, f"{FAILURE}: {error}") from None


class Draft:
    def __init__(self, module: ModuleOp) -> None:
        self.module, self.origins = module, origins(module)
        empty = schema.ModelT(3, [], [], b"MLIR Converted.", [schema.BufferT()])
        self.source: ModelOrigin = self.origins.get(module) or ModelOrigin(b"", empty, "", {})
        self.model = clone(self.source.model)
        self.model.operatorCodes = items(self.model.operatorCodes)
        self.began_as: dict[int, int] = {}
        """For each subgraph that is in use, its number in the source, or `NEW`."""
        self.numbers: dict[bytes, int] = {}
        """The subgraph of each function."""
        self.edges: dict[int, metadata.Edges] = {}
        self.translated: Mapping[Operation, foreign.Translation] = {}
        self._buffers: dict[bytes, int] = {}
        self._codes: dict[tuple[int, bytes | None], Table] = {}

    def refuse_loss(self) -> None:
        if LOSS in self.module.attributes:
            cause = values.string_of(self.module.attributes[LOSS], f"'{LOSS}'")
            raise ModelError(f"{cause.decode(errors='replace')}; go from model to model")

    def claim_subgraph(self, origin: int) -> int:
        """The first function that came from a subgraph has its place, and a copy a new one."""
        number, graphs = origin, self.model.subgraphs
        if origin == NEW or origin in self.began_as:
            number = len(graphs)
            is_new = origin == NEW
            graphs.append(
                schema.SubGraphT() if is_new else clone(self.source.model.subgraphs[origin])
            )
        self.began_as[number] = origin
        return number

    def buffer(self, content: bytes, may_share: bool) -> int:
        if not may_share or content not in self._buffers:
            self.model.buffers = self.model.buffers or [schema.BufferT()]
            self.model.buffers.append(schema.BufferT(np.frombuffer(content, np.uint8)))
            if not may_share:
                return len(self.model.buffers) - 1
            self._buffers[content] = len(self.model.buffers) - 1
        return self._buffers[content]

    def opcode(self, code: int, custom: bytes | None, version: int) -> int:
        """New operators of one kind share an entry, which has the highest of their versions."""
        codes = self.model.operatorCodes
        if (code, custom) not in self._codes:
            self._codes[code, custom] = len(codes)
            codes.append(operators.code_table(code, custom, version))
        number: int = self._codes[code, custom]
        codes[number].version = max(codes[number].version, version)
        return number
