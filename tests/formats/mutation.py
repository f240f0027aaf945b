"""What the reader must do with any bytes at all, and a seeded source of damaged files."""

import re
from random import Random

from tests.support import ROOT
from xdsl_kernelgen import KernelgenError, to_text
from xdsl_kernelgen.diagnostics import Source
from xdsl_kernelgen.formats.mlir import text


def outcome(data, fast):
    """The module's text in both forms, or else the error."""
    try:
        source = Source(text.decode(data, "in.mlir"), "in.mlir")
        module = text.read_source(text.new_context(True), source, fast=fast)
        module.verify()
    except KernelgenError as error:
        return str(error)
    return to_text(module), to_text(module, generic=True, locations=True)


def check_reader(data):
    """A clean error or a module that reads back; the same with the caches as without them."""
    found = outcome(data, fast=True)
    assert found == outcome(data, fast=False)
    if isinstance(found, str):
        assert re.match(r"in\.mlir:\d+:\d+: error: \S", found), found
        assert len(found) < 1000
        return False
    again = outcome(found[1].encode(errors="surrogateescape"), fast=True)
    assert not isinstance(again, str), again
    assert again[1] == found[1]
    again = outcome(found[0].encode(errors="surrogateescape"), fast=True)
    assert not isinstance(again, str), again
    return True


def seeds():
    """Small valid and invalid modules of every dialect: the chunks of the lit tests."""
    chunks = []
    for path in sorted([*ROOT.glob("tests/filecheck/**/*.mlir"), *ROOT.glob("examples/*.mlir")]):
        whole = re.sub(r"(?m)^ *//(?! -----).*\n", "", path.read_text())
        for chunk in whole.split("// -----\n"):
            if len(chunk) < 4000:
                chunks.append(chunk.encode())
            else:
                aliases = "".join(re.findall(r"(?m)^#.*\n", chunk))
                functions = re.findall(r"(?ms)^( *)(\w+\.func [^\n]*\{\n.*?^\1\})", chunk)
                chunks += (f"{aliases}{function}\n".encode() for _, function in functions)
    return chunks


def damaged(rng: Random, chunks):
    tokens = re.findall(rb"[%#!^@]?[\w.]+|\s+|.", rng.choice(chunks)) or [b""]
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at, kind = rng.randrange(len(tokens)), rng.randrange(7)
        if kind == 0:
            tokens[at] = b""
        elif kind == 1:
            tokens[at] = rng.choice(tokens)
        elif kind == 2:
            tokens[at] = rng.choice([t for t in tokens if t[:1] == tokens[at][:1]])
        elif kind == 3:
            tokens[at] += rng.choice(
                [b"\n", b"0", b"-", b'"', b"\\", b"\xff", b"?", b"9" * 25, b"x"]
            )
        elif kind == 4 and rng.random() < 0.3:
            tokens = tokens[: at + 1]
        else:  # A repeated line, perhaps with a new result, is what the line cache feeds on.
            lines = b"".join(tokens).splitlines(keepends=True) or [b""]
            line = re.sub(rb"^( *%)(\w+ =)", rb"\1n%d_\2" % at, rng.choice(lines))
            lines.insert(rng.randrange(len(lines)), line)
            tokens = re.findall(rb"[%#!^@]?[\w.]+|\s+|.", b"".join(lines)) or [b""]
    return b"".join(tokens)
