"""A module prepared for running: its symbols, and its blocks compiled to closures."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr
from xdsl.ir import Block, Operation, SSAValue

from xdsl_kernelgen.check.executor import symbols
from xdsl_kernelgen.check.executor.attributes import get
from xdsl_kernelgen.check.executor.symbols import is_never_freed, is_public, references
from xdsl_kernelgen.ir.walk import walk

FUNCTIONS = ("func.func", "util.func")
_SYMBOL_TABLES = ("builtin.module", "flow.executable", "gpu.module")
_GLOBAL_ACCESSES = ("memref.get_global", "util.global.load", "util.global.store")


class Instruction(NamedTuple):
    """An op and its kernel, with its operands and results as keys of a frame."""

    op: Operation
    run: Callable[..., Any]
    operands: tuple[int, ...]
    results: tuple[int, ...]


class Code(NamedTuple):
    """A compiled block. A frame maps the `id` of each SSA value to what it holds."""

    arguments: tuple[int, ...]
    instructions: tuple[Instruction, ...]


def _keys(values: Sequence[SSAValue]) -> tuple[int, ...]:
    return tuple(map(id, values))


def has_body(function: Operation) -> bool:
    return bool(function.regions) and function.regions[0].first_block is not None


def _children(op: Operation) -> Iterator[Operation]:
    return (child for region in op.regions for block in region.blocks for child in block.ops)


class Program:
    """Everything about a module that does not change from one run to the next."""

    def __init__(self, module: ModuleOp, compile_op: Callable[[Operation], Any]) -> None:
        self.module = module
        self._compile_op = compile_op
        self._code: dict[int, Code] = {}
        self._tables: dict[int, dict[str, Operation]] = {}
        self._found: dict[tuple[int, int], Operation | None] = {}
        self.functions: dict[str, Operation] = {}
        self.globals: dict[str, Operation] = {}
        """Each `memref.global`. As for functions, `inner::name` is one in a nested module."""
        self.initializers: list[Operation] = []
        self.outside_functions: list[Operation] = []
        """The ops that are directly in a module, never run, and define no symbol."""
        self.names: dict[int, str] = {}
        """The full name of each symbol, by the `id` of its op."""
        self.symbols: dict[str, Operation] = {}
        self.shared: set[str] = set()
        """The symbols that the other program of the check has too."""
        self._index(module, "")
        self.defined = {name: op for name, op in self.functions.items() if has_body(op)}
        """The functions that have a body."""

    def _index(self, module: Operation, prefix: str) -> None:
        unnamed = count()
        for op in _children(module):
            name = self.names[id(op)] = prefix + get(op, "sym_name", "")
            self.symbols[name] = op
            if op.name in FUNCTIONS:
                self.functions[name] = op
            elif op.name == "memref.global":
                self.globals[name] = op
            elif op.name == "util.initializer":
                self.initializers.append(op)
            elif op.name == "builtin.module":
                inner = get(op, "sym_name", "") or f"module{next(unnamed)}"
                self._index(op, f"{prefix}{inner}::")
            elif name == prefix:
                self.outside_functions += walk(op)

    def code(self, block: Block) -> Code:
        code = self._code.get(id(block))
        if code is None:
            instructions = tuple(
                Instruction(op, self._compile_op(op), _keys(op.operands), _keys(op.results))
                for op in block.ops
            )
            code = self._code[id(block)] = Code(_keys(block.args), instructions)
        return code

    def reached(self) -> Iterator[Operation]:
        """The ops of the blocks that some run has entered."""
        return (each.op for code in self._code.values() for each in code.instructions)

    def named_by(self, op: Operation) -> list[Operation]:
        """The symbols that `op` names; for `@outer::@inner`, the outer one."""
        found = (self.lookup(op, reference.root_reference) for reference in references(op))
        return [symbol for symbol in found if symbol is not None]

    def reachable_ops(self, name: str) -> list[Operation]:
        """The ops of the symbol `name`, of the initializers, and of all that those refer to."""
        return self.reachable_from([self.symbols[name], *self.initializers])

    def reachable_from(self, roots: Sequence[Operation]) -> list[Operation]:
        queue = list(roots)
        seen, ops = set(queue), []
        for symbol in queue:
            for op in walk(symbol):
                ops.append(op)
                for named in self.named_by(op):
                    if named not in seen:
                        seen.add(named)
                        queue.append(named)
        return ops

    @cached_property
    def op_names(self) -> set[str]:
        return {op.name for op in walk(self.module)}

    @cached_property
    def unfreed_in_regions(self) -> list[Operation]:
        """The allocations in loops and branches that leak whenever they run."""
        bodies = (op for function in self.functions.values() for op in _children(function))
        inside = (op for outer in bodies for op in walk(outer) if op is not outer)
        return [op for op in inside if op.name == "memref.alloc" and is_never_freed(op.results[0])]

    @cached_property
    def _users(self) -> dict[Operation, list[Operation]]:
        users: dict[Operation, list[Operation]] = {}
        for op in walk(self.module):
            for symbol in self.named_by(op):
                users.setdefault(symbol, []).append(op)
        return users

    def is_visible(self, symbol: Operation) -> bool:
        """Whether code that is not run here can refer to the global `symbol`."""
        users = self._users.get(symbol, ())
        return is_public(symbol) or any(op.name not in _GLOBAL_ACCESSES for op in users)

    @cached_property
    def mutable_globals(self) -> dict[str, Operation]:
        return {name: op for name, op in self.symbols.items() if symbols.is_mutable_global(op)}

    def may_be_passed(self, symbol: Operation) -> bool:
        """Whether a caller can get the buffer of the global `symbol`, and pass it back in."""
        users = self._users.get(symbol, ())
        return self.is_visible(symbol) or any(symbols.escapes(op.results[0]) for op in users)

    def members(self, table: Operation) -> dict[str, Operation]:
        """The symbols that are defined directly in the symbol table `table`."""
        if id(table) not in self._tables:
            self._tables[id(table)] = {get(op, "sym_name", ""): op for op in _children(table)}
        return self._tables[id(table)]

    def lookup(self, user: Operation, reference: SymbolRefAttr | StringAttr) -> Operation | None:
        """The symbol that `reference`, an attribute of `user`, names."""
        key = (id(user), id(reference))
        if key not in self._found:
            found = user.parent_op()
            while found is not None and found.name not in _SYMBOL_TABLES:
                found = found.parent_op()
            if isinstance(reference, StringAttr):
                path = [reference]
            else:
                path = [reference.root_reference, *reference.nested_references.data]
            for name in path:
                found = None if found is None else self.members(found).get(name.data)
            self._found[key] = found
        return self._found[key]
