"""Recognises a loop nest that only copies one buffer to another, or fills one with one value.

    affine.for %i = 0 to 16 {                       scf.for %i = 0 to 16 step 4 {
      %x = affine.load %source[%i]                    vector.transfer_write %zeros, %target[%i]
      affine.store %x, %target[%i]                  }
    }

Either may be tiled, or be made of vectors.
"""

from itertools import islice
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, DenseIntOrFPElementsAttr, IndexType, IntegerType
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from xdsl_kernelgen.analysis.buffers.analysis import FunctionBuffers
from xdsl_kernelgen.analysis.buffers.model import Access
from xdsl_kernelgen.analysis.buffers.ops import fill_value, is_copy, keeps_shape
from xdsl_kernelgen.analysis.buffers.tiles import (
    SCALAR_ACCESSES,
    VECTOR_ACCESSES,
    with_its_mask,
)
from xdsl_kernelgen.analysis.buffers.views import MAX_VIEWS
from xdsl_kernelgen.analysis.effects import Kind, effects_of
from xdsl_kernelgen.analysis.regions import how_regions_run
from xdsl_kernelgen.ir.attributes import element_type, is_buffer
from xdsl_kernelgen.ir.elements import splat_element
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.opdefs.traits.buffers import Structured
from xdsl_kernelgen.opdefs.traits.regions import CountedLoop, ParallelLoop

_MAX_OPS = 64
"""In one such nest. The limit keeps the time linear."""
_ALWAYS_END = (CountedLoop, ParallelLoop, Structured)
_LOADS_AND_STORES = SCALAR_ACCESSES + VECTOR_ACCESSES


class Nest(NamedTuple):
    """A loop nest that sets all of `target`, and has no other effect."""

    op: Operation
    target: SSAValue
    source: SSAValue | Attribute
    """A buffer of the same shape, a scalar from outside the nest, or a constant."""

    @property
    def is_copy(self) -> bool:
        return isinstance(self.source, SSAValue) and is_buffer(self.source)


def nest_around(write: Access, buffers: FunctionBuffers) -> Nest | None:
    """The largest that has `write` in it."""
    if not write.writes or write.op.parent_op() is buffers.function:
        return None
    read = _copied_from(write, buffers)
    value = None if read else _filled_with(write)
    if read is None and value is None:
        return None
    found = None
    for target in _with_sources(write.buffer, buffers):
        op = buffers.footprints.overwriter(write, target)
        if op is None or op is with_its_mask(write.op) or (found and found.op is op):
            continue
        if _only_accesses_of(op, buffers) != [*filter(None, [read]), write]:
            break
        source = _source_buffer(read, write, target, op, buffers) if read else value
        if isinstance(source, SSAValue) and buffers.order.defines_within(op, source):
            source = _constant(source)
        if source is not None and not buffers.order.defines_within(op, target):
            found = Nest(op, target, source)
    return found


def all_fills(buffers: FunctionBuffers) -> dict[Operation, Access]:
    """The ops and the nests that only store one value, to whatever buffer, with their writes."""
    fills = {}
    for write in buffers.flow.all_accesses():
        if write.writes and _filled_with(write) is not None:
            nest = nest_around(write, buffers)
            fills[write.op if nest is None or nest.is_copy else nest.op] = write
    return fills


def first_uses_of_fills(buffers: FunctionBuffers) -> dict[Operation, Operation]:
    """For each fill of a whole temporary, a later op that it need only precede."""
    found = {}
    for fill, write in all_fills(buffers).items():
        is_whole = buffers.timeline.overwriter(write) is fill
        if is_whole and (use := _next_use(fill, write, buffers)) is not None:
            found[fill] = use
    return {fill: use for fill, use in found.items() if use not in found}


def _next_use(fill: Operation, write: Access, buffers: FunctionBuffers) -> Operation | None:
    root, order = write.roots[0], buffers.order
    following = buffers.timeline.next_access(root, order.end(fill))
    if following is None or not order.is_in(following.op, fill.parent):
        return None
    use = order.outermost(following.op, fill)
    is_seen_before = buffers.aliasing.is_reachable(root, order.start[use] - 1)
    return None if is_seen_before or root.freed_from < order.start[use] else use


def _copied_from(write: Access, buffers: FunctionBuffers) -> Access | None:
    """The read whose elements `write` stores, each at the place in its tile where it was."""
    op, accesses = write.op, buffers.flow.accesses
    if is_copy(op) and keeps_shape(op):
        return accesses[op][0]
    load = op.operands[0].owner if op.name in _LOADS_AND_STORES else None
    if not isinstance(load, Operation) or load.name not in _LOADS_AND_STORES:
        return None
    is_alike = load.properties.get("permutation_map") == op.properties.get("permutation_map")
    return accesses[load][0] if is_alike and load.parent is op.parent and load in accesses else None


def _filled_with(write: Access) -> SSAValue | Attribute | None:
    op = write.op
    if op.name not in _LOADS_AND_STORES:
        return fill_value(op)
    value = op.operands[0]
    if op.name in SCALAR_ACCESSES:
        return value if _is_number(value) else None
    if not isinstance(value, OpResult):
        return None
    if value.op.name == "vector.broadcast":
        scalar = value.op.operands[0]
        return scalar if _is_number(scalar) else None
    splat = _constant(value)
    return splat_element(splat) if isinstance(splat, DenseIntOrFPElementsAttr) else None


def _is_number(value: SSAValue) -> bool:
    return isinstance(value.type, AnyFloat | IndexType | IntegerType)


def _constant(value: SSAValue) -> Attribute | None:
    op = value.owner
    return op.properties.get("value") if isinstance(op, arith.ConstantOp) else None


def _source_buffer(
    read: Access, write: Access, target: SSAValue, nest: Operation, buffers: FunctionBuffers
) -> SSAValue | None:
    chain = _with_sources(read.buffer, buffers)
    source = next((each for each in chain if not buffers.order.defines_within(nest, each)), None)
    if source is None or element_type(source.type) != element_type(target.type):
        return None
    if not buffers.footprints.has_same_tile(read, source, write, target, nest):
        return None
    shapes = [buffers.sizes.shape_at(nest, each) for each in (source, target)]
    return source if shapes[0] is not None and shapes[0] == shapes[1] else None


def _with_sources(view: SSAValue | None, buffers: FunctionBuffers) -> list[SSAValue]:
    """`view`, what it is a view of, and so on."""
    chain: list[SSAValue] = []
    while view is not None and len(chain) < MAX_VIEWS:
        chain.append(view)
        view = buffers.views.source_of(view)
    return chain


def _only_accesses_of(nest: Operation, buffers: FunctionBuffers) -> list[Access] | None:
    """`None` unless `nest` is small, gives no result, always ends, and has no other effect."""
    inside = [*islice(walk(nest), _MAX_OPS + 1)]
    if nest.results or len(inside) > _MAX_OPS:
        return None
    for op in inside:
        effects = effects_of(op)
        if effects.kind not in (Kind.PURE, Kind.MAY_TRAP) or effects.calls:
            return None
        ends = op.name == "vector.mask" or isinstance(how_regions_run(op), _ALWAYS_END)
        if op.regions and not ends:
            return None
    return [access for op in inside for access in buffers.flow.accesses.get(op, ())]
