"""Ops without a kernel, and functions without a body.

One that is known to have no effects becomes an arbitrary but fixed function of its name,
attributes and operands. Any other goes on the trace, and in a hostile world it also does its
worst to the buffers and variables that it can reach. An op's results are guesses, on which no
counterexample may rest. An external function may really return anything.
"""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr
from xdsl.interpreter import ReturnedValues
from xdsl.ir import Attribute, Operation
from xdsl.traits import MemoryEffect, MemoryEffectKind, NoMemoryEffect, RecursiveMemoryEffect

from xdsl_kernelgen.check.executor.attributes import get, mark_all_read, op_text
from xdsl_kernelgen.check.executor.errors import Unsupported, locate
from xdsl_kernelgen.check.executor.machine import Event, Machine
from xdsl_kernelgen.check.executor.memory import Buffer, DeclaredLayout
from xdsl_kernelgen.check.executor.program import Run
from xdsl_kernelgen.check.executor.sampling import ValueRanges, draw, is_resource, sized
from xdsl_kernelgen.check.executor.symbols import global_key, is_public, references
from xdsl_kernelgen.check.executor.values import (
    MEMREF_TYPES,
    Tensor,
    element_of,
    scalar_type_of,
    token,
)
from xdsl_kernelgen.opdefs.facts import dialect_of, has_trusted_effects

_VALUE_DIALECTS = ("arith", "complex", "index", "math", "tensor")
_EXACT_DIALECTS = (
    *_VALUE_DIALECTS,
    *"affine bufferization cf func linalg memref scf vector".split(),
)
"""Passes reason about what these do to buffers and to control, so a guess would not do."""

_TOSA_WITH_EFFECTS = re.compile(r"tosa\.(variable|custom|cond_if|while_loop)")

_ONLY_LOOKS = re.compile(r"vector\.print|@(_mlir_ciface_)?print([A-Z]\w*|_memref_\w+)?")
"""Output ops, and the printing functions of MLIR's runner library."""

_READ, _WRITE, _FREE = MemoryEffectKind.READ, MemoryEffectKind.WRITE, MemoryEffectKind.FREE
_MAX_KEPT = 4
_SCRIBBLE = ValueRanges(counts=(0, 4), integers=(0, 8))


def _is_pure(op: Operation) -> bool:
    if op.name.startswith("tosa."):
        return not _TOSA_WITH_EFFECTS.match(op.name)
    return dialect_of(op) in _VALUE_DIALECTS or op.has_trait(
        NoMemoryEffect, value_if_unregistered=False
    )


def _may_be_pure(op: Operation) -> bool:
    """Whether `op` looks like arithmetic: it maps numbers to numbers, and these are used."""
    if op.name == "func.call_indirect" or not any(result.first_use for result in op.results):
        return False
    return all(
        element_of(v.type).is_number and not isinstance(v.type, MEMREF_TYPES)
        for v in (*op.operands, *op.results)
    )


def _effects_on_operands(op: Operation) -> list[set[MemoryEffectKind]] | None:
    """What `op` says that it does to each operand, if it touches only those."""
    declared = [
        t for t in op.get_traits_of_type(MemoryEffect) if type(t) is not RecursiveMemoryEffect
    ]
    found: list[set[MemoryEffectKind]] = [set() for _ in op.operands]
    for trait in declared:
        if (effects := trait.get_effects(op)) is None:
            return None
        for effect in effects:
            is_any_read = effect.kind is _READ and effect.value is None
            touched = [
                kinds
                for kinds, v in zip(found, op.operands, strict=True)
                if is_any_read or v is effect.value
            ]
            if effect.kind not in (_READ, _WRITE, _FREE) or not (touched or is_any_read):
                return None
            is_on_buffer = isinstance(getattr(effect.value, "type", None), MEMREF_TYPES)
            if effect.kind is not _READ and not is_on_buffer:
                return None
            for kinds in touched:
                kinds.add(effect.kind)
    return found if declared else None


def build(op: Operation) -> Run:
    mark_all_read(op)
    has_buffers = any(isinstance(v.type, MEMREF_TYPES) for v in (*op.operands, *op.results))
    is_exact = dialect_of(op) in _EXACT_DIALECTS and op.name != "func.call_indirect"
    if op.successors or (is_exact and (has_buffers or op.regions)):
        raise Unsupported("the executor has no kernel for the op")
    if _ends_block(op):
        return lambda m, *args: ReturnedValues(args)
    is_trusted = has_trusted_effects(op.__class__)
    if is_trusted and _is_pure(op):
        if has_buffers:
            raise Unsupported("the executor has no kernel for the op")
        return as_function(op)
    if is_trusted and (effects := _effects_on_operands(op)) is not None:
        return _function(op, effects)
    attributes, only_looks = op_text(op), bool(_ONLY_LOOKS.fullmatch(op.name))
    is_terminator = op.next_op is None and not op.results

    def run(m: Machine, *args: Any) -> Any:
        callees = (m.program.lookup(op, reference) for reference in references(op))
        types = "".join(f", calling {get(f, 'function_type', '')}" for f in callees if f)
        looked_at = range(len(args)) if only_looks else ()
        results = _happen(m, op, op.name, attributes + types, args, looked_at, not only_looks)
        return ReturnedValues(args) if is_terminator else _as_guesses(m, op, results)

    return run


def _as_guesses(m: Machine, op: Operation, results: Sequence[Any]) -> list[Any]:
    return [
        m.guess(op, result.type, value) if isinstance(value, Tensor) else value
        for result, value in zip(op.results, results, strict=True)
    ]


def _ends_block(op: Operation) -> bool:
    """Whether `op` is a terminator that only hands its operands to the op around it."""
    return (
        op.next_op is None
        and not op.results
        and not op.regions
        and op.name.rpartition(".")[2] in ("yield", "return", "terminator", "Yield")
    )


def _invent(m: Machine, op: Operation, type_: Attribute, rng: np.random.Generator) -> Any:
    element = element_of(type_)
    m.spend_elements(math.prod(shape := sized(type_, m.env.size)))
    value = draw(element, shape, rng, m.env.unknown_ranges)
    if not isinstance(type_, MEMREF_TYPES):
        return value
    label = f"the buffer from {locate(op)}"
    buffer = m.new_buffer(element, DeclaredLayout.of(type_), shape, "foreign", label)
    buffer.write(value)
    return buffer


def _as_tensor(m: Machine, value: Any) -> Tensor:
    if isinstance(value, Buffer):
        value.allocation.touched = True
    return token(m.program.names[id(value)]) if isinstance(value, Operation) else m.snapshot(value)


def _handles(op: Operation, args: Sequence[Any]) -> dict[int, int]:
    """The resources among `args`, which are the last operands of `op`, by position."""
    operands = enumerate(op.operands[len(op.operands) - len(args) :])
    return {i: int(args[i]) for i, v in operands if is_resource(v.type) and args[i].data.size == 1}


def _variables(m: Machine, handles: dict[int, int]) -> dict[str, Tensor]:
    return {
        f"the variable of operand {i}": m.variables.get(handle, token(m.overwritten[handle]))
        for i, handle in handles.items()
    }


def _run_regions(m: Machine, op: Operation, rng: np.random.Generator) -> list[Tensor]:
    """Run each region once, which is one of the things that an unknown op might do."""
    yielded: list[Tensor] = []
    for region in op.regions:
        if region.first_block is not None:
            args = [_invent(m, op, arg.type, rng) for arg in region.first_block.args]
            yielded += (_as_tensor(m, value) for value in m.run_ssacfg_region(region, args))
    return yielded


def _function(op: Operation, effects: Sequence[Collection[MemoryEffectKind]]) -> Run:
    """The kernel of an op whose results, and written buffers, depend only on what it reads."""
    key = token(op.name, op_text(op), *(str(scalar_type_of(v.type)) for v in op.operands))

    def run(m: Machine, *args: Any) -> list[Any]:
        m.uninterpreted.add(op.name)
        inputs = [
            token(str(arg.sizes))
            if isinstance(arg, Buffer) and _READ not in kinds
            else _as_tensor(m, arg)
            for arg, kinds in zip(args, effects, strict=True)
        ]
        inputs += _variables(m, _handles(op, args)).values()
        if op.regions:
            inputs += _run_regions(m, op, m.random(key))
        m.spend_elements(sum(value.data.nbytes for value in inputs))
        rng = m.random(key, *inputs)
        for operand, arg, kinds in zip(op.operands, args, effects, strict=True):
            if isinstance(arg, Buffer) and _WRITE in kinds:
                junk = draw(arg.element, arg.sizes, rng, m.env.unknown_ranges)
                arg.write(m.guess(op, operand.type, junk))
        for buffer in {id(a): a for a, k in zip(args, effects, strict=True) if _FREE in k}.values():
            m.free(buffer)
        return _as_guesses(m, op, [_invent(m, op, result.type, rng) for result in op.results])

    return run


def as_function(op: Operation) -> Run:
    """Treat `op`, which has no effects, as if it had no kernel."""
    return _function(op, [()] * len(op.operands))


def call_external(
    m: Machine, user: Operation, function: Operation, args: Sequence[Any]
) -> tuple[Any, ...]:
    name = f"@{m.program.names.get(id(function), get(function, 'sym_name'))}"
    only_looks = bool(_ONLY_LOOKS.fullmatch(f"@{get(function, 'sym_name')}"))
    stated = function.get_attr_or_prop("arg_attrs")
    looked_at = [
        i
        for i, attrs in enumerate(stated.data if isinstance(stated, ArrayAttr) else ())
        if isinstance(attrs, DictionaryAttr)
        and str(attrs.data.get("bufferization.access")) == '"read"'
    ]
    if only_looks:
        looked_at = list(range(len(args)))
    return _happen(m, user, name, "", args, looked_at, not only_looks)


def _within_reach(m: Machine) -> tuple[tuple[int, int], ...]:
    """The kept buffers that unknown code uses now. It never uses one that BEFORE has freed."""
    if m.reference_trace is not None:
        position = len(m.trace)
        return m.reference_trace[position].reach if position < len(m.reference_trace) else ()
    return tuple(key for key, buffer in m.captured.items() if buffer.allocation.alive)[-_MAX_KEPT:]


def _reachable_globals(m: Machine, op: Operation) -> list[str]:
    """The globals that `op` may change: the public ones, and those that it names."""
    mutable = m.program.mutable_globals
    named = m.program.named_by(op) if mutable else ()
    return [name for name, symbol in mutable.items() if is_public(symbol) or symbol in named]


def _happen(
    m: Machine,
    op: Operation,
    name: str,
    attributes: str,
    args: Sequence[Any],
    looked_at: Sequence[int],
    reaches_further: bool,
) -> tuple[Any, ...]:
    """Put an effect on the trace. Its buffers may be written and kept unless only `looked_at`."""
    m.uninterpreted.add(name)
    position = len(m.trace)
    seen = {f"operand {i}": arg for i, arg in enumerate(args)}
    given = {i: arg for i, arg in enumerate(args) if isinstance(arg, Buffer) and i not in looked_at}
    exposed = {f"operand {i}": buffer for i, buffer in given.items()}
    resources = _handles(op, args)
    seen |= _variables(m, resources)
    reachable = _reachable_globals(m, op) if reaches_further else []
    shared = [each for each in reachable if each in m.program.globals]
    handles = list(resources.values())
    handles += (global_key(each) for each in reachable if each not in m.program.globals)
    m.depends_on_env |= bool(given or shared or handles)
    reach: tuple[tuple[int, int], ...] = ()
    if m.env.is_adversarial and reaches_further:
        reach = _within_reach(m)
        exposed |= {
            f"the buffer kept from operand {key[1]} of effect {key[0] + 1}": m.captured[key]
            for key in reach
            if key in m.captured
        }
        exposed |= {f"global @{each}": m.global_buffer(each) for each in shared}
        m.captured = {key: m.captured[key] for key in reach if key in m.captured}
        m.captured |= {(position, i): buffer for i, buffer in given.items()}
        for handle in handles:
            m.variables.pop(handle, None)
            m.overwritten[handle] += 1
    values = {what: _as_tensor(m, value) for what, value in (seen | exposed).items()}
    constant = frozenset(what for what, buffer in exposed.items() if not buffer.allocation.writable)
    may_be_pure = name == op.name and _may_be_pure(op)
    m.record(Event(op, name, attributes, values, constant, reach, reaches_further, may_be_pure))
    if not (op.results or op.regions or (m.env.is_adversarial and exposed)):
        return ()

    m.occurrences[name] += 1
    rng = m.random(name, m.occurrences[name])
    results = [_invent(m, op, result.type, rng) for result in op.results]
    if op.regions:
        yielded = _run_regions(m, op, rng)
        values = {f"yielded value {i}": value for i, value in enumerate(yielded)}
        m.record(Event(op, f"the end of {name}", "", values, may_be_pure=may_be_pure))
    if m.env.is_adversarial:
        for buffer in exposed.values():
            junk = draw(buffer.element, buffer.sizes, rng, _SCRIBBLE)
            if buffer.allocation.writable and buffer.element.kind != "buffer":
                buffer.write(junk)
        for at, result in enumerate(op.results):
            alike = [i for i in given if op.operands[i - len(args)].type == result.type]
            if alike and rng.random() < 0.5:
                results[at] = given[alike[0]]
    return tuple(results)
