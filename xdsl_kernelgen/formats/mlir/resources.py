"""The `{-# ... #-}` section at the end of a file, which holds `dense_resource` weights."""

from collections.abc import Iterator

from xdsl.utils.mlir_lexer import MLIRTokenKind as Kind

from xdsl_kernelgen.formats.mlir.dense_literals import is_hex_string
from xdsl_kernelgen.formats.mlir.token_reader import TokenReader
from xdsl_kernelgen.ir.module import Resources


def _keys(reader: TokenReader, brackets: tuple[str, str]) -> Iterator[str]:
    """Read `{key: value, ...}`. The caller reads the value after each key that it is given."""
    reader.parse_characters(brackets[0])
    first = True
    while not reader.parse_optional_characters(brackets[1]):
        if not first:
            reader.parse_characters(",", f" or '{brackets[1]}'")
        first = False
        if reader.state.current_token.kind not in (Kind.BARE_IDENT, Kind.STRING_LIT):
            reader.raise_error("expected the name of a resource")
        key = reader.advance().text
        reader.parse_characters(":")
        yield key


def read_resources(reader: TokenReader, into: Resources) -> None:
    for section in _keys(reader, ("{-#", "#-}")):
        for group in _keys(reader, ("{", "}")):
            entries = into.setdefault(section, {}).setdefault(group, {})
            for key in _keys(reader, ("{", "}")):
                token = reader.state.current_token
                if token.kind is not Kind.STRING_LIT and token.text not in ("true", "false"):
                    reader.raise_error("expected a string, 'true' or 'false'")
                if group == "builtin" and not is_hex_string(token.text):
                    reader.raise_error("expected a string of hex bytes that starts with 0x")
                entries[key] = reader.advance().text


def resource_pieces(resources: Resources) -> Iterator[str]:
    """The section's text, with each value as a piece of its own so that none is copied."""
    sections = {name: groups for name, groups in resources.items() if any(groups.values())}
    for i, (section, groups) in enumerate(sections.items()):
        yield f",\n  {section}: {{" if i else f"\n{{-#\n  {section}: {{"
        filled = {group: entries for group, entries in groups.items() if entries}
        for j, (group, entries) in enumerate(filled.items()):
            yield f",\n    {group}: {{" if j else f"\n    {group}: {{"
            for k, (key, value) in enumerate(entries.items()):
                yield f",\n      {key}: " if k else f"\n      {key}: "
                yield value
            yield "\n    }"
        yield "\n  }"
    if sections:
        yield "\n#-}\n"
