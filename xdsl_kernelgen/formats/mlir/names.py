"""Names values and blocks as MLIR's printer does: `%arg0`, `%0:4`, `%0#1`, `%cst_0`, `^bb1`."""

from collections.abc import Sequence
from itertools import pairwise

from xdsl.ir import Operation, Region, SSAValue
from xdsl.traits import IsolatedFromAbove

from xdsl_kernelgen.ir.module import FileModuleOp
from xdsl_kernelgen.ir.walk import block_ops, child_blocks
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.traits.names import Names

_NAMES_ITS_RESULTS = ("tf.", "tfl.", "mhlo.", "flow.", "hal.", "util.", "iree_")
"""Dialects that name the results of an op with several. The names in the input are kept."""


class ValueNames:
    """MLIR numbers all the values of a region before those of the regions nested in it.

    In the custom form sibling regions reuse numbers. In the generic form they do not, the last
    comes first, and no value has a name of its own.

    With `keeps_names`, a value or a block that has a `name_hint` is called by that, as in xDSL.
    """

    def __init__(self, root: Operation, generic: bool = False, keeps_names: bool = False) -> None:
        self.values: dict[int, str] = {}
        """By the `id` of a value: how a use of it is spelt."""
        self.results: dict[int, str] = {}
        """By the `id` of an op: what is printed before its name."""
        self.blocks: dict[int, int] = {}
        """By the `id` of a block: its place in its region."""
        self.labels: dict[int, str] = {}
        """By the `id` of a block: its name, without the `^`."""
        self._generic, self._keeps_names = generic, keeps_names
        numbered = root.numbered_names if isinstance(root, FileModuleOp) else {}
        self._numbered_names = {id(value): name for value, name in numbered.items()}
        self._reserved: set[str] = set()
        """The names to keep in the current function, which no other value may take first."""
        self._taken: set[str] = set()
        """The names in scope. Those of the current region are also in `_added`."""
        self._added: list[str] = []
        self._number = self._argument = self._conflict = 0
        """The next numbers for `%0`, for `%arg0` and for `%cst_0`."""
        self._name_results(root)
        self._name_nested(root.regions)

    def _name_nested(self, regions: Sequence[Region]) -> None:
        counters, reserved = (self._number, self._argument, self._conflict), self._reserved
        if self._generic:
            regions = regions[::-1]
        for region in regions:
            if not self._generic:
                self._number, self._argument, self._conflict = counters
            self._reserved = reserved
            if self._keeps_names and region.parent and _is_isolated(region.parent):
                self._reserved = self._names_to_keep(region.parent)
            added = self._added = []
            if nested := self._name_region(region):
                self._name_nested(nested)
            self._taken.difference_update(added)

    def _names_to_keep(self, function: Operation) -> set[str]:
        values: list[SSAValue] = list(function.results)
        pending = child_blocks(function)
        while pending:
            block = pending.pop()
            values += block._args
            for op in block_ops(block):
                values += op.results
                if op.regions and not _is_isolated(op):
                    pending += child_blocks(op)
        return {self._given_name(value) for value in values if value._name}

    def _given_name(self, value: SSAValue) -> str:
        """The `name_hint` of `value`, with the number that the input had after it, if any."""
        hint = value._name or ""
        name = self._numbered_names.get(id(value), hint) if hint else ""
        return name if name.startswith(hint) else hint

    def _unique(self, name: str, is_given: bool = False) -> str:
        unique = name
        while unique in self._taken or (unique in self._reserved and not is_given):
            unique, is_given = f"{name}_{self._conflict}", False
            self._conflict += 1
        self._taken.add(unique)
        self._added.append(unique)
        return f"%{unique}"

    def _numbered(self) -> str:
        self._number += 1
        return f"%{self._number - 1}"

    def _next_argument(self) -> str:
        while f"arg{self._argument}" in self._reserved:
            self._argument += 1
        self._argument += 1
        return self._unique(f"arg{self._argument - 1}")

    def _name_region(self, region: Region) -> list[Region]:
        """Name what `region` itself defines, and return the regions nested in it."""
        nested: list[Region] = []
        owner = region.parent
        names = facts.trait_of(owner, Names) if owner and not self._generic else None
        hints: Sequence[str] = ()
        if owner and names and names.arguments:
            hints = names.arguments(owner)
        labels: set[str] = set()
        for index, block in enumerate(region.blocks):
            label = block.name_hint if self._keeps_names and block.name_hint else f"bb{index}"
            while label in labels:
                label = f"{label}_{index}"
            labels.add(label)
            self.blocks[id(block)], self.labels[id(block)] = index, label
            for argument in block.args:
                if self._keeps_names and argument._name:
                    name = self._unique(self._given_name(argument), is_given=True)
                elif index:
                    name = self._numbered()
                elif argument.index < len(hints):
                    name = self._unique(hints[argument.index])
                else:
                    name = self._next_argument()
                self.values[id(argument)] = name
            for op in block_ops(block):
                if op.results:
                    self._name_results(op)
                nested += op.regions
        return nested

    def _name_results(self, op: Operation) -> None:
        results = tuple(op.results)
        if len(results) != 1:
            self._name_groups(op)
            return
        if self._keeps_names and results[0]._name:
            name = self._unique(self._given_name(results[0]), is_given=True)
        else:
            hints = self._hints(op)
            name = self._unique(hints[0]) if hints and hints[0] else self._numbered()
        self.values[id(results[0])] = name
        self.results[id(op)] = f"{name} = "

    def _name_groups(self, op: Operation) -> None:
        """Name several results, as in `%a, %b:2`. Each result that has a hint starts a group."""
        results = tuple(op.results)
        is_given = self._keeps_names and any(result._name for result in results)
        hints = dict(enumerate(self._given_names(results) if is_given else self._hints(op)))
        starts = [i for i in range(len(results)) if i == 0 or hints.get(i) is not None]
        groups = []
        for start, end in pairwise([*starts, len(results)]):
            hint = hints.get(start)
            name = self._unique(hint, is_given) if hint else self._numbered()
            groups.append(f"{name}:{end - start}" if end - start > 1 else name)
            for i in range(start, end):
                self.values[id(results[i])] = f"{name}#{i - start}" if end - start > 1 else name
        if groups:
            self.results[id(op)] = f"{', '.join(groups)} = "

    def _given_names(self, results: Sequence[SSAValue]) -> list[str | None]:
        """Results in a row that have one name are a group, in which only the first gets it."""
        names = [*map(self._given_name, results)]
        return [None if i and name == names[i - 1] else name for i, name in enumerate(names)]

    def _hints(self, op: Operation) -> Sequence[str | None]:
        """The names that MLIR would give the results of `op`, such as `alloc`."""
        if self._generic:
            return ()
        names = facts.trait_of(op, Names)
        if names and isinstance(names.results, str) and names.results:
            return _expanded(names.results.split(), len(op.results))
        if names and callable(names.results):
            return names.results(op)
        if len(op.results) > 1 and op.name.startswith(_NAMES_ITS_RESULTS):
            return self._given_names(op.results)
        return ()


def _expanded(groups: Sequence[str], count: int) -> list[str | None]:
    """A name for each of `count` results. The group marked `*` takes the results left over."""
    spare = count - len(groups) + 1
    found: list[str | None] = []
    for group in groups:
        if not group.endswith("*"):
            found.append(group)
        elif spare > 0:
            found += [group[:-1], *[None] * (spare - 1)]
    return found if len(found) == count else []


def _is_isolated(op: Operation) -> bool:
    return facts.trait_of(op, IsolatedFromAbove) is not None
