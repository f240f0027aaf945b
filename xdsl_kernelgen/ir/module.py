"""A module, with what its file held beside the ops."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.ir.limits import deep_recursion
from xdsl_kernelgen.ir.walk import walk

Resources = dict[str, dict[str, dict[str, str]]]
"""The `{-# ... #-}` block of a file, as `resources[section][group][key]`. All is kept as text."""


@dataclass
class InputSyntax:
    """Which syntax a file used. The writer infers from this which tools must read its output."""

    custom: set[tuple[str, bool]] = field(default_factory=set)
    """The ops in custom form: the name, and whether the attribute dictionary had a property."""
    generic: set[str] = field(default_factory=set)
    """The names of the ops in generic form."""
    has_newer_syntax: bool = False
    """Whether it had properties in angle brackets, as MLIR after 22 writes them."""
    has_late_aliases: bool = False
    """Whether a location's alias was defined after its use, which xDSL refuses."""
    is_read_by_xdsl: Callable[[], bool] = lambda: True
    """Whether xDSL's own op parsers accept the file. The first call reads it again."""


class FileModuleOp(ModuleOp):
    """A `builtin.module` that was read from a file. A clone is as good as the original."""

    has_locations: bool
    """Whether the text had debug locations."""
    syntax: InputSyntax
    numbered_names: dict[SSAValue, str]
    """The names such as `cst_0`, of which a `name_hint` holds only the stem."""
    resources: Resources
    """The entries of the `{-# ... #-}` section that no attribute refers to."""
    origins: dict[Operation | SSAValue, Any]
    """For the module, an op or a value: the part of a `.tflite` model that it was imported from."""
    is_model: bool
    """Whether it was read from a `.tflite` file, or is about to be written as one."""
    is_lenient = False
    """Whether `verify` also accepts what xDSL's verifier does."""

    def __post_init__(self) -> None:
        self.is_model, self.syntax, self.numbered_names = False, InputSyntax(), {}
        self.has_locations, self.resources, self.origins = False, {}, {}

    def clone(
        self, value_mapper: dict[SSAValue, SSAValue] | None = None, *args: Any, **options: Any
    ) -> Self:
        copies = {} if value_mapper is None else value_mapper
        with deep_recursion():
            clone = super().clone(copies, *args, **options)
        pairs = [*zip(walk(self), walk(clone), strict=True)]
        for op, copy in pairs:
            # xDSL has added default properties that MLIR does not have.
            copy.properties, copy.attributes = dict(op.properties), dict(op.attributes)
        clone.has_locations, clone.resources = self.has_locations, self.resources
        clone.is_model, clone.syntax = self.is_model, self.syntax
        clone.is_lenient = self.is_lenient
        names = self.numbered_names.items()
        clone.numbered_names = {copies[value]: name for value, name in names if value in copies}
        cloned: list[tuple[Any, Any]] = [*pairs, *copies.items()]
        for old, new in cloned:
            if old in self.origins:
                clone.origins[new] = self.origins[old]
        return clone


def is_model(module: ModuleOp) -> bool:
    return isinstance(module, FileModuleOp) and module.is_model


def origins(op: Operation) -> dict[Operation | SSAValue, Any]:
    """The `origins` of the module around `op`."""
    top = op.get_toplevel_object()
    return top.origins if isinstance(top, FileModuleOp) else {}


def copy_origins(op: Operation, copies: Mapping[Any, Any]) -> None:
    """In the module around `op`, give each copy of an op or a value the origin of its key."""
    known = origins(op)
    known.update({new: known[old] for old, new in copies.items() if old in known})
