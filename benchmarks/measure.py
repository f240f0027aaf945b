"""Whole-process CPU time and peak memory, and Markdown tables of them."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from statistics import mean
from typing import NamedTuple

# A child starts with its parent's peak memory, so a small process launches it and does the counting.
_LAUNCHER = """
import os, sys
pid = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ)
_, status, usage = os.wait4(pid, 0)
open(sys.argv[1], "w").write(f"{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str = ""


def once(command: list) -> Cost:
    with tempfile.NamedTemporaryFile("r") as figures:
        launcher = [sys.executable, "-IS", "-c", _LAUNCHER, figures.name]
        done = subprocess.run([*launcher, *map(os.fspath, command)], capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stderr[-2000:]}")
        seconds, kilobytes = map(float, figures.read().split())
    return Cost(seconds, kilobytes * 1024 / 1e6, done.stdout + done.stderr)


def side_by_side(commands: list[list], runs: int) -> list[Cost]:
    """The cheapest of `runs` runs of each command. They take turns, so noise hits all alike."""
    rounds = [[once(command) for command in commands] for _ in range(runs)]
    return [min(costs) for costs in zip(*rounds, strict=True)]


def on_one_core(long: list, short: list[list]) -> list[Cost]:
    """The cost of `long`, and the mean cost of each of `short`, which take turns meanwhile.

    A shared machine's speed changes within seconds. The cheapest of several short runs catches a
    fast spell, and a long run cannot. Runs that share a core meet the same spells.
    """
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        with ThreadPoolExecutor() as pool:
            running, rounds = pool.submit(once, long), []
            while not (rounds and running.done()):
                rounds.append([once(command) for command in short])
    finally:
        os.sched_setaffinity(0, cores)
    means = (
        Cost(mean(cost.seconds for cost in costs), costs[0].megabytes)
        for costs in zip(*rounds, strict=True)
    )
    return [running.result(), *means]


def print_table(header: list[str], rows) -> None:
    print(f"| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
