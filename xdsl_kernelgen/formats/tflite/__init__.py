"""`.tflite` files. The modules that use the schema are loaded only with the `litert` extra."""

from importlib.util import find_spec

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnregisteredOp

from xdsl_kernelgen.diagnostics import KernelgenError, Position
from xdsl_kernelgen.formats.files import Chunk
from xdsl_kernelgen.formats.outputs import Format, format_of
from xdsl_kernelgen.formats.tflite.arena import MicroModel


def require_extra(position: Position | None = None) -> None:
    if find_spec("ai_edge_litert") is None:
        raise KernelgenError(
            ".tflite files need the `litert` extra: in a checkout of xdsl-kernelgen, run"
            " `pip install '.[litert]'`",
            position,
        )


def read_tflite(data: bytes, name: str, ctx: Context | None = None) -> ModuleOp:
    """The model in `data`, the bytes of the file `name`. Its weights stay in `data`."""
    position = Position(name, 0, 0)
    if format_of(data) is not Format.MODEL:
        cause = "it is not a TensorFlow Lite model" if data else "it is empty"
        raise KernelgenError(f"cannot read this model: {cause}", position)
    require_extra(position)
    from xdsl_kernelgen.formats.tflite import importer

    loaded = ctx.loaded_ops if ctx else ()
    classes = {op.name: op for op in loaded if not issubclass(op, UnregisteredOp)}
    return importer.read(data, name, classes)


def write_tflite(module: ModuleOp) -> list[Chunk]:
    """The `.tflite` file for `module`, in pieces. Its loops must be outlined."""
    require_extra()
    from xdsl_kernelgen.formats.tflite import exporter

    return exporter.write(module)


def micro_model(module: ModuleOp) -> MicroModel:
    """What tflite-micro would allocate for the file that `write_tflite` makes of `module`.

    Raises `KernelgenError` if that is not known, or if a change to the model could not be written.
    Call `require_extra` first.
    """
    from xdsl_kernelgen.formats.tflite import exporter

    return exporter.micro_model(module)
