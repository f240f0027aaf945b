"""The types that `copy-cleanup` gives to views, against MLIR's own verifiers and lowering."""

from random import Random

import pytest

import xdsl_kernelgen as kg
from tests.generators.shaped_buffers import Program, View, listed, row_major
from tests.support import llvm, run
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass

pytestmark = pytest.mark.native


def views_of_a_copy(seed):
    """A source of any layout is copied, and the last element of a chain of views is loaded."""
    rng = Random(seed)
    made = Program(rng)
    shape = rng.choices([1, 1, 1, 2, 3, 4], k=rng.randint(0, 4))
    scale = rng.choice([1, 1, 2])
    strides = [
        rng.choice([s * scale, s * scale, s * scale, "?", 1, 2, 0, -3]) for s in row_major(shape)
    ]
    sizes = "".join(f"{rng.choice([size, size, size, '?'])}x" for size in shape)
    source = f"memref<{sizes}i32, strided<{listed(strides)}, offset: {rng.choice([0, 0, 5, '?'])}>>"
    temporary = made.derive(View("", "i32", shape, row_major(shape)), "memref.alloc() :")
    made.lines.append(f"memref.copy %source, {temporary.name} : {source} to {temporary.type}")
    view = made.chain(made.chain(temporary))
    last = listed(made.index(size - 1) for size in view.shape)
    value = made.define(f"memref.load {view.name}{last} : {view.type}")
    body = "\n".join(made.lines)
    return f"func.func @f(%source: {source}) -> i32 {{\n{body}\nreturn {value} : i32\n}}\n"


@pytest.mark.parametrize("first", [0, 500])
def test_mlir_infers_the_same_types(first):
    texts = [views_of_a_copy(seed) for seed in range(first, first + 500)]
    outputs = []
    for text in texts:
        if CopyCleanupPass().run(module := kg.parse(text)).summary["copies_removed"]:
            outputs.append(kg.to_text(module))
    assert len(outputs) > len(texts) * 0.7
    lowering = ["-expand-strided-metadata", "-lower-affine", "-finalize-memref-to-llvm"]
    for modules in texts, outputs:
        run(llvm("mlir-opt"), "-split-input-file", *lowering, stdin="// -----\n".join(modules))
