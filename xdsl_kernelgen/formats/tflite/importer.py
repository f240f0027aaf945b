"""From a model to a module, in the form that LiteRT's tools print.

Each op and value gets an entry in `FileModuleOp.origins`, so that the exporter can reuse its table.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import (
    AnyFloat,
    BoolAttr,
    DenseIntOrFPElementsAttr,
    IntegerAttr,
    NameLoc,
    NoneAttr,
    NoneType,
    StringAttr,
    TensorType,
    f32,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from xdsl_kernelgen.diagnostics import KernelgenError, Position
from xdsl_kernelgen.dialects import tf, tfl
from xdsl_kernelgen.formats.mlir.text import MlirModuleOp
from xdsl_kernelgen.formats.mlir.writer import locate_in_print
from xdsl_kernelgen.formats.tflite import (
    arena_metadata,
    constants,
    metadata,
    operators,
    options,
    signatures,
    types,
)
from xdsl_kernelgen.formats.tflite.numbering import buffer_data, check_indices, options_of
from xdsl_kernelgen.formats.tflite.operators import Code
from xdsl_kernelgen.formats.tflite.schema import ModelError, Table, items, schema
from xdsl_kernelgen.formats.tflite.unpack import unpack
from xdsl_kernelgen.formats.tflite.values import string_attribute
from xdsl_kernelgen.ir.attributes import element_type
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.ir.limits import collector_paused, deep_recursion
from xdsl_kernelgen.ir.opaque import OpaqueAttr, OpaqueType
from xdsl_kernelgen.opdefs import facts

_CONTROL = OpaqueType("!tfl.control")

IMPLIED = -1
"""The `number` of an op or a value that only the dialect needs, such as a `none` operand."""


class ImportedModel(NamedTuple):
    """The file that a module was imported from."""

    data: bytes
    model: Table
    unknown_part: str
    """A part of the file that the schema does not know, if there is one."""
    as_read: dict[str, Attribute]
    """The attributes that the importer gave the module."""


class ImportedFrom(NamedTuple):
    """The tensor that a value came from, or the operator or subgraph that an op came from."""

    subgraph: int
    number: int
    as_read: object
    """The `snapshot` of the op or value when it was imported."""

    def is_unchanged(self, item: Operation | SSAValue) -> bool:
        return self.as_read == snapshot(item)


def snapshot(item: Operation | SSAValue) -> object:
    """What a pass may change in an op or a value, apart from which values it uses."""
    if isinstance(item, SSAValue):
        return item.type
    return {**item.properties}, {**item.attributes}, len(item.operands), len(item.results)


def read(data: bytes, name: str, classes: Mapping[str, type[Operation]]) -> MlirModuleOp:
    try:
        with deep_recursion(), collector_paused():
            model, unknown = unpack(data)
            check_indices(model)
            importer = _Importer(model, classes)
            if unknown:
                importer.note_loss(f"{unknown}, which the installed ai-edge-litert does not know")
            module = importer.run()
            module.attributes |= metadata.attributes_of(model, data)
            module.attributes |= arena_metadata.attributes_of(model)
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


class _Importer:
    """The op classes in `classes`, which are from the user's context, take precedence over ours."""

    def __init__(self, model: Table, classes: Mapping[str, type[Operation]]) -> None:
        self.model, self.classes = model, classes
        self.module = MlirModuleOp([])
        self.module.syntax.has_late_aliases = True  # As LiteRT's tools print a model.
        self.signatures: dict[int, list[Table]] = {}
        for signature in items(model.signatureDefs):
            self.signatures.setdefault(signature.subgraphIndex, []).append(signature)
        self.names = self._function_names()
        self.variable_serials = count()
        self.calls: list[tuple[Region, int, Sequence[SSAValue] | None]] = []
        """Each region that is to call a subgraph, and the operands, or `None` for its arguments."""

    def run(self) -> MlirModuleOp:
        edges = metadata.control_edges(self.model)
        functions = [_Subgraph(self, n).function(each) for n, each in enumerate(edges)]
        self.module.body.block.add_ops(functions)
        for region, number, passed in self.calls:
            callee = functions[number]
            block = Block(arg_types=callee.function_type.inputs if passed is None else ())
            arguments = block.args if passed is None else passed
            call = func.CallOp(self.names[number], arguments, callee.function_type.outputs.data)
            end = "tfl.yield" if isinstance(region.parent, tfl.WhileOp) else "stablehlo.return"
            block.add_ops([call, build(facts.op_class(end), call.results)])
            region.add_block(block)
        return self.module

    def _function_names(self) -> list[str]:
        names: dict[str, None] = {}
        for number, graph in enumerate(self.model.subgraphs):
            name = (graph.name or b"").decode(errors="replace") or f"fn_{number}"
            if number == 0 and len(self.signatures) <= 1:
                name = "main"
            while name in names:
                name += f"_{number}"
            names[name] = None
        return [*names]

    def note_loss(self, what: str) -> None:
        """Record that the module's text could not be turned back into this model."""
        self.module.attributes.setdefault(tfl.LOSS, StringAttr(f"MLIR text cannot hold {what}"))


class _Subgraph:
    def __init__(self, importer: _Importer, number: int) -> None:
        self.importer, self.number = importer, number
        self.graph = importer.model.subgraphs[number]
        self.tensors = items(self.graph.tensors)
        self.block = Block()
        self.values: dict[int, SSAValue] = {}
        """By the number of a tensor: the value that it holds after the operators so far."""
        self.unwritten: set[int] = set()
        """The tensors that were read before any operator wrote them."""

    def function(self, edges: metadata.Edges) -> func.FuncOp:
        inputs = items(self.graph.inputs)
        input_types = (types.type_of(self.tensors[n]) if n >= 0 else NoneType() for n in inputs)
        self.block = Block(arg_types=input_types)
        for argument, number in zip(self.block.args, inputs, strict=True):
            if number >= 0:
                self._define(number, argument)
        self._add_operators(edges)
        self._check_inputs(inputs)
        results = [*map(self._value, items(self.graph.outputs))]
        own_signatures = self.importer.signatures.get(self.number, [])
        ports = {port.tensorIndex for each in own_signatures for port in items(each.outputs)}
        for number in sorted(ports.difference(items(self.graph.outputs))):
            self._keep_alive(self._value(number))
        self.block.add_op(func.ReturnOp(*results))
        is_entry = self.number == 0 or bool(own_signatures)
        function = func.FuncOp(
            self.importer.names[self.number],
            (self.block.arg_types, [value.type for value in results]),
            Region(self.block),
            None if is_entry else "private",
        )
        if is_entry and not signatures.describe(function, self.graph, own_signatures):
            self.importer.note_loss(f"the signatures of subgraph {self.number}")
        self._record(function, self.number)
        return function

    def _record(self, item: Operation | SSAValue, number: int) -> None:
        self.importer.module.origins[item] = ImportedFrom(self.number, number, snapshot(item))

    def _note_loss(self, what: str, number: int) -> None:
        self.importer.note_loss(f"{what} of tensor {number} of subgraph {self.number}")

    def _check_inputs(self, inputs: Sequence[int]) -> None:
        counts = Counter(inputs)
        for argument, number in zip(self.block.args, inputs, strict=True):
            tensor = self.tensors[number] if number >= 0 else schema.TensorT()
            content = buffer_data(self.importer.model, tensor.buffer)
            if tensor.externalBuffer or tensor.sparsity or len(content):
                self._note_loss("the content", number)
            elif tensor.isVariable and not operators.is_state(argument):
                self._note_loss("the state", number)
            elif number >= 0 and counts[number] > 1:
                self._note_loss("the second use as an input", number)

    def _build(
        self,
        name: str,
        operands: Sequence[SSAValue],
        result_types: Sequence[Attribute],
        properties: Mapping[str, Attribute],
        attributes: Mapping[str, Attribute] = {},
        regions: Sequence[Region] = (),
    ) -> Operation:
        cls = self.importer.classes.get(name) or facts.op_class(name)
        op = cls.create(
            operands=operands, result_types=result_types, attributes=attributes, regions=regions
        )
        op.properties = dict(properties)  # Without the defaults that xDSL has added.
        self.block.add_op(op)
        return op

    def _define(self, number: int, value: SSAValue, has_range: bool = True) -> None:
        """Make `value` the tensor's value from here on. `has_range` keeps its `min` and `max`."""
        self._record(value, number)
        tensor = self.tensors[number]
        found = tensor.quantization or schema.QuantizationParametersT()
        is_float = isinstance(element_type(value.type), AnyFloat)
        has_scale = found.scale is not None and found.scale.any()
        if found.detailsType:
            self._note_loss("the blockwise or custom quantization", number)
        elif has_scale and not types.is_uniform(tensor):
            self._note_loss("the scale", number)
        elif tensor.type not in types.ELEMENTS:
            self._note_loss("the type", number)
        elif is_float and has_range and len(items(found.min)) == len(items(found.max)) > 0:
            value = self._statistics(value, found, items(tensor.shape))
        self.values[number] = value

    def _statistics(self, value: SSAValue, found: Table, shape: Sequence[int]) -> SSAValue:
        def dense(bounds: Any) -> Attribute:
            shaped = TensorType(f32, bounds.shape)
            return DenseIntOrFPElementsAttr.from_list(shaped, bounds.ravel().tolist())

        pairs = np.stack([found.min, found.max], axis=1)
        properties = {"layerStats": dense(pairs[0])}
        axis = found.quantizedDimension
        if len(pairs) > 1 and 0 <= axis < len(shape) and len(pairs) == math.prod(shape[: axis + 1]):
            properties |= {"axisStats": dense(pairs), "axis": IntegerAttr(axis, i64)}
        op = self._build("quantfork.stats", [value], [value.type], properties)
        self._record(op, IMPLIED)
        return op.results[0]

    def _value(self, number: int, is_weight: bool = True) -> SSAValue:
        if number not in self.values and number < 0:
            op = tfl.NoValueOp()
            self.block.add_op(op)
            self.values[number] = op.output
        elif number not in self.values:
            self._add_constant(number, is_weight)
        return self.values[number]

    def _add_constant(self, number: int, is_weight: bool) -> None:
        tensor = self.tensors[number]
        serial = next(self.importer.variable_serials) if tensor.isVariable else 0
        constant = constants.constant_of(self.importer.model, tensor, is_weight, serial)
        if constant is None:
            self._note_loss("the content", number)
        name, result_type, properties, attributes = constant or constants.placeholder_of(tensor)
        op = self._build(name, (), [result_type], properties, attributes)
        _name_after(op, tensor)
        self._record(op, number)
        self.unwritten.add(number)
        self._define(number, op.results[0], has_range=tensor.isVariable)

    def _implied(self, op: Operation) -> SSAValue:
        self.block.add_op(op)
        self._record(op.results[0], IMPLIED)
        return op.results[0]

    def _keep_alive(self, value: SSAValue) -> None:
        """Give `value` a use, since the model exposes it in a way that the IR cannot express."""
        properties = _custom_properties(b"kernelgen.observed", None)
        self._record(self._build("tfl.custom", [value], (), properties), IMPLIED)

    def _add_operators(self, edges: metadata.Edges) -> None:
        waits_for: dict[int, set[int]] = {number: set() for edge in edges for number in edge}
        for first, second in edges:
            waits_for[second].add(first)
        controls: dict[int, SSAValue] = {}
        for number, operator in enumerate(items(self.graph.operators)):
            op = self._operation(operator)
            self._record(op, number)
            outputs = items(operator.outputs)
            if outputs and outputs[0] >= 0:
                _name_after(op, self.tensors[outputs[0]])
            if number in waits_for:
                op = self._control_node(op, [controls[n] for n in sorted(waits_for[number])])
                controls[number] = op.results[-1]
            for output, result in zip(outputs, op.results, strict=False):
                if output < 0:
                    continue
                self._define(output, result)
                if self.tensors[output].isVariable or output in self.unwritten:
                    self._note_loss("the state", output)
                    self._keep_alive(result)

    def _control_node(self, op: Operation, controls: Sequence[SSAValue]) -> Operation:
        op.detach()
        end = tfl.YieldOp.create(operands=op.results)
        body = Block([op, end])
        result_types = *op.result_types, _CONTROL
        node = self._build("tfl.control_node", controls, result_types, {}, {}, [Region(body)])
        node.location = end.location = op.location
        return node

    def _operation(self, operator: Table) -> Operation:
        entry = self.importer.model.operatorCodes[operator.opcodeIndex]
        code, given = operators.builtin_code(entry), options_of(operator)
        name = operators.op_name(code, given)
        inputs, outputs = items(operator.inputs), items(operator.outputs)
        operands = [
            self._value(number, index == 1 and name in operators.WEIGHTED)
            for index, number in enumerate(inputs)
        ]
        missing = operators.OPERAND_COUNTS.get(name, 0) - len(operands)
        if missing > 0:
            operands += [self._implied(tfl.NoValueOp())] * missing
        result_types = [types.type_of(self.tensors[n]) if n >= 0 else NoneType() for n in outputs]
        found: dict[str, Attribute] = {}
        regions: list[Region] = []
        if code == Code.CUSTOM:
            found = _custom_properties(entry.customCode, operator.customOptions)
        elif table := operators.options_name(code):
            if type(given).__name__ != f"{table}T":
                given = options.absent(table, name)
            tensors = options.Tensors.of(self.tensors, inputs, outputs)
            found = options.attributes_of(given, tensors, self.importer.names)
            passed = operands[1:] if code == Code.STABLEHLO_CASE else None
            for subgraph in options.region_subgraphs(given):
                regions.append(Region())
                self.importer.calls.append((regions[-1], subgraph, passed))
            if passed is not None:
                operands = operands[:1]
        if code == Code.RESHAPE and operands:
            operands[1:] = self._new_shape(operands, given)
        elif code == Code.QUANTIZE and result_types:
            found["qtype"] = result_types[0]
        elif name == tf.IfOp.name:
            found["is_stateless"] = BoolAttr.from_bool(False)
        elif name == "tfl.lstm":
            regions.append(Region())
        found |= self._intermediates(name, items(operator.intermediates))
        if name not in operators.CODES:
            self.importer.note_loss(f"the operator with the code {code}, which the schema lacks")
        properties = {key: attr for key, attr in found.items() if options.is_inherent(name, key)}
        attributes = {key: attr for key, attr in found.items() if key not in properties}
        return self._build(name, operands, result_types, properties, attributes, regions)

    def _new_shape(self, operands: Sequence[SSAValue], given: Table) -> Sequence[SSAValue]:
        """The kernel takes the shape from the options, unless it has an input that is a vector."""
        shape_type = operands[1].type if len(operands) > 1 else None
        is_vector = not isinstance(shape_type, TensorType) or shape_type.get_num_dims() == 1
        if shape_type is not None and (is_vector or given.newShape is None):
            return operands[1:]
        sizes = items(given.newShape)
        if sizes == [0]:  # How old models ask for a scalar.
            sizes = []
        value = DenseIntOrFPElementsAttr.from_list(TensorType(i32, [len(sizes)]), sizes)
        return [self._implied(tfl.ConstOp(value))]

    def _intermediates(self, name: str, numbers: Sequence[int]) -> dict[str, Attribute]:
        if name in operators.LSTMS and len(numbers) == 5 and min(numbers) >= 0:
            found = (types.intermediate_type(self.tensors[number]) for number in numbers)
            return dict(zip(operators.INTERMEDIATES, found, strict=True))
        if numbers:
            self._note_loss("the use as an intermediate", numbers[0])
        return {}


def _custom_properties(code: bytes | None, content: Any) -> dict[str, Attribute]:
    digits = "" if content is None else content.data.hex().upper()
    option = OpaqueAttr(f'#tfl<const_bytes : "0x{digits}">')
    return {"custom_code": string_attribute(code), "custom_option": option}


def _name_after(op: Operation, tensor: Table) -> None:
    if tensor.name:
        op.location = NameLoc(StringAttr(tensor.name.decode(errors="replace")), NoneAttr())
