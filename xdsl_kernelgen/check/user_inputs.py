"""The arguments that the user supplies with `--inputs`."""

import re
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from xdsl.ir import Attribute

from xdsl_kernelgen.check.executor.elements import element_of
from xdsl_kernelgen.check.executor.shapes import has_shape, shape_of
from xdsl_kernelgen.check.executor.values import Tensor
from xdsl_kernelgen.check.options import Inputs
from xdsl_kernelgen.diagnostics import KernelgenError

_CONVERTIBLE = {"bool": "biu", "int": "biu", "float": "biuf", "complex": "biufc"}


def load_inputs(path: str | Path) -> dict[str, Any]:
    """The arrays of an `.npz` file."""
    try:
        with open(path, "rb") as file:
            if not zipfile.is_zipfile(file):
                raise KernelgenError(f"{path} is not an .npz file")
            file.seek(0)
            with np.load(file, allow_pickle=False) as archive:
                return dict(archive)
    except OSError as error:
        raise KernelgenError(f"cannot read {path}: {error.strerror or error}") from None
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise KernelgenError(f"cannot read {path}: {error}") from None


def match_inputs(inputs: Inputs, name: str, types: Sequence[Attribute]) -> dict[int, Tensor]:
    """The given values by position, converted to the types of the function's arguments."""
    given = {}
    pairs = inputs.items() if isinstance(inputs, Mapping) else enumerate(inputs)
    for key, value in pairs:
        match = re.fullmatch(r"(?:%?arg|arr_)?(\d+)", str(key))
        if not match:
            raise KernelgenError(f"the input '{key}' names no argument; call them arg0, arg1, ...")
        position = int(match[1])
        if position >= len(types):
            raise KernelgenError(f"@{name} has no argument {position}: it takes {len(types)}")
        if position in given:
            raise KernelgenError(f"argument {position} is given twice")
        given[position] = _convert(value, types[position], f"argument {position} of @{name}")
    return given


def _convert(value: Any, type_: Attribute, what: str) -> Tensor:
    element, problem = element_of(type_), f"{what} is a {type_}, but its input"
    try:
        array = np.array(value)
    except ValueError:
        raise KernelgenError(f"{problem} is not an array") from None
    if array.dtype.kind not in _CONVERTIBLE.get(element.kind, ""):
        raise KernelgenError(f"{problem} holds {array.dtype}")
    if not has_shape(array.shape, shape_of(type_)):
        raise KernelgenError(f"{problem} has the shape {list(array.shape)}")
    if element.kind in ("bool", "int") and array.size:
        lowest = -(1 << (element.bits - 1)) if element.dtype.kind == "i" else 0
        if int(array.min()) < lowest or int(array.max()) >= 1 << element.bits:
            raise KernelgenError(f"{problem} holds numbers that do not fit")
    with np.errstate(all="ignore"):
        return Tensor(element.fit(array))
