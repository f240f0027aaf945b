"""To the rules, a loop nest that only copies or fills is one op.

    affine.for %i = 0 to 16 {
      %x = affine.load %a[%i]           <=>         memref.copy %a, %b
      affine.store %x, %b[%i]
    }

That op stands in while they run. If it is left, or has been repeated on another buffer, the nest
comes back. Where the nest does not fit the new buffer, plain loops of scalars take its place.
"""

from collections.abc import Iterator, Mapping, Sequence

from xdsl.dialects import arith, memref, scf
from xdsl.dialects.builtin import IntegerAttr, MemRefType
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_kernelgen.analysis.buffers import FunctionBuffers, RootKind
from xdsl_kernelgen.analysis.buffers.nests import Nest, nest_around
from xdsl_kernelgen.analysis.buffers.ops import takes_any_layout
from xdsl_kernelgen.analysis.order import Order
from xdsl_kernelgen.ir.attributes import INDEX, element_type, is_buffer
from xdsl_kernelgen.ir.edits import build, copy_constant, insert_like, replace_operands
from xdsl_kernelgen.ir.walk import Captures, walk
from xdsl_kernelgen.opdefs.facts import is_constant
from xdsl_kernelgen.standard.linalg import build_fill


class Nests:
    """The nests of a module that copy or fill, while ops stand in for them."""

    def __init__(self) -> None:
        self._of_op: dict[Operation, _ParkedNest] = {}
        self._functions: dict[Operation, None] = {}

    def replace(self, nest: Nest, function: Operation) -> Operation:
        """Returns the op that stands in."""
        parked = _ParkedNest(nest)
        self._of_op[parked.stand_in] = parked
        self._functions[function] = None
        return parked.stand_in

    def repeated(self, new: Operation, old: Operation | None) -> None:
        """`new` does to other buffers what `old` did."""
        if old in self._of_op and new.name == old.name:
            self._of_op[new] = self._of_op[old]

    def as_written(self, op: Operation | None) -> Operation | None:
        return self._of_op[op].nest if op in self._of_op else op

    def restore(self) -> None:
        for function in self._functions:
            order = Order(function)
            ops = [op for op in order.ops if op in self._of_op]
            # The nest itself goes back last, since the others are cloned from it.
            for op in sorted(ops, key=lambda op: op is self._of_op[op].stand_in):
                self._of_op[op].put_in_place_of(op, order)
        for parked in self._of_op.values():
            parked.erase_unused_constant()


def nests_in(buffers: FunctionBuffers) -> Iterator[Nest]:
    """Unlike `memref.copy`, a nest may copy between buffers that overlap. Those are left out."""
    for write in buffers.flow.all_accesses():
        if (nest := nest_around(write, buffers)) is None:
            continue
        captured = {value for value in Captures().of(nest.op) if is_buffer(value)}
        if not captured <= {nest.source, nest.target}:
            continue
        if not nest.is_copy or _are_apart(nest, buffers):
            yield nest


def _are_apart(copy: Nest, buffers: FunctionBuffers) -> bool:
    assert isinstance(copy.source, SSAValue)
    first, second = buffers.roots_of(copy.source), buffers.roots_of(copy.target)
    if not set(first).isdisjoint(second) or not buffers.views.is_injective(copy.target):
        return False
    if any(root.kind is RootKind.UNKNOWN for root in (*first, *second)):
        return False
    return any(all(root.is_local or root.is_constant for root in each) for each in (first, second))


class _ParkedNest:
    """A nest outside the module. Placeholders take the place of the values that it captures."""

    def __init__(self, nest: Nest) -> None:
        self.nest, source = nest.op, nest.source
        self._constant: Operation | None = None
        if isinstance(source, Attribute):
            scalar = element_type(nest.target.type)
            self._constant = build(arith.ConstantOp, [], [scalar], {"value": source})
            source = self._constant.results[0]
        if is_buffer(source):
            self.stand_in: Operation = build(memref.CopyOp, [source, nest.target])
        else:
            self.stand_in = build_fill(source, nest.target)
        self._operands = source, nest.target
        captured = dict.fromkeys([*nest.op.operands, *Captures().of(nest.op)])
        placeholders = Block(arg_types=[value.type for value in captured]).args
        self._placeholders: dict[SSAValue, SSAValue] = dict(
            zip(captured, placeholders, strict=True)
        )
        ops = [*filter(None, [self._constant]), self.stand_in]
        insert_like(ops, InsertPoint.before(nest.op), nest.op)
        nest.op.detach()
        _replace_in(nest.op, self._placeholders)

    def put_in_place_of(self, op: Operation, order: Order) -> None:
        values = dict(zip(self._operands, op.operands, strict=True))
        others = [value for value in self._placeholders if value not in values]
        late = [value for value in others if not _is_available(value, op, order)]
        fits = all(self._can_take(old, new) for old, new in values.items())
        if fits and all(isinstance(each, OpResult) and is_constant(each.op) for each in late):
            constants = [copy_constant(each.op) for each in late if isinstance(each, OpResult)]
            values.update((old, new.results[0]) for old, new in zip(late, constants, strict=True))
            nest = self.nest if op is self.stand_in else _exact_clone(self.nest)
            _replace_in(nest, {at: values.get(v, v) for v, at in self._placeholders.items()})
            insert_like([*constants, nest], InsertPoint.before(op), op)
        else:
            insert_like(_scalar_loops(*op.operands), InsertPoint.before(op), op)
        Rewriter.erase_op(op)

    def _can_take(self, old: SSAValue, new: SSAValue) -> bool:
        if old.type == new.type:
            return True
        if not isinstance(old.type, MemRefType) or not isinstance(new.type, MemRefType):
            return False
        users = (use.operation for use in self._placeholders[old].uses)
        return old.type.shape == new.type.shape and all(map(takes_any_layout, users))

    def erase_unused_constant(self) -> None:
        constant = self._constant
        if constant is not None and constant.parent and constant.results[0].first_use is None:
            Rewriter.erase_op(constant)


def _replace_in(nest: Operation, replacements: Mapping[SSAValue, SSAValue]) -> None:
    for op in walk(nest):
        replace_operands(op, replacements)


def _is_available(value: SSAValue, op: Operation, order: Order) -> bool:
    """A rule may have moved `op` above the definition of `value`, or have erased that."""
    if not isinstance(value, OpResult):
        return True
    return value.op in order.start and order.dominates(value.op, op)


def _exact_clone(nest: Operation) -> Operation:
    clone = nest.clone()
    for new, old in zip(walk(clone), walk(nest), strict=True):
        new.properties, new.location = dict(old.properties), old.location
    return clone


def _scalar_loops(source: SSAValue, target: SSAValue) -> Sequence[Operation]:
    """`source` is a buffer to copy, or a scalar to fill with."""
    assert isinstance(target.type, MemRefType)
    rank = target.type.get_num_dims()
    numbers = [arith.ConstantOp(IntegerAttr(n, INDEX)) for n in range(max(rank, 2))]
    sizes = [build(memref.DimOp, [target, numbers[axis].result], [INDEX]) for axis in range(rank)]
    bodies = [Block(arg_types=[INDEX]) for _ in range(rank)]
    indices = [body.args[0] for body in bodies]
    ops: list[Operation] = []
    if is_buffer(source):
        ops.append(build(memref.LoadOp, [source, *indices], [target.type.element_type]))
        source = ops[0].results[0]
    ops.append(build(memref.StoreOp, [source, target, *indices]))
    for size, body in reversed([*zip(sizes, bodies, strict=True)]):
        body.add_ops([*ops, scf.YieldOp()])
        ops = [scf.ForOp(numbers[0], size, numbers[1], [], Region(body))]
    return [*numbers, *sizes, *ops]
