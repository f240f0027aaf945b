"""Files as people have them, bad files, and failures while writing."""

import codecs
import functools
import os
import resource
import signal
import subprocess

import pytest

import xdsl_kernelgen as kg
from benchmarks import workloads
from tests.support import BIN, ROOT, run
from xdsl_kernelgen.formats import files
from xdsl_kernelgen.ir.limits import MAX_NESTING
from xdsl_kernelgen.universe import PASSES

pytestmark = pytest.mark.slow

CLEAN = (ROOT / "examples/pad_concat.mlir").read_text().replace("@f(", '@"größe"(')
TOOLS = {"kernelgen-opt": ["-copy-cleanup"], "xdsl-opt": ["-p", "copy-cleanup"]}


@functools.cache
def clean_result(tool):
    output = run(tool, *TOOLS[tool], stdin=CLEAN.encode()).stdout.decode()
    assert '@"gr\\C3\\B6\\C3\\9Fe"' in output
    return output


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    ("name", "data"),
    {
        "bom.mlir": codecs.BOM_UTF8 + CLEAN.encode(),
        "crlf.mlir": CLEAN.replace("\n", "\r\n").encode(),
        "cr.mlir": ("// Old Mac\n" + CLEAN).replace("\n", "\r").encode(),
        "powershell.mlir": codecs.BOM_UTF16_LE + CLEAN.replace("\n", "\r\n").encode("utf-16-le"),
        "big-endian.mlir": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        "comment.mlir": b"// caf\xe9 \xff\n" + CLEAN.encode(),
        "unended.mlir": CLEAN.rstrip().encode(),
        "MODEL.MLIR": CLEAN.encode(),
        "model.txt": CLEAN.encode(),
        "no extension": CLEAN.encode(),
        "模型 é.mlir": CLEAN.encode(),
        "dump.mlir": b"// -----// IR Dump After CSE (cse) //----- //\n" + CLEAN.encode(),
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_same_result_as_a_clean_file(tool, name, data, tmp_path):
    (tmp_path / name).write_bytes(data)
    assert run(tool, tmp_path / name, *TOOLS[tool]).stdout == clean_result(tool)


@pytest.mark.parametrize("text", ["", "\n// nothing\n"])
def test_an_empty_file_is_an_empty_module(text):
    assert run("kernelgen-opt", stdin=text).stdout == "module {\n}\n"


WEIGHTS = b'%0 = arith.constant dense<"0x' + b"AB" * 500_000


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    ("data", "where", "cause"),
    [
        (b"func.func @f() {\n  return\n", "2:9", "unexpected end of file"),
        (WEIGHTS, "1:27", "this string is not closed"),
        (WEIGHTS + b'"> : tensor<2xf32>', "1:21", "the hex data has 500000 bytes"),
        (WEIGHTS + b'"> : tensor<500000xi8> ?', "1:1000053", "expected an operation"),
        (b'"tf.A"() {a = "' + b"\\00x" * 100_000, "1:15", "this string is not closed"),
        (bytes(range(256)) * 99, "1:1", "unexpected character"),
        (b"%0 = arith.negf %x : f32", "1:17", "undeclared SSA value name '%x'"),
        (b"%0 = my.op : f32", "1:6", "-mlir-print-op-generic"),
        (b"%0 = tf.Unheard : f32", "1:6", "-mlir-print-op-generic"),
        (b"ML\xefR\x0dMLIR22\0", "1:1", "mlir-opt"),
        (codecs.BOM_UTF16_LE + b"m\0o", "1:1", "not valid utf-16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_a_short_error(tool, data, where, cause, tmp_path):
    (path := tmp_path / "bad.mlir").write_bytes(data)
    done = run(tool, path, *TOOLS[tool], status=1, timeout=120)
    first, *excerpt = done.stderr.splitlines()
    assert first.startswith(f"{path}:{where}: error: ")
    assert cause in first
    assert not excerpt or (len(excerpt) == 2 and excerpt[1].strip() == "^")
    assert len(done.stderr) < 700
    assert not done.stdout


def test_a_corrupt_model_gets_a_short_error(tmp_path):
    (path := tmp_path / "cut.tflite").write_bytes(
        (ROOT / "examples/beam_search.tflite").read_bytes()[:300]
    )
    (line,) = run("kernelgen-opt", path, status=1).stderr.splitlines()
    assert "error: " in line


NESTS = {
    "generic regions": lambda n: '"tf.A"() ({\n' * n + "}) : () -> ()\n" * n,
    "loops": lambda n: "func.func @f(%i: index) {\n" + "".join(f"scf.for %j{k} = %i to %i step %i {{\n" for k in range(n)) + "}" * n + "return }",
    "modules": lambda n: "module {" * n + "}" * n,
    "types": lambda n: '"tf.A"() : () -> ' + "tuple<" * n + "i1" + ">" * n,
    "function types": lambda n: '"tf.A"() : () -> (' + "(" * n + "i1" + ") -> ()" * n + ")",
    "arrays": lambda n: '"tf.A"() {a = ' + "[" * n + "]" * n + "} : () -> ()",
    "dictionaries": lambda n: '"tf.A"() ' + "{a = " * n + "1" + "}" * n + " : () -> ()",
    "locations": lambda n: '"tf.A"() : () -> () loc(' + '"a"(' * n + "unknown" + ")" * (n + 1),
    "affine sums": lambda n: '"tf.A"() {a = affine_map<(d) -> (' + "(" * n + "d" + ")" * n + ")>} : () -> ()",
    "aliases": lambda n: "#a0 = 1\n" + "".join(f"#a{k + 1} = [#a{k}]\n" for k in range(n)) + f'"tf.A"() {{a = #a{n}}} : () -> ()',
}  # fmt: skip


@pytest.mark.parametrize("kind", NESTS)
def test_nesting_works_to_the_limit_and_is_refused_beyond_it(kind):
    flags = [*(f"-{name}" for name in PASSES), "-mlir-print-debuginfo"]
    output = run("kernelgen-opt", *flags, stdin=NESTS[kind](MAX_NESTING)).stdout
    kg.parse(output)
    with pytest.raises(kg.KernelgenError, match=f"limit of {MAX_NESTING}"):
        kg.parse(NESTS[kind](20_000))


def test_aliases_cannot_multiply_without_end():
    text = "#a0 = 1\n" + "".join(f"#a{k + 1} = [#a{k}, #a{k}]\n" for k in range(60))
    with pytest.raises(kg.KernelgenError, match="expands to too much"):
        kg.parse(text)


def test_odd_names_and_strings_are_written_back_as_the_same_text():
    text = r"""module {
  func.func private @"a\22b\\c\0Ad"() attributes {"k\22" = "\22\\\0A\09", r = @"\FF"::@"x y"}
  func.func @"\FF"() {
    call @"a\22b\\c\0Ad"() : () -> ()
    return
  }
}
"""
    assert kg.to_text(kg.parse(text)) == text
    assert kg.to_text(kg.parse(kg.to_text(kg.parse(text), generic=True))) == text
    assert kg.to_text(kg.parse(text.replace(r"\22", r"\"").replace(r"\0A", r"\n"))) == text


@pytest.mark.parametrize("tool", TOOLS)
def test_the_output_may_be_the_input(tool, tmp_path):
    (path := tmp_path / "model.mlir").write_text(CLEAN, encoding="utf-8")
    path.chmod(0o640)
    (link := tmp_path / "link.mlir").symlink_to(path)
    run(tool, path, *TOOLS[tool], "-o", link)
    assert path.read_text() == clean_result(tool)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o640


def full_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    ("text", "limit"), [("oops", None), (CLEAN, full_disk)], ids=["error", "full"]
)
def test_the_old_file_is_intact_after_a_failure(tool, text, limit, tmp_path):
    (path := tmp_path / "out.mlir").write_text("precious")
    quiet = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    done = run(
        tool, *TOOLS[tool], "-o", path, stdin=text.encode(), status=1, preexec_fn=limit, env=quiet
    )
    assert b"error: " in done.stderr
    assert b"Traceback" not in done.stderr
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out.mlir", "precious")]


def test_the_old_file_is_intact_after_an_interrupt_while_writing(tmp_path):
    def chunks():
        yield b"half"
        raise KeyboardInterrupt

    (path := tmp_path / "out.mlir").write_text("precious")
    with pytest.raises(KeyboardInterrupt):
        files.write(str(path), chunks())
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out.mlir", "precious")]


def test_ctrl_c_ends_quietly(tmp_path):
    os.mkfifo(fifo := tmp_path / "in.mlir")
    default = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    process = subprocess.Popen(
        [BIN / "kernelgen-opt", fifo], stderr=subprocess.PIPE, preexec_fn=default
    )
    with open(fifo, "w"):  # Returns once the tool is reading.
        process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == (b"", 130)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_closed_pipe_ends_quietly(tool, tmp_path):
    (path := tmp_path / "big.mlir").write_text("".join(workloads.weights(1)))
    process = subprocess.Popen(
        [BIN / tool, path, *TOOLS[tool]], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    assert process.stdout.read(6) == b"module"
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 0)
    process.stderr.close()


def test_a_lone_carriage_return_ends_a_line_but_stays_in_a_string():
    text = '// "\rfunc.func private @f() attributes {s = "//\r"} // -\r// -----\r\r ?'
    done = run("kernelgen-opt", "-split-input-file", stdin=text.encode(), status=1)
    assert rb'@f() attributes {s = "//\0D"}' in done.stdout
    assert done.stderr.startswith(b"<stdin>:5:2: error: ")


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(("name", "fd"), [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/3", 3)])
def test_output_to_an_open_log_is_added_to_it(tool, name, fd, tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    script = f'{{ "$@" -o {name}; echo later >&{fd}; }} {fd}>> {log}'
    run("/bin/sh", "-c", script, "sh", BIN / tool, *TOOLS[tool], stdin=CLEAN.encode())
    assert log.read_text() == f"earlier\n{clean_result(tool)}later\n"


EXAMPLE = ROOT / "examples/pad_concat.mlir"


@pytest.mark.parametrize(
    ("command", "redirection", "status", "said"),
    [
        ("kernelgen-opt", "<&-", 1, "<stdin>: error: cannot read"),
        (f"kernelgen-opt {EXAMPLE}", ">&-", 1, "<stdout>: error: cannot write"),
        (f"kernelgen-opt {EXAMPLE} -o /dev/null", ">&- <&- 2>&-", 0, ""),
        (f"kernelgen-opt {EXAMPLE} -copy-cleanup --remarks", "2>/dev/full", 1, ""),
        ("kernelgen-opt missing.mlir", "2>&-", 1, ""),
        ("kernelgen-opt --list-passes", ">/dev/full", 1, "No space left"),
        (f"xdsl-opt {EXAMPLE} -p copy-cleanup", ">&-", 1, "<stdout>: error: cannot write"),
        ("xdsl-opt -p copy-cleanup", "<&-", 1, "<stdin>: error: cannot read"),
        (f"kernelgen-check {EXAMPLE} {EXAMPLE} --trials 1", ">/dev/full", 2, "No space left"),
        (f"kernelgen-check {EXAMPLE} {EXAMPLE} --trials 1", ">&-", 2, "Bad file descriptor"),
        ("kernelgen-check missing.mlir missing.mlir", "2>/dev/full", 2, ""),
    ],
    ids=lambda value: str(value).replace(str(EXAMPLE), "FILE"),
)
def test_a_closed_or_full_stream_is_a_short_error(command, redirection, status, said):
    done = run("/bin/sh", "-c", f"{BIN}/{command} {redirection}", status=status)
    assert said in done.stderr
    assert len(done.stderr.splitlines()) == bool(said)
    assert not done.stdout


@pytest.mark.parametrize(
    ("command", "loading"),
    [
        (["kernelgen-opt"], "xdsl"),
        (["kernelgen-check"], "xdsl"),
        (["xdsl-opt", "-p", "copy-cleanup"], "xdsl_kernelgen.transforms"),
    ],
)
def test_ctrl_c_at_start_up_ends_quietly(command, loading, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "class Interrupt:\n"
        "    def find_spec(name, *rest):\n"
        f"        if name == {loading!r}: raise KeyboardInterrupt\n"
        "sys.meta_path.insert(0, Interrupt)\n"
    )
    assert not run(*command, status=130, env={**os.environ, "PYTHONPATH": str(tmp_path)}).stderr
