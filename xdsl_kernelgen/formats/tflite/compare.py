"""Finds what a round trip changed in a model. Runs in the worker, on the schema's objects."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_COMMUTATIVE = """ADD ADD_N BITWISE_XOR EQUAL LOGICAL_AND LOGICAL_OR MAXIMUM MINIMUM MUL NOT_EQUAL
SQUARED_DIFFERENCE""".split()


class _File(NamedTuple):
    schema: Any
    model: Any
    data: bytes
    order: list[int]
    """The numbers of its subgraphs, in the order of the original."""

    def stored(self, inside: Any, offset: int, size: int) -> memoryview:
        if offset > 1:
            return memoryview(self.data)[offset : offset + size]
        return memoryview(b"" if inside is None else inside)

    def tensor(self, tensor: Any) -> dict[str, Any]:
        """What kernels see of a tensor."""
        buffer = self.model.buffers[tensor.buffer]
        content = self.stored(buffer.data, buffer.offset, buffer.size)
        quantization = tensor.quantization or self.schema.QuantizationParametersT()
        scale = _plain(quantization.scale)
        return {
            "blockwise or custom quantization": _plain(quantization.details),
            "type": tensor.type,
            "scale": scale,
            "zero point": scale and _plain(quantization.zeroPoint),
            "quantized dimension": len(scale) > 1 and quantization.quantizedDimension,
            "sparsity": _plain(tensor.sparsity),
            "shape": _plain(tensor.shapeSignature) or _plain(tensor.shape),
            "variable flag": tensor.isVariable,
            "content": None if tensor.isVariable or not content else content,
        }

    def operator(self, op: Any, tensors: Sequence[Any]) -> dict[str, Any]:
        """What kernels see of an operator, apart from its tensors."""
        from flatbuffers import flexbuffers

        options = {**(_plain(op.builtinOptions) or {}), **(_plain(op.builtinOptions2) or {})}
        for key, value in options.items():
            if key.endswith("SubgraphIndex"):
                options[key] = self.order.index(value)
            elif key == "compositeAttributes":
                options[key] = flexbuffers.Loads(bytes(value)) if value else {}
        options.pop("newShape", None)  # The importer makes it an input.
        used = [tensors[index] for index in _plain(op.inputs) + _plain(op.outputs) if index >= 0]
        wide = [tensor for tensor in used if tensor.type == self.schema.TensorType.INT16]
        if not wide:
            options.pop("quantizedBiasType", None)
        scales = [scale for tensor in wide for scale in self.tensor(tensor)["scale"] if scale > 0]
        if not scales or any(abs(math.remainder(math.log2(scale), 1)) > 1e-3 for scale in scales):
            options.pop("potScaleInt16", None)  # It counts only if all scales are powers of two.
        code = self.model.operatorCodes[op.opcodeIndex]
        custom = op.customOptions, op.largeCustomOptionsOffset, op.largeCustomOptionsSize
        return {
            "kind": max(code.builtinCode, code.deprecatedBuiltinCode),
            "custom code": _plain(code.customCode),
            "custom options": self.stored(*custom),
            **{f"option '{key}'": value for key, value in options.items()},
        }


def _plain(item: Any) -> Any:
    """Lists and dictionaries, in which whatever is absent is an empty list."""
    if hasattr(item, "tolist"):
        return item.tolist()
    if isinstance(item, list | bytes) or item is None:
        return [*map(_plain, item or ())]
    if hasattr(item, "__dict__"):
        return {key: _plain(value) for key, value in vars(item).items()}
    return item


def _differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [key for key in old if old[key] != new.get(key)]


def _given(row: Any) -> list[int]:
    """The importer pads a row of tensors with absent ones."""
    indices: list[int] = _plain(row)
    while indices and indices[-1] < 0:
        indices.pop()
    return indices


class _Subgraphs:
    """One subgraph, before and after."""

    def __init__(self, old: _File, new: _File, number: int) -> None:
        self.old, self.new = old, new
        self.before = old.model.subgraphs[number]
        self.after = new.model.subgraphs[new.order[number]]
        self.names = {code: name for name, code in vars(old.schema.BuiltinOperator).items()}
        self.origin: dict[int, int] = {}
        """For each new tensor that was met, constants aside, the old one."""
        self.met: set[int] = set()
        """The old tensors among those."""
        self.folded: dict[int, list[int]] = {}
        """For the output of an operator that the importer left out, the tensors it may equal."""
        self.state = {i for i, tensor in enumerate(self.before.tensors or ()) if tensor.isVariable}
        for op in self.before.operators or ():
            if getattr(op.builtinOptions, "kernelType", 0) == old.schema.LSTMKernelType.BASIC:
                self.state.update(op.inputs[1::3])

    def _tensor(self, old: int, new: int) -> list[str]:
        if old < 0 or new < 0:
            return [] if old == new else ["presence"]
        if old in self.folded:
            return min((self._tensor(source, new) for source in self.folded[old]), key=len)
        facts = self.old.tensor(self.before.tensors[old])
        found = _differences(facts, self.new.tensor(self.after.tensors[new]))
        is_same = self.origin[new] == old if new in self.origin else old not in self.met
        is_constant = facts["content"] and old not in self.state
        return found if is_same or is_constant else [*found, "source"]

    def _row(self, old: list[int], new: list[int], role: str) -> Iterator[str]:
        if len(old) != len(new):
            yield f"the number of {role}s"
        for number, pair in enumerate(zip(old, new, strict=False)):
            yield from (f"the {key} of {role} {number}" for key in self._tensor(*pair))

    def _meet(self, old: list[int], new: list[int]) -> None:
        for first, second in zip(old, new, strict=False):
            if first not in self.folded:
                self.origin.setdefault(second, first)
                self.met.add(first)

    def _reordered(self, old: list[int], new: list[int]) -> list[int]:
        """`old` in the order of `new`: the importer moves constants last where it may."""
        rest, found = list(old), []
        for index in new[: len(old)]:
            distances = [len(self._tensor(candidate, index)) for candidate in rest]
            found.append(rest.pop(distances.index(min(distances))))
        return found + rest

    def _match(self, old: Any, new: Any) -> str:
        """Pair two operators, or say how they differ."""
        facts = self.old.operator(old, self.before.tensors)
        found = [
            f"the {key}" for key in _differences(facts, self.new.operator(new, self.after.tensors))
        ]
        rows = {
            role: (_given(getattr(old, f"{role}s")), _given(getattr(new, f"{role}s")))
            for role in ("input", "output", "intermediate")
        }
        before, after = rows["input"]
        if self.names.get(facts["kind"]) == "RESHAPE" and not (
            before[1:] and len(_plain(self.before.tensors[before[1]].shape)) <= 1
        ):
            rows["input"] = before[:1], after[:1]  # The importer makes a vector of the new shape.
        elif self.names.get(facts["kind"]) in _COMMUTATIVE:
            rows["input"] = self._reordered(before, after), after
        found += (change for role, pair in rows.items() for change in self._row(*pair, role))
        if found:
            return found[0]
        for pair in rows.values():
            self._meet(*pair)
        return ""

    def _fold(self, op: Any) -> bool:
        """The importer leaves out `x + 0` and the like, but takes state for a constant."""
        inputs, outputs = _given(op.inputs), _given(op.outputs)
        if len(outputs) != 1 or not self.state.isdisjoint(inputs + outputs):
            return False
        result = self.old.tensor(self.before.tensors[outputs[0]])
        del result["content"]
        sources = {
            source
            for index in inputs
            if index >= 0 and not _differences(result, self.old.tensor(self.before.tensors[index]))
            for source in self.folded.get(index, [index])
        }
        if sources:
            self.folded[outputs[0]] = sorted(sources)
        return bool(sources)

    def changes(self) -> Iterator[str]:
        inputs = _plain(self.before.inputs), _plain(self.after.inputs)
        yield from self._row(*inputs, "input")
        self._meet(*inputs)
        operators, pending = self.before.operators or [], (self.after.operators or [])[::-1]
        for number, op in enumerate(operators):
            is_missing = len(pending) < len(operators) - number
            change = self._match(op, pending[-1]) if pending else "the presence"
            if not change:
                pending.pop()
            elif not (is_missing and self._fold(op)):
                name = self.names.get(self.old.operator(op, self.before.tensors)["kind"])
                what = "the presence" if is_missing and change == "the kind" else change
                yield f"{what} of operator {number} ({name})"
        if pending:
            yield "the number of operators"
        yield from self._row(_plain(self.before.outputs), _plain(self.after.outputs), "output")

    def signature_changes(self, old: Any, new: Any) -> Iterator[str]:
        for role in "input", "output":
            rows = (
                [
                    port.tensorIndex
                    for port in sorted(ports or (), key=lambda port: port.name or b"")
                ]
                for ports in (getattr(old, f"{role}s"), getattr(new, f"{role}s"))
            )
            yield from self._row(next(rows), next(rows), f"signature {role}")


def changes(
    schema: Any, before: tuple[Any, bytes], after: tuple[Any, bytes], names: Sequence[bytes]
) -> Iterator[str]:
    """How a model and its bytes changed. `names` has the new name of each old subgraph."""
    numbers = {graph.name: number for number, graph in enumerate(after[0].subgraphs)}
    order = [numbers[name] for name in names if name in numbers]
    if len(order) != len(before[0].subgraphs) or order[0] != 0:
        yield "its list of subgraphs"
        return
    old, new = _File(schema, *before, [*range(len(order))]), _File(schema, *after, order)
    signatures = {entry.signatureKey or b"": entry for entry in new.model.signatureDefs or ()}
    for number in old.order:
        pair = _Subgraphs(old, new, number)
        yield from (f"{change} of subgraph {number}" for change in pair.changes())
        for entry in old.model.signatureDefs or ():
            twin = signatures.get(entry.signatureKey or b"")
            if twin and entry.subgraphIndex == number:
                yield from pair.signature_changes(entry, twin)
