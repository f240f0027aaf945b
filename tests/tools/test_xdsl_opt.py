"""Stock `xdsl-opt` with the package installed."""

import pytest
from xdsl.xdsl_opt_main import xDSLOptMain

from tests.support import ROOT, run

INFINITY = "%c = arith.constant dense<0xFF800000> : tensor<2xf32>\n"
EXAMPLE = ROOT / "examples/pad_concat.mlir"


def test_a_run_that_names_nothing_of_ours_loads_and_changes_nothing():
    script = """if True:
        import sys
        from xdsl.tools.xdsl_opt import main
        main()
        print(sorted(name for name in sys.modules if name.startswith(("xdsl_kernelgen", "numpy"))))
    """
    text = (
        "func.func @f() -> i32 {\n  %seven = arith.constant 7 : i32\n  func.return %seven : i32\n}"
    )
    output = run("python", "-c", script, "-p", "cse", stdin=text).stdout
    assert output.startswith("builtin.module {")
    assert "func.return %seven" in output
    loaded = [f"xdsl_kernelgen{name}" for name in ("", ".opdefs", ".opdefs.registry", ".universe")]
    assert output.endswith(f"{loaded}\n")


def test_a_pass_of_ours_loads_neither_numpy_nor_tensorflow():
    script = "import sys; from xdsl.tools.xdsl_opt import main; main(); print({'numpy', 'tensorflow'} & {*sys.modules})"
    assert run(
        "python", "-c", script, EXAMPLE, "-p", "copy-cleanup,tfl-reduce-while"
    ).stdout.endswith("set()\n")


@pytest.mark.parametrize(
    "args", [["-p", "copy-cleanup"], ["-f", "kernelgen", "-t", "kernelgen"], ["-f", "kernelgen"]]
)
def test_our_reader_and_writer_are_switched_on(args):
    assert "%c = arith.constant dense<0xFF800000>" in run("xdsl-opt", *args, stdin=INFINITY).stdout


def test_the_switch_ends_with_its_run(tmp_path, capsys):
    (path := tmp_path / "in.mlir").write_text("%seven = arith.constant 7 : i32")
    for passes, start in (("copy-cleanup", "module {"), ("", "builtin.module {")):
        xDSLOptMain(args=[str(path), "-p", passes]).run()
        assert capsys.readouterr().out.startswith(start)


def test_a_driver_with_steps_of_its_own_keeps_them(capsys):
    class Driver(xDSLOptMain):
        def apply_passes(self, prog):
            print("mine")
            super().apply_passes(prog)

    Driver(args=[str(EXAMPLE), "-p", "copy-cleanup"]).run()
    output = capsys.readouterr().out
    assert output.startswith("mine\n#map")
    assert output.count("memref.copy") == 3


def test_our_passes_mix_with_xdsls():
    text = """func.func @f(%s: memref<2xi32>, %i: index) -> i32 {
      %t = memref.alloc() : memref<2xi32>
      memref.copy %s, %t : memref<2xi32> to memref<2xi32>
      %x = memref.load %t[%i] : memref<2xi32>
      %a = arith.constant 2 : i32
      %b = arith.addi %a, %a : i32
      %y = arith.muli %x, %b : i32
      %z = arith.muli %x, %b : i32
      %r = arith.xori %y, %z : i32
      return %r : i32
    }"""
    output = run("xdsl-opt", "-p", "cse,copy-cleanup,dce", stdin=text).stdout
    assert (output.count("arith.muli"), output.count("memref.alloc")) == (1, 0)
    assert (
        "arith.constant 4"
        in run(
            "xdsl-opt", "-p", "copy-cleanup,canonicalize", stdin=text.replace("xori", "addi")
        ).stdout
    )


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--print-op-generic"], '"memref.copy"'),
        (
            ["--print-op-generic", "--print-no-properties"],
            '"memref.subview"(%arg2) {operandSegmentSizes',
        ),
        (["-t", "kernelgen{print-generic-format=true}"], '"memref.copy"'),
        (["--print-debuginfo"], 'pad_concat.mlir":4:3)'),
        (["--print-between-passes"], "IR after copy-cleanup:"),
        (["--time-passes"], "Pass cse took"),
    ],
)
@pytest.mark.slow
def test_stock_flags_still_work(flags, expected):
    assert expected in run("xdsl-opt", EXAMPLE, "-p", "copy-cleanup,cse", *flags).stdout


@pytest.mark.parametrize("route", [["-p", "copy-cleanup"], ["-f", "kernelgen"]])
@pytest.mark.slow
def test_errors_have_no_traceback_and_follow_the_diagnostics_flags(route):
    invalid = "func.func @f() -> i32 {\n  return\n}"
    assert run("xdsl-opt", *route, stdin=invalid, status=1).stderr.startswith(
        ("<stdin>:2:3: error", "stdin:2:3: error")
    )
    assert "returns ()" in run("xdsl-opt", *route, "--verify-diagnostics", stdin=invalid).stdout
    assert "expected" in run("xdsl-opt", *route, "--parsing-diagnostics", stdin="?").stdout
    assert "return" in run("xdsl-opt", *route, "--disable-verify", stdin=invalid).stdout


def test_a_bad_option_gets_one_line():
    (line,) = run("xdsl-opt", "-p", "copy-cleanup{fast=true}", status=1).stderr.splitlines()
    assert "bad options for 'copy-cleanup'" in line


def test_xdsls_own_parser_knows_our_dialects():
    text = """func.func @f(%r: tensor<!tf_type.resource<tensor<2xf32>>>) {
      %0 = "tf_device.cluster"() ({
        %1 = "tf.ReadVariableOp"(%r) {s = #tf_type.shape<2>} : (tensor<!tf_type.resource<tensor<2xf32>>>) -> tensor<2xf32>
        tf_device.return %1 : tensor<2xf32>
      }) : () -> tensor<2xf32>
      func.return
    }"""
    output = run("xdsl-opt", stdin=text).stdout
    assert "tf_device.return %1 : tensor<2xf32>" in output
    assert "{s = #tf_type.shape<2>} : (tensor<!tf_type.resource<tensor<2xf32>>>)" in output
