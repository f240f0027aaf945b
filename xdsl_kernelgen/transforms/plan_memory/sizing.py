"""The bytes that an arena sets aside for an op, which must be enough for each time that it runs.

scf.for %i = 0 to %n step 16 {
  %m = affine.min(%n - %i, 16)          No tile is larger than the first,
  %t = memref.alloc(%m)                 so this takes min(%n, 16) elements.
"""

from enum import Enum, auto

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation, SSAValue

from xdsl_kernelgen.analysis.buffers.sizes import Sizes
from xdsl_kernelgen.analysis.regions import first_value
from xdsl_kernelgen.analysis.sizes import symbols
from xdsl_kernelgen.analysis.sizes.polynomials import Monomial, Number, Symbol, terms_of
from xdsl_kernelgen.ir.sizes import byte_size, element_size

SMALL = 1 << 16
"""The bytes of a small buffer. It may take its constant bound, or lie on the stack."""

_MAX_PRODUCTS, _MAX_LOOPS = 64, 8
"""The products of symbols in one function, and the loops with other bounds around one op.

The limits keep the time linear.
"""


class Bounds(Enum):
    """Which sizes take their constant bound, if they have one."""

    SMALL_AND_LATE = auto()
    LATE = auto()
    ALL = auto()


class PlannedSizes:
    """Gives the sizes of one function's allocations and calls."""

    def __init__(self, sizes: Sizes, bounds: Bounds) -> None:
        self.sizes, self._bounds = sizes, bounds
        self._products: set[Monomial] = set()
        self._loops_run: dict[Operation, list[Number]] = {}

    def of_buffer(self, op: Operation, buffer: SSAValue[MemRefType]) -> Number | None:
        if buffer.type.has_static_shape():
            return byte_size(buffer.type)
        if (element := element_size(buffer.type.element_type)) is None:
            return None
        return self._for_each_run(op, element * symbols.product(self.shape_of(op, buffer)))

    def shape_of(self, op: Operation, buffer: SSAValue[MemRefType]) -> tuple[Number, ...]:
        """Its sizes in the run of `op` at hand."""
        return tuple(map(symbols.as_size, self.sizes.shape_at(op, buffer) or ()))

    def of_call(self, call: Operation, size: Number) -> Number | None:
        """For a size that the callee knows on entry."""
        exact = self.sizes.at_call(call, size)
        return None if exact is None else self._for_each_run(call, exact)

    def _for_each_run(self, op: Operation, exact: Number) -> Number | None:
        if isinstance(exact, int):
            return exact
        size = symbols.substituted(exact, lambda symbol: self._in_first_iteration(op, symbol))
        if self._bounds is Bounds.ALL:
            bounded = symbols.bounded(size)
        else:
            bounded = symbols.bounded(size, is_exact=self.sizes.is_known_on_entry)
        is_small = isinstance(bounded, int) and bounded <= SMALL
        if is_small or self._bounds is not Bounds.SMALL_AND_LATE:
            size = bounded
        if symbols.unchecked_terms(size):
            factors = self._whether_loops_run(op.parent_op())
            if len(factors) > _MAX_LOOPS:
                return None
            size *= symbols.product(factors)
        products = self._products.union(terms_of(size))
        if len(products) > _MAX_PRODUCTS or not symbols.is_short(size):
            return None
        self._products = products
        return size

    def _in_first_iteration(self, op: Operation, symbol: Symbol) -> Number:
        """The largest value of `symbol` if that is its first, and else the symbol itself."""

        def start(counter: Symbol) -> Number | None:
            first = first_value(*counter.inputs) if counter.kind == "value" else None
            return first if first is None or isinstance(first, int) else self.sizes.at(op, first)

        number = symbols.as_number(symbol)
        return symbols.substituted(number, start) if _never_grows(number) else number

    def _whether_loops_run(self, around: Operation | None) -> list[Number]:
        """Ones or zeros. A loop that does not run may have been given any number for a size."""
        if around is None:
            return []
        if around not in self._loops_run:
            factors = self._whether_loops_run(around.parent_op())
            if has_signed_bounds(around):
                lower, upper = (self.sizes.at(around, each) for each in around.operands[:2])
                runs = symbols.selected(symbols.LESS, lower, upper, 1, 0)
                if runs != 1 and runs not in factors and len(factors) <= _MAX_LOOPS:
                    factors = [*factors, runs]
            self._loops_run[around] = factors
        return self._loops_run[around]


def has_signed_bounds(op: Operation) -> bool:
    return op.name == "scf.for" and op.get_attr_or_prop("unsignedCmp") is None


def _never_grows(number: Number) -> bool:
    """Whether it stays or shrinks as the counters of the loops around it go up."""
    for monomial, factor in terms_of(number).items():
        if all(first_value(value) is None for symbol in monomial for value in symbol.inputs):
            continue
        symbol, *others = monomial
        if symbol.kind == "value":
            shrinks = factor < 0
        else:
            is_extreme = symbol.kind in ("min", "max")
            shrinks = factor > 0 and is_extreme and all(map(_never_grows, symbol.operands))
        if others or not shrinks:
            return False
    return True
