"""Ops that only TensorFlow can turn into operators, such as a `tf.Erf` that becomes a Flex op.

Its exporter sees each of them alone, in a function of its own, so it changes nothing else. It runs
in a child process, since it logs to the terminal and aborts on bad input.
"""

import re
import subprocess
import sys
from collections.abc import Container, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Operation, Region

from xdsl_kernelgen.formats.mlir.writer import Locations, write_chunks
from xdsl_kernelgen.formats.tflite import constants, numbering, operators, options, tensor_data
from xdsl_kernelgen.formats.tflite.schema import FAILURE, ModelError, Table
from xdsl_kernelgen.formats.tflite.unpack import unpack
from xdsl_kernelgen.ir.locations import error_at
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.opdefs.facts import is_constant

_PREFIXES = "tf.", "vhlo.", "tfl.custom_tf", "tfl.NumericVerify"
_NOT_OPERATORS = "vhlo.return_v1", "tfl.no_value", "tfl.external_const"
_INSTALL = "in a checkout of xdsl-kernelgen, run `pip install '.[tflite]'`"


class Translation(NamedTuple):
    """What TensorFlow made of one op."""

    model: Table
    graph: Table

    @property
    def content(self) -> bytes:
        """The bytes of the op's value, if it is a constant."""
        tensor = self.graph.tensors[self.graph.outputs[0]]
        return bytes(numbering.buffer_data(self.model, tensor.buffer))

    def describe(self, operator: Table, numbers: Mapping[bytes, int]) -> Table:
        """Give `operator` its options, and return its code. `numbers` is `Draft.numbers`."""
        (made,) = self.graph.operators
        operator.customOptions = made.customOptions
        if found := numbering.options_of(made):
            operators.set_options(operator, found)
            for field in options.CALLEE_FIELDS.intersection(vars(found)):
                reference = numbering.Reference(found, field)
                graphs = self.model.subgraphs
                reference.renumber({n: numbers.get(graphs[n].name, -1) for n in reference.numbers})
        return self.model.operatorCodes[made.opcodeIndex]


def _needs_tensorflow(op: Operation) -> bool:
    if op.name in operators.CODES or op.name in _NOT_OPERATORS:
        return False
    if not is_constant(op):
        return op.name.startswith(_PREFIXES)
    value = constants.stored_value(op)
    return not isinstance(value, DenseIntOrFPElementsAttr) and tensor_data.content_of(value) is None


def _alone(op: Operation, name: str) -> FuncOp:
    """A function that only runs a copy of `op`."""
    block = Block(arg_types=op.operand_types)
    copy = op.clone(dict(zip(op.operands, block.args, strict=True)))
    block.add_ops([copy, ReturnOp(*copy.results)])
    return FuncOp(name, (op.operand_types, op.result_types), Region(block), "private")


def translate(
    functions: Sequence[FuncOp], imported: Container[object]
) -> dict[Operation, Translation]:
    inside = (op for f in functions for op in walk(f, lambda op: op.name != "tfl.custom_tf"))
    ops = [op for op in inside if op not in imported and _needs_tensorflow(op)]
    if not ops:
        return {}
    if find_spec("tensorflow") is None:
        cause = f"'{ops[0].name}' needs TensorFlow, which the `tflite` extra has: {_INSTALL}"
        raise error_at(ops[0], f"{FAILURE}: {cause}")
    alone = {op: _alone(op, f"kernelgen.{number}") for number, op in enumerate(ops)}
    names = dict.fromkeys(["main", *(function.sym_name.data for function in functions)])
    stubs = [FuncOp(name, ((), ()), Region(Block([ReturnOp()]))) for name in names]
    module = ModuleOp([*stubs, *alone.values()])
    text = "".join(write_chunks(module, generic=True, locations=Locations.GIVEN))
    model, _ = unpack(_export(text, ops[0]))
    graphs = {graph.name.decode(errors="replace"): graph for graph in model.subgraphs}
    return {op: Translation(model, graphs[each.sym_name.data]) for op, each in alone.items()}


def _export(text: str, first: Operation) -> bytes:
    done = subprocess.run(
        [sys.executable, "-P", str(Path(__file__).with_name("tensorflow_worker.py"))],
        input=text.encode(errors="surrogateescape"),
        capture_output=True,
    )
    if done.returncode == 0 and done.stdout:
        return done.stdout
    if cause := re.search(r"\b\w*[eE]rror: (.+)", done.stderr.decode(errors="replace")):
        raise ModelError(f"TensorFlow's exporter says: {cause[1]}")
    raise ModelError(f"TensorFlow's exporter failed on '{first.name}' or another op like it")
