"""Keeps the passes away from code that xDSL accepts and MLIR does not.

The passes rely on MLIR's rules: that a value is defined before its uses, that the type of a subview
has its true offset, and so on. A function that breaks one is taken out of the module while a pass
runs. An unknown op stands in for it, and names every symbol that it does.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr
from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.traits import IsolatedFromAbove

from xdsl_kernelgen.analysis.symbols import references, symbol_name
from xdsl_kernelgen.formats.mlir.verifier import Fault, faults
from xdsl_kernelgen.ir.locations import location_of
from xdsl_kernelgen.ir.walk import Captures, walk
from xdsl_kernelgen.opdefs import facts
from xdsl_kernelgen.remarks import Report
from xdsl_kernelgen.transforms.utils.refusal import Refusal


@contextmanager
def invalid_code_set_aside(module: ModuleOp, report: Report) -> Iterator[dict[Operation, Fault]]:
    """Hide each invalid function from the code in the `with` block, and give it a remark.

    The block gets every hidden op, each with the fault for which it is hidden.
    """
    for op in walk(module):
        op.location = location_of(op)  # An op that was built without a location gets one.
    captures = Captures()
    invalid: dict[Operation, Fault] = {}
    found = [] if report.is_input_valid else faults(module)
    for fault in found:
        invalid.setdefault(_isolated_op_around(fault.op, module, captures), fault)
    outermost = []
    if invalid:
        outermost = [op for op in walk(module, lambda op: op not in invalid) if op in invalid]
    hidden: dict[Operation, Fault] = {}
    with ExitStack() as stack:
        for unit in outermost:
            fault, name = invalid[unit], symbol_name(unit)
            what = f"'{unit.name}'" if name is None else f"@{name}"
            refusal = Refusal("MLIR would refuse {op} at {at}", fault.op)
            report.refused(unit, f"{what} left alone, since {refusal}: {fault.message}", fault.op)
            hidden.update(dict.fromkeys(walk(unit), fault))
            stack.enter_context(_emptied(module) if unit is module else _replaced(unit))
        yield hidden


def _isolated_op_around(op: Operation, module: ModuleOp, captures: Captures) -> Operation:
    """The nearest function or module that holds `op`, and shares no value with other code."""
    while op is not module:
        is_isolated = facts.trait_of(op, IsolatedFromAbove) and not captures.of(op)
        if is_isolated and not op.operands and not op.results:
            break
        op = op.parent_op() or module
    return op


@contextmanager
def _replaced(unit: Operation) -> Iterator[None]:
    named: list[Attribute] = []
    for op in walk(unit):
        for attr in (*op.properties.values(), *op.attributes.values()):
            named += references(attr)
    attributes: dict[str, Attribute] = {"symbols": ArrayAttr(named)}
    if (name := symbol_name(unit)) is not None:
        attributes["sym_name"] = StringAttr(name)
    stand_in = facts.op_class(unit.name + "_left_alone").create(attributes=attributes)
    stand_in.location = unit.location
    _swap(unit, stand_in)
    try:
        yield
    finally:
        _swap(stand_in, unit)


def _swap(old: Operation, new: Operation) -> None:
    assert old.parent is not None
    old.parent.insert_op_before(new, old)
    old.detach()


@contextmanager
def _emptied(module: ModuleOp) -> Iterator[None]:
    regions, module.regions = module.regions, ()
    module.add_region(Region(Block()))
    try:
        yield
    finally:
        module.regions = regions
