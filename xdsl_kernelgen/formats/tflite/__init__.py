"""`.tflite` files, read and written through TensorFlow's translators in a child process."""

from __future__ import annotations

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr

from xdsl_kernelgen.diagnostics import KernelgenError, Position, Source
from xdsl_kernelgen.formats.mlir.text import new_context, read_source
from xdsl_kernelgen.formats.tflite import archive, prepare, tensors
from xdsl_kernelgen.formats.tflite.process import TranslationError, translate
from xdsl_kernelgen.ir.locations import error_at

__all__ = ["read_tflite", "write_tflite"]

_LOSS = "tfl.lost_in_translation"
"""The attribute of a module that says why it is not the model that it was read from."""


def read_tflite(data: bytes, name: str, ctx: Context | None = None) -> ModuleOp:
    """The model in `data`, the bytes of the file `name`."""
    try:
        if data[4:8] != b"TFL3":
            raise TranslationError("it is not a TensorFlow Lite model" if data else "it is empty")
        files = archive.read(data)
        text, facts, signatures = translate("to_mlir", data, False)
        try:
            module = read_source(new_context(True, ctx), Source(text, name))
        except KernelgenError:  # An op whose custom syntax we lack, such as one of StableHLO.
            text, facts, signatures = translate("to_mlir", data, True)
            module = read_source(new_context(True, ctx), Source(text, name))
        if signatures != tensors.signatures(module):
            raise TranslationError("TensorFlow's importer would lose a part of its signatures")
    except TranslationError as error:
        raise KernelgenError(f"cannot read this model: {error}", Position(name, 0, 0)) from None
    tensors.attach(module, facts)
    if files is not None:
        module.attributes[archive.ATTRIBUTE] = files
    if loss := _loss(module, data):
        module.attributes[_LOSS] = StringAttr(loss)
    return module


def _loss(module: ModuleOp, original: bytes) -> str:
    """Why writing `module`, as it was just read, would not give back the model `original`."""
    try:
        text = prepare.exporter_input(module).encode(errors="surrogateescape")
        (change,) = translate("first_change", text, tensors.collect(module), original)
    except (TranslationError, KernelgenError):
        return "the model could not be exported as it was read, to compare it with the original"
    return f"TensorFlow's translators would change {change}" if change else ""


def write_tflite(module: ModuleOp) -> bytes:
    """The `.tflite` file for `module`, whose loops must be outlined."""
    prepare.check(module)
    text = prepare.exporter_input(module).encode(errors="surrogateescape")
    try:
        data, signatures = translate("to_flatbuffer", text, tensors.collect(module))
    except TranslationError as error:
        if op := prepare.suspect(module):
            raise error_at(op, f"{prepare.FAILURE}: {error}; '{op.name}' may be why") from None
        raise KernelgenError(f"{prepare.FAILURE}: {error}") from None
    if signatures != tensors.signatures(module):
        lost = "TensorFlow's exporter would lose a part of its signatures"
        raise KernelgenError(f"{prepare.FAILURE}: {lost}")
    if isinstance(loss := module.attributes.get(_LOSS), StringAttr):
        raise KernelgenError(f"{prepare.FAILURE}: {loss.data}")
    return archive.append(data, module.attributes.get(archive.ATTRIBUTE))
