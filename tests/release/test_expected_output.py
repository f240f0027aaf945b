"""Each pass's remarks and output on the corpus, against the text in `expected/`.

If a change to them is intended, renew that text and read its `git diff`:

    python -m tests.release.test_expected_output

For each input the text has the remarks, and then the lines that the pass removes and adds.
"""

import difflib
from pathlib import Path

import pytest

import xdsl_kernelgen as kg
from tests.support import DATA, custom_text
from xdsl_kernelgen.universe import PASSES, UNIVERSE

EXPECTED = Path(__file__).with_name("expected")
INPUTS = {
    "copy-cleanup": "corpus/memref/*.mlir",
    "plan-memory": "corpus/memref/*.mlir",
    "reduce-while": "cases/dead_values/*.mlir",
    "tfl-reduce-while": "corpus/tfl/*.mlir",
    "tfl-split-layers": "cases/micro/*.mlir",
    "tfl-plan-arena": "cases/micro/*.mlir",
    "iree-flow-hoist-unstreamable-ops": "corpus/flow/*.mlir",
    "tf-device-constant-sinking": "corpus/tf_device/*.mlir",
    "lmhlo-to-tfrt-while": "corpus/lmhlo/*.mlir",
}
OPTIONS = {"copy-cleanup": {"assume_noalias": True}}


def changed_lines(before, after):
    """A unified diff without context, and without the two lines that name its files."""
    return list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm=""))[2:]


def lines_for(name):
    rewrite = UNIVERSE.all_passes[name]()(**OPTIONS.get(name, {}))
    lines, first_file_with = [], {}
    for path in sorted(DATA.glob(INPUTS[name])):
        module = kg.parse(path.read_text(), path.name, allow_unregistered=True)
        before = custom_text(module)
        lines += [f"==== {path.name}", *rewrite.run(module).as_text().splitlines()]
        changes = tuple(changed_lines(before, custom_text(module)))
        if changes in first_file_with:
            lines.append(f"(the same changes as in {first_file_with[changes]})")
        elif changes:
            first_file_with[changes] = path.name
            lines += changes
    return lines


@pytest.mark.parametrize("name", PASSES)
def test_output_and_remarks_on_the_corpus(name):
    expected = (EXPECTED / f"{name}.txt").read_text()
    difference = "\n".join(changed_lines(expected, "\n".join(lines_for(name))))
    if difference:
        pytest.fail(f"expected/{name}.txt differs:\n{difference}", pytrace=False)


if __name__ == "__main__":
    for name in PASSES:
        (EXPECTED / f"{name}.txt").write_text("\n".join(lines_for(name)) + "\n")
