"""The `kernelgen-opt` command: xDSL's driver, with the flags of MLIR's opt tools.

This module turns the command line into options and passes. `kernelgen_job.py` then runs them.
"""

import argparse
import ast
import dataclasses
import inspect
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from textwrap import dedent
from typing import Any, NoReturn

from xdsl.passes import ModulePass, PassPipeline
from xdsl.utils.arg_spec import ArgSpec, parse_pipeline
from xdsl.utils.exceptions import ArgSpecParseError
from xdsl.xdsl_opt_main import xDSLOptMain

from xdsl_kernelgen.diagnostics import KernelgenError
from xdsl_kernelgen.tools import flags
from xdsl_kernelgen.tools.kernelgen_job import KernelgenJob, ViaJob
from xdsl_kernelgen.transforms.base import ReportingPass
from xdsl_kernelgen.universe import PASSES

_EXAMPLES = """\
examples:
  kernelgen-opt model.mlir --copy-cleanup="assume-noalias=true" --remarks --check -o out.mlir
  kernelgen-opt model.tflite --tfl-reduce-while -o smaller.tflite
  kernelgen-opt model.mlirbc --via=iree-opt --reduce-while -o out.mlir
"""

_SWITCHES = {
    "--remarks": "say what each pass did with each candidate, and why",
    "--check": "run the checker on the result, and write nothing if it differs",
    "--list-passes": "list all the passes, xDSL's included",
    "--mlir-print-ir-before-all": "print the IR to standard error before each pass",
    "--mlir-print-ir-after-all": "print the IR to standard error after each pass",
    "--print-op-custom": "write MLIR's custom forms, even those that the input's tool may not read",
    "--mlir-print-local-scope": "write no aliases",
    "--mlir-timing": "print the time of each step to standard error",
    "--mlir-disable-threading": "accepted, and has no effect",
    "--verify-each": "accepted; the IR is verified after each pass unless --disable-verify",
}
_BETTER_HELP = {
    "input_file": "MLIR text or a .tflite model; '-' or none for standard input",
    "output_file": "replaced atomically, so it may be the input; its name picks text or a model",
    "passes": "passes in xDSL's spelling: copy-cleanup{remarks=true},cse",
    "verify_diagnostics": "match errors and remarks with expected-error and expected-remark",
}


class KernelgenOpt(xDSLOptMain):
    version_format = "kernelgen-opt, on xDSL {xdsl_version}"

    def register_all_arguments(self, arg_parser: argparse.ArgumentParser) -> None:
        add = arg_parser.add_argument
        for flag, text in _SWITCHES.items():
            add(flag, action="store_true", help=text)
        for name in ("print-op-generic", "print-debuginfo"):
            dest = name.replace("-", "_")
            add(f"--mlir-{name}", dest=dest, action="store_true", help=f"the same as --{name}")
        add("--pass-pipeline", help="'builtin.module(func.func(PASS,...))'")
        add("--time-budget", type=float, metavar="SECONDS", help="how long --check may take")
        add("--memory-plot", metavar="FILE", help="draw the memory before and after the passes")
        add("--via", metavar="PROGRAM", help=flags.VIA_HELP)
        super().register_all_arguments(arg_parser)
        self._adapt(arg_parser)

    def _adapt(self, parser: argparse.ArgumentParser) -> None:
        """xDSL makes the parser, so its methods can only be replaced on the instance."""
        takes_value: dict[str, bool] = {}
        for action in parser._actions:  # noqa: SLF001
            action.help = _BETTER_HELP.get(action.dest, action.help)
            takes_value.update(dict.fromkeys(action.option_strings, action.nargs != 0))

        def parse_args(args: Sequence[str] | None = None) -> argparse.Namespace:
            words = sys.argv[1:] if args is None else args
            normal = flags.normalise(words, takes_value, self.available_passes)
            return argparse.ArgumentParser.parse_args(parser, normal)

        def error(message: str) -> NoReturn:
            raise KernelgenError(message)

        def format_help() -> str:
            passes = [self.available_passes[name]() for name in PASSES]
            parser.description = f"{_describe_passes(passes)}\n{_EXAMPLES}"
            return argparse.ArgumentParser.format_help(parser)

        parser.prog = "kernelgen-opt"
        parser.usage = "%(prog)s [INPUT] [PASS...] [OPTION...] [-o OUTPUT]"
        parser.formatter_class = argparse.RawDescriptionHelpFormatter
        vars(parser).update(parse_args=parse_args, error=error, format_help=format_help)

    def setup_pipeline(self) -> None:
        self.pipeline = PassPipeline(tuple(map(self._pass, parse_pipeline(self.args.passes))))

    def _pass(self, spec: ArgSpec) -> ModulePass:
        if spec.name not in self.available_passes:
            hint = flags.suggestion(spec.name, self.available_passes)
            raise KernelgenError(f"unknown pass '{spec.name}'{hint}")
        cls = self.available_passes[spec.name]()
        if self.args.remarks and issubclass(cls, ReportingPass):
            spec = ArgSpec(spec.name, {"remarks": (True,), **spec.parameters})
        return flags.configured(cls, spec)

    def run(self) -> None:
        if self.args.list_passes:
            print("\n".join(sorted(self.available_passes)))
        else:
            job = KernelgenJob(self) if self.args.via is None else ViaJob(self)
            job.run_or_exit()


def _describe_passes(passes: Iterable[type[ModulePass]]) -> str:
    """The help on the passes, made from the docstrings of their classes and fields."""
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


def main() -> None:
    warnings.filterwarnings("default", category=DeprecationWarning)
    try:
        driver = KernelgenOpt()
    except ArgSpecParseError as error:
        cause = str(error).strip().splitlines()[-1].strip()
        sys.exit(f"kernelgen-opt: error: cannot read the passes or their options: {cause}")
    except KernelgenError as error:
        sys.exit(f"kernelgen-opt: {error}")
    driver.run()
