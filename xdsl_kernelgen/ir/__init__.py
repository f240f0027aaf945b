"""What xDSL's IR lacks: positions, exact constants, layouts, and edits in linear time."""
