"""The flags of MLIR's opt tools, and ours."""

import json
import re
import subprocess
from dataclasses import dataclass, fields

import pytest
from xdsl.passes import ModulePass

from tests.support import BIN, ROOT, llvm, run, shared_files
from xdsl_kernelgen.tools.kernelgen_opt import KernelgenOpt
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.universe import PASSES, load

pytestmark = pytest.mark.slow

OUT_PARAMETER = """\
func.func @f(%in: memref<2xf32>, %out: memref<2xf32>) {
  %t = memref.alloc() : memref<2xf32>
  linalg.exp ins(%in : memref<2xf32>) outs(%t : memref<2xf32>)
  memref.copy %t, %out : memref<2xf32> to memref<2xf32>
  return
}
"""


APART = OUT_PARAMETER.replace("%out: memref<2xf32>", "%out: memref<2xf32> {llvm.noalias}")


def opt(*args, stdin=APART, **options):
    return run("kernelgen-opt", *args, stdin=stdin, **options)


@pytest.mark.parametrize(
    ("args", "copies"),
    [
        ([], 1),
        (["-copy-cleanup"], 0),
        (["--copy-cleanup", "-", "-o", "-"], 0),
        (["-p", "copy-cleanup"], 0),
        (["--pass-pipeline=builtin.module(func.func(cse, copy-cleanup))"], 0),
    ],
)
def test_ways_to_name_a_pass(args, copies):
    assert opt(*args).stdout.count("memref.copy") == copies


@pytest.mark.parametrize(
    ("args", "copies"),
    [
        (["-copy-cleanup"], 1),
        (["-p", "copy-cleanup{assume-noalias=true}"], 0),
        (["--copy-cleanup=assume-noalias=true", "--check"], 0),
        (["-copy-cleanup=assume-noalias=0 remarks"], 1),
        (["-pass-pipeline", "builtin.module( func.func(copy-cleanup{ assume-noalias=true }) )"], 0),
    ],
)
def test_ways_to_give_an_option(args, copies):
    assert opt(*args, stdin=OUT_PARAMETER).stdout.count("memref.copy") == copies


def test_passes_run_in_the_order_given():
    flags = ["-cse", "-p", "dce", "--pass-pipeline=builtin.module(copy-cleanup)", "-cse"]
    dumps = opt(*flags, "-mlir-print-ir-after-all").stderr
    assert re.findall(r"IR Dump After \w+ \((.*)\) //-----", dumps) == [
        "cse",
        "dce",
        "copy-cleanup",
        "cse",
    ]
    assert dumps.count("memref.copy") == 2
    assert opt("-split-input-file", stdin=dumps).stdout.count("module {") == 4


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        ("-mlir-print-op-generic", '"memref.copy"(%0, %arg1)'),
        ("--print-op-generic", '"memref.copy"(%0, %arg1)'),
        ("-mlir-print-op-generic=false", "memref.copy %alloc, %arg1"),
        ("-mlir-print-debuginfo", 'loc("<stdin>":4:3)'),
        ("--syntax-highlight", "\x1b[95m%alloc\x1b[0m"),
        ("--list-passes", "copy-cleanup\n"),
    ],
)
def test_output_flags(flag, expected):
    assert expected in opt(flag).stdout


def test_local_scope_has_no_aliases():
    text = '"tf.A"() {a = affine_map<(d0) -> (d0)>} : () -> ()'
    assert "a = #map}" in opt(stdin=text).stdout
    assert "a = affine_map<" in opt("-mlir-print-local-scope", stdin=text).stdout


def test_timing():
    report = opt("-copy-cleanup", "-mlir-timing").stderr
    assert re.findall(r"%\)  (\S+)", report) == [
        "Parser",
        "Verifier",
        "copy-cleanup",
        "Output",
        "Total",
    ]


def test_unregistered_ops_need_their_flag():
    text = '"my.op"() : () -> ()'
    assert "--allow-unregistered-dialect" in opt(stdin=text, status=1).stderr
    assert text in opt("-allow-unregistered-dialect", stdin=text).stdout


def test_split_input_goes_on_after_an_error_and_counts_lines():
    done = opt("-split-input-file", stdin=f"oops\n// -----\n{OUT_PARAMETER}// -----\n\n%", status=1)
    assert re.findall(r"<stdin>:(\d+)", done.stderr) == ["1", "11"]
    assert done.stdout.count("// -----\n") == 2
    assert "func.func @f" in done.stdout


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("// expected-error @+1 {{undeclared SSA}}\n%0 = arith.negf %x : f32", None),
        ("%0 = arith.negf %x : f32 // expected-error-re {{use of {{[a-z]+}} SSA}}", None),
        ("// expected-error @below {{undeclared}}\n%0 = arith.negf %x : f32", None),
        ("%0 = arith.negf %x : f32\n// expected-error @above {{undeclared}}", None),
        (
            "// expected-error @+2 {{undeclared}}\n%0 = arith.negf %x : f32",
            "unexpected error: use of",
        ),
        ("// expected-error {{anything}}", 'expected error "anything" was not produced'),
        (
            APART.replace("  memref.copy", "// expected-remark @+1 {{copy removed}}\nmemref.copy"),
            None,
        ),
        (
            APART.replace("  memref.copy", "// expected-remark @+1 {{copy kept}}\nmemref.copy"),
            "not produced",
        ),
    ],
)
def test_verify_diagnostics(text, complaint):
    done = opt("-copy-cleanup", "-verify-diagnostics", stdin=text, status=int(bool(complaint)))
    assert complaint in done.stderr if complaint else not done.stderr


def test_a_remark_that_was_asked_for_must_be_expected():
    assert (
        "unexpected remark"
        in opt("-copy-cleanup", "--remarks", "-verify-diagnostics", status=1).stderr
    )


def test_remarks_as_text_and_as_json():
    remark, summary = opt(
        "-copy-cleanup=assume-noalias=true", "--remarks", stdin=OUT_PARAMETER
    ).stderr.splitlines()
    assert remark.startswith("<stdin>:4:3: remark: copy removed: ")
    assert "assume-noalias" in remark
    assert summary.startswith("copy-cleanup: 1 copies removed, 8 bytes removed")
    lines = opt("--copy-cleanup=remarks-format=json", stdin=OUT_PARAMETER).stderr.splitlines()
    kept, totals = map(json.loads, lines)
    assert (kept["line"], kept["applied"], kept["blocker"]["op"]) == (4, False, "linalg.exp")
    assert totals["summary"]["copies_kept"] == 1


@dataclass(frozen=True)
class DropCopies(ModulePass):
    name = "drop-copies"

    def apply(self, ctx, op):
        for copy in [each for each in op.walk() if each.name == "memref.copy"]:
            copy.parent.erase_op(copy)


def test_check_writes_nothing_when_the_meaning_changes(tmp_path, capsys):
    class Driver(KernelgenOpt):
        def register_all_passes(self):
            super().register_all_passes()
            self.register_pass("drop-copies", lambda: DropCopies)

    source, output = tmp_path / "in.mlir", tmp_path / "out.mlir"
    source.write_text(OUT_PARAMETER)
    with pytest.raises(SystemExit, match="1"):
        Driver(args=[str(source), "-drop-copies", "--check", "-o", str(output)]).run()
    assert "different" in capsys.readouterr().err
    assert not output.exists()
    Driver(args=[str(source), "-copy-cleanup", "--check", "-o", str(output)]).run()
    assert "same" in capsys.readouterr().err
    assert "linalg.exp" in output.read_text()


def test_help_leads_with_our_passes_and_all_their_options():
    lead = opt("--help").stdout.partition("positional arguments")[0]
    for name, path in PASSES.items():
        assert f"--{name}" in lead
        for field in fields(load(f"transforms.{path}")):
            assert f"{field.name.replace('_', '-')}=" in lead or not field.init
    assert "kernelgen-opt model.mlir" in lead


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["--copy-clenup"], "did you mean '--copy-cleanup'?"),
        (["-p", "tfl-reduce"], "did you mean 'tfl-reduce-while'?"),
        (["--copy-cleanup=assume-nolias=false"], "did you mean 'assume-noalias'?"),
        (["--copy-cleanup=remarks=maybe"], "takes 'true' or 'false'"),
        (["--tf-device-constant-sinking=max-elements=few"], "bad options"),
        (["--pass-pipeline=builtin.module(cse"], "cannot read the pass pipeline"),
        (["-p", "cse{"], "cannot read the passes"),
        (["-o"], "-o needs a value"),
        (["-t", "nothing"], "invalid choice"),
        (["missing.mlir"], "missing.mlir: error: cannot read: No such file"),
    ],
)
def test_a_mistake_on_the_command_line_gets_one_line(args, expected):
    (line,) = opt(*args, status=1).stderr.splitlines()
    assert expected in line


def test_the_gui_offers_our_passes_and_reads_real_files():
    script = """if True:
        import asyncio, sys
        from xdsl_kernelgen.tools.kernelgen_gui import extended_app
        module = extended_app()
        async def look(app):
            async with app.run_test() as pilot:
                await pilot.pause()
                print(*map(str, app.available_pass_list), app.output_text_area.text, sep="\\n", file=sys.__stdout__)
        module.InputApp.run = lambda app: asyncio.run(look(app))
        module.main()
    """
    shown = run(
        "python", "-c", script, ROOT / "examples/pad_concat.mlir", "-p", "copy-cleanup"
    ).stdout
    assert set(PASSES) <= set(shown.splitlines())
    assert shown.count("memref.copy") == 3


@pytest.mark.native
@pytest.mark.parametrize("path", shared_files("upstream/passes/*.mlir"))
def test_upstreams_own_test_passes_with_only_the_tool_names_changed(path):
    command = " ".join(re.findall(r"// RUN:(.*?)\\?$", path.read_text(), re.M))
    command = re.sub(r"[\w-]+-opt\b", str(BIN / "kernelgen-opt"), command)
    command = command.replace("-copy-cleanup", "-copy-cleanup=assume-noalias=true")  # Its ABI does.
    command = re.sub(r"\w*FileCheck", str(llvm("FileCheck")), command).replace("%s", str(path))
    done = subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_pass_gets_the_context_when_diagnostics_are_verified(tmp_path):
    contexts = []

    class LookAround(ReportingPass):
        name = "look-around"

        def rewrite(self, module, report):
            contexts.append(report.ctx)

    class Driver(KernelgenOpt):
        def register_all_passes(self):
            super().register_all_passes()
            self.register_pass(LookAround.name, lambda: LookAround)

    (path := tmp_path / "in.mlir").write_text("module {}")
    driver = Driver(args=[str(path), "-look-around", "-verify-diagnostics", "-o", str(path)])
    driver.run()
    assert len(contexts) == 1
    assert contexts[0] is driver.ctx
