"""Reads and trims the attributes that have an entry for each operand or result.

If the second of three values goes, `T = [i8, i16, i32]` becomes `T = [i8, i32]`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, compress, pairwise
from typing import Any

from xdsl.dialects import builtin
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, IntegerAttr, StringAttr
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue, TypeAttribute

from xdsl_kernelgen.dialects import tf
from xdsl_kernelgen.formats.mlir.attribute_writer import attribute_text
from xdsl_kernelgen.ir.attributes import SEGMENTS, array_ints, int_array
from xdsl_kernelgen.ir.opaque import OpaqueAttr
from xdsl_kernelgen.transforms.utils.refusal import Refusal

Mask = Sequence[int]
"""For each item of a list, whether it stays."""

_PER_INPUT = "arg_attrs", "tf._input_shapes", "Tin", "T"
_PER_OUTPUT = "res_attrs", "Tout", "output_shapes", "_output_shapes"
_SHARDINGS = "mhlo.sharding", "sdy.sharding", "xla.sdy.sharding"
_OF_THE_WHOLE_OP = "cases", "loop_annotation", "llvm.loop_annotation", "_class"

_SINGLE_VALUES = (
    *(builtin.UnitAttr, IntegerAttr, builtin.FloatAttr, builtin.SymbolRefAttr, TypeAttribute),
    *(builtin.AffineMapAttr, builtin.AffineSetAttr),
)
_LIST = re.compile(r"[,;{(\[]")
_PER_VALUE_NAME = re.compile(r"\d$|sharding", re.IGNORECASE)
"""Triton has `tt.divisibility_arg1`, and TensorFlow's `_XlaSharding` is a binary string."""
_SHARDY = re.compile(r"#sdy\.sharding_per_value<\[(.*)\]>")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[<({\[\]})>,]')


def blocking_attribute(op: Operation) -> str | None:
    """The name of an attribute that may describe each value, and cannot be trimmed."""
    inputs, outputs = [True] * len(op.operands), [True] * len(op.results)
    for name, attr in (op.properties | op.attributes).items():
        try:
            _trimmed(op, name, attr, inputs, outputs)
        except Refusal:
            return name
    return None


def trim_attributes(op: Operation, inputs: Mask, outputs: Mask) -> None:
    """Remove the entries of the values that go. An attribute that cannot be trimmed stays."""
    for holder in op.properties, op.attributes:
        for name, attr in list(holder.items()):
            with suppress(Refusal):
                new = _trimmed(op, name, attr, inputs, outputs)
                if new is None:
                    del holder[name]
                else:
                    holder[name] = new


class ValueAttributes:
    """What the attributes of an op say about one of its results, or a function's about an argument.

    That is a set of names with their texts, such as `{("mhlo.sharding", "{replicated}")}`.
    """

    def __init__(self, are_ignored: bool) -> None:
        self._are_ignored = are_ignored
        self._of_owner: dict[Operation | Block, list[set[tuple[str, str]]]] = {}

    def of(self, value: SSAValue) -> frozenset[tuple[str, str]]:
        if self._are_ignored or not isinstance(value, OpResult | BlockArgument):
            return frozenset()
        if (owner := value.owner) not in self._of_owner:
            if isinstance(owner, Operation):
                attributes, count = owner.properties | owner.attributes, len(owner.results)
                listed = attributes.get("res_attrs")
            else:
                attributes, count, op = {}, len(owner.args), owner.parent_op()
                listed = op.get_attr_or_prop("arg_attrs") if op else None
            found = self._of_owner[owner] = [set() for _ in range(count)]
            for name, texts in _shardings_in(attributes, count):
                for entries, text in zip(found, texts, strict=False):
                    entries.add((name, text))
            own_entries = listed.data if isinstance(listed, ArrayAttr) else ()
            for entries, own in zip(reversed(found), reversed(own_entries), strict=False):
                entries.update(_entries_of(own))
        return frozenset(self._of_owner[owner][value.index])


def _shardings_in(
    attributes: Mapping[str, Attribute], count: int
) -> Iterator[tuple[str, list[str]]]:
    for name, attr in attributes.items():
        if isinstance(attr, DictionaryAttr):
            yield from _shardings_in(attr.data, count)
        elif name in _SHARDINGS and isinstance(attr, StringAttr | OpaqueAttr):
            yield name, _listed_shardings(attr.data) or [attr.data] * count


def _entries_of(attributes: Attribute) -> Iterator[tuple[str, str]]:
    """A sharding is spelt as in a list of them. The name of a value says nothing about it."""
    if not isinstance(attributes, DictionaryAttr):
        return
    for name, attr in attributes.data.items():
        if name != "tf._user_specified_name":
            text = attr.data if isinstance(attr, StringAttr) else attribute_text(attr)
            yield name, text.removeprefix("#sdy.sharding")


def _trimmed(
    op: Operation, name: str, attr: Attribute, inputs: Mask, outputs: Mask
) -> Attribute | None:
    """`None` if the whole attribute goes. Raises `Refusal` if its meaning is not known."""
    if name in (*_PER_INPUT, *_PER_OUTPUT) and isinstance(attr, ArrayAttr):
        passed = inputs[1:] if isinstance(op, tf.IfOp) else inputs
        kept = _kept(attr.data, passed if name in _PER_INPUT else outputs)
        says_nothing = name.endswith("_attrs") and all(each == DictionaryAttr({}) for each in kept)
        return None if says_nothing else ArrayAttr(kept)
    if name in _SHARDINGS and isinstance(attr, StringAttr | OpaqueAttr):
        text = _sharding(attr.data, outputs)
        return type(attr)(text) if text else None
    if name == SEGMENTS and isinstance(attr, builtin.DenseArrayBase):
        bounds = pairwise(accumulate(array_ints(attr), initial=0))
        return int_array(tuple(sum(inputs[start:end]) for start, end in bounds), 32)
    if name == "_num_original_outputs" and isinstance(attr, IntegerAttr):
        return IntegerAttr(sum(outputs[: attr.value.data]), attr.type)
    if name == "_read_only_resource_inputs":  # A hint, by operand number.
        return None
    if isinstance(attr, DictionaryAttr):
        entries: Mapping[str, Attribute] = attr.data
        found = {key: _trimmed(op, key, each, inputs, outputs) for key, each in entries.items()}
        return DictionaryAttr({key: each for key, each in found.items() if each is not None})
    if name in _OF_THE_WHOLE_OP or (_is_single(attr) and not _PER_VALUE_NAME.search(name)):
        return attr
    raise Refusal("it may describe each value")


def _is_single(attr: Attribute) -> bool:
    if isinstance(attr, StringAttr):
        return not _LIST.search(attr.data)
    return isinstance(attr, _SINGLE_VALUES) or attr == ArrayAttr(())


def _kept(entries: Sequence[Any], mask: Mask) -> list[Any]:
    if entries and len(entries) != len(mask):
        raise Refusal("it does not have one entry for each value")
    return [*compress(entries, mask)]


def _sharding(text: str, outputs: Mask) -> str:
    if (listed := _listed_shardings(text)) is None:
        if not text.startswith("{"):
            raise Refusal("it is not a sharding of XLA or Shardy")
        return text if any(outputs) else ""
    kept = _kept(listed, outputs)
    if _SHARDY.fullmatch(text):
        return f"#sdy.sharding_per_value<[{', '.join(kept)}]>" if kept else ""
    return f"{{{', '.join(kept)}}}" if len(kept) > 1 else "".join(kept)


def _listed_shardings(text: str) -> list[str] | None:
    """XLA lists a sharding for each result in braces, or has one for all. Shardy always lists."""
    if shardy := _SHARDY.fullmatch(text):
        return _split(shardy[1])
    if re.match(r"\{\s*(\{|/\*)", text):
        return _split(re.sub(r"/\*index=\d+\*/", "", text)[1:-1])
    return None


def _split(text: str) -> list[str]:
    """Split at the commas outside all brackets. The `<=` of an XLA sharding is no bracket."""
    parts, start, depth = [], 0, 0
    for token in _TOKEN.finditer(text.replace("<=", "==")):
        if token[0] in "<({[":
            depth += 1
        elif token[0] in ">)}]":
            depth -= 1
        elif token[0] == "," and not depth:
            parts.append(text[start : token.start()].strip())
            start = token.end()
    return [*parts, text[start:].strip()] if text.strip() else []
