"""The safety conditions of `reduce-while` and `tfl-reduce-while`, each with the edit that disables it."""

TESTS = [
    "tests/test_filecheck.py::test_lit[transforms/reduce_while_keeps.mlir]",
    "tests/test_filecheck.py::test_lit[transforms/reduce_while.mlir]",
    "tests/transforms/test_reduce_while.py",
    "tests/transforms/test_litert_modes.py",
    "tests/transforms/test_reduce_any_while.py",
    "tests/test_filecheck.py::test_lit[transforms/reduce_while_cases.mlir]",
]

MUTANTS = [
    # Effects
    ("<<own_purity(op) is Purity.EFFECTFUL or>> bool(effects_of(op).calls)", ""),
    ("Purity.EFFECTFUL <<or bool(effects_of(op).calls)>>", ""),
    ("for function in <<effectful>>:", "()"),
    ("<<and op.regions[0].first_block is not None>>", ""),
    ("if <<call not in ambiguous>>:", "True"),
    ("each in self._by_op <<and each.parent_op() is table>>", ""),
    ("return are_local <<and isinstance(table, ModuleOp)>>", ""),
    # Signatures that must stay
    ("return <<not is_private(op)>> or any(", "False"),
    ("<<function.is_named or>> _is_exported(function.op)", ""),
    ("if <<in_strings and isinstance(attr, StringAttr)>>:", "False"),
    ("elif <<in_strings and isinstance(attr, OpaqueAttr)>>", "False"),
    ("<<(*_ENTRY_MARKS, *_MEANING_MARKS)>>", "_MEANING_MARKS"),
    ("<<(*_ENTRY_MARKS, *_MEANING_MARKS)>>", "_ENTRY_MARKS"),
    ('<<or any("tf.aliasing_output" in each.data for each in op.arg_attrs or ())>>', ""),
    ("<<is_uncalled and member.op not in removable>>", "False"),
    ("<<self._mark(context, node, passed)>>", "pass"),
    ("<<self._mark(context, node, LiveReason(Why.RETURNED, end, function.name))>>", "pass"),
    # Functions that must not be copied
    ("if <<any(mark in function.op.attributes for mark in _MEANING_MARKS)>>:", "False"),
    ('op.name.startswith(("tf.", "tfl.")) and <<not facts.trait_of(op, SharesState)>>', "False"),
    ('if <<op.get_attr_or_prop("channel_handle") is not None>>:', "False"),
    ("<<(is_unrelated or callee.why_not_copied)>>", "is_unrelated"),
    (
        "<<paths[function] > MAX_PATHS>> and not self._why_shared[function]",
        "paths[function] > MAX_PATHS + 1",
    ),
    # What a live node needs
    (
        "<<self.add_node() if is_top_level else self.add_node(self.node[parent])>>",
        "self.add_node()",
    ),
    ("elif <<not is_top_level and parent not in function.structures>>:", "False"),
    ("<<op.next_op is None or>> not is_in_function", ""),
    ("op.next_op is None <<or not is_in_function>>", ""),
    (
        "<<self._connect(values, operands_of(sender)[len(sender.operands) - len(values) :])>>",
        "pass",
    ),
    ("<<self.needs[node].append(between)>>", "pass"),
    (
        "for user, operands in <<structure.controls(op).items()>>:",
        "[*structure.controls(op).items()][1:]",
    ),
    ("<<self._uses.append((node, [op.cond]))>>", "pass"),
    ("if <<node < graph.signature_size>>:", "False"),
    ("elif <<callee.reasons[index]>>:", "False"),
    ("if <<op.regions and any(map(is_token, op.result_types))>>:", "False"),
    ("<<self.add_reason(self.node[op], LiveReason(Why.TOKEN, op), *tokens)>>", "pass"),
    ("return carried <<if all(map(_fits, carried)) else None>>", ""),
    # Attributes
    ("<<self.add_reason(self.node[op], LiveReason(Why.ATTRIBUTE, op, name), *nodes)>>", "pass"),
    ("<<self._pin(op, signature, [*arguments, *op.results])>>", "pass"),
    ("<<trim_attributes(op, inputs, outputs)>> def copy_function", "pass"),
    ("if <<entries and len(entries) != len(mask)>>:", "False"),
    ("<<and not _PER_VALUE_NAME.search(name)>>", ""),
    ("return <<not _LIST.search(attr.data)>>", "True"),
    # Staying exportable, and running in LiteRT
    (
        "if calls := <<self.function.outlined.get(op)>>: first, second = calls if structure.is_loop",
        "() if structure.is_loop else self.function.outlined.get(op)",
    ),
    (
        "if calls := <<self.function.outlined.get(op)>>: first, second = calls if structure.is_loop",
        "structure.is_loop and self.function.outlined.get(op)",
    ),
    ("if <<guard := guards.at.get(node)>>:", "guard := None"),
    ("if <<not any(context.reasons[each] for each in guard.unless)>>:", "False"),
    (
        "<<self._mark(self._enter(context, site), self._guards[site.callee].dynamic_ops, reason)>>",
        "self._enter(context, site)",
    ),
    ("if <<op in self._modes.may_not_fit>>:", "False"),
    ("if <<op in self._keeps_mode>>:", "False"),
    ("if <<not holds_numbers(old.type)>>: mode.at_risk[index]", "False"),
    ("elif <<not is_same and not is_noticed>>:", "False"),
    ("and <<position[new] < index>> and body.results", "False"),
    ("body.least_rows[new] > <<1>>", "0"),
    (
        "<<graph.needs[node] += [self._add_dynamic_ops(each.block) for each in mode.subgraphs]>>",
        "pass",
    ),
    ("<<self.sites_at[node] = graph.sites_at[graph.node[op]]>>", "pass"),
    ("if captures <<or not self._captures_non_numbers.isdisjoint(subgraph.ops)>>:", ""),
    ("if <<not _is_constant(value)>>: self.captured.add(value)", "True"),
    ("<<and not repeats[value]>>", ""),
    ("<<and value in self._varying>> and value.op.name in _SIZED_BY", ""),
    ("callees.count(callee) and <<self._is_unsafe_to_share(callee)>>:", "False"),
    ("is_dynamic = <<not self._varying.isdisjoint(sizing)>> and", "sizing"),
    ("return <<all(map(_is_constant, op.operands[_SIZED_BY[op.name]]))>>", "True"),
    # Copies
    ("if <<not site.is_independent>>:", "False"),
    ("and <<not live[caller][caller.graph.node[site.op.operands[index]]]>>", "False"),
    ("same_code.setdefault(<<(code, callees)>>, [])", "code"),
    ("if <<name not in taken>>: taken.add(name)", "True"),
    ("<<op.attributes = without_signature(op.attributes)>>", "pass"),
    ("<<inputs[1:] if isinstance(op, tf.IfOp) else>> inputs", ""),
    # Code that has nothing to do with a loop
    ("<<(is_unrelated or callee.why_not_copied)>>", "callee.why_not_copied"),
    ("if <<context.keeps_signature>>: for needed in graph.unrelated_nodes", "False"),
    ("<<is_constant(op) or>> not function.top_level_users(op)", ""),
    ("postorder(removed & dead, lambda op: <<dead_users[op]>>)", "()"),
    ("if <<not version.keeps(result)>>:", "False"),
    ("postorder(spared, lambda op: <<dead_inputs[op]>>)", "()"),
]
