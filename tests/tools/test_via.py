"""`--via`: any syntax, and bytecode, through the user's own tool."""

import sys
from pathlib import Path

import pytest

from tests.support import data_path, llvm, native, run
from xdsl_kernelgen.diagnostics import KernelgenError, Source
from xdsl_kernelgen.formats.mlir.via import _read_accepted, _without_locations
from xdsl_kernelgen.opdefs.base import UnknownOp

FILES = Path(__file__).with_name("via")
TOSA = FILES / "tosa.mlir"


def tool_for(name):
    return native("iree", "iree-opt") if name == "torch" else llvm("mlir-opt")


def via(*arguments, tool=None, **options):
    return run("kernelgen-opt", f"--via={tool or llvm('mlir-opt')}", *arguments, **options)


def script(folder, code):
    path = folder / "my tool; exit 1"
    path.write_text(f"#!{sys.executable}\nimport sys\n{code}\n")
    path.chmod(0o755)
    return path


@pytest.mark.native
@pytest.mark.parametrize("name", ["gpu_launch", "torch", "tosa"])
def test_a_file_goes_through_its_tool(name, tmp_path):
    path, tool, out = FILES / f"{name}.mlir", tool_for(name), tmp_path / "out.mlir"
    assert "--via" in run("kernelgen-opt", path, status=1).stderr
    assert via(path, tool=tool).stdout == run(tool, path).stdout
    done = via(path, "--reduce-while", "--remarks", "-o", out, tool=tool)
    column = 12 if name == "gpu_launch" else 10
    assert done.stderr.startswith(f"{path}:5:{column}: remark: loop reduced from 2 values to 1")
    assert run(tool, out).stdout == out.read_text() != run(tool, path).stdout


@pytest.mark.native
def test_text_and_bytecode_give_the_same(tmp_path):
    path, bytecode = data_path("cases/syntax/llvm_lowered.mlir"), tmp_path / "in.mlirbc"
    run(llvm("mlir-opt"), path, "--emit-bytecode", "-o", bytecode)
    expected = run(llvm("mlir-opt"), path).stdout
    assert [via(each, "--copy-cleanup").stdout for each in (path, bytecode)] == [expected] * 2


@pytest.mark.native
def test_the_checker_takes_it_too(tmp_path):
    bytecode, wrong = tmp_path / "in.mlirbc", tmp_path / "wrong.mlir"
    run(llvm("mlir-opt"), TOSA, "--emit-bytecode", "-o", bytecode)
    assert f"{TOSA}:5:10: remark" in via(bytecode, "--reduce-while", "--remarks").stderr
    assert "kernelgen-check: same" in via(TOSA, "--reduce-while", "--check").stderr
    wrong.write_text(TOSA.read_text().replace("%r#0", "%r#1"))
    check = "kernelgen-check", f"--via={llvm('mlir-opt')}", bytecode
    assert run(*check, TOSA).stdout.startswith("same")
    assert run(*check, wrong, status=None).stdout.startswith(("different", "inconclusive"))


@pytest.mark.native
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_remarks_point_into_the_file_whatever_its_locations(encoding, tmp_path):
    text = TOSA.read_text().replace("  %r:2", '  "my.note"() {s = "größe"} : () -> () %r:2')
    text = text.replace("  }\n", '  } loc("größe(loop"("net.py":70:1))\n')
    (path := tmp_path / "in.mlir").write_text(f"// -----\n{text}", encoding, newline="\r\n")
    flags = "--reduce-while --remarks --split-input-file --allow-unregistered-dialect"
    done = via(path, *flags.split(), "--mlir-print-debuginfo")
    assert f"{path}:6:47: remark: loop reduced" in done.stderr
    assert 'loc("net.py":70:1)' in done.stdout
    assert f'loc("{path}":8:5)' in done.stdout
    assert "stdin" not in done.stdout


def test_only_the_locations_of_ops_and_arguments_are_blanked():
    kept = '#l = loc("a") {x = loc("b"), s = "loc(c)"} memref.alloc() // loc(\n'
    blanked = 'loc(callsite("ö)" at\nfused<loc("d")>[#l]))'
    assert _without_locations(f"{kept}op {blanked} next") == f"{kept}op {' ' * 21}\n{' ' * 21} next"


@pytest.mark.native
def test_the_tools_errors_reach_the_user(tmp_path):
    (path := tmp_path / "in.mlir").write_text(text := TOSA.read_text().replace("%shape :", "%s :"))
    theirs = run(llvm("mlir-opt"), path, status=1).stderr
    ours = via(path, "-o", path, status=1).stderr
    assert ours == f"{theirs}{path}: error: '{llvm('mlir-opt')}' ended with status 1\n"
    assert path.read_text() == text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "message"),
    [
        (None, "cannot run"),
        ("", "gave no module"),
        ("import os; os.abort()", "ended with status -6"),
        ("sys.argv[1:] or sys.exit('no printer'); print('module {}')", "no printer"),
    ],
)
def test_nothing_is_lost_if_the_tool_fails(code, message, tmp_path):
    tool = tmp_path / "missing" if code is None else script(tmp_path, code)
    (out := tmp_path / "out.mlir").write_text("earlier")
    done = via(TOSA, "-o", out, tool=tool, status=1, cwd=tmp_path)
    assert message in done.stderr
    assert len(done.stderr.splitlines()) <= 2
    assert out.read_text() == "earlier"


@pytest.mark.slow
def test_an_op_of_another_version_becomes_unknown(tmp_path):
    """The tool here accepts anything, and has a `memref.copy` with a third operand."""
    tool = script(tmp_path, "sys.stdout.write(sys.stdin.read())")
    text = """module { func.func @f(%a: memref<f32>) {
      %b = memref.alloc() : memref<f32>
      "memref.copy"(%a, %b, %a) : (memref<f32>, memref<f32>, memref<f32>) -> ()
      return
    } }"""
    assert "'memref.copy' op" in run("kernelgen-opt", stdin=text, status=1).stderr
    assert '"memref.copy"(%arg0, %0, %arg0)' in via("--copy-cleanup", tool=tool, stdin=text).stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    "content",
    [
        b"ML\xefR\x0b",
        b"%0 = llvm.mlir.poison : i32",
        b"%0 = llvm.add ?",
        b'%0 = "tosa.add"() : () -> i32',
    ],
)
def test_what_only_the_tool_can_read_suggests_the_flag(content):
    assert b"--via=" in run("kernelgen-opt", stdin=content, status=1).stderr


def test_the_op_that_becomes_unknown_is_the_one_at_fault():
    """The message names the symbol `@arith.addi`, which is spelt like an op."""
    text = """"builtin.module"() ({
      "func.func"() <{sym_name = "arith.addi", function_type = () -> (), sym_visibility = "private"}> ({}) : () -> ()
      "memref.global"() <{sym_name = "arith.addi", type = memref<f32>}> : () -> ()
    }) : () -> ()"""
    with pytest.raises(KernelgenError, match="redefinition of symbol") as caught:
        _read_accepted(Source(text, "in.mlir"))
    assert isinstance(caught.value.op, UnknownOp)
