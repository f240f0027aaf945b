"""The dialects of this package, each loaded when it is first needed."""

from functools import partial
from importlib import import_module

from xdsl.ir import Dialect


def load(module: str) -> Dialect:
    """The dialect that a module of this package defines."""
    members = vars(import_module(f"xdsl_kernelgen.{module}")).values()
    name = module.rpartition(".")[2]
    return next(each for each in members if isinstance(each, Dialect) and each.name == name)


OWN_DIALECTS = {
    name: partial(load, f"dialects.{name}")
    for name in """flow hal iree_encoding iree_linalg_ext iree_tensor_ext lmhlo mhlo quant shapex
    tf tf_device tf_executor tf_type tfl tfrt util""".split()
}
"""The dialects that this package registers, each with its factory."""
