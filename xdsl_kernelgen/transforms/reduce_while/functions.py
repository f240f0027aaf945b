"""The functions of a module: what is in them, and which must keep their signature or stay one."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_kernelgen.analysis.call_graph import CallGraph
from xdsl_kernelgen.analysis.effects import Purity, effects_of, own_purity
from xdsl_kernelgen.analysis.symbols import is_private, references
from xdsl_kernelgen.analysis.traversal import postorder
from xdsl_kernelgen.dialects import tf, tfl
from xdsl_kernelgen.ir.module import is_model
from xdsl_kernelgen.ir.opaque import OpaqueAttr
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.opdefs.traits.effects import SharesState
from xdsl_kernelgen.opdefs.traits.regions import WHILE, Loop
from xdsl_kernelgen.transforms.reduce_while.scope import TF_WHILE, Structure, is_token, structure_of

MAX_PATHS = 32
"""A function that more chains of calls reach is analysed once for all. This keeps time linear."""

_ENTRY_MARKS = ("tf.entry_function", "tf_saved_model.exported_names", "llvm.emit_c_interface")
_MEANING_MARKS = ("tf._implements", "tf.api_implements")
_VHLO_STRING = '#vhlo.string_v1<"'


@dataclass(eq=False)
class Function:
    """A `func.func` with a body. The module counts as one too, for the ops outside any function."""

    op: Operation
    ops: list[Operation] = field(default_factory=list)
    """Every op inside, in the order of the text."""
    structures: dict[Operation, Structure] = field(default_factory=dict)
    """The loops and branches among them."""
    callees: dict[Operation, list[Function]] = field(default_factory=dict)
    """The calls among them that liveness follows, each with the functions that it may run."""
    outlined: dict[Operation, tuple[CallOp, CallOp]] = field(default_factory=dict)
    """The loops and branches whose regions are one call each, and must stay so for a model."""
    callers: list[Function] = field(default_factory=list)
    """One entry for each call."""
    effects: list[Operation] = field(default_factory=list)
    """The ops inside that have effects, or call a function that has."""
    has_loop: bool = False
    """Whether it, or a function that it calls, holds a loop."""
    is_entry: bool = False
    """Whether anything but those calls depends on its signature."""
    is_named: bool = False
    """Whether an op other than those calls names it."""
    is_recursive: bool = False
    why_not_copied: str = ""
    """Empty if it may be copied."""

    @property
    def name(self) -> str:
        return f"@{self.op.sym_name.data}" if isinstance(self.op, FuncOp) else "the module"

    def is_loop(self, op: Operation) -> bool:
        return op in self.structures and self.structures[op].is_loop

    def calls_of_loop(self, op: Operation) -> Sequence[Operation]:
        """The ops that call the condition and the body, if `op` is a loop of two functions."""
        if not self.is_loop(op):
            return ()
        return [op] if op in self.callees else self.outlined.get(op, ())

    @cached_property
    def top_level(self) -> dict[Operation, Operation]:
        """For each op, the *top-level* op that is it or holds it: one directly in the function."""
        found: dict[Operation, Operation] = {}
        for op in self.ops:
            found[op] = found.get(op.parent_op() or op, op)
        return found

    @cached_property
    def written(self) -> set[SSAValue]:
        """The tensors that a kernel of LiteRT writes into."""
        return {value for op in self.ops for value in tfl.written_by(op)}

    def top_level_users(self, op: Operation) -> list[Operation]:
        return [self.top_level[use.operation] for result in op.results for use in result.uses]

    @cached_property
    def loop_related(self) -> set[Operation]:
        """The top-level ops that run a loop, or depend on one that does."""
        loops = [op for op, structure in self.structures.items() if structure.is_loop]
        calls = [op for op, callees in self.callees.items() if any(f.has_loop for f in callees)]
        return set(postorder([self.top_level[op] for op in loops + calls], self.top_level_users))

    def is_loop_related(self, op: Operation) -> bool:
        return self.top_level[op] in self.loop_related


class ModuleFunctions:
    """The `Function`s of a module. With `only_tfl`, only a `.tflite` model's loops count as loops.

    A private function that nothing calls is taken for an entry, and so it stays. `removable` names
    the exceptions: the functions whose last call may have been removed by this run of the pass.
    """

    def __init__(self, module: ModuleOp, only_tfl: bool, removable: Collection[Operation]) -> None:
        self.only_tfl = only_tfl
        self.is_model = is_model(module) or "tfl.schema_version" in module.attributes
        """Whether the module is a `.tflite` model, or the text of one."""
        self.names: set[str] = set()
        """Every name that is defined or referred to."""
        self._mentioned: set[str] = set()
        calls = (CallOp, tf.IfOp) if only_tfl else (CallOp, tf.IfOp, TF_WHILE)
        self._graph = CallGraph(module, only=calls)
        self._by_op: dict[Operation, Function] = {module: Function(module, is_entry=True)}
        self._by_op.update((op, Function(op)) for op in self._graph.calls if isinstance(op, FuncOp))
        for function in self._by_op.values():
            self._scan(function)
        self.names |= self._mentioned
        self.callees_first = postorder(reversed(self._by_op.values()), _last_callee_first)
        """New copies are added to the module in this order."""
        for function in self.callees_first:
            if isinstance(function.op, FuncOp):
                function.is_named = function.op.sym_name.data in self._mentioned
                function.is_entry = function.is_named or _is_exported(function.op)
        self._mark_cycles(removable)
        self._propagate_to_callers()

    def _scan(self, function: Function) -> None:
        if any(mark in function.op.attributes for mark in _MEANING_MARKS):
            function.why_not_copied = "its signature is what 'tf._implements' promises"
        terminators: set[Operation] = set()
        for op in walk(function.op, enter=lambda op: op is function.op or op not in self._by_op):
            is_declaration = isinstance(op, FuncOp) and op.is_declaration
            if op in self._by_op or (is_declaration and isinstance(function.op, ModuleOp)):
                self._note_names(op)
                continue
            function.ops.append(op)
            is_followed = op in self._graph.callees and self._can_follow(op)
            if (op.regions or is_followed) and (structure := structure_of(op, self.only_tfl)):
                function.structures[op] = structure
                function.has_loop |= structure.is_loop
                terminators.update(structure.terminators)
            if is_followed:
                function.callees[op] = [self._by_op[callee] for callee in self._graph.callees[op]]
                for callee in function.callees[op]:
                    callee.callers.append(function)
                self._note_names(op, skip=effects_of(op).calls)
            elif op not in terminators and _may_have_effects(op):
                function.effects.append(op)
                if _may_own_state(op):
                    function.why_not_copied = f"a copy of its '{op.name}' would not share its state"
                self._note_names(op, in_strings=True)
            else:
                self._note_names(op)
        self._find_outlined(function)

    def _find_outlined(self, function: Function) -> None:
        for op in function.structures:
            is_in_a_model = self.is_model and facts.trait_of(op, Loop) == WHILE
            if is_in_a_model or isinstance(op, tfl.WhileOp | tfl.IfOp):
                calls = tfl.outlined_calls(op)
                if calls and all(call in function.callees for call in calls):
                    function.outlined[op] = calls

    def _can_follow(self, call: Operation) -> bool:
        """Whether the callees are in the call's own module, which is where their copies go."""
        table = self._graph.symbols.table_of(call)
        callees = self._graph.callees[call]
        are_local = all(each in self._by_op and each.parent_op() is table for each in callees)
        return are_local and isinstance(table, ModuleOp)

    def _note_names(
        self, op: Operation, skip: Collection[str] = (), in_strings: bool = False
    ) -> None:
        for key, attr in (*op.properties.items(), *op.attributes.items()):
            if key == "sym_name" and isinstance(attr, StringAttr):
                self.names.add(attr.data)
            elif key not in skip:
                self._mentioned.update(_names_in(attr, in_strings))

    def _mark_cycles(self, removable: Collection[Operation]) -> None:
        """Kosaraju's algorithm finds each group of functions that all reach each other."""
        done: set[Function] = set()
        for first in reversed(self.callees_first):
            if first in done:
                continue
            group = set(postorder([first], lambda each: set(each.callers) - done))
            done.update(group)
            callers = {caller for member in group for caller in member.callers}
            is_uncalled = callers <= group and not any(member.is_entry for member in group)
            for member in group:
                if is_uncalled and member.op not in removable:
                    member.is_entry = True
                if first in callers:
                    member.is_recursive, member.why_not_copied = True, "it is recursive"

    def _propagate_to_callers(self) -> None:
        for function in with_callers(f for f in self.callees_first if f.has_loop):
            function.has_loop = True
        effectful = with_callers(f for f in self.callees_first if f.effects)
        for function in effectful:
            for call, callees in function.callees.items():
                if not effectful.isdisjoint(callees):
                    function.effects.append(call)


def _last_callee_first(function: Function) -> list[Function]:
    return [callee for callees in function.callees.values() for callee in callees][::-1]


def with_callers(functions: Iterable[Function]) -> set[Function]:
    return set(postorder(functions, lambda function: function.callers))


def _is_exported(op: FuncOp) -> bool:
    return (
        not is_private(op)
        or any(mark in op.attributes for mark in (*_ENTRY_MARKS, *_MEANING_MARKS))
        or any("tf.aliasing_output" in each.data for each in op.arg_attrs or ())
    )


def _names_in(attr: Attribute, in_strings: bool) -> Iterator[str]:
    """The symbols that `attr` may refer to. `tfl.call_once` has one in a string."""
    for reference in references(attr):
        yield from (part.data for part in (reference.root_reference, *reference.nested_references))
    if in_strings and isinstance(attr, StringAttr):
        yield attr.data
    elif in_strings and isinstance(attr, OpaqueAttr) and attr.data.startswith(_VHLO_STRING):
        yield attr.data.removeprefix(_VHLO_STRING).removesuffix('">')


def _may_have_effects(op: Operation) -> bool:
    """`op` is not a call that liveness follows. If it calls anything, that is unknown code."""
    if op.regions and any(map(is_token, op.result_types)):
        return True
    return own_purity(op) is Purity.EFFECTFUL or bool(effects_of(op).calls)


def _may_own_state(op: Operation) -> bool:
    """Such as a random stream, an LSTM's cell, or the channel of a collective."""
    if op.get_attr_or_prop("channel_handle") is not None:
        return True
    return op.name.startswith(("tf.", "tfl.")) and not facts.trait_of(op, SharesState)
