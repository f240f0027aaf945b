"""Makes the planned edits."""

from itertools import compress
from typing import Any

from xdsl.dialects import builtin
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, StringAttr, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from xdsl_kernelgen.ir.attributes import holder_of
from xdsl_kernelgen.ir.edits import keep_arguments, keep_results
from xdsl_kernelgen.ir.module import copy_origins
from xdsl_kernelgen.transforms.reduce_while.attributes import trim_attributes
from xdsl_kernelgen.transforms.reduce_while.functions import Function
from xdsl_kernelgen.transforms.reduce_while.plan import FunctionEdits, Trim


def apply_edits(edits: FunctionEdits, copies: dict[Any, Any]) -> None:
    """To edit a copy of the function, pass the result of `copy_function`. Otherwise pass `{}`."""
    for op in edits.dead:
        erase(copies.get(op, op))
    for trim in edits.trims:
        _trim(trim._replace(op=copies.get(trim.op, trim.op)))
    for op, attribute, name in edits.redirects:
        redirect(copies.get(op, op), attribute, name)


def redirect(call: Operation, attribute: str, callee: str) -> None:
    holder_of(call, attribute)[attribute] = SymbolRefAttr(callee)


def erase(op: Operation) -> None:
    """Remove an op whose users all go too. It may be inside one that went before."""
    if op.parent is not None:
        op.parent.detach_op(op)
        op.drop_all_references()


def _trim(trim: Trim) -> None:
    op, inputs, outputs, arguments = trim
    if isinstance(op, FuncOp):
        arguments_kept = list(compress(op.function_type.inputs, inputs))
        results_kept = list(compress(op.function_type.outputs, outputs))
        op.function_type = builtin.FunctionType.from_lists(arguments_kept, results_kept)
    else:
        op.operands = tuple(compress(op.operands, inputs))
        keep_results(op, outputs)
    entries = (region.first_block for region in op.regions if region.first_block)
    for block, mask in zip(entries, arguments, strict=False):
        keep_arguments(block, mask)
    trim_attributes(op, inputs, outputs)


def copy_function(function: Function, name: str) -> dict[Any, Any]:
    """Add a private copy of the function to its module, and map each op, block and value to it."""
    # xDSL's `clone` takes quadratic time in the number of arguments, and adds default properties.
    values: dict[SSAValue, SSAValue] = {}
    blocks: dict[Block | None, Block] = {}
    copies: dict[Operation, Operation] = {}
    for op in function.op, *function.ops:
        copy = copies[op] = op.clone_without_regions(values, clone_operands=False)
        copy.properties = dict(op.properties)
        if op is not function.op:
            blocks[op.parent].add_op(copy)
        for region, new_region in zip(op.regions, copy.regions, strict=True):
            for block in region.blocks:
                new = blocks[block] = Block(arg_types=block.arg_types)
                new_region.add_block(new)
                for argument, new_argument in zip(block.args, new.args, strict=True):
                    new_argument.location = argument.location
                    values[argument] = new_argument
    for op, copy in copies.items():
        copy.operands = [values[operand] for operand in op.operands]
        copy.successors = [blocks[successor] for successor in op.successors]
    everything: dict[Any, Any] = {**copies, **blocks, **values}
    copy_origins(function.op, everything)  # In a model, a copy comes from the same operator.
    _make_private(copies[function.op], name)
    assert function.op.parent is not None
    function.op.parent.add_op(copies[function.op])
    return everything


def _make_private(op: Operation, name: str) -> None:
    def without_signature(attributes: dict[str, Attribute]) -> dict[str, Attribute]:
        return {
            key: attr
            for key, attr in attributes.items()
            if key != "tf.entry_function" and not key.startswith("tf_saved_model.")
        }

    op.properties.update(sym_name=StringAttr(name), sym_visibility=StringAttr("private"))
    op.attributes = without_signature(op.attributes)
    for key in "arg_attrs", "res_attrs":
        entries = op.properties.get(key)
        if isinstance(entries, ArrayAttr):
            kept = [DictionaryAttr(without_signature(dict(entry.data))) for entry in entries]
            op.properties[key] = ArrayAttr(kept)
            if not any(entry.data for entry in kept):
                del op.properties[key]
