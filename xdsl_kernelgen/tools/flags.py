"""Reads flags, pipelines and pass options as MLIR's opt tools spell them."""

import dataclasses
import re
from collections.abc import Collection, Mapping, Sequence

from xdsl.passes import ModulePass
from xdsl.utils.arg_spec import ArgSpec

from xdsl_kernelgen.diagnostics import KernelgenError

VIA_HELP = "an opt tool, such as mlir-opt, that reads and prints the syntax or bytecode for us"

_PIPELINE_TOKEN = re.compile(r'\s*(?:([\w.-]+)\s*(\(|\{(?:"[^"]*"|[^"}])*\})?|([,)]))\s*')


def suggestion(word: str, choices: Collection[str], prefix: str = "") -> str:
    """The end of an error message that names the choice nearest to `word`, if one is near."""
    from difflib import get_close_matches

    close = get_close_matches(word, choices, 1) or [c for c in choices if word and word in c]
    return f"; did you mean '{prefix}{close[0]}'?" if close else ""


def flatten_pipeline(pipeline: str) -> list[str]:
    """The passes of `builtin.module(func.func(a{x=1}, b))`. Each of them runs on the module."""
    passes, depth, offset = [], 0, 0
    while (match := _PIPELINE_TOKEN.match(pipeline, offset)) and depth >= 0:
        name, suffix, punctuation = match.groups()
        if suffix == "(":
            depth += 1
        elif punctuation == ")":
            depth -= 1
        elif name:
            passes.append(f"{name}{{{suffix[1:-1].strip()}}}" if suffix else name)
        offset = match.end()
    if depth or offset < len(pipeline):
        raise KernelgenError(f"cannot read the pass pipeline '{pipeline}'")
    return passes


def normalise(
    words: Sequence[str], takes_value: Mapping[str, bool], passes: Collection[str]
) -> list[str]:
    """Respell a command line for argparse, with all the passes in one `--passes`, in order.

    So `-cse in.mlir -check` becomes `--check --passes=cse -- in.mlir`. `takes_value` has each flag.
    """
    result: list[str] = []
    pipeline: list[str] = []
    positional: list[str] = []
    rest = iter(words)
    for word in rest:
        name, equals, value = word.lstrip("-").partition("=")
        flag = f"-{name}" if len(name) == 1 else f"--{name}"
        if word == "--":
            positional += rest
        elif word == "-" or not word.startswith("-"):
            positional.append(word)
        elif takes_value.get(flag):
            given = value if equals else next(rest, None)
            if given is None:
                raise KernelgenError(f"{flag} needs a value")
            if flag == "--pass-pipeline":
                pipeline += flatten_pipeline(given)
            elif flag in ("-p", "--passes"):
                pipeline.append(given)
            else:
                result.append(f"{flag}={given}")
        elif flag in takes_value:
            if not equals or value.lower() in ("true", "1"):
                result.append(flag)
            elif value.lower() not in ("false", "0"):
                raise KernelgenError(f"{flag} takes 'true' or 'false', not '{value}'")
        elif name in passes:
            settings = value.strip().removeprefix("{").removesuffix("}").strip()
            pipeline.append(f"{name}{{{settings}}}" if settings else name)
        else:
            known = [*passes, *(option.lstrip("-") for option in takes_value)]
            raise KernelgenError(f"unknown pass or option '{word}'{suggestion(name, known, '--')}")
    result.append(f"--passes={','.join(filter(None, pipeline))}")
    return [*result, "--", *positional] if positional else result


def configured(cls: type[ModulePass], spec: ArgSpec) -> ModulePass:
    """Build a pass with the options of `spec`. A boolean may be written `a`, `a=1` or `a=0`."""
    fields = {f.name.replace("_", "-"): f for f in dataclasses.fields(cls) if f.init}
    parameters = {name.replace("_", "-"): value for name, value in spec.parameters.items()}
    for name, value in parameters.items():
        if name not in fields:
            hint = suggestion(name, fields) or f"; it has {', '.join(fields) or 'none'}"
            raise KernelgenError(f"'{spec.name}' has no option '{name}'{hint}")
        if isinstance(fields[name].default, bool):
            if value not in ((), (0,), (1,)):
                raise KernelgenError(
                    f"the option '{name}' of '{spec.name}' takes 'true' or 'false'"
                )
            parameters[name] = (value != (0,),)
    try:
        return cls.from_spec(ArgSpec(spec.name, parameters))
    except (ValueError, TypeError) as error:
        raise KernelgenError(f"bad options for '{spec.name}': {error}") from None
