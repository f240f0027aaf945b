"""The writer's fast path. Most ops are written as an earlier one was, but for their operands."""

from collections.abc import Sequence
from functools import cache

from xdsl.ir import Operation

from xdsl_kernelgen.opdefs import facts

_MAX_OPERANDS = 16
_MAX_PAYLOAD = 8
_MAX_LENGTH = 1000


@cache
def is_self_contained(cls: type[Operation]) -> bool:
    """Whether the syntax is known to look at no more of an op than `text_key` does."""
    return cls.name.partition(".")[0] in facts.STANDARD_DIALECTS and bool(facts.syntax_of(cls))


def text_key(
    op: Operation, operand_names: Sequence[str], dialect: str
) -> tuple[object, ...] | None:
    """Ops with equal keys have the same text but for `operand_names`. Some ops have no key.

    `dialect` is the one whose prefix is left out where `op` stands.
    """
    if op._successors or len(operand_names) > _MAX_OPERANDS:
        return None
    following = op._next_op  # MLIR could take its result for an operand of `op`.
    key: list[object] = [dialect, following and bool(following.results)]
    key += map(operand_names.index, operand_names)
    _describe(op, key)
    # A named op, such as `linalg.fill`, leaves out its region if that is the usual one.
    for region in op.regions:
        block = region._first_block
        if block is None or block._next_block is not None:
            return None
        defined = [*map(id, block._args)]
        key += [id(argument._type) for argument in block._args]
        inner = block._first_op
        while inner is not None:
            if inner.regions or len(defined) > _MAX_PAYLOAD:
                return None
            for operand in inner._operands:
                if id(operand) not in defined:
                    return None
                key.append(defined.index(id(operand)))
            _describe(inner, key)
            defined += map(id, inner.results)
            inner = inner._next_op
        key.append(None)
    return tuple(key)


def _describe(op: Operation, key: list[object]) -> None:
    """The reader shares equal types and attributes, and their `id` is quicker than their hash."""
    key += (type(op), len(op._operands), len(op.properties))
    for value in op._operands + op.results:
        key.append(id(value._type))
    for fields in (op.properties, op.attributes):
        for name in fields:
            key += (name, id(fields[name]))


def as_template(pieces: Sequence[str], operand_names: Sequence[str]) -> str | None:
    """The text of an op for `str.format`, if it is one short line that names only its operands."""
    if sum(map(len, pieces)) > _MAX_LENGTH:
        return None
    template = ""
    for piece in pieces:
        if piece in operand_names:
            template += f"{{{operand_names.index(piece)}}}"
        elif "%" in piece or "\n" in piece:
            return None
        else:
            template += piece.replace("{", "{{").replace("}", "}}")
    return template
