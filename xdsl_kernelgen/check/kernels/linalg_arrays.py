"""Running a structured op on whole arrays, with the same bits as its loop nest gives.

The loops that index the outputs are *lanes*, and run at once. The others are reductions, and run
in order. In `C[m, n] += A[m, k] * B[k, n]`, the lanes are `m` and `n`, and `k` is a reduction.
No sum is ever regrouped, so neither strides nor tiles can change a result.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import product
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.check.executor.attributes import flags
from xdsl_kernelgen.check.executor.elements import Array, element_of
from xdsl_kernelgen.check.executor.errors import Abort, RuntimeFault, Unsupported
from xdsl_kernelgen.check.executor.machine import ELEMENTS_PER_STEP, Machine
from xdsl_kernelgen.check.executor.memory import Buffer, linear_form, may_repeat, row_major
from xdsl_kernelgen.check.executor.program import Code
from xdsl_kernelgen.check.executor.shapes import SHAPED_TYPES, check_size
from xdsl_kernelgen.check.executor.symbols import structure_digest
from xdsl_kernelgen.check.executor.values import Tensor, digest
from xdsl_kernelgen.check.kernels.linalg_maps import Indexing, loops_in
from xdsl_kernelgen.check.kernels.registry import ELEMENTWISE

Box = tuple[slice, ...]
Sizes = tuple[int, ...]

_TILE = 1 << 17
"""The elements that are computed at a time, so that they stay in the processor's cache."""
_FEW_LANES = 64
_LONG_REDUCTION = 32
_COSTLY = 1 << 22
_FOLDS = {"arith.addf": np.add, "arith.addi": np.add, "arith.mulf": np.multiply}
_ALSO_ON_ARRAYS = """affine.apply cf.assert linalg.index linalg.yield memref.dim memref.load
    tensor.dim tensor.extract""".split()


def _takes_arrays(op: Operation) -> bool:
    values = (*op.results, *op.operands) if op.name in ELEMENTWISE else op.results
    is_scalar = all(
        not isinstance(v.type, SHAPED_TYPES) and element_of(v.type).is_number for v in values
    )
    return is_scalar and (op.name in ELEMENTWISE or op.name in _ALSO_ON_ARRAYS)


class _Fold(NamedTuple):
    """A body that ends in `total = total + term`, where `term` does not depend on `total`."""

    op: Operation
    term: SSAValue

    @staticmethod
    def of(total: SSAValue, end: Operation) -> _Fold | None:
        op, element = total.get_user_of_unique_use(), element_of(total.type)
        if op is None or op.name not in _FOLDS or list(end.operands) != list(op.results):
            return None
        is_native = element.bits == 8 * element.dtype.itemsize
        has_flags = flags(op, "fastmath") or flags(op, "overflowFlags")
        if not is_native or has_flags or not op.results[0].has_one_use():
            return None
        lhs, rhs = op.operands
        return _Fold(op, rhs if lhs is total else lhs)

    def apply(self, total: Tensor, terms: Tensor, iterations: int) -> Tensor:
        """Add in `terms`, which has one row for each iteration. This overwrites `total`."""
        function, data, shape = _FOLDS[self.op.name], total.data, (iterations, *total.shape)
        rows = terms.data if terms.shape == shape else np.broadcast_to(terms.data, shape)
        if data.size < _FEW_LANES:
            data = function.accumulate(np.concatenate([data[None], rows]), dtype=data.dtype)[-1]
        else:
            for row in rows:
                function(data, row, out=data)
        if terms.poison is None:
            return Tensor(data, total.poison)
        return Tensor(data, total.mask | np.broadcast_to(terms.poison, shape).any(0))


def _boxes(sizes: Sequence[int], limit: int) -> Iterator[Box]:
    """Cut a loop nest into boxes of at most `limit` points, keeping the row-major order."""
    cuts = []
    for size in reversed(sizes):
        step = max(1, min(size, limit))
        cuts.append([slice(at, min(at + step, size)) for at in range(0, size, step)])
        limit //= size
    return product(*reversed(cuts))


def _part(iterations: Box, tile: Box, data: Array) -> Array:
    """A contiguous copy of a box of `data`, with all the `iterations` along the first axis."""
    axes = zip(iterations + tile, data.shape, strict=True)
    data = data[(*[at if size > 1 else slice(None) for at, size in axes], ...)]
    lanes = data.shape[len(iterations) :]
    if iterations:
        data = np.broadcast_to(data, (*(at.stop - at.start for at in iterations), *lanes))
    return np.ascontiguousarray(data).reshape(-1, *lanes)


class ArrayAccess(NamedTuple):
    """An operand as an array with one axis for each loop. An unused loop has the size 1."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    indices: tuple[Array, ...] | None = None
    """In place of the strides, where the indexing map divides."""

    @staticmethod
    def of(indexing: Indexing, sizes: Sequence[int], counters: dict[int, Array]) -> ArrayAccess:
        used = loops_in(indexing)
        shape = tuple(at.size if loop in used else 1 for loop, at in counters.items())
        depth = max([*used, *counters], default=-1) + 1
        forms = [form for each in indexing if (form := linear_form(each, depth))]
        if len(forms) < len(indexing):
            point: list[Any] = [counters.get(loop, 0) for loop in range(depth)]
            return ArrayAccess(check_size(shape), (), 0, tuple(e.eval(point, ()) for e in indexing))
        # The indices are linear in the loops, so each loop has one stride through the operand.
        steps = list(zip(forms, row_major(sizes), strict=True))
        *strides, offset = (sum(form[i] * step for form, step in steps) for i in (*counters, -1))
        return ArrayAccess(shape, tuple(strides), offset)

    def view(self, data: Array) -> Array:
        if self.indices is not None:
            return np.broadcast_to(data[self.indices], self.shape)
        data, width = np.ascontiguousarray(data), data.dtype.itemsize
        strides = [stride * width for stride in self.strides]
        return np.ndarray(self.shape, data.dtype, data, self.offset * width, strides)


def counters_of(loops: Sequence[int], trips: Sequence[int]) -> dict[int, Array]:
    return dict(zip(loops, np.ix_(*(np.arange(trips[loop]) for loop in loops)), strict=True))


class _Plan(NamedTuple):
    """All that depends only on the sizes of the operands. The reductions' axes come first."""

    reductions: list[int]
    tiles: list[Box]
    depth: int
    counters: dict[int, Array]
    accesses: dict[int, ArrayAccess]


class ArrayNest:
    """Runs one structured op on whole arrays, where its maps and its body allow that."""

    def __init__(self, op: Operation, maps: Sequence[Indexing], outputs: range) -> None:
        self.block, self.maps, self.outputs = op.regions[0].block, maps, outputs
        self.read = [argument.index for argument in self.block.args if argument.first_use]
        shaped = [i for i in self.read if isinstance(op.operands[i].type, SHAPED_TYPES)]
        self.inputs = [i for i in shaped if i not in outputs]
        self.body = list(self.block.ops)
        own = {*self.block.args, *(result for each in self.body for result in each.results)}
        used = (value for each in self.body for value in each.operands)
        self.captured = [value for value in used if value not in own]
        self.has_index = any(each.name == "linalg.index" for each in self.body)
        self.fold = None
        if len(outputs) == 1 and outputs[0] in self.read:
            self.fold = _Fold.of(self.block.args[outputs[0]], self.body[-1])
        self._plan = lru_cache(4)(self._make_plan)

    def _make_plan(self, trips: Sizes, sizes: tuple[Sizes, ...]) -> _Plan | None:
        used_by = [loops_in(indexing) for indexing in self.maps]
        loops = [loop for loop, trip in enumerate(trips) if trip > 1]
        lanes = [loop for loop in loops if loop in used_by[self.outputs[0]]]
        reductions = [loop for loop in loops if loop not in lanes]
        # NumPy is quickest on long rows: join the lanes that the same inputs use, largest last.
        users = {lane: [lane in used_by[i] for i in self.inputs] for lane in lanes}
        joined = {a: math.prod(trips[b] for b in lanes if users[a] == users[b]) for a in lanes}
        lanes.sort(key=lambda lane: (joined[lane], users[lane]))
        counters, of_lanes = counters_of(reductions + lanes, trips), counters_of(lanes, trips)
        accesses = {i: ArrayAccess.of(self.maps[i], sizes[i], counters) for i in self.inputs}
        for i in self.outputs:
            access = accesses[i] = ArrayAccess.of(self.maps[i], sizes[i], of_lanes)
            is_by_lanes = used_by[i] & set(loops) == set(lanes) and access.indices is None
            if not is_by_lanes or may_repeat(access.shape, access.strides):
                return None
        tiles = list(_boxes([trips[lane] for lane in lanes], _TILE))
        plan = _Plan([trips[loop] for loop in reductions], tiles, len(trips), counters, accesses)
        return plan if all(map(_takes_arrays, self.body)) else None

    def run(self, m: Machine, operands: Sequence[Any], trips: Sequence[int], is_copy: bool) -> bool:
        """Run the op. If it must run one point at a time, change nothing and return False."""
        plan = self._plan(tuple(trips), tuple(getattr(each, "sizes", ()) for each in operands))
        targets = [operands[i] for i in self.outputs]
        loaded = [each for each in map(m.value_of, self.captured) if isinstance(each, Buffer)]
        if plan is None or any(each.overlaps(target) for each in loaded for target in targets):
            return False
        values = list(operands)
        for i in self.inputs:
            values[i] = operands[i].read()
        values[self.outputs.start :] = (target.peek() for target in targets)
        # The other program is likely to do the same costly reduction on the same numbers.
        key = None
        if math.prod(trips) >= _COSTLY and math.prod(plan.reductions) >= _LONG_REDUCTION:
            key = self._key(values, trips)
        if key in m.reduction_cache:
            m.spend_elements(math.prod(trips))
            results = m.reduction_cache[key]
        else:
            height = len(m.loops)
            try:
                results = self._compute(m, plan, values)
            except (Abort, RuntimeFault, Unsupported):
                # Only the loops can tell which iteration stops first.
                del m.loops[height:]
                return False
        if key is not None:
            m.reduction_cache[key] = results
        for target, result in zip(targets, results, strict=True):
            target.write(result, is_copy=is_copy)
        return True

    def _key(self, values: Sequence[Any], trips: Sequence[int]) -> int | None:
        """A hash of all that decides the results, or None if the body uses outside values."""
        if self.captured:
            return None
        used = (values[i] for i in sorted({*self.read, *self.outputs}))
        form = str([list(map(str, indexing)) for indexing in self.maps]), str(trips)
        types = [str(argument.type) for argument in self.block.args]
        wiring = [[getattr(v, "index", 0) for v in op.operands] for op in self.body]
        return digest(structure_digest(self.body), str(wiring), *types, *form, *used)

    def _compute(self, m: Machine, plan: _Plan, values: list[Any]) -> list[Tensor]:
        inputs = {i: values[i].rearranged(plan.accesses[i].view) for i in self.inputs}
        results = [
            (np.array(values[i].data), np.array(values[i].mask, order="C")) for i in self.outputs
        ]
        views = [
            (plan.accesses[i].view(data), plan.accesses[i].view(mask))
            for i, (data, mask) in zip(self.outputs, results, strict=True)
        ]
        for tile in plan.tiles:
            where = (*tile, ...)
            totals = [Tensor(data[where].copy(), mask[where].copy()) for data, mask in views]
            totals = self._reduce(m, plan, tile, list(values), inputs, totals)
            for (data, mask), total in zip(views, totals, strict=True):
                data[where], mask[where] = total.data, total.mask
        return [Tensor(*arrays) for arrays in results]

    def _reduce(
        self,
        m: Machine,
        plan: _Plan,
        tile: Box,
        values: list[Any],
        inputs: dict[int, Tensor],
        totals: list[Tensor],
    ) -> list[Tensor]:
        """Run all the iterations of the reductions on one tile of the outputs."""
        code, lanes = m.program.code(self.block), totals[0].data.size
        fold, at_once = self.fold if plan.reductions else None, 1
        if fold:  # Compute the terms of many iterations at once, and then add them in order.
            terms = tuple(each for each in code.instructions[:-1] if each.op is not fold.op)
            code, at_once = Code(code.arguments, terms), _TILE // lanes
        counters = plan.counters if self.has_index else {}
        for iterations in _boxes(plan.reductions, _LONG_REDUCTION * at_once):
            take = partial(_part, iterations, tile)
            count = math.prod(each.stop - each.start for each in iterations)
            parts = {i: value.rearranged(take) for i, value in inputs.items()}
            indices = {loop: take(counter) for loop, counter in counters.items()}
            m.spend_elements(max(count * lanes, count // at_once * ELEMENTS_PER_STEP))
            for start in range(0, count, at_once):
                now = itemgetter(slice(start, start + at_once))
                for i, part in parts.items():
                    values[i] = part.rearranged(now)
                values[self.outputs.start :] = totals
                m.loops.append([now(indices[x]) if x in indices else 0 for x in range(plan.depth)])
                end = m.run_code(code, values[: len(code.arguments)])
                m.loops.pop()
                if fold:
                    done = min(at_once, count - start)
                    totals = [fold.apply(totals[0], m.value_of(fold.term), done)]
                else:
                    totals = end.values
        return totals
