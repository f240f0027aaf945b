"""A short notation for the programs that `plan-memory` is tested on. Other lines are MLIR.

    new a           Allocates `%a` as `!m`, a 4x4 matrix, and fills it with numbers of its own.
    new a %n        The same as `!d`, which has `%n` rows.
    map a b         Allocates `%b`, and computes it from `%a` element by element.
    mix a b         The same, but from other elements, so that it cannot be done in place.
    use a b         Adds what these hold to `%sum`.
    free a b

A buffer whose name starts with `d` is a `!d`, and any other a `!m`.
"""

import re
from zlib import crc32

import xdsl_kernelgen as kg

_PRELUDE = """!m = memref<4x4xi32>
!d = memref<?x4xi32>
!sum = memref<i32>
"""
PARAMETERS = "%x: !m, %dx: !d, %sum: !sum, %p: i1, %q: i1, %k: index"
TYPES = "!m, !d, !sum, i1, i1, index"
_START = """%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c3 = arith.constant 3 : index
%c5 = arith.constant 5 : index
%true = arith.constant true
%false = arith.constant false
%n = memref.dim %dx, %c0 : !d
"""


def _type(name):
    return "!d" if name.startswith("d") else "!m"


def _generic(maps, source, target, body, iterators='"parallel", "parallel"'):
    listed = ", ".join(f"affine_map<(i, j) -> ({each})>" for each in maps)
    inputs, argument = (f"ins(%{source} : {_type(source)})", "%in: i32, ") if source else ("", "")
    target_type = "!sum" if target == "sum" else _type(target)
    return f"""linalg.generic {{indexing_maps = [{listed}], iterator_types = [{iterators}]}}
    {inputs} outs(%{target} : {target_type}) {{
    ^bb0({argument}%out: i32):
    %own = arith.constant {crc32(f"{source} {target}".encode()) % 999 * 2 + 3} : i32
    {body}
    linalg.yield %result : i32
    }}"""


def _new(name, rows=""):
    body = """%at = linalg.index 1 : index
    %column = arith.index_cast %at : index to i32
    %result = arith.addi %own, %column : i32"""
    return f"%{name} = memref.alloc({rows}) : {_type(name)}\n{_generic(['i, j'], '', name, body)}"


def _computed(indices, source, target, rows=""):
    if target.startswith("d") and not rows:
        rows = f"%{target}_rows"
        size = f"{rows} = memref.dim %{source}, %c0 : !d\n"
    else:
        size = ""
    compute = _generic([indices, "i, j"], source, target, "%result = arith.addi %in, %own : i32")
    return f"{size}%{target} = memref.alloc({rows}) : {_type(target)}\n{compute}"


def _use(*names):
    body = "%scaled = arith.muli %out, %own : i32\n%result = arith.addi %scaled, %in : i32"
    reductions = '"reduction", "reduction"'
    return "\n".join(_generic(["i, j", ""], name, "sum", body, reductions) for name in names)


_WORDS = {
    "new": _new,
    "map": lambda *words: _computed("i, j", *words),
    "mix": lambda *words: _computed("i, 3 - j", *words),
    "use": _use,
    "free": lambda *names: "\n".join(f"memref.dealloc %{n} : {_type(n)}" for n in names),
    "call": lambda name: f"func.call @{name}(%x, %dx, %sum, %p, %q, %k) : ({TYPES}) -> ()",
}


def _expanded(line):
    word, *arguments = line.split() or [""]
    return _WORDS[word](*arguments) if word in _WORDS else line


def program(body, **callees):
    """A public `@f` with this body, and a private function for each of `callees`.

    Statements are separated by new lines or by ` ; `.
    """
    functions = {"@f": body, **{f"private @{name}": text for name, text in callees.items()}}
    texts = []
    for name, text in functions.items():
        lines = "\n".join(map(_expanded, re.split(r"\n| ; ", text)))
        texts.append(f"func.func {name}({PARAMETERS}) {{\n{_START}{lines}\nreturn\n}}\n")
    return _PRELUDE + "".join(texts)


def allocations(module):
    """The size of each arena on the heap or the stack, and the type of each other allocation."""
    found = []
    for op in module.walk():
        if op.name in ("memref.alloc", "memref.alloca"):
            buffer = op.results[0].type
            if str(buffer.element_type) != "i8":
                size = "!m" if buffer.has_static_shape() else "!d"
            else:
                size = buffer.get_shape()[0] if buffer.has_static_shape() else "?"
            found.append(f"stack {size}" if op.name == "memref.alloca" else size)
    return found


def planned(rewrite, text):
    """The module after `rewrite`, and the report."""
    report = rewrite.run(module := kg.parse(text, allow_unregistered=True))
    module.verify()
    return module, report
