"""Installed away from the checkout, each pass runs under `xdsl-opt` and its tool takes the result."""

import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, data_path, llvm, native, run

pytestmark = pytest.mark.native

FAMILIES = {
    "memref": "copy-cleanup",
    "tfl": "tfl-reduce-while",
    "flow": "iree-flow-hoist-unstreamable-ops",
    "tf_device": "tf-device-constant-sinking",
    "lmhlo": "lmhlo-to-tfrt-while",
}
_DRIVE = """
import sys
from xdsl.xdsl_opt_main import xDSLOptMain
for line in sys.stdin:
    xDSLOptMain(args=line.rstrip("\\n").split("\\t")).run()
"""
_TENSORFLOW = """
import sys, tensorflow as tf
for path in sys.argv[1:]:
    assert tf.mlir.experimental.run_pass_pipeline(open(path).read(), "")
"""
_LITERT = """
import sys
from litert_converter.mlir import ir
from litert_converter.mlir._mlir_libs import converter_api_ext as api
api.prepare_mlir_context(context := ir.Context())
for path in sys.argv[1:]:
    assert ir.Module.parse(open(path).read(), context).operation.verify()
"""


def requirement(kind, folder):
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    tree = folder / "tree"
    shutil.copytree(ROOT, tree, ignore=ignored)
    if kind == "wheel":
        run("python", "-m", "build", "--wheel", "-o", folder, tree)
        return next(folder.glob("*.whl"))
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "All"]):
        subprocess.run(["git", *command], cwd=tree, check=True)
    return f"git+{tree.as_uri()}"


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_each_pass_on_its_family(kind, tmp_path):
    corpus, tensorflow = data_path("corpus"), native("tf")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    scripts = tmp_path / "env/bin"
    run(
        scripts / "python",
        "-m",
        "pip",
        "install",
        "-q",
        "--no-compile",
        requirement(kind, tmp_path),
    )
    shutil.rmtree(tmp_path / "tree")
    outputs = {}
    for family, name in FAMILIES.items():
        flags = ["-p", name]
        if family == "lmhlo":
            flags.append("--print-op-generic")  # No tool here knows tfrt.
        first, *rest = sorted(corpus.glob(f"{family}/*.mlir"))
        outputs[family] = [tmp_path / f"{family}-{path.name}" for path in (first, *rest)]
        run(scripts / "xdsl-opt", first, *flags, "-o", outputs[family][0], cwd=tmp_path)
        lines = (
            "\t".join(map(str, [path, *flags, "-o", out]))
            for path, out in zip(rest, outputs[family][1:], strict=True)
        )
        run(scripts / "python", "-c", _DRIVE, stdin="\n".join(lines), cwd=tmp_path)
    for path in outputs["memref"] + outputs["lmhlo"]:
        assert "func.func" in run(llvm("mlir-opt"), "-allow-unregistered-dialect", path).stdout
    for path in outputs["flow"]:
        assert "flow.dispatch" in run(native("iree", "iree-opt"), path).stdout
    run(tensorflow, "-c", _TENSORFLOW, *outputs["tf_device"])
    run(native("litert"), "-c", _LITERT, *outputs["tfl"])
