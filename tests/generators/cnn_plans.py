"""The networks of `cnns`, for `tfl-plan-arena`."""

from tests.generators.cnns import programs
from xdsl_kernelgen.transforms.plan_arena import PlanArenaPass

__all__ = ["PASS", "programs"]

PASS = PlanArenaPass()
