"""`reduce-while` on generated programs: python -m tests.transforms.native_loops [COUNT]

`scf` programs run under `mlir-runner`, and are compared with what MLIR's own passes leave. A
twentieth as many StableHLO programs run in IREE. `scripts/fuzz.py` puts every kind of loop through
the checker.
"""

import random
import re
import sys
from functools import partial

import numpy as np

import xdsl_kernelgen as kg
from tests.generators.loops import PASS, program
from tests.properties import check_properties, run_pass
from tests.support import llvm, run, run_in_iree, run_natively
from tests.transforms.native_batches import run_batches

INPUTS = (1, 2), (-4, 3)


def programs(kind, seeds, **options):
    """Each has its seed in the names of its functions, so that many fit in one module."""
    for seed in seeds:
        text = program(random.Random(seed), kind, **options)
        yield re.sub(r"@(\w+)", rf"@\1_{seed}", text)


def reduced(text):
    module = kg.parse(text, allow_unregistered=True)
    run_pass(PASS, module)
    return kg.to_text(module)


def changed_share(kind, seeds):
    return sum(check_properties(PASS, text).is_changed for text in programs(kind, seeds)) / len(
        seeds
    )


def compare_in_mlir_runner(kind, seeds):
    texts, main = [*programs(kind, seeds)], []
    for seed, text in zip(seeds, texts, strict=True):
        results = re.search(r"@main_\d+\(.*?\) -> \((.*?)\)", text)[1]
        for a, b in INPUTS:
            name, count = f"%r{len(main)}", results.count("i32")
            main.append(f"""{name}a = arith.constant {a} : i32
                {name}b = arith.constant {b} : i32
                {name}:{count} = func.call @main_{seed}({name}a, {name}b) : (i32, i32) -> ({results})""")
            main += (f"vector.print {name}#{index} : i32" for index in range(count))
    caller = "\n".join(["func.func @main() {", *main, "return }"])
    before = "\n".join([*texts, caller])
    printed = run_natively(before, "void").stdout
    assert len(printed.split()) >= 2 * len(seeds)
    assert run_natively(reduced(before), "void").stdout == printed
    return {"programs": len(seeds)}


def compare_in_iree(seeds):
    before = "\n".join(programs("stablehlo.while", seeds, effects=False))
    before = re.sub(r"func.func (?=@f)", "func.func private ", before)
    calls = [(f"main_{seed}", [*map(np.int32, pair)]) for seed in seeds for pair in INPUTS]
    assert run_in_iree(reduced(before), calls) == run_in_iree(before, calls)
    return {"programs": len(seeds)}


def loop_values(text):
    count = 0
    for op in kg.parse(text).walk():
        if op.name == "scf.for":
            count += len(op.results)
        elif op.name == "scf.while":
            count += len(op.operands) + len(op.results)
    return count


def values_left(kind, seeds):
    """At first; after MLIR's passes; after ours; and after ours and `-canonicalize`.

    The last figure is how many of the programs MLIR's passes fail on, which the others leave out.
    """
    totals, failures = np.zeros(4, int), 0
    for text in programs(kind, seeds):
        passes = "-remove-dead-values", "-canonicalize"
        theirs = run(llvm("mlir-opt"), *passes, stdin=text, status=None)
        if theirs.returncode:
            failures += 1
            continue
        ours = reduced(text)
        tidied = run(llvm("mlir-opt"), "-canonicalize", stdin=ours).stdout
        totals += [*map(loop_values, (text, theirs.stdout, ours, tidied))]
    return (*totals.tolist(), failures)


def main(count=2000):
    for kind in "scf.for", "scf.while":
        run_batches(f"{kind} in mlir-runner", partial(compare_in_mlir_runner, kind), count, size=50)
        print(f"{kind}: loop values of {count // 10}: {values_left(kind, range(count // 10))}")
    run_batches("stablehlo.while in IREE", compare_in_iree, count // 20, size=10)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
