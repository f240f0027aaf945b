"""The traits that xDSL lacks. `dialects.traits` has those that are public."""
