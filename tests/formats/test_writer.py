"""What decides the text of an op, and what must not."""

import pickle

import pytest
from xdsl.context import Context
from xdsl.dialects.builtin import UNKNOWN_LOC, UnitAttr, UnknownLoc
from xdsl.parser import Parser

import xdsl_kernelgen as kg
from benchmarks import workloads
from tests.generators import copy_cleanup
from xdsl_kernelgen.diagnostics import Source
from xdsl_kernelgen.formats.mlir import writer
from xdsl_kernelgen.formats.mlir.text import new_context, read_source
from xdsl_kernelgen.ir.elements import LongText, dense_literal
from xdsl_kernelgen.opdefs.base import DialectOp
from xdsl_kernelgen.opdefs.syntax.form import Form


@pytest.mark.parametrize("spelling", ["<alignment = 64>", "{alignment = 64 : i64}"])
def test_an_op_is_written_the_same_with_or_without_its_location(spelling):
    module = kg.parse(f"%0 = memref.alloc() {spelling} : memref<4xf32>")
    text = kg.to_text(module)
    assert ('"memref.alloc"' in text) == spelling.startswith("<")
    module.ops.first.location = UnknownLoc()
    assert kg.to_text(module) == kg.to_text(module.clone()) == text


@pytest.mark.parametrize("generic", [False, True])
def test_reusing_the_text_of_earlier_ops_changes_nothing(generic, monkeypatch):
    texts = [workloads.bufferized(500), *map(copy_cleanup.program, range(10))]
    modules = [kg.parse(text) for text in texts]
    cached = [kg.to_text(module, generic) for module in modules]
    monkeypatch.setattr(writer, "is_self_contained", lambda cls: False)
    assert [kg.to_text(module, generic) for module in modules] == cached


def test_a_changed_payload_is_written_out_among_equal_ops():
    fill = "linalg.fill ins(%x : f32) outs(%m : memref<4xf32>)\n"
    module = kg.parse(f"func.func @f(%x: f32, %m: memref<4xf32>) {{\n{fill * 4}return\n}}")
    _, other_value, tagged, *_ = (op.regions[0].block for op in module.ops.first.body.ops if op.regions)  # fmt: skip
    other_value.last_op.operands = [other_value.args[1]]
    tagged.last_op.attributes["tag"] = UnitAttr()
    text = kg.to_text(module)
    assert (text.count("linalg.fill ins"), text.count('"linalg.fill"')) == (2, 2)


def test_a_bare_op_is_generic_only_above_a_result():
    bare = "vector.print punctuation <comma>\n"
    generic = '"vector.print"() <{punctuation = #vector.punctuation<newline>}> : () -> ()\n'
    body = f"{generic}{generic}%c = arith.constant 0 : index\n{bare}{generic}{bare}"
    module = kg.parse(f"func.func @f() {{\n{body}return\n}}")
    lines = "".join(writer.write_chunks(module, custom=True)).splitlines()
    assert [i for i, line in enumerate(lines) if '"vector.print"' in line] == [3]


def test_an_error_has_its_op_and_can_still_be_pickled():
    with pytest.raises(kg.KernelgenError) as caught:
        kg.parse('"memref.copy"() : () -> ()')
    assert caught.value.op.name == "memref.copy"
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_equal_ops_with_regions_keep_their_own_names_and_depth():
    def branch(value, label):
        body = f"^{label}:\n%{label} = arith.addi %a, {value} : i32\nscf.yield"
        return f'"scf.if"(%p) ({{\n{body}\n}}, {{\nscf.yield\n}}) : (i1) -> ()\n'

    ops = branch("%b", "x") + branch("%c", "x") + branch("%a", "x") + branch("%b", "y")
    text = f"func.func @f(%p: i1, %a: i32, %b: i32, %c: i32) {{\n{ops}scf.if %p {{\n{ops}}}\nreturn\n}}"
    module = read_source(new_context(), Source(text, "in.mlir"), keeps_names=True)
    for generic in False, True:
        # With locations on, no text is reused. These ops have none to write.
        options = {"generic": generic, "keeps_names": True}
        slow = "".join(writer.write_chunks(module, locations=writer.Locations.GIVEN, **options))
        assert "".join(writer.write_chunks(module, **options)) == slow


def test_a_name_inside_a_string_is_not_taken_for_an_operand():
    asserts = "".join(f'cf.assert {name}, "%arg0"\n' for name in ("%a", "%b", "%a"))
    text = kg.to_text(kg.parse(f"func.func @f(%a: i1, %b: i1) {{\n{asserts}return\n}}"))
    assert text.count('"%arg0"') == 3
    assert 'cf.assert %arg1, "%arg0"' in text


def test_newer_syntax_leaves_no_mark_in_a_location():
    class DemoOp(DialectOp):
        name = "demo.op"

    op = Form("$attrs", properties="flag").parse(Parser(Context(), "<flag>"), DemoOp)
    assert op.properties == {"flag": UnitAttr()}
    assert op.location is UNKNOWN_LOC


def test_a_constant_that_is_not_held_as_a_string_can_be_in_a_reused_text():
    module = kg.parse("memref.global @g : memref<2xi8> = dense<[1, 2]>")
    value = module.ops.first.properties["initial_value"]
    lazy = dense_literal(LongText('"0x0102"', 0, 8), value.type)
    module.ops.first.properties["initial_value"] = lazy
    assert 'dense<"0x0102">' in kg.to_text(module)
