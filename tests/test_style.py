"""The rules of style in CONTRIBUTING.md for which ruff has no check."""

import ast
from collections import defaultdict

import pytest

from tests.support import ROOT

PACKAGE = ROOT / "xdsl_kernelgen"
COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def is_condition(node):
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not)
    if isinstance(node, ast.Compare):
        return True
    named = node.func if isinstance(node, ast.Call) else node
    name = getattr(named, "id", None) or getattr(named, "attr", "")
    return name in ("bool", "any", "all", "isinstance") or name.startswith(("is_", "has_"))


def has_walrus(node):
    if isinstance(node, COMPREHENSIONS):
        return False
    return isinstance(node, ast.NamedExpr) or any(map(has_walrus, ast.iter_child_nodes(node)))


def dense_idioms(text):
    for node in ast.walk(ast.parse(text)):
        match node:
            case (
                ast.For(iter=ast.IfExp() as choice) | ast.comprehension(iter=ast.IfExp() as choice)
            ):
                yield choice.lineno, "a loop over a conditional expression"
            case ast.Call() if any(map(has_walrus, [*node.args, *node.keywords])):
                yield node.lineno, "a walrus inside an argument"
            case ast.Attribute(attr="__getitem__" | "__contains__"):
                yield node.lineno, "a bound operator"
            case ast.BinOp(op=ast.Mult() | ast.Add() | ast.Sub()):
                if is_condition(node.left) or is_condition(node.right):
                    yield node.lineno, "arithmetic on a condition"


@pytest.mark.parametrize(
    "code",
    ["for x in a if b else (): pass", "f(x := 1)", "map(a.__getitem__, b)", "[a] * (b != c)"],
)
def test_a_dense_idiom_is_noticed(code):
    assert len(list(dense_idioms(code))) == 1


def test_the_source_has_no_dense_idiom():
    found = [
        f"{path.relative_to(ROOT)}:{line}: {idiom}"
        for path in sorted(PACKAGE.rglob("*.py"))
        for line, idiom in dense_idioms(path.read_text())
    ]
    assert not found, "\n".join(found)


def test_no_two_public_classes_share_a_name():
    """Ops are exempt, since each dialect has its own `WhileOp`."""
    files = defaultdict(list)
    for path in sorted(PACKAGE.rglob("*.py")):
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.ClassDef) and node.name[0] != "_" and node.name[-2:] != "Op":
                files[node.name].append(str(path.relative_to(PACKAGE)))
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
