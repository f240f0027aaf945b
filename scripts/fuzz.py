"""Run the passes on generated programs: python -m scripts.fuzz [--programs N] [GENERATOR...]"""

import argparse
from importlib import import_module

from hypothesis import HealthCheck, given, seed, settings

from tests.generators import GENERATORS
from tests.properties import Checked, check_properties


def fuzz(name: str, programs: int, last_seed: int) -> None:
    generator = import_module(f"tests.generators.{name}")
    checked: dict[int, Checked] = {}

    def check(text: str) -> None:
        if hash(text) not in checked:
            checked[hash(text)] = check_properties(generator.PASS, text)

    while len(checked) < programs:  # Only distinct programs count.
        options = settings(
            max_examples=min(max(programs - len(checked), 20), 1000),
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        last_seed += 1
        seed(last_seed)(options(given(generator.programs())(check)))()
    changed = [each for each in checked.values() if each.is_changed]
    proved = sum(each.is_proved for each in changed)
    print(
        f"{name}: {len(checked)} programs, no failure, {len(changed) / len(checked):.1%} changed, "
        f"{proved / max(len(changed), 1):.1%} of those proved"
    )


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
