"""Write `dialects/tf/names.py` or `dialects/tfl/names.py` from upstream's op definitions.

    python scripts/derive_op_tables.py tf     # in an environment with TensorFlow
    python scripts/derive_op_tables.py tfl    # in an environment with litert-converter

With `--check`, exit with status 1 if the checked-in table differs, and write nothing.
"""

import argparse
import mmap
import re
import sys
import textwrap
from importlib.util import find_spec
from pathlib import Path

DIALECTS = Path(__file__).parent.parent / "xdsl_kernelgen" / "dialects"

# Declared pure upstream, although they talk to other devices, read files, run other code, check
# their input, or mark a place that a later stage of TensorFlow looks for.
TF_NOT_PURE = re.compile(
    r"Collective|Nccl|AllToAll|CrossReplica|XlaAllReduce|XlaReduceScatter|XlaCustomCall"
    r"|XlaCallModule|TPU|Placeholder|Iterator|Dataset|Generator|ReplicaId|DeviceOrdinal"
    r"|ReadFile|MlirPassthrough|EnsureShape"
)

# Declared pure upstream, although LiteRT's kernel writes its state back into inputs 1 and 4.
TFL_NOT_PURE = {"tfl.basic_lstm"}


def package_folder(name):
    return Path(find_spec(name).origin).parent


def tf_result_names(body):
    """The names of an op's results, with `*` after a variadic one; empty if MLIR prints none."""
    pairs = re.findall(r"odsIndex_(\w+) = (\d+)", body)
    if "getAsmResultNames" not in body or not pairs:
        return []
    first = max(i for i, (_, index) in enumerate(pairs) if index == "0")
    variadic = re.findall(r"result_range get\w+\(\) {\s*return getODSResults\((\d+)\)", body)
    names = [name + "*" * (index in variadic) for name, index in pairs[first:]]
    return names if len(names) > 1 >= len(variadic) else []


def tf_ops():
    """Yield the name, purity and result names of each op that TensorFlow's dialect defines."""
    from tensorflow.python.framework import dtypes, op_def_registry

    def touches_state(name):
        definition = op_def_registry.get(name)
        if definition is None:
            return False
        arguments = [*definition.input_arg, *definition.output_arg]
        return (
            definition.is_stateful
            or any("func" in attribute.type for attribute in definition.attr)
            or any(a.is_ref or a.type == dtypes.resource.as_datatype_enum for a in arguments)
        )

    header = package_folder("tensorflow") / "include/tensorflow/compiler/mlir/tensorflow/ir"
    text = (header / "tf_all_ops.h.inc").read_text()
    for match in re.finditer(r"^class \w+ : public ::mlir::Op<(.*)\n((?:.*\n)*?)^};", text, re.M):
        traits, body = match.groups()
        name = re.search(r'StringLiteral\("tf\.([\w.]+)"\)', body)[1]
        pure = (
            "AlwaysSpeculatableImplTrait" in traits
            and "ZeroRegions" in traits
            and not re.search("CallOpInterface|SymbolUser|CannotDuplicate", traits)
            and "SymbolRefAttr" not in body
            and not TF_NOT_PURE.search(name)
            and not touches_state(name)
        )
        yield name, pure, tf_result_names(body)


def tfl_ops():
    """Yield the name and purity of each op that LiteRT's converter registers."""
    from litert_converter.mlir import ir
    from litert_converter.mlir._mlir_libs import converter_api_ext

    context = ir.Context()
    converter_api_ext.prepare_mlir_context(context)
    # The bindings cannot list a dialect's ops, but the library holds each name as a string.
    with open(package_folder("litert_converter") / "libLiteRTCompilerMLIR.so", "rb") as file:
        library = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        candidates = {word.decode() for word in re.findall(rb"tfl\.\w+", library)}
    with context, ir.Location.unknown():
        for name in filter(context.is_registered_operation, candidates):
            try:
                pure = not ir.MemoryEffectsOpInterface(ir.Operation.create(name)).get_effects()
            except ValueError:  # The op does not declare its effects.
                pure = False
            yield name.removeprefix("tfl."), pure and name not in TFL_NOT_PURE, []


def table(dialect, source, ops):
    def words(names):
        return textwrap.fill(" ".join(sorted(names)), 99, break_long_words=False)

    text = f'''"""The `{dialect}` ops of {source}. Written by `scripts/derive_op_tables.py`."""

# The results depend on the operands and attributes alone, and nothing else happens.
PURE_OPS = """
{words(name for name, pure, _ in ops if pure)}
""".split()

# Every other op: it has effects, runs other code, or does not say.
IMPURE_OPS = """
{words(name for name, pure, _ in ops if not pure)}
""".split()
'''
    if named := [f"{name}:{','.join(results)}" for name, _, results in ops if results]:
        text += f'''
# What MLIR calls the results of an op that has several. A `*` marks a variadic one.
RESULT_NAMES = """
{words(named)}
""".split()
'''
    return text


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dialect", choices=["tf", "tfl"])
    parser.add_argument("--check", action="store_true")
    args = parser.parse_args()
    source, ops = ("TensorFlow", tf_ops) if args.dialect == "tf" else ("LiteRT", tfl_ops)
    text = table(args.dialect, source, list(ops()))
    path = DIALECTS / args.dialect / "names.py"
    if not args.check:
        path.write_text(text)
    elif path.read_text() != text:
        sys.exit(f"{args.dialect}/names.py is not what the installed {source} defines")


if __name__ == "__main__":
    main()
