"""The size of a model's arena in tflite-micro, as it is and with the best plan that we find."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp

from xdsl_kernelgen.diagnostics import KernelgenError
from xdsl_kernelgen.formats.tflite import arena, micro_model, require_extra
from xdsl_kernelgen.formats.tflite.arena import TensorOffsets
from xdsl_kernelgen.ir.locations import name_of
from xdsl_kernelgen.ir.module import is_model
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.transforms.utils import packing
from xdsl_kernelgen.transforms.utils.packing import Span
from xdsl_kernelgen.transforms.utils.refusal import Refusal


def is_tflite(module: ModuleOp) -> bool:
    """Whether it is a model, or text that may become one."""
    return is_model(module) or any(name_of(op).startswith("tfl.") for op in walk(module))


class Placement(NamedTuple):
    """Where the runtime puts each buffer of the head, given `plan`."""

    plan: TensorOffsets
    offsets: list[int]
    head: int
    arena: int
    """The least bytes with which the interpreter loads and runs the model."""


class MicroArena:
    """The arena of `module` as it is now. Raises `Refusal` if that cannot be worked out."""

    def __init__(self, module: ModuleOp) -> None:
        require_extra()  # Its absence is an error, and no fact about the model.
        try:
            self.model = micro_model(module)
        except KernelgenError as error:
            raise Refusal(error.message, error.op) from None
        # Of two buffers of one size, the runtime places the later one first.
        self._module, self._buffers = module, self.model.buffers[::-1]
        self.spans = [Span(*each[:3], arena.ALIGNMENT) for each in self._buffers]
        self.unplanned = self._placement({})
        plan = arena.verified_offsets(self._buffers, module.attributes.get(arena.PLAN))
        self.current = self._placement(plan) if plan else self.unplanned
        self.has_wrong_plan = arena.PLAN in module.attributes and not plan

        self._in_place = self._largest_in_place()
        self.tight_spans = [*self.spans]
        """The same, but a result that overwrites its input starts after its operator."""
        self.in_place_point: int | None = None
        if self._in_place:
            result = self._in_place[1]
            self.in_place_point = self._buffers[result].start
            self.tight_spans[result] = self.spans[result]._replace(start=self.in_place_point + 1)

    def _largest_in_place(self) -> tuple[int, int] | None:
        """The numbers of an input's span and a result's. One such pair can share the offset 0."""
        numbers = {each.tensor: n for n, each in enumerate(self._buffers)}
        pairs = [
            (numbers[each.overwrites], n)
            for n, each in enumerate(self._buffers)
            if each.overwrites is not None
        ]
        return max(pairs, key=lambda pair: self.spans[pair[0]].size, default=None)

    def _placement(self, plan: TensorOffsets) -> Placement:
        tensors = enumerate(each.tensor for each in self._buffers)
        given = {n: plan[tensor] for n, tensor in tensors if tensor is not None and tensor in plan}
        offsets = _largest_first(self.spans, given)
        head = packing.height(self.spans, offsets)
        if head > arena.MAX_BYTES:
            raise Refusal("its activations are too large for tflite-micro")
        return Placement(plan, offsets, head, max(head, self.model.loading) + self.model.tail)

    def _planned(self, offsets: Sequence[int]) -> Placement:
        """The buffers that stay with the runtime were packed too, so it finds gaps for them."""
        pairs = zip(self._buffers, offsets, strict=True)
        return self._placement({each.tensor: at for each, at in pairs if each.tensor is not None})

    @cached_property
    def best(self) -> Placement:
        """It has a new plan only if that is better than the old one, and than the runtime's own."""
        if self.model.unknown_kernel is not None:
            return self.current  # Its scratch buffers might find no gap in a plan.
        best = min(self.current, self.unplanned, key=_head)
        if best.head > packing.peak(self.spans):
            best = min(best, self._planned(packing.pack(self.spans)), key=_head)
        if self._in_place and packing.peak(self.tight_spans) < packing.peak(self.spans):
            greedy = _largest_first(self.tight_spans, dict.fromkeys(self._in_place, 0))
            offsets = packing.improved(self.tight_spans, greedy, self._in_place)
            best = min(best, self._planned(offsets), key=_head)
        return best

    def notes(self) -> list[str]:
        """What a user must know to read the figures."""
        if self.model.unknown_kernel is None:
            return []
        return [f"the arena needs more, for the custom operator '{self.model.unknown_kernel}'"]

    def adopt(self, placement: Placement) -> None:
        """Give the module the plan of `placement`, or no plan if that has none."""
        if not placement.plan:
            self._module.attributes.pop(arena.PLAN, None)
            return
        attribute = arena.plan_attribute(self._buffers, placement.plan)
        if not arena.verified_offsets(self._buffers, attribute):
            raise KernelgenError("internal error: two live tensors overlap in the arena's plan")
        self._module.attributes[arena.PLAN] = attribute


def _head(placement: Placement) -> int:
    return placement.head


def _largest_first(spans: Sequence[Span], given: Mapping[int, int]) -> list[int]:
    """As the runtime's planner packs."""
    if (offsets := packing.largest_first(spans, given)) is None:
        raise Refusal("too many of its tensors are live at once")
    return offsets
