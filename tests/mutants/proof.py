"""The conditions on which the checker's proof rests, each with the edit that disables it."""

TESTS = ["tests/check/test_proof.py", "tests/check/test_proof_nests.py", "-m", "not slow"]

MUTANTS = [
    # Ops that read what they have written
    ("<<kind += overlaps(self.memory, written, used, in_place)>>", "pass"),
    ("for i in nest.outputs if <<self._is_one_to_one(i, trips)>>]", "True"),
    ("if <<self._same_bytes(out, i, operands, trips)>> }", "True"),
    (
        "if <<not any(overlaps(m.memory, {nest.outputs[0]: operands[-1]}, used, in_place))>>:",
        "True",
    ),
    ("unread = {i for i in <<self.unread>> if i not in nest.outputs or", "nest.outputs"),
    ("if i not in nest.outputs or <<i in overwritten>>}", "True"),
    # Memory
    ("<<self._hide_others(buffer, where)>> _view(cells, buffer)", "pass"),
    ("<<others[first // other : -(-end // other)] = self._other_type>>", "pass"),
    ("self._other_type = <<POISON if is_after else _OTHER_TYPE>>", "POISON"),
    ("if <<name in self.side.passable_globals>>:", "False"),
    ('<<m.require(places, "the source and the destination of the copy may overlap")>>', "pass"),
    ("<<finished.require_no_race()>>", "pass"),
    ("if races := <<finished.possible_races(m.memory)>>:", "[]"),
    (
        "if <<allocation.alignment % alignment or start % alignment>>:",
        "(allocation.alignment + start) % alignment",
    ),
    ("if <<buffer.base>>: raise NotProved(", "False"),
    ("if <<buffer.overlaps(ban.buffer) or (may_overlap and ban.covers_aliases)>>:", "False"),
    ("for buffer in reached.values(): <<self._keep_bans(buffer, is_write=True)>>", "pass"),
    ("<<self.check(buffer)>> if where is not ...:", "pass"),
    ("if <<not self._times and >>np.all(_view(cells, buffer)[where] == terms):", ""),
    ("if <<step.depends_on_layout>>: kind +=", "False"),
    # Effects and faults
    ("if <<hazard is not Hazard.NONE>>: raise NotProved(", "False"),
    ("elif <<hazard is Hazard.FAULT and path.done[term] > self.effect_count>>:", "False"),
    ("if <<not has_all_effects>>: missing =", "False"),
    ("if <<i >= certain>>: self.require_valid(buffer)", "False"),
    ("for buffer in kept: <<self.escape(buffer)>>", "pass"),
    ("<<kind.append(identities([*kept, *reached.values()]))>>", "pass"),
    ("if <<value.term not in self.terms.never_poison>>: answers.append", "False"),
    (
        '<<m.require(("is defined", value.term), "it branches on a value that may be poison")>>',
        "pass",
    ),
    ("<<buffers[i].allocation.is_used = True>>", "pass"),
    ("if <<op.name in _ATOMICS>>: return Hazard.ANYTHING", "False"),
    ("if <<has_unknown_region and has_buffers>>:", "False"),
    # The end
    ("if <<identities(old_buffers) != identities(new_buffers)>>:", "False"),
    ("if <<not any(each in old.argument_accesses for each in as_much)>>:", "False"),
    ("if <<isinstance(a, Buffer) and _alignment(b) < _alignment(a)>>:", "False"),
    ("if <<frees>> or _leak_sites(after, new) >", "False"),
    ("if frees or <<_leak_sites(after, new) > _leak_sites(before, old)>>:", "False"),
    # Loop nests as steps
    ("code=step.code <<+ str(groups).encode()>>", ""),
    ("if <<op.name not in _STORES and not _sets_each_element(op, operand)>>:", "False"),
    ("return <<found.is_certain and>> np.array_equal(", ""),
    ("found.is_certain <<and np.array_equal(np.sort(found.elements), np.arange(count))>>", ""),
    ("is_elementwise = <<is_alike and>> np.array_equal(", ""),
    ("is_alike <<and np.array_equal(touched.elements, written.elements)>>", ""),
    ("if <<not np.array_equal(set_in[touched.elements], touched.iterations[loop])>>:", "False"),
    ("return _When.BEFORE if <<other < write>> else _When.AFTER", "True"),
]
