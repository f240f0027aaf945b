"""Networks of slices, paddings and concatenations, whose buffers differ widely in size.

Removing such a copy keeps a larger buffer alive in place of a smaller one, which may raise the peak.
"""

import random
from itertools import count

ROW = 1000
"""The bytes of the smallest buffer."""


def _type(rows, offset=None):
    layout = "" if offset is None else f", strided<[250, 1], offset: {offset * 250}>"
    return f"memref<{rows}x250xf32{layout}>"


class Network:
    """`values` has the name and the number of rows of each buffer so far."""

    def __init__(self, seed):
        self.random, self.lines, self._names = random.Random(seed), [], count()
        self.values, self._zeros = [("%x", 8)], {}

    def allocate(self, rows):
        name = f"%v{next(self._names)}"
        self.lines.append(f"{name} = memref.alloc() : {_type(rows)}")
        return name

    def part(self, name, rows, first, length):
        view = f"%v{next(self._names)}"
        self.lines.append(
            f"{view} = memref.subview {name}[{first}, 0] [{length}, 250] [1, 1]"
            f" : {_type(rows)} to {_type(length, first)}"
        )
        return view

    def zeros(self, rows):
        """As a bufferizer does, it copies one zero that all layers share."""
        if rows not in self._zeros:
            self._zeros[rows] = self.allocate(rows)
            self.lines.append(
                f"linalg.fill ins(%zero : f32) outs({self._zeros[rows]} : {_type(rows)})"
            )
        name = self.allocate(rows)
        self.lines.append(
            f"memref.copy {self._zeros[rows]}, {name} : {_type(rows)} to {_type(rows)}"
        )
        return name

    def mix(self, source, rows, target, target_rows):
        self.lines.append(f"""linalg.generic {{
          indexing_maps = [affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
          iterator_types = ["parallel", "parallel", "reduction"]}}
          ins({source} : {_type(rows)}) outs({target} : {_type(target_rows)}) {{
        ^bb0(%in: f32, %out: f32):
          %sum = arith.addf %in, %out : f32
          linalg.yield %sum : f32
        }}""")

    def put(self, value, target, rows, first):
        name, length = value
        view = self.part(target, rows, first, length)
        self.lines.append(f"memref.copy {name}, {view} : {_type(length)} to {_type(length, first)}")

    def layer(self):
        source, rows = value = self.random.choice(self.values[-3:])
        match self.random.choice(["mix", "mix", "map", "slice", "pad", "concatenate"]):
            case "mix":
                new_rows = self.random.choice([1, 2, 4, 8, 16, 32])
                self.mix(source, rows, name := self.zeros(new_rows), new_rows)
            case "map":
                name, new_rows = self.allocate(rows), rows
                self.lines.append(
                    f"linalg.exp ins({source} : {_type(rows)}) outs({name} : {_type(rows)})"
                )
            case "slice":
                new_rows = self.random.randint(1, rows)
                view, name = self.part(source, rows, 0, new_rows), self.allocate(new_rows)
                self.lines.append(
                    f"memref.copy {view}, {name} : {_type(new_rows, 0)} to {_type(new_rows)}"
                )
            case "pad":
                new_rows = rows + self.random.choice([2, 16])
                self.put(value, name := self.zeros(new_rows), new_rows, 1)
            case _:
                other = self.random.choice(self.values)
                name = self.allocate(new_rows := rows + other[1])
                self.put(value, name, new_rows, 0)
                self.put(other, name, new_rows, rows)
        self.values.append((name, new_rows))
        return value


def program(seed):
    network = Network(seed)
    used = {network.layer() for _ in range(network.random.randint(3, 12))}
    for name, rows in network.values:
        if (name, rows) not in used:
            network.mix(name, rows, "%y", 8)
    body = "\n".join(network.lines)
    return f"""func.func @net(%x: {_type(8)}, %y: {_type(8)} {{llvm.noalias}}) {{
      %zero = arith.constant 0.0 : f32
      {body}
      return
    }}"""
