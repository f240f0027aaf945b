"""The loop that the `native_*.py` fuzzers share. Each of them compares one batch of programs."""

from collections import Counter

BATCH = 25


def run_batches(title, compare, programs, size=BATCH, first_seed=0):
    """Call `compare(seeds)` until it has compared that many programs, and print the totals.

    `compare` asserts what must hold, and returns counts by name. That of "programs" may be less
    than the number of seeds, if a native tool cannot run some of them even before our pass.
    """
    totals, seed = Counter(), first_seed
    while totals["programs"] < programs:
        totals.update(compare(range(seed, seed + size)))
        seed += size
    counts = ", ".join(f"{count} {name}" for name, count in totals.items())
    print(f"{title}: no failure in seeds {first_seed} to {seed - 1}: {counts}", flush=True)
