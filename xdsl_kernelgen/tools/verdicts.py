"""Picks the judge: LiteRT's interpreter for two models that it runs, and else our executor."""

from __future__ import annotations

import os
import tempfile
from dataclasses import replace
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from xdsl_kernelgen.check import Verdict, check_equivalence
from xdsl_kernelgen.check.equivalence import DEFAULT_TIME_BUDGET, DEFAULT_TRIALS
from xdsl_kernelgen.diagnostics import KernelgenError
from xdsl_kernelgen.formats import files
from xdsl_kernelgen.formats.tflite import write_tflite
from xdsl_kernelgen.ir.module import origins

_FOR_LITERT = {
    "entry": None,
    "trials": DEFAULT_TRIALS,
    "seed": 0,
    "inputs": None,
    "time_budget": DEFAULT_TIME_BUDGET,
}


def verdict_on(before: ModuleOp, after: ModuleOp, **options: Any) -> Verdict:
    """`options` are those of `check_equivalence`."""
    if before not in origins(before) or after not in origins(after):
        return check_equivalence(before, after, **options)
    from xdsl_kernelgen.check.litert import DoesNotRun, check_models

    with tempfile.TemporaryDirectory() as folder:
        paths = os.path.join(folder, "before.tflite"), os.path.join(folder, "after.tflite")
        try:
            for path, module in zip(paths, (before, after), strict=True):
                files.write(path, write_tflite(module))
        except KernelgenError as error:
            cause = error.message
        else:
            chosen: Any = {name: options.get(name, usual) for name, usual in _FOR_LITERT.items()}
            try:
                return check_models(paths, (before, after), **chosen)
            except DoesNotRun as error:
                cause = str(error)
    verdict = check_equivalence(before, after, **options)
    return replace(verdict, details=(*verdict.details, f"not run in LiteRT: {cause}"))
