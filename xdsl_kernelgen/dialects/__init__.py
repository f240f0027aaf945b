"""A module or a package for each of our dialects."""
