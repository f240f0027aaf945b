"""Writes the formula of a size or an offset as `arith` ops."""

from collections.abc import Mapping

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.sizes.polynomials import (
    Maximum,
    Number,
    Symbol,
    from_terms,
    sorted_terms,
)
from xdsl_kernelgen.analysis.sizes.symbols import joined
from xdsl_kernelgen.ir.attributes import INDEX
from xdsl_kernelgen.transforms.plan_memory.layout import is_aligned

_BINARY = {
    "min": arith.MinSIOp,
    "max": arith.MaxSIOp,
    "div": arith.DivSIOp,
    "floordiv": arith.FloorDivSIOp,
    "ceildiv": arith.CeilDivSIOp,
}


class IndexOps:
    """Collects the `ops` for some numbers, and computes none twice.

    `renamed` has values to use in place of the inputs of the symbols.
    """

    def __init__(self, renamed: Mapping[SSAValue, SSAValue] = {}) -> None:
        self.ops: list[Operation] = []
        self._renamed = renamed
        self._values: dict[Number, SSAValue] = {}
        self._offsets: dict[Maximum, SSAValue] = {}

    def size(self, size: Maximum) -> SSAValue:
        return self.number(joined(size))

    def offset(self, offset: Maximum, alignment: int) -> SSAValue:
        """Rounded down to the alignment."""
        if offset not in self._offsets:
            value = self.size(offset)
            if not is_aligned(offset, alignment):
                value = self.add(arith.AndIOp(value, self.number(-alignment)))
            self._offsets[offset] = value
        return self._offsets[offset]

    def add(self, op: Operation) -> SSAValue:
        self.ops.append(op)
        return op.results[0]

    def number(self, number: Number) -> SSAValue:
        if number not in self._values:
            self._values[number] = self._computed(number)
        return self._values[number]

    def _computed(self, number: Number) -> SSAValue:
        if isinstance(number, int):
            return self.add(arith.ConstantOp(IntegerAttr(number, INDEX, truncate_bits=True)))
        *others, (monomial, factor) = sorted_terms(number)
        if others:
            rest, last = from_terms(dict(others)), from_terms({monomial: factor})
            return self.add(arith.AddiOp(self.number(rest), self.number(last)))
        if factor != 1:
            return self.add(
                arith.MuliOp(self.number(from_terms({monomial: 1})), self.number(factor))
            )
        if len(monomial) > 1:
            rest, last = from_terms({monomial[:-1]: 1}), from_terms({monomial[-1:]: 1})
            return self.add(arith.MuliOp(self.number(rest), self.number(last)))
        return self._symbol(*monomial)

    def _symbol(self, symbol: Symbol) -> SSAValue:
        if symbol.kind in _BINARY:
            a, b = map(self.number, symbol.operands)
            return self.add(_BINARY[symbol.kind](a, b))
        if symbol.kind == "select":
            predicate, *operands = symbol.operands
            assert isinstance(predicate, int)
            a, b, then, otherwise = map(self.number, operands)
            return self.add(
                arith.SelectOp(self.add(arith.CmpiOp(a, b, predicate)), then, otherwise)
            )
        if symbol.kind == "wrap":
            number, width = symbol.operands
            assert isinstance(width, int)
            value = self.add(arith.IndexCastOp(self.number(number), IntegerType(width)))
        else:
            (value,) = (self._renamed.get(each, each) for each in symbol.inputs)
        if symbol.kind == "dim":
            axis = self.number(*symbol.operands)
            return self.add(memref.DimOp(value, axis))
        return (
            value
            if isinstance(value.type, IndexType)
            else self.add(arith.IndexCastOp(value, INDEX))
        )
