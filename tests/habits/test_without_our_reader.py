"""The passes on modules from xDSL's own parser or from Python, and in someone's own driver."""

from io import StringIO

import pytest
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, func, memref
from xdsl.dialects.builtin import IndexType, MemRefLayoutAttr, MemRefType, ModuleOp, f32
from xdsl.ir import Dialect, ParametrizedAttribute
from xdsl.ir.affine import AffineMap
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.passes import PassPipeline
from xdsl.printer import Printer
from xdsl.transforms.common_subexpression_elimination import CommonSubexpressionElimination
from xdsl.xdsl_opt_main import xDSLOptMain

import xdsl_kernelgen as kg
from tests.support import ROOT
from tests.tools.test_next_tool import TEMPORARIES
from tests.transforms.test_invalid_code import EXAMPLES
from xdsl_kernelgen.dialects.traits import reads
from xdsl_kernelgen.formats.mlir.text import new_context
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass
from xdsl_kernelgen.transforms.plan_memory import PlanMemoryPass
from xdsl_kernelgen.universe import PASSES, load


@irdl_attr_definition
class BankedAttr(MemRefLayoutAttr, ParametrizedAttribute):
    name = "mine.banked"

    def get_affine_map(self):
        return AffineMap.from_callable(lambda i: (i % 2 * 64 + i // 2,))


@irdl_op_definition
class ShowOp(IRDLOperation):
    name = "mine.show"
    buffer = operand_def(MemRefType)
    traits = traits_def(reads("buffer"))
    assembly_format = "$buffer attr-dict `:` type($buffer)"


Mine = Dialect("mine", [ShowOp], [BankedAttr])
PLAIN, BANKED = "memref<4xf32>", "memref<4xf32, #mine.banked>"


def shows_a_copy(source, target):
    return f"""func.func @f(%x: {source}) {{
      %copy = memref.alloc() : {target}
      "memref.copy"(%x, %copy) : ({source}, {target}) -> ()
      mine.show %copy : {target}
      memref.dealloc %copy : {target}
      func.return
    }}"""


def context():
    ctx = new_context(allow_unregistered=True)
    ctx.load_dialect(Mine)
    return ctx


def parsed_by_xdsl(text):
    return Parser(context(), text).parse_module()


def printed_by_xdsl(module):
    module.verify()
    Printer(output := StringIO()).print_op(module)
    return output.getvalue()


class Driver(xDSLOptMain):
    def register_all_dialects(self):
        super().register_all_dialects()
        self.ctx.register_dialect("mine", lambda: Mine)


PROGRAMS = {
    "copy-cleanup": shows_a_copy(PLAIN, PLAIN),
    "plan-memory": TEMPORARIES,
    "reduce-while": """func.func @f(%n: index) -> index {
      %r:2 = scf.for %i = %n to %n step %n iter_args(%a = %n, %b = %n) -> (index, index) {
        %sum = arith.addi %a, %i : index
        scf.yield %sum, %b : index, index
      }
      func.return %r#0 : index
    }""",
    "iree-flow-hoist-unstreamable-ops": """func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      %a = flow.tensor.clone %x : tensor<4xf32>
      %size = arith.constant 4 : index
      %b = flow.dispatch @kernels::@scale[%size](%a) : (tensor<4xf32>) -> tensor<4xf32>
      func.return %b : tensor<4xf32>
    }""",
}


@pytest.mark.parametrize("name", PASSES)
def test_a_pass_does_the_same_on_what_xdsl_parsed(name):
    text = PROGRAMS.get(name) or (ROOT / f"examples/{EXAMPLES[name]}.mlir").read_text()
    ours = kg.parse(text, ctx=context())
    theirs = parsed_by_xdsl(kg.to_text(ours, generic=True, locations=False))
    each = load(f"transforms.{PASSES[name]}")()
    report = each.run(theirs)
    assert any(remark.applied for remark in report.remarks)
    assert report.summary == each.run(ours).summary
    assert printed_by_xdsl(parsed_by_xdsl(printed_by_xdsl(theirs))) == printed_by_xdsl(theirs)


def test_a_remark_names_an_unregistered_op():
    text = shows_a_copy(PLAIN, PLAIN).replace("mine.show %copy :", '"other.keep"(%copy) : (')
    module = parsed_by_xdsl(text.replace(f"( {PLAIN}", f"({PLAIN}) -> ()"))
    (remark,) = CopyCleanupPass().run(module).remarks
    assert remark.blocker == "other.keep"
    assert "'other.keep'" in remark.message


def test_a_pipeline_on_a_module_that_was_built():
    buffer = MemRefType(f32, [4])
    function = func.FuncOp("f", ([buffer], [f32]))
    with ImplicitBuilder(function.body) as (source,):
        copy, first, second = (memref.AllocOp([], [], buffer) for _ in range(3))
        zero = arith.ConstantOp.from_int_and_width(0, IndexType())
        memref.CopyOp(source, copy)
        value = memref.LoadOp.get(copy, [zero])
        for temporary in first, second:
            memref.StoreOp.get(value, temporary, [zero])
            ShowOp(operands=[temporary])
        for allocation in copy, first, second:
            memref.DeallocOp.get(allocation)
        func.ReturnOp(value)
    module = ModuleOp([function])

    passes = CopyCleanupPass(), PlanMemoryPass(), CommonSubexpressionElimination()
    PassPipeline(passes).apply(new_context(), module)
    text = printed_by_xdsl(parsed_by_xdsl(printed_by_xdsl(module)))
    assert (text.count("memref.alloc"), text.count("memref.copy")) == (1, 0)


@pytest.mark.parametrize(
    ("source", "target", "stays"),
    [(PLAIN, PLAIN, False), (BANKED, PLAIN, True), (PLAIN, BANKED, True)],
)
def test_a_copy_that_changes_the_layout_stays(tmp_path, capsys, source, target, stays):
    module = parsed_by_xdsl(text := shows_a_copy(source, target))
    CopyCleanupPass().run(module)
    assert ("memref.copy" in printed_by_xdsl(module)) == stays

    (path := tmp_path / "in.mlir").write_text(text)
    Driver(args=[str(path), "-p", "copy-cleanup"]).run()
    assert printed_by_xdsl(parsed_by_xdsl(capsys.readouterr().out)) == printed_by_xdsl(module)


@pytest.mark.parametrize(("buffer", "allocations"), [(PLAIN, 1), (BANKED, 2)])
def test_a_buffer_of_unknown_layout_gets_no_place_in_an_arena(buffer, allocations):
    lines = "".join(
        f"%{name} = memref.alloc() : {buffer}\n"
        f"mine.show %{name} : {buffer}\n"
        f"memref.dealloc %{name} : {buffer}\n"
        for name in "ab"
    )
    module = parsed_by_xdsl(f"func.func @f() {{\n{lines}func.return\n}}")
    PlanMemoryPass().run(module)
    assert printed_by_xdsl(module).count("memref.alloc") == allocations


def test_a_pooling_reads_its_output_whatever_region_xdsl_gives_it():
    """The region that xDSL's parser makes up for it leaves the output unused."""
    result = "memref<1x1x1x1xf32>"
    module = parsed_by_xdsl(f"""
    func.func @f(%x: memref<1x1x2x2xf32>, %window: memref<2x2xf32>, %least: {result}) -> {result} {{
      %max = memref.alloc() : {result}
      "memref.copy"(%least, %max) : ({result}, {result}) -> ()
      linalg.pooling_nchw_max {{dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}}
        ins(%x, %window : memref<1x1x2x2xf32>, memref<2x2xf32>) outs(%max : {result})
      func.return %max : {result}
    }}""")
    assert CopyCleanupPass().run(module).summary["copies_removed"] == 0


@pytest.mark.parametrize("table", ["available_frontends", "available_targets"])
def test_a_driver_keeps_its_own_parser_or_printer(tmp_path, capsys, table):
    own = {
        "available_frontends": lambda _: parsed_by_xdsl(shows_a_copy(PLAIN, PLAIN)),
        "available_targets": lambda module, output: output.write(f"mine: {module}"),
    }

    class OwnDriver(Driver):
        def register_all_targets(self):
            super().register_all_targets()
            getattr(self, table)["mlir"] = own[table]

    is_target = table == "available_targets"
    (path := tmp_path / "in.mlir").write_text(shows_a_copy(PLAIN, PLAIN) if is_target else "?")
    OwnDriver(args=[str(path), "-p", "copy-cleanup"]).run()
    output = capsys.readouterr().out
    assert output.startswith("mine: " if is_target else "builtin.module")
    assert "mine.show %x" in output


def test_a_driver_keeps_its_own_callback(tmp_path, capsys):
    class OwnDriver(Driver):
        def setup_pipeline(self):
            super().setup_pipeline()
            self.pipeline = PassPipeline(self.pipeline.passes, lambda *_: print("called back"))

    (path := tmp_path / "in.mlir").write_text(shows_a_copy(PLAIN, PLAIN))
    OwnDriver(args=[str(path), "-p", "copy-cleanup,plan-memory"]).run()
    output = capsys.readouterr().out
    assert output.startswith("called back")
    assert "mine.show %x" in output
