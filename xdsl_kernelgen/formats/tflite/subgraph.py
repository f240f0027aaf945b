"""From the body of a function, or another region, to the tensors and operators of a subgraph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import FusedLoc, NameLoc, NoneType
from xdsl.ir import Attribute, Operation, OpResult, Region, SSAValue

from xdsl_kernelgen.dialects import tfl
from xdsl_kernelgen.formats.tflite import (
    constants,
    contents,
    numbering,
    operators,
    options,
    types,
    values,
)
from xdsl_kernelgen.formats.tflite.draft import NEW, Draft, blaming
from xdsl_kernelgen.formats.tflite.operators import Code
from xdsl_kernelgen.formats.tflite.origin import IMPLIED, Origin
from xdsl_kernelgen.formats.tflite.schema import ModelError, Table, items, schema
from xdsl_kernelgen.formats.tflite.versions import version_of
from xdsl_kernelgen.ir.attributes import int_attr
from xdsl_kernelgen.ir.locations import debug_location
from xdsl_kernelgen.opdefs.facts import is_constant

_STATISTICS = "quantfork.stats", "quant.stats"


class SubgraphExporter:
    def __init__(self, draft: Draft, number: int) -> None:
        self.draft, self.number = draft, number
        self.graph = draft.model.subgraphs[number]
        self.tensors = items(self.graph.tensors)
        self.old_operators = items(self.graph.operators)
        self.numbers: dict[SSAValue, int] = {}
        """The tensor of each value, or for a control token the operator."""

    def fill(self, region: Region) -> None:
        if len(region.blocks) != 1 or region.block.last_op is None:
            raise ModelError("a subgraph is one block")
        *ops, end = region.block.ops
        inputs = [self._define(value, f"arg{value.index}") for value in region.block.args]
        found: list[Table] = []
        edges = self.draft.edges[self.number] = []
        for op in ops:
            with blaming(op):
                if op.name == "tfl.control_node":
                    edges += ((self._tensor(control), len(found)) for control in op.operands)
                    self.numbers[op.results[-1]] = len(found)
                    found.append(self._operator(_controlled(op), op.results[:-1]))
                elif op.name in _STATISTICS:
                    self._set_range(op)
                elif not is_constant(op) and not self._is_implied(op):
                    found.append(self._operator(op, op.results))
        outputs = [*map(self._tensor, end.operands)]
        for field, value in {"inputs": inputs, "outputs": outputs, "operators": found}.items():
            if value or getattr(self.graph, field) is not None or not self.draft.source.data:
                setattr(self.graph, field, value)
        self.graph.tensors = self.tensors

    def _origin(self, item: Operation | SSAValue) -> Origin | None:
        """Its numbers mean nothing if it has moved here from another function."""
        origin: Origin | None = self.draft.origins.get(item)
        return origin if origin and origin.subgraph == self.draft.began_as[self.number] else None

    def _is_implied(self, item: Operation | SSAValue) -> bool:
        origin = self._origin(item)
        return origin is not None and origin.number == IMPLIED

    def _is_unchanged(self, item: Operation | SSAValue) -> bool:
        origin = self._origin(item)
        return origin is not None and origin.still_fits(item)

    def _tensor(self, value: SSAValue) -> int:
        """A constant gets its tensor on first use, so one that nothing reads is left out."""
        if value not in self.numbers:
            if not isinstance(value, OpResult) or not is_constant(value.op):
                raise ModelError("a region that becomes a subgraph uses a value from outside")
            with blaming(value.op):
                self._define(value, value.op.name)
        return self.numbers[value]

    def _define(self, value: SSAValue, default_name: str) -> int:
        origin = self._origin(value)
        constant = value.op if isinstance(value, OpResult) and is_constant(value.op) else None
        if isinstance(value.type, NoneType):
            number = -1
        elif origin and origin.still_fits(value) and (not constant or self._is_unchanged(constant)):
            number = origin.number
        else:
            self.draft.refuse_loss()
            number = self._add_tensor(value.type, _name_of(value) or default_name, value)
            if origin and origin.number != IMPLIED:
                self.tensors[number].name = self.tensors[origin.number].name
            self.tensors[number].isVariable = operators.is_state(value)
            if constant:
                self._fill_constant(constant, self.tensors[number])
        self.numbers[value] = number
        return number

    def _add_tensor(self, type: Attribute, name: str, value: SSAValue | None = None) -> int:
        tensor = types.tensor_of(type)
        is_generic = value is None or (isinstance(value, OpResult) and name == value.op.name)
        suffix = f"_{len(self.tensors)}" if is_generic else ""
        tensor.name = f"{name}{suffix}".encode(errors="surrogateescape")
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def _fill_constant(self, op: Operation, tensor: Table) -> None:
        if op.name == "tfl.external_const":
            tensor.externalBuffer = constants.add_external_buffer(self.draft.model, op)
            return
        tensor.isVariable |= constants.VARIABLE in op.attributes
        if op in self.draft.translated:
            content = self.draft.translated[op].content
        else:
            content = contents.content_of(constants.stored_value(op)) or b""
        content = constants.describe(op, tensor, content)
        if not tensor.isVariable:
            # A caller may write into what it is returned, and so does this kernel.
            users = {use.operation.name for use in op.results[0].uses}
            may_share = users.isdisjoint(("func.return", "tfl.basic_lstm"))
            tensor.buffer = self.draft.buffer(content, may_share)

    def _set_range(self, op: Operation) -> None:
        """The result of such an op is the same tensor as its operand."""
        pairs = op.get_attr_or_prop("axisStats") or op.get_attr_or_prop("layerStats")
        if pairs is None or len(op.operands) != 1 or len(op.results) != 1:
            raise ModelError(f"'{op.name}' requires an operand, a result and 'layerStats'")
        number = self.numbers[op.results[0]] = self._tensor(op.operands[0])
        if number >= 0 and not self._is_unchanged(op):
            tensor, bounds = self.tensors[number], values.value_of(pairs)
            found = tensor.quantization = tensor.quantization or schema.QuantizationParametersT()
            found.min, found.max = bounds[0::2], bounds[1::2]
            found.quantizedDimension = int_attr(op, "axis") or found.quantizedDimension

    def _operator(self, op: Operation, results: Sequence[SSAValue]) -> Table:
        origin, is_unchanged = self._origin(op), self._is_unchanged(op)
        operator = self.old_operators[origin.number] if origin else schema.OperatorT()
        old_inputs = items(operator.inputs)
        subgraphs, passed = self._regions(op)
        inputs: list[int] = []
        for index, value in enumerate([*op.operands, *passed]):
            if is_unchanged and self._is_implied(value):
                inputs += old_inputs[index : index + 1]
            else:
                inputs.append(self._tensor(value))
        outputs = [self._define(value, op.name) for value in results]
        if inputs != old_inputs and len(flags := items(operator.mutatingVariableInputs)):
            mutated = {number for number, flag in zip(old_inputs, flags, strict=False) if flag}
            operator.mutatingVariableInputs = [number in mutated for number in inputs]
        if inputs != old_inputs or not origin:
            operator.inputs = inputs
        if outputs != items(operator.outputs) or not origin:
            operator.outputs = outputs
        if not is_unchanged:
            self._describe(op, operator, is_new=origin is None)
        if subgraphs:
            options.set_region_subgraphs(numbering.options_of(operator), subgraphs)
        return operator

    def _describe(self, op: Operation, operator: Table, is_new: bool) -> None:
        """Set the code and the options."""
        draft, given = self.draft, {**op.attributes, **op.properties}
        if op in draft.translated:
            entry = draft.translated[op].describe(operator, draft.numbers)
            code = operators.builtin_code(entry)
            operator.opcodeIndex = draft.opcode(code, entry.customCode, max(entry.version, 1))
            return
        if op.name not in operators.CODES:
            raise ModelError(f"a model has no operator for '{op.name}'")
        code, custom, found = operators.CODES[op.name], None, None
        tensors = options.Tensors.of(self.tensors, items(operator.inputs), items(operator.outputs))
        if code == Code.CUSTOM:
            custom = values.string_of(given["custom_code"], "'custom_code'")
            content = contents.quoted_bytes(str(given["custom_option"]))
            operator.customOptions = np.frombuffer(content, np.uint8)
        elif table := operators.options_name(code):
            found = options.options_of(table, op.name, given, tensors, draft.numbers)
        if found is not None:
            operators.set_options(operator, found)
        if op.name in operators.LSTMS:
            names = [name for name in operators.INTERMEDIATES if name in given]
            operator.intermediates = [self._add_tensor(given[name], name) for name in names] or None
        version = version_of(code, tensors, found)
        old = None if is_new else draft.model.operatorCodes[operator.opcodeIndex]
        if old is None or old.version < version or (old.customCode or None) != custom:
            operator.opcodeIndex = draft.opcode(code, custom, version)

    def _regions(self, op: Operation) -> tuple[list[int], Sequence[SSAValue]]:
        """The subgraphs that the regions of `op` run, and the values that branches are passed."""
        if not op.regions or op.name in ("tfl.lstm", "tfl.custom_tf"):
            return [], ()
        if isinstance(op, tfl.WhileOp | tfl.IfOp) and tfl.outlined_calls(op) is None:
            values = "the loop's values" if isinstance(op, tfl.WhileOp) else "the same operands"
            raise ModelError(
                f"this '{op.name}' is not outlined; each region must only call a function on"
                f" {values} and yield its results"
            )
        calls = [*map(tfl.only_call, op.regions)]
        passed = {tuple(call.arguments) for call in calls if call}
        if all(calls) and not any(region.block.args for region in op.regions) and len(passed) == 1:
            return [self._callee(call) for call in calls if call], passed.pop()
        subgraphs = []
        for region, call in zip(op.regions, calls, strict=True):
            if call and tuple(call.arguments) == region.block.args:
                subgraphs.append(self._callee(call))
            else:
                subgraphs.append(self.draft.claim_subgraph(NEW))
                SubgraphExporter(self.draft, subgraphs[-1]).fill(region)
        return subgraphs, ()

    def _callee(self, call: func.CallOp) -> int:
        if (name := values.value_of(call.callee)) not in self.draft.numbers:
            raise ModelError(f"the function {call.callee} has no body")
        return self.draft.numbers[name]


def _controlled(node: Operation) -> Operation:
    *ops, end = node.regions[0].block.ops
    if len(ops) != 1 or tuple(end.operands) != tuple(ops[0].results):
        raise ModelError("a 'tfl.control_node' must hold one op, and yield its results")
    return ops[0]


def _name_of(value: SSAValue) -> str | None:
    """Tools print the names of an op's tensors in its location."""
    if not isinstance(value, OpResult):
        return None
    location: Any = debug_location(value.op)
    while isinstance(location, FusedLoc) and (parts := cast(Any, location.locations).data):
        location = parts[value.index if len(parts) == len(value.op.results) else 0]
    if not isinstance(location, NameLoc):
        return None
    is_shared = location is debug_location(value.op) and value.index
    return f"{location.desc.data}:{value.index}" if is_shared else location.desc.data
