"""Holds a model's `OfflineMemoryAllocation` against the live ranges of its tensors.

LiteRT ignores such a plan, and tflite-micro follows it without a check. This reads the file itself,
and shares nothing with the code that made the plan. It covers the first subgraph.
"""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from xdsl_kernelgen.formats import files

_TYPE_NAMES = {value: name for name, value in vars(schema.TensorType).items() if name.isupper()}


def _plan_of(model: Any) -> list[int] | None:
    """The plan, from its count of tensors on. Of several, the runtime takes the last."""
    for entry in reversed(model.metadata or ()):
        if entry.name == b"OfflineMemoryAllocation":
            content = model.buffers[entry.buffer].data if model.buffers else None
            raw = b"" if content is None else content.tobytes()
            return [*map(int, np.frombuffer(raw, "<i4", len(raw) // 4)[2:])]
    return None


def plan_report(path: str) -> tuple[bool, str] | None:
    """Whether the plan in this file is right, and a sentence on it. `None` if it has no plan."""
    model = schema.ModelT.InitFromPackedBuf(files.read_bytes(path))
    if (numbers := _plan_of(model)) is None:
        return None
    count, graph = sum(len(each.tensors or ()) for each in model.subgraphs), model.subgraphs[0]
    if numbers[:1] != [count] or len(numbers) <= count or min(numbers) < -1:
        return False, f"does not have an offset for each of its {count} tensors"
    places = {
        number: range(offset, offset + _bytes(tensor))
        for number, (tensor, offset) in enumerate(
            zip(graph.tensors or (), numbers[1:], strict=False)
        )
        if offset >= 0 and not _is_constant(model, tensor)
    }
    if fault := next(_overlaps(model, places), None):
        return False, fault
    return True, f"keeps the live ranges of {len(places)} tensors of the first subgraph apart"


def _is_constant(model: Any, tensor: Any) -> bool:
    content = model.buffers[tensor.buffer].data if model.buffers else None
    return content is not None and len(content) > 0


def _numbers(vector: Any) -> list[int]:
    return [] if vector is None else [*map(int, vector)]


def _bytes(tensor: Any) -> int:
    bits = re.search(r"\d+", _TYPE_NAMES.get(tensor.type, ""))
    return math.prod(_numbers(tensor.shape)) * (math.ceil(int(bits[0]) / 8) if bits else 1)


def _overlaps(model: Any, places: Mapping[int, range]) -> Iterator[str]:
    """Goes through the operators, and says when one writes over a tensor that is still needed."""
    graph = model.subgraphs[0]
    operators = graph.operators or []
    variables = [number for number in places if graph.tensors[number].isVariable]
    last_read = {n: step for step, each in enumerate(operators, 1) for n in _numbers(each.inputs)}
    last_read |= dict.fromkeys(_numbers(graph.outputs) + variables, len(operators) + 1)
    writes = [_numbers(graph.inputs) + variables, *(_numbers(each.outputs) for each in operators)]
    live: list[int] = []
    for step, written in enumerate(writes):
        live = [number for number in live if last_read.get(number, 0) >= step]
        for new in written:
            if new in live or not places.get(new):
                continue
            for old in live:
                first, second = places[old], places[new]
                is_apart = first.stop <= second.start or second.stop <= first.start
                is_replaced = last_read.get(old) == step and first.start == second.start
                if not is_apart and not (is_replaced and _quantizes(model, operators[step - 1])):
                    when = f"operator {step - 1}" if step else "the start"
                    yield f"lets the tensors {old} and {new} overlap, and both are live at {when}"
            live.append(new)


def _quantizes(model: Any, operator: Any) -> bool:
    """From `float32` to `int8`, which the kernel can do in place."""
    code, tensors = model.operatorCodes[operator.opcodeIndex], model.subgraphs[0].tensors
    types = [tensors[n].type for n in _numbers(operator.inputs) + _numbers(operator.outputs)]
    is_quantize = (
        max(code.builtinCode, code.deprecatedBuiltinCode) == schema.BuiltinOperator.QUANTIZE
    )
    return is_quantize and types == [schema.TensorType.FLOAT32, schema.TensorType.INT8]
