"""Searches for inputs on which two modules behave differently in the executor.

A *trial* runs both modules on the same inputs. Start reading at `module_search`, which picks the
entry functions. `function_search` chooses the trials for each, and `trial` runs one of them.
"""
