"""Runs libraries under mlir-runner, before and after the buffer passes and MLIR's own.

python -m tests.transforms.native_libraries [PROGRAMS] [FIRST_SEED]

Our passes never see the caller. Each program must print the same, in no more memory.
"""

import sys
from typing import NamedTuple

import xdsl_kernelgen as kg
from tests.generators import libraries
from tests.support import llvm, run, run_natively
from tests.transforms import native_buffers as native
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

PIPELINES = [[CopyCleanupPass()], [PlanMemoryPass()], [CopyCleanupPass(), PlanMemoryPass()]]
DEALLOCATE = "-buffer-deallocation-pipeline"


class Outcome(NamedTuple):
    printed: str
    peak: int
    leaked: int


def rewritten(text, passes):
    """`text`, after `passes` have run on the part above its caller."""
    library, _, caller = text.partition(libraries.SPLIT)
    module = kg.parse(library)
    for each in passes:
        each.run(module)
    module.verify()
    return _body(module) + caller


def _body(module):
    return "".join(native.write_chunks(module, aliases=False)).strip()[len("module {") : -1]


def outcomes(texts, flags=()):
    """What the `@main` of each text does, after `mlir-opt` has run with `flags`."""
    joined = "// -----\n".join(texts)
    texts = run(llvm("mlir-opt"), "-split-input-file", *flags, stdin=joined).stdout
    modules = [kg.parse(text) for text in texts.split("// -----\n")]
    done = run_natively(native.with_counted_heap(native.linked(modules, native.FORKED)), "void")
    for output in done.stdout.split("-12345678901\n")[:-1]:
        figures = native.HEAP_FIGURES.search(output)
        assert figures, f"a program has crashed: {output}"
        yield Outcome(native.HEAP_FIGURES.sub("", output), *map(int, figures.groups()))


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


def main(programs=2000, first=0):
    changed = 0
    for batch, start in enumerate(range(first, first + programs, native.BATCH)):
        changed += compare(range(start, start + native.BATCH), PIPELINES[batch % len(PIPELINES)])
    print(f"{programs} print the same in no more memory, {changed} changed")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
