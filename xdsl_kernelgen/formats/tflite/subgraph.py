"""From the body of a function, or another region, to the tensors and operators of a subgraph."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import FusedLoc, NameLoc, NoneType
from xdsl.ir import Attribute, Operation, OpResult, Region, SSAValue

from xdsl_kernelgen.dialects import tfl
from xdsl_kernelgen.formats.tflite import constants, operators, options, tensor_data, types, values
from xdsl_kernelgen.formats.tflite.draft import NEW, Draft, errors_at
from xdsl_kernelgen.formats.tflite.importer import IMPLIED, ImportedFrom
from xdsl_kernelgen.formats.tflite.numbering import options_of
from xdsl_kernelgen.formats.tflite.operators import Code
from xdsl_kernelgen.formats.tflite.schema import ModelError, Table, clone, items, schema
from xdsl_kernelgen.formats.tflite.versions import version_of
from xdsl_kernelgen.ir.attributes import int_attr
from xdsl_kernelgen.ir.locations import debug_location
from xdsl_kernelgen.opdefs.facts import is_constant

_STATISTICS = "quantfork.stats", "quant.stats"


class SubgraphExporter:
    def __init__(self, draft: Draft, number: int) -> None:
        self.draft, self.number = draft, number
        self.source_number = draft.source_numbers[number]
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
        exported = self.draft.ops[self.number] = []
        for op in ops:
            with errors_at(op):
                if op.name == "tfl.control_node":
                    edges += ((self._tensor(control), len(found)) for control in op.operands)
                    self.numbers[op.results[-1]] = len(found)
                    found.append(self._operator(_controlled(op), op.results[:-1]))
                    exported.append(op)
                elif op.name in _STATISTICS:
                    self._set_range(op)
                elif not is_constant(op) and not self._is_implied(op):
                    found.append(self._operator(op, op.results))
                    exported.append(op)
        outputs = [*map(self._tensor, end.operands)]
        for field, value in {"inputs": inputs, "outputs": outputs, "operators": found}.items():
            if value or getattr(self.graph, field) is not None or not self.draft.source.data:
                setattr(self.graph, field, value)
        self.graph.tensors = self.tensors

    def _source(self, item: Operation | SSAValue) -> ImportedFrom | None:
        """What `item` was imported from, unless it has moved here from another function."""
        source: ImportedFrom | None = self.draft.imported.get(item)
        return source if source and source.subgraph == self.source_number else None

    def _is_implied(self, item: Operation | SSAValue) -> bool:
        source = self._source(item)
        return source is not None and source.number == IMPLIED

    def _is_unchanged(self, item: Operation | SSAValue) -> bool:
        source = self._source(item)
        return source is not None and source.is_unchanged(item)

    def _tensor(self, value: SSAValue) -> int:
        """A constant gets its tensor on first use, so one that nothing reads is left out."""
        if value not in self.numbers:
            if not isinstance(value, OpResult) or not is_constant(value.op):
                raise ModelError("a region that becomes a subgraph uses a value from outside")
            with errors_at(value.op):
                self._define(value, value.op.name)
        return self.numbers[value]

    def _define(self, value: SSAValue, default_name: str) -> int:
        source = self._source(value)
        constant = value.op if isinstance(value, OpResult) and is_constant(value.op) else None
        if isinstance(value.type, NoneType):
            number = -1
        elif source and self._is_unchanged(value) and self._is_unchanged(constant or value):
            number = source.number
        elif constant and (tensor := self._tensor_elsewhere(constant)) is not None:
            number = len(self.tensors)
            self.tensors.append(clone(tensor))
        else:
            self.draft.refuse_loss()
            number = self._add_tensor(value.type, _name_of(value) or default_name, value)
            if source and source.number != IMPLIED:
                self.tensors[number].name = self.tensors[source.number].name
            self.tensors[number].isVariable = operators.is_state(value)
            if constant:
                self._fill_constant(constant, self.tensors[number])
        self.numbers[value] = number
        return number

    def _tensor_elsewhere(self, constant: Operation) -> Table | None:
        """That of a constant which was copied from another subgraph. The two share one buffer."""
        (value,) = constant.results
        source, of_op = self.draft.imported.get(value), self.draft.imported.get(constant)
        if source is None or of_op is None or source.number == IMPLIED:
            return None
        if not source.is_unchanged(value) or not of_op.is_unchanged(constant):
            return None
        return self.draft.source.model.subgraphs[source.subgraph].tensors[source.number]

    def _add_tensor(self, tensor_type: Attribute, name: str, value: SSAValue | None = None) -> int:
        tensor = types.tensor_of(tensor_type)
        is_generic = value is None or (isinstance(value, OpResult) and name == value.op.name)
        suffix = f"_{len(self.tensors)}" if is_generic else ""
        tensor.name = f"{name}{suffix}".encode(errors="surrogateescape")
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def _fill_constant(self, op: Operation, tensor: Table) -> None:
        if op.name == "tfl.external_const":
            tensor.externalBuffer = constants.add_external_buffer(self.draft.model, op)
            return
        tensor.isVariable |= tfl.VARIABLE in op.attributes
        if op in self.draft.translated:
            content = self.draft.translated[op].content
        else:
            content = tensor_data.content_of(constants.stored_value(op)) or b""
        content = constants.describe(op, tensor, content)
        if not tensor.isVariable:
            # A caller may write into a result, and this kernel writes into its inputs.
            users = {use.operation.name for use in op.results[0].uses}
            may_share = users.isdisjoint(("func.return", "tfl.basic_lstm"))
            tensor.buffer = self.draft.buffer(content, may_share)

    def _set_range(self, op: Operation) -> None:
        """Set a tensor's `min` and `max` from a statistics op, whose result is that tensor too."""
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
        source, is_unchanged = self._source(op), self._is_unchanged(op)
        operator = self.old_operators[source.number] if source else schema.OperatorT()
        old_inputs = items(operator.inputs)
        subgraphs, passed = self._regions(op)
        inputs: list[int] = []
        for index, value in enumerate([*op.operands, *passed]):
            if is_unchanged and self._is_implied(value):
                inputs += old_inputs[index : index + 1]
            else:
                inputs.append(self._tensor(value))
        outputs = [self._define(value, op.name) for value in results]
        flags = items(operator.mutatingVariableInputs)
        if flags and inputs != old_inputs:
            mutated = {number for number, flag in zip(old_inputs, flags, strict=False) if flag}
            operator.mutatingVariableInputs = [number in mutated for number in inputs]
        if inputs != old_inputs or not source:
            operator.inputs = inputs
        if outputs != items(operator.outputs) or not source:
            operator.outputs = outputs
        if not is_unchanged:
            self._describe(op, operator, is_new=source is None)
        if subgraphs:
            options.set_region_subgraphs(options_of(operator), subgraphs)
        return operator

    def _describe(self, op: Operation, operator: Table, is_new: bool) -> None:
        """Give `operator` the operator code and the options of `op`."""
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
            content = tensor_data.quoted_bytes(str(given["custom_option"]))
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
        """The subgraphs that the regions of `op` run, and the values that they all capture."""
        if not op.regions or op.name in ("tfl.lstm", "tfl.custom_tf"):
            return [], ()
        if isinstance(op, tfl.WhileOp | tfl.IfOp) and tfl.outlined_calls(op) is None:
            arguments = "the loop's values" if isinstance(op, tfl.WhileOp) else "the same operands"
            raise ModelError(
                f"this '{op.name}' is not outlined; each region must only call a function on"
                f" {arguments} and yield its results"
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
                subgraphs.append(self.draft.assign_subgraph(NEW))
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
