"""The `memref` ops that xDSL lacks."""

from __future__ import annotations

from typing import ClassVar

from xdsl.dialects import builtin
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.traits import IsTerminator, Pure, RecursiveMemoryEffect

from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.opdefs.base import any_version
from xdsl_kernelgen.opdefs.syntax import affine
from xdsl_kernelgen.opdefs.syntax.directives import Property, inferred
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.parts import Parts
from xdsl_kernelgen.opdefs.traits.buffers import AnyLayout, IsView
from xdsl_kernelgen.opdefs.traits.effects import STATEFUL, inspects, reads, updates
from xdsl_kernelgen.opdefs.traits.names import Names


def _repeat_types(parser: Parser, parts: Parts) -> None:
    parts.types["outputs"] = parts.types["inputs"]


def _boolean(name: str, false: str, true: str) -> Property:
    return Property(
        name,
        builtin.IntegerAttr,
        lambda parser: builtin.BoolAttr.from_bool(parser.parse_keyword_in((false, true)) == true),
        lambda printer, attr: printer.print_string(true if attr.value.data else false),
    )


_PERMUTATION = Property(
    "permutation",
    builtin.AffineMapAttr,
    lambda parser: builtin.AffineMapAttr(affine.parse_map(parser)),
    lambda printer, attr: printer.print_string(affine.map_text(attr.data)),
)
INDEXED = "memref=ranked_memref *indices:index"


@any_version
@irdl_op_definition
class ReallocOp(IRDLOperation):
    name = "memref.realloc"

    source = operand_def()
    size = opt_operand_def()
    result = result_def()
    alignment = opt_prop_def()

    traits = traits_def(*STATEFUL)

    SYNTAX: ClassVar = Form(
        " $source[?($size)?]$attrs : $source.type to $result.type",
        "source=memref ?size:index",
        "result=memref",
        "alignment",
    )


@any_version
@irdl_op_definition
class ReshapeOp(IRDLOperation):
    name = "memref.reshape"

    source = operand_def()
    shape = operand_def()
    result = result_def()

    traits = traits_def(inspects("source"), reads("shape"), IsView(), Names("reshape"))

    SYNTAX: ClassVar = Form(
        " $source($shape)$attrs : $signature", "source=memref shape=memref", "r=memref"
    )


@any_version
@irdl_op_definition
class TransposeOp(IRDLOperation):
    name = "memref.transpose"

    source = operand_def()
    result = result_def()
    permutation = prop_def(builtin.AffineMapAttr)

    traits = traits_def(Pure(), inspects("source"), IsView(), Names("transpose"))

    SYNTAX: ClassVar = Form(
        " $source $permutation$attrs : $source.type to $result.type",
        "source=ranked_memref",
        "result=ranked_memref",
        permutation=_PERMUTATION,
    )


@any_version
@irdl_op_definition
class GenericAtomicRMWOp(IRDLOperation):
    name = "memref.generic_atomic_rmw"

    memref = operand_def()
    indices = var_operand_def()
    result = result_def()
    body = region_def()

    traits = traits_def(updates("memref"), RecursiveMemoryEffect(), AnyLayout())

    SYNTAX: ClassVar = Form(
        " $memref[$indices] : $memref.type$body$attrs",
        INDEXED,
        "result:element(memref)",
        regions=1,
    )


@any_version
@irdl_op_definition
class AtomicYieldOp(IRDLOperation):
    name = "memref.atomic_yield"

    value = operand_def()

    traits = traits_def(IsTerminator(), Pure())

    assembly_format = "$value attr-dict `:` type($value)"


@any_version
@irdl_op_definition
class PrefetchOp(IRDLOperation):
    name = "memref.prefetch"

    memref = operand_def()
    indices = var_operand_def()
    is_write = prop_def(builtin.IntegerAttr, prop_name="isWrite")
    locality = prop_def(builtin.IntegerAttr, prop_name="localityHint")
    is_data_cache = prop_def(builtin.IntegerAttr, prop_name="isDataCache")

    traits = traits_def(reads("memref"))

    SYNTAX: ClassVar = Form(
        " $memref[$indices], $isWrite, locality<$localityHint.i32>, $isDataCache$attrs"
        " : $memref.type",
        INDEXED,
        isWrite=_boolean("isWrite", "read", "write"),
        isDataCache=_boolean("isDataCache", "instr", "data"),
    )


@any_version
@irdl_op_definition
class DistinctObjectsOp(IRDLOperation):
    name = "memref.distinct_objects"

    inputs = var_operand_def()
    outputs = var_result_def()

    SYNTAX: ClassVar = Form(
        " $inputs$attrs : $inputs.type$infer",
        "*inputs=memref",
        "*outputs",
        infer=inferred(_repeat_types),
    )

    def verify_(self) -> None:
        require(self.result_types == self.operand_types, "changes a type")
