"""The `memref` ops that xDSL lacks."""

from typing import ClassVar

from xdsl.dialects import builtin
from xdsl.dialects.builtin import IndexType, MemRefType
from xdsl.irdl import (
    IRDLOperation,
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
from xdsl.traits import IsTerminator, Pure, RecursiveMemoryEffect

from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.opdefs.base import BUFFER, op_definition
from xdsl_kernelgen.opdefs.syntax import affine
from xdsl_kernelgen.opdefs.syntax.directives import Property, same_types
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.traits.buffers import AnyLayout, IsView
from xdsl_kernelgen.opdefs.traits.checks import VerifiedByTypes
from xdsl_kernelgen.opdefs.traits.effects import STATEFUL, inspects, reads, updates
from xdsl_kernelgen.opdefs.traits.names import Names
from xdsl_kernelgen.opdefs.traits.regions import RunsRegions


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


@op_definition
class ReallocOp(IRDLOperation):
    """Resizes a buffer. It has a `Form`, which also reads the newer `<alignment = 64>`."""

    name = "memref.realloc"

    source = operand_def(BUFFER)
    size = opt_operand_def(IndexType)
    result = result_def(BUFFER)
    alignment = opt_prop_def()

    traits = traits_def(*STATEFUL)

    SYNTAX: ClassVar = Form(
        " $source[?($size)?]$attrs : $source.type to $result.type", properties="alignment"
    )


@op_definition
class ReshapeOp(IRDLOperation):
    """A view of `source` with the sizes that the buffer `shape` holds."""

    name = "memref.reshape"

    source = operand_def(BUFFER)
    shape = operand_def(BUFFER)
    result = result_def(BUFFER)

    traits = traits_def(
        inspects("source"), reads("shape"), IsView(), Names("reshape"), VerifiedByTypes()
    )

    assembly_format = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"


@op_definition
class TransposeOp(IRDLOperation):
    """A view of `source` with its dimensions permuted."""

    name = "memref.transpose"

    source = operand_def(MemRefType)
    result = result_def(MemRefType)
    permutation = prop_def(builtin.AffineMapAttr)

    traits = traits_def(Pure(), inspects("source"), IsView(), Names("transpose"))

    SYNTAX: ClassVar = Form(
        " $source $permutation$attrs : $source.type to $result.type", permutation=_PERMUTATION
    )


@op_definition
class GenericAtomicRMWOp(IRDLOperation):
    """Replaces one element, atomically, by what `body` computes from it."""

    name = "memref.generic_atomic_rmw"

    memref = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    result = result_def()
    body = region_def()

    traits = traits_def(updates("memref"), RecursiveMemoryEffect(), RunsRegions(), AnyLayout())

    SYNTAX: ClassVar = Form(
        " $memref[$indices] : $memref.type$body$attrs", implied_types="result:element(memref)"
    )


@op_definition
class AtomicYieldOp(IRDLOperation):
    """Ends the body of `memref.generic_atomic_rmw`."""

    name = "memref.atomic_yield"

    value = operand_def()

    traits = traits_def(IsTerminator(), Pure())

    assembly_format = "$value attr-dict `:` type($value)"


@op_definition
class PrefetchOp(IRDLOperation):
    """A hint that an element will be used soon."""

    name = "memref.prefetch"

    memref = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    is_write = prop_def(builtin.IntegerAttr, prop_name="isWrite")
    locality = prop_def(builtin.IntegerAttr, prop_name="localityHint")
    is_data_cache = prop_def(builtin.IntegerAttr, prop_name="isDataCache")

    traits = traits_def(reads("memref"))

    SYNTAX: ClassVar = Form(
        " $memref[$indices], $isWrite, locality<$localityHint.i32>, $isDataCache$attrs"
        " : $memref.type",
        isWrite=_boolean("isWrite", "read", "write"),
        isDataCache=_boolean("isDataCache", "instr", "data"),
    )


@op_definition
class DistinctObjectsOp(IRDLOperation):
    """Promises that buffers do not overlap: `%0 = memref.distinct_objects %m : memref<4xf32>`."""

    name = "memref.distinct_objects"

    inputs = var_operand_def(BUFFER)
    outputs = var_result_def()

    SYNTAX: ClassVar = Form(
        " $inputs$attrs : $inputs.type$same", same=same_types("inputs", "outputs")
    )

    def verify_(self) -> None:
        require(self.result_types == self.operand_types, "changes a type")
