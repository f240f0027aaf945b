"""The safety conditions of `iree-flow-hoist-unstreamable-ops`, and the edits that disable them."""

TESTS = ["tests/transforms/test_hoist.py", "-k", "refusal or stays_between or brute_force"]

MUTANTS = [
    # Data
    ("<<(*op.operands, *self._captures.of(op))>>", "op.operands"),
    ("<<(*op.operands, *self._captures.of(op))>>", "self._captures.of(op)"),
    ("max(inputs, default=-1)) <<>= i>>:", '>= float("inf")'),
    ("max(inputs, default=-1)) <<>= i>>:", "> i"),
    ("if <<facts.trait_of(ops[-1], IsTerminator)>>:", "False"),
    ("for i in <<unit>> for j in nodes[i].inputs", "unit[:1]"),
    # Effects and traps
    ("if <<op.regions and not facts.trait_of(op, HidesItsRegions)>>:", "False"),
    ("<<node.purity is Purity.PURE and>>", "node.purity is not Purity.EFFECTFUL and"),
    ("<<and not node.streamable>>", ""),
    ("Purity.EFFECTFUL for i in <<unit>>)", "unit[:1]"),
    (
        "phase = max(phase, <<anchored>>) elif not crosses_effects(first): phase = max(phase, effect)",
        "effect",
    ),
    ("elif not crosses_effects(first): <<phase = max(phase, effect)>>", "pass"),
    ("if has_effects: <<effect = phase>>", "pass"),
    ("<<anchored = max(anchored, phase)>> return phases", "anchored = phase"),
    # The fewest streams, and no needless change
    ("if <<_streams(whole) == _streams(earliest)>>", "True"),
    ("if <<_streams(whole) == _streams(earliest)>>", "False"),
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
