"""The tf_device and tf_executor dialects, against what TensorFlow itself prints."""

import pytest
from xdsl.dialects.builtin import ModuleOp, TensorType, i32
from xdsl.ir import Block, Region

import xdsl_kernelgen as kg
from tests.support import ROOT, data_files, data_path, run, shared_files
from tests.tensorflow_tool import run_pipelines, run_script
from xdsl_kernelgen.dialects import tf_device, tf_executor
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.opdefs.facts import op_class

IMPORT_GRAPHS = """
import json, sys
import tensorflow as tf
v1, mlir = tf.compat.v1, tf.mlir.experimental

@tf.function(autograph=False)
def function(x):
    step = lambda i, x: (i + 1, tf.cond(i > 0, lambda: x + 1.0, lambda: x * 2.0))
    _, x = tf.while_loop(lambda i, x: i < 3, step, [0, x])
    tf.print(x)
    tf.print("done")
    return tf.split(x, 2)

concrete = function.get_concrete_function(tf.TensorSpec([4]))
v1.disable_control_flow_v2()
with tf.Graph().as_default() as graph:
    x, scale = v1.placeholder(tf.float32, [None]), v1.Variable(1.0, use_resource=False)
    step = lambda i, x: (i + 1, v1.cond(i > 1, lambda: x * scale, lambda: x))
    last, _ = v1.while_loop(lambda i, x: i < 3, step, [0, x], parallel_iterations=3)
    with tf.control_dependencies([last]):
        tf.raw_ops.ControlTrigger()
        v1.while_loop(lambda i: i < 3, lambda i: i + 1, [0])
texts = []
for locations in (False, True):
    texts.append(mlir.convert_function(concrete, "", locations))
    texts.append(mlir.convert_graph_def(graph.as_graph_def(), "", locations))
json.dump(texts, sys.stdout)
"""


def _through_xdsl_opt(text):
    return run("xdsl-opt", "-f", "kernelgen", "-t", "kernelgen", stdin=text).stdout


def _assert_reprinted_alike(pairs):
    printed = run_pipelines((text, "") for pair in pairs for text in pair)
    assert printed[::2] == printed[1::2]


@pytest.mark.parametrize("path", data_files("corpus/tf_device/*.mlir", exclude=[".loc."]))
def test_corpus_comes_back_byte_for_byte(path):
    assert kg.to_text(kg.read(path), generic=".generic." in path.name) == path.read_text()


@pytest.mark.parametrize(
    "path", shared_files("upstream/syntax/*.mlir", exclude=["flow_", "tfl_", "tfrt_"])
)
def test_upstream_syntax_reads_and_writes_back(path):
    for chunk in path.read_text().split("// -----"):
        module = kg.parse(chunk)
        assert module.is_structurally_equivalent(kg.parse(kg.to_text(module)))


@pytest.mark.native
def test_tensorflow_reprints_the_corpus_and_our_lit_files_as_it_does_the_input():
    paths = sorted(data_path("corpus/tf_device").glob("*.mlir"))
    paths += [
        ROOT / f"tests/filecheck/dialects/{name}.mlir" for name in ("tf_device", "tf_executor")
    ]
    texts = [path.read_text() for path in paths]
    _assert_reprinted_alike([(text, _through_xdsl_opt(text)) for text in texts])


@pytest.mark.native
def test_imported_graphs():
    function, graph, *located = run_script(IMPORT_GRAPHS)
    for node in "Switch Merge Enter Exit NextIteration.Sink LoopCond ControlTrigger".split():
        assert f"tf_executor.{node}" in graph
    assert "tf_executor.island(%control" in function
    for text in (function, graph):
        assert kg.to_text(kg.parse(text)) == text
    # Only with its locations does the generic form come back with `wraps`.
    pairs = [(text, kg.to_text(kg.parse(text), form)) for text in located for form in (False, True)]
    _assert_reprinted_alike(pairs)


def test_builders():
    source = build(op_class("tf.Source"), result_types=[TensorType(i32, [])])
    x = source.results[0]

    def returning(*values):
        return Region(Block([tf_device.ReturnOp(*values)]))

    each = Block(arg_types=[x.type, x.type])
    each.add_op(tf_device.ReturnOp(each.args[0]))
    cluster = tf_device.ClusterOp(returning(x))
    island = tf_executor.IslandOp(Region(Block([cluster, tf_executor.YieldOp(*cluster.results)])))
    ops = [
        tf_device.LaunchOp("CPU:0", returning(x, x)),
        tf_device.ParallelExecuteOp(returning(x), returning(), returning(x, x)),
        tf_device.ReplicateOp(4, [[x] * 4], [x], Region(each)),
        tf_executor.GraphOp(Region(Block([island, tf_executor.FetchOp(*island.results)]))),
    ]
    module = ModuleOp([source, *ops])
    assert [len(op.results) for op in ops] == [2, 3, 4, 1]
    assert module.is_structurally_equivalent(kg.parse(kg.to_text(module)))
    assert 'island wraps "tf_device.cluster"' in str(module)
