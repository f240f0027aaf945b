"""What two ops must have in common for their results to be equal, apart from equal operands."""

from collections.abc import Hashable, Iterable

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.analysis.effects import Kind, effects_of, usages_of
from xdsl_kernelgen.dialects import tfl
from xdsl_kernelgen.formats.mlir.attribute_writer import attribute_text
from xdsl_kernelgen.ir.attributes import refers_to_memory
from xdsl_kernelgen.ir.edits import operands_of
from xdsl_kernelgen.ir.elements import DenseLiteral

_MAX_CONSTANT = 4096
"""The characters or bytes of the largest constant that is compared. Weights are never decoded."""


def is_deterministic(op: Operation) -> bool:
    """Whether its operands alone decide its results. Its regions and callees count on top."""
    effects = effects_of(op)
    if effects.kind not in (Kind.PURE, Kind.MAY_TRAP) or tfl.VARIABLE in op.attributes:
        return False
    pairs = zip(op.operands, usages_of(op), strict=True) if effects.operands else ()
    return not any(usage and refers_to_memory(value) for value, usage in pairs)


class Labels:
    """Compares attributes by their text. To xDSL, `0.0` equals `-0.0`, and any NaN any other."""

    def __init__(self) -> None:
        self._texts: dict[int, str | None] = {}
        self._numbers: dict[Hashable, int] = {}
        self._of_op: dict[Operation, int] = {}

    def of(self, op: Operation) -> int:
        """A number for its name, its attributes and the types of its operands and results."""
        if op not in self._of_op:
            operands = self.of_types(each.type for each in operands_of(op))
            label = self.without_types(op), operands, self.of_types(op.result_types)
            self._of_op[op] = self._numbers.setdefault(label, len(self._numbers))
        return self._of_op[op]

    def without_types(self, op: Operation) -> Hashable:
        attributes = (*op.properties.items(), *op.attributes.items())
        return op.name, frozenset((name, self._text(attr) or op) for name, attr in attributes)

    def of_types(self, types: Iterable[Attribute]) -> Hashable:
        return tuple(map(self._text, types))

    def _text(self, attr: Attribute) -> str | None:
        """`None` for elements that are not compared, so that their op equals no other."""
        if id(attr) not in self._texts:
            text = None if _is_large(attr) else attribute_text(attr)
            is_elided = text is not None and ("dense_resource<" in text or "elided" in text)
            self._texts[id(attr)] = None if is_elided else text
        return self._texts[id(attr)]


def _is_large(attr: Attribute) -> bool:
    if not isinstance(attr, DenseIntOrFPElementsAttr):
        return False
    stored = attr.data.text if isinstance(attr.data, DenseLiteral) else attr.data.data
    return len(stored) > _MAX_CONSTANT
