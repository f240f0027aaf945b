"""The steps from the bytes of a file to a module, and back."""

from __future__ import annotations

from collections.abc import Mapping

import flatbuffers
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from xdsl_kernelgen.diagnostics import KernelgenError, Position
from xdsl_kernelgen.formats.files import Chunk
from xdsl_kernelgen.formats.mlir.writer import locate_in_print
from xdsl_kernelgen.formats.tflite import archive, metadata, numbering
from xdsl_kernelgen.formats.tflite.draft import Draft
from xdsl_kernelgen.formats.tflite.exporter import export
from xdsl_kernelgen.formats.tflite.importer import Importer
from xdsl_kernelgen.formats.tflite.origin import ModelOrigin
from xdsl_kernelgen.formats.tflite.pack import pack
from xdsl_kernelgen.formats.tflite.schema import FAILURE, ModelError, equal
from xdsl_kernelgen.formats.tflite.unpack import unpack
from xdsl_kernelgen.ir.limits import collector_paused, deep_recursion


def read(data: bytes, name: str, classes: Mapping[str, type[Operation]]) -> ModuleOp:
    try:
        with deep_recursion(), collector_paused():
            model, newer = unpack(data)
            numbering.check(model)
            importer = Importer(model, classes)
            if newer:
                importer.lose(f"{newer}, which the installed ai-edge-litert does not know")
            module = importer.run()
            module.attributes |= metadata.attributes_of(model, archive.read(data))
            module.is_model = True
            module.origins[module] = ModelOrigin(data, model, newer, {**module.attributes})
            locate_in_print(module, name)
    except ModelError as error:
        raise KernelgenError(f"cannot read this model: {error}", Position(name, 0, 0)) from None
    try:
        module.verify()
    except KernelgenError as error:
        raise KernelgenError(f"cannot read this model: {error.message}", error.position) from None
    return module


def write(module: ModuleOp) -> list[Chunk]:
    module.verify()
    try:
        with deep_recursion(), collector_paused():
            draft = Draft(module)
            export(draft)
            model, source = draft.model, draft.source
            files = metadata.strings_in(module.attributes, metadata.FILES)
            if equal(model, source.model) and files == metadata.strings_in(
                source.as_read, metadata.FILES
            ):
                return [source.data]
            if source.newer:
                raise ModelError(
                    f"{source.newer} is newer than the installed ai-edge-litert, and would be lost"
                )
            numbering.refuse_opaque_numbers(model)
            chunks = pack(model)
    except (ModelError, flatbuffers.builder.BuilderSizeError) as error:
        raise KernelgenError(f"{FAILURE}: {error}") from None
    return [*chunks, archive.write(files, sum(map(len, chunks)))]
