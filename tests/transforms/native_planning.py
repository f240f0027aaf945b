"""Runs whole programs under mlir-runner, before and after `plan-memory`.

python -m tests.transforms.native_planning [PROGRAMS] [UNDER_VALGRIND] [FIRST_SEED] [ARENA]

The pass never sees the caller. Each program must print the same and leak no more, and its worst
call must need no more memory. The seed chooses the form of the program, from `FORMS`.
"""

import difflib
import re
import sys
import tempfile
import traceback
from collections import Counter
from functools import partial
from typing import NamedTuple

from xdsl.dialects.arith import ConstantOp
from xdsl.dialects.builtin import IndexType
from xdsl.rewriter import Rewriter

import xdsl_kernelgen as kg
from tests.generators import whole_programs
from tests.generators.libraries import SPLIT
from tests.properties import run_pass
from tests.support import llvm, run
from tests.transforms.native_batches import BATCH, run_batches
from tests.transforms.native_libraries import DEALLOCATE
from tests.transforms.native_runner import (
    START_CALL,
    body_of,
    run_on_counted_heap,
    run_under_valgrind,
)
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass

_LIVENESS = "-optimize-allocation-liveness"
FORMS = {
    "no frees": [],
    "own frees": [],
    "deallocated": [DEALLOCATE],
    "freed early": [DEALLOCATE, _LIVENESS],
    "blocks": [DEALLOCATE, _LIVENESS, "-convert-scf-to-cf"],
}
"""The flags of mlir-opt that make each form. A program that it refuses has its own frees."""
PADDING = 512
"""The bytes that alignment may add to the peak."""
MANY_PATHS = 400
"""A peak that seems to rise is measured again on this many paths, to find the input's worst."""

_ENTRY_CALL = re.compile(r"^(.*)func\.call @entry\((.*)\) : \((.*)\) -> (.*)$", re.M)


class Case(NamedTuple):
    """A library before and after the pass, as the text of its ops."""

    seed: int
    form: str
    before: str
    after: str
    later: str = ""
    """What has been done to the libraries since the pass."""
    checks_heap: bool = True

    def source(self, paths=whole_programs.PATHS):
        return whole_programs.program(self.seed, self.form == "own frees", paths)

    def linked(self, library, paths=whole_programs.PATHS):
        """`library` with its caller, which passes an arena if the entry asks for one."""
        caller = self.source(paths).partition(SPLIT)[2]
        return library + _ENTRY_CALL.sub(partial(_entry_call, library), caller)

    def failure(self, problem):
        with tempfile.NamedTemporaryFile(
            "w", prefix=f"planning_{self.seed}_", suffix=".mlir", delete=False
        ) as file:
            file.write(f"{self.before}\n{SPLIT}{self.source().partition(SPLIT)[2]}")
        cleanup = ", after copy-cleanup" if _is_cleaned(self.seed) else ""
        where = f"seed {self.seed} ({self.form}{cleanup}{self.later})"
        return f"{where}: {problem}\nThe input is in {file.name}"


def _entry_call(library, call):
    assigned, operands, types, results = call.groups()
    head = re.search(r"func\.func @entry\(.*", library)[0]
    size = re.search(r"kernelgen\.arena_size = (@\w+|\d+)", head)
    if not size:
        return f"{START_CALL}\n{call[0]}"
    alignment = re.search(r"kernelgen\.arena_alignment = (\d+)", head)[1]
    arena, computed, operand = f"memref<{size[1]}xi8>", "", ""
    if size[1].startswith("@"):
        arena, operand = "memref<?xi8>", "%bytes"
        computed = f"%bytes = func.call {size[1]}({operands}) : ({types}) -> index"
    return f"""{START_CALL}
        {computed}
        %arena = memref.alloc({operand}) {{alignment = {alignment}}} : {arena}
        {assigned}func.call @entry({operands}, %arena) : ({types}, {arena}) -> {results}
        memref.dealloc %arena : {arena}"""


def _is_cleaned(seed):
    return seed % 4 == 3


def _short_diff(old, new):
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=0)
    return "\n".join(line[:160] for line in list(lines)[2:14])


def _after_mlir(library, flags):
    """The ops of `library` after mlir-opt has run, or `None` if it refuses them."""
    if "-convert-scf-to-cf" in flags and "affine.for" in library:
        flags = [*flags[:-1], "-lower-affine", flags[-1]]  # Its body must stay one block.
    done = run(llvm("mlir-opt"), "-mlir-print-local-scope", *flags, stdin=library, status=None)
    return None if done.returncode else done.stdout.strip()[len("module {") : -1]


def library_of(seed):
    """The name of the seed's form, and its library in that form."""
    form = list(FORMS)[seed % len(FORMS)]
    library = whole_programs.program(seed, form == "own frees").partition(SPLIT)[0]
    if FORMS[form]:
        library = _after_mlir(library, FORMS[form])
    if library is None:
        return "own frees", whole_programs.program(seed, frees=True).partition(SPLIT)[0]
    return form, library


def _has_two_iterations(op):
    if op.name == "scf.forall":
        return tuple(op.properties["staticUpperBound"].get_values()) == (2,)
    if op.name == "scf.parallel":
        bound = op.operands[1].owner
        return getattr(bound, "name", "") == "arith.constant" and bound.value.value.data == 2
    return False


def _interleave_parallel_loops(module):
    """Let the two iterations of a parallel loop take turns, op by op. Returns whether any did.

    The usual lowering runs one after the other, which would hide a buffer that they share.
    """
    loops = [op for op in module.walk() if _has_two_iterations(op)]
    for loop in reversed(loops):
        body = loop.regions[0].block
        counters = [ConstantOp.from_int_and_width(number, IndexType()) for number in range(2)]
        copies = [{body.args[0]: counter.result} for counter in counters]
        turns = [op.clone(values) for op in list(body.ops)[:-1] for values in copies]
        Rewriter.replace_op(loop, [*counters, *turns], new_results=[])
    return bool(loops)


def _cases(seed, rewrite):
    """Run the pass on the seed's library. Returns the pairs of libraries to compare."""
    form, library = library_of(seed)
    case = Case(seed, form, library, library)
    try:
        module = kg.parse(library)
        if _is_cleaned(seed):
            run_pass(CopyCleanupPass(), module)
        run_pass(rewrite, module)
        once, planned = body_of(module), module.clone()
        run_pass(rewrite, module)
    except Exception:
        raise AssertionError(case.failure(traceback.format_exc(limit=-3)[-1500:])) from None
    twice = once if module.is_structurally_equivalent(planned) else body_of(module)
    assert twice == once, case.failure(f"a second run changes it\n{_short_diff(once, twice)}")
    case = case._replace(after=once)
    cases = [case]
    if _interleave_parallel_loops(module):
        later = ", with parallel iterations interleaved"
        cases.append(case._replace(after=body_of(module), later=later, checks_heap=False))
    freed = _after_mlir(library, [DEALLOCATE]) if form == "no frees" else None
    if freed:
        after = _after_mlir(once, [DEALLOCATE])
        assert after, case.failure(f"{DEALLOCATE} refuses the output")
        cases.append(case._replace(before=freed, after=after, later=", then deallocated"))
    return cases


def _outcomes(cases, paths=whole_programs.PATHS):
    """The outcomes before and after the pass, for each case. Equal programs run only once."""
    pairs = [[case.linked(each, paths) for each in (case.before, case.after)] for case in cases]
    texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    try:
        found = dict(zip(texts, run_on_counted_heap(texts), strict=True))
    except AssertionError as error:
        if len(cases) == 1:
            lines = [line[:200] for line in str(error).splitlines()]
            problem = "\n".join(
                ["mlir-opt or mlir-runner fails on the input or output", *lines[:6]]
            )
            raise AssertionError(cases[0].failure(problem)) from None
        return [pair for case in cases for pair in _outcomes([case], paths)]
    return [(found[before], found[after]) for before, after in pairs]


def _is_broken_by_mlir(case, old):
    """Whether MLIR's passes have freed a buffer of the input too early, or twice."""
    if case.form == "own frees" or "memref.dealloc" not in case.before:
        return False
    (original,) = run_on_counted_heap([case.linked(case.source().partition(SPLIT)[0])])
    return old.printed != original.printed or old.leaked != 0


def _problem(case, old, new, checks_peak):
    if old.peak is None or (case.form == "own frees" and old.leaked):
        return "the input itself crashes or leaks"
    if new.printed != old.printed:
        return f"the output differs\n{_short_diff(old.printed, new.printed)}"
    if not case.checks_heap:
        return None
    if new.leaked < 0 or new.leaked > 2**40:
        return "a buffer is freed twice, or was never allocated"
    if new.leaked and not old.leaked:
        return f"{new.leaked} bytes leak"
    if checks_peak and new.peak > old.peak + PADDING:
        ((old, new),) = _outcomes([case], MANY_PATHS)
        if new.peak is None or new.printed != old.printed:
            return f"the output differs on one of {MANY_PATHS} paths"
        if new.peak > old.peak + PADDING:
            return f"the peak rises from {old.peak} to {new.peak} bytes"
    return None


def _valgrind_failures(cases):
    """All cases run together, and a group with a new error is halved until the case is found."""
    _, new = run_under_valgrind([case.linked(case.after) for case in cases])
    if not new.invalid and "uninitialised" not in new.log:
        return []
    if len(cases) > 1:
        middle = len(cases) // 2
        return _valgrind_failures(cases[:middle]) or _valgrind_failures(cases[middle:])
    (case,) = cases
    _, old = run_under_valgrind([case.linked(case.before)])
    if old.invalid or "uninitialised" in old.log:
        return []
    return [case.failure(f"valgrind finds a new error\n{new.log[:1200]}")]


def compare(seeds, rewrite, under_valgrind=False):
    """Assert that `rewrite` makes no program worse. Returns counts by name.

    The error names every seed that fails, each with a file that holds its input.
    """
    cases, failures, counts = [], [], Counter(programs=len(seeds))
    for seed in seeds:
        try:
            cases += _cases(seed, rewrite)
        except AssertionError as error:
            failures.append(str(error))
    # An arena that is a global or an argument is there for the whole call, and longer.
    checks_peak, sound = rewrite.arena in ("heap", "none"), []
    for case, (old, new) in zip(cases, _outcomes(cases), strict=True):
        problem = _problem(case, old, new, checks_peak)
        if problem and _is_broken_by_mlir(case, old):
            counts["comparisons skipped because MLIR's passes break the input"] += 1
        elif problem:
            failures.append(case.failure(problem))
        else:
            sound.append(case)
            if not case.later:
                counts["allocations before"] += old.allocations
                counts["allocations after"] += new.allocations
    if under_valgrind and sound:
        failures += _valgrind_failures([case for case in sound if case.checks_heap])
    if failures:
        raise AssertionError("\n\n".join(failures))
    return counts


def main(programs=2000, under_valgrind=200, first_seed=0, rewrite=None):
    """The first `under_valgrind` of the programs also run under valgrind."""
    rewrite = rewrite or PlanMemoryPass()

    def compare_batch(seeds):
        is_watched = seeds[0] < first_seed + under_valgrind
        counts = compare(seeds, rewrite, is_watched)
        return {**counts, "under valgrind": len(seeds) if is_watched else 0}

    try:
        run_batches("whole programs", compare_batch, programs, min(BATCH, programs), first_seed)
    except AssertionError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    chosen = PlanMemoryPass(arena=sys.argv[4]) if len(sys.argv) > 4 else None
    main(*map(int, sys.argv[1:4]), rewrite=chosen)
