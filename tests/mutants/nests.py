"""The conditions on loop nests, on the peak of live bytes, and of the rules that came with them."""

TESTS = [
    "tests/transforms/test_footprints.py",
    "tests/transforms/test_nests_and_peaks.py",
    "-m",
    "not native and not slow",
]

MUTANTS = [
    # Intervals and counters
    ("if not isinstance(gap, int) <<or gap < 0>>:", ""),
    (
        "return <<all(any(_is_at_least(a, b + gap) for b in other.length) for a in self.length)>>",
        "True",
    ),
    ("if factor <= 0 <<or distance not in self.length>>:", ""),
    ("ends = <<[each + moved for each in self.length - {distance}]>>", "[]"),
    ("isinstance(step, int) and <<0 <>> span <= step", ""),
    ("if <<not all(is_buffer(each) or is_counter(each) for each in inputs_of(first))>>:", "False"),
    ('trait and trait.bounds <<and loop.get_attr_or_prop("unsignedCmp") is None>>:', ""),
    # Tiles
    ("access.operand is None <<or not access.stays_in_view>>: return None axes", ""),
    ("if <<is_packed or>> vector.get_num_scalable_dims():", ""),
    ("lanes is None or len(lanes) != len(axes): is_exact = <<False>>", "True"),
    ("intervals[axis] = <<intervals[axis].cut_to(count)>>", "intervals[axis]"),
    ("<<*_outer_mask(op)>>]:", ""),
    ("if index is None <<or with_its_mask(op) is not op>>:", ""),
    ("return tile._replace(buffer=source) if <<is_alike>> else None", "True"),
    ("if inner is None <<or strides[axis] != 1>>:", ""),
    ("interval is None or (<<size == 1>> and not _is_never_empty(", "False"),
    # Footprints
    ("return None if <<write.reads>> else self.visitor(write, buffer)", "False"),
    ("if <<not footprint.is_exact>>: break", "False"),
    ("is_exact = footprint.is_exact <<and bool(counters)>>", ""),
    ("is_exact &= <<len(moving) == 1>>", "True"),
    (
        "if <<read.writes or>> read.buffer is None or read.operand is None or write.operand is None:",
        "",
    ),
    ("return <<read.point < write.point and>> self._is_within(", ""),
    ("return <<self.has_same_tile(read, source, write, target, nest)>>", "True"),
    ("return <<self._is_within(access, buffer, write, buffer, nest)>>", "True"),
    ("if nest is None <<or access.point <= self._order.end(write.op)>>:", ""),
    ("if shape is None <<or shape != self._shape(nest, inner)>>:", ""),
    ("return <<all(map(_contains, outer.intervals, inner.intervals, shape))>>", "True"),
    ("b is None <<or not a.is_exact>> or a.intervals != b.intervals:", ""),
    ("not a.is_exact <<or a.intervals != b.intervals>>:", ""),
    # Nests that copy or fill
    ("if <<_only_accesses_of(op, buffers) != [*filter(None, [read]), write]>>:", "False"),
    ("if <<effects.kind not in (Kind.PURE, Kind.MAY_TRAP) or>> effects.calls:", ""),
    ("if <<op.regions and not ends>>:", "False"),
    ("if <<is_alike and>> load.parent is op.parent", ""),
    ("if <<isinstance(source, SSAValue) and buffers.order.defines_within(op, source)>>:", "False"),
    ("if not nest.is_copy or <<_are_apart(nest, buffers)>>:", "True"),
    ("fits = <<all(self._can_take(old, new) for old, new in values.items())>>", "True"),
    ("late = [value for value in others if <<not _is_available(value, op, order)>>]", "False"),
    # Fills that move down
    ("fills[write.op if nest is None <<or nest.is_copy>> else nest.op] = write", ""),
    ("is_whole = <<buffers.timeline.overwriter(write) is fill>>", "True"),
    ("following is None <<or not order.is_in(following.op, fill.parent)>>:", ""),
    ("return None if <<is_seen_before or>> root.freed_from", ""),
    ("is_seen_before <<or root.freed_from < order.start[use]>>", ""),
    # The peak of live bytes
    ("if growth is not None and <<live_bytes.raises_peak(growth)>>:", "False"),
    ("is_in_an_arena = <<uses.root.is_private and>> isinstance(", ""),
    ("is_in_an_arena <<and not is_doubled>>:", ""),
    ("for call, peak in <<self._peaks.of_calls_in(self.buffers.function)>>:", "()"),
    ("if <<each.replaces is not None and each.replaces[0] not in replaced>>:", "False"),
    ('growth = <<plan_growth(self.context.live_bytes, copy.op, "source", op, op)>>', "None"),
    # Globals that no caller can get
    ("if root.op <<and is_private(root.op)>>}", ""),
    ("if <<is_passed or>> root.returned_by or root.escapes_through:", ""),
    ("if is_passed <<or root.returned_by>> or root.escapes_through:", ""),
    ("if is_passed or root.returned_by <<or root.escapes_through>>:", ""),
    ("if <<user not in traced>>:", "False"),
    # Copies and frees that move
    ("<<windows.append(self._window(op.operands[0], anchor, op).only_writes())>>", "pass"),
    ("elif <<may_allocate_on_heap(op) or>> effects_of(op).is_opaque:", ""),
    ("elif may_allocate_on_heap(op) <<or effects_of(op).is_opaque>>:", ""),
    ("op.parent is free.parent <<and size <= room>>:", ""),
    ("if <<len(crossed) == MAX_COMPARISONS>>:", "False"),
    ("if <<other != (self.buffer, offsets, sizes)>>:", "False"),
    (
        "windows = <<Window(copy.source, low, high).only_writes(),>> Window(copy.target, low, high)",
        "Window(copy.target, low, high),",
    ),
    (
        "windows = Window(copy.source, low, high).only_writes(), <<Window(copy.target, low, high)>>",
        "",
    ),
    (
        "if write is None <<or write.op.parent is not copy.op.parent>>: return None first, second",
        "",
    ),
    # An update that reads the source
    (
        '<<self.require_untouched(source, "source", "before the target is updated", copy.op)>>',
        "pass",
    ),
    (
        "if <<any(each is not update for each in self.touching(target, ignoring=[copy.op]))>>:",
        "False",
    ),
    ('op.name != "linalg.generic" <<or op.parent is not copy.op.parent>>', ""),
    ("<<and self.footprints.visitor(update, copy.target) is op>>", ""),
]
