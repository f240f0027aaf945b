"""Reading and writing a model, step by step. Both go through the schema's Python objects."""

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
from xdsl_kernelgen.formats.tflite.imported import ImportedModel
from xdsl_kernelgen.formats.tflite.importer import Importer
from xdsl_kernelgen.formats.tflite.pack import pack
from xdsl_kernelgen.formats.tflite.schema import FAILURE, ModelError, equal
from xdsl_kernelgen.formats.tflite.unpack import unpack
from xdsl_kernelgen.ir.limits import collector_paused, deep_recursion


def read(data: bytes, name: str, classes: Mapping[str, type[Operation]]) -> ModuleOp:
    try:
        with deep_recursion(), collector_paused():
            model, unknown = unpack(data)
            numbering.check(model)
            importer = Importer(model, classes)
            if unknown:
                importer.note_loss(f"{unknown}, which the installed ai-edge-litert does not know")
            module = importer.run()
            module.attributes |= metadata.attributes_of(model, archive.read(data))
            module.is_model = True
            module.origins[module] = ImportedModel(data, model, unknown, {**module.attributes})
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
            old_files = metadata.strings_in(source.as_read, metadata.FILES)
            if equal(model, source.model) and files == old_files:
                return [source.data]
            if source.unknown_part:
                cause = "is newer than the installed ai-edge-litert, and would be lost"
                raise ModelError(f"{source.unknown_part} {cause}")
            numbering.refuse_opaque_numbers(model)
            chunks = pack(model)
    except (ModelError, flatbuffers.builder.BuilderSizeError) as error:
        raise KernelgenError(f"{FAILURE}: {error}") from None
    return [*chunks, archive.write(files, sum(map(len, chunks)))]
