"""From a module to a model. What was imported and has not changed is taken from the old model.

The exporter works on a copy of that model. Every entry keeps its number, and new ones go at the
end. Only the last step drops the entries that are no longer used, and renumbers the others.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import flatbuffers
from xdsl.dialects import builtin, func

from xdsl_kernelgen.diagnostics import KernelgenError
from xdsl_kernelgen.formats.files import Chunk
from xdsl_kernelgen.formats.tflite import (
    arena_metadata,
    metadata,
    micro_allocator,
    numbering,
    signatures,
    values,
    via_tensorflow,
)
from xdsl_kernelgen.formats.tflite.arena import PLAN, MicroModel
from xdsl_kernelgen.formats.tflite.draft import NEW, Draft, errors_at
from xdsl_kernelgen.formats.tflite.pack import pack
from xdsl_kernelgen.formats.tflite.schema import FAILURE, ModelError, equal, items
from xdsl_kernelgen.formats.tflite.subgraph import SubgraphExporter
from xdsl_kernelgen.ir.limits import collector_paused, deep_recursion


def write(module: builtin.ModuleOp) -> list[Chunk]:
    with _exported(module) as draft:
        model, source = draft.model, draft.source
        files = metadata.strings_in(module.attributes, metadata.FILES)
        old_files = metadata.strings_in(source.as_read, metadata.FILES)
        plan, old_plan = module.attributes.get(PLAN), source.as_read.get(PLAN)
        if equal(model, source.model) and files == old_files and plan == old_plan:
            return [source.data]
        _require_changeable(draft)
        arena_metadata.renew(model, plan)
        chunks = pack(model)
    return [*chunks, metadata.archive_of(files, sum(map(len, chunks)))]


def micro_model(module: builtin.ModuleOp) -> MicroModel:
    with _exported(module) as draft:
        _require_changeable(draft)
    try:
        return micro_allocator.memory_of(draft.model, draft.ops[min(draft.source_numbers)])
    except ModelError as error:
        raise KernelgenError(str(error)) from None


@contextmanager
def _exported(module: builtin.ModuleOp) -> Iterator[Draft]:
    """The model for `module`. A `ModelError` in the `with` block is a failure to write it."""
    module.verify()
    try:
        with deep_recursion(), collector_paused():
            draft = Draft(module)
            _export(draft)
            yield draft
    except (ModelError, flatbuffers.builder.BuilderSizeError) as error:
        raise KernelgenError(f"{FAILURE}: {error}") from None


def _require_changeable(draft: Draft) -> None:
    if draft.source.unknown_part:
        cause = "is newer than the installed ai-edge-litert, and would be lost"
        raise ModelError(f"{draft.source.unknown_part} {cause}")
    numbering.refuse_opaque_numbers(draft.model)


def _export(draft: Draft) -> None:
    functions = _functions(draft)
    if not draft.source.data:
        draft.refuse_loss()
    for function in functions:
        source = draft.imported.get(function)
        number = draft.assign_subgraph(source.subgraph if source else NEW)
        draft.numbers[values.value_of(function.sym_name)] = number
    draft.translated = via_tensorflow.translate(functions, draft.imported)
    for function in functions:
        with errors_at(function):
            _add_function(draft, function)
    if signature_defs := draft.model.signatureDefs:
        in_use = [each for each in signature_defs if each.subgraphIndex in draft.source_numbers]
        draft.model.signatureDefs = in_use
    metadata.update(draft.model, draft.module.attributes, draft.source.as_read)
    edges = [draft.edges[number] for number in sorted(draft.source_numbers)]
    old_edges = metadata.control_edges(draft.source.model)
    if any(edges + old_edges) and [*map(set, edges)] != [*map(set, old_edges)]:
        metadata.set_control_edges(draft.model, edges)
    numbering.drop_unused(draft.model, draft.source.model, draft.source_numbers)


def _functions(draft: Draft) -> list[func.FuncOp]:
    """The functions in the order of their subgraphs. A runtime starts at the first."""
    functions = [f for f in draft.module.ops if isinstance(f, func.FuncOp) and f.body.blocks]
    if not functions:
        raise ModelError("the module has no function with a body")
    if draft.source.data:
        return functions
    first = min(functions, key=_entry_rank)
    return sorted(functions, key=lambda f: (f is not first, signatures.ENTRY not in f.attributes))


def _add_function(draft: Draft, function: func.FuncOp) -> None:
    name = values.value_of(function.sym_name)
    number, source = draft.numbers[name], draft.imported.get(function)
    graph = draft.model.subgraphs[number]
    SubgraphExporter(draft, number).fill(function.body)
    if source and source.is_unchanged(function) and number == source.subgraph:
        return
    if not source or source.as_read[0]["sym_name"] != function.sym_name:
        graph.name = name
    signatures.name_tensors(function, graph)
    signatures.size_inputs(function, graph)
    others = [each for each in items(draft.model.signatureDefs) if each.subgraphIndex != number]
    draft.model.signatureDefs = others + signatures.signatures_of(function, graph, number)


def _entry_rank(function: func.FuncOp) -> tuple[bool, ...]:
    """Lowest for the function that is most likely to be the model's entry."""
    is_public = function.sym_visibility is None
    is_entry = signatures.ENTRY in function.attributes
    return function.sym_name.data != "main", not is_entry, not is_public
