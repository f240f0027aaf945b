"""The networks of `cnns` in strips, between which the runtime's own plan leaves gaps."""

import xdsl_kernelgen as kg
from tests.generators import cnns
from xdsl_kernelgen.transforms.plan_arena import PlanArenaPass

PASS = PlanArenaPass()


def _in_strips(text):
    module = kg.parse(text)
    cnns.PASS.run(module)
    return kg.to_text(module)


def programs():
    return cnns.programs().map(_in_strips)
