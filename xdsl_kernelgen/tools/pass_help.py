"""The help on the passes, made from the docstrings of their classes and fields."""

from __future__ import annotations

import ast
import dataclasses
import inspect
from collections.abc import Iterable, Iterator
from itertools import pairwise
from textwrap import dedent
from typing import Any

from xdsl.passes import ModulePass

from xdsl_kernelgen.transforms.base import ReportingPass


def describe_passes(passes: Iterable[type[ModulePass]]) -> str:
    lines = ["passes, run in the order given, with one dash or two:"]
    for cls in passes:
        lines += [f"  --{cls.name}", f"      {inspect.getdoc(cls)}".splitlines()[0], *_options(cls)]
    lines += ["  Each of them also takes:", *_options(ReportingPass)]
    return "\n".join([*lines, "  xDSL's passes are flags too: --cse.", ""]).replace("`", "")


def _options(cls: type[ModulePass]) -> Iterator[str]:
    """A line for each option. Python keeps a field's docstring only in the source."""
    defaults = {field.name: field.default for field in dataclasses.fields(cls)}
    definition: Any = ast.parse(dedent(inspect.getsource(cls))).body[0]
    for statement, following in pairwise([*definition.body, None]):
        name = ast.unparse(statement.target) if isinstance(statement, ast.AnnAssign) else ""
        if name in defaults:
            text = ast.literal_eval(following.value) if isinstance(following, ast.Expr) else ""
            default = "VALUE" if defaults[name] is None else str(defaults[name]).lower()
            yield f"      {name.replace('_', '-')}={default}: {' '.join(text.split())}"
