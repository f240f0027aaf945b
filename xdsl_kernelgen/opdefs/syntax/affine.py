"""Affine maps and sets as MLIR spells them. Unlike xDSL's parser, this takes `d0 * s0`."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineConstantExpr,
    AffineConstraintExpr,
    AffineConstraintKind,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
    AffineSet,
    AffineSymExpr,
)
from xdsl.ir.affine import AffineBinaryOpKind as Kind
from xdsl.parser import Parser, UnresolvedOperand

from xdsl_kernelgen.ir.limits import MAX_NESTING
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.opdefs.syntax.helpers import accept, expect

_PRODUCTS = {"*": Kind.Mul, "mod": Kind.Mod, "floordiv": Kind.FloorDiv, "ceildiv": Kind.CeilDiv}


def _factor(expr: AffineExpr) -> tuple[AffineExpr, int] | None:
    """`(x, c)` if `expr` is `x * c` for a constant `c`."""
    match expr:
        case AffineBinaryOpExpr(kind=Kind.Mul, rhs=AffineConstantExpr(value=factor)):
            return expr.lhs, factor
    return None


def _negate(expr: AffineExpr) -> AffineExpr:
    if isinstance(expr, AffineConstantExpr):
        return AffineConstantExpr(-expr.value)
    operand, factor = _factor(expr) or (expr, 1)
    return AffineBinaryOpExpr(Kind.Mul, operand, AffineConstantExpr(-factor))


class ExprParser:
    """Reads expressions. `leaf` reads a dimension or a symbol."""

    def __init__(self, parser: Parser, leaf: Callable[[], AffineExpr]) -> None:
        self.parser, self.leaf = parser, leaf

    def sum(self, depth: int = 0) -> AffineExpr:
        expr = self._product(depth)
        while (sign := peek(self.parser)) in ("+", "-"):
            expect(self.parser, sign)
            depth += 1
            term = self._product(depth)
            expr = AffineBinaryOpExpr(Kind.Add, expr, term if sign == "+" else _negate(term))
        return expr

    def _product(self, depth: int) -> AffineExpr:
        expr = self._operand(depth)
        while (word := peek(self.parser)) in _PRODUCTS:
            expect(self.parser, word)
            depth += 1
            other = self._operand(depth)
            if word == "*" and isinstance(expr, AffineConstantExpr):
                expr, other = other, expr
            expr = AffineBinaryOpExpr(_PRODUCTS[word], expr, other)
        return expr

    def _operand(self, depth: int) -> AffineExpr:
        parser = self.parser
        if depth > MAX_NESTING:
            parser.raise_error(f"this expression nests deeper than the limit of {MAX_NESTING}")
        if accept(parser, "-"):
            return _negate(self._operand(depth + 1))
        if accept(parser, "("):
            expr = self.sum(depth + 1)
            expect(parser, ")")
            return expr
        if peek(parser)[:1].isdigit():
            return AffineConstantExpr(parser.parse_integer(False, False))
        return self.leaf()


def _parse_space(parser: Parser) -> tuple[int, int, ExprParser]:
    """`(d0, d1)[s0]`."""
    dims = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_identifier)
    square = parser.Delimiter.SQUARE
    symbols = parser.parse_optional_comma_separated_list(square, parser.parse_identifier) or []
    leaves: dict[str, AffineExpr] = {name: AffineDimExpr(i) for i, name in enumerate(dims)}
    leaves.update((name, AffineSymExpr(i)) for i, name in enumerate(symbols))

    def leaf() -> AffineExpr:
        if peek(parser) not in leaves:
            parser.raise_error("expected a dimension, a symbol or a number")
        return leaves[parser.parse_identifier()]

    return len(dims), len(symbols), ExprParser(parser, leaf)


def parse_map(parser: Parser) -> AffineMap:
    dims, symbols, exprs = _parse_space(parser)
    expect(parser, "->")
    results = parser.parse_comma_separated_list(parser.Delimiter.PAREN, exprs.sum)
    return AffineMap(dims, symbols, tuple(results))


def parse_set(parser: Parser) -> AffineSet:
    dims, symbols, exprs = _parse_space(parser)
    expect(parser, ":")

    def constraint() -> AffineConstraintExpr:
        left = exprs.sum()
        if (sign := peek(parser)) not in (">", "<", "="):
            parser.raise_error("expected '>=', '<=' or '=='")
        expect(parser, f"{sign} =")
        kind = AffineConstraintKind(f"{sign}=")
        return AffineConstraintExpr(kind, left, exprs.sum(), canonicalize=False)

    constraints = parser.parse_comma_separated_list(parser.Delimiter.PAREN, constraint)
    return AffineSet(dims, symbols, tuple(constraints))


class ValueExprParser(ExprParser):
    """Reads expressions over values, such as `%i + symbol(%n)`, and collects those values."""

    def __init__(self, parser: Parser) -> None:
        super().__init__(parser, self._value)
        self._dims: list[UnresolvedOperand] = []
        self._symbols: list[UnresolvedOperand] = []
        self._seen: dict[tuple[str, int], AffineExpr] = {}

    def _value(self) -> AffineExpr:
        is_symbol = accept(self.parser, "symbol")
        with self.parser.in_parens() if is_symbol else nullcontext():
            operand = self.parser.parse_unresolved_operand()
        key = (operand.operand_name, operand.index)
        if key not in self._seen:
            operands = self._symbols if is_symbol else self._dims
            self._seen[key] = (AffineSymExpr if is_symbol else AffineDimExpr)(len(operands))
            operands.append(operand)
        return self._seen[key]

    def finish(self, results: Sequence[AffineExpr]) -> tuple[AffineMap, list[UnresolvedOperand]]:
        affine_map = AffineMap(len(self._dims), len(self._symbols), tuple(results))
        return affine_map, self._dims + self._symbols


def expr_text(
    expr: AffineExpr, leaf: Callable[[AffineExpr], str] = str, tight: bool = False
) -> str:
    """`expr` as MLIR prints it. With `tight`, a sum or a product is put in parentheses."""
    if isinstance(expr, AffineConstantExpr):
        return str(expr.value)
    if not isinstance(expr, AffineBinaryOpExpr):
        return leaf(expr)
    left, right = expr_text(expr.lhs, leaf, expr.kind is not Kind.Add), expr.rhs
    if expr.kind is Kind.Mul and right == AffineConstantExpr(-1):
        text = f"-{left}"
    elif expr.kind is not Kind.Add:
        text = f"{left} {expr.kind.get_token()} {expr_text(right, leaf, True)}"
    elif isinstance(right, AffineConstantExpr) and right.value < 0:
        text = f"{left} - {-right.value}"
    elif (scaled := _factor(right)) and scaled[1] == -1:
        is_sum = isinstance(scaled[0], AffineBinaryOpExpr) and scaled[0].kind is Kind.Add
        text = f"{left} - {expr_text(scaled[0], leaf, is_sum)}"
    elif scaled and scaled[1] < -1:
        text = f"{left} - {expr_text(scaled[0], leaf, True)} * {-scaled[1]}"
    else:
        text = f"{left} + {expr_text(right, leaf)}"
    return f"({text})" if tight else text


def _space_text(dims: int, symbols: int) -> str:
    text = f"({', '.join(f'd{i}' for i in range(dims))})"
    return f"{text}[{', '.join(f's{i}' for i in range(symbols))}]" if symbols else text


def map_text(affine_map: AffineMap) -> str:
    results = ", ".join(expr_text(result) for result in affine_map.results)
    return f"{_space_text(affine_map.num_dims, affine_map.num_symbols)} -> ({results})"


def set_text(affine_set: AffineSet) -> str:
    constraints = ", ".join(
        f"{expr_text(c.lhs)} {c.kind.value} {expr_text(c.rhs)}" for c in affine_set.constraints
    )
    return f"{_space_text(affine_set.num_dims, affine_set.num_symbols)} : ({constraints})"
