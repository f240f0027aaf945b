"""One way for a copy to go in each file, with a sketch of the IR before and after.

A rule is a subclass of `base.Rule`. It takes part once it is in one of the lists here. Within
a list, the first rule that has a plan wins. `Needless` is tried before each list.
"""

from xdsl_kernelgen.transforms.copy_cleanup.rules.base import Rule
from xdsl_kernelgen.transforms.copy_cleanup.rules.carry_source import CarrySource
from xdsl_kernelgen.transforms.copy_cleanup.rules.into_branches import IntoBranches
from xdsl_kernelgen.transforms.copy_cleanup.rules.join_parts import JoinParts
from xdsl_kernelgen.transforms.copy_cleanup.rules.read_source import ReadSource
from xdsl_kernelgen.transforms.copy_cleanup.rules.rebroadcast import Rebroadcast
from xdsl_kernelgen.transforms.copy_cleanup.rules.refill import Refill
from xdsl_kernelgen.transforms.copy_cleanup.rules.use_source import UseSource
from xdsl_kernelgen.transforms.copy_cleanup.rules.use_target import UseTarget

FORWARD_RULES: list[type[Rule]] = [UseSource, CarrySource, Refill, Rebroadcast, JoinParts]
"""These get the copies of a function in the order of the text. Most rules belong here."""

BACKWARD_RULES: list[type[Rule]] = [UseTarget, IntoBranches]
"""These get the copies in reverse order. They move a computation into the target of its copy, so
in a chain `a -> b -> c` each buffer is replaced once, and not once for each copy after it."""

LAST_RULES: list[type[Rule]] = [ReadSource]
"""These save a copy but no buffer, so they get only those that the others have left."""
