"""Runs generated CNNs in tflite-micro and LiteRT, before and after `tfl-split-layers` and `tfl-plan-arena`.

python -m tests.transforms.native_cnns [MODELS] [FIRST_SEED]

The outputs must have the same bits in both, and so must a tensor in the middle. The arena must not
grow, its head must be what the passes said, and the model must run in the arena that they named.
LiteRT's optimized kernels may round floats otherwise, so those models are only counted.
"""

import math
import sys
from collections import Counter

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from tests.formats.models import Kind, dump, load, read, schema, written
from tests.generators import cnns
from tests.properties import run_pass
from tests.support import in_micro
from tests.transforms.native_batches import run_batches
from xdsl_kernelgen.transforms.plan_arena import PlanArenaPass
from xdsl_kernelgen.transforms.split_layers import SplitLayersPass

REFERENCE = OpResolverType.BUILTIN_REF


def shrunk(data, **options):
    """The model after both passes, and their reports."""
    module = read(data)
    reports = [run_pass(each, module) for each in (SplitLayersPass(**options), PlanArenaPass())]
    return written(module), *reports


def in_litert(data, kernels=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES):
    interpreter = Interpreter(model_content=data, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    random = np.random.default_rng(0)
    for each in interpreter.get_input_details():
        shape, dtype = each["shape"], each["dtype"]
        scale = 1 if dtype == np.float32 else np.iinfo(dtype).max / 4
        interpreter.set_tensor(each["index"], (random.normal(size=shape) * scale).astype(dtype))
    interpreter.invoke()
    return [interpreter.get_tensor(each["index"]).tobytes() for each in interpreter.get_output_details()]  # fmt: skip


def results_by_name(data):
    """The number of the operator that computes each tensor."""
    graph = load(data).subgraphs[0]
    operators = enumerate(graph.operators)
    return {graph.tensors[op.outputs[0]].name: n for n, op in operators if len(op.outputs)}


def up_to(data, name):
    """The model that stops at the tensor `name`, and returns it. It keeps its plan."""
    model = load(data)
    graph = model.subgraphs[0]
    graph.operators = graph.operators[: results_by_name(data)[name] + 1]
    graph.outputs, model.signatureDefs = graph.operators[-1].outputs[:1], None
    return dump(model)


def common_tensors(old, new):
    return [name for name in results_by_name(old) if name in results_by_name(new)]


def plan_of(data):
    """The numbers in `OfflineMemoryAllocation`, if the model has that."""
    model = load(data)
    entries = [each for each in model.metadata or () if each.name == b"OfflineMemoryAllocation"]
    return model.buffers[entries[0].buffer].data.view("<i4").tolist() if entries else None


def multiply_adds(data):
    """Those of the convolutions of the first subgraph."""
    graph, total = load(data).subgraphs[0], 0
    for op in graph.operators:
        is_depthwise = isinstance(op.builtinOptions, schema.DepthwiseConv2DOptionsT)
        if is_depthwise or isinstance(op.builtinOptions, schema.Conv2DOptionsT):
            weights, result = (
                graph.tensors[n].shape.tolist() for n in (op.inputs[1], op.outputs[0])
            )
            total += math.prod(result) * math.prod(weights[1:3] if is_depthwise else weights[1:])
    return total


def arena(run):
    return run["head"] + run["tail"]


def work_bound(seed):
    return 1 if seed % 3 == 1 else 0.1


def compare(seeds):
    cases, jobs = [], []
    for seed in seeds:
        old = cnns.model(seed)
        new, split, plan = shrunk(old, max_extra_work=work_bound(seed))
        names = common_tensors(old, new)
        middle = names[np.random.default_rng(seed).integers(len(names))]
        cases.append((seed, old, new, split, plan))
        jobs += [("run", old), ("run", new, plan.summary["arena_bytes"])]
        jobs += [("run", up_to(each, middle)) for each in (old, new)]
    runs, counts = iter(in_micro(*jobs)), Counter()
    for seed, old, new, split, plan in cases:
        before, after, *middles = (next(runs) for _ in range(4))
        assert after["outputs"] == before["outputs"], f"seed {seed}: tflite-micro differs"
        assert middles[0]["outputs"] == middles[1]["outputs"], f"seed {seed}: the middle differs"
        assert in_litert(new, REFERENCE) == in_litert(old, REFERENCE), (
            f"seed {seed}: LiteRT differs"
        )
        is_rounded = in_litert(new) != in_litert(old)
        assert not is_rounded or cnns.kind_of(seed) == Kind.FLOAT32, f"seed {seed}: LiteRT differs"
        assert after["head"] == plan.summary["activation_bytes_after"], f"seed {seed}: the head"
        assert arena(after) < arena(before) or new == old, f"seed {seed}: it does not gain"
        added = multiply_adds(new) - multiply_adds(old)
        assert added <= work_bound(seed) * multiply_adds(old), f"seed {seed}: too much work"
        assert shrunk(new)[0] == new, f"seed {seed}: a second run changes it"
        counts.update(
            programs=1,
            split=split.summary["layers_split"] > 0,
            planned=plan_of(new) is not None,
            rounded_otherwise=is_rounded,
        )
    return counts


def main(count=500, first_seed=0):
    run_batches("CNNs", compare, count, first_seed=first_seed)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
