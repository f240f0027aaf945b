"""No pair that the sampler or a native run can tell apart may be proved.

`scripts/soundness.py` does this at length, and `tests/check/test_soundness.py` briefly.
"""

import re
from collections import Counter
from random import Random
from unittest.mock import patch

import xdsl_kernelgen as kg
from tests.check.running import module, proof, sampled
from tests.generators import contents, copy_cleanup, crowded, nests, plan_memory, shaped_buffers
from tests.generators.faults import with_fault
from tests.support import llvm, run
from tests.transforms.native_runner import compare_heaps
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

GENERATORS = [copy_cleanup, crowded, contents, nests, plan_memory, shaped_buffers]
PIPELINES = [[], [CopyCleanupPass()], [PlanMemoryPass()], [CopyCleanupPass(), PlanMemoryPass()]]
_COMPUTED_CONDITION = r"""\1%given\3%given_wide = arith.extui %given : i1 to i32
%given_zero = arith.constant 0 : i32
%given_set = arith.cmpi ne, %given_wide, %given_zero : i32
\2 = arith.andi %given_set, %given_set : i1
"""
"""In place of an `i1` argument, a comparison that gives the same."""


def is_proved_soundly(before, after, **options):
    """Whether the proof alone holds for two texts. If so, the sampler must find no difference."""
    if not proof(module(before), module(after), **options).proved:
        return False
    verdict = sampled(module(before), module(after), trials=8, **options)
    assert verdict.status != "different", f"proved, but {verdict}\n{before}\n// -----\n{after}"
    return True


def is_valid_for_mlir(text):
    done = run(llvm("mlir-opt"), "-allow-unregistered-dialect", stdin=text, status=None)
    return done.returncode == 0


def compare_natively(pairs):
    """Assert that the `@main` of each pair of texts prints the same, and leaks only if it did."""
    texts = [f"{before}\n// -----\n{after}" for before, after in pairs]
    before, after = ([kg.parse(text) for text in side] for side in zip(*pairs, strict=True))
    for text, old, new in compare_heaps(texts, before, after):
        assert old.leaked or not new.leaked, f"{new.leaked} bytes leak\n{text}"


def planted_pair(seed):
    """A generated program, and a rewrite of it with a fault; None if no fault fits."""
    rng = Random(seed)
    before = rng.choice(GENERATORS).program(seed)
    if rng.random() < 0.5:  # Then arguments are unknown, and may overlap.
        before = re.sub(r"func.func private (@.*\{\n)", r"func.func \1", before)
        if rng.random() < 0.5:
            before = re.sub(r"(func.func @.*)(%\w+)(: i1\b.*\n)", _COMPUTED_CONDITION, before)
    rewritten = kg.parse(before)
    for rewrite in rng.choice(PIPELINES):
        rewrite.run(rewritten)
    after = with_fault(kg.to_text(rewritten), rng)
    return after and (before, after)


def try_planted_faults(seeds, natively):
    """Assert soundness on the pairs of these seeds, and return counts."""
    counts, proved = Counter(), []
    for seed in seeds:
        if not (pair := planted_pair(seed)):
            continue
        counts["programs"] += 1
        # The loops here are short, so they would never be steps.
        with patch("xdsl_kernelgen.check.proof.prover._FEW_OPS", 100 * (seed % 2)):
            if is_proved_soundly(*pair):
                proved.append(pair)
            elif seed % 10 == 0:
                status = sampled(*map(module, pair), trials=8).status
                counts[f"{status} by sampling, of a tenth of those not proved"] += 1
    counts["proved"] = len(proved)
    if natively:
        # The checker is no verifier, and an edit may break a rule that only MLIR's checks.
        valid = [pair for pair in proved if is_valid_for_mlir(pair[1])]
        compare_natively(valid)
        counts["run natively"] = len(valid)
    return counts
