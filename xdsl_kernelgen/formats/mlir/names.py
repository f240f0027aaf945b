"""Names values and blocks as MLIR's printer does: `%arg0`, `%0:4`, `%0#1`, `%cst_0`, `^bb1`."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation, Region

from xdsl_kernelgen import facts
from xdsl_kernelgen.dialects.traits import Names

_NAMES_ITS_RESULTS = ("tf.", "tfl.", "mhlo.", "flow.", "hal.", "util.", "iree_")
"""Dialects that name the results of an op with several. The names in the input are kept."""


class ValueNames:
    """MLIR numbers all the values of a region before those of the regions nested in it.

    In the custom form sibling regions reuse numbers. In the generic form they do not, and no
    value has a name of its own.
    """

    def __init__(self, root: Operation, generic: bool) -> None:
        self.values: dict[int, str] = {}
        """By the `id` of a value: how a use of it is spelt."""
        self.results: dict[int, str] = {}
        """By the `id` of an op: what is printed before its name."""
        self.blocks: dict[int, int] = {}
        self._generic = generic
        self._taken: set[str] = set()
        self._added: list[str] = []
        self._number = self._argument = self._conflict = 0
        self._name_results(root)
        if generic:
            pending = list(root.regions)
            while pending:
                pending += self._name_region(pending.pop())
        else:
            self._name_nested(root.regions)

    def _name_nested(self, regions: Sequence[Region]) -> None:
        counters = self._number, self._argument, self._conflict
        for region in regions:
            self._number, self._argument, self._conflict = counters
            added = self._added = []
            self._name_nested(self._name_region(region))
            self._taken.difference_update(added)

    def _unique(self, name: str) -> str:
        unique = name
        while unique in self._taken:
            unique = f"{name}_{self._conflict}"
            self._conflict += 1
        self._taken.add(unique)
        self._added.append(unique)
        return f"%{unique}"

    def _numbered(self) -> str:
        self._number += 1
        return f"%{self._number - 1}"

    def _name_region(self, region: Region) -> list[Region]:
        """Name what `region` itself defines, and return the regions nested in it."""
        nested: list[Region] = []
        owner = region.parent
        names = facts.trait_of(owner, Names) if owner and not self._generic else None
        hints: Sequence[str] = ()
        if owner and names and names.arguments:
            hints = names.arguments(owner)
        for index, block in enumerate(region.blocks):
            self.blocks[id(block)] = index
            for argument in block.args:
                if index:
                    name = self._numbered()
                elif argument.index < len(hints):
                    name = self._unique(hints[argument.index])
                else:
                    name = self._unique(f"arg{self._argument}")
                    self._argument += 1
                self.values[id(argument)] = name
            op = block.first_op
            while op is not None:
                if op.results:
                    self._name_results(op)
                nested += op.regions
                op = op._next_op
        return nested

    def _name_results(self, op: Operation) -> None:
        results = tuple(op.results)
        hints = () if self._generic else _hints(op)
        if len(results) == 1:
            name = self._unique(hints[0]) if hints and hints[0] else self._numbered()
            self.values[id(results[0])] = name
            self.results[id(op)] = f"{name} = "
            return
        starts = [i for i in range(len(results)) if i == 0 or (i < len(hints) and hints[i])]
        groups = []
        for start, end in zip(starts, [*starts[1:], len(results)], strict=False):
            hint = hints[start] if start < len(hints) else None
            name = self._unique(hint) if hint else self._numbered()
            groups.append(f"{name}:{end - start}" if end - start > 1 else name)
            for i in range(start, end):
                self.values[id(results[i])] = f"{name}#{i - start}" if end - start > 1 else name
        if groups:
            self.results[id(op)] = f"{', '.join(groups)} = "


def _expanded(groups: Sequence[str], count: int) -> list[str | None]:
    """A name for each of `count` results. A `*` marks the group that takes those to spare."""
    spare = count - len(groups) + 1
    found: list[str | None] = []
    for group in groups:
        if not group.endswith("*"):
            found.append(group)
        elif spare > 0:
            found += [group[:-1], *[None] * (spare - 1)]
    return found if len(found) == count else []


def _hints(op: Operation) -> Sequence[str | None]:
    names = facts.trait_of(op, Names)
    if names and isinstance(names.results, str) and names.results:
        return _expanded(names.results.split(), len(op.results))
    if names and callable(names.results):
        return names.results(op)
    if len(op.results) > 1 and op.name.startswith(_NAMES_ITS_RESULTS):
        return [result.name_hint for result in op.results]
    return ()
