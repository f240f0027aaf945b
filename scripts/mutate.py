"""Disable each safety condition of a pass in turn, and see that a test fails.

    python -m scripts.mutate [NAME...] [--only TEXT]

`tests/mutants/NAME.py` has `TESTS`, the pytest arguments that should catch a mutant, quickest
first. The lit tests in `tests/filecheck/transforms/NAME/` run before them. The file also has
`MUTANTS`, a list of `(place, new)`. `place` is a piece of the package's code, and `new` replaces
the part of it between `<<` and `>>`:

    ("if <<count is not None and count < 0>>:", "False")

A place is found by its tokens, in whichever file. Layout and comments do not count, and up to half
of its names may have changed; `new` is renamed to match. So quote enough to tell the place from
its look-alikes, with the names that `new` uses. The work is done in a copy of the tree.
"""

import argparse
import compileall
import keyword
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from tests.support import ROOT
from tests.test_filecheck import NAMES, UNDER_LIT

# `x`, `.x` and `x=` are three names, since renaming a variable leaves the other two alone.
_TOKEN = re.compile(
    r'(?P<ignored>#.*|"""[\s\S]*?""")'
    r"""|[rbf]*(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
    rf"|(?:{'|'.join(keyword.kwlist)}|self)\b"
    r"|(?P<attribute>\.[^\W\d]\w*)|(?P<option>[^\W\d]\w*=(?!=))|(?P<variable>[^\W\d]\w*)"
    r"|\w+|[-+*/%&|^<>=!:]=|\S"
)
Token = re.Match[str]
"""Its `lastgroup` is the kind of name that it is, or `None` if it must match exactly."""


class PlaceError(Exception):
    """The place of a mutant has vanished, or is ambiguous."""


def tokens_of(code: str) -> list[Token]:
    """Without the commas and parentheses that a formatter adds when it wraps a line."""
    tokens: list[Token] = []
    opened: list[int] = []
    for token in _TOKEN.finditer(code):
        if token[0] in ("(", "[", "{"):
            opened.append(len(tokens))
        elif token[0] in (")", "]", "}") and opened:
            opener = tokens[index := opened.pop()]
            if tokens[-1][0] == ",":
                tokens.pop()
            elif code[opener.start() - 1 : opener.end() + 1] == " (\n":
                del tokens[index]
                continue
        if token.lastgroup != "ignored":
            tokens.append(token)
    return tokens


def names_in(code: str) -> set[str]:
    return {token[0] for token in tokens_of(code) if token.lastgroup}


def _shape(tokens: list[Token]) -> str:
    return "".join(f"\n{token.lastgroup or token[0]}" for token in tokens) + "\n"


class Sources:
    """The Python files under a folder, as they are when it is made."""

    def __init__(self, folder: Path) -> None:
        self.text = {path: path.read_text("utf-8") for path in sorted(folder.rglob("*.py"))}
        self._tokens = {path: tokens_of(text) for path, text in self.text.items()}
        self._shapes = {path: _shape(tokens) for path, tokens in self._tokens.items()}

    def matches(self, code: str) -> Iterator[tuple[Path, list[Token], dict[str, str]]]:
        """Each place that may be `code`: its file, its tokens and the names that have changed."""
        wanted = tokens_of(code)
        shape = _shape(wanted)
        for path, shapes in self._shapes.items():
            at = -1
            while (at := shapes.find(shape, at + 1)) >= 0:
                first = shapes.count("\n", 0, at)
                found = self._tokens[path][first : first + len(wanted)]
                pairs = {(a[0], b[0]) for a, b in zip(wanted, found, strict=True) if a.lastgroup}
                is_one_to_one = len(pairs) == len(dict(pairs)) == len({new for _, new in pairs})
                renamed = {old: new for old, new in pairs if old != new}
                if is_one_to_one and 2 * len(renamed) <= len(pairs):
                    yield path, found, renamed

    def mutated(self, place: str, new: str) -> tuple[Path, str]:
        """The file that has `place`, and its text with the mutant in it."""
        before, old, after = re.split("<<|>>", place)
        code = before + old + after
        matches = list(self.matches(code))
        if not matches:
            raise PlaceError(f"{place!r} has vanished")
        fewest = min(len(renamed) for _, _, renamed in matches)
        best = [match for match in matches if len(match[2]) == fewest]
        if len(best) > 1:
            files = ", ".join(path.name for path, _, _ in best)
            raise PlaceError(f"{place!r} is ambiguous: it is in {files}")
        path, found, renamed = best[0]
        pairs = zip(tokens_of(code), found, strict=True)
        marked = [b for a, b in pairs if len(before) <= a.start() < len(before + old)]
        new = _TOKEN.sub(lambda token: renamed.get(token[0], token[0]), new)
        text = self.text[path]
        return path, text[: marked[0].start()] + new + text[marked[-1].end() :]


def failure(tree: Path, tests: list[str], timeout: float) -> str | None:
    """The output up to the first test that fails, or `None` if all pass."""
    command = [sys.executable, "-m", "pytest", "-xq", "--tb=line", "-m", "not native", *tests]
    environment = {**os.environ, "PYTHONPATH": str(tree), "KERNELGEN_NO_SHRINK": "1"}
    try:
        done = subprocess.run(
            command, cwd=tree, env=environment, capture_output=True, text=True, timeout=timeout
        )
    except subprocess.TimeoutExpired:
        return "the tests did not end"
    if done.returncode not in (0, 1):
        sys.exit(f"the tests did not run:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout if done.returncode else None


def write_source(path: Path, text: str) -> None:
    path.write_text(text, "utf-8")
    for cached in path.parent.glob(f"__pycache__/{path.stem}.*"):
        cached.unlink()  # Python misses an edit of the same size within the same second.


def lit_tests(name: str) -> list[str]:
    folder = f"transforms/{name}/"
    in_process = [each for each in NAMES if each.startswith(folder) and each not in UNDER_LIT]
    return [f"tests/test_filecheck.py::test_lit[{each}]" for each in in_process]


def survivors(tree: Path, name: str, only: str) -> int:
    plan, sources = import_module(f"tests.mutants.{name}"), Sources(tree / "xdsl_kernelgen")
    mutants = [(*each, *sources.mutated(*each)) for each in plan.MUTANTS if only in each[0]]
    if not mutants:
        return 0
    tests = [*lit_tests(name), *plan.TESTS]
    start = time.monotonic()
    if output := failure(tree, tests, 600):
        sys.exit(f"{name}: the tests fail with nothing disabled:\n{output[-2000:]}")
    timeout = 60 + 5 * (time.monotonic() - start)
    survived = 0
    for place, new, path, text in mutants:
        write_source(path, text)
        output = failure(tree, tests, timeout)
        write_source(path, sources.text[path])
        if output is None or "NameError" in output:
            survived += 1
            verdict = "SURVIVED" if output is None else "ONLY A NameError"
            print(f"{verdict} {path.relative_to(tree)}: {place!r} -> {new!r}", flush=True)
    print(f"{name}: {len(mutants) - survived} of {len(mutants)} mutants caught", flush=True)
    return survived


@contextmanager
def copy_of_tree() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder) / "tree"
        shutil.copytree(ROOT, tree, ignore=shutil.ignore_patterns(".*", "build"))
        compileall.compile_dir(tree, quiet=2)  # The runs may be told to write no bytecode.
        yield tree


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*")
    parser.add_argument("--only", default="", help="just the mutants whose place has this text")
    args = parser.parse_args()
    names = args.names or sorted(path.stem for path in (ROOT / "tests/mutants").glob("[!_]*.py"))
    with copy_of_tree() as tree:
        try:
            sys.exit(sum(survivors(tree, name, args.only) for name in names) > 0)
        except PlaceError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
