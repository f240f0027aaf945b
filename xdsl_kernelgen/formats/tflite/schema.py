"""LiteRT's classes for the tables of a model, such as `schema.TensorT`, and ways to handle them."""

from functools import cache
from typing import Any, TypeAlias

import numpy as np
from ai_edge_litert import schema_py_generated

schema = schema_py_generated

FAILURE = "cannot write a .tflite file"

Table: TypeAlias = Any
"""An instance of one of those classes. A vector in it is a list, an array, or `None` if absent."""


class ModelError(Exception):
    """Why a model cannot be read or written, worded to follow a colon."""


@cache
def names_of(enum: type) -> dict[int, str]:
    return {value: name for name, value in vars(enum).items() if not name.startswith("_")}


def items(vector: Any) -> list[Any]:
    if vector is None:
        return []
    return list(vector.tolist() if isinstance(vector, np.ndarray) else vector)


def clone(item: Any) -> Any:
    """A deep copy that shares its arrays, which nothing changes in place."""
    if isinstance(item, list):
        return [*map(clone, item)]
    if hasattr(item, "__dict__"):
        return type(item)(**{field: clone(value) for field, value in vars(item).items()})
    return item


def equal(left: Any, right: Any) -> bool:
    """Whether two tables have the same fields. An absent vector is as good as an empty one."""
    if left is right:
        return True
    if hasattr(left, "__dict__") or hasattr(right, "__dict__"):
        return type(left) is type(right) and equal([*vars(left).values()], [*vars(right).values()])
    if isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
        return np.array_equal(left, right)
    if isinstance(left, list | np.ndarray) or isinstance(right, list | np.ndarray):
        left, right = items(left), items(right)
        return len(left) == len(right) and all(map(equal, left, right))
    return bool(left == right)
