"""Rows for MLIR's own dialects: the syntax, checks and effects that xDSL lacks or gets wrong."""
