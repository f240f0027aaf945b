"""Runs one program, with checked memory and poison. What each op does is in `kernels`."""
