"""Pairs a module's values with a flatbuffer's tensors, to keep what the translators would lose.

They rename the results of an op that has several, for one. So each value carries the facts of
its tensor from the file that was read to the one that is written.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseIntOrFPElementsAttr,
    DictionaryAttr,
    ModuleOp,
    NameLoc,
    NoneAttr,
    StringAttr,
    UnitAttr,
)
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from xdsl_kernelgen.dialects import tfl
from xdsl_kernelgen.facts import is_constant
from xdsl_kernelgen.formats.tflite.archive import string_bytes
from xdsl_kernelgen.formats.tflite.worker import Facts, Rows, Signature
from xdsl_kernelgen.ir.attributes import int_attr
from xdsl_kernelgen.ir.locations import error_at, set_debug_location
from xdsl_kernelgen.ir.module import FileModuleOp, value_facts

STATISTICS = ("quantfork.stats", "quant.stats")


def _functions(module: ModuleOp) -> Iterator[FuncOp]:
    return (op for op in module.ops if isinstance(op, FuncOp) and op.body.first_block)


def tensor_of(value: SSAValue) -> SSAValue:
    """A tensor's range is imported as an op, whose result is the same tensor."""
    while isinstance(value, OpResult) and value.op.name in STATISTICS:
        value = value.op.operands[0]
    return value


def _statistics(op: Operation) -> Facts:
    pairs = op.get_attr_or_prop("axisStats") or op.get_attr_or_prop("layerStats")
    if not isinstance(pairs, DenseIntOrFPElementsAttr):
        raise error_at(op, f"'{op.name}' requires a dense attribute 'layerStats'")
    bounds = list(pairs.get_values())
    return {"range": ([], bounds[0::2], bounds[1::2], int_attr(op, "axis") or 0)}


def _rows(function: FuncOp) -> list[Sequence[SSAValue]]:
    """The values of `function`, laid out as `worker.Rows`."""
    block = function.body.blocks[0]
    *ops, end = block.ops
    rows: list[Sequence[SSAValue]] = [block.args, end.operands]
    for op in ops:
        if not is_constant(op) and op.name not in STATISTICS:
            inner = op.regions[0].block.first_op if op.name == "tfl.control_node" else None
            rows += (inner or op).operands, op.results
    return [[*map(tensor_of, row)] for row in rows]


def attach(module: FileModuleOp, subgraphs: Sequence[Rows]) -> None:
    for function, known in zip(_functions(module), subgraphs, strict=False):
        rows = _rows(function)
        if len(rows) != len(known):
            continue
        for row, known_row in zip(rows, known, strict=True):
            for value, facts in zip(row, known_row, strict=False):
                if facts is None:
                    continue
                module.value_facts[value] = facts
                if facts["variable"] and isinstance(value.owner, tfl.QConstOp):
                    value.owner.attributes["tfl.is_variable"] = UnitAttr()  # As on float ones.
                if isinstance(value, OpResult) and value.index == 0 and facts["name"]:
                    name = StringAttr(facts["name"].decode(errors="replace"))
                    set_debug_location(value.op, NameLoc(name, NoneAttr()))


def collect(module: ModuleOp) -> dict[bytes, Rows]:
    found: dict[bytes, Rows] = {}
    read = value_facts(module)
    for function in _functions(module):
        rows = _rows(function)
        facts: dict[SSAValue, Facts | None] = {
            value: read.get(value) for row in rows for value in row
        }
        for op in function.body.blocks[0].ops:
            if op.name in STATISTICS:
                value = tensor_of(op.results[0])
                facts[value] = (facts.get(value) or {}) | _statistics(op)
        # The names of the model's inputs and outputs are in plain sight, and may be edited there.
        entry = function.attributes.get("tf.entry_function")
        for key, row in zip(("inputs", "outputs"), rows, strict=False):
            names = string_bytes(entry.data.get(key)) if isinstance(entry, DictionaryAttr) else None
            if names and names.count(b",") + 1 == len(row):
                for value, name in zip(row, names.split(b","), strict=True):
                    if known := facts[value]:
                        facts[value] = known | {"name": name}
        name = string_bytes(function.sym_name) or b""
        found[name] = [[facts[value] for value in row] for row in rows]
    return found


def _strings(attr: Attribute | None) -> list[bytes]:
    entries = attr.data if isinstance(attr, ArrayAttr) else ()
    return [string for string in map(string_bytes, entries) if string is not None]


def signatures(module: ModuleOp) -> list[Signature]:
    """The signatures that the attributes of `module` describe."""

    def names(ports: ArrayAttr[DictionaryAttr] | None) -> list[bytes]:
        paths = (port.data.get("tf_saved_model.index_path") for port in ports or ())
        return sorted(name for path in paths for name in _strings(path))

    return sorted(
        (key, names(function.arg_attrs), names(function.res_attrs))
        for function in _functions(module)
        for key in _strings(function.attributes.get("tf_saved_model.exported_names"))
    )
