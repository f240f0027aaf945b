"""What every pass must do on every valid program. `tests/generators` makes the programs.

The fuzzers, native or not, run a pass only through `run_pass`.
"""

import re
from typing import NamedTuple

import xdsl_kernelgen as kg
from tests.audit import audited
from xdsl_kernelgen.check import check_equivalence


class Checked(NamedTuple):
    is_changed: bool
    is_proved: bool


def _shows_nothing(verdict):
    """Whether the only doubt is a function that always gives NaN or poison, or always aborts."""
    doubts = [line for line in str(verdict).splitlines() if "inconclusive: " in line]
    blank = re.compile("no trial was usable: in BEFORE, (every result is NaN|the assertion)")
    return verdict.status == "inconclusive" and all(map(blank.search, doubts))


def run_pass(rewrite, module):
    """Run the pass in place, verify the result, and return the report."""
    with audited():
        report = rewrite.run(module)
    module.verify()
    return report


def check_properties(rewrite, text, *, trials=3, **check_options):
    """Assert that the output verifies, means the same and is a fixed point."""
    before = kg.parse(text, "generated.mlir", allow_unregistered=True)
    module = kg.parse(text, "generated.mlir", allow_unregistered=True)
    run_pass(rewrite, module)
    output = kg.to_text(module)
    both = f"// before\n{text}\n// after\n{output}"

    after = kg.parse(output, "output.mlir", allow_unregistered=True)
    options = {"trials": trials, "max_steps": 200_000, **check_options}
    options["assume_noalias"] = getattr(rewrite, "assume_noalias", False)
    verdict = check_equivalence(before, after, **options)
    assert verdict.status == "same" or _shows_nothing(verdict), f"{verdict}\n{both}"

    run_pass(rewrite, after)
    again = kg.to_text(after)
    assert again == output, f"a second run changed the output\n{both}\n// again\n{again}"
    return Checked(output != kg.to_text(before), verdict.proved)
