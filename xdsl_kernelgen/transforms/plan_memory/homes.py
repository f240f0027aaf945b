"""Gets the bytes of an arena: from the heap, the stack, a global, or the function's caller."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects import func, memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    DictionaryAttr,
    FunctionType,
    IntegerAttr,
    MemRefType,
    StringAttr,
    UnitAttr,
    i8,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_kernelgen.analysis.symbols import Symbols, symbol_name
from xdsl_kernelgen.ir.attributes import INDEX, SEGMENTS, flat_reference, holder_of, int_array
from xdsl_kernelgen.ir.edits import build
from xdsl_kernelgen.transforms.plan_memory.arena import Arena, Home
from xdsl_kernelgen.transforms.plan_memory.index_ops import IndexOps
from xdsl_kernelgen.transforms.plan_memory.layout import constant_of
from xdsl_kernelgen.transforms.plan_memory.program import ARENA_ALIGNMENT, ARENA_SIZE


def type_of(arena: Arena) -> MemRefType:
    size = constant_of(arena.size)
    return MemRefType(
        i8, [DYNAMIC_INDEX if size is None else size], memory_space=arena.memory_space
    )


def bytes_for(arena: Arena, ops: IndexOps, symbols: Symbols) -> SSAValue:
    """The buffer that is `arena`. What makes it is added to `ops`."""
    if arena.home is Home.TYPED_BUFFER:
        like = arena.temporaries[0]
        sizes = [*map(ops.number, like.dynamic_sizes)]
        return _allocate(memref.AllocOp, like.alloc.memref.type, sizes, arena, ops)
    if arena.home is Home.GLOBAL:
        return ops.add(_new_global(arena, symbols))
    if arena.home is Home.ARGUMENT:
        _describe_argument(arena, symbols)
    if arena.home in (Home.ARGUMENT, Home.OUTER_ARENA):
        return _new_argument(arena.memory.function, type_of(arena))
    sizes = [ops.size(arena.size)] if constant_of(arena.size) is None else []
    kind = memref.AllocaOp if arena.home is Home.STACK else memref.AllocOp
    return _allocate(kind, type_of(arena), sizes, arena, ops)


def _allocate(
    kind: type[Operation], buffer: Attribute, sizes: Sequence[SSAValue], arena: Arena, ops: IndexOps
) -> SSAValue:
    properties: dict[str, Attribute] = {SEGMENTS: int_array((len(sizes), 0), 32)}
    states_one = any(each.alloc.get_attr_or_prop("alignment") for each in arena.temporaries)
    if states_one or arena.home is not Home.TYPED_BUFFER:
        properties["alignment"] = IntegerAttr(arena.alignment, i64)
    return ops.add(build(kind, sizes, [buffer], properties))


def _new_global(arena: Arena, symbols: Symbols) -> Operation:
    """Returns the op that gets it."""
    function = arena.memory.function
    name = _new_name(function, "arena", symbols)
    properties = {
        "sym_name": StringAttr(name),
        "sym_visibility": StringAttr("private"),
        "type": type_of(arena),
        "initial_value": UnitAttr(),
        "alignment": IntegerAttr(arena.alignment, i64),
    }
    _put_before(build(memref.GlobalOp, properties=properties), function)
    return build(memref.GetGlobalOp, (), [type_of(arena)], {"name": flat_reference(name)})


def _describe_argument(arena: Arena, symbols: Symbols) -> None:
    """Tell callers the alignment, and the size or the function that works it out."""
    function, size = arena.memory.function, constant_of(arena.size)
    function.attributes[ARENA_ALIGNMENT] = IntegerAttr(arena.alignment, i64)
    if size is not None:
        function.attributes[ARENA_SIZE] = IntegerAttr(size, i64)
        return
    entry, name = function.regions[0].blocks[0], _new_name(function, "arena_size", symbols)
    body = Block(arg_types=entry.arg_types)
    ops = IndexOps(dict(zip(entry.args, body.args, strict=True)))
    result = ops.size(arena.size)
    body.add_ops([*ops.ops, func.ReturnOp(result)])
    of_size = func.FuncOp(name, (entry.arg_types, [INDEX]), Region(body))
    if "llvm.emit_c_interface" in function.attributes:
        of_size.attributes["llvm.emit_c_interface"] = UnitAttr()
    _put_before(of_size, function)
    function.attributes[ARENA_SIZE] = flat_reference(name)


def _new_argument(function: Operation, buffer: Attribute) -> SSAValue:
    entry = function.regions[0].blocks[0]
    argument = entry.insert_arg(buffer, len(entry.args))
    argument.location = function.location
    old: Any = function.get_attr_or_prop("function_type")
    new = FunctionType.from_lists(entry.arg_types, old.outputs.data)
    holder_of(function, "function_type")["function_type"] = new
    extend_argument_attributes(function)
    return argument


def extend_argument_attributes(op: Operation) -> None:
    """A function has got one more argument, or a call one more operand."""
    listed = op.get_attr_or_prop("arg_attrs")
    if isinstance(listed, ArrayAttr):
        holder_of(op, "arg_attrs")["arg_attrs"] = ArrayAttr([*listed, DictionaryAttr({})])


def _new_name(function: Operation, suffix: str, symbols: Symbols) -> str:
    table = symbols.table_of(function)
    assert table is not None
    return symbols.reserve(table, f"{symbol_name(function)}_{suffix}")


def _put_before(symbol: Operation, function: Operation) -> None:
    for op in symbol.walk():
        op.location = function.location
    Rewriter.insert_op(symbol, InsertPoint.before(function))
