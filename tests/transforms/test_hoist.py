"""The hoisting pass against brute force, on users' ops, and on real files."""

import random
import re
import sys
from functools import cache
from itertools import groupby

import pytest
from xdsl.dialects import arith, builtin, func
from xdsl.ir import Block, Region
from xdsl.irdl import IRDLOperation, irdl_op_definition, traits_def
from xdsl.traits import Pure

import xdsl_kernelgen as kg
from tests.support import ROOT, data_files, llvm, native, run, shared
from xdsl_kernelgen.check import check_equivalence
from xdsl_kernelgen.dialects.flow import DispatchOp, Streamable
from xdsl_kernelgen.transforms.hoist_unstreamable_ops import HoistUnstreamableOpsPass

PASS = HoistUnstreamableOpsPass()

KINDS = {
    "dispatch": "flow.dispatch @e::@f({values}) {{id = {id}}} : ({types}) -> i32",
    "call": "flow.call @queued({values}) {{id = {id}}} : ({types}) -> i32",
    "pure": "arith.addi {values} {{id = {id}}} : i32",
    "trap": "arith.divsi {values} {{id = {id}}} : i32",
    "effect": '"my.effect"({values}) {{id = {id}}} : ({types}) -> i32',
}
STREAMABLE, EFFECTS = {"dispatch", "call"}, {"call", "effect"}


def test_each_refusal_has_a_remark_with_its_blocker():
    module = kg.read(ROOT / "tests/filecheck/transforms/hoist/keeps.mlir", allow_unregistered=True)
    text, remarks = kg.to_text(module), PASS.run(module).remarks
    assert kg.to_text(module) == text
    assert remarks
    assert all(remark.blocker and not remark.applied for remark in remarks)
    assert sum("block kept" in remark.message for remark in remarks) == 2


def random_block(rng):
    """For each op, its kind and the earlier ops that it uses; -1 is the function's argument."""
    kinds = rng.choices(list(KINDS), [8, 1, 3, 4, 1], k=rng.randint(2, 11))
    return [
        (kind, [rng.randrange(i) if i and rng.random() < 0.4 else -1 for _ in "ab"])
        for i, kind in enumerate(kinds)
    ]


def hoisted(block):
    """The numbers of the ops in their new order, and the report."""
    lines = [
        f"%v{i} = "
        + KINDS[kind].format(values=", ".join(f"%v{j}" for j in uses), types="i32, i32", id=i)
        for i, (kind, uses) in enumerate(block)
    ]
    text = "\n".join(["func.func @f(%v-1: i32) {", *lines, "return", "}"])
    module = kg.parse(text, allow_unregistered=True)
    report = PASS.run(module)
    output = kg.to_text(module)
    assert not any(remark.applied for remark in PASS.run(module).remarks)
    assert kg.to_text(module) == output
    return [int(found) for found in re.findall(r"id = (\d+)", output)], report


def must_precede(block, i, j):
    kinds = {block[i][0], block[j][0]}
    return i in block[j][1] or (i < j and bool(kinds & EFFECTS) and "pure" not in kinds)


def fewest_streams(block):
    """Tries every valid order."""
    everything = frozenset(range(len(block)))

    @cache
    def best(left, in_stream):
        options = []
        for j in left:
            if not any(must_precede(block, i, j) for i in left):
                streamable = block[j][0] in STREAMABLE
                options.append((streamable and not in_stream) + best(left - {j}, streamable))
        return min(options, default=0)

    return best(everything, False)


def streams(block, order):
    return [
        list(ops) for found, ops in groupby(order, lambda i: block[i][0] in STREAMABLE) if found
    ]


@pytest.mark.slow
def test_against_brute_force():
    rng, improved = random.Random(0), 0
    for _ in range(1500):
        block = random_block(rng)
        order, report = hoisted(block)
        assert sorted(order) == list(range(len(block)))
        assert not any(must_precede(block, j, i) for n, i in enumerate(order) for j in order[n:])
        before, after = streams(block, sorted(order)), streams(block, order)
        assert len(after) == fewest_streams(block), block
        assert report.summary == {"streams_before": len(before), "streams_after": len(after)}
        assert any(remark.applied for remark in report.remarks) == (order != sorted(order))
        assert after == before or len(after) < len(before), block
        improved += len(after) < len(before)

        free = {-1}
        for i, (kind, uses) in enumerate(block):
            if kind == "pure" and free.issuperset(uses):
                free.add(i)
        top = order[: order.index(after[0][0])] if after else order
        assert top == sorted(top)
        assert free - {-1} <= set(top)
    assert improved > 300


@irdl_op_definition
class PureKernel(IRDLOperation):
    name = "user.pure_kernel"
    traits = traits_def(Streamable(), Pure())


@irdl_op_definition
class Kernel(IRDLOperation):
    name = "user.kernel"
    traits = traits_def(Streamable())


@irdl_op_definition
class Host(IRDLOperation):
    name = "user.host"


def order_after(*ops):
    body = Block([*ops, func.ReturnOp()])
    module = builtin.ModuleOp([func.FuncOp("f", ((), ()), Region(body))])
    PASS.run(module)
    module.verify()
    return [ops.index(op) for op in body.ops if op in ops]


@pytest.mark.parametrize("kernel", [PureKernel, Kernel])
def test_a_users_op_is_streamable_by_its_trait(kernel):
    size = arith.ConstantOp.from_int_and_width(4, builtin.IndexType())
    vector = builtin.TensorType(builtin.f32, [builtin.DYNAMIC_INDEX])
    entry = builtin.SymbolRefAttr("e", ["f"])
    dispatch = DispatchOp(entry, [], [vector], workload=size.results, result_dims=size.results)
    assert order_after(kernel(), size, dispatch) == [1, 0, 2]


def test_a_pure_streamable_op_stays_between_its_effects():
    assert order_after(PureKernel(), Host(), PureKernel()) == [0, 1, 2]
    (remark,) = PASS.run(builtin.ModuleOp([PureKernel(), Host(), PureKernel()])).remarks
    assert remark.message.startswith("'user.host' kept: it has unknown effects")


@pytest.mark.parametrize("called", ["ping", "pong"])
def test_a_call_stays_between_streams_if_its_recursion_has_effects(called):
    module = kg.parse(
        f"""func.func private @ping() {{
          call @pong() : () -> ()
          "my.effect"() : () -> ()
          return
        }}
        func.func private @pong() {{
          call @ping() : () -> ()
          return
        }}
        func.func @f() {{
          flow.dispatch @e::@f() : () -> ()
          call @{called}() : () -> ()
          flow.dispatch @e::@f() : () -> ()
          return
        }}""",
        allow_unregistered=True,
    )
    (remark,) = PASS.run(module).remarks
    assert remark.message.startswith("'func.call' kept: 'my.effect' at 3:11 has unknown effects")


def alternating(count):
    lines = ["func.func @f(%n0: index, %t0: tensor<f32>) {"]
    for i in range(count):
        lines += [
            f"%t{i + 1} = flow.dispatch @e::@f[%n{i}](%t{i}) : (tensor<f32>) -> tensor<f32>",
            f"%n{i + 1} = arith.addi %n{i}, %n0 : index",
        ]
    return "\n".join([*lines, "return", "}"])


def nest(depth):
    level = "flow.dispatch @e::@f() : () -> ()\n%c{0} = arith.constant 1 : i32\nscf.if %p {{\n"
    return f"func.func @f(%p: i1) {{\n{''.join(map(level.format, range(depth)))}{'}' * depth} return }}"


def calls_made(text):
    module, calls = kg.parse(text), 0

    def count(frame, event, argument):
        nonlocal calls
        calls += 1

    previous = sys.getprofile()
    sys.setprofile(count)
    try:
        report = PASS.run(module)
    finally:
        sys.setprofile(previous)
    assert any(remark.applied for remark in report.remarks)
    return calls


@pytest.mark.parametrize(("make", "size"), [(alternating, 200), (nest, 25)])
def test_work_is_linear(make, size):
    assert calls_made(make(10 * size)) < 11 * calls_made(make(size))


FLOW_FILES = [*data_files("corpus/flow/*.mlir"), ROOT / "examples/iree_pyramid.mlir"]


@pytest.mark.parametrize("path", FLOW_FILES)
@pytest.mark.slow
def test_real_files_mean_the_same(path):
    module = kg.read(path)
    summary = PASS.run(module).summary
    assert summary["streams_after"] == (2 if path.name.startswith(("branch", "readback")) else 1)
    assert check_equivalence(kg.read(path), module).status == "same"


@pytest.mark.native
def test_the_original_passs_test():
    path = shared("upstream/passes/hoist_unstreamable_ops.mlir")
    output = run("kernelgen-opt", "-split-input-file", f"-{PASS.name}", path).stdout
    assert not run(llvm("FileCheck"), path, stdin=output).stderr


@pytest.mark.native
@pytest.mark.parametrize("path", FLOW_FILES)
def test_iree_computes_the_same_values(path, tmp_path):
    def values(text):
        program = tmp_path / "program.vmfb"
        run(native("iree", "iree-compile"), "-", "--compile-from=flow", "-o", program, stdin=text)
        name = path.name.partition(".")[0].removeprefix("iree_")
        rng = random.Random(0)
        inputs = [",".join(f"{rng.uniform(0.6, 0.9):.3}" for _ in range(16)) for _ in "ab"]
        return run(
            native("iree", "iree-run-module"),
            *(f"--module={program}", "--device=local-sync", f"--function={name}"),
            *(f"--input=4x4xf32={numbers}" for numbers in inputs),
        ).stdout

    expected = values(path.read_text())
    # Each turn of `loop` drops a row, until none is left.
    assert re.search(r"0x4xf32=" if "loop" in path.name else r"xf32=\[.*[1-9]", expected)
    assert values(run("xdsl-opt", path, "-p", PASS.name).stdout) == expected
