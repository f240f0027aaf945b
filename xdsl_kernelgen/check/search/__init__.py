"""Searches for inputs on which two modules behave differently in the executor.

A *trial* runs both modules on the same inputs. Start reading at `function_search`, which chooses
the trials for a function. `trial` runs one of them, and `compare` looks for a difference.
"""
