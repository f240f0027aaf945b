"""An op that a builder makes is the same as one that is read."""

from pathlib import Path

import pytest
from xdsl.dialects.builtin import IndexType, TensorType, f32, i32
from xdsl.ir import Block
from xdsl.utils.exceptions import VerifyException

import xdsl_kernelgen as kg
from tests.dialects.built import built_module
from xdsl_kernelgen.dialects import flow, lmhlo

TEXT = Path(__file__).with_name("built.mlir").read_text()


def test_the_built_ops_verify_and_print_as_expected():
    module = built_module()
    module.verify()
    assert kg.to_text(module) == TEXT


def test_the_text_is_read_into_the_same_classes():
    built, read = built_module(), kg.parse(TEXT)
    assert [*map(type, read.body.walk())] == [*map(type, built.body.walk())]
    assert kg.to_text(read, generic=True) == kg.to_text(built, generic=True)


def test_the_parts_have_their_names():
    ops = {type(op): op for op in kg.parse(TEXT).walk()}
    update = ops[flow.TensorUpdateOp]
    tensor, size, start, _ = update.parent_block().args
    assert (update.target, update.update) == (tensor, ops[flow.TensorSliceOp].result)
    assert (update.target_dims, update.indices) == ((size,), (start,))
    assert ops[flow.DispatchOp].workload == (start,)
    assert ops[flow.ExecutableOp].sym_name.data == "e"
    _, source, output = ops[lmhlo.CopyOp].parent_block().args
    assert (ops[lmhlo.CopyOp].source, ops[lmhlo.CopyOp].output) == (source, output)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda t, n, x: flow.TensorLoadOp(t, [x]), "needs 'indices' to be index, not i32"),
        (lambda t, n, x: flow.TensorLoadOp(t, [n, n]), "needs 1 indices, not 2"),
        (lambda t, n, x: flow.TensorSplatOp(x, t.type), "needs 'value' to be f32, not i32"),
        (lambda t, n, x: flow.TensorReshapeOp(n, t.type), "needs 'source' to be of tensor type"),
        (lambda t, n, x: flow.TensorCloneOp(t, [n]), "needs 0 dynamic sizes for 'source', not 1"),
        (lambda t, n, x: lmhlo.CopyOp(t, t), "takes only buffers"),
    ],
)
def test_the_wrong_operands_do_not_verify(build, message):
    block = Block(arg_types=[TensorType(f32, [4]), IndexType(), i32])
    with pytest.raises(VerifyException, match=message):
        build(*block.args).verify()
