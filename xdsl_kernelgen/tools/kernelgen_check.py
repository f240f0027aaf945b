"""The `kernelgen-check` command."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise

from xdsl.dialects.builtin import ModuleOp

import xdsl_kernelgen
from xdsl_kernelgen.check import check_equivalence
from xdsl_kernelgen.check.options import DEFAULT_TIME_BUDGET, DEFAULT_TRIALS
from xdsl_kernelgen.check.user_inputs import load_inputs
from xdsl_kernelgen.diagnostics import KernelgenError, Source
from xdsl_kernelgen.formats import files
from xdsl_kernelgen.formats.mlir import text
from xdsl_kernelgen.formats.mlir.via import Via
from xdsl_kernelgen.tools.flags import VIA_HELP

_EXIT_STATUS = {"same": 0, "different": 1, "inconclusive": 3}
_USAGE_STATUS = 2
_TRUE = ("true", "yes", "on", "1")
_FALSE = ("false", "no", "off", "0")


def _boolean(word: str) -> bool:
    if word.lower() not in _TRUE + _FALSE:
        raise argparse.ArgumentTypeError(f"expected true or false, not '{word}'")
    return word.lower() in _TRUE


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="kernelgen-check",
        description="Prove that two modules do the same. "
        "Where that fails, run both on sample inputs to look for a counterexample.",
        epilog="Exit status: 0 same, 1 different, 2 usage or unreadable input, 3 inconclusive.",
    )
    add = parser.add_argument
    add("before", metavar="BEFORE", help="the original: MLIR text or .tflite")
    add("after", metavar="AFTER", help="the rewritten module")
    add("--entry", metavar="NAME", help="the function to run (default: each public one)")
    about = "sets of inputs for each function (default: %(default)s)"
    add("--trials", type=int, default=DEFAULT_TRIALS, metavar="N", help=about)
    add("--seed", type=int, default=0, metavar="N", help="picks the inputs (default: 0)")
    add("--inputs", metavar="FILE.npz", help="your own arguments, named arg0, arg1, ...")
    about = "whether an argument that is only copied into overlaps nothing (default: false)"
    add("--assume-noalias", type=_boolean, default=False, metavar="true|false", help=about)
    about = "the same as --assume-noalias=false"
    add("--no-assume-noalias", dest="assume_noalias", action="store_false", help=about)
    about = "ops that one run may execute (default: as many as fit the time budget)"
    add("--max-steps", type=int, metavar="N", help=about)
    about = "stop after this much time, with the trials that fitted (default: %(default)g)"
    add("--time-budget", type=float, default=DEFAULT_TIME_BUDGET, metavar="SECONDS", help=about)
    add("--via", metavar="PROGRAM", help=VIA_HELP)
    add("--allow-unregistered-dialect", action="store_true", help="passed on to that program")
    return parser


def _with_values(words: Sequence[str]) -> Iterator[str]:
    """Let a bare `--assume-noalias` mean true without swallowing the file after it."""
    for word, following in pairwise([*words, ""]):
        is_bare = word == "--assume-noalias" and following.lower() not in _TRUE + _FALSE
        yield f"{word}=true" if is_bare else word


def _read(path: str, options: argparse.Namespace) -> ModuleOp:
    if options.via is None:
        return xdsl_kernelgen.read(path, allow_unregistered=True)
    data = files.read_bytes(path)
    if text.is_tflite(data, path):
        return xdsl_kernelgen.read(path)
    via = Via(options.via, options.allow_unregistered_dialect)
    if text.is_bytecode(data):
        return via.read_bytecode(data[:], path)
    return via.read(Source(text.decode(data, path), path))


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(list(_with_values(sys.argv[1:] if argv is None else argv)))
    try:
        verdict = check_equivalence(
            _read(options.before, options),
            _read(options.after, options),
            entry=options.entry,
            trials=options.trials,
            seed=options.seed,
            inputs=None if options.inputs is None else load_inputs(options.inputs),
            assume_noalias=options.assume_noalias,
            max_steps=options.max_steps,
            time_budget=options.time_budget,
        )
    except KernelgenError as error:
        print(error, file=sys.stderr)
        return _USAGE_STATUS
    print(verdict)
    return _EXIT_STATUS[verdict.status]
