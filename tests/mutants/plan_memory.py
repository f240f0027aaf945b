"""The safety conditions of `plan-memory`, each with the edit that disables it."""

TESTS = [
    "tests/test_filecheck.py::test_lit[transforms/plan_memory/keeps_apart.mlir]",
    "tests/test_filecheck.py::test_lit[transforms/plan_memory/refusals.mlir]",
    "tests/test_filecheck.py::test_lit[transforms/plan_memory/shares.mlir]",
    "tests/transforms/test_own_loops.py",
    "tests/transforms/test_peak.py",
    "tests/transforms/test_surroundings.py",
    "tests/transforms/test_plan_memory.py",
]

MUTANTS = [
    # Buffers that must not move
    ("if <<(around := self.buffers.flow.unknown_around.get(block)) is not None>>:", "around := None"),
    ('if <<root.returned_by is not None>>: raise Refusal("it is returned at {at}"', "False"),
    ('if <<root.escapes_through is not None>>: raise Refusal("it escapes through {op} at {at}"', "False"),
    ("if <<user.parent is block and user.next_op is None>>:", "False"),
    ("if <<not order.is_in(user, block)>>: raise", "False"),
    ("if <<Requirement.ADDRESS in self.buffers.flow.requirements(user, use.index)>>:", "False"),
    ("<<isinstance(free, memref.DeallocOp) and>> free.parent is block", ""),
    ("isinstance(free, memref.DeallocOp) <<and free.parent is block>>", ""),
    ("<<or self.buffers.roots_of(free.operands[0]) != (root,)>>", ""),
    ("<<or order.start[free] < order.start[self.last_user]>>", ""),
    ("if <<not isinstance(self.alloc.memref.type.layout, NoneAttr)>>:", "False"),
    ('if <<notes := self.alloc.attributes.keys() - {"alignment"}>>:', "notes := ()"),
    ("None if <<element.get_num_scalable_dims()>> else rows", "False"),
    ("if <<self.last_user.next_op is None>>:", "False"),
    # The peak
    ("<<self._bounds.require_no_rise(arena)>>", "pass"),
    ("if <<size > sure_peak or>> (is_held_to_the_end", ""),
    ("<<or (is_held_to_the_end and size > sum(a.min_bytes for a in replaced))>>", ""),
    ("is_in_peak = <<allocation.start <= peak_point <= allocation.first_free>>", "True"),
    ("of_replaced.at(<<allocations.next_free(op)>>)", "end"),
    ("if around is None <<or not _surely_runs(op.parent)>>:", ""),
    ("return <<counter_values(around) != range(0)>>", "True"),
    ("max_bytes = allocation.max_bytes * <<_iterations(around)>>", "1"),
    ("dict.fromkeys(<<flow.unknown_code>>, CallBounds())", "()"),
    ("if <<bounds.leaks>>: self.leaks = True", "False"),
    ('for access in <<_between(self._freeing, start, end, attrgetter("point"))>>:', "()"),
    ("if <<root.returned_by is None and not any(access.reads for access in root.accesses)>>:", "False"),
    # Where an arena is
    ("is_sequential = <<isinstance(trait, Loop | RunsOnce)>> is_only_block = block.prev_block is None and block.next_block is None may_leave = is_sequential and is_only_block and can_capture(around)", "around.parent_op().parent"),
    ("<<temporary.alloc.memref.type.memory_space>> block =", "None"),
    ("self.is_freed = <<any(each.frees for each in temporaries)>>", "False"),
    ("self.is_freed = <<any(each.frees for each in temporaries)>>", "True"),
    ("if plan.arenas and <<_is_worse_than_freeing_early(plan, calls)>>:", "False"),
    ("return <<max(allocation_alignment(self.alloc), MALLOC_ALIGNMENT)>>", "MALLOC_ALIGNMENT"),
    ("return <<max(allocation_alignment(self.alloc), MALLOC_ALIGNMENT)>>", "allocation_alignment(self.alloc)"),
    # Live ranges
    ("<<order.outermost(op, self.definition)>> for op in", "op"),
    ("if <<not temporary.can_be_split or>> not buffers.timeline", ""),
    ("return <<not any(usages_of(value.op))>>", "True"),
    ("<<or len(views) == MAX_VIEWS>>", ""),
    ("(access.point, <<access.writes>>)", "not access.writes"),
    ("<<stored.end is access or>>", ""),
    ("<<or stored.until < access.point>>", ""),
    # In place
    ("live.accesses <<and live.accesses[-1].op.parent is live.definition.parent>>", ""),
    ("and <<takes_any_layout(write.op)>>", "True"),
    ("and <<_take_the_same_room(*elements)>>", "True"),
    ("<<is_elementwise(read, write) and>> _is_to_all_of(read, old)", ""),
    ("is_elementwise(read, write) <<and _is_to_all_of(read, old)>>", ""),
    ("<<candidates.remove(old)>>", "pass"),
    # Packing
    ("max(offset, <<aligned(start + size, span.alignment)>>)", "start + size"),
    ("size = <<aligned(spans[number].size, unit)>>", "spans[number].size"),
    # A loop of the user's own
    ("is_only_block <<and can_capture(around)>>", ""),
]  # fmt: skip
