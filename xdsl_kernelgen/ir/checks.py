"""Building blocks for verifiers. The op's name is put before a message: `'tfl.while' op ...`."""

from collections.abc import Callable, Iterable, Sequence

from xdsl.dialects.builtin import ShapedType, SymbolRefAttr
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.ir.edits import operands_of


def require(condition: object, message: str) -> None:
    if not condition:
        raise VerifyException(message)


def require_types(actual: Iterable[Attribute], expected: Iterable[Attribute], what: str) -> None:
    """`what` is the message, with a `{}` for the actual types and one for the expected types."""
    actual, expected = tuple(actual), tuple(expected)
    if actual != expected:
        lists = [f"({', '.join(map(str, types))})" for types in (actual, expected)]
        raise VerifyException(what.format(*lists))


def rank_of(shaped: Attribute) -> int:
    if not isinstance(shaped, ShapedType):
        raise VerifyException(f"needs a ranked type, not {shaped}")
    return shaped.get_num_dims()


def yielded(region: Region, terminator: str, arguments: int) -> Sequence[SSAValue]:
    """What a region yields, after checking that it is one block with that many arguments."""
    block = region.first_block
    if block is None or block is not region.last_block:
        raise VerifyException("needs exactly one block in each region")
    if len(block.args) != arguments:
        raise VerifyException(f"needs {arguments} arguments in each region, not {len(block.args)}")
    if block.last_op is None or block.last_op.name != terminator:
        raise VerifyException(f"needs each region to end in '{terminator}'")
    return operands_of(block.last_op)


def inside(name: str) -> Callable[[Operation], None]:
    """A verifier for an op that belongs directly in one called `name`."""

    def verify(op: Operation) -> None:
        parent = op.parent_op()
        require(parent is None or parent.name == name, f"must be directly inside a '{name}'")

    return verify


SymbolLookup = Callable[[SymbolRefAttr], Operation | None]
"""Finds a symbol, in constant time, as seen from the op that is being verified."""
