"""Run the passes on generated programs: python -m scripts.fuzz [--programs N] [GENERATOR...]"""

import argparse
from importlib import import_module

from hypothesis import HealthCheck, given, seed, settings

from tests.generators import GENERATORS
from tests.properties import check_properties


def fuzz(name: str, programs: int, last_seed: int) -> None:
    generator = import_module(f"tests.generators.{name}")
    changed: dict[int, bool] = {}

    def check(text: str) -> None:
        if hash(text) not in changed:
            changed[hash(text)] = check_properties(generator.PASS, text)

    while len(changed) < programs:  # Only distinct programs count.
        options = settings(
            max_examples=min(max(programs - len(changed), 20), 1000),
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        last_seed += 1
        seed(last_seed)(options(given(generator.programs())(check)))()
    share = sum(changed.values()) / len(changed)
    print(f"{name}: {len(changed)} programs, no failure, {share:.1%} changed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generators", nargs="*", help=f"of {', '.join(GENERATORS)}; default: all")
    parser.add_argument("--programs", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for name in args.generators or GENERATORS:
        fuzz(name, args.programs, args.seed)


if __name__ == "__main__":
    main()
