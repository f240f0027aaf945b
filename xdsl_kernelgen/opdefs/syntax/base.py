"""The interface through which an op's custom syntax is read, written and checked."""

from collections.abc import Mapping, Sequence

from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import OpDef
from xdsl.parser import Parser
from xdsl.printer import Printer

from xdsl_kernelgen.ir.edits import OpT


class Syntax:
    """The custom syntax of an op. For nearly every op it is a `form.Form`."""

    inherent: frozenset[str] = frozenset()
    """The names of the op's properties."""

    in_dictionary: frozenset[str] = frozenset()
    """Those of them that are spelt in the attribute dictionary, which MLIR after 22 may refuse."""

    defaults: Mapping[str, Attribute] = {}
    """The properties that MLIR fills in when the text leaves them out."""

    is_read = True
    is_written = True
    """Without these, the op is read, or written, only in the generic form."""

    def bind(self, definition: OpDef) -> None:
        """Take the operands, results and regions from the IRDL class that has this syntax."""

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        """Read what follows the op's name."""
        raise NotImplementedError

    def print(self, printer: Printer, op: Operation) -> None:
        """Write what follows the op's name.

        Raises `VerifyException` if this spelling would lose something of `op`, and our writer
        then falls back to the generic form.
        """
        raise NotImplementedError

    def check(self, op: Operation) -> None:
        """Raise `VerifyException` unless `op` has the operands and types that it should."""

    def parts(self, op: Operation) -> Mapping[str, Sequence[SSAValue]]:
        """The operands of `op`, by the names of their groups."""
        return {}

    def is_early(self, op: Operation) -> bool:
        """Whether `op` is in a spelling so old that it is kept as it is, unchecked."""
        return False
