"""The safety conditions of `iree-flow-hoist-unstreamable-ops`, and the edits that disable them."""

TESTS = ["tests/transforms/test_hoist.py", "-k", "refusal or stays_between or brute_force"]

MUTANTS = [
    # Data
    ("<<(*op.operands, *self._captures.of(op))>>", "op.operands"),
    ("<<(*op.operands, *self._captures.of(op))>>", "self._captures.of(op)"),
    ("if <<below and op.parent>>:", "False"),
    (
        "for source in sources if <<source not in self._nodes>>}",
        "source not in self._nodes and source is not op",
    ),
    ("if <<facts.trait_of(ops[-1], IsTerminator)>> else ops", "False"),
    ("for node in <<group>> for each in node.inputs", "group[:1]"),
    # Effects and traps
    ("if <<op.regions and not trait_of(op, HidesItsRegions)>>:", "False"),
    ("group[0].purity <<is Purity.PURE>> and not streamable", "is not Purity.EFFECTFUL"),
    ("Purity.PURE <<and not streamable>>", ""),
    ("Purity.EFFECTFUL for node in <<group>>)", "group[:1]"),
    (
        "phase = max(phase, <<barrier>>) elif not crosses_effects: phase = max(phase, last_effect)",
        "last_effect",
    ),
    ("elif not crosses_effects: <<phase = max(phase, last_effect)>>", "pass"),
    ("if has_effects: <<last_effect = phase>>", "pass"),
    ("<<barrier = max(barrier, phase)>> return phases", "barrier = phase"),
    ("if <<caller not in found>>: found[caller] = found[function]", "False"),
    # The fewest streams, and no needless change
    ("if <<_stream_count(whole) == _stream_count(split)>>", "True"),
    ("if <<_stream_count(whole) == _stream_count(split)>>", "False"),
    # What IREE's ops do
    ('STATEFUL if <<op.get_attr_or_prop("is_immutable") is None>> else MAY_TRAP', "False"),
    ('STATEFUL if op.get_attr_or_prop("is_immutable") is None else <<MAY_TRAP>>', "PURE"),
    ('"assume.int": Row(<<MAY_TRAP>>', "PURE"),
    ('"global.store": Row(<<STATEFUL>>', "MAY_TRAP"),
    ('"optimization_barrier": Row(<<STATEFUL>>', "MAY_TRAP"),
    ('"tensor.import": Row(<<MAY_TRAP>>', "PURE"),
    ('"tensor.alias": Row(<<STATEFUL>>', "MAY_TRAP"),
    ('"tensor.barrier": Row(<<STATEFUL>>', "MAY_TRAP"),
    ('"fence.await": Row(<<STATEFUL>>', "MAY_TRAP"),
]
