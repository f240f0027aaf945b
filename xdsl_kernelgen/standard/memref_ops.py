"""The `memref` ops that xDSL lacks, and that need a class. The others are rows in `memref.py`."""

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
)
from xdsl.traits import Pure, RecursiveMemoryEffect

from xdsl_kernelgen.opdefs.base import BUFFER, op_definition
from xdsl_kernelgen.opdefs.syntax import affine
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.properties import Property
from xdsl_kernelgen.opdefs.traits.buffers import AnyLayout, IsView
from xdsl_kernelgen.opdefs.traits.checks import VerifiedByTypes
from xdsl_kernelgen.opdefs.traits.effects import STATEFUL, inspects, reads, updates
from xdsl_kernelgen.opdefs.traits.names import Names
from xdsl_kernelgen.opdefs.traits.regions import RunsRegions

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
