"""Runs a model in LiteRT's interpreter, which may crash or never end, so this is a child process.

This file is started by its path, and imports nothing of the package. It reads a pickled job from
standard input, and writes a pickled event for each step as it goes.
"""

import faulthandler
import hashlib
import os
import pickle
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

_CALLS_PER_ENTRY = 3
"""How often a trial calls each entry point. State carries over from one call to the next."""

_INTEGER_RANGES = (0, 4), (1, 8), (0, 2), (-3, 4), (0, 1), (1, 3)
"""The trials take these in turn. Most integer inputs are indices, sizes or trip counts."""

_SHOWN_UP_TO = 1 << 14


def _drawn(detail: Mapping[str, Any], trial: int, random: np.random.Generator) -> Any:
    dtype, shape = np.dtype(detail["dtype"]), detail["shape"]
    if trial % 3 == 2:  # Other sizes, where the model allows them.
        shape = np.where(detail["shape_signature"] < 0, random.integers(1, 5), shape)
    if dtype.kind in "SU":
        return random.choice([b"", b"a", b"the", b"word"], shape)
    if dtype.kind == "b":
        return np.asarray(random.random(shape) < 0.5)
    if dtype.kind in "iu":
        low, high = _INTEGER_RANGES[trial % len(_INTEGER_RANGES)]
        if len(detail["quantization_parameters"]["scales"]):
            low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        return random.integers(max(low, np.iinfo(dtype).min), high, shape, dtype)
    values = np.asarray(random.normal(size=shape) * (1, 0.1, 10, 1)[trial % 4])
    return np.asarray(abs(values) if trial % 4 == 3 else values).astype(dtype)


def _digest(array: Any) -> tuple[str, Any]:
    """The type, shape and hash of an array as text, and the array itself if it is small."""
    array = np.asarray(array)
    if array.dtype.kind in "fc":
        array = np.where(np.isnan(array), np.nan, array).astype(array.dtype)
    content = repr(array.tolist()).encode() if array.dtype.kind in "OSU" else array.tobytes()
    kind = "string" if array.dtype.kind in "OSU" else array.dtype
    digest = f"{kind}{list(array.shape)} {hashlib.sha256(content).hexdigest()}"
    return digest, array if array.size <= _SHOWN_UP_TO else None


def _call(
    interpreter: Any, key: str | None, given: Mapping[Any, Any], trial: int, random: Any
) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """Call the signature `key`, whose ports have names, or else the first subgraph."""
    runner = None if key is None else interpreter.get_signature_runner(key)
    details = (
        runner.get_input_details() if runner else dict(enumerate(interpreter.get_input_details()))
    )
    inputs: dict[Any, Any] = {p: _drawn(details[p], trial, random) for p in sorted(details)}
    inputs |= {port: np.asarray(value, inputs[port].dtype.type) for port, value in given.items()}
    if runner:
        return inputs, runner(**inputs)
    for port, value in inputs.items():
        if value.shape != tuple(details[port]["shape"]):
            interpreter.resize_tensor_input(details[port]["index"], value.shape)
    interpreter.allocate_tensors()
    for port, value in inputs.items():
        interpreter.set_tensor(details[port]["index"], value)
    interpreter.invoke()
    found = (interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details())
    return inputs, dict(enumerate(found))


def _events(
    path: str,
    is_reference: bool,
    entries: Sequence[tuple[str | None, Mapping[Any, Any]]],
    trials: Sequence[int],
    seed: int,
    seconds: float,
    seconds_each: float,
) -> Iterator[tuple[int, float, Any]]:
    """For each trial: `None`, the inputs and outputs of each call, and any error.

    Each comes with the number of the trial, and the seconds since that began.
    """
    deadline = time.monotonic() + seconds
    optimized = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    kernels = OpResolverType.BUILTIN_REF if is_reference else optimized
    for trial in trials:
        if time.monotonic() > deadline:
            return
        faulthandler.dump_traceback_later(seconds_each, exit=True)
        start = time.monotonic()
        yield trial, 0, None
        random = np.random.default_rng([abs(seed), trial])
        try:
            interpreter = Interpreter(model_path=path, experimental_op_resolver_type=kernels)
            for key, given in list(entries) * _CALLS_PER_ENTRY:
                sides = _call(interpreter, key, given, trial, random)
                ports = [{port: _digest(value) for port, value in side.items()} for side in sides]
                yield trial, time.monotonic() - start, ports
        except MemoryError:
            yield trial, 0, "MemoryError"
        except (RuntimeError, ValueError) as error:
            yield trial, 0, str(error).strip() or type(error).__name__


def main() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)
        for event in _events(*pickle.load(sys.stdin.buffer)):
            pickle.dump(event, answer)
            answer.flush()


if __name__ == "__main__":
    main()
