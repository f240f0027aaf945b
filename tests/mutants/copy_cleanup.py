"""Each safety condition of `copy-cleanup` and of its analyses, switched off."""

TESTS = ["tests/transforms/test_copy_cleanup.py"]

RULES, CLEANUP, HOISTING, RETYPING, TEMPORARY = (
    f"transforms/copy_cleanup/{name}.py"
    for name in "rules cleanup hoisting retyping temporary".split()
)
ROOTS, OPS, OVERLAP, SUMMARIES, VIEWS = (
    f"analysis/buffers/{name}.py" for name in "roots ops overlap summaries views".split()
)


def off(file, condition):
    """`if condition:` never holds."""
    return file, f"if {condition}:", "if False:"


MUTANTS = [
    off(RULES, "(free := self.temporaries[root].foreign_free) is not None"),
    (RULES, " and not root.escape", ""),
    (RULES, "not root.is_private or root.op is None", "root.op is None"),
    (RULES, "root.merged or self.order.repeats(op, root.op)", "root.merged"),
    (RULES, "root.merged or self.order.repeats(op, root.op)", "self.order.repeats(op, root.op)"),
    (RULES, " and reads[-1].at <= self.order.start[op]", ""),
    (RULES, " or write.op.parent is not copy.parent", ""),
    off(RULES, "not overwrites(write.op, write.operand)"),
    off(RULES, "not self.views.are_same(target, write.op.operands[write.operand])"),
    (RULES, "any(read.op is not copy for", "any(False for"),
    off(RULES, "first is not None and first.op is not copy"),
    off(RULES, "write is not None and not self._can_clobber(source, copy)"),
    (RULES, '        require_private(root, "target")\n        if root in', "        if root in"),
    off(RULES, "temporary.merges and len(self.buffers.roots_of(source)) > 1"),
    off(RULES, "op is not copy and not order.dominates(copy, op) and not is_early"),
    off(RULES, "not order.dominates(copy, op)"),
    (RULES, 'raise self._conflict("source", source, access, "before the last read")', "pass"),
    (RULES, " or not self.views.is_injective(source)", ""),
    (RULES, "return self.timeline.next_write(root, self.order.end(copy)) is None", "return True"),
    off(RULES, "stop is not None and not static"),
    (RULES, '        require_private(root, "source")\n', ""),
    off(RULES, "(write := timeline.next_write(root, order.end(copy))) is not None"),
    off(RULES, "any(each.is_constant for each in self.buffers.roots_of(target))"),
    off(RULES, "not self.views.is_injective(target)"),
    off(RULES, "not self.views.is_injective(temporary.value)"),
    (
        RULES,
        'raise self._conflict("target", target, access, "while the source is still read")',
        "pass",
    ),
    off(RULES, "access.op not in fills"),
    off(RULES, "not order.is_in(op, block)"),
    off(RULES, "value.owner is block"),
    off(RULES, "order.repeats(copy, temporary.alloc)"),
    (RULES, "return whole and unread and", "return unread and"),
    (RULES, " and overwrites(first.op, first.operand)", ""),
    (RULES, " and self.views.are_same(op.operands[0], target)", ""),
    (RULES, "op.parent is not copy.parent or not is_initialiser(op)", "not is_initialiser(op)"),
    (
        RULES,
        "op.parent is not copy.parent or not is_initialiser(op)",
        "op.parent is not copy.parent",
    ),
    off(CLEANUP, "(around := rules.buffers.opaque_around.get(copy.parent)) is not None"),
    off(CLEANUP, "op.parent in rules.order.unreachable"),
    off(CLEANUP, "is_new and overlap.is_only_copied_to(root, ignoring=copy)"),
    (CLEANUP, "before is None and self._assume", "before is None"),
    (CLEANUP, "not any(map(may_fold_elements, walk(self._module)))", "True"),
    off(HOISTING, "is_buffer(each) and temporary.root in timeline.buffers.roots_of(each)"),
    off(
        HOISTING, 'purity is Purity.EFFECTFUL and op.name not in ("memref.alloc", "memref.alloca")'
    ),
    (HOISTING, "purity is Purity.PURE or not op.operands", "True"),
    off(RETYPING, "new.memory_space != old.memory_space"),
    off(RETYPING, "not layouts.is_identity(new) or not isinstance(old.layout, NoneAttr)"),
    off(RETYPING, "temporary.alignment_user is not None"),
    off(RETYPING, "temporary.layout_user is not None"),
    (RETYPING, "return contiguous and user.name", "return user.name"),
    off(TEMPORARY, "root.returned_by is not None"),
    off(TEMPORARY, "root.escape is not None"),
    off(ROOTS, "usage := _usage_through_tensors(op)"),
    off(ROOTS, 'op.name != "cf.assert"'),
    (ROOTS, 'op.name == "scf.while" or ', ""),
    (ROOTS, " or (op.successors and self.order.has_cycle(op.parent))", ""),
    (ROOTS, "return in_parallel or ", "return "),
    (ROOTS, " or not all(root.is_private for root in roots)", ""),
    (ROOTS, "bool(op.regions) and not op.name.startswith(_SEQUENTIAL)", "False"),
    (ROOTS, "_BY_ROLE[role] | reach", "_BY_ROLE[role]"),
    (RULES, "self._require_unguarded(target, first.op, copy)", "pass"),
    (RULES, "self._require_unguarded(fill.operands[-1], moves.anchor, fill)", "pass"),
    (RULES, "self._affine_symbols.require_kept(temporary, anchor, side)", "pass"),
    off(RULES, "read.op is not copy"),
    (HOISTING, " or op in timeline.buffers.accesses", ""),
    off(HOISTING, "is_unchecked and timeline.stop_between(*window)"),
    off(RETYPING, "not views.is_aligned(value)"),
    (RETYPING, "temporary.row_crosser is not None", "False"),
    (RETYPING, " or layouts.has_negative_offset(result)", ""),
    (OVERLAP, "gone_from > self.buffers.order.horizon(at, root.op)", "True"),
    (OVERLAP, " and not self._arguments[root.index].may_be_invalid", ""),
    (OVERLAP, " or not self.views.is_within_bounds(value)", ""),
    (OVERLAP, "loop = order.parallel_loop_at(at)", "loop = None"),
    (OVERLAP, "passed.write_only |= caller.is_write_only(root)", "pass"),
    (SUMMARIES, "arguments[index] |= Usage.NEEDS_ALIGNMENT", "pass"),
    off(ROOTS, "summary.elsewhere"),
    off(ROOTS, "summary.may_stop"),
    (ROOTS, "self._escape(root, defining_place(target), 0)", "pass"),
    (ROOTS, "self._escape_at(root, around)", "pass"),
    (ROOTS, " and not bits & _WHOLE", ""),
    (OPS, "len(used) == len(map.results) == map.num_dims", "True"),
    (OPS, " and not argument.uses", ""),
    (OVERLAP, "passed.reachable |= caller.is_reachable(root, at)", "pass"),
    (OVERLAP, "passed.may_be(caller._globals_in(root))", "pass"),
    off(OVERLAP, "len(shared[0] | shared[1]) > 1"),
    off(OVERLAP, "function in graph.used_unseen"),
    (OVERLAP, "access.reads or access.frees or not is_copy(access.op)", "False"),
    (SUMMARIES, "elsewhere |= usage", "pass"),
    (SUMMARIES, " and root.escape is None", ""),
    (SUMMARIES, "arguments[index] |= demand", "pass"),
    (VIEWS, "high < other_low or other_high < low", "high <= other_low or other_high <= low"),
    ("analysis/order.py", "outer is not op and outer.name not in _RUN_ONCE", "False"),
    (
        "analysis/order.py",
        "outer.parent is not since.parent and outer.parent in self._cycle_end",
        "False",
    ),
]
