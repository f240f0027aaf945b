"""The tables of a model refer to each other by index. This checks and renumbers the indices."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from xdsl_kernelgen.formats.tflite.schema import ModelError, Table, items

SUBGRAPH_FIELDS = frozenset(
    """bodySubgraphIndex branchSubgraphIndices calledComputations comparatorSubgraphIndex
    condSubgraphIndex decompositionSubgraphIndex elseSubgraphIndex initSubgraphIndex subgraph
    thenSubgraphIndex updateComputationSubgraphIndex""".split()
)
"""The options that hold the numbers of subgraphs."""

_COMPILED_OPS = {
    b"DISPATCH_OP": "refers to code by its place in the file, which changes",
    b"ethos-u": "is compiled for one plan of the arena; run the passes first, and then Vela",
}


class Reference(NamedTuple):
    """A field that holds a number, or a vector of them."""

    holder: Table
    field: str
    may_be_absent: bool = False
    """Whether -1 may stand for nothing."""

    @property
    def numbers(self) -> list[int]:
        value = getattr(self.holder, self.field)
        return [value] if isinstance(value, int) else items(value)

    def renumber(self, new: dict[int, int]) -> None:
        value = getattr(self.holder, self.field)
        if value is not None:
            numbers = [new[number] for number in self.numbers]
            setattr(self.holder, self.field, numbers[0] if isinstance(value, int) else numbers)


def buffer_data(model: Table, number: int) -> Any:
    """The array of bytes in a buffer. A model with no buffers at all has an empty number 0."""
    data = model.buffers[number].data if model.buffers else None
    return np.zeros(0, np.uint8) if data is None else data


def all_operators(model: Table) -> list[Table]:
    return [operator for graph in items(model.subgraphs) for operator in items(graph.operators)]


def options_of(operator: Table) -> Table:
    return operator.builtinOptions or operator.builtinOptions2


def _to_subgraphs(model: Table) -> Iterator[Reference]:
    yield from (Reference(each, "subgraphIndex") for each in items(model.signatureDefs))
    for options in filter(None, map(options_of, all_operators(model))):
        for field in SUBGRAPH_FIELDS.intersection(vars(options)):
            yield Reference(options, field, field == "decompositionSubgraphIndex")


def _to_codes(model: Table) -> Iterator[Reference]:
    return (Reference(operator, "opcodeIndex") for operator in all_operators(model))


def _to_buffers(model: Table) -> Iterator[Reference]:
    yield Reference(model, "metadataBuffer")
    yield from (Reference(entry, "buffer") for entry in items(model.metadata))
    for graph in model.subgraphs:
        yield from (Reference(tensor, "buffer") for tensor in items(graph.tensors))


def _to_tensors(model: Table, number: int) -> Iterator[Reference]:
    """The references to the tensors of subgraph `number`, but for those in `_to_scales`."""
    graph = model.subgraphs[number]
    yield from (Reference(graph, field, True) for field in ("inputs", "outputs"))
    for operator in items(graph.operators):
        yield from (Reference(operator, f, True) for f in ("inputs", "outputs", "intermediates"))
    for signature in items(model.signatureDefs):
        if signature.subgraphIndex == number:
            ports = items(signature.inputs) + items(signature.outputs)
            yield from (Reference(port, "tensorIndex") for port in ports)


def _to_scales(tensors: Iterable[Table]) -> Iterator[Reference]:
    """Blockwise quantization keeps its scales and zero points in other tensors."""
    for tensor in tensors:
        details = tensor.quantization and tensor.quantization.details
        if hasattr(details, "scales"):
            yield from (Reference(details, field, True) for field in ("scales", "zeroPoints"))


def check_indices(model: Table) -> None:
    """Raise `ModelError` if an index is out of range."""

    def require(what: str, references: Iterable[Reference], count: int) -> None:
        for holder, field, may_be_absent in references:
            value = getattr(holder, field)
            numbers = np.asarray(() if value is None else value)
            lowest = -1 if may_be_absent else 0
            if numbers.size and not lowest <= numbers.min() <= numbers.max() < count:
                raise ModelError(f"it refers to {what} that it does not have")

    if not model.subgraphs:
        raise ModelError("it has no subgraph")
    require("a subgraph", _to_subgraphs(model), len(model.subgraphs))
    require("an operator code", _to_codes(model), len(items(model.operatorCodes)))
    require("a buffer", _to_buffers(model), len(items(model.buffers)) or 1)  # 0 means none.
    for number, graph in enumerate(model.subgraphs):
        tensors = items(graph.tensors)
        require("a tensor", [*_to_tensors(model, number), *_to_scales(tensors)], len(tensors))


def _numbers(references: Iterable[Reference]) -> set[int]:
    return {number for reference in references for number in reference.numbers} - {-1}


def _used_tensors(model: Table, number: int) -> set[int]:
    used = _numbers(_to_tensors(model, number))
    return used | _numbers(_to_scales(model.subgraphs[number].tensors[each] for each in used))


def _drop(holder: Table, field: str, gone: Collection[int], users: Iterable[Reference]) -> None:
    """Delete the entries `gone` from the list `holder.field`, and renumber their `users`."""
    if gone:
        entries = getattr(holder, field)
        kept = [number for number in range(len(entries)) if number not in gone]
        setattr(holder, field, [entries[number] for number in kept])
        new = {old: number for number, old in enumerate(kept)} | {-1: -1}
        for reference in users:
            reference.renumber(new)


def drop_unused(model: Table, original: Table, source_numbers: dict[int, int]) -> None:
    """Drop what `original` used and `model` does not. Entries that were already unused are kept.

    `source_numbers` has the subgraphs that stay, each with its number in `original`, or -1.
    """
    for number, source_number in source_numbers.items():
        graph = model.subgraphs[number]
        gone = _used_tensors(original, source_number) if source_number >= 0 else set()
        others = [tensor for n, tensor in enumerate(items(graph.tensors)) if n not in gone]
        gone -= _used_tensors(model, number) | _numbers(_to_scales(others))
        kept = [tensor for n, tensor in enumerate(items(graph.tensors)) if n not in gone]
        _drop(graph, "tensors", gone, [*_to_tensors(model, number), *_to_scales(kept)])
    gone = set(range(len(model.subgraphs))) - source_numbers.keys()
    _drop(model, "subgraphs", gone, _to_subgraphs(model))
    gone = _numbers(_to_codes(original)) - _numbers(_to_codes(model))
    _drop(model, "operatorCodes", gone, _to_codes(model))
    drop_buffers(model, _numbers(_to_buffers(original)))


def drop_buffers(model: Table, numbers: set[int]) -> None:
    """Drop those of the buffers that nothing uses."""
    _drop(model, "buffers", numbers - _numbers(_to_buffers(model)) - {0}, _to_buffers(model))


def refuse_opaque_numbers(model: Table) -> None:
    """Some models hold indices or offsets in formats of their own, which we cannot update."""
    if any(entry.name == b"COMPRESSION_METADATA" for entry in items(model.metadata)):
        raise ModelError(
            "its 'COMPRESSION_METADATA' refers to tensors by number, and the numbers change;"
            " run the passes first, and then the tool that added it"
        )
    for code in items(model.operatorCodes):
        if code.customCode in _COMPILED_OPS:
            raise ModelError(f"its '{code.customCode.decode()}' {_COMPILED_OPS[code.customCode]}")
