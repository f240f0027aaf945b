"""Reads flags, pipelines and pass options as MLIR's opt tools spell them."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Collection, Mapping, Sequence

from xdsl.passes import ModulePass
from xdsl.utils.arg_spec import ArgSpec

from xdsl_kernelgen.diagnostics import KernelgenError

VIA_HELP = "an opt tool, such as mlir-opt, that reads and prints the syntax or bytecode for us"

_PIPELINE_TOKEN = re.compile(r'\s*(?:([\w.-]+)\s*(\(|\{(?:"[^"]*"|[^"}])*\})?|([,)]))\s*')


def suggestion(word: str, choices: Collection[str], prefix: str = "") -> str:
    from difflib import get_close_matches

    close = get_close_matches(word, choices, 1) or [c for c in choices if word and word in c]
    return f"; did you mean '{prefix}{close[0]}'?" if close else ""


def flatten_pipeline(pipeline: str) -> list[str]:
    """The passes of `builtin.module(func.func(a{x=1}, b))`. Each of them runs on the module."""
    passes, depth, offset = [], 0, 0
    while (match := _PIPELINE_TOKEN.match(pipeline, offset)) and depth >= 0:
        name, suffix, punctuation = match.groups()
        depth += (suffix == "(") - (punctuation == ")")
        if name and suffix != "(":
            passes.append(name + (f"{{{suffix[1:-1].strip()}}}" if suffix else ""))
        offset = match.end()
    if depth or offset < len(pipeline):
        raise KernelgenError(f"cannot read the pass pipeline '{pipeline}'")
    return passes


def normalise(
    words: Sequence[str], options: Mapping[str, bool], passes: Collection[str]
) -> list[str]:
    """`options` tells, for each spelling such as `-o` or `--check`, whether it takes a value.

    Passes, however they are given, end up in one `--passes` in the order given.
    """
    result: list[str] = []
    pipeline: list[str] = []
    positional: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            positional += rest
        elif word == "-" or not word.startswith("-"):
            positional.append(word)
        else:
            name, equals, value = word.lstrip("-").partition("=")
            flag = f"-{name}" if len(name) == 1 else f"--{name}"
            if options.get(flag):
                given = value if equals else next(rest, None)
                if given is None:
                    raise KernelgenError(f"{flag} needs a value")
                if flag == "--pass-pipeline":
                    pipeline += flatten_pipeline(given)
                elif flag in ("-p", "--passes"):
                    pipeline += filter(None, [given])
                else:
                    result.append(f"{flag}={given}")
            elif flag in options:
                if equals and value.lower() not in ("true", "1", "false", "0"):
                    raise KernelgenError(f"{flag} takes 'true' or 'false', not '{value}'")
                result += [] if value.lower() in ("false", "0") else [flag]
            elif name in passes:
                settings = value.strip().removeprefix("{").removesuffix("}").strip()
                pipeline.append(f"{name}{{{settings}}}" if settings else name)
            else:
                known = [*passes, *(option.lstrip("-") for option in options)]
                raise KernelgenError(
                    f"unknown pass or option '{word}'{suggestion(name, known, '--')}"
                )
    return [*result, f"--passes={','.join(pipeline)}", *["--"] * bool(positional), *positional]


def configured(cls: type[ModulePass], spec: ArgSpec) -> ModulePass:
    """The pass with the options of `spec`, or a short error. A switch may be `a`, `a=1`, `a=0`."""
    fields = {
        field.name.replace("_", "-"): field for field in dataclasses.fields(cls) if field.init
    }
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
