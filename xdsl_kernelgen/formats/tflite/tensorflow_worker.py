"""Runs TensorFlow's exporter, from MLIR text on standard input to a model on standard output.

This file is started by its path, and imports nothing of the package.
"""

import os
import sys
from importlib.util import find_spec, module_from_spec


def main() -> None:
    spec = find_spec("tensorflow")
    assert spec is not None
    # An empty package in place of `tensorflow/__init__.py`, which takes many seconds.
    sys.modules["tensorflow"] = module_from_spec(spec)
    from tensorflow.python import pywrap_tensorflow  # noqa: F401  # Loads the libraries.

    # isort: split
    from tensorflow.compiler.mlir.lite.python import _pywrap_converter_api as translators

    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)
        text = sys.stdin.buffer.read()
        answer.write(
            translators.MlirToFlatBuffer(text, emit_select_tf_ops=True, emit_custom_ops=True)
        )
    os._exit(0)  # Skips the teardown of TensorFlow's libraries.


if __name__ == "__main__":
    main()
