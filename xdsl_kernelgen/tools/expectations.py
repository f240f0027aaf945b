"""`-verify-diagnostics`: match errors and remarks with the `expected-*` comments of a file."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from xdsl_kernelgen.diagnostics import KernelgenError, Position, Source

_DIRECTIVE = re.compile(
    r"expected-(error|remark|note|warning)(-re)? *(?:@([+-]\d+|above|below|unknown))? *\{\{(.*)\}\}"
)


class Diagnostic(NamedTuple):
    """An error or a remark that was produced."""

    kind: str
    position: Position
    message: str
    must_be_expected: bool = True


class _Expectation(NamedTuple):
    kind: str
    line: int | None
    pattern: re.Pattern[str]
    text: str
    offset: int


def _expectations(source: Source) -> Iterator[_Expectation]:
    found = [(m, source.position(m.start()).line) for m in _DIRECTIVE.finditer(source.text)]
    directive_lines = {line for _, line in found}
    for match, line in found:
        kind, is_regex, where, text = match.groups()
        if where in ("above", "below"):
            while line in directive_lines:
                line += 1 if where == "below" else -1
        elif where and where != "unknown":
            line += int(where)
        pieces = re.split(r"\{\{(.*?)\}\}", text) if is_regex else [text]
        regex = "".join(f"(?:{p})" if i % 2 else re.escape(p) for i, p in enumerate(pieces))
        try:
            pattern = re.compile(regex)
        except re.error as error:
            raise source.error(match.start(), f"invalid regular expression: {error}") from None
        yield _Expectation(kind, None if where == "unknown" else line, pattern, text, match.start())


def verify_diagnostics(source: Source, diagnostics: Iterable[Diagnostic]) -> None:
    """Raise for each diagnostic that was not expected, and each expectation that was not met."""
    expectations = list(_expectations(source))
    by_line: dict[int | None, list[_Expectation]] = {}
    for expectation in expectations:
        by_line.setdefault(expectation.line, []).append(expectation)
    met: set[_Expectation] = set()
    failures: list[KernelgenError] = []
    for kind, position, message, must_be_expected in diagnostics:
        candidates = by_line.get(position.line, []) + by_line.get(None, [])
        matching = [e for e in candidates if e.kind == kind and e.pattern.search(message)]
        unmet = [e for e in matching if e not in met]
        met.update(unmet[:1])
        if must_be_expected and not matching:
            failures.append(KernelgenError(f"unexpected {kind}: {message}", position))
    failures += (
        source.error(e.offset, f'expected {e.kind} "{e.text}" was not produced')
        for e in expectations
        if e not in met
    )
    if failures:
        failures[0].others = failures[1:]
        raise failures[0]
