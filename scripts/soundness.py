"""Hold the checker's proof against the sampler and against native runs, on wrong rewrites.

    python -m scripts.soundness faults [--programs N] [--seed N]
    python -m scripts.soundness mutants [NAME...]

`faults` plants a fault in generated programs. `mutants` disables each safety condition of a pass,
as `scripts.mutate` does, and takes what the pass then makes of its tests' inputs. Both fail if a
pair is proved although the sampler or mlir-runner can tell it apart.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

import xdsl_kernelgen as kg
from scripts.mutate import Sources, copy_of_tree, write_source
from tests.check.running import module, sampled
from tests.soundness import (
    compare_natively,
    is_proved_soundly,
    is_valid_for_mlir,
    try_planted_faults,
)
from tests.support import ROOT, lit_cases, run
from tests.transforms.native_batches import run_batches
from xdsl_kernelgen.diagnostics import KernelgenError
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.reduce_while import ReduceAnyWhilePass

LIT_TESTS = {
    "copy_cleanup": "copy_cleanup/*.mlir",
    "plan_memory": "plan_memory/*.mlir",
    "reduce_while": "reduce_*.mlir",
    "hoist": "hoist/*.mlir",
    "constant_sinking": "constant_sinking/*.mlir",
    "lmhlo_while": "lmhlo_while/*.mlir",
}
HAZARDS = sorted((ROOT / "tests/transforms/hazards").glob("*.mlir"))


def jobs(name):
    """Each pass to run, with its input."""
    rewrite = import_module(f"tests.generators.{name}").PASS
    cases = list(lit_cases(f"transforms/{LIT_TESTS[name]}").values())
    if name == "reduce_while":
        return [(each, text) for text in cases for each in (rewrite, ReduceAnyWhilePass())]
    lit_pass = CopyCleanupPass(assume_noalias=True) if name == "copy_cleanup" else rewrite
    found = [(lit_pass, text) for text in cases]
    if name in ("copy_cleanup", "plan_memory"):
        found += [(rewrite, path.read_text()) for path in HAZARDS]
    return found


def print_outputs(name):
    """Runs in the tree that has the mutant, which may crash the pass."""
    outputs = []
    for rewrite, text in jobs(name):
        outputs.append(None)
        with suppress(Exception):
            rewritten = module(text)
            rewrite.run(rewritten)
            outputs[-1] = kg.to_text(rewritten)
    print(json.dumps(outputs))


def outputs_in(tree: Path, name):
    command = [sys.executable, "-m", "scripts.soundness", "outputs", name]
    environment = {**os.environ, "PYTHONPATH": str(tree)}
    with suppress(subprocess.TimeoutExpired):
        done = run(*command, cwd=tree, env=environment, status=None, timeout=30)
        return json.loads(done.stdout or "[]")
    return []


def judge(rewrite, before, after):
    """Assert that the pair is not proved wrongly, and say what it is."""
    options = {"assume_noalias": getattr(rewrite, "assume_noalias", False), "time_budget": 5}
    try:
        modules = module(before), module(after)
    except KernelgenError:
        return "invalid IR"
    if not is_proved_soundly(before, after, **options):
        return f"not proved and {sampled(*modules, **options).status}"
    if is_valid_for_mlir(before) and not is_valid_for_mlir(after):
        return "proved but refused by mlir-opt"  # The checker is no verifier.
    if "func.func @main() {" in before and "printMemref" not in before:
        compare_natively([(before, after)])
        return "proved and run natively"
    return "proved"


def try_mutants(tree, name):
    sources, inputs, counts = Sources(tree / "xdsl_kernelgen"), jobs(name), Counter()
    seen = set(enumerate(outputs_in(tree, name)))
    assert seen, "the pass does not run with nothing disabled"
    for mutant in import_module(f"tests.mutants.{name}").MUTANTS:
        path, text = sources.mutated(*mutant)
        write_source(path, text)
        outputs = outputs_in(tree, name)
        write_source(path, sources.text[path])
        counts["mutants"] += 1
        for number, output in enumerate(outputs):
            if output and (number, output) not in seen:
                seen.add((number, output))
                counts[f"outputs {judge(*inputs[number], output)}"] += 1
    print(
        f"{name}: no failure: {', '.join(f'{n} {what}' for what, n in counts.items())}", flush=True
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=["faults", "mutants", "outputs"])
    parser.add_argument("names", nargs="*", help=f"of {', '.join(LIT_TESTS)}; default: all")
    parser.add_argument("--programs", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.job == "faults":
        compare = partial(try_planted_faults, natively=True)
        run_batches("planted faults", compare, args.programs, size=100, first_seed=args.seed)
    elif args.job == "outputs":
        print_outputs(*args.names)
    else:
        with copy_of_tree() as tree:
            for name in args.names or LIT_TESTS:
                try_mutants(tree, name)


if __name__ == "__main__":
    main()
