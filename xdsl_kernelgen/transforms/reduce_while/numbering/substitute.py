"""Makes the planned replacements. Instances that need the same edits share one function."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_kernelgen.analysis.effects import effects_of
from xdsl_kernelgen.ir.edits import replace_operands
from xdsl_kernelgen.ir.module import copy_origins
from xdsl_kernelgen.transforms.reduce_while.edit import redirect
from xdsl_kernelgen.transforms.reduce_while.functions import Function
from xdsl_kernelgen.transforms.reduce_while.numbering.instances import Instance
from xdsl_kernelgen.transforms.reduce_while.numbering.replacements import Replacements, Substitution
from xdsl_kernelgen.transforms.reduce_while.versions import copy_names


class Specialisation(NamedTuple):
    """A function of the output, with the edits that make it."""

    function: Function
    copy_name: str | None
    """`None` if it replaces the function."""
    substitution: Substitution
    redirects: list[tuple[Operation, str, str]]
    """A call, its attribute that names a callee, and the name of the copy to call instead."""


def specialise(replacements: Replacements, names: set[str]) -> list[Specialisation]:
    """One for each way in which a function is edited. No copy gets one of `names`."""
    graph, taken = replacements.graph, set(names)
    numbers: dict[Hashable, int] = {}
    version_of: dict[Instance | None, int | None] = {None: None}
    for instance in reversed(graph.instances):
        callees = (version_of[callee] for each in instance.callees.values() for callee in each)
        key = instance.function, replacements.of[instance].key(), *callees
        version_of[instance] = numbers.setdefault(key, len(numbers))

    unused_names = {each.function: copy_names(each.function, taken) for each in graph.instances}
    name_of: dict[int | None, str | None] = {None: None}
    chosen = []
    for instance in graph.instances:  # Those for any arguments come first, and keep their names.
        if version_of[instance] not in name_of:
            name_of[version_of[instance]] = next(unused_names[instance.function])
            chosen.append(instance)

    specialisations = []
    for instance in chosen:
        redirects = [
            (call, attribute, name)
            for call, callees in instance.callees.items()
            for attribute, callee in zip(effects_of(call).calls, callees, strict=True)
            if (name := name_of[version_of[callee]]) is not None
        ]
        name, edits = name_of[version_of[instance]], replacements.of[instance]
        specialisations.append(Specialisation(instance.function, name, edits, redirects))
    return specialisations


def substitute(specialisation: Specialisation, copies: dict[Any, Any]) -> None:
    """To edit a copy of the function, pass the result of `copy_function`. Otherwise pass `{}`."""
    function, _, edits, redirects = specialisation
    for (block, original), constant in reversed(edits.constants.items()):
        Rewriter.insert_op(constant, InsertPoint.at_start(copies.get(block, block)))
        # In a `.tflite` model, a constant keeps its buffer.
        copy_origins(function.op, {original: constant, original.results[0]: constant.results[0]})
    values = {copies.get(old, old): copies.get(new, new) for old, new in edits.values.items()}
    for op in function.ops:
        replace_operands(copies.get(op, op), values)
    for call, attribute, name in redirects:
        redirect(copies.get(call, call), attribute, name)
