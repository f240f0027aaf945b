"""A module, with what its file held beside the ops."""

from __future__ import annotations

from typing import Any, Self

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.ir.limits import deep_recursion
from xdsl_kernelgen.ir.walk import walk

Resources = dict[str, dict[str, dict[str, str]]]
"""Section, then group, then key, all spelt as in the file. The value is spelt so too."""


class FileModuleOp(ModuleOp):
    """A `builtin.module` that was read from a file. A clone is as good as the original."""

    has_locations: bool
    """Whether the text had debug locations."""
    resources: Resources
    """The entries of the `{-# ... #-}` section that no attribute refers to."""
    value_facts: dict[SSAValue, Any]
    """What only a binary file can say of a value, such as the name of its tensor."""

    def __post_init__(self) -> None:
        self.has_locations, self.resources, self.value_facts = False, {}, {}

    def clone(
        self, value_mapper: dict[SSAValue, SSAValue] | None = None, *args: Any, **options: Any
    ) -> Self:
        copies = {} if value_mapper is None else value_mapper
        with deep_recursion():
            clone = super().clone(copies, *args, **options)
        for copy, op in zip(walk(clone), walk(self), strict=True):
            # xDSL has added default properties that MLIR does not have.
            copy.properties, copy.attributes = dict(op.properties), dict(op.attributes)
        clone.has_locations, clone.resources = self.has_locations, self.resources
        clone.value_facts = {copies[v]: f for v, f in self.value_facts.items() if v in copies}
        return clone


def value_facts(op: Operation) -> dict[SSAValue, Any]:
    """Those of the module around `op`."""
    top = op.get_toplevel_object()
    return top.value_facts if isinstance(top, FileModuleOp) else {}
