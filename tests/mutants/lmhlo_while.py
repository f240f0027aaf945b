"""The safety conditions of `lmhlo-to-tfrt-while`, each with the edit that disables it."""

TESTS = ["tests/transforms/test_guards.py", "tests/transforms/test_lmhlo_to_tfrt_while.py"]

MUTANTS = [
    # Refusals
    ("if <<not self.allow_partial>>: invalid = [op for op in hidden", "False"),
    ("<<errors[0].others = errors[1:]>>", "pass"),
    ("len(loop.predicates) <<!=>> 1", "<"),
    ("len(loop.predicates) <<!=>> 1", ">"),
    ("<<element_count(buffer_type) != 1>>", "False"),
    ("<<element_count(buffer_type) != 1>>", "(element_count(buffer_type) or 1) != 1"),
    ("<<function is None or>> table is None or function.parent_op() is not table", ""),
    ("<<or function.parent_op() is not table>>", ""),
    ("if <<count is not None and count < 0>>: raise Refusal(", "False"),
    ("if <<loop in self._escaping_alloca>>:", "False"),
    ("in roots if <<root.escapes_through>> and not root.is_shared", "True"),
    ("<<holder = holder.parent_op()>> return holders", "break"),
    # Counted loops
    ("count is not None <<and count <= MAX_COUNT>>", ""),
    ("count <<is not None>> and count <= MAX_COUNT", ""),
    ("count is not None and <<count <= MAX_COUNT>>", "count < MAX_COUNT"),
    ("<<len(loop.body.blocks) == 1>>", "True"),
    ("<<and loop not in self._needs_function>>", ""),
    ("<<decisions.update(dict.fromkeys(never_run, Removal(loop)))>>", "pass"),
    ("if <<lowering.trips is None>>:", "not lowering.trips"),
    # Names
    ("while <<name in self._entries(table) or (table, name) in self._reserved>>:", "False"),
    ("<<self._reserved.add((table, name))>>", "pass"),
    # Isolation
    ("<<self._defined.update(block.args)>> for op in block_ops(block):", "pass"),
    ("self._scan(inner) <<self._defined.update(op.results)>>", "pass"),
    ("<<self._scan(inner)>> self._defined.update(op.results)", "pass"),
    ("if isinstance(value, OpResult) <<and is_constant(value.op)>>:", ""),
    ("<<self._region.move_blocks(isolated)>>", "pass"),
    ("for loop, lowering, names in <<reversed(lowerings)>>:", "lowerings"),
    ("<<dict.fromkeys>>((loop.predicates[0], *cond.captures, *body.captures))", "tuple"),
    # The new control flow
    ("rank = <<rank_of(predicate.type)>>", "0"),
    ("zeros[0].result for _ in <<range(rank)>>", "zeros"),
    ("is not None <<and ends_region(end)>>: ops = ending(arguments)", ""),
    ("arguments = region.blocks[0].args for block in <<region.blocks>>:", "[region.last_block]"),
    # Constants that were copied
    ("if <<constant.parent is not None and>> constant.results[0].first_use is None:", ""),
    ("if constant.parent is not None <<and constant.results[0].first_use is None>>:", ""),
]
