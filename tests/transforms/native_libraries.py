"""Runs libraries under mlir-runner, before and after the buffer passes and MLIR's own.

python -m tests.transforms.native_libraries [PROGRAMS] [FIRST_SEED]

Our passes never see the caller. Each program must print the same, in no more memory.
"""

import sys

import xdsl_kernelgen as kg
from tests.generators import libraries
from tests.properties import run_pass
from tests.support import llvm, run
from tests.transforms.native_batches import BATCH, run_batches
from tests.transforms.native_runner import body_of, run_on_counted_heap
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

PIPELINES = [[CopyCleanupPass()], [PlanMemoryPass()], [CopyCleanupPass(), PlanMemoryPass()]]
DEALLOCATE = "-buffer-deallocation-pipeline"


def rewritten(text, passes):
    """`text`, after `passes` have run on the part above its caller."""
    library, _, caller = text.partition(libraries.SPLIT)
    module = kg.parse(library)
    for each in passes:
        run_pass(each, module)
    return body_of(module) + caller


def outcomes(texts, flags=()):
    """What the `@main` of each text does, after `mlir-opt` has run with `flags`."""
    joined = "// -----\n".join(texts)
    texts = run(llvm("mlir-opt"), "-split-input-file", *flags, stdin=joined).stdout
    found = run_on_counted_heap([kg.parse(text) for text in texts.split("// -----\n")])
    for outcome in found:
        assert outcome.peak is not None, f"a program has crashed: {outcome.printed}"
    return found


def compare(seeds, passes):
    """Assert that no program gets worse. Returns how many of them `passes` change."""
    padding, changed = libraries.ROW_BYTES // 4, 0
    for frees in True, False:
        chosen = [seed for seed in seeds if (seed % 2 == 0) == frees]
        before = [rewritten(libraries.program(seed), []) for seed in chosen]
        after = [rewritten(libraries.program(seed), passes) for seed in chosen]
        changed += sum(old != new for old, new in zip(before, after, strict=True))
        later = [[], ["-canonicalize"]]
        if not frees:
            later = [[], [DEALLOCATE], ["-canonicalize", DEALLOCATE]]
        for flags in later:
            results = outcomes(before, flags), outcomes(after, flags)
            for seed, old, new in zip(chosen, *results, strict=True):
                where = f"seed {seed}, {[each.name for each in passes]}, then {flags}"
                assert new.printed == old.printed, where
                assert new.peak <= old.peak + padding, f"{where}: {old.peak} became {new.peak}"
                assert not new.leaked or old.leaked, f"{where}: {new.leaked} bytes leak"
    return changed


def compare_batch(seeds):
    """The pipelines take turns."""
    passes = PIPELINES[seeds[0] // BATCH % len(PIPELINES)]
    return {"programs": len(seeds), "changed": compare(seeds, passes)}


def main(programs=2000, first_seed=0):
    run_batches("libraries", compare_batch, programs, first_seed=first_seed)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
