"""Works out what tflite-micro allocates for a model, as its `MicroAllocator` does.

The sizes are those of a host with 64-bit pointers, so the tail is smaller on a 32-bit device.
"""

from collections.abc import Iterator, Sequence

from xdsl.ir import Operation

from xdsl_kernelgen.formats.tflite import micro_kernels, tensor_data
from xdsl_kernelgen.formats.tflite.arena import (
    MAX_BYTES,
    NODE_BYTES,
    TENSOR_BYTES,
    ArenaBuffer,
    MicroModel,
    MicroOperator,
)
from xdsl_kernelgen.formats.tflite.numbering import buffer_data, options_of
from xdsl_kernelgen.formats.tflite.operators import Code, builtin_code
from xdsl_kernelgen.formats.tflite.options import Tensors
from xdsl_kernelgen.formats.tflite.schema import ModelError, Table, items, names_of
from xdsl_kernelgen.formats.tflite.types import DType

_INTERPRETER_BYTES, _SUBGRAPH_BYTES, _PORT_BYTES, _HANDLE_BYTES = 528, 16, 104, 8
"""In the tail: once, and for each subgraph, each input or output, and each scratch buffer."""
_RESOURCE_BYTES = 48
_LOADING_BYTES, _LOADING_ENTRY_BYTES, _LOADING_BUFFER_BYTES = 256, 32, 40
"""While it loads: once, for each tensor or scratch buffer, and for each that is in the head."""

_CALLEES = """thenSubgraphIndex elseSubgraphIndex initSubgraphIndex condSubgraphIndex
bodySubgraphIndex""".split()
_MAX_POINTS, _MAX_DEPTH = 1_000_000, 200
_NEVER = -1


class _LiveRanges:
    """Each operator is a point. One that runs subgraphs lasts over all the points of those."""

    def __init__(self, model: Table) -> None:
        self.model, self.point = model, 0
        self.starts: dict[tuple[int, int], int] = {}
        """By the numbers of a subgraph and a tensor."""
        self.ends: dict[tuple[int, int], int] = {}
        self.operators: dict[Table, tuple[int, int]] = {}
        self._run(0, depth=0)

    def _mark(self, graph: int, defined: object = None, used: object = None) -> None:
        for tensor in items(defined):
            self.starts.setdefault((graph, tensor), self.point)
        for tensor in items(defined) + items(used):
            self.ends[graph, tensor] = self.point

    def _run(self, number: int, depth: int) -> None:
        if depth > _MAX_DEPTH or self.point > _MAX_POINTS:
            raise ModelError("its subgraphs run each other in a cycle, or too deeply")
        graph = self.model.subgraphs[number]
        self._mark(number, defined=graph.inputs)
        for operator in items(graph.operators):
            self.point += 1
            start, _ = self.operators.get(operator, (self.point, _NEVER))
            self._mark(number, defined=operator.outputs)
            for field in _CALLEES:
                if (callee := getattr(options_of(operator), field, None)) is not None:
                    self.point += 1
                    self._run(callee, depth + 1)
            self._mark(number, defined=operator.outputs, used=operator.inputs)
            self.operators[operator] = start, self.point
        self._mark(number, defined=graph.outputs)


def _code(model: Table, operator: Table) -> int:
    return builtin_code(model.operatorCodes[operator.opcodeIndex])


def _tensors(graph: Table, operator: Table) -> Tensors:
    return Tensors.of(graph.tensors, items(operator.inputs), items(operator.outputs))


def _placeable_tensors(model: Table) -> set[int]:
    """Those of the first subgraph whose size is sure, and that are written before they are read."""
    graph = model.subgraphs[0]
    is_placeable = dict.fromkeys(items(graph.inputs), True)
    for operator in items(graph.operators):
        for number in items(operator.inputs):
            is_placeable.setdefault(number, False)
        for number in items(operator.outputs):
            is_placeable.setdefault(number, True)
            if _code(model, operator) in micro_kernels.RESIZES_ITS_RESULT:
                is_placeable[number] = False
    return {number for number, holds in is_placeable.items() if holds}


def _activations(model: Table, ranges: _LiveRanges, place: int) -> dict[int, ArenaBuffer]:
    """The tensors of the subgraph `place` that are in the head, by their numbers."""
    graph, found = model.subgraphs[place], {}
    for number, tensor in enumerate(items(graph.tensors)):
        size, key = micro_kernels.tensor_bytes(tensor), (place, number)
        if size > MAX_BYTES:
            raise ModelError(f"its tensor {_name(tensor)} is too large for tflite-micro")
        if size > 0 and not tensor.isVariable and not len(buffer_data(model, tensor.buffer)):
            start, end = ranges.starts.get(key, _NEVER), ranges.ends.get(key, _NEVER)
            found[number] = ArenaBuffer(start, end, size)
    for operator in items(graph.operators):
        if _code(model, operator) == Code.VAR_HANDLE:  # Its result is in the kernel's own data.
            for number in items(operator.outputs):
                found.pop(number, None)
    return found


def _first_activations(model: Table, ranges: _LiveRanges) -> list[ArenaBuffer]:
    """Those of the first subgraph, with what a plan may do with each."""
    graph, found = model.subgraphs[0], _activations(model, ranges, 0)
    placeable = _placeable_tensors(model).intersection(found)
    for number in placeable:
        found[number] = found[number]._replace(tensor=number)
    for operator in items(graph.operators):
        if micro_kernels.works_in_place(_code(model, operator), _tensors(graph, operator)):
            source, result = items(operator.inputs)[0], items(operator.outputs)[0]
            point, _ = ranges.operators[operator]
            if not placeable.issuperset([source, result]):
                continue
            if found[source].end == point == found[result].start < found[result].end:
                found[result] = found[result]._replace(overwrites=source)
    return [*found.values()]


def _scratch_buffers(model: Table, ranges: _LiveRanges) -> Iterator[ArenaBuffer]:
    for graph in model.subgraphs:
        for operator in items(graph.operators):
            start, end = ranges.operators.get(operator, (_NEVER, _NEVER))
            sizes = micro_kernels.scratch_bytes(_code(model, operator), _tensors(graph, operator))
            yield from (ArenaBuffer(start, end, size) for size in sizes)


def activations_of(model: Table) -> list[ArenaBuffer]:
    """The tensors of the first subgraph that are in the head."""
    return _first_activations(model, _LiveRanges(model))


def _name(tensor: Table) -> str:
    return f"'{(tensor.name or b'').decode(errors='replace')[:60]}'"


def _require_known_sizes(model: Table) -> None:
    """The usual dynamic batch is fine: the file gives it as 1, and tflite-micro never resizes."""
    inputs = {model.subgraphs[0].tensors[n] for n in items(model.subgraphs[0].inputs) if n >= 0}
    for graph in model.subgraphs:
        for tensor in items(graph.tensors):
            shape, signature = items(tensor.shape), items(tensor.shapeSignature)
            dynamic = [size for size, stated in zip(shape, signature, strict=False) if stated < 0]
            has_dynamic_side = tensor in inputs and min(signature[1:], default=0) < 0
            if has_dynamic_side or set(dynamic) - {1} or min(shape, default=0) < 0:
                raise ModelError(
                    f"its tensor {_name(tensor)} has a dynamic shape, and tflite-micro needs"
                    " static ones; convert the model with fixed sizes"
                )
            if tensor.type != DType.RESOURCE and not tensor_data.bits_of(tensor.type):
                kind = names_of(DType).get(tensor.type, tensor.type)
                raise ModelError(f"tflite-micro has no tensors of the type {kind}")


def _operator_bytes(model: Table, graph: Table, operator: Table) -> int:
    code, tensors = _code(model, operator), _tensors(graph, operator)
    return NODE_BYTES + micro_kernels.state_bytes(code, tensors, options_of(operator))


def _variable_bytes(model: Table) -> int:
    """Those of the variable tensors, and of the resource variables, which go by their names."""
    total, resources = 0, {}
    for graph in model.subgraphs:
        total += sum(micro_kernels.tensor_bytes(t) for t in items(graph.tensors) if t.isVariable)
        names: dict[Table, object] = {}
        for operator in items(graph.operators):
            code, (inputs, outputs) = _code(model, operator), _tensors(graph, operator)
            if code == Code.VAR_HANDLE:
                names |= dict.fromkeys(outputs, getattr(options_of(operator), "sharedName", None))
            elif code == Code.ASSIGN_VARIABLE and len(inputs) == 2 and all(inputs):
                size = _RESOURCE_BYTES + micro_kernels.tensor_bytes(inputs[1])
                resources[names.get(inputs[0], inputs[0])] = size
    return total + sum(resources.values())


def memory_of(model: Table, ops: Sequence[Operation]) -> MicroModel:
    """`ops` has the op of each operator of the first subgraph."""
    _require_known_sizes(model)
    ranges, main = _LiveRanges(model), model.subgraphs[0]
    activations, scratch = _first_activations(model, ranges), [*_scratch_buffers(model, ranges)]
    for place in range(1, len(model.subgraphs)):
        activations += _activations(model, ranges, place).values()
    tensor_count = sum(len(items(graph.tensors)) for graph in model.subgraphs)
    operator_bytes = {
        operator: _operator_bytes(model, graph, operator)
        for graph in model.subgraphs
        for operator in items(graph.operators)
    }
    tail = _INTERPRETER_BYTES + _SUBGRAPH_BYTES * len(model.subgraphs)
    tail += _PORT_BYTES * len(items(main.inputs) + items(main.outputs))
    tail += TENSOR_BYTES * tensor_count + _HANDLE_BYTES * len(scratch)
    tail += sum(operator_bytes.values()) + _variable_bytes(model)
    # A scratch buffer has a request too, which is no larger than an entry.
    loading = _LOADING_BYTES + _LOADING_ENTRY_BYTES * (tensor_count + 2 * len(scratch))
    loading += _LOADING_BUFFER_BYTES * len(activations + scratch)
    operators = [
        MicroOperator(op, ranges.operators[each][0], operator_bytes[each])
        for op, each in zip(ops, items(main.operators), strict=True)
    ]
    return MicroModel(operators, activations + scratch, tail, loading)
