"""A quick, seeded run of each pass's generator. `make fuzz` is the long one."""

from importlib import import_module

import pytest
from hypothesis import HealthCheck, given, settings

from tests.generators import GENERATORS
from tests.properties import check_properties
from xdsl_kernelgen.universe import PASSES

FEWER_EXAMPLES = {"crowded": 50, "contents": 12, "cnns": 12, "cnn_plans": 8}
"""Their programs take long to check."""


def test_each_pass_has_a_generator():
    generators = [import_module(f"tests.generators.{name}") for name in GENERATORS]
    assert {generator.PASS.name for generator in generators} == set(PASSES)


@pytest.mark.parametrize("name", GENERATORS)
@pytest.mark.slow
def test_generated_programs(name):
    generator = import_module(f"tests.generators.{name}")
    changed = []

    @settings(
        max_examples=FEWER_EXAMPLES.get(name, 150),
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(generator.programs())
    def check(text):
        changed.append(check_properties(generator.PASS, text).is_changed)

    check()
    assert sum(changed) > len(changed) / 10, "the generator hardly exercises its pass"
