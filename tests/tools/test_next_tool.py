"""Whatever could read the input can read the output, and xDSL's passes find what they expect."""

from dataclasses import dataclass

import pytest
from xdsl.dialects import arith, builtin
from xdsl.passes import ModulePass
from xdsl.xdsl_opt_main import xDSLOptMain

import xdsl_kernelgen as kg
from tests.support import data_files, llvm, native, run
from xdsl_kernelgen.universe import PASSES

TEMPORARIES = """func.func @f(%in: memref<8x8xf32>, %out: memref<8x8xf32>) {
  %first = memref.alloc() : memref<8x8xf32>
  %second = memref.alloc() : memref<8x8xf32>
  linalg.transpose ins(%in : memref<8x8xf32>) outs(%first : memref<8x8xf32>) permutation = [1, 0]
  linalg.transpose ins(%first : memref<8x8xf32>) outs(%second : memref<8x8xf32>) permutation = [1, 0]
  linalg.transpose ins(%second : memref<8x8xf32>) outs(%out : memref<8x8xf32>) permutation = [1, 0]
  memref.dealloc %first : memref<8x8xf32>
  memref.dealloc %second : memref<8x8xf32>
  return
}"""

ONLY_GENERIC_IN_XDSL = {
    "memref.copy": """func.func @f(%a: memref<2xf32>, %b: memref<2xf32>) {
      "memref.copy"(%a, %b) : (memref<2xf32>, memref<2xf32>) -> ()
      return
    }""",
    "memref.global": """"memref.global"() <{initial_value = dense<7> : tensor<1xi32>,
      sym_name = "g", sym_visibility = "private", type = memref<1xi32>}> : () -> ()""",
    "scf.parallel": """func.func @f(%i: index) {
      "scf.parallel"(%i, %i, %i) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> ({
      ^bb0(%j: index):
        scf.reduce
      }) : (index, index, index) -> ()
      return
    }""",
    "gpu.alloc": """func.func @f() -> memref<2xf32> {
      %m = "gpu.alloc"() <{operandSegmentSizes = array<i32: 0, 0, 0>}> : () -> memref<2xf32>
      return %m : memref<2xf32>
    }""",
}

ONLY_XDSL_READS = {
    "bare yield": """func.func @f(%c: i1, %x: i32) -> i32 {
      %r = scf.if %c -> (i32) { yield %x : i32 } else { yield %x : i32 }
      return %r : i32
    }""",
    "alloca_scope": """func.func @f(%x: i32) -> i32 {
      %r = memref.alloca_scope -> i32 { memref.alloca_scope.return %x : i32 }
      return %r : i32
    }""",
    "cycle": """func.func @f(%x: i32) -> i32 {
      %class = equivalence.class %x, %sum : i32
      %sum = arith.addi %class, %class : i32
      return %class : i32
    }""",
    "name without a dialect": """func.func @f(%m: memref<2xf32>) {
      "foo"(%m) ({ "bar"() {callee = @f} : () -> () }) : (memref<2xf32>) -> ()
      return
    }""",
}


@pytest.fixture
def xdsl_opt(tmp_path, capsys):
    def call(text, passes="", *flags, driver=xDSLOptMain):
        (path := tmp_path / "in.mlir").write_text(text)
        driver(args=[str(path), "-p", passes, "--allow-unregistered-dialect", *flags]).run()
        return capsys.readouterr().out

    return call


@pytest.mark.parametrize("name", PASSES)
@pytest.mark.parametrize("case", ONLY_GENERIC_IN_XDSL | ONLY_XDSL_READS)
def test_xdsl_reads_the_same_ir_back(xdsl_opt, case, name):
    text = (ONLY_GENERIC_IN_XDSL | ONLY_XDSL_READS)[case]
    assert xdsl_opt(xdsl_opt(text, name)) == xdsl_opt(text)


def test_xdsl_reads_the_ops_that_our_passes_make(xdsl_opt):
    assert xdsl_opt(xdsl_opt(TEMPORARIES, "plan-memory")).count("memref.view") == 2


def test_xdsl_reads_the_ops_that_its_own_passes_make(xdsl_opt):
    text = """func.func @f(%t: tensor<2xf32>) -> tensor<2xf32> { return %t : tensor<2xf32> }
    ml_program.global private @g(dense<1> : tensor<2xi32>) : tensor<2xi32>"""
    lower = "convert-ml-program-to-memref"
    assert '"memref.global"' in xdsl_opt(xdsl_opt(text, f"copy-cleanup,{lower}"))


def test_a_file_that_xdsl_cannot_read_gets_mlirs_forms(xdsl_opt):
    copy = "memref.copy %in, %out : memref<8x8xf32> to memref<8x8xf32>"
    assert copy in xdsl_opt(TEMPORARIES.replace("return", f"{copy}\nreturn"), "plan-memory")


def test_custom_forms_can_be_asked_for():
    text = ONLY_GENERIC_IN_XDSL["memref.copy"]
    assert '"memref.copy"(' in str(kg.parse(text))
    assert "memref.copy %arg0" in run("kernelgen-opt", "--print-op-custom", stdin=text).stdout


@pytest.mark.parametrize("alignment", ["", " {alignment = 64 : i64}"])
def test_the_arena_is_custom_only_if_the_input_shows_how_to_spell_its_alignment(
    xdsl_opt, alignment
):
    output = xdsl_opt(TEMPORARIES.replace("alloc()", f"alloc(){alignment}"), "plan-memory")
    assert ("memref.alloc() {alignment" if alignment else '"memref.alloc"() <{alignment') in output


@pytest.mark.native
def test_mlir_and_iree_read_the_arena(xdsl_opt):
    output = xdsl_opt(TEMPORARIES, "plan-memory")
    for tool in llvm("mlir-opt"), native("iree", "iree-opt"):
        assert run(tool, stdin=output).stdout.count("memref.view") == 2


def test_only_a_custom_function_lets_its_ops_drop_their_dialect(xdsl_opt):
    text = """"func.func"() <{sym_name = "f", function_type = () -> (), no_inline}> ({
      func.return
    }) : () -> ()"""
    output = xdsl_opt(text, "copy-cleanup")
    assert '"func.func"' in output
    assert "func.return" in output


@pytest.mark.parametrize("terminator", ["test.termop", "my.branch"])
def test_a_function_with_a_terminator_of_another_dialect_stays_custom(xdsl_opt, terminator):
    text = f"""func.func @f() {{
      "{terminator}"() [^exit] : () -> ()
    ^exit:
      "{terminator}"() : () -> ()
    }}"""
    output = xdsl_opt(text, "copy-cleanup")
    assert "func.func @f()" in output
    assert xdsl_opt(output) == xdsl_opt(text)


def test_xdsl_run_runs_the_output(xdsl_opt):
    text = """"memref.global"() <{sym_name = "g", sym_visibility = "private",
      type = memref<2xi32>, initial_value = dense<[3, 7]> : tensor<2xi32>}> : () -> ()
    func.func @main() -> i32 {
      %one = arith.constant 1 : index
      %g = memref.get_global @g : memref<2xi32>
      %x = memref.load %g[%one] : memref<2xi32>
      return %x : i32
    }"""
    assert "result: 7" in run("xdsl-run", "--verbose", stdin=xdsl_opt(text, "copy-cleanup")).stdout


def test_names_are_kept(xdsl_opt):
    text = """func.func @f(%weights: f32, %scale_1: f32) -> f32 {
      %scaled = arith.mulf %weights, %scale_1 : f32
      cf.br ^exit(%scaled : f32)
    ^exit(%result: f32):
      return %result : f32
    }"""
    output = xdsl_opt(text, "copy-cleanup,function-persist-arg-names")
    assert '%weights: f32 {llvm.name = "weights"}' in output
    assert "%scaled = arith.mulf %weights, %scale_1" in output
    assert "^exit(%result: f32)" in output


def test_the_order_of_a_dictionary_is_kept(xdsl_opt):
    text = '"test.op"() {ports = {out = 1 : i32, in = 0 : i32}} : () -> ()'
    assert "{out = 1 : i32, in = 0 : i32}" in xdsl_opt(text, "copy-cleanup")


def test_a_float_is_not_respelt_as_xdsl_would_misread_it(xdsl_opt):
    text = "%c = arith.constant dense<[299792458.0, 1.0]> : tensor<2xf32>"
    assert "0x" not in xdsl_opt(text, "copy-cleanup")


def test_cse_takes_an_unknown_op_to_be_perhaps_isolated(xdsl_opt):
    text = """%outer = arith.constant 1 : i32
    "my.region"(%outer) ({
      %inner = arith.constant 1 : i32
      "my.use"(%inner) : (i32) -> ()
    }) : (i32) -> ()"""
    assert xdsl_opt(text, "copy-cleanup,cse").count("arith.constant") == 2


@pytest.mark.parametrize("flags", [[], ["--print-debuginfo"]])
def test_an_op_without_a_location_is_written(xdsl_opt, flags):
    @dataclass(frozen=True)
    class AddPass(ModulePass):
        name = "add"

        def apply(self, ctx, op):
            constant = arith.ConstantOp.from_int_and_width(7, builtin.i32)
            del constant.location
            op.body.block.add_op(constant)

    class Driver(xDSLOptMain):
        def register_all_passes(self):
            super().register_all_passes()
            self.register_pass("add", lambda: AddPass)

    for passes in "add,plan-memory", "plan-memory,add":
        assert "arith.constant 7" in xdsl_opt(TEMPORARIES, passes, *flags, driver=Driver)


@pytest.mark.parametrize("name", ["reduce-while", "tfl-reduce-while"])
def test_dead_code_stays_where_no_loop_changes(xdsl_opt, name):
    text = """func.func @f(%m: memref<?xindex>, %n: index) {
      scf.for %i = %n to %n step %n {
        %unused = arith.addi %i, %n : index
        memref.store %i, %m[%i] : memref<?xindex>
      }
      return
    }"""
    assert "%unused" in xdsl_opt(text, name)


@pytest.mark.parametrize("path", data_files("pipelines/*.mlir") + data_files("networks/*.mlir"))
@pytest.mark.slow
def test_what_mlir_printed_comes_back_as_it_was(xdsl_opt, path):
    text = "".join(line for line in path.open() if not line.startswith("//"))
    assert xdsl_opt(text, "tf-device-constant-sinking").strip() == text.strip()
