"""The buffer arguments of a proof. Their contents are terms, but their sizes must be numbers."""

from collections.abc import Iterator, Sequence

import numpy as np

from xdsl_kernelgen.check.executor.memory import Buffer, DeclaredLayout
from xdsl_kernelgen.check.executor.shapes import DYNAMIC
from xdsl_kernelgen.check.proof.contents import fill_with_names
from xdsl_kernelgen.check.proof.machine import ProofMachine
from xdsl_kernelgen.check.search.arguments import BufferArgument, Parameter, in_own_memory

_DYNAMIC_SIZES = ((2, 3, 0), (1, 1, 0), (0, 0, 0), (4, 4, 0), (3, 2, 2), (2, 35, 0), (35, 2, 0))
"""For each choice: the even and the odd `?` axes, and what they grow by with each argument.

The large ones make more than one tile, and a partial one, of the usual tile sizes.
"""


def choices_of_buffers(parameters: Sequence[Parameter]) -> Iterator[dict[int, BufferArgument]]:
    """Each choice of sizes, strides and offsets. A static function has only one."""
    seen = []
    for seed, (even, odd, growth) in enumerate(_DYNAMIC_SIZES):
        rng, buffers = np.random.default_rng(seed), {}
        for position, parameter in enumerate(parameters):
            if parameter.layout is None:
                continue
            shape = (DYNAMIC,) if parameter.layout.shape is None else parameter.layout.shape
            sizes = tuple(
                (odd if axis % 2 else even) + position * growth if size == DYNAMIC else size
                for axis, size in enumerate(shape)
            )
            buffers[position] = in_own_memory(position, parameter.type, sizes, rng)
        if buffers not in seen:
            seen.append(buffers)
            yield buffers


def chosen_parts(layout: DeclaredLayout, buffer: BufferArgument) -> Iterator[str]:
    """In words, what `buffer` has that its type leaves open."""
    if layout.shape is None or DYNAMIC in layout.shape:
        yield f"sizes {list(buffer.sizes)}"
    if layout.dynamic_axes:
        yield f"strides {list(buffer.strides)}"
    if layout.offset is None:
        yield f"offset {buffer.offset}"


def install(m: ProofMachine, position: int, argument: BufferArgument, may_overlap: bool) -> Buffer:
    sizes, label = (argument.span[1],), f"argument {position}"
    layout = DeclaredLayout(sizes, None, 0)
    whole = m.new_buffer(argument.element, layout, sizes, "argument", label)
    fill_with_names(m.memory, m.terms, whole, (label, argument))
    m.argument_memory[position] = whole
    if may_overlap:
        m.memory.overlapping.add(whole.allocation)
    return argument.view_of(whole)
