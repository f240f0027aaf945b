"""How the commands write MLIR text."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.arg_spec import ArgSpec

from xdsl_kernelgen.diagnostics import KernelgenError
from xdsl_kernelgen.formats.mlir import writer
from xdsl_kernelgen.formats.mlir.writer import Locations
from xdsl_kernelgen.ir.tokens import STRING


class PrintOptions(NamedTuple):
    """The first four fields are the options of xDSL's `mlir` target, under the same names."""

    print_generic_format: bool = False
    print_debuginfo: bool = False
    print_properties_as_attributes: bool = False
    syntax_highlight: bool = False
    keeps_locations: bool = True
    """Without `print_debuginfo`, still write the locations that the input spelt out."""
    aliases: bool = True
    keeps_names: bool = True
    prefers_custom: bool = False

    @staticmethod
    def of(args: argparse.Namespace) -> PrintOptions:
        generic, no_properties = args.print_op_generic, args.print_no_properties
        return PrintOptions(generic, args.print_debuginfo, no_properties, args.syntax_highlight)

    def with_options(self, target: ArgSpec) -> PrintOptions:
        """Switch on what a target such as `kernelgen{print-debuginfo=true}` asks for."""
        options = target.normalize_parameter_names().parameters
        if unknown := options.keys() - self._fields[:4]:
            raise KernelgenError(f"the target '{target.name}' has no option '{min(unknown)}'")
        return self._replace(**{name: True for name, v in options.items() if v == (True,)})

    def chunks(self, module: ModuleOp) -> Iterator[str]:
        otherwise = Locations.AS_READ if self.keeps_locations else Locations.NONE
        chunks = writer.write_chunks(
            module,
            generic=self.print_generic_format,
            custom=self.prefers_custom,
            locations=Locations.ALL if self.print_debuginfo else otherwise,
            properties_as_attributes=self.print_properties_as_attributes,
            aliases=self.aliases,
            keeps_names=self.keeps_names,
        )
        return map(_highlight, chunks) if self.syntax_highlight else chunks


def _highlight(chunk: str) -> str:
    return re.sub(
        rf"{STRING}|(%[\w$.#-]+)", lambda m: f"\x1b[95m{m[1]}\x1b[0m" if m[1] else m[0], chunk
    )
