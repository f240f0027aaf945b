"""A module with an op of each class of our dialects, all made by their builders."""

from xdsl.dialects import builtin, func
from xdsl.dialects.builtin import DYNAMIC_INDEX, IndexType, MemRefType, TensorType, f32, i1, i32
from xdsl.ir import Block, Region

from xdsl_kernelgen.dialects import flow, lmhlo, tf, tf_device, tf_executor, tfl, tfrt
from xdsl_kernelgen.ir.opaque import OpaqueAttr, OpaqueType

INDEX, SCALAR = IndexType(), TensorType(i32, [])
ONE = builtin.DenseIntOrFPElementsAttr.from_list(SCALAR, [1])


def region(terminator, *values, arguments=()):
    """A region that only returns `values`, or else its arguments."""
    block = Block(arg_types=arguments)
    block.add_op(terminator(*(values or block.args)))
    return Region(block)


def tensorflow_ops(x):
    def passing(terminator, count=1):
        return region(terminator, arguments=[SCALAR] * count)

    island = tf_executor.IslandOp(region(tf_executor.YieldOp, x))
    return [
        tf.ConstOp(ONE),
        tf.IfOp(x, [x], [SCALAR], "f", "g"),
        tf.IfRegionOp(x, [SCALAR], region(tf.YieldOp, x), region(tf.YieldOp, x)),
        tfl.ConstOp(ONE),
        tfl.QConstOp(ONE, SCALAR),
        tfl.NoValueOp(),
        tfl.IfOp(x, [SCALAR], region(tfl.YieldOp, x), region(tfl.YieldOp, x)),
        tfl.WhileOp([x], passing(tfl.YieldOp), passing(tfl.YieldOp)),
        tf_device.ClusterOp(region(tf_device.ReturnOp, x)),
        tf_device.ClusterFuncOp("f", [x], [SCALAR]),
        tf_device.LaunchOp("CPU:0", region(tf_device.ReturnOp, x)),
        tf_device.LaunchFuncOp("CPU:0", "f", [x], [SCALAR]),
        tf_device.ParallelExecuteOp(region(tf_device.ReturnOp, x), region(tf_device.ReturnOp)),
        tf_device.ReplicateOp(2, [[x, x]], [x], passing(tf_device.ReturnOp, 2)),
        tf_executor.GraphOp(Region(Block([island, tf_executor.FetchOp(*island.results)]))),
    ]


def lmhlo_ops(bit, a, b):
    def empty():
        return region(lmhlo.TerminatorOp)

    less = OpaqueAttr("#mhlo<comparison_direction LT>")
    return [
        lmhlo.WhileOp(bit, empty(), empty(), trip_count=3),
        lmhlo.CaseOp(bit, empty(), empty()),
        lmhlo.FusionOp(empty()),
        lmhlo.CopyOp(a, b),
        lmhlo.TanhOp(a, b),
        lmhlo.AddOp(a, b, b),
        lmhlo.DotOp(a, a, b),
        lmhlo.CompareOp(a, b, bit, comparison_direction=less),
    ]


def tfrt_ops(bit, count, x):
    def passing():
        return region(tfrt.ReturnOp, arguments=[SCALAR])

    chain = tfrt.NewChainOp()
    return [
        tfrt.ConstantI32Op(7),
        tfrt.CallOp("f", [x], [SCALAR]),
        tfrt.WhileOp(bit, "step", [x], 2),
        tfrt.RepeatI32Op(count, [x], passing()),
        tfrt.IfOp(bit, [x], passing(), passing()),
        tfrt.CondOp(bit, "f", "g", [x], [SCALAR]),
        chain,
        tfrt.MergeChainsOp(chain.chain, count),
    ]


def grid():
    block = Block(arg_types=[INDEX])
    block.add_op(flow.ReturnOp(*block.args * 3))
    return Region(block)


def flow_ops(t, n, i, x):
    binding = OpaqueType("!iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>")
    kernel = Block(arg_types=[binding, INDEX])
    kernel.add_ops([flow.DispatchTieShapeOp(kernel.args[0], kernel.args[1:]), flow.ReturnOp()])
    in_place = {"argument_dims": [n], "result_dims": [n], "tied_operands": [0]}
    part = flow.TensorSliceOp(t, [i], [i], t.type, source_dims=[n], result_dims=[i])
    return [
        flow.DispatchOp(builtin.SymbolRefAttr("e", ["k"]), [t], [t.type], workload=[i], **in_place),
        flow.DispatchRegionOp(region(flow.ReturnOp, t), [n], workload=[i], count=grid()),
        flow.DispatchWorkgroupsOp(Region(kernel), [t, n], [t.type], workload=[i], **in_place),
        flow.CallOp("external", [t], [t.type], **in_place),
        flow.TensorConstantOp(ONE),
        flow.TensorEmptyOp(t.type, [n]),
        flow.TensorSplatOp(x, t.type, [n]),
        flow.TensorCloneOp(t, [n]),
        flow.TensorReshapeOp(t, TensorType(f32, [DYNAMIC_INDEX, 1]), [n], [i]),
        flow.TensorLoadOp(t, [i], [n]),
        flow.TensorStoreOp(x, t, [i], [n]),
        part,
        flow.TensorUpdateOp(part.result, t, [i], update_dims=[i], target_dims=[n]),
    ]


def function(name, types, make_ops, terminator=func.ReturnOp):
    block = Block(arg_types=types)
    block.add_ops([*make_ops(*block.args), terminator()])
    return func.FuncOp(name, (types, ()), Region(block))


def built_module():
    buffer = MemRefType(f32, [])
    return builtin.ModuleOp(
        [
            func.FuncOp.external("f", [SCALAR], [SCALAR]),
            func.FuncOp.external("g", [SCALAR], [SCALAR]),
            func.FuncOp.external("step", [SCALAR], [SCALAR, i1]),
            function("tensorflow", [SCALAR], tensorflow_ops),
            function("lmhlo", [MemRefType(i1, []), buffer, buffer], lmhlo_ops),
            function("tfrt", [i1, i32, SCALAR], tfrt_ops, tfrt.ReturnOp),
            flow.ExecutableOp("e", [flow.ExecutableExportOp("k", grid())]),
            function("flow", [TensorType(f32, [DYNAMIC_INDEX]), INDEX, INDEX, f32], flow_ops),
        ]
    )
