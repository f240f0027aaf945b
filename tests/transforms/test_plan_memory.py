"""`plan-memory` on whole networks and generated programs, and its picture."""

import sys

import pytest

import xdsl_kernelgen as kg
from benchmarks.network_runner import measure
from tests.generators.plan_memory import PASS, program
from tests.properties import check_properties
from tests.support import ROOT, data_path, llvm, run
from tests.transforms import native_memory
from xdsl_kernelgen.tools import memory_plot
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.plan_memory.picture import picture_of

RESNET = ROOT / "examples/resnet18.mlir"


def planned(path):
    CopyCleanupPass().run(module := kg.read(path))
    summary = PASS.run(module).summary
    module.verify()
    return module, summary


def test_buffers_of_whole_pages_are_staggered():
    module = kg.parse("""!m = memref<1024xf32>
    func.func @f(%x: !m) {
      %a = memref.alloc() : !m
      %b = memref.alloc() : !m
      linalg.add ins(%a, %b : !m, !m) outs(%x : !m)
      return
    }""")
    PASS.run(module)
    assert "arith.constant 4112 : index" in kg.to_text(module)


@pytest.mark.parametrize(("length", "views"), [(3, 3), (30, 2)])
def test_a_long_chain_of_views_is_not_copied(length, views):
    casts = (f"%v{n + 1} = memref.cast %v{n} : !m to !m" for n in range(length))
    twice = 2 * [f"memref.copy %x, %v{length} : !m to !m\nmemref.copy %v{length}, %x : !m to !m"]
    lines = "%v0 = memref.alloc() : !m", "%other = memref.alloc() : !m", *casts, *twice, "return"
    module = kg.parse("!m = memref<4xf32>\nfunc.func @f(%x: !m) {" + "\n".join(lines) + "}")
    PASS.run(module)
    assert kg.to_text(module).count("memref.view") == views


@pytest.mark.slow
@pytest.mark.parametrize("form", ["", ".plain"])
@pytest.mark.parametrize("name", ["bert", "llama_step", "lstm", "resnet18"])
def test_a_network_is_near_its_lower_bound_and_stays_so(name, form):
    module, summary = planned(data_path(f"networks/{name}{form}.mlir"))
    bound = summary["lower_bound_bytes"]
    assert bound <= summary["peak_bytes_after"] <= min(1.1 * bound, summary["peak_bytes_before"])
    assert ("memref.dealloc" in (once := kg.to_text(module))) == (form == "")
    assert summary["buffers_planned"] > 2 * summary["buffers_left"]
    again = PASS.run(module).summary
    assert kg.to_text(module) == once
    assert again["peak_bytes_before"] == again["peak_bytes_after"] == summary["peak_bytes_after"]


@pytest.mark.native
@pytest.mark.parametrize(("name", "allocations"), [("llama_step", 1), ("lstm", 1)])
def test_a_network_runs_in_the_memory_that_the_summary_states(name, allocations):
    llvm("mlir-runner")
    module, summary = planned(path := data_path(f"networks/{name}.mlir"))
    before, after = measure(path.read_text()), measure(kg.to_text(module))
    assert after["checksum"] == before["checksum"]
    assert (after["allocations"], after["leaked"]) == (allocations, 0)
    assert after["peak"] == pytest.approx(summary["peak_bytes_after"], rel=0.03)


@pytest.mark.native
def test_the_deallocation_pipeline_can_follow():
    module, _ = planned(path := data_path("networks/lstm.plain.mlir"))
    freed = run(llvm("mlir-opt"), "-buffer-deallocation-pipeline", stdin=kg.to_text(module)).stdout
    before, after = measure(path.read_text()), measure(freed)
    assert after["checksum"] == before["checksum"]
    assert after["leaked"] < 210_000  # Its result.


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(30))
def test_generated_programs_mean_the_same(seed):
    assert check_properties(PASS, program(seed)).is_changed


@pytest.mark.native
@pytest.mark.parametrize("make", native_memory.KINDS, ids=lambda make: make.__name__)
def test_generated_programs_run_the_same(make):
    assert native_memory.compare(make(range(12)))


@pytest.mark.native
def test_generated_programs_under_valgrind():
    assert native_memory.compare(native_memory.planned_programs(range(12, 15)), under_valgrind=True)


@pytest.mark.slow
def test_the_picture_shows_what_the_summary_says():
    module, summary = planned(RESNET)
    before, after = picture_of(kg.read(RESNET)), picture_of(module)
    assert (len(before.allocated), len(after.allocated), len(after.copies)) == (58, 1, 1)
    assert after.peak == summary["peak_bytes_after"]
    assert after.lower_bound == summary["lower_bound_bytes"]
    upper, lower = memory_plot.draw(before, after).axes
    assert len(lower.patches) == 1 + len(after.live)
    assert "@net, peak 28.2 MB" in upper.get_title("left")


@pytest.mark.slow
@pytest.mark.parametrize(("suffix", "mark"), [("png", b"PNG"), ("SVG", b"<svg"), ("pdf", b"%PDF")])
def test_the_suffix_picks_the_format(suffix, mark, tmp_path):
    plot = tmp_path / f"plot.{suffix}"
    text = "module {}" if suffix == "pdf" else program(0)
    run("kernelgen-opt", "--plan-memory", f"--memory-plot={plot}", stdin=text)
    assert mark in plot.read_bytes()[:400]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "setup", "message"),
    [
        ("plot.txt", "", "must end in a format"),
        ("none/plot.png", "", "cannot write"),
        ("plot.png", "sys.modules['matplotlib'] = None", "pip install '.[plot]'"),
    ],
)
def test_a_plot_that_cannot_be_made_is_a_short_error(name, setup, message, tmp_path):
    script = f"import sys\n{setup}\nfrom xdsl_kernelgen.tools.console import opt\nopt()"
    flags = f"--memory-plot={name}", "-o", "out.mlir"
    done = run(sys.executable, "-c", script, *flags, stdin="module {}", status=1, cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert message in line
    assert not [*tmp_path.iterdir()]


def test_a_live_range_ends_with_its_block():
    """What `linalg.add` writes outlives its block, so it belongs with the allocation."""
    m = "memref<4xi32>"
    text = f"""func.func @f(%k: i32, %p: i1, %q: i1) -> i32 {{
      %i = arith.constant 1 : index
      %t = memref.alloc() : {m}
      %u = memref.alloc() : {m}
      linalg.fill ins(%k : i32) outs(%u : {m})
      memref.copy %u, %t : {m} to {m}
      scf.if %p {{
        scf.if %q {{
          linalg.fill ins(%k : i32) outs(%t : {m})
          memref.copy %t, %u : {m} to {m}
        }}
        linalg.add ins(%u, %u : {m}, {m}) outs(%t : {m})
      }}
      %x = memref.load %t[%i] : {m}
      return %x : i32
    }}"""
    assert check_properties(PASS, text).is_changed
