"""`scripts/mutate.py` is too slow for every run, but its lists must keep up with the code."""

import builtins
import re
from importlib import import_module
from itertools import islice

import pytest

from scripts.mutate import PlaceError, Sources, names_in
from tests.support import ROOT

NAMES = sorted(path.stem for path in ROOT.glob("tests/mutants/*.py"))


def mutants_of(name):
    return import_module(f"tests.mutants.{name}").MUTANTS


def written(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text, "utf-8")
    return Sources(folder)


@pytest.fixture(scope="module")
def package():
    return Sources(ROOT / "xdsl_kernelgen")


@pytest.mark.parametrize("name", NAMES)
def test_each_mutant_still_applies(name, package):
    seen = set(package.text.values())
    assert mutants_of(name)
    for place, new in mutants_of(name):
        path, text = package.mutated(place, new)
        assert text not in seen, f"{place} changes nothing, or the same as another mutant"
        seen.add(text)
        compile(text, path, "exec")
        for word in names_in(new) - names_in(place) - set(dir(builtins)):
            assert word.startswith(".") or word in package.text[path], f"{place}: no {word}"


@pytest.mark.parametrize("name", NAMES)
def test_a_mutant_follows_a_rename_in_a_moved_file(name, package, tmp_path):
    """Each variable, function and attribute of two places is renamed in turn."""
    as_quoted = (
        (place, new)
        for place, new in mutants_of(name)
        if any(not renamed for *_, renamed in package.matches(re.sub("<<|>>", "", place)))
    )
    for place, new in islice(as_quoted, 2):
        path, mutated = package.mutated(place, new)
        for word in sorted(word for word in names_in(place) if word[-1] != "="):
            pattern = re.compile(rf"(?<![\w.]){word}\b(?!=)" if word[0] != "." else rf"\{word}\b")
            original, expected = (
                pattern.sub(f"{word}_2", text) for text in (package.text[path], mutated)
            )
            moved = written(tmp_path, moved=original)
            assert moved.mutated(place, new) == (tmp_path / "moved.py", expected)


FITS = "def fits(size, limit):\n    return size >= 0 and size < limit\n"
OFF_BY_ONE = ("return size >= 0 and <<size < limit>>", "size <= limit")


def test_layout_and_comments_do_not_count(tmp_path):
    wrapped = "return (\n  size >= 0  # Known.\n  and\n  size<most\n)\n"
    _, text = written(tmp_path, a=wrapped).mutated(*OFF_BY_ONE)
    assert text == wrapped.replace("size<most", "size <= most")
    _, text = written(tmp_path, a="f(\n  a,\n  b,\n)\n").mutated("<<f(a, b)>>", "f(b, a)")
    assert text == "f(b, a)\n"


def test_the_place_with_the_fewest_new_names_wins(tmp_path):
    sources = written(tmp_path, a=FITS.replace("limit", "most"), b=FITS)
    assert sources.mutated(*OFF_BY_ONE) == (tmp_path / "b.py", FITS.replace("<", "<="))


@pytest.mark.parametrize(
    "text",
    [
        FITS.replace("and", "or"),
        FITS.replace(">=", ">"),
        FITS.replace("0", "1"),
        FITS.replace("size <", "other <"),
        FITS.replace("limit", "size"),
        FITS.replace("size", "x").replace("limit", "y"),
        FITS.replace("return", "pass  # return"),
    ],
    ids=["keyword", "operator", "literal", "split", "merged", "look-alike", "comment"],
)
def test_a_vanished_place_is_reported(text, tmp_path):
    with pytest.raises(PlaceError, match="has vanished"):
        written(tmp_path, a=text).mutated(*OFF_BY_ONE)


@pytest.mark.parametrize("names", [("limit", "limit"), ("most", "end")])
def test_an_ambiguous_place_is_reported(names, tmp_path):
    a, b = (FITS.replace("limit", name) for name in names)
    with pytest.raises(PlaceError, match=r"ambiguous: it is in a\.py, b\.py"):
        written(tmp_path, a=a, b=b).mutated(*OFF_BY_ONE)
