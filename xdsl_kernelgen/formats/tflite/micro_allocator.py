"""Works out what tflite-micro allocates for a model, as its `MicroAllocator` does.

The sizes are those of a host with 64-bit pointers, so the tail is smaller on a 32-bit device.
"""

from collections.abc import Iterator, Sequence

from xdsl.ir import Operation

from xdsl_kernelgen.formats.tflite import tensor_data
from xdsl_kernelgen.formats.tflite.arena import (
    MAX_BYTES,
    NODE_BYTES,
    TENSOR_BYTES,
    ArenaBuffer,
    MicroModel,
    MicroOperator,
    aligned_size,
)
from xdsl_kernelgen.formats.tflite.micro_kernels import (
    RESIZES_ITS_RESULT,
    MicroKernel,
    tensor_bytes,
)
from xdsl_kernelgen.formats.tflite.numbering import buffer_data, options_of
from xdsl_kernelgen.formats.tflite.operators import Code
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
        self._starts: dict[tuple[int, int], int] = {}
        """By the numbers of a subgraph and a tensor."""
        self._ends: dict[tuple[int, int], int] = {}
        self.operators: dict[Table, tuple[int, int]] = {}
        self._run(0, depth=0)

    def of(self, graph: int, tensor: int) -> tuple[int, int]:
        return self._starts.get((graph, tensor), _NEVER), self._ends.get((graph, tensor), _NEVER)

    def _mark(self, graph: int, defined: object = None, used: object = None) -> None:
        for tensor in items(defined):
            self._starts.setdefault((graph, tensor), self.point)
        for tensor in items(defined) + items(used):
            self._ends[graph, tensor] = self.point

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


class _Subgraph:
    """The subgraph `number` of `model`, as the allocator sees it."""

    def __init__(self, model: Table, number: int, ranges: _LiveRanges) -> None:
        self._model, self._number, self._ranges = model, number, ranges
        graph = model.subgraphs[number]
        self.tensors, self.inputs = items(graph.tensors), items(graph.inputs)
        self.kernels = [MicroKernel(model, graph, each) for each in items(graph.operators)]

    def activations(self) -> list[ArenaBuffer]:
        """The tensors that are in the head."""
        handles = (each for each in self.kernels if each.code == Code.VAR_HANDLE)
        in_the_tail = {number for each in handles for number in each.output_numbers}
        placeable, found = self._placeable(), {}
        for number, tensor in enumerate(self.tensors):
            size = tensor_bytes(tensor)
            if size > MAX_BYTES:
                raise ModelError(f"its tensor {_name(tensor)} is too large for tflite-micro")
            is_constant = len(buffer_data(self._model, tensor.buffer)) > 0
            if size > 0 and not (is_constant or tensor.isVariable or number in in_the_tail):
                own = number if number in placeable else None
                found[number] = ArenaBuffer(*self._ranges.of(self._number, number), size, own)
        placeable.intersection_update(found)
        for kernel in filter(MicroKernel.works_in_place, self.kernels):
            source, result = kernel.input_numbers[0], kernel.output_numbers[0]
            if not placeable.issuperset([source, result]):
                continue
            point, _ = self.points_of(kernel)
            if found[source].end == point == found[result].start < found[result].end:
                found[result] = found[result]._replace(overwrites=source)
        return [*found.values()]

    def _placeable(self) -> set[int]:
        """The first subgraph's tensors that have a sure size, and are written before any read."""
        if self._number != 0:
            return set()
        is_placeable = dict.fromkeys(self.inputs, True)
        for kernel in self.kernels:
            for number in kernel.input_numbers:
                is_placeable.setdefault(number, False)
            for number in kernel.output_numbers:
                is_placeable.setdefault(number, True)
                if kernel.code in RESIZES_ITS_RESULT:
                    is_placeable[number] = False
        # For a variable of any subgraph, the runtime reads the offset that has its number in the
        # first one. It would leave the variable without memory unless that is unplanned.
        for graph in self._model.subgraphs:
            variables = (n for n, tensor in enumerate(items(graph.tensors)) if tensor.isVariable)
            is_placeable |= dict.fromkeys(variables, False)
        return {number for number, holds in is_placeable.items() if holds}

    def points_of(self, kernel: MicroKernel) -> tuple[int, int]:
        return self._ranges.operators.get(kernel.operator, (_NEVER, _NEVER))

    def scratch_buffers(self) -> Iterator[ArenaBuffer]:
        for kernel in self.kernels:
            yield from (ArenaBuffer(*self.points_of(kernel), n) for n in kernel.scratch_bytes())

    def resources(self) -> dict[object, int]:
        """The bytes of each resource variable that it assigns, by the variable's name."""
        names: dict[Table, object] = {}
        sizes = {}
        for kernel in self.kernels:
            if kernel.code == Code.VAR_HANDLE:
                names |= dict.fromkeys(kernel.outputs, getattr(kernel.options, "sharedName", None))
            elif kernel.code == Code.ASSIGN_VARIABLE and len(kernel.inputs) == 2:
                handle, value = kernel.inputs
                sizes[names.get(handle, handle)] = tensor_bytes(value) if value else 0
        return sizes

    def require_known_sizes(self) -> None:
        """tflite-micro takes the shapes that the file gives, which has a dynamic size as 1.

        That is right for the usual dynamic batch, unless an operator moves rows into the batch.
        """
        batched = (each for each in self.kernels if each.code == Code.SPACE_TO_BATCH_ND)
        static_from = {number: 0 for each in batched for number in each.output_numbers}
        if self._number == 0:
            static_from |= dict.fromkeys(self.inputs, 1)
        for number, tensor in enumerate(self.tensors):
            shape, signature = items(tensor.shape), items(tensor.shapeSignature)
            defaults = {size for size, stated in zip(shape, signature, strict=False) if stated < 0}
            static = shape + signature[static_from.get(number, len(signature)) :]
            if defaults - {1} or min(static, default=0) < 0:
                raise ModelError(
                    f"its tensor {_name(tensor)} has a dynamic shape, and tflite-micro needs"
                    " static ones; convert the model with fixed sizes"
                )
            if tensor.type != DType.RESOURCE and not tensor_data.bits_of(tensor.type):
                kind = names_of(DType).get(tensor.type, tensor.type)
                raise ModelError(f"tflite-micro has no tensors of the type {kind}")


def _name(tensor: Table) -> str:
    return f"'{(tensor.name or b'').decode(errors='replace')[:60]}'"


def activations_of(model: Table) -> list[ArenaBuffer]:
    """The tensors of the first subgraph that are in the head."""
    return _Subgraph(model, 0, _LiveRanges(model)).activations()


def memory_of(model: Table, ops: Sequence[Operation]) -> MicroModel:
    """`ops` has the op of each operator of the first subgraph."""
    ranges = _LiveRanges(model)
    graphs = [_Subgraph(model, number, ranges) for number in range(len(model.subgraphs))]
    for graph in graphs:
        graph.require_known_sizes()
    tensors = [tensor for graph in graphs for tensor in graph.tensors]
    kernels = [kernel for graph in graphs for kernel in graph.kernels]
    kernel_bytes = {kernel: NODE_BYTES + kernel.state_bytes() for kernel in kernels}
    activations = [each for graph in graphs for each in graph.activations()]
    scratch = [each for graph in graphs for each in graph.scratch_buffers()]
    resources = {name: size for graph in graphs for name, size in graph.resources().items()}

    tail = _INTERPRETER_BYTES + _SUBGRAPH_BYTES * len(graphs) + _HANDLE_BYTES * len(scratch)
    tail += _PORT_BYTES * len(graphs[0].inputs + items(model.subgraphs[0].outputs))
    tail += TENSOR_BYTES * len(tensors) + sum(tensor_bytes(t) for t in tensors if t.isVariable)
    tail += sum(kernel_bytes.values())
    tail += sum(_RESOURCE_BYTES + size for size in resources.values())
    # A scratch buffer has a request too, which is no larger than an entry.
    loading = _LOADING_BYTES + _LOADING_ENTRY_BYTES * (len(tensors) + 2 * len(scratch))
    loading += _LOADING_BUFFER_BYTES * len(activations + scratch)

    operators = [
        MicroOperator(op, graphs[0].points_of(kernel)[0], kernel_bytes[kernel])
        for op, kernel in zip(ops, graphs[0].kernels, strict=True)
    ]
    unknown = next((each.unknown_name for each in kernels if each.unknown_name is not None), None)
    sizes = aligned_size(tail), aligned_size(loading)
    return MicroModel(operators, activations + scratch, *sizes, unknown)
