"""A case that a buffer pass leaves alone must be left for the reason that the case is about.

A remark usually gives that reason, and the lit test expects it. But a rule that does not match
gives none, and `plan-memory` does not say why two buffers lie apart. Such a case marks its obstacle
in comments, and the test here shows that the pass succeeds once the obstacle is taken away:

    memref.dealloc %t : memref<4xi32>  // obstacle       Deletes this line.
    // obstacle: memref.alloca => memref.alloc           Replaces this text throughout the case.
"""

import re

import pytest

import xdsl_kernelgen as kg
from tests.support import lit_cases
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

KEPT = lit_cases("transforms/copy_cleanup/kept_*.mlir")
APART = lit_cases("transforms/plan_memory/keeps_apart.mlir")


def without_obstacle(text):
    code = re.sub(r".*// obstacle$|//.*", "", text, flags=re.MULTILINE)
    for old, new in re.findall(r"// obstacle: (.*) => (.*)", text):
        assert old in code
        code = code.replace(old, new)
    return code


@pytest.mark.parametrize("name", [name for name in KEPT if "// obstacle" in KEPT[name]])
def test_the_copy_goes_without_its_obstacle(name):
    module = kg.parse(without_obstacle(KEPT[name]), allow_unregistered=True)
    report = CopyCleanupPass(assume_noalias=True).run(module)
    assert report.summary["copies_removed"]
    assert not report.summary["copies_kept"], report.as_text()


def test_each_kept_copy_expects_a_reason():
    assert [name for name in KEPT if "{{copy kept}}" in KEPT[name]] == []


def arena_bytes(text):
    PlanMemoryPass().run(module := kg.parse(text))
    return int(re.search(r"memref.alloc.*memref<(\d+)xi8>", kg.to_text(module))[1])


@pytest.mark.parametrize("name", APART)
def test_the_buffers_share_memory_without_their_obstacle(name):
    assert arena_bytes(without_obstacle(APART[name])) < arena_bytes(APART[name])
