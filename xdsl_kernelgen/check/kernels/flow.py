"""IREE at the flow level: dispatches, tensor ops, and the `hal` and `util` ops around them."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Operation, Region

from xdsl_kernelgen.check.executor import symbols
from xdsl_kernelgen.check.executor.attributes import get, mixed, optional, required, segments
from xdsl_kernelgen.check.executor.elements import element_of
from xdsl_kernelgen.check.executor.errors import RuntimeFault, Trap
from xdsl_kernelgen.check.executor.machine import Event, Machine
from xdsl_kernelgen.check.executor.memory import Buffer, row_major
from xdsl_kernelgen.check.executor.program import Program, has_body
from xdsl_kernelgen.check.executor.sampling import draw
from xdsl_kernelgen.check.executor.shapes import DYNAMIC, check_size, ranked_shape, shape_of
from xdsl_kernelgen.check.executor.values import Tensor, index, ints
from xdsl_kernelgen.check.kernels import unknown
from xdsl_kernelgen.check.kernels.memref import dim, slicer
from xdsl_kernelgen.check.kernels.registry import Kernel, NoKernel, kernel, simple_kernel
from xdsl_kernelgen.check.kernels.tensor import extract, insert, insert_element, reshape
from xdsl_kernelgen.ir.walk import walk

_PER_WORKGROUP = re.compile(r"\.workgroup\.(id|count|size)$")


def _groups(op: Operation) -> list[slice]:
    """The operand groups. An op from an IREE too early to have them is treated as unknown."""
    if optional(op, "operandSegmentSizes") is None:
        raise NoKernel
    return segments(op)


@kernel("hal.tensor.import")
def _import(op: Operation) -> Kernel:
    shape, dims = ranked_shape(op.results[0].type), _groups(op)[1]
    element, as_unknown = element_of(op.results[0].type), unknown.as_function(op)

    def run(m: Machine, *args: Tensor) -> Any:
        if args[0].data.dtype != element.dtype:
            return as_unknown(m, *args)
        return (reshape(args[0], mixed(shape, args[dims])),)

    return run


@kernel("hal.buffer_view.dim")
def _dim(op: Operation) -> Kernel:
    axis = index(get(op, "index"))
    return lambda m, view: dim(op, m, view, axis)


@kernel("flow.tensor.reshape")
def _reshape(op: Operation) -> Kernel:
    shape, dims = ranked_shape(op.results[0].type), _groups(op)[2]
    return lambda m, *args: (reshape(args[0], mixed(shape, args[dims])),)


@kernel("flow.tensor.bitcast")
def _bitcast(op: Operation) -> Kernel:
    source, result = element_of(op.operands[0].type), element_of(op.results[0].type)
    shape, dims = ranked_shape(op.results[0].type), _groups(op)[2]
    if any(not e.is_number or e.bits != 8 * e.storage.itemsize for e in (source, result)):
        raise NoKernel

    def run(m: Machine, *args: Tensor) -> tuple[Tensor]:
        sizes = check_size(mixed(shape, args[dims]))
        if math.prod(sizes) * result.bits != args[0].data.size * source.bits:
            raise RuntimeFault("a bitcast changes the number of bits")
        return (replace(Buffer.holding(args[0], source), element=result).reshaped(sizes).read(),)

    return run


@kernel("flow.tensor.load")
def _load(op: Operation) -> Kernel:
    first = len(op.operands) - len(ranked_shape(op.operands[0].type))
    return lambda m, *args: (extract(args[0], args[first:]),)


@kernel("flow.tensor.store")
def _store(op: Operation) -> Kernel:
    first = len(op.operands) - len(ranked_shape(op.operands[1].type))
    return lambda m, *args: (insert_element(args[0], args[1], args[first:]),)


def _part(whole: Tensor, starts: Sequence[Tensor], sizes: list[int]) -> tuple[slice, ...]:
    """The part of `whole` that a slice or an update reaches, which must be in bounds."""
    firsts = ints(starts)
    axes = list(zip(firsts, sizes, whole.shape, strict=True))
    if not all(0 <= start <= start + size <= limit for start, size, limit in axes):
        raise Trap(f"a slice of sizes {sizes} at {firsts} is out of bounds of {list(whole.shape)}")
    return tuple(slice(start, start + size) for start, size, _ in axes)


@kernel("flow.tensor.slice")
def _slice(op: Operation) -> Kernel:
    _, _, starts, lengths, _ = _groups(op)

    def run(m: Machine, *args: Tensor) -> tuple[Tensor]:
        where = _part(args[0], args[starts], ints(args[lengths]))
        return (args[0].rearranged(lambda data: data[where]),)

    return run


@kernel("flow.tensor.update")
def _update(op: Operation) -> Kernel:
    _, _, starts, update, _ = _groups(op)

    def run(m: Machine, *args: Tensor) -> tuple[Tensor]:
        (patch,) = args[update]
        return (insert(patch, args[0], _part(args[0], args[starts], list(patch.shape))),)

    return run


def _binding_slicer(op: Operation, binding: int, tensor: Attribute) -> Callable[..., Buffer]:
    """A function from the operands of a dispatch's load or store to the slice that it accesses.

    A dispatch sees its operand `binding` as bytes, and states the shape and element type itself.
    """
    take, dims, element = slicer(op, tensor), segments(op)[binding + 1], element_of(tensor)
    stated = re.findall(r"tensor<((?:(?:\d+|\?)x)*)", str(op.operand_types[binding]))[-1]
    shape = [DYNAMIC if size == "?" else int(size) for size in stated.split("x")[:-1]]

    def sliced(*args: Any) -> Buffer:
        sizes = check_size(mixed(shape, args[dims]))
        return take(replace(args[binding], element=element).reshaped(sizes), args)

    return sliced


@kernel("iree_tensor_ext.dispatch.tensor.load", "flow.dispatch.tensor.load")
def _dispatch_load(op: Operation) -> Kernel:
    sliced = _binding_slicer(op, 0, op.results[0].type)
    return lambda m, *args: (sliced(*args).read(),)


@kernel("iree_tensor_ext.dispatch.tensor.store", "flow.dispatch.tensor.store")
def _dispatch_store(op: Operation) -> Kernel:
    sliced = _binding_slicer(op, 1, op.operands[0].type)
    return lambda m, *args: sliced(*args).assign(args[0])


def _exported(program: Program, op: Operation) -> Region | None:
    """The body of the function that a `flow.dispatch` starts, if the module holds it."""
    points = optional(op, "entry_points")
    reference = required(op, "entry_point") if points is None else get(op, "entry_points")[0]
    export = program.lookup(op, reference)
    if export is None or (executable := export.parent_op()) is None:
        return None
    for module in executable.regions[0].ops:
        if module.name == "builtin.module":
            name = required(export, "function_ref").root_reference.data
            function = program.members(module).get(name)
            return function.regions[0] if function and has_body(function) else None
    return None


@kernel("flow.dispatch", "flow.dispatch.workgroups")
def _dispatch(op: Operation) -> Kernel:
    _, arguments, _, result_dims = _groups(op)
    types = [operand.type for operand in op.operands[arguments]]
    tied = get(op, "tied_operands", []) or [-1] * len(op.results)
    untied = [operand for operand in tied if operand < 0]
    key = cache(lambda: symbols.structure_digest(walk(op)))

    @cache
    def body_in(program: Program) -> Region | None:
        """None for a stub, and for a body that asks which workgroup of the grid it is."""
        body = op.regions[0] if op.regions else _exported(program, op)
        if body is None or len(body.blocks[0].args) != len(types) + len(untied):
            return None
        return None if any(_PER_WORKGROUP.search(inner.name) for inner in body.walk()) else body

    def run(m: Machine, *args: Tensor) -> list[Tensor]:
        dims = iter(args[result_dims])
        shapes = [mixed(ranked_shape(result.type), dims) for result in op.results]
        elements = [element_of(result.type) for result in op.results]
        body = body_in(m.program)
        if body is None:
            m.uninterpreted.add(op.name)
            rng = m.random(key(), *args)
            return [
                m.guess(op, result.type, draw(element, shape, rng, m.env.unknown_ranges))
                for result, element, shape in zip(op.results, elements, shapes, strict=True)
            ]
        bindings: list[Any] = [
            Buffer.holding(value, element_of(type_)) if isinstance(type_, TensorType) else value
            for value, type_ in zip(args[arguments], types, strict=True)
        ]
        outputs = []
        for element, shape, operand in zip(elements, shapes, tied, strict=True):
            if operand < 0:
                bindings.append(Buffer.scratch(element, shape))
            memory = bindings[operand].allocation
            outputs.append(Buffer(memory, element, check_size(shape), row_major(shape)))
        try:
            m.enter(body, bindings)
        except RuntimeFault as fault:
            raise Trap(str(fault)) from None
        return [output.read() for output in outputs]

    return run


def _global(m: Machine, op: Operation) -> tuple[Operation, int]:
    symbol = m.symbol(op, required(op, "global"))
    name = m.program.names[id(symbol)]
    key = symbols.global_key(name)
    m.variable_names[key] = f"global @{name}"
    return symbol, key


@simple_kernel("util.global.load")
def _global_load(op: Operation, m: Machine) -> tuple[Any]:
    symbol, key = _global(m, op)
    if key in m.variables:
        return (m.variables[key],)
    type_, initial = op.results[0].type, optional(symbol, "initial_value")
    is_shared = symbols.is_public(symbol) and symbols.is_mutable_global(symbol)
    m.depends_on_env |= is_shared
    if m.overwritten[key] or (is_shared and m.env.is_adversarial):
        return (m.arbitrary(type_, key, m.overwritten[key]),)
    if initial is not None:
        return (m.literal(symbol, initial, getattr(initial, "type", type_)),)
    sizes = [max(size, 0) for size in shape_of(type_) or ()]
    return (Tensor(np.zeros(check_size(sizes), element_of(type_).dtype)),)


@simple_kernel("util.global.store")
def _global_store(op: Operation, m: Machine, value: Tensor) -> None:
    symbol, key = _global(m, op)
    m.variables[key] = value
    if m.program.is_visible(symbol):
        m.record(Event(op, f"a write to {m.variable_names[key]}", "", {"the value": value}))
    else:
        m.private.add(key)
