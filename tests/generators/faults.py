"""Plants a fault in a buffer program: one small edit, of a kind that a wrong rewrite makes.

The result verifies. Not every edit changes what the program does, and those that do not are the
ones that come closest to being proved.
"""

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, IntegerAttr, MemRefType

import xdsl_kernelgen as kg
from xdsl_kernelgen.diagnostics import KernelgenError


def _uses_buffers(op):
    return any(isinstance(v.type, MemRefType) for inner in op.walk() for v in inner.operands)


def _values_before(op):
    """The values that dominate `op`."""
    values = []
    while op.name != "func.func":
        values += op.parent.args
        earlier = op.prev_op
        while earlier is not None:
            values += earlier.results
            earlier = earlier.prev_op
        op = op.parent_op()
    return values


def _erase(op, rng):
    if op.next_op is None or any(result.first_use for result in op.results):
        return False
    op.parent.erase_op(op)
    return True


def _repeat(op, rng):
    if op.next_op is None or op.results:
        return False
    op.parent.insert_op_before(op.clone(), rng.choice(_following(op)))
    return True


def _following(op):
    ops = list(op.parent.ops)
    return ops[ops.index(op) + 1 :][:6]


def _move_down(op, rng):
    if len(places := _following(op)[1:]) == 0:
        return False
    op.detach()
    places[0].parent.insert_op_before(op, rng.choice(places))
    return True


def _hoist(op, rng):
    """Out of its loop or branch."""
    around = op.parent_op()
    if op.next_op is None or around.name == "func.func":
        return False
    op.detach()
    around.parent.insert_op_before(op, around)
    return True


def _use_another(op, rng):
    if not op.operands:
        return False
    position = rng.randrange(len(op.operands))
    old = op.operands[position]
    others = [each for each in _values_before(op) if each.type == old.type and each is not old]
    if others:
        op.operands[position] = rng.choice(others)
    return bool(others)


def _merge_buffers(op, rng):
    """All users of a buffer get an earlier one, as if they could share their memory."""
    if not op.results or not isinstance(op.results[0].type, MemRefType):
        return False
    old = op.results[0]
    others = [each for each in _values_before(op) if each.type == old.type]
    if others:
        for use in list(old.uses):
            if use.operation.name != "memref.dealloc":
                use.operation.operands[use.index] = others[0]
    return bool(others)


def _bypass_copy(op, rng):
    """The users of one side of a copy get the other side, and the copy goes."""
    if op.name not in ("memref.copy", "linalg.copy") or len(set(op.operand_types)) > 1:
        return False
    old, new = rng.sample(list(op.operands), 2)
    op.parent.erase_op(op)
    for use in list(old.uses):
        if use.operation.name != "memref.dealloc":
            use.operation.operands[use.index] = new
    return True


def _shift(op, rng):
    """An index, or the offset of a view in an arena."""
    constants = [
        each.owner for each in op.operands if getattr(each.owner, "name", "") == "arith.constant"
    ]
    integers = [each for each in constants if isinstance(each.value, IntegerAttr)]
    if not integers or str((constant := rng.choice(integers)).result.type) != "index":
        return False
    old, moved = constant.value.value.data, constant.clone()
    step = rng.choice([4, 8, 16, 64, old]) if op.name == "memref.view" else 1
    moved.properties["value"] = IntegerAttr(old + rng.choice([-step, step]), moved.result.type)
    op.parent.insert_op_before(moved, op)
    op.operands[list(op.operands).index(constant.result)] = moved.result
    return True


def _reverse_attribute(op, rng):
    """The indexing maps of a structured op, or the offsets of a subview."""
    for name in ("indexing_maps", "static_offsets"):
        old = op.properties.get(name)
        if isinstance(old, ArrayAttr):
            op.properties[name] = ArrayAttr(old.data[::-1])
        elif isinstance(old, DenseArrayBase):
            op.properties[name] = DenseArrayBase.from_list(old.elt_type, old.get_values()[::-1])
        if op.properties.get(name) != old:
            return True
    return False


EDITS = [
    _bypass_copy,
    _erase,
    _hoist,
    _merge_buffers,
    _move_down,
    _repeat,
    _reverse_attribute,
    _shift,
    _use_another,
]


def with_fault(text, rng):
    """The program with one edit, or None if no edit that was tried gives valid IR."""
    original = kg.parse(text)
    for _ in range(20):
        module, edit = original.clone(), rng.choice(EDITS)
        inside = [op for function in module.ops for op in function.walk() if op is not function]
        ops = [op for op in inside if _uses_buffers(op) or "alloc" in op.name]
        rng.shuffle(ops)
        if any(edit(op, rng) for op in ops):
            try:
                module.verify()
                faulty = kg.to_text(module)
                kg.parse(faulty)
            except KernelgenError:
                continue
            if faulty != kg.to_text(original):
                return faulty
    return None
