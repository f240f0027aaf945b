"""From a module to a model. What was read from one, and has not changed, is taken from there.

The exporter works on a copy of that model. Everything keeps its number, and what is new goes at
the end. Only then are the numbers of what has gone closed up.
"""

from __future__ import annotations

from xdsl.dialects import func

from xdsl_kernelgen.formats.tflite import (
    foreign,
    metadata,
    numbering,
    signatures,
    values,
)
from xdsl_kernelgen.formats.tflite.draft import NEW, Draft, blaming
from xdsl_kernelgen.formats.tflite.schema import ModelError, items
from xdsl_kernelgen.formats.tflite.subgraph import SubgraphExporter


def export(draft: Draft) -> None:
    functions = _functions(draft)
    if not draft.source.data:
        draft.refuse_loss()
    for function in functions:
        origin = draft.origins.get(function)
        number = draft.claim_subgraph(origin.subgraph if origin else NEW)
        draft.numbers[values.value_of(function.sym_name)] = number
    draft.translated = foreign.translate(functions, draft.origins)
    for function in functions:
        with blaming(function):
            _add_function(draft, function)
    kept = sorted(draft.began_as)
    draft.model.signatureDefs = draft.model.signatureDefs and [
        each for each in draft.model.signatureDefs if each.subgraphIndex in draft.began_as
    ]
    metadata.update(draft.model, draft.module.attributes, draft.source.as_read)
    edges, old_edges = [draft.edges[n] for n in kept], metadata.control_edges(draft.source.model)
    if any(edges + old_edges) and [*map(set, edges)] != [*map(set, old_edges)]:
        metadata.set_control_edges(draft.model, edges)
    numbering.drop_unused(draft.model, draft.source.model, draft.began_as)


def _functions(draft: Draft) -> list[func.FuncOp]:
    """A runtime starts at the first subgraph. What was read from a model keeps its place."""
    functions = [f for f in draft.module.ops if isinstance(f, func.FuncOp) and f.body.blocks]
    if not functions:
        raise ModelError("the module has no function with a body")
    if draft.source.data:
        return functions
    first = min(functions, key=_claim_to_be_first)
    return sorted(functions, key=lambda f: (f is not first, _is_inner(f)))


def _add_function(draft: Draft, function: func.FuncOp) -> None:
    name = values.value_of(function.sym_name)
    number, origin = draft.numbers[name], draft.origins.get(function)
    graph = draft.model.subgraphs[number]
    SubgraphExporter(draft, number).fill(function.body)
    if origin and origin.still_fits(function) and number == origin.subgraph:
        return
    if not origin or origin.as_read[0]["sym_name"] != function.sym_name:
        graph.name = name
    signatures.name_tensors(function, graph)
    signatures.size_inputs(function, graph)
    others = [each for each in items(draft.model.signatureDefs) if each.subgraphIndex != number]
    draft.model.signatureDefs = others + signatures.signatures_of(function, graph, number)


def _is_inner(function: func.FuncOp) -> bool:
    return signatures.ENTRY not in function.attributes


def _claim_to_be_first(function: func.FuncOp) -> tuple[bool, ...]:
    is_public = function.sym_visibility is None
    return function.sym_name.data != "main", _is_inner(function), not is_public
