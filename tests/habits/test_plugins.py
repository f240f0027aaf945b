"""A new pass is one module and one line, and another plugin may have a dialect name of ours."""

import os
import shutil

import pytest

from tests.support import ROOT, run

NEW_PASS = '''
from dataclasses import dataclass

from xdsl_kernelgen.transforms.base import ReportingPass


@dataclass(frozen=True, kw_only=True)
class CountOpsPass(ReportingPass):
    """Count the ops of a module."""

    name = "count-ops"

    first_number: int = 0
    """Start to count here."""

    def rewrite(self, module, report):
        report.summary["ops"] = self.first_number + len([*module.walk()])
'''

PLUGIN = """
from xdsl.ir import Dialect, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import IRDLOperation, irdl_attr_definition, irdl_op_definition, result_def
from xdsl.universe import Universe


@irdl_op_definition
class CastOp(IRDLOperation):
    name = "quant.qcast"
    result = result_def()
    assembly_format = "`theirs` attr-dict `:` type($result)"


@irdl_attr_definition
class Uniform(ParametrizedAttribute, TypeAttribute):
    name = "quant.uniform"


UNIVERSE = Universe(all_dialects={"quant": lambda: Dialect("quant", [CastOp], [Uniform])})
"""


@pytest.mark.slow
def test_a_new_pass_is_one_module_and_one_line(tmp_path):
    package = tmp_path / "xdsl_kernelgen"
    shutil.copytree(ROOT / package.name, package)
    (package / "transforms/count_ops.py").write_text(NEW_PASS)
    line = 'PASSES = {"count-ops": "count_ops:CountOpsPass",'
    registry = package / "universe.py"
    registry.write_text(registry.read_text().replace("PASSES = {", line))
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert (
        "  --count-ops\n      Count the ops of a module.\n      first-number=0: Start to count here.\n"
    ) in run("kernelgen-opt", "--help", env=env).stdout
    done = run(
        "kernelgen-opt", "-count-ops=first-number=6", "--remarks", stdin="module {}", env=env
    )
    assert done.stderr == "count-ops: 7 ops\n"
    done = run("xdsl-opt", "-p", "count-ops{remarks=true}", stdin="module {}", env=env)
    assert done.stderr == "count-ops: 1 ops\n"


def install(folder, name):
    (folder / "other.py").write_text(PLUGIN)
    (info := folder / "other-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: other\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[xdsl.universe]\n{name} = other:UNIVERSE\n")
    return os.environ | {"PYTHONPATH": str(folder)}


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("a", ["xdsl-opt"]),
        pytest.param("z", ["xdsl-opt", "-p", "copy-cleanup"], marks=pytest.mark.slow),
        pytest.param("z", ["kernelgen-opt", "--copy-cleanup"], marks=pytest.mark.slow),
    ],
)
def test_another_plugin_gets_the_name(tmp_path, name, command):
    text = '%0 = quant.qcast theirs : !quant.uniform\n%1 = "quant.qcast"() : () -> i8\n%2 = "tfrt.constant.i32"() {value = 7 : i32} : () -> i32'
    output = run(*command, stdin=text, env=install(tmp_path, name)).stdout
    assert "quant.qcast theirs : !quant.uniform" in output
    assert "quant.qcast theirs : i8" in output
    assert "tfrt.constant.i32 7" in output
