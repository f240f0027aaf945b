"""Attributes that no kernel has read. A change in one cannot show in a trial."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import TypeAlias

from xdsl.dialects.builtin import ArrayAttr, BoolAttr, StringAttr
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_kernelgen.check.executor.attributes import unread_attributes
from xdsl_kernelgen.check.executor.errors import locate
from xdsl_kernelgen.check.executor.program import Program

_AS_IF_ABSENT = (BoolAttr.from_bool(False), StringAttr(""), ArrayAttr(()))
_OF_EACH_VALUE = "T", "Tin", "Tout", "output_shapes"
"""As lists, these repeat the types of a TensorFlow op's operands or results."""
_SHOWN = 120

Ignored: TypeAlias = tuple[tuple[str, Attribute], ...]


def _ignored(op: Operation) -> Ignored:
    """The unread attributes of `op`. Those with a dot or a leading `_` are only annotations."""
    return tuple(
        (name, attr)
        for name, attr in sorted(unread_attributes(op).items())
        if "." not in name and not name.startswith("_") and attr not in _AS_IF_ABSENT
        if not (name in _OF_EACH_VALUE and isinstance(attr, ArrayAttr))
    )


def _shown(ignored: Ignored) -> str:
    listed = ", ".join(f"{name} = {attr}" for name, attr in ignored)
    return f"{{{listed}}}"[:_SHOWN]


def _groups(program: Program) -> dict[Hashable, list[Operation]]:
    """The ops that have run, grouped once by name and once by value number."""
    groups: dict[Hashable, list[Operation]] = defaultdict(list)
    numbers: dict[SSAValue, int] = {}
    for op in program.reached():
        operands = [numbers.get(each, getattr(each, "index", 0)) for each in op.operands]
        number = hash((op.name, *operands, op.properties.get("value")))
        numbers.update((result, number + result.index) for result in op.results)
        groups[op.name].append(op)
        groups[number].append(op)
    return groups


def change_in_ignored_attributes(before: Program, after: Program) -> str:
    """Describe an op that both programs have, with other values for its unread attributes."""
    ignored = {op: _ignored(op) for program in (before, after) for op in program.reached()}
    if not any(ignored.values()):
        return ""
    old_groups = _groups(before)
    for key, ops in _groups(after).items():
        old = Counter(ignored[op] for op in old_groups.get(key, ()))
        new = Counter(ignored[op] for op in ops)
        is_one_for_one = not isinstance(key, str) and old.total() == new.total()
        added = [each for each in new - old if is_one_for_one or each not in old]
        if added and (removed := list(old - new)):
            op = next(op for op in ops if ignored[op] == added[0])
            was, now = _shown(removed[0]), _shown(added[0])
            return f"{locate(op)} has {was} in BEFORE and {now} in AFTER, which its kernel ignores"
    return ""
