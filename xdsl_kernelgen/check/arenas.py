"""Arenas that a function does not allocate itself: a last argument, or a global.

Both become a `memref.alloca` in a clone of the module. Like such an arena, an `alloca` starts
uninitialised, overlaps nothing, must not be freed, and must not be used after the call.

An arena argument gets a wrapper, which does what the attributes ask of a caller:

    func @f(%x, %arena) {arena_size = @size}    func private @"f (with arena)"(%x, %arena)
                                          ==>   func @f(%x) {
                                                  %arena = alloca(call @size(%x))
                                                  call @"f (with arena)"(%x, %arena)
                                                }

A global is replaced only for the proof, and only if two calls can never use it at once:

    global private @arena = uninitialized
    func @f(%x) {                               func @f(%x) {
      %arena = get_global @arena          ==>     %arena = alloca()
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import TypeAlias

from xdsl.dialects import builtin, func, memref
from xdsl.dialects.builtin import MemRefType, ModuleOp, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Block, Operation
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_kernelgen.check.executor.attributes import optional
from xdsl_kernelgen.check.executor.errors import locate
from xdsl_kernelgen.check.executor.memory import ARENA_OF
from xdsl_kernelgen.check.executor.program import Program
from xdsl_kernelgen.check.executor.shapes import DYNAMIC
from xdsl_kernelgen.check.executor.symbols import is_mutable_global, is_public, references
from xdsl_kernelgen.check.kernels import compile_op
from xdsl_kernelgen.check.verdict import Verdict
from xdsl_kernelgen.ir.walk import walk

_SIZE, _ALIGNMENT = "kernelgen.arena_size", "kernelgen.arena_alignment"
_SEQUENTIAL = """affine.for affine.if memref.alloca_scope scf.execute_region scf.for scf.if
    scf.index_switch scf.while""".split()
"""The ops that are known not to run their regions on several threads."""

_Users: TypeAlias = Mapping[Operation | None, list[Operation]]


def _users(program: Program) -> _Users:
    """The ops that name each symbol, from its own module or from one around it."""
    users = defaultdict(list)
    for op in walk(program.module):
        for reference in references(op):
            users[program.lookup(op, reference)].append(op)
    return users


def _alloca(
    type_: Attribute, alignment: Attribute | None, function: str, *sizes: Operation
) -> Operation:
    attributes: dict[str, Attribute] = {ARENA_OF: StringAttr(function)}
    properties = {"alignment": alignment}
    return memref.AllocaOp.build(
        operands=[sizes, ()], result_types=[type_], properties=properties, attributes=attributes
    )


# Arena arguments


def wrap_arena_arguments(old: Program, new: Program) -> tuple[Program, Program] | Verdict:
    """BEFORE and AFTER with wrappers that pass the arenas, or a verdict if that cannot be done."""
    in_after = [name for name in old.defined if _takes_arena(new.defined.get(name))]
    users = _users(new) if in_after else {}
    for name in in_after:
        if _takes_arena(old.defined[name]) and (problem := _problem(old, name)):
            return Verdict("inconclusive", f"@{name}: in BEFORE, {problem}")
        if problem := _problem(new, name):
            return Verdict("different", f"@{name}: in AFTER, {problem}")
        for user in users[new.defined[name]]:
            if user.name != "func.call":
                doubt = f"it takes an arena, and {locate(user)} may call it without one"
                return Verdict("inconclusive", f"@{name}: in AFTER, {doubt}")
    # The proof matches the attributes of arguments and results by the name of their function.
    # So a function of BEFORE that has any is renamed too, and its wrapper only calls it.
    keys = (_SIZE, "arg_attrs", "res_attrs")
    in_before = [name for name in in_after if _has_any(old.defined[name], keys)]
    return _with_wrappers(old, in_before), _with_wrappers(new, in_after)


def _has_any(op: Operation, keys: Collection[str]) -> bool:
    return any(optional(op, key) is not None for key in keys)


def _takes_arena(function: Operation | None) -> bool:
    return isinstance(function, func.FuncOp) and _has_any(function, (_SIZE, _ALIGNMENT))


def _problem(program: Program, name: str) -> str:
    """Why the attributes do not tell a caller which arena to pass, if they do not."""
    function = program.defined[name]
    size, alignment = optional(function, _SIZE), optional(function, _ALIGNMENT)
    inputs = optional(function, "function_type").inputs.data
    number = alignment.value.data if isinstance(alignment, builtin.IntegerAttr) else 0
    if not (0 < number < 1 << 63 and number.bit_count() == 1):
        return f"{_ALIGNMENT} must be a power of two"
    if isinstance(size, SymbolRefAttr):
        length, callee = DYNAMIC, program.lookup(function, size)
        signature = builtin.FunctionType.from_lists(inputs[:-1], [builtin.IndexType()])
        is_callable = isinstance(callee, func.FuncOp) and callee.function_type == signature
        if not (callee and is_callable and is_public(callee) and callee.regions[0].blocks):
            return f"{size} must be a public function of type {signature} with a body"
    elif isinstance(size, builtin.IntegerAttr) and size.value.data >= 0:
        length = size.value.data
    else:
        return f"{_SIZE} must be a number of bytes or the name of a function"
    if inputs[-1:] != (arena := MemRefType(builtin.i8, [length]),):
        return f"{_SIZE} is {size}, so its last argument must be a {arena}"
    return ""


def _with_wrappers(program: Program, names: Collection[str]) -> Program:
    if not names:
        return program
    clone = Program(program.module.clone(), compile_op)
    users = _users(clone)
    for name in names:
        function = clone.defined[name]
        if isinstance(function, func.FuncOp):
            _wrap(function, name, users[function], clone)
    return Program(clone.module, compile_op)


def _wrap(function: func.FuncOp, name: str, users: list[Operation], program: Program) -> None:
    inputs, outputs = function.function_type.inputs.data, function.function_type.outputs.data
    body = Block(arg_types=inputs[:-1] if _takes_arena(function) else inputs)
    wrapper = function.clone_without_regions()
    wrapper.body.add_block(body)
    wrapper.function_type = builtin.FunctionType.from_lists(body.arg_types, outputs)
    if wrapper.arg_attrs is not None:
        wrapper.arg_attrs = builtin.ArrayAttr(wrapper.arg_attrs.data[: len(body.args)])
    Rewriter.insert_op(wrapper, InsertPoint.before(function))

    suffix = " (with arena)"
    while name + suffix in program.symbols:
        suffix += "'"
    function.sym_name = StringAttr(function.sym_name.data + suffix)
    function.sym_visibility = StringAttr("private")
    for call in users:
        if isinstance(call, func.CallOp):
            *modules, _ = call.callee.root_reference, *call.callee.nested_references.data
            root, *nested = *modules, function.sym_name
            call.callee = SymbolRefAttr(root, nested)

    arena = []
    if _takes_arena(function):
        size, sizes = optional(function, _SIZE), []
        if isinstance(size, SymbolRefAttr):
            sizes.append(func.CallOp(size, body.args, [builtin.IndexType()]))
        arena.append(_alloca(inputs[-1], optional(function, _ALIGNMENT), name, *sizes))
        body.add_ops([*sizes, *arena])
    call = func.CallOp(function.sym_name.data, [*body.args, *arena], outputs)
    body.add_ops([call, func.ReturnOp(*call.results)])


# Global arenas


def without_global_arenas(old: Program, new: Program) -> ModuleOp:
    """AFTER for the proof, with an `alloca` in place of each global arena that it has added."""
    added = [name for name in new.globals if name not in old.symbols]
    added = [name for name in added if _is_uninitialised_bytes(new.globals[name])]
    if not added:
        return new.module
    clone = Program(new.module.clone(), compile_op)
    users = _users(clone)
    for symbol in (clone.globals[name] for name in added):
        if [user.name for user in users[symbol]] != ["memref.get_global"]:
            continue
        (user,), type_ = users[symbol], optional(symbol, "type")
        function = user.parent_op()
        while function is not None and not isinstance(function, func.FuncOp):
            function = function.parent_op()
        if function and user.result_types == (type_,) and not _may_be_reentered(function, users):
            # It goes first, since a `get_global` in a loop gives the same memory each time.
            arena = _alloca(type_, optional(symbol, "alignment"), clone.names[id(function)])
            Rewriter.insert_op(arena, InsertPoint.at_start(function.body.blocks[0]))
            Rewriter.replace_op(user, [], arena.results)
            Rewriter.erase_op(symbol)
    return clone.module


def _is_uninitialised_bytes(symbol: Operation) -> bool:
    type_ = optional(symbol, "type")
    is_bytes = isinstance(type_, MemRefType) and type_.element_type == builtin.i8
    is_uninitialised = isinstance(optional(symbol, "initial_value"), builtin.UnitAttr)
    return is_bytes and is_uninitialised and is_mutable_global(symbol) and not is_public(symbol)


def _may_be_reentered(function: Operation, users: _Users) -> bool:
    """Whether a call of `function` may start during another, by recursion or on another thread."""
    callers, seen = [function], {function}
    for callee in callers:
        for user in users[callee]:
            caller = user.parent_op()
            while caller is not None and caller.name in _SEQUENTIAL:
                caller = caller.parent_op()
            is_plain_call = user.name == "func.call" and isinstance(caller, func.FuncOp)
            if caller is None or caller is function or not is_plain_call:
                return True
            if caller not in seen:
                seen.add(caller)
                callers.append(caller)
    return False
