"""Why a value or an op is live, in the words of the remarks."""

from enum import Enum
from typing import NamedTuple

from xdsl.ir import Operation

from xdsl_kernelgen.ir.locations import name_of, position_of


class Why(Enum):
    """What needs a value in the end. A remark has this text after "kept #1 for"."""

    RETURNED = "what {subject} returns at {at}"
    SIGNATURE = "the signature of {subject} at {at}"
    EFFECT = "the effects of '{name}' at {at}"
    CONDITION = "the loop condition at {at}"
    UNKNOWN_USE = "'{name}' at {at}, which the pass does not see through"
    SHARED = "other callers of {subject} at {at}"
    TOKEN = "the order of effects, which a token of '{name}' at {at} keeps"
    ATTRIBUTE = "the attribute '{subject}' of '{name}' at {at}, which may describe each value"
    LITERT = "LiteRT, which may otherwise {subject}"


class LiveReason(NamedTuple):
    """What needs a live node. A node hands its reason on to the nodes that it needs."""

    why: Why
    op: Operation
    subject: str = ""
    """The function or the attribute that this is about, or what LiteRT may do wrong."""
    not_copied: str = ""
    """Why that function is not copied, if a copy would have helped."""

    def __str__(self) -> str:
        at = position_of(self.op).short
        text = self.why.value.format(subject=self.subject, name=name_of(self.op), at=at)
        return f"{text}, which is not copied: {self.not_copied}" if self.not_copied else text
