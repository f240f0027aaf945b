"""`reduce-while` on generated programs: python -m tests.transforms.native_loops [COUNT] [KIND...]

Every kind of loop goes through the checker. Programs of `scf` and `affine` also run under
`mlir-runner`, and those of `scf` are compared with what MLIR's own passes leave. A twentieth as many
StableHLO programs run in IREE.
"""

import random
import re
import sys
from collections import Counter
from functools import partial

import numpy as np
from xdsl.context import Context
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import RecursiveMemoryEffect

import xdsl_kernelgen as kg
from tests.generators.loops import KINDS, PASS, program
from tests.properties import check_properties, run_pass
from tests.support import llvm, run, run_in_iree, run_natively
from tests.transforms.native_batches import run_batches
from xdsl_kernelgen.check import check_equivalence
from xdsl_kernelgen.dialects.traits import Carried, Loop

INPUTS = (1, 2), (-4, 3)


@irdl_op_definition
class OwnForOp(IRDLOperation):
    name = "my.for"

    inputs = var_operand_def()
    outputs = var_result_def()
    body = region_def()

    traits = traits_def(
        Loop(lambda op: [Carried([op, op.body], [op.outputs, op.body.block.args[1:]])]),
        RecursiveMemoryEffect(),
    )


def programs(kind, seeds, **options):
    """Each has its seed in the names of its functions, so that many fit in one module."""
    for seed in seeds:
        text = program(random.Random(seed), kind, **options)
        yield re.sub(r"@(\w+)", rf"@\1_{seed}", text)


def reduced(text):
    module = kg.parse(text, allow_unregistered=True)
    run_pass(PASS, module)
    return kg.to_text(module)


def compare_in_checker(kind, seeds):
    changed = sum(check_properties(PASS, text).is_changed for text in programs(kind, seeds))
    return {"programs": len(seeds), "changed": changed}


def compare_as_a_loop_of_the_users(seeds):
    """The pass sees each `scf.for` under another name, with no more than the trait `Loop`."""
    ctx, changed = Context(), 0
    ctx.load_op(OwnForOp)
    for text in programs("scf.for", seeds):
        module = kg.parse(text.replace('"scf.for"', '"my.for"'), ctx=ctx)
        changed += run_pass(PASS, module).summary["loop_values_dropped"] > 0
        after = kg.parse(kg.to_text(module).replace('"my.for"', '"scf.for"'))
        assert check_equivalence(kg.parse(text), after, trials=3).status == "same", text
    return {"programs": len(seeds), "changed": changed}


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


def compare_program_in_iree(text):
    (main,) = (op for op in kg.parse(text).ops if op.sym_name.data == "main")
    random = np.random.default_rng(0)
    shapes = [each.get_shape() for each in main.function_type.inputs]
    calls = [("main", [random.normal(0, 0.3, shape).astype("f4") for shape in shapes])]
    results = run_in_iree(text, calls)
    assert np.isfinite(results).all()
    assert run_in_iree(reduced(text), calls) == results


def loop_values(text):
    """As if all calls were inlined, so that it does not matter whether a function has been copied."""
    functions = {op.sym_name.data: op for op in kg.parse(text).ops}

    def count(op):
        if op.name == "func.call":
            return sum(map(count, functions[op.callee.string_value()].walk()))
        if op.name == "scf.while":
            return len(op.operands) + len(op.results)
        return len(op.results) if op.name == "scf.for" else 0

    public = (each for each in functions.values() if each.sym_visibility is None)
    return sum(count(op) for each in public for op in each.walk())


def without_folding(text):
    """No constant is known, and no op has an identity such as `x - x = 0`. It is not for running."""
    constant = r'(%\w+):1 = "arith.constant"\(\) \{value = (-?\d+) : i32\}.*'
    unknown = r"""\1scale = vector.vscale
        \1cast = arith.index_cast \1scale : index to i32
        \1known = arith.constant \2 : i32
        \1:1 = arith.xori \1cast, \1known : i32"""
    comparison = r'(%\w+):1 = "arith.cmpi"\((.*?)\).*'
    lowest_bit = r"\1wide = arith.shli \2 : i32\n\1:1 = arith.trunci \1wide : i32 to i1"
    text = re.sub(comparison, lowest_bit, re.sub(constant, unknown, text))
    return text.replace("arith.addi", "arith.shli").replace("arith.subi", "arith.shrui")


def compare_with_mlirs_passes(kind, seeds):
    """Counts the loop values. The programs on which MLIR's passes fail are left out."""
    totals = Counter()
    for text in map(without_folding, programs(kind, seeds)):
        passes = "-remove-dead-values", "-canonicalize"
        theirs = run(llvm("mlir-opt"), *passes, stdin=text, status=None)
        if theirs.returncode:
            totals["that MLIR fails on"] += 1
            continue
        first, after_theirs, after_ours = map(loop_values, (text, theirs.stdout, reduced(text)))
        assert after_ours <= after_theirs, text
        totals.update(programs=1, values=first)
        totals.update({"after MLIR's passes": after_theirs, "after ours": after_ours})
    return totals


def main(count=2000, *kinds):
    count = int(count)
    for kind in kinds or [*KINDS, "own"]:
        if kind == "own":
            run_batches(
                "a loop of the user's in the checker", compare_as_a_loop_of_the_users, count
            )
            continue
        run_batches(f"{kind} in the checker", partial(compare_in_checker, kind), count)
        if kind.startswith(("scf", "affine")):
            run_batches(f"{kind} in mlir-runner", partial(compare_in_mlir_runner, kind), count, 50)
        if kind.startswith("scf"):
            run_batches(
                f"{kind} against MLIR", partial(compare_with_mlirs_passes, kind), count // 4
            )
        if kind == "stablehlo.while":
            run_batches(f"{kind} in IREE", compare_in_iree, count // 20, size=10)


if __name__ == "__main__":
    main(*sys.argv[1:])
