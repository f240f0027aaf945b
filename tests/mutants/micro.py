"""The safety conditions of `tfl-split-layers` and `tfl-plan-arena`, with the edits that disable them."""

TESTS = ["tests/transforms/test_plan_arena.py", "tests/transforms/test_split_layers.py"]

MUTANTS = [
    # Rows
    ("start -= <<start % self.stride>>", "0"),
    ("stop += <<(self.height - stop) % self.stride>>", "0"),
    ("padding = <<max(covered - self.height, 0) // 2>>", "(max(covered - self.height, 0) + 1) // 2"),
    ("if <<self.needs_two_rows and stop - start == 1>>:", "False"),
    ("extent=<<(size - 1) * dilation + 1>>,", "size"),
    ("start = <<min(max(wanted.start - above, 0), self.height - 1)>>", "max(wanted.start - above, 0)"),
    ("wanted[value] = <<range(min(other.start, read.start), max(other.stop, read.stop))>>", "read"),
    ("enumerate(heights) <<if each == height>>])", ""),
    # Layers that stay whole
    ("if <<op.name not in NAMES or>> not op.operands or len(op.results) != 1", ""),
    ("if <<(element_type(x.type) == builtin.f32) != (element_type(weights.type) == builtin.f32)>>:", "False"),
    ("if size is None or <<min(size, dilation, stride) < 1>> or padding", "False"),
    ("isinstance(amount, int) <<and amount >= 0>> for amount in amounts", ""),
    ("if <<joins_rows(op)>>: raise Refusal(\"it joins its operands along the rows\")", "False"),
    ("if <<height not in heights or not {1, height}.issuperset(heights)>>:", "False"),
    ("if len(shape_of(op.operands[0])) != 4 or <<height_of(op.results[0]) != height>>:", "False"),
    ("if <<min(height, width, channels) < 1>> or batch == 0:", "False"),
    ("return <<value.first_use is not None and>> all(use in operands for use in uses)", ""),
    ("return value.first_use is not None and <<all(use in operands for use in uses)>>", "True"),
    # The rewrite
    ("while <<len(pieces) > MAX_JOINED>>:", "False"),
    ("<<copy_origins(last, {last.results[0]: whole})>>", "pass"),
    ("sizes = [<<-1>> if size == DYNAMIC_INDEX else size", "1"),
    # The choice
    ("if <<path.cost.work <= most_work and>> path.cost.tail <", ""),
    ("if <<joins_rows(op) and from_slices.issuperset(op.operands)>>:", "False"),
    ("if <<after.arena > limit>>:", "False"),
    ("if <<self.budget is not None and found.arena > self.budget>>:", "False"),
    ("if <<(loss := string_attr(self._module, tfl.LOSS)) is not None>>:", "loss := None"),
    # Live ranges and sizes
    ("<<self._mark(number, defined=graph.outputs)>>", "pass"),
    ("self._mark(number, defined=operator.outputs, <<used=operator.inputs>>)", ""),
    ("if <<kernel.code in RESIZES_ITS_RESULT>>:", "False"),
    ("<<is_placeable |= dict.fromkeys(variables, False)>>", "pass"),
    ("for number in kernel.input_numbers: <<is_placeable.setdefault(number, False)>>", "is_placeable.setdefault(number, True)"),
    ("self.code == Code.QUANTIZE <<and types == [[DType.FLOAT32], [DType.INT8]]>>", ""),
    ("if <<defaults - {1} or>> min(static, default=0) < 0:", ""),
    ("if defaults - {1} <<or min(static, default=0) < 0>>:", ""),
    # The plan
    ("if <<self.model.unknown_kernel is not None>>: return self.current", "False"),
    ("best = <<min(best, self._planned(packing.pack(self.spans)), key=_head)>>", "self._planned(packing.pack(self.spans))"),
    ("if <<not arena.verified_offsets(self._buffers, attribute)>>:", "False"),
    ("if <<[row[:-1] for row in rows] != [each[:3] for each in placeable.values()]>>:", "len(rows) != len(placeable)"),
    ("if <<offset % ALIGNMENT or>> offset < below or offset + size > above:", ""),
    ("if offset % ALIGNMENT or <<offset < below or>> offset + size > above:", ""),
    ("if offset % ALIGNMENT or offset < below <<or offset + size > above>>:", ""),
    ("while by_end and <<by_end[0][0] < start>>:", "by_end[0][0] <= start"),
    ("if overwrites is not None <<and offsets.get(overwrites) == offset>>:", ""),
    ("<<arena_metadata.renew(model, plan)>>", "pass"),
]  # fmt: skip
