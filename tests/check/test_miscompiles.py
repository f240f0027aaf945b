"""What `copy-cleanup` would make of its hazards without its safety conditions is caught."""

import pytest

from tests.check.running import changed, check
from tests.support import ROOT

WINDOW = "memref<4xi32, strided<[1], offset: ?>>"
SUBVIEW = f"%w = memref.subview %table[%i] [4] [1] : memref<8xi32> to {WINDOW}"

MISCOMPILES = {
    "guard": (
        (SUBVIEW, ""),
        ("%t = memref.alloc() : memref<4xi32>", SUBVIEW),
        ("outs(%t : memref<4xi32>)", f"outs(%w : {WINDOW})"),
        ("memref.copy", "//"),
        ("memref.dealloc", "//"),
    ),
    "tensor": (("%t = memref.alloc", "//"), ("outs(%t", "outs(%buf"), ("memref.copy", "//")),
    "vecalign": (("memref.load %t", "memref.load %src"),),
    "vector_rows": (
        ("%t[%c0, %c0] : memref<2x2xf32>", "%s[%c0, %c0] : memref<2x2xf32, strided<[4, 1]>>"),
    ),
}


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("guard", "AFTER faults where BEFORE does not: a slice of sizes [4]"),
        ("tensor", "which a tensor shares, and then uses the tensor"),
        ("vecalign", "the address is not aligned to 32 bytes"),
        ("vector_rows", "element [2], is 5.0 in BEFORE and 3.0 in AFTER"),
    ],
)
def test_a_miscompile_is_caught(name, reason):
    before = after = (ROOT / f"tests/transforms/hazards/{name}.mlir").read_text()
    for replacement in MISCOMPILES[name]:
        after = changed(after, *replacement)
    verdict = check(before, after)
    assert verdict.status == "different"
    assert reason in verdict.summary
    assert check(before, before, trials=2).status == "same"


def test_a_memref_of_vectors_is_compared_lane_by_lane():
    t = "memref<?xvector<4xf32>>"
    before = f"""func.func @f(%a: {t}, %b: {t}, %i: index) {{
      memref.copy %a, %b : {t} to {t}
      %x = memref.load %a[%i] : {t}
      %y = arith.addf %x, %x : vector<4xf32>
      memref.store %y, %b[%i] : {t}
      return
    }}"""
    assert check(before, changed(before, "load %a", "load %b"), trials=6).status == "same"
    verdict = check(before, changed(before, "addf", "mulf"))
    assert verdict.summary.startswith("@f: at the end, argument 1, element [")
