"""The ops that no pass inspects, as rows from which their classes are made on first use."""
