"""The safety conditions of `reduce-while` and `tfl-reduce-while`, each with the edit that disables it."""

TESTS = [
    "tests/test_filecheck.py::test_lit[transforms/reduce_while_keeps.mlir]",
    "tests/test_filecheck.py::test_lit[transforms/reduce_while.mlir]",
    "tests/transforms/test_reduce_while.py",
    "tests/transforms/test_reduce_any_while.py",
    "tests/test_filecheck.py::test_lit[transforms/reduce_while_cases.mlir]",
]

MUTANTS = [
    # Effects
    ("<<own_purity(op) is Purity.EFFECTFUL or>> bool(effects_of(op).calls)", ""),
    ("Purity.EFFECTFUL <<or bool(effects_of(op).calls)>>", ""),
    ("function.has_loop = True for function in <<with_effects>>:", "()"),
    ("<<callee is None or callee.body.first_block is None>>", "callee is None"),
    ("elif <<defined>>: table = {}", "False"),
    ("<<table = defined>> elif defined:", "table = defined | table"),
    # Signatures that must stay
    ("<<not is_private(op)>> or op.sym_name.data in self._mentioned", "False"),
    ("<<or op.sym_name.data in self._mentioned>>", ""),
    ("if <<strings and isinstance(attr, StringAttr)>>:", "False"),
    ("elif <<strings and isinstance(attr, OpaqueAttr)>>", "False"),
    ("<<(*_ENTRY_MARKS, *_MEANING_MARKS)>>", "_MEANING_MARKS"),
    ("<<(*_ENTRY_MARKS, *_MEANING_MARKS)>>", "_ENTRY_MARKS"),
    ('<<or any("tf.aliasing_output" in each.data for each in op.arg_attrs or ())>>', ""),
    ("<<uncalled and member.op not in disposable>>", "False"),
    (
        "for port in range(<<graph.ports>>): self._mark(summary.fixed, port, passed if port < graph.arguments",
        "graph.arguments, graph.ports",
    ),
    (
        "for port in range(<<graph.ports>>): self._mark(summary.fixed, port, passed if port < graph.arguments",
        "graph.arguments",
    ),
    # Functions that must not be copied
    ("if <<any(mark in function.op.attributes for mark in _MEANING_MARKS)>>:", "False"),
    ('op.name.startswith(("tf.", "tfl.")) and <<not facts.trait_of(op, SharesState)>>', "False"),
    ('if <<op.get_attr_or_prop("channel_handle") is not None>>:', "False"),
    ("<<(unrelated or site.callee.indivisible)>>", "unrelated"),
    ("<<paths[function] > MAX_PATHS>>", "paths[function] > MAX_PATHS + 1"),
    # What a live node needs
    ("<<self._new() if parent is owner else self._new(self.node[parent])>>", "self._new()"),
    ("if <<parent not in self.function.structures>>:", "False"),
    ("<<op.next_op is None or>> not isinstance(owner, FuncOp)", ""),
    ("<<or not isinstance(owner, FuncOp)>>:", ""),
    ("<<self._uses += zip(slots, zip(steering[sender][split:]), strict=True)>>", "pass"),
    ("<<self.needs[node].append(new := self._new(*needs))>>", "new = self._new(*needs)"),
    ("for steerer, values in <<steering.items()>>:", "[*steering.items()][1:]"),
    ("<<self._uses.append((node, [op.cond]))>>", "pass"),
    ("if <<node < graph.ports>>:", "False"),
    ("elif <<callee.cause[port]>>:", "False"),
    ("if <<op.regions and any(map(is_token, op.result_types))>>:", "False"),
    ("<<self._needed_by(node, Cause(Why.TOKEN, op), *tokens)>>", "pass"),
    (
        "<<Structure(bool(loop), carried, terminators) if all(map(_fits, carried)) else None>>",
        "Structure(bool(loop), carried, terminators)",
    ),
    # Attributes
    ("<<self._needed_by(node, Cause(Why.ATTRIBUTE, op, name), *slots)>>", "pass"),
    ("<<self._hold(op, node, ports, [*op.arguments, *op.results])>>", "pass"),
    ("<<follow(op, inputs, outputs)>> def _copy", "pass"),
    ("if <<entries and len(entries) != len(mask)>>:", "False"),
    ("<<and not _TELLING_NAME.search(name)>>", ""),
    ("return <<not _LIST.search(attr.data)>>", "True"),
    # Staying exportable, and running in LiteRT
    ("<<self._keep_loop_outlined(op, slots, conditions[0])>>", "pass"),
    ("<<self._keep_branch_outlined(op, slots)>>", "pass"),
    ("<<self._shield(shield, slots, Why.GROWS_FROM_EMPTY, op)>>", "pass"),
    (
        "branches = [self.function.callees[call][0] for call in calls] self._shield(<<self._faults.in_branches(op, branches)>>, results, Why.RETURNED_TWICE, op)",
        "Shield()",
    ),
    (
        "if len(callees) > 1: self._shield(<<self._faults.in_branches(op, callees)>>, results, Why.RETURNED_TWICE, op)",
        "Shield()",
    ),
    ("if <<not varying.isdisjoint(sizing)>> or", "sizing"),
    ("for part in value.op.operands) > <<1>>", "0"),
    # Copies
    ("if <<not site.is_free>>:", "False"),
    ("and <<not live[caller][nodes[operands[port]]]>>", "False"),
    ("<<(bytes(live[instance][ports:]), callees)>>", "bytes(live[instance][ports:])"),
    ("in <<taken>>): suffix += 1", "()"),
    ("<<op.attributes = without_signature(op.attributes)>>", "pass"),
    ("<<inputs[1:] if isinstance(op, tf.IfOp) else>> inputs", ""),
    # Code that has nothing to do with a loop
    ("<<(unrelated or site.callee.indivisible)>>", "site.callee.indivisible"),
    ("self._mark(instance, needed, cause) if <<instance is summary.fixed>>:", "False"),
    ("<<is_constant(op) or>> all(value.first_use is None", ""),
    ("<<summary.add_users(doomed, among=set(dead))>>", "pass"),
    ("if <<not version.keeps(result)>>:", "False"),
    ("for source in <<sources[pending.pop()]>>:", "sources[pending.pop()][:0]"),
]
