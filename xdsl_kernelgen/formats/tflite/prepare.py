"""Gets a module ready for TensorFlow's exporter, which is silent about much that goes wrong."""

from __future__ import annotations

from typing import cast

from xdsl.dialects import builtin
from xdsl.dialects.builtin import DictionaryAttr, ModuleOp
from xdsl.ir import Attribute, Operation
from xdsl.rewriter import Rewriter

from xdsl_kernelgen import facts
from xdsl_kernelgen.diagnostics import KernelgenError, Source
from xdsl_kernelgen.dialects import tf, tfl
from xdsl_kernelgen.formats.mlir.attribute_writer import attribute_text, quote
from xdsl_kernelgen.formats.mlir.text import new_context, read_source
from xdsl_kernelgen.formats.mlir.writer import Locations, write_chunks
from xdsl_kernelgen.formats.tflite.tensors import STATISTICS, tensor_of
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.ir.locations import error_at
from xdsl_kernelgen.ir.opaque import OpaqueAttr
from xdsl_kernelgen.ir.walk import child_blocks, walk

FAILURE = "cannot write a .tflite file"

_PLANNED_MEMORY = "OfflineMemoryAllocation"
_EXPORTED = ("tfl.", "tf.", "quantfork.", "vhlo.", "func.return", "arith.constant")


def check(module: ModuleOp) -> None:
    """Refuse what the exporter would turn into a wrong model."""
    module.verify()
    metadata = module.attributes.get("tfl.metadata")
    if isinstance(metadata, DictionaryAttr) and _PLANNED_MEMORY in metadata.data:
        raise KernelgenError(
            f"{FAILURE}: its '{_PLANNED_MEMORY}' metadata refers to tensors by number, and the"
            " numbers change; remove it, and plan the memory again afterwards"
        )
    for op in walk(module):
        if isinstance(op, tfl.WhileOp | tfl.IfOp) and tfl.outlined_calls(op) is None:
            passed = "the loop's values" if isinstance(op, tfl.WhileOp) else "the same operands"
            raise error_at(
                op,
                f"{FAILURE}: this '{op.name}' is not outlined; each region must only call a"
                f" function on {passed} and yield its results",
            )


def suspect(module: ModuleOp) -> Operation | None:
    """The first op that may be why the exporter gave up."""
    blocks = (block for function in module.ops for block in child_blocks(function))
    ops = (op for block in blocks for op in block.ops)
    return next((op for op in ops if not op.name.startswith((*_EXPORTED, *_RESPELT))), None)


def exporter_input(module: ModuleOp) -> str:
    """The text of `module`, with the ops respelt that the exporter mishandles."""
    text = "".join(write_chunks(module, generic=True, locations=Locations.GIVEN))
    if not any(op.name in _RESPELT or _hides_a_tensor(op) for op in walk(module)):
        return text
    copy = read_source(new_context(True), Source(text, "<model>"))
    for op in filter(_hides_a_tensor, walk(copy)):
        op.operands = [*map(tensor_of, op.operands)]
    for op in [op for op in walk(copy) if op.name in _RESPELT]:
        new = _RESPELT[op.name](op)
        new.location = op.location
        Rewriter.replace_op(op, new)
    return exporter_input(copy)


def _hides_a_tensor(op: Operation) -> bool:
    """The exporter sees through one range, on an operator's input. Any other becomes tensor 0."""
    return op.name in ("func.return", *STATISTICS) and any(
        tensor_of(value) is not value for value in op.operands
    )


def _branch(op: Operation) -> Operation:
    """Both become one operator, but `tfl.if` gets the wrong tensor for a function's argument."""
    calls = tfl.outlined_calls(cast(tfl.IfOp, op))
    assert calls is not None
    then, otherwise = (call.callee.root_reference.data for call in calls)
    return tf.IfOp(op.operands[0], calls[0].operands, op.result_types, then, otherwise)


def _composite(op: Operation) -> Operation:
    """The importer gives StableHLO, and the exporter takes only its versioned form."""
    given = {
        "composite_attributes": DictionaryAttr({}),
        "version": builtin.IntegerAttr(0, builtin.i32),
        **op.attributes,
        **op.properties,
    }
    properties = {name: OpaqueAttr(_versioned(attr)) for name, attr in given.items()}
    return build(facts.op_class("vhlo.composite_v1"), op.operands, op.result_types, properties)


def _versioned(attr: Attribute) -> str:
    if isinstance(attr, builtin.SymbolRefAttr):
        attr = attr.root_reference
    if isinstance(attr, builtin.StringAttr):
        return f"#vhlo.string_v1<{quote(attr.data)}>"
    if isinstance(attr, DictionaryAttr):
        entries = (f"#vhlo.string_v1<{quote(k)}> = {_versioned(v)}" for k, v in attr.data.items())
        return f"#vhlo.dict_v1<{{{', '.join(entries)}}}>"
    if isinstance(attr, builtin.ArrayAttr):
        return f"#vhlo.array_v1<[{', '.join(map(_versioned, attr.data))}]>"
    if isinstance(attr, builtin.IntegerAttr) and attr.type == builtin.i1:
        return f"#vhlo.bool_v1<{'true' if attr.value.data else 'false'}>"
    if isinstance(attr, builtin.IntegerAttr):
        return f"#vhlo.integer_v1<{attr}>"
    if isinstance(attr, builtin.FloatAttr):
        return f"#vhlo.float_v1<{attr.value.data:.17e} : !vhlo.{attr.type}_v1>"
    if isinstance(attr, builtin.DenseIntOrFPElementsAttr):
        return f"#vhlo.tensor_v1<{attribute_text(attr)}>"
    raise KernelgenError(f"{FAILURE}: a 'stablehlo.composite' there cannot hold {attr}")


_RESPELT = {"tfl.if": _branch, "stablehlo.composite": _composite}
