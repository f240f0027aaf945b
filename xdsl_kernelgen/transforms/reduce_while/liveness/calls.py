"""The functions of a module: who calls them, what they do, and which must stay as they are."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, Operation

from xdsl_kernelgen.analysis.effects import Purity, effects_of, own_purity
from xdsl_kernelgen.analysis.symbols import is_private, references
from xdsl_kernelgen.dialects import tf
from xdsl_kernelgen.ir.opaque import OpaqueAttr
from xdsl_kernelgen.ir.walk import block_ops, child_blocks
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.traits.effects import SharesState
from xdsl_kernelgen.transforms.reduce_while.liveness.scope import Scope, Structure, is_token

CALLS = (CallOp, tf.IfOp)
"""The calls that liveness sees through."""

_ENTRY_MARKS = ("tf.entry_function", "tf_saved_model.exported_names", "llvm.emit_c_interface")
_MEANING_MARKS = ("tf._implements", "tf.api_implements")
_VHLO_STRING = '#vhlo.string_v1<"'


@dataclass(eq=False)
class Function:
    """A function with a body, or else the module, for the ops outside any function."""

    op: Operation
    ops: list[Operation] = field(default_factory=list)
    """Every op inside, each before those in its regions."""
    structures: dict[Operation, Structure] = field(default_factory=dict)
    """The loops and branches among them."""
    callees: dict[Operation, tuple[Function, ...]] = field(default_factory=dict)
    callers: list[Function] = field(default_factory=list)
    """One entry for each call."""
    effects: list[Operation] = field(default_factory=list)
    """The ops inside that have effects, or call a function that has."""
    has_loop: bool = False
    """Whether it, or a function that it calls, holds a loop."""
    is_entry: bool = False
    """Whether something other than the calls that we see depends on its signature."""
    is_named: bool = False
    """Whether an op other than those calls names it."""
    indivisible: str = ""
    """Why no copy may be made of it, if none may."""

    def is_loop(self, op: Operation) -> bool:
        return op in self.structures and self.structures[op].is_loop

    @property
    def name(self) -> str:
        return f"@{self.op.sym_name.data}" if isinstance(self.op, FuncOp) else "the module"


def _names_in(attr: Attribute, strings: bool) -> Iterator[str]:
    """The symbols that `attr` may refer to. `tfl.call_once` has one in a string."""
    for reference in references(attr):
        yield from (part.data for part in (reference.root_reference, *reference.nested_references))
    if strings and isinstance(attr, StringAttr):
        yield attr.data
    elif strings and isinstance(attr, OpaqueAttr) and attr.data.startswith(_VHLO_STRING):
        yield attr.data.removeprefix(_VHLO_STRING).removesuffix('">')


def _acts(op: Operation) -> bool:
    """Whether `op` has effects, or may have: we do not follow its calls."""
    if op.regions and any(map(is_token, op.result_types)):
        return True
    return own_purity(op) is Purity.EFFECTFUL or bool(effects_of(op).calls)


def _may_own_state(op: Operation) -> bool:
    """Such as a random stream, an LSTM's cell, or the channel of a collective."""
    if op.get_attr_or_prop("channel_handle") is not None:
        return True
    return op.name.startswith(("tf.", "tfl.")) and not facts.trait_of(op, SharesState)


class CallGraph:
    """`functions` has each callee before its callers, recursion aside.

    A private function that nothing calls counts as an entry, unless it is in `disposable`.
    """

    def __init__(self, module: ModuleOp, scope: Scope, disposable: Collection[Operation]) -> None:
        self.scope = scope
        self._by_op: dict[Operation, Function] = {module: Function(module, is_entry=True)}
        self.names: set[str] = set()
        """Every name that is defined or referred to."""
        self._mentioned: set[str] = set()
        self._pending: list[tuple[Function, dict[str, FuncOp]]] = [(self._by_op[module], {})]
        while self._pending:
            self._scan(*self._pending.pop())
        self.names |= self._mentioned
        self.functions = self._callees_first()
        for function in self.functions:
            if isinstance(op := function.op, FuncOp):
                function.is_named = op.sym_name.data in self._mentioned
                function.is_entry |= (
                    not is_private(op)
                    or function.is_named
                    or any(mark in op.attributes for mark in (*_ENTRY_MARKS, *_MEANING_MARKS))
                    or any("tf.aliasing_output" in each.data for each in op.arg_attrs or ())
                )
        self._find_cycles(disposable)
        self._spread_to_callers()

    def _function(self, op: Operation) -> Function:
        if op not in self._by_op:
            self._by_op[op] = Function(op)
        return self._by_op[op]

    def _scan(self, function: Function, outer: dict[str, FuncOp]) -> None:
        if any(mark in function.op.attributes for mark in _MEANING_MARKS):
            function.indivisible = "its signature is what 'tf._implements' promises"
        self._note_names(function.op, (), False)
        pending = self._children(function.op, outer)
        terminators: set[Operation] = set()
        while pending:
            op, table = pending.pop()
            if isinstance(op, FuncOp):
                if op.body.first_block is None:
                    self._note_names(op, (), False)
                else:
                    self._pending.append((self._function(op), table))
                continue
            function.ops.append(op)
            if op.regions and (structure := self.scope.structure(op)):
                function.structures[op] = structure
                function.has_loop |= structure.is_loop
                terminators.update(structure.terminators)
            if isinstance(op, CALLS) and (callees := self._resolve(op, table)):
                function.callees[op] = callees
                for callee in callees:
                    callee.callers.append(function)
                self._note_names(op, effects_of(op).calls, False)
                continue
            if acts := op not in terminators and _acts(op):
                function.effects.append(op)
                if _may_own_state(op):
                    function.indivisible = f"a copy of its '{op.name}' would not share its state"
            self._note_names(op, (), acts)
            if op.regions:
                pending += self._children(op, table)

    @staticmethod
    def _children(
        op: Operation, table: dict[str, FuncOp]
    ) -> list[tuple[Operation, dict[str, FuncOp]]]:
        """The ops directly inside, last first, each with the functions that it can call."""
        children = [child for block in child_blocks(op) for child in block_ops(block)]
        defined = {child.sym_name.data: child for child in children if isinstance(child, FuncOp)}
        if isinstance(op, ModuleOp):
            table = defined
        elif defined:
            table = {}  # Whether this op opens a scope is not known.
        return [(child, table) for child in reversed(children)]

    def _resolve(self, op: Operation, table: dict[str, FuncOp]) -> tuple[Function, ...]:
        callees: list[FuncOp] = []
        for attribute in effects_of(op).calls:
            name = op.get_attr_or_prop(attribute)
            if not isinstance(name, SymbolRefAttr) or name.nested_references.data:
                return ()
            callee = table.get(name.root_reference.data)
            if callee is None or callee.body.first_block is None:
                return ()
            callees.append(callee)
        return tuple(map(self._function, callees))

    def _note_names(self, op: Operation, skip: tuple[str, ...], strings: bool) -> None:
        for attributes in op.properties, op.attributes:
            for key, attr in attributes.items():
                if key == "sym_name" and isinstance(attr, StringAttr):
                    self.names.add(attr.data)
                elif key not in skip:
                    self._mentioned.update(_names_in(attr, strings))

    def _callees_first(self) -> list[Function]:
        order: list[Function] = []
        seen: set[Function] = set()
        stack: list[tuple[Function, bool]] = [(f, False) for f in self._by_op.values()]
        while stack:
            function, finished = stack.pop()
            if finished:
                order.append(function)
            elif function not in seen:
                seen.add(function)
                stack.append((function, True))
                stack += ((f, False) for callees in function.callees.values() for f in callees)
        return order

    def _find_cycles(self, disposable: Collection[Operation]) -> None:
        """Kosaraju's algorithm: what reaches a function and is not yet taken is in its cycle."""
        taken: set[Function] = set()
        for first in reversed(self.functions):
            if first in taken:
                continue
            cycle = [first]
            taken.add(first)
            for member in cycle:
                fresh = dict.fromkeys(caller for caller in member.callers if caller not in taken)
                taken.update(fresh)
                cycle += fresh
            members = set(cycle)
            callers = {caller for member in cycle for caller in member.callers}
            uncalled = callers <= members and not any(member.is_entry for member in cycle)
            for member in cycle:
                member.is_entry |= uncalled and member.op not in disposable
                if first in callers:
                    member.indivisible = "it is recursive"

    def _spread_to_callers(self) -> None:
        with_effects = self._with_callers(f for f in self.functions if f.effects)
        for function in self._with_callers(f for f in self.functions if f.has_loop):
            function.has_loop = True
        for function in with_effects:
            calls = function.callees.items()
            function.effects += (
                op for op, callees in calls if not with_effects.isdisjoint(callees)
            )

    @staticmethod
    def _with_callers(functions: Iterable[Function]) -> set[Function]:
        pending = list(functions)
        found = set(pending)
        while pending:
            for caller in pending.pop().callers:
                if caller not in found:
                    found.add(caller)
                    pending.append(caller)
        return found
