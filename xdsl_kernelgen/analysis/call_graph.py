"""Which function calls which."""

from collections.abc import Iterable
from functools import cached_property

from xdsl.dialects.builtin import ArrayAttr, SymbolRefAttr
from xdsl.ir import Operation
from xdsl.traits import SymbolTable

from xdsl_kernelgen.analysis.effects import effects_of
from xdsl_kernelgen.analysis.symbols import Symbols, is_function
from xdsl_kernelgen.analysis.traversal import postorder
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.opdefs.facts import trait_of


class CallGraph:
    """The functions of a module that have a body, and the calls between them.

    A call is an op with the trait `Calls`, such as `func.call` or `tf.If`. `only` narrows that to
    some op classes, as in `CallGraph(module, only=func.CallOp)`. A call is *resolved* if each
    function that it names is in the graph. Any other call runs unknown code.

    A function inside another one counts as a part of the outer one.
    """

    def __init__(
        self, module: Operation, only: type[Operation] | tuple[type[Operation], ...] = Operation
    ) -> None:
        self.symbols = Symbols()
        self.calls: dict[Operation, list[Operation]] = {}
        """For each function, its calls, resolved or not. Both are in the order of the text."""
        self.callees: dict[Operation, tuple[Operation, ...]] = {}
        """For each resolved call, the functions that it may run. It may be outside any function."""
        self.caller: dict[Operation, Operation] = {}
        """For each call inside a function, that function."""

        def calls_among(ops: list[Operation]) -> list[Operation]:
            return [op for op in ops if isinstance(op, only) and effects_of(op).calls]

        self._ops = list(walk(module, enter=lambda op: not _has_body(op)))
        outside = calls_among(self._ops)
        for function in [op for op in self._ops if _has_body(op)]:
            inside = list(walk(function))[1:]
            self._ops += inside
            self.calls[function] = calls_among(inside)
            self.caller.update(dict.fromkeys(self.calls[function], function))
        ambiguous = _in_unknown_scopes(self._ops) if outside or self.caller else set()
        for call in (*outside, *self.caller):
            if call not in ambiguous:
                self._resolve(call)

        self.callers: dict[Operation, list[Operation]] = {function: [] for function in self.calls}
        """For each function, those that call it, once for each call."""
        for function in self.calls:
            for callee in self.called_by(function):
                self.callers[callee].append(function)
        self.callees_first = postorder(self.calls, self.called_by)
        """The functions. Each follows those that it calls, but for the calls that close a cycle."""
        self._rank = {function: rank for rank, function in enumerate(self.callees_first)}

    def _resolve(self, call: Operation) -> None:
        callees = []
        for name in effects_of(call).calls:
            attr = call.get_attr_or_prop(name)
            references = attr.data if isinstance(attr, ArrayAttr) else [attr]
            for reference in references:
                if not isinstance(reference, SymbolRefAttr):
                    return
                callee = self.symbols.lookup(call, reference)
                if callee is None or callee not in self.calls:
                    return
                callees.append(callee)
        self.callees[call] = tuple(callees)

    def called_by(self, function: Operation) -> list[Operation]:
        """The functions that `function` calls directly, once for each call."""
        return [callee for call in self.calls[function] for callee in self.callees.get(call, ())]

    def called_from(self, functions: Iterable[Operation]) -> list[Operation]:
        """The functions that a run of any of `functions` may call, at any depth."""
        direct = (callee for function in functions for callee in self.called_by(function))
        return postorder(direct, self.called_by)

    def closes_cycle(self, call: Operation) -> bool:
        """Whether a callee of `call` does not come before its caller in `callees_first`."""
        if call not in self.caller or call not in self.callees:
            return False
        rank = self._rank[self.caller[call]]
        return any(self._rank[callee] >= rank for callee in self.callees[call])

    @cached_property
    def recursive(self) -> set[Operation]:
        """The functions that are on a cycle of calls, and those that they call."""
        heads = [f for call in self.callees if self.closes_cycle(call) for f in self.callees[call]]
        return {*heads, *self.called_from(heads)}

    def named_elsewhere(self) -> set[Operation]:
        """The functions that are named by anything but a resolved call inside a function.

        These may have callers that the graph does not show.
        """
        found = set()
        for op, symbol in self.symbols.uses(self._ops):
            is_seen = op in self.caller and symbol in self.callees.get(op, ())
            if symbol in self.calls and not is_seen:
                found.add(symbol)
        return found


def _has_body(op: Operation) -> bool:
    return is_function(op) and op.regions[0].first_block is not None


def _in_unknown_scopes(ops: list[Operation]) -> set[Operation]:
    """The ops in which a name may not mean what the nearest known symbol table says.

    An unknown op that holds functions may be a symbol table too.
    """
    holders = {op.parent_op() for op in ops if op.regions and is_function(op)}
    scopes = {op for op in holders if op is not None and not trait_of(op, SymbolTable)}
    if not scopes:
        return set()
    found: set[Operation] = set()
    for op in ops:  # Each comes after its parent.
        parent = op.parent_op()
        if parent in scopes or (parent in found and not trait_of(parent, SymbolTable)):
            found.add(op)
    return found
