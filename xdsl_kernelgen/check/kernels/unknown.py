"""Ops without a kernel, and functions without a body.

An op that declares its effects computes an arbitrary but fixed function of its name, attributes
and operands. Any other is a visible effect, and goes on the trace. In an adversarial environment
it also overwrites the buffers and variables that it can reach, and *captures* its buffers: later
effects use them again.

The results of an unknown op are guesses, so no counterexample may depend on them. Those of an
external function are not, since it may really return anything.
"""

import math
import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from xdsl.interpreter import ReturnedValues
from xdsl.ir import Attribute, Operation
from xdsl.traits import MemoryEffect, MemoryEffectKind, NoMemoryEffect, RecursiveMemoryEffect

from xdsl_kernelgen.check.executor.attributes import (
    argument_attributes,
    get,
    mark_all_read,
    op_text,
)
from xdsl_kernelgen.check.executor.elements import element_of
from xdsl_kernelgen.check.executor.errors import Unsupported, locate
from xdsl_kernelgen.check.executor.machine import Event, Machine
from xdsl_kernelgen.check.executor.memory import Buffer, DeclaredLayout
from xdsl_kernelgen.check.executor.sampling import ValueRanges, draw, is_resource, sized
from xdsl_kernelgen.check.executor.shapes import MEMREF_TYPES, scalar_type_of
from xdsl_kernelgen.check.executor.symbols import global_key, is_public, references
from xdsl_kernelgen.check.executor.values import Tensor, token
from xdsl_kernelgen.check.kernels.registry import Kernel
from xdsl_kernelgen.opdefs.facts import dialect_of, has_trusted_effects

_VALUE_DIALECTS = ("arith", "complex", "index", "math", "tensor")
CORE_DIALECTS = (
    *_VALUE_DIALECTS,
    *"affine bufferization cf func linalg memref scf vector".split(),
)
"""Passes rely on what these do to buffers and to control flow, so a guess would not do."""

_TOSA_WITH_EFFECTS = re.compile(r"tosa\.(variable|custom|cond_if|while_loop)")

_PRINTS = re.compile(r"vector\.print|@(_mlir_ciface_)?print([A-Z]\w*|_memref_\w+)?")
"""Output ops, and the printing functions of MLIR's runner library."""

_READ, _WRITE, _FREE = MemoryEffectKind.READ, MemoryEffectKind.WRITE, MemoryEffectKind.FREE
_MAX_CAPTURED = 4
_OVERWRITE_RANGES = ValueRanges(counts=(0, 4), integers=(0, 8))


def is_pure(op: Operation) -> bool:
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


def effects_on_operands(op: Operation) -> list[set[MemoryEffectKind]] | None:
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
            affected = [i for i, v in enumerate(op.operands) if is_any_read or v is effect.value]
            if effect.kind not in (_READ, _WRITE, _FREE) or not (affected or is_any_read):
                return None
            is_on_buffer = isinstance(getattr(effect.value, "type", None), MEMREF_TYPES)
            if effect.kind is not _READ and not is_on_buffer:
                return None
            for i in affected:
                found[i].add(effect.kind)
    return found if declared else None


def build(op: Operation) -> Kernel:
    """The builder for every op that has no other."""
    mark_all_read(op)
    has_buffers = any(isinstance(v.type, MEMREF_TYPES) for v in (*op.operands, *op.results))
    is_core = dialect_of(op) in CORE_DIALECTS and op.name != "func.call_indirect"
    if op.successors or (is_core and (has_buffers or op.regions)):
        raise Unsupported("the executor has no kernel for the op")
    if ends_block(op):
        return lambda m, *args: ReturnedValues(args)
    is_trusted = has_trusted_effects(op.__class__)
    if is_trusted and is_pure(op):
        if has_buffers:
            raise Unsupported("the executor has no kernel for the op")
        return as_function(op)
    if is_trusted and (effects := effects_on_operands(op)) is not None:
        return _fixed_function(op, effects)
    attributes, is_print = op_text(op), bool(_PRINTS.fullmatch(op.name))
    is_terminator = op.next_op is None and not op.results

    def run(m: Machine, *args: Any) -> Any:
        callees = (m.program.lookup(op, reference) for reference in references(op))
        types = "".join(f", calling {get(f, 'function_type', '')}" for f in callees if f)
        results = _visible_effect(m, op, op.name, attributes + types, args, is_print)
        return ReturnedValues(args) if is_terminator else _as_guesses(m, op, results)

    return run


def _as_guesses(m: Machine, op: Operation, results: Sequence[Any]) -> list[Any]:
    return [
        m.guess(op, result.type, value) if isinstance(value, Tensor) else value
        for result, value in zip(op.results, results, strict=True)
    ]


def ends_block(op: Operation) -> bool:
    """Whether `op` is a terminator that only hands its operands to the op around it."""
    is_named_so = op.name.rpartition(".")[2] in ("yield", "return", "terminator", "Yield")
    return is_named_so and op.next_op is None and not op.results and not op.regions


def _make_up(m: Machine, op: Operation, type_: Attribute, rng: np.random.Generator) -> Any:
    element, shape = element_of(type_), sized(type_, m.env.size)
    m.spend_elements(math.prod(shape))
    value = draw(element, shape, rng, m.env.unknown_ranges)
    if not isinstance(type_, MEMREF_TYPES):
        return value
    label = f"the buffer from {locate(op)}"
    buffer = m.new_buffer(element, DeclaredLayout.of(type_), shape, "foreign", label)
    buffer.write(value)
    return buffer


def _observe(m: Machine, value: Any) -> Tensor:
    if isinstance(value, Buffer):
        value.allocation.is_used = True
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
            args = [_make_up(m, op, arg.type, rng) for arg in region.first_block.args]
            yielded += (_observe(m, value) for value in m.run_ssacfg_region(region, args))
    return yielded


def _fixed_function(op: Operation, effects: Sequence[Collection[MemoryEffectKind]]) -> Kernel:
    """The kernel of an op whose results, and written buffers, depend only on what it reads."""
    key = token(op.name, op_text(op), *(str(scalar_type_of(v.type)) for v in op.operands))

    def run(m: Machine, *args: Any) -> list[Any]:
        m.uninterpreted.add(op.name)
        inputs = [
            token(str(arg.sizes))
            if isinstance(arg, Buffer) and _READ not in kinds
            else _observe(m, arg)
            for arg, kinds in zip(args, effects, strict=True)
        ]
        inputs += _variables(m, _handles(op, args)).values()
        if op.regions:
            inputs += _run_regions(m, op, m.random(key))
        m.spend_elements(sum(value.data.nbytes for value in inputs))
        rng = m.random(key, *inputs)
        for operand, arg, kinds in zip(op.operands, args, effects, strict=True):
            if isinstance(arg, Buffer) and _WRITE in kinds:
                arbitrary = draw(arg.element, arg.sizes, rng, m.env.unknown_ranges)
                arg.write(m.guess(op, operand.type, arbitrary))
        freed = [arg for arg, kinds in zip(args, effects, strict=True) if _FREE in kinds]
        for buffer in dict.fromkeys(freed):
            m.free(buffer)
        return _as_guesses(m, op, [_make_up(m, op, result.type, rng) for result in op.results])

    return run


def as_function(op: Operation) -> Kernel:
    """Treat `op`, which has no effects, as if it had no kernel."""
    return _fixed_function(op, [()] * len(op.operands))


def call_external(
    m: Machine, user: Operation, function: Operation, args: Sequence[Any]
) -> tuple[Any, ...]:
    """Run the call `user` of a `function` that has no body."""
    name = f"@{m.program.names.get(id(function), get(function, 'sym_name'))}"
    accesses = argument_attributes(function, "bufferization.access")
    read_only = [i for i, access in accesses.items() if str(access) == '"read"']
    return _visible_effect(m, user, name, "", args, is_printing_function(function), read_only)


def is_printing_function(function: Operation) -> bool:
    return bool(_PRINTS.fullmatch(f"@{get(function, 'sym_name')}"))


def _still_captured(m: Machine) -> tuple[tuple[int, int], ...]:
    """The captured buffers that the next effect uses. It never uses one that BEFORE has freed."""
    if m.reference_trace is not None:
        position = len(m.trace)
        return m.reference_trace[position].captured if position < len(m.reference_trace) else ()
    alive = [key for key, buffer in m.captured.items() if buffer.allocation.alive]
    return tuple(alive[-_MAX_CAPTURED:])


def _reachable_globals(m: Machine, op: Operation) -> list[str]:
    """The globals that `op` may change: the public ones, and those that it names."""
    mutable = m.program.mutable_globals
    named = m.program.named_by(op) if mutable else ()
    return [name for name, symbol in mutable.items() if is_public(symbol) or symbol in named]


def _visible_effect(
    m: Machine,
    op: Operation,
    name: str,
    attributes: str,
    args: Sequence[Any],
    is_print: bool,
    read_only: Collection[int] = (),
) -> tuple[Any, ...]:
    """Put an effect on the trace, and return its results. A print only reads its operands."""
    m.uninterpreted.add(name)

    # Find what the effect can read, and which of that it can write.
    resources = _handles(op, args)
    readable = {f"operand {i}": arg for i, arg in enumerate(args)} | _variables(m, resources)
    buffers = {i: arg for i, arg in enumerate(args) if isinstance(arg, Buffer)}
    passed = {i: buffer for i, buffer in buffers.items() if not (is_print or i in read_only)}
    writable = {f"operand {i}": buffer for i, buffer in passed.items()}
    symbols = [] if is_print else _reachable_globals(m, op)
    m.depends_on_env |= bool(passed or symbols or resources)
    captured: tuple[tuple[int, int], ...] = ()
    if m.env.is_adversarial and not is_print:
        captured = _still_captured(m)
        m.captured = {key: m.captured[key] for key in captured if key in m.captured}
        for (event, i), buffer in m.captured.items():
            writable[f"the buffer kept from operand {i} of effect {event + 1}"] = buffer
        m.captured |= {(len(m.trace), i): buffer for i, buffer in passed.items()}
        handles = list(resources.values())
        for symbol in symbols:
            if symbol in m.program.globals:
                writable[f"global @{symbol}"] = m.global_buffer(symbol)
            else:
                handles.append(global_key(symbol))
        for handle in handles:
            m.variables.pop(handle, None)
            m.overwritten[handle] += 1

    values = {what: _observe(m, value) for what, value in (readable | writable).items()}
    constant = frozenset(what for what, each in writable.items() if not each.allocation.writable)
    may_be_pure = name == op.name and _may_be_pure(op)
    m.record(Event(op, name, attributes, values, constant, captured, not is_print, may_be_pure))
    if not (op.results or op.regions or (m.env.is_adversarial and writable)):
        return ()

    # Make up its results and its writes.
    m.occurrences[name] += 1
    rng = m.random(name, m.occurrences[name])
    results = [_make_up(m, op, result.type, rng) for result in op.results]
    if op.regions:
        values = {f"yielded value {i}": each for i, each in enumerate(_run_regions(m, op, rng))}
        m.record(Event(op, f"the end of {name}", "", values, may_be_pure=may_be_pure))
    if m.env.is_adversarial:
        for buffer in writable.values():
            arbitrary = draw(buffer.element, buffer.sizes, rng, _OVERWRITE_RANGES)
            if buffer.allocation.writable and buffer.element.kind != "buffer":
                buffer.write(arbitrary)
        for at, result in enumerate(op.results):  # It may return a buffer that it was given.
            alike = [i for i in passed if op.operands[i - len(args)].type == result.type]
            if alike and rng.random() < 0.5:
                results[at] = passed[alike[0]]
    return tuple(results)
