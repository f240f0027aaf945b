"""The verifier skips an op that repeats a valid one, and that never changes what it answers."""

import pytest
from xdsl.dialects.builtin import ArrayAttr, StringAttr, UnitAttr, i32
from xdsl.irdl import IRDLOperation, prop_def, region_def, traits_def
from xdsl.traits import NoTerminator
from xdsl.utils.exceptions import VerifyException

import xdsl_kernelgen as kg
from tests.habits.user import parse_with
from xdsl_kernelgen.opdefs.base import op_definition


@op_definition
class LabelsOp(IRDLOperation):
    name = "my.labels"

    labels = prop_def(ArrayAttr[StringAttr])


@op_definition
class CounterOp(IRDLOperation):
    name = "my.counter"

    body = region_def(entry_args=i32)

    traits = traits_def(NoTerminator())


def test_a_valid_op_is_not_remembered_for_later_ones():
    LabelsOp(properties={"labels": ArrayAttr([StringAttr("a")])}).verify()
    with pytest.raises(VerifyException, match="string"):
        LabelsOp(properties={"labels": ArrayAttr([UnitAttr()])}).verify()


@pytest.mark.parametrize(
    ("line", "good", "bad"),
    [
        ('"my.labels"() <{labels = [HERE]}> : () -> ()', '"a"', "unit"),
        ('"my.counter"() ({ ^bb0(%i: HERE): }) : () -> ()', "i32", "f32"),
    ],
)
def test_an_invalid_op_is_found_after_a_valid_one_of_its_class(line, good, bad):
    text = f"{line.replace('HERE', good)}\n{line.replace('HERE', bad)}"
    with pytest.raises(kg.KernelgenError, match=":2:1: error"):
        parse_with(text, LabelsOp, CounterOp)
