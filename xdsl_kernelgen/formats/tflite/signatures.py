"""Converts between a function's attributes and the names of a subgraph's inputs and outputs."""

from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, DictionaryAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from xdsl_kernelgen.formats.tflite.schema import ModelError, Table, items, schema
from xdsl_kernelgen.formats.tflite.values import string_attribute, string_of
from xdsl_kernelgen.ir.attributes import array_ints, int_array

ENTRY = "tf.entry_function"
_KEYS = "tf_saved_model.exported_names"
_PATH = "tf_saved_model.index_path"
_SHAPES = "tfl.input_shapes"
_SIDES = {"inputs": "arg_attrs", "outputs": "res_attrs"}
_EXACT = {"inputs": "tfl.input_names", "outputs": "tfl.output_names"}
"""The names as an array, for those whose commas or blanks the joined string in `ENTRY` loses."""


def _strings(names: Sequence[bytes]) -> Attribute:
    return ArrayAttr(map(string_attribute, names))


def _ports(signature: Table, side: str) -> list[tuple[int, bytes]]:
    return [(port.tensorIndex, port.name or b"") for port in items(getattr(signature, side))]


def describe(function: FuncOp, graph: Table, signatures: Sequence[Table]) -> bool:
    """Give an entry `function` its attributes, and return whether they hold all `signatures`."""
    is_whole, tensor_names = True, {}
    for side, holder in _SIDES.items():
        numbers = items(getattr(graph, side))
        names = [graph.tensors[n].name or b"" if n >= 0 else b"" for n in numbers]
        if any(names):
            tensor_names[side] = string_attribute(b",".join(names))
            if _split(b",".join(names)) != names:
                function.attributes[_EXACT[side]] = _strings(names)
        unplaced: dict[int, list[bytes]] = {}
        ports = _ports(signatures[0], side) if signatures else []
        for number, name in reversed(ports):
            unplaced.setdefault(number, []).append(name)
        paths = [{_PATH: _strings([unplaced[n].pop()])} if unplaced.get(n) else {} for n in numbers]
        if any(paths):
            function.properties[holder] = ArrayAttr(map(DictionaryAttr, paths))
        variants = {tuple(sorted(_ports(each, side))) for each in signatures}
        if len(variants) > 1 or any(unplaced.values()):
            is_whole = False
    inputs = [graph.tensors[number] for number in items(graph.inputs) if number >= 0]
    if any(map(_has_own_default, inputs)):
        function.attributes[_SHAPES] = ArrayAttr(
            int_array(tuple(items(each.shape)), 32) for each in inputs
        )
    if tensor_names:
        function.attributes[ENTRY] = DictionaryAttr(tensor_names)
    if signatures:
        function.attributes[_KEYS] = _strings([each.signatureKey for each in signatures])
    return is_whole


def _has_own_default(tensor: Table) -> bool:
    """Whether a dynamic dimension has another default size than the 1 that a type implies."""
    sizes = zip(items(tensor.shape), items(tensor.shapeSignature), strict=False)
    return any(stated < 0 and size != 1 for size, stated in sizes)


def size_inputs(function: FuncOp, graph: Table) -> None:
    """Give the dynamic dimensions of the inputs the sizes that they have until they are resized."""
    listed = function.attributes.get(_SHAPES)
    if listed is None:
        return
    inputs = [graph.tensors[number] for number in items(graph.inputs) if number >= 0]
    arrays = listed.data if isinstance(listed, ArrayAttr) else ()
    shapes = [array_ints(each) for each in arrays if isinstance(each, DenseArrayBase)]
    if [*map(len, shapes)] != [len(items(each.shape)) for each in inputs]:
        raise ModelError(f"'{_SHAPES}' must have an array with the sizes of each input")
    for tensor, shape in zip(inputs, shapes, strict=True):
        if signature := items(tensor.shapeSignature):
            sizes = zip(shape, signature, strict=False)
            tensor.shape = [max(size, 0) if stated < 0 else stated for size, stated in sizes]


def _strings_in(attr: Attribute | None, name: str) -> list[bytes]:
    if attr is not None and not isinstance(attr, ArrayAttr):
        raise ModelError(f"'{name}' must be an array of strings")
    return [string_of(each, f"each entry of '{name}'") for each in attr or ()]


def name_tensors(function: FuncOp, graph: Table) -> None:
    """A tensor that is both an input and an output gets the input's name."""
    entry = function.attributes.get(ENTRY)
    for side in "outputs", "inputs":
        numbers = items(getattr(graph, side))
        names = _strings_in(function.attributes.get(_EXACT[side]), _EXACT[side])
        if not names and isinstance(entry, DictionaryAttr) and side in entry.data:
            names = _split(string_of(entry.data[side], f"'{side}' of '{ENTRY}'"))
        if not any(names):
            continue
        if len(names) != len(numbers):
            raise ModelError(
                f"the function has {len(numbers)} {side}, and names for {len(names)}; if a name has"
                f" a comma in it, give them all as an array of strings in '{_EXACT[side]}'"
            )
        for number, name in zip(numbers, names, strict=True):
            if number >= 0:
                graph.tensors[number].name = name


def _split(names: bytes) -> list[bytes]:
    return [name.strip() for name in names.split(b",")]


def signatures_of(function: FuncOp, graph: Table, number: int) -> list[Table]:
    def ports(side: str) -> list[Table]:
        entries = (function.arg_attrs if side == "inputs" else function.res_attrs) or ()
        named = sorted(
            (name, tensor)
            for entry, tensor in zip(entries, items(getattr(graph, side)), strict=False)
            for name in _strings_in(entry.data.get(_PATH), _PATH)[:1]
        )
        return [schema.TensorMapT(name, tensor) for name, tensor in named]

    return [
        schema.SignatureDefT(ports("inputs"), ports("outputs"), key, number)
        for key in _strings_in(function.attributes.get(_KEYS), _KEYS)
    ]
