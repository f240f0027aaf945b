"""The conditions that keep the passes away from invalid code, and the edits that disable them."""

TESTS = ["tests/transforms/test_invalid_code.py"]

MUTANTS = [
    ("[] if <<report.is_input_valid>> else faults(module)", "True"),
    ("_Verifier(refuse).verify_op(root, 0) return <<not accepted>>", "True"),
    ("if <<is_isolated and not op.operands and not op.results>>:", "False"),
    ('{"symbols": ArrayAttr(<<named>>)}', "[]"),
    ("<<hidden.update(dict.fromkeys(walk(unit), fault))>>", "pass"),
    ("module.regions = module.regions, <<()>> module.add_region", "module.regions"),
]
