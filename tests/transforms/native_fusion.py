"""Counts the programs that MLIR's `-affine-loop-fusion` miscompiles only after `plan-memory`.

python -m tests.transforms.native_fusion [PROGRAMS]

That pass takes different SSA values for different memory, so two views of an arena mislead it.
With `arena=none` there are no such views. The pass has faults on plain buffers too, which any
change to a program may expose, so this reports counts. A program that it breaks anyway is skipped.
"""

import sys
from collections import Counter

import xdsl_kernelgen as kg
from tests.properties import run_pass
from tests.support import llvm, run
from tests.transforms.native_batches import BATCH
from tests.transforms.native_buffers import network_programs
from tests.transforms.native_memory import planned_programs
from tests.transforms.native_runner import body_of, run_on_counted_heap
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

FUSION = ["-convert-linalg-to-affine-loops", "-affine-loop-fusion"]


def fused(text):
    """The ops of the program after `FUSION`, or `None` if mlir-opt refuses it or crashes."""
    done = run(llvm("mlir-opt"), "-mlir-print-local-scope", *FUSION, stdin=text, status=None)
    return None if done.returncode else done.stdout.strip()[len("module {") : -1]


def printed_by(texts):
    """What each program prints, or `None` in place of a program that is `None`."""
    distinct = [text for text in dict.fromkeys(texts) if text is not None]
    outcomes = run_on_counted_heap(distinct)
    printed = {text: outcome.printed for text, outcome in zip(distinct, outcomes, strict=True)}
    return [printed.get(text) for text in texts]


def survives_fusion(texts, expected):
    """For each program, whether it prints what is expected after `FUSION`."""
    found = printed_by([fused(text) for text in texts])
    return [new == old for new, old in zip(found, expected, strict=True)]


def planned(text, arena):
    module = kg.parse(text)
    run_pass(PlanMemoryPass(arena=arena), module)
    return body_of(module)


def program(seed):
    """An even seed gives a network, and an odd one a program with loops and branches."""
    generate = planned_programs if seed % 2 else network_programs
    (text,) = generate(range(seed, seed + 1))
    return body_of(kg.parse(text))


def surviving_programs(seeds):
    """`(seed, text, what it prints)` for the programs that `FUSION` alone compiles correctly."""
    texts = [program(seed) for seed in seeds]
    expected = printed_by(texts)
    survives = survives_fusion(texts, expected)
    programs = zip(seeds, texts, expected, strict=True)
    return [each for each, is_right in zip(programs, survives, strict=True) if is_right]


def compare(seeds):
    """Returns counts by name, and the seeds that fusion breaks after `arena=none`."""
    programs = surviving_programs(seeds)
    counts = Counter(programs=len(programs), skipped=len(seeds) - len(programs))
    expected = [printed for _, _, printed in programs]
    broken = {}
    for arena in "heap", "none":
        outputs = [planned(text, arena) for _, text, _ in programs]
        results = zip(programs, survives_fusion(outputs, expected), strict=True)
        broken[arena] = [seed for (seed, _, _), is_right in results if not is_right]
        counts[f"broken with arena={arena}"] = len(broken[arena])
    return counts, broken["none"]


def main(programs=200):
    totals, failures, seed = Counter(), [], 0
    while totals["programs"] < programs:
        counts, broken = compare(range(seed, seed + BATCH))
        totals.update(counts)
        failures += broken
        seed += BATCH
    figures = ", ".join(f"{count} {name}" for name, count in totals.items())
    print(f"loop fusion, in seeds 0 to {seed - 1}: {figures}", flush=True)
    if failures:
        print(f"With arena=none, fusion breaks the programs of the seeds {failures}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
