"""Which op may free which buffer, in code such as MLIR's deallocation pipeline writes.

    %last, %owns = scf.for iter_args(%old = %x, %owned = %false) {
      %new = memref.alloc()
      scf.if %owned { memref.dealloc %old }         This frees `%new`, and never `%x`.
      scf.yield %new, %true
    }

If all the buffers that a `memref.dealloc` may free go into arenas, that op can simply go.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from xdsl.dialects import memref
from xdsl.ir import Block, Operation, SSAValue, Use

from xdsl_kernelgen.analysis.buffers import Access, FunctionBuffers, Root, RootKind
from xdsl_kernelgen.analysis.effects import Purity, own_purity
from xdsl_kernelgen.analysis.regions import receivers_of, senders_to
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.opdefs.facts import constant_int
from xdsl_kernelgen.opdefs.traits.effects import Usage

TAKES_ADDRESS = memref.ExtractAlignedPointerAsIndexOp.name

_LOGIC = ("arith.andi", "arith.cmpi", "arith.ori", "arith.xori", "memref.cast")
_MAX_STEPS = 64
"""How many pairs of a buffer and its flag are followed for one deallocation."""


class Frees:
    """The frees of one function."""

    def __init__(self, buffers: FunctionBuffers) -> None:
        self._buffers = buffers
        self.roots_of: dict[Operation, list[Root]] = {}
        """For each op that may free something, what it may free."""
        self._of_root: dict[Root, list[Operation]] = {}
        for access in buffers.flow.frees():
            for root in self._freed_by(access):
                self.roots_of.setdefault(access.op, []).append(root)
                self._of_root.setdefault(root, []).append(access.op)

    def of(self, root: Root) -> list[Operation]:
        """In order."""
        return self._of_root.get(root, [])

    def _freed_by(self, access: Access) -> Iterable[Root]:
        """Freeing a global or an `alloca` is undefined, so a valid program never does."""
        roots, flag = access.roots, _condition_of(access.op.parent)
        if access.buffer is not None and flag is not None:
            roots = self._roots_if(access.buffer, flag) or roots
        on_heap = (r for r in roots if not isinstance(r.op, memref.AllocaOp | memref.GlobalOp))
        return dict.fromkeys(on_heap)

    def _roots_if(self, buffer: SSAValue, flag: SSAValue) -> list[Root]:
        """The roots that `buffer` may have where `flag` is true. The two are passed on together."""
        pairs = [(buffer, flag)]
        roots: list[Root] = []
        for buffer, flag in pairs:
            if len(pairs) > _MAX_STEPS:
                return []
            base = self._buffers.views.base(buffer)
            flag = next((each for each in _conjuncts(flag) if each.owner is base.owner), flag)
            if flag.owner is base.owner:
                senders = zip(senders_to(base), senders_to(flag), strict=False)
                sent = [(value, its_flag) for (_, value), (_, its_flag) in senders]
                if sent:
                    pairs += (pair for pair in sent if pair not in pairs)
                    continue
            if constant_int(flag) != 0:
                roots += self._buffers.roots_of(buffer)
        return roots

    @cached_property
    def decided_by_addresses(self) -> list[Operation] | None:
        """The frees that depend on the addresses of allocations. `None` if anything else does.

        The pipeline compares addresses to free each buffer once, also through tables that it passes
        to a helper function. Buffers in an arena may have equal addresses.
        """
        flow = self._buffers.flow
        takers = (op for op in self._buffers.order.ops if op.name == TAKES_ADDRESS)
        pending: list[SSAValue] = [
            op.results[0]
            for op in takers
            if any(root.kind is RootKind.TEMPORARY for root in flow.roots_of(op.operands[0]))
        ]
        seen, frees = set(pending), list[Operation]()
        for value in pending:
            for use in value.uses:
                if use.index == 0 and (decided := _frees_under(use.operation)) is not None:
                    frees += (op for op in decided if op in self.roots_of)
                elif (influenced := self._influenced_by(use)) is None:
                    return None
                else:
                    pending += (each for each in influenced if each not in seen)
                    seen.update(influenced)
        return frees

    def _influenced_by(self, use: Use) -> Sequence[SSAValue] | None:
        """The values and tables that depend on an operand. `None` if an effect may."""
        op = use.operation
        if op.name in _LOGIC or (op.name == "memref.load" and use.index == 0):
            return op.results
        if op.name in ("memref.dealloc", "memref.dim") and use.index == 0:
            return ()
        if op.name == "memref.store" and use.index < 2:
            return self._tables([op.operands[1]]) if use.index == 0 else ()
        if (summary := self._buffers.flow.summary_of(op)) is not None:
            # Once its loops are branches, only its name shows that the pipeline's helper ends.
            may_stop = summary.is_guard and str(op.properties["callee"]) != "@dealloc_helper"
            has_effects = may_stop or summary.prints or summary.frees or summary.elsewhere
            if has_effects or summary.globals or op.results:
                return None
            written = (i for i, usage in summary.arguments.items() if Usage.WRITES in usage)
            return self._tables([op.operands[i] for i in written])
        return receivers_of(use) or None

    def _tables(self, written: Sequence[SSAValue]) -> list[SSAValue] | None:
        roots = [root for buffer in written for root in self._buffers.roots_of(buffer)]
        if not all(root.is_private and not root.is_forwarded for root in roots):
            return None
        return [root.op.results[0] for root in roots if root.op is not None]


def _conjuncts(flag: SSAValue) -> Iterator[SSAValue]:
    """Values that are true if `flag` is."""
    yield flag
    if isinstance(flag.owner, Operation) and flag.owner.name == "arith.andi":
        yield from flag.owner.operands


def _condition_of(block: Block | None) -> SSAValue | None:
    """A value that is true whenever `block` runs."""
    assert block is not None
    around, branches = block.parent_op(), [*block.uses]
    if around is not None and around.name == "scf.if":
        return around.operands[0] if block.parent is around.regions[0] else None
    if len(branches) != 1 or branches[0].index:
        return None
    branch: Operation = branches[0].operation
    return branch.operands[0] if branch.name == "cf.cond_br" else None


def _frees_under(op: Operation) -> list[Operation] | None:
    """What an `scf.if` or a `cf.cond_br` decides to run, if that does nothing but free buffers."""
    if op.name == "scf.if" and not op.results:
        inside = [each for each in walk(op) if each is not op and each.next_op is not None]
    elif op.name == "cf.cond_br" and len(op.operands) == 1:
        then, after = op.successors
        *inside, end = then.ops
        if end.name != "cf.br" or end.successors[0] is not after:
            return None
    else:
        return None
    is_harmless = all(isinstance(each, memref.DeallocOp) or is_pure(each) for each in inside)
    return inside if is_harmless else None


def is_pure(op: Operation) -> bool:
    return not op.regions and own_purity(op) is Purity.PURE
