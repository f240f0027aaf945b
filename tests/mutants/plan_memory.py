"""The safety conditions of `plan-memory`, each with the edit that disables it."""

TESTS = [
    "tests/test_filecheck.py::test_lit[transforms/plan_memory/keeps_apart.mlir]",
    "tests/test_filecheck.py::test_lit[transforms/plan_memory/refusals.mlir]",
    "tests/test_filecheck.py::test_lit[transforms/plan_memory/shares.mlir]",
    "tests/transforms/test_peak.py",
    "tests/transforms/test_surroundings.py",
    "tests/transforms/test_plan_memory.py",
]

MUTANTS = [
    # Buffers that must not move
    ("if <<(around := self.buffers.opaque_around.get(block)) is not None>>:", "around := None"),
    ('if <<root.returned_by is not None>>: raise Refusal("it is returned at {at}"', "False"),
    ('if <<root.escape is not None>>: raise Refusal("it escapes through {op} at {at}"', "False"),
    ("if <<user.parent is block and user.next_op is None>>:", "False"),
    ("if <<not order.is_in(user, block)>>: raise", "False"),
    ("if <<Demand.ADDRESS in demands(self.buffers, user, use.index)>>:", "False"),
    ("<<isinstance(free, memref.DeallocOp) and>> free.parent is block", ""),
    ("isinstance(free, memref.DeallocOp) <<and free.parent is block>>", ""),
    ("<<or self.buffers.roots_of(free.operands[0]) != (root,)>>", ""),
    ("<<or order.start[free] < order.start[self.last_user]>>", ""),
    ('if <<not isinstance(type.layout, NoneAttr)>>: raise Refusal("it has a layout, which a view of bytes cannot have")', "False"),
    ('if <<notes := self.alloc.attributes.keys() - {"alignment"}>>:', "notes := ()"),
    ("None if <<element.get_num_scalable_dims()>> else rows", "False"),
    ("if <<self.last_user.next_op is None>>:", "False"),
    # The peak
    ("<<self._bounds.require_no_rise(arena)>>", "pass"),
    ("if <<size > limit or>> (not arena.is_freed", ""),
    ("<<or (not arena.is_freed and size > sum(each.least for each in replaced))>>", ""),
    ("is_fullest = <<allocation.start <= highest <= allocation.first_free>>", "True"),
    ("saved.at(<<allocations.grows_until(op)>>)", "end"),
    ("if around is None <<or not _surely_runs(op.parent)>>:", ""),
    ("<<and counter_values(around) != range(0)>>", ""),
    ("most = allocation.most * <<_iterations(around)>>", "1"),
    ("need = <<Need() if op in unknown_code else>> need_of(op)", ""),
    ("if <<need.leaks>>: self.leaks = True", "False"),
    ("for access in <<_between(self._freeing, start, end, attrgetter(\"at\"))>>:", "()"),
    ("if <<root.returned_by is None and not any(access.reads for access in root.accesses)>>:", "False"),
    # Where an arena is
    ("is_sequential = <<facts.trait_of(around, Forwards) is not None>>", "around.parent_op().parent"),
    ("<<temporary.alloc.memref.type.memory_space>> home =", "None"),
    ("self.is_freed = <<any(each.frees for each in temporaries)>>", "False"),
    ("self.is_freed = <<any(each.frees for each in temporaries)>>", "True"),
    ("if plan.arenas and <<_raises_the_peak(plan, callees.calls_of(timeline.buffers))>>:", "False"),
    ("return <<max(allocation_alignment(self.alloc), HEAP)>>", "HEAP"),
    ("return <<max(allocation_alignment(self.alloc), HEAP)>>", "allocation_alignment(self.alloc)"),
    # Live ranges
    ("<<order.ancestors(op, self.origin)[-1]>> for op in", "op"),
    ("if <<value is not self.alloc.memref and not self.buffers.can_repeat(value)>>:", "False"),
    ("is not None <<and view.owner not in self.accesses>>", ""),
    ("<<max(depths.values()) <= _MAX_VIEWS>>", "True"),
    ("(access.at, <<access.writes>>)", "not access.writes"),
    ("<<current[-1][1].end is access or>>", ""),
    ("<<or current[-1][1].until < access.at>>", ""),
    # In place
    ("return <<op.parent is piece.origin.parent>>", "True"),
    ("and <<takes_any_layout(write.op)>>", "True"),
    ("and <<_take_the_same_room(*elements)>>", "True"),
    ("<<goes_in_step(read, write) and>> _is_whole(read, old, views)", ""),
    ("goes_in_step(read, write) <<and _is_whole(read, old, views)>>", ""),
    ("<<candidates.remove(old)>>", "pass"),
    # Packing
    ("max(offset, <<aligned(start + size, span.alignment)>>)", "start + size"),
    ("size := <<aligned(spans[number].size, unit)>>", "spans[number].size"),
]  # fmt: skip
