import pytest
from xdsl.dialects.builtin import MemRefType, ModuleOp, i1
from xdsl.ir import Block, Region

import xdsl_kernelgen as kg
from tests.support import data_files, llvm, run
from xdsl_kernelgen.analysis.effects import usages_of
from xdsl_kernelgen.dialects import lmhlo
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.opdefs.facts import op_class
from xdsl_kernelgen.opdefs.traits.effects import Usage


def _buffer():
    return build(op_class("lmhlo.source"), result_types=[MemRefType(i1, [])])


@pytest.mark.native
@pytest.mark.parametrize("path", data_files("corpus/lmhlo/*.mlir"))
def test_mlir_reads_our_output_as_the_generic_twin(path):
    def generic(text):
        flags = ("-allow-unregistered-dialect", "-mlir-print-op-generic")
        return run(llvm("mlir-opt"), *flags, stdin=text).stdout

    twin = path.with_name(f"{path.name.partition('.')[0]}.generic.mlir")
    ours = run("xdsl-opt", path, "-f", "kernelgen", "-t", "kernelgen").stdout
    assert generic(ours) == generic(twin.read_text())


@pytest.mark.parametrize(
    ("name", "usages"),
    [
        ("add", "READS READS WRITES"),
        ("concatenate", "READS READS READS WRITES"),
        ("batch_norm_training", "READS READS READS WRITES WRITES WRITES"),
        ("reduce", "READS READS READS READS WRITES WRITES"),
        ("sort", "READS READS WRITES WRITES"),
        ("dynamic-update-slice", "READS READS READS UPDATES"),
        ("infeed", "ESCAPES ESCAPES"),
        ("custom_call", "ESCAPES ESCAPES"),
    ],
)
def test_what_each_operand_is_for(name, usages):
    op = build(op_class(f"lmhlo.{name}"), [_buffer().results[0] for _ in usages.split()])
    assert usages_of(op) == [Usage[word] for word in usages.split()]


def test_builders():
    def region(*ops):
        return Region(Block([*ops, lmhlo.TerminatorOp()]))

    source = _buffer()
    case = lmhlo.CaseOp(source.results[0], region(lmhlo.FusionOp(region())), region())
    loop = lmhlo.WhileOp(source.results[0], region(), region(case), trip_count=7)
    again = kg.parse(kg.to_text(module := ModuleOp([source, loop])))
    assert module.is_structurally_equivalent(again)
    assert again.ops.last.trip_count == 7
