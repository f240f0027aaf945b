"""The terms with which arguments and globals start."""

from collections.abc import Hashable

import numpy as np
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.check.executor.attributes import attribute_text, constant, optional, required
from xdsl_kernelgen.check.executor.elements import Array, holds_vectors
from xdsl_kernelgen.check.executor.errors import Unsupported
from xdsl_kernelgen.check.executor.memory import Buffer
from xdsl_kernelgen.check.executor.symbols import is_mutable_global
from xdsl_kernelgen.check.executor.values import Tensor
from xdsl_kernelgen.check.proof.memory import TermMemory
from xdsl_kernelgen.check.proof.terms import Terms

SMALL_CONSTANT = 1024
"""The elements of a constant of up to this size are known, since they may be sizes or indices."""


def fill_with_names(memory: TermMemory, terms: Terms, whole: Buffer, description: Hashable) -> None:
    """Give each element of the allocation a term of its own."""
    count = whole.allocation.data.size // whole.element.storage.itemsize
    memory.initialise(whole, terms.named((description, count), count))


def fill_global(memory: TermMemory, terms: Terms, whole: Buffer, op: Operation) -> None:
    """A mutable global holds whatever earlier calls left in it. Elided weights go by its name."""
    type_, initial = required(op, "type"), optional(op, "initial_value")
    text = "" if initial is None else attribute_text(initial)
    if is_mutable_global(op) or not text.startswith("dense<"):
        fill_with_names(memory, terms, whole, (whole.allocation.label, text, str(type_)))
    elif (known := _known_elements(terms, initial, type_)) is not None:
        memory.write(whole, known)
    else:
        fill_with_names(memory, terms, whole, (text, str(type_)))


def _known_elements(terms: Terms, initial: Attribute, type_: Attribute) -> Array | None:
    """The terms of a constant that is small, or a splat."""
    if holds_vectors(type_):
        return None
    try:
        data = constant(initial, type_).data
    except Unsupported:
        return None
    if data.size and not any(data.strides):
        return terms.of(Tensor(data.flat[0]))
    if data.size > SMALL_CONSTANT:
        return None
    return np.reshape([terms.of(Tensor(each)) for each in data.flat], data.shape)
