"""`copy-cleanup` on the programs of its lit tests, on generated ones and on `tests/data`."""

import json
import re

import pytest
from xdsl.context import Context

import xdsl_kernelgen as kg
from benchmarks import workloads
from tests.generators import contents, crowded
from tests.generators.copy_cleanup import program
from tests.properties import check_properties, run_pass
from tests.support import data_files, data_path, lit_cases
from xdsl_kernelgen.check import check_equivalence
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass

REMOVED = lit_cases("transforms/copy_cleanup/removed*.mlir")


def cleaned(text, assume_noalias=True):
    """By default at its boldest, so that a copy which stays does so for another reason."""
    module = kg.parse(text, allow_unregistered=True)
    report = run_pass(CopyCleanupPass(assume_noalias=assume_noalias), module)
    return kg.to_text(module), report


def reasons(text):
    """The remarks on the copies that stay."""
    return [remark.message for remark in cleaned(text)[1].remarks if not remark.applied]


@pytest.mark.parametrize("name", REMOVED)
@pytest.mark.slow
def test_a_lit_case_means_the_same_without_its_copies(name):
    """A copy that stays needs an `expected-remark`, which the lit test checks."""
    assert check_properties(
        CopyCleanupPass(assume_noalias=True), REMOVED[name], trials=8
    ).is_changed


@pytest.mark.parametrize("name", REMOVED)
def test_the_summary_tells_all_that_the_assumption_would_save(name):
    bold, careful = (cleaned(REMOVED[name], assumes)[1].summary for assumes in (True, False))
    saving = careful.get("bytes_noalias_would_save", 0)
    assert careful["bytes_removed"] + saving >= bold["bytes_removed"]


(OUT,) = (case for case in REMOVED.values() if "@a_chain_into_an_output" in case)


def test_by_default_the_last_copy_stays_and_names_both_cures():
    output, report = cleaned(OUT, assume_noalias=False)
    assert output.count("memref.copy") == 1
    (kept,) = (remark for remark in report.remarks if not remark.applied)
    assert kept.blocker == "linalg.add"
    assert f"at {kept.blocker_position.line}:3" in kept.message
    for text in kept.message, report.causes[0].reason:
        assert "assume-noalias=true" in text
        assert "llvm.noalias" in text
    assert report.summary["bytes_noalias_would_save"] == 16


@pytest.mark.parametrize("seed", range(5))
def test_by_default_the_checker_refuses_what_rests_on_the_assumption(seed):
    verdict = check_equivalence(kg.parse(OUT), kg.parse(cleaned(OUT)[0]), seed=seed)
    assert verdict.status == "different"


def test_of_two_copies_that_aliasing_holds_back_only_one_could_go():
    m = "memref<4xi32>"
    _, report = cleaned(
        f"""func.func @f(%in: {m}, %a: {m}, %b: {m}, %c: {m}) {{
          %t = memref.alloc() : {m}
          linalg.add ins(%in, %in : {m}, {m}) outs(%t : {m})
          memref.copy %t, %a : {m} to {m}
          memref.copy %t, %b : {m} to {m}
          memref.copy %in, %c : {m} to {m}
          return
        }}""",
        assume_noalias=False,
    )
    assert sum("llvm.noalias" in remark.message for remark in report.remarks) == 1
    assert "it copies an argument to an argument" in report.remarks[-1].message
    assert (report.summary["copies_kept"], report.summary["bytes_noalias_would_save"]) == (3, 16)


def test_only_a_rewrite_that_relies_on_the_assumption_says_so():
    assert ["assuming" in remark.message for remark in cleaned(OUT)[1].remarks] == [False, True]
    alone = re.sub(r"linalg.add ins\(.*?\)", "linalg.fill ins(%k : i32)", OUT)
    assert not any("assuming" in remark.message for remark in cleaned(alone)[1].remarks)


def test_the_summary():
    assert cleaned(OUT)[1].summary == {
        "copies_removed": 2,
        "bytes_removed": 32,
        "allocations_removed": 2,
        "copies_kept": 0,
    }


@pytest.mark.parametrize(
    ("make", "left"),
    [
        (workloads.far_reads, []),
        (workloads.copy_chain, ["it copies an argument to an argument"]),
        (workloads.copy_call_chain, []),
        (workloads.copy_nests, []),
        (workloads.dead_call_chain, []),
        (workloads.concatenation, []),
        (workloads.cast_chain, []),
        (workloads.one_scratch_buffer, []),
    ],
)
@pytest.mark.slow
def test_long_chains_go_in_one_run(make, left):
    output, report = cleaned(make(1000))
    assert output.count("memref.copy") == len(left)
    for cause, reason in zip(report.causes, left, strict=True):
        assert reason in cause.reason


def test_a_choice_of_too_many_buffers_may_be_any_of_them():
    m = "memref<4xi32>"
    lines = [f"%b{i} = memref.alloc() : {m}\nmemref.store %k, %b{i}[%i] : {m}" for i in range(12)]
    lines += [
        f"%v{i} = arith.select %p, %{'v' if i > 1 else 'b'}{i - 1}, %b{i} : {m}"
        for i in range(1, 12)
    ]
    text = f"""func.func @f(%p: i1, %k: i32, %j: i32, %i: index) -> i32 {{
      {chr(10).join(lines)}
      %t = memref.alloc() : {m}
      memref.copy %b0, %t : {m} to {m}
      memref.store %j, %v11[%i] : {m}
      %x = memref.load %t[%i] : {m}
      return %x : i32
    }}"""
    (reason,) = reasons(text)
    assert "its source may be written by 'memref.store'" in reason


@pytest.mark.parametrize(("offset", "size"), [(0, 80), (74, 4)], ids=["all", "across two parts"])
def test_a_write_in_the_way_is_found_among_those_to_many_parts(offset, size):
    m, whole = "memref<4xi32>", "memref<80xi32>"

    def part(name, offset, size):
        part_type = f"memref<{size}xi32, strided<[1], offset: {offset}>>"
        return (
            f"{name} = memref.subview %o[{offset}] [{size}] [1] : {whole} to {part_type}\n",
            part_type,
        )

    parts = [part(f"%v{i}", 4 * i, 4) for i in range(20)]
    wide, wide_type = part("%wide", offset, size)
    stores = "".join(
        f"{view}memref.store %k, %v{i}[%i] : {t}\n" for i, (view, t) in enumerate(parts)
    )
    text = f"""func.func @f(%o: {whole}, %i: index, %k: i32) -> i32 {{
      {stores}{wide}
      %t = memref.alloc() : {m}
      memref.copy %v19, %t : {parts[19][1]} to {m}
      {{write}}
      %x = memref.load %t[%i] : {m}
      return %x : i32
    }}"""
    write = (
        f"memref.store %k, %wide[%i] : {wide_type}"
        if size < 80
        else f"memref.store %k, %o[%i] : {whole}"
    )
    (reason,) = reasons(text.replace("{write}", write))
    assert re.search("its source is written at .* before the last read", reason)
    assert "memref.copy" not in cleaned(text.replace("{write}", ""))[0]


def test_a_result_is_still_freed_if_a_branch_yields_a_buffer_that_stays():
    m = "memref<4xi32>"
    output, report = cleaned(f"""func.func @f(%s: {m}, %o: {m}, %p: i1) {{
      %r = scf.if %p -> {m} {{
        %t = memref.alloc() : {m}
        linalg.add ins(%s, %s : {m}, {m}) outs(%t : {m})
        scf.yield %t : {m}
      }} else {{
        scf.yield %s : {m}
      }}
      memref.copy %r, %o : {m} to {m}
      memref.dealloc %r : {m}
      return
    }}""")
    assert "in 1 of 2 branches" in report.remarks[0].message
    assert "memref.dealloc %0" in output


def test_a_call_that_writes_many_globals_may_write_any():
    m, names = "memref<4xi32>", [f"g{i}" for i in range(20)]
    stores = "".join(
        f"%{g} = memref.get_global @{g} : {m}\nmemref.store %k, %{g}[%i] : {m}\n" for g in names
    )
    text = "".join(f'memref.global "private" @{g} : {m} = dense<1>\n' for g in names)
    text += f"""func.func private @all(%i: index, %k: i32) {{\n{stores} return }}
    func.func @f(%i: index, %k: i32) -> i32 {{
      %s = memref.get_global @g19 : {m}
      %t = memref.alloc() : {m}
      memref.copy %s, %t : {m} to {m}
      call @all(%i, %k) : (index, i32) -> ()
      %x = memref.load %t[%i] : {m}
      return %x : i32
    }}"""
    (reason,) = reasons(text)
    assert "its source may be written by 'func.call'" in reason


@pytest.mark.slow
def test_generated_programs_under_the_assumption():
    bold = CopyCleanupPass(assume_noalias=True)
    assert sum(check_properties(bold, program(seed)).is_changed for seed in range(20)) > 10


@pytest.mark.parametrize("path", data_files("cases/copy_cleanup/miss_*.mlir"))
def test_what_the_cpp_pass_misses_ends_with_no_copy(path):
    assert "memref.copy" not in cleaned(path.read_text())[0]


@pytest.mark.parametrize(("generator", "programs"), [(crowded, 50), (contents, 12)])
@pytest.mark.slow
def test_generated_programs_that_reuse_their_buffers(generator, programs):
    texts = map(generator.program, range(programs))
    assert (
        sum(check_properties(generator.PASS, text, trials=1).is_changed for text in texts)
        > programs / 2
    )


@pytest.mark.slow
def test_generated_programs_reach_each_rule():
    reports = (cleaned(crowded.program(seed))[1] for seed in range(60))
    messages = " ".join(remark.message for report in reports for remark in report.remarks)
    rules = ["only the fill", "a splat", "only the broadcast", "loop carries", "of 2 branches"]
    assert [rule for rule in rules if rule not in messages] == []


LIMITS = {
    "tile_reload": ["it copies a view of an argument to a view of an allocation"],
    "masked_tile": ["that may be all of a temporary"] * 3,
    "runtime_stride": ["elements of its target may overlap"],
}
"""The cases that do not end as their right versions do, and why each of their copies stays."""


@pytest.mark.parametrize("path", data_files("cases/needless_copies/*.mlir", exclude=[".right"]))
def test_a_needless_copy_goes(path):
    output, report = cleaned(path.read_text())
    kept = [remark.message for remark in report.remarks if not remark.applied]
    for message, reason in zip(kept, LIMITS.get(path.stem, []), strict=True):
        assert reason in message
    right = path.with_suffix(".right.mlir")
    if right.exists() and path.stem not in LIMITS:
        ops = (
            sorted(re.findall(r"\b[a-z]+\.[a-z_]+\b", kg.to_text(kg.parse(text))))
            for text in (output, right.read_text())
        )
        assert next(ops) == next(ops)


NEEDED = {"resnet18": 610_000, "bert": 50_000, "llama_step": 2_110_000, "lstm": 1_250_000}
"""The most bytes that one call of each network should copy."""


@pytest.mark.parametrize("path", data_files("networks/*.mlir"))
@pytest.mark.slow
def test_a_network_copies_only_what_it_needs(path):
    output, report = cleaned(path.read_text())
    assert sum(cause.bytes for cause in report.causes) <= NEEDED[path.name.partition(".")[0]]
    assert cleaned(output)[0] == output


def test_the_kept_copies_are_summed_up_by_cause():
    big, any_size = "memref<1225000xf32>", "memref<?xf32>"
    _, report = cleaned(f"""func.func @f(%a: {big}, %b: {big}, %c: {any_size}, %d: {any_size}) {{
      %t = memref.alloc() : {big}
      memref.copy %a, %t : {big} to {big}
      "my.keep"(%t) : ({big}) -> ()
      memref.copy %c, %d : {any_size} to {any_size}
      %one = arith.constant 1 : index
      %four = arith.constant 4 : index
      scf.for %i = %one to %four step %one {{
        memref.copy %a, %b : {big} to {big}
      }}
      return
    }}""")
    assert report.as_text().splitlines()[-2:] == [
        "   14.7 MB+ in 2 kept: needed, because it copies an argument to an argument,"
        " and neither can be replaced (largest at 9:9)",
        "     4.9 MB in 1 kept: not proved, because its target escapes through 'my.keep' (at 3:7)",
    ]
    last = json.loads(report.as_json_lines().splitlines()[-1])
    assert last["summary"]["copies_kept"] == 3
    assert [(each["count"], each["bytes"], each["unsized"]) for each in last["causes"]] == [
        (2, 14_700_000, 1),
        (1, 4_900_000, 0),
    ]


def test_the_copies_that_go_from_the_corpus():
    folder = data_path("corpus/memref")
    paths = [
        path for kind in ("fb", "cbw", "outp", "dealloc") for path in folder.glob(f"*_{kind}.mlir")
    ]
    texts = [path.read_text() for path in paths]
    assert sum(text.count("memref.copy") for text in texts) == 90
    assert sum(cleaned(text)[1].summary["copies_kept"] for text in texts) <= 32


def test_strides_are_trusted_again_once_the_view_that_folds_elements_has_gone():
    m, any_stride = "memref<4xi32>", "memref<4xi32, strided<[?]>>"
    text = f"""func.func @f(%o: {any_stride}, %k: i32) {{
      %dead = memref.alloc() : {m}
      %folded = memref.reinterpret_cast %dead to offset: [0], sizes: [4], strides: [0]
        : {m} to memref<4xi32, strided<[0]>>
      %t = memref.alloc() : {m}
      linalg.fill ins(%k : i32) outs(%t : {m})
      memref.copy %t, %o : {m} to {any_stride}
      memref.copy %o, %folded : {any_stride} to memref<4xi32, strided<[0]>>
      return
    }}"""
    assert "memref.copy" not in cleaned(text, assume_noalias=False)[0]


@pytest.mark.parametrize("name", REMOVED)
def test_the_output_is_the_same_when_nobody_wants_the_remarks(name):
    module = kg.parse(REMOVED[name], allow_unregistered=True)
    CopyCleanupPass().apply(Context(), module)
    assert kg.to_text(module) == cleaned(REMOVED[name], assume_noalias=False)[0]
