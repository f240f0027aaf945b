"""The safety conditions of `tf-device-constant-sinking`, each with the edit that disables it."""

TESTS = ["tests/transforms/test_constant_sinking.py"]

MUTANTS = [
    # What may be copied
    ("<<not trait_of(op, ConstantLike) or>> op.operands", ""),
    (
        "not <<trait_of(op, ConstantLike)>> or op.operands",
        "(trait_of(op, ConstantLike) or op.has_trait(ConstantLike))",
    ),
    ("not trait_of(op, ConstantLike) <<or op.operands>> or op.regions", ""),
    ("not trait_of(op, ConstantLike) or op.operands <<or op.regions>>", ""),
    ("<<len(op.results) == 1 and>> not is_buffer(op.results[0])", ""),
    ("len(op.results) == 1 <<and not is_buffer(op.results[0])>>", ""),
    ("if <<not isinstance(constant, tf.ConstOp) and not self.constant_like>>:", "False"),
    ('value = constant.get_attr_or_prop("value") if <<value is None>>:', "False"),
    ("constant.results[0].type) if <<count is None>>:", "False"),
    ("if <<count > self.max_elements>>:", "False"),
    ("if <<count > self.max_elements>>:", "count >= self.max_elements"),
    (
        "if self.max_elements is not None and <<self.max_elements < 0>>: raise KernelgenError(",
        "False",
    ),
    # Where it goes
    ("<<id(op) not in inside and>> is_constant(op)", ""),
    ("if <<cluster is _cluster_around(constant)>>:", "False"),
    ("if <<self.launch or isinstance(cluster, ClusterOp)>>:", "True"),
    ("if <<self.filter is None or self.filter(cluster, value)>>:", "True"),
    ("cluster = <<_cluster_around(cluster)>>", "None"),
    (
        "self._ranks.setdefault(op, <<len(self._ranks)>>) return self._ranks[constant]",
        "-len(self._ranks)",
    ),
    ("InsertPoint<<.at_start(cluster.body.block)>>", ".before(cluster.body.block.last_op)"),
    # The original
    ("if <<constant.results[0].first_use is None>>: rewriter.erase(", "True"),
]
