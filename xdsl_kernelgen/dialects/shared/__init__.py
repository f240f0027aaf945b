"""The syntax and the checks that a family of dialects shares: XLA's, IREE's or TensorFlow's."""
