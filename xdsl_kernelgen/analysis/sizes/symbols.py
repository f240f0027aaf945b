"""Makes the symbols of a size, and simplifies them where it can.

| Kind                    | Operands                                                 |
| ----------------------- | -------------------------------------------------------- |
| dim                     | An axis of its input, which is a buffer                  |
| value                   | None: it is its input, which is an integer               |
| min, max                | Two numbers                                              |
| div, floordiv, ceildiv  | A number, and a positive constant                        |
| wrap                    | A number, and the width to which it is cut               |
| select                  | A predicate of `arith.cmpi`, its operands, and two sides |

None of them can trap, so each may be computed wherever its inputs are known. Sums and products
wrap at 64 bits, as the ops do. Comparisons and divisions are simplified only for numbers that are
made of the sizes of buffers, since those are too small to wrap.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce

from xdsl.ir import SSAValue

from xdsl_kernelgen.analysis.sizes.polynomials import (
    Maximum,
    Monomial,
    Number,
    Polynomial,
    Symbol,
    at_most,
    from_terms,
    inputs_of,
    symbols_of,
    terms_of,
)
from xdsl_kernelgen.ir.attributes import is_buffer

EQUAL, NOT_EQUAL, LESS, LESS_OR_EQUAL, GREATER, GREATER_OR_EQUAL = range(6)
"""The signed predicates of `arith.cmpi`."""

TYPICAL_SIZE = 64
"""What an unknown size is taken to be where two plans are compared, or a figure is reported."""

_MAX_TEXT = 2000
_SMALL = 1 << 32
_DIVISIONS: dict[str, Callable[[int, int], int]] = {
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: -(-a // b),
    "div": lambda a, b: a // b if a >= 0 else -(-a // b),
}


def dimension(buffer: SSAValue, axis: int, name: str) -> Number:
    return as_number(Symbol(f"{name}[{axis}]", frozenset([buffer]), "dim", (axis,), True))


def integer(value: SSAValue, name: str) -> Number:
    return as_number(Symbol(name, frozenset([value]), "value", (), False))


def _derived(kind: str, operands: Sequence[Number], is_natural: bool) -> Number:
    text = f"{kind}({', '.join(map(str, operands))})"
    return as_number(Symbol(text, inputs_of(*operands), kind, tuple(operands), is_natural))


def as_number(symbol: Symbol) -> Number:
    return Polynomial({(symbol,): 1})


def as_symbol(number: Number) -> Symbol | None:
    symbols = symbols_of(number)
    return symbols[0] if symbols and number == as_number(symbols[0]) else None


def is_short(number: Number) -> bool:
    """A longer formula is given up, which keeps the time linear."""
    fits = all(abs(factor) <= 1 << 63 for factor in terms_of(number).values())
    return fits and len(str(number)) <= _MAX_TEXT


def _is_small(number: Number) -> bool:
    if isinstance(number, int):
        return True
    has_small_factors = all(abs(factor) < _SMALL for factor in number.terms.values())
    return has_small_factors and all(map(is_buffer, inputs_of(number)))


def _is_at_most(a: Number, b: Number) -> bool:
    if a == b:
        return True
    are_natural = all(symbol.is_natural for symbol in symbols_of(b - a))
    return are_natural and _is_small(a) and _is_small(b) and at_most(a, b)


def _is_natural(number: Number) -> bool:
    symbol = as_symbol(number)
    return symbol.is_natural if symbol else _is_at_most(0, number)


def are_natural(*numbers: Number) -> bool:
    return all(map(_is_natural, numbers))


def as_size(number: Number) -> Number:
    """`max(number, 0)`, as one product of natural symbols."""
    if isinstance(number, int):
        return max(number, 0)
    if len(number.terms) == 1 and _is_natural(number):
        return number
    return _derived("max", (number, 0), is_natural=True)


def minimum(a: Number, b: Number) -> Number:
    if _is_at_most(a, b) or _is_at_most(b, a):
        return a if _is_at_most(a, b) else b
    return _derived("min", (a, b), are_natural(a, b))


def maximum(a: Number, b: Number) -> Number:
    if _is_at_most(a, b) or _is_at_most(b, a):
        return b if _is_at_most(a, b) else a
    return _derived("max", (a, b), _is_natural(a) or _is_natural(b))


def joined(sizes: Maximum) -> Number:
    """The largest of some sizes, as one number."""
    return reduce(lambda a, b: _derived("max", (a, b), is_natural=True), sorted(sizes, key=str))


def divided(kind: str, a: Number, b: Number) -> Number | None:
    """None if the division may trap, and cannot be done here."""
    if isinstance(a, int) and isinstance(b, int) and b > 0:
        return _DIVISIONS[kind](a, b)
    if _is_small(a) and _is_small(b) and (quotient := _exact_quotient(a, b)) is not None:
        return quotient
    return _derived(kind, (a, b), _is_natural(a)) if isinstance(b, int) and b > 0 else None


def _exact_quotient(a: Number, b: Number) -> Number | None:
    if len(terms_of(b)) != 1:
        return None
    ((divisor, divisor_factor),) = terms_of(b).items()
    quotient = {}
    for monomial, factor in terms_of(a).items():
        rest = list(monomial)
        for symbol in divisor:
            if symbol not in rest:
                return None
            rest.remove(symbol)
        if factor % divisor_factor:
            return None
        quotient[tuple(rest)] = factor // divisor_factor
    return from_terms(quotient)


def wrapped(number: Number, width: int) -> Number:
    """What a signed integer of that many bits makes of `number`."""
    if isinstance(number, int):
        half = 1 << (width - 1)
        return (number + half) % (2 * half) - half
    symbol = as_symbol(number)
    if width >= 64 or (symbol and symbol.kind == "wrap" and symbol.operands[1] == width):
        return number
    return _derived("wrap", (number, width), is_natural=False)


def compared(predicate: int, a: Number, b: Number) -> bool | None:
    """The result of `arith.cmpi`, if it is the same for all values of the symbols."""
    if predicate in (EQUAL, NOT_EQUAL):
        if a == b or compared(LESS, a, b) or compared(LESS, b, a):
            return (a == b) == (predicate == EQUAL)
        return None
    if predicate in (GREATER, GREATER_OR_EQUAL):
        a, b = b, a
    gap = 1 if predicate in (LESS, GREATER) else 0
    if _is_at_most(a + gap, b) and _is_small(a):
        return True
    return False if _is_at_most(b + 1 - gap, a) and _is_small(b) else None


def selected(predicate: int, a: Number, b: Number, then: Number, otherwise: Number) -> Number:
    holds = compared(predicate, a, b)
    if holds is not None or then == otherwise:
        return then if holds else otherwise
    return _derived("select", (predicate, a, b, then, otherwise), are_natural(then, otherwise))


def substituted(number: Number, replacement: Callable[[Symbol], Number | None]) -> Number:
    """`number` with other numbers in place of the symbols that have a replacement, at any depth."""

    def replaced(symbol: Symbol) -> Number:
        new = replacement(symbol)
        if new is None:
            new = _rebuilt(symbol, [substituted(each, replacement) for each in symbol.operands])
        return as_size(new) if symbol.is_natural else new

    if isinstance(number, int):
        return number
    total: Number = 0
    for monomial, factor in number.terms.items():
        total += factor * product([replaced(symbol) for symbol in monomial])
    return total


def product(numbers: Sequence[Number]) -> Number:
    result: Number = 1
    for number in numbers:
        result *= number
    return result


def _rebuilt(symbol: Symbol, operands: Sequence[Number]) -> Number:
    if tuple(operands) == symbol.operands:
        return as_number(symbol)
    if symbol.kind == "select":
        predicate, *rest = operands
        assert isinstance(predicate, int)
        return selected(predicate, *rest)
    a, b = operands
    if symbol.kind in ("min", "max"):
        return minimum(a, b) if symbol.kind == "min" else maximum(a, b)
    assert isinstance(b, int)
    result = wrapped(a, b) if symbol.kind == "wrap" else divided(symbol.kind, a, b)
    assert result is not None
    return result


def is_input(symbol: Symbol) -> bool:
    return symbol.kind in ("dim", "value")


def evaluated(number: Number, value_of: Callable[[Symbol], int] = lambda _: TYPICAL_SIZE) -> int:
    result = substituted(number, lambda symbol: value_of(symbol) if is_input(symbol) else None)
    assert isinstance(result, int)
    return result


def constant_bound(number: Number) -> float:
    """The most that `number` can be, as far as its constants show. It may be infinite."""
    if isinstance(number, int):
        return number
    symbol = as_symbol(number)
    if symbol is None or symbol.kind not in ("min", "max", "select"):
        return math.inf
    bounds = map(constant_bound, symbol.operands[-2:])
    return min(bounds) if symbol.kind == "min" else max(bounds)


def bounded(size: Number, is_exact: Callable[[Number], bool] = lambda _: False) -> Number:
    """`size`, with the constant bound of each symbol that has one, unless it `is_exact`."""

    def replacement(symbol: Symbol) -> Number:
        number = as_number(symbol)
        bound = constant_bound(number)
        return number if bound == math.inf or is_exact(number) else int(bound)

    return substituted(size, replacement)


def unchecked_terms(*sizes: Number) -> set[Monomial]:
    """The products with an integer that may be any number where the program does not allocate."""
    terms = (term for size in sizes for term in terms_of(size))
    return {term for term in terms if not all(map(_is_small, _unbounded_factors(term)))}


def unbounded_terms(*sizes: Number) -> set[Monomial]:
    """The products that may be far larger than any buffer that exists."""
    terms = (term for size in sizes for term in terms_of(size))
    return unchecked_terms(*sizes) | {term for term in terms if len(_unbounded_factors(term)) > 1}


def _unbounded_factors(term: Monomial) -> list[Number]:
    return [each for each in map(as_number, term) if constant_bound(each) == math.inf]
