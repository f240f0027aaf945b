"""The option `assume-noalias`: an argument that is only copied to overlaps no other buffer."""

from xdsl.ir import Operation

from xdsl_kernelgen.analysis.buffers import FunctionBuffers, Root, RootKind
from xdsl_kernelgen.analysis.buffers.flow import BufferFlow
from xdsl_kernelgen.analysis.buffers.ops import is_copy
from xdsl_kernelgen.transforms.utils.refusal import Refusal


class NoaliasAssumption:
    """The arguments that the option is about, whether or not it is set.

    It is a promise about the program as it was given, so they are found before the first rewrite.
    """

    def __init__(self, is_made: bool) -> None:
        self.is_made = is_made
        self.arguments: dict[Operation, set[int]] = {}
        """For each function, their positions."""

    def assumed_arguments(self, flow: BufferFlow) -> set[int]:
        if flow.function not in self.arguments:
            found = {index for index, root in flow.arguments.items() if _is_only_copied_to(root)}
            self.arguments[flow.function] = found
        return self.arguments[flow.function] if self.is_made else set()

    def require_same_without(self, copy: Operation, buffers: FunctionBuffers) -> None:
        """If `copy` is the only read of an argument, erasing it would widen the assumption.

        A second run on the output would then rely on more than the user has promised.
        """
        if not self.is_made:
            return
        for root in buffers.roots_of(copy.operands[0]):
            if root.kind is not RootKind.ARGUMENT or root.index in self.arguments[buffers.function]:
                continue
            if _is_only_copied_to(root, ignoring=copy):
                raise Refusal(
                    "it does nothing, but without it an argument that may overlap others would be "
                    "only copied to, and a later run would assume that it overlaps none"
                )


def _is_only_copied_to(root: Root, ignoring: Operation | None = None) -> bool:
    """Whether the function touches the elements of `root`, and only as the target of copies."""
    accesses = [access for access in root.accesses if access.op is not ignoring]
    if root.escapes_through or not accesses:
        return False
    if any(use.operation.name == "func.call" for value in root.values for use in value.uses):
        return False  # The callee may have read it before an earlier run.
    return not any(access.reads or access.frees or not is_copy(access.op) for access in accesses)
