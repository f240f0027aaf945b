"""MLIR text: an exact, quick reader, a verifier and a writer."""
