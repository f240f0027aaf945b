"""The writer's fast path. Most ops are written as an earlier one was, but for their value names."""

import re
from collections.abc import Sequence
from functools import cache

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.opdefs import facts

_VALUE_NAME = re.compile(r"%[\w$.#-]+")
_MAX_KEY = 120
_MAX_TEXT = 2000


@cache
def is_self_contained(cls: type[Operation]) -> bool:
    """Whether it has a syntax in `standard/`, all of which look at no more than `describe`."""
    return cls.name.partition(".")[0] in facts.STANDARD_DIALECTS and bool(facts.syntax_of(cls))


def attribute_key(attr: Attribute) -> object:
    """The reader shares equal attributes, but custom syntax may build a list of them anew."""
    return tuple(map(attribute_key, attr.data)) if type(attr) is ArrayAttr else id(attr)


def describe(op: Operation, key: list[object], numbers: dict[int, int]) -> bool:
    """Append to `key` all that the text of `op` depends on. Returns false if that is too much.

    `numbers` gets a number for the `id` of each value, in the order in which they turn up.
    """
    if op._successors or len(key) > _MAX_KEY or not is_self_contained(type(op)):
        return False
    following = op._next_op  # MLIR could take its result for an operand of `op`.
    key += (type(op), len(op._operands), len(op.properties), following and bool(following.results))
    for value in op._operands + op.results:
        key += (numbers.setdefault(id(value), len(numbers)), id(value._type))
    for fields in (op.properties, op.attributes):
        for name in fields:
            key += (name, attribute_key(fields[name]))
    for region in op.regions:
        block = region._first_block
        if block is None or block._next_block is not None:
            return False
        key.append((len(block._args), block._name))
        for value in block._args:
            key += (numbers.setdefault(id(value), len(numbers)), id(value._type))
        inner = block._first_op
        while inner is not None:
            if inner.regions or len(inner.results) > 1 or not describe(inner, key, numbers):
                return False
            inner = inner._next_op
    return True


def as_template(pieces: Sequence[str], names: Sequence[str]) -> str | None:
    """The text of an op for `str.format`, with a field for each of the value `names`."""
    if sum(map(len, pieces)) > _MAX_TEXT or len(set(names)) < len(names):
        return None
    if not all(map(_VALUE_NAME.fullmatch, names)):  # A value of invalid IR may have no name.
        return None
    template = ""
    for piece in map(str, pieces):
        if piece.startswith(("%", "(%")):  # A `%` anywhere else is in an attribute.
            template += _VALUE_NAME.sub(lambda name: f"{{{names.index(name[0])}}}", piece)
        else:
            template += piece.replace("{", "{{").replace("}", "}}")
    return template
