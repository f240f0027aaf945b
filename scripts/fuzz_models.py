"""Damages `.tflite` models at random, and requires a result or a `KernelgenError` for each.

python -m scripts.fuzz_models [COUNT [SEED]]
"""

import random
import resource
import sys
import time
from collections import Counter

import xdsl_kernelgen as kg
from tests.formats.features import FEATURES, with_feature
from tests.formats.models import MODELS, from_text, read, written
from tests.generators import cnns
from tests.transforms.native_cnns import shrunk
from xdsl_kernelgen.transforms.plan_arena import PlanArenaPass
from xdsl_kernelgen.transforms.reduce_while import ReduceWhilePass
from xdsl_kernelgen.transforms.split_layers import SplitLayersPass

MEMORY_CAP = 2 << 30


def seeds():
    files = [path.read_bytes() for path in sorted(MODELS.rglob("*.tflite"))]
    networks = [cnns.model(seed) for seed in range(30)]
    networks += [shrunk(data)[0] for data in networks[:5]]  # These have plans.
    small = [data for data in files + networks if len(data) < 20_000]
    return [*small, *map(with_feature, FEATURES)]


def damaged(data, generator):
    data = bytearray(data)
    for _ in range(generator.choice((1, 1, 2, 4))):
        place = generator.randrange(len(data) - 4)
        match generator.randrange(3):
            case 0:
                data[place] = generator.randrange(256)
            case 1:
                data[place & ~3] = generator.randrange(24)
            case 2:
                word = generator.choice((0, 1, 2**31 - 1, 2**31, 2**32 - 1, 2**16))
                data[place & ~3 : (place & ~3) + 4] = word.to_bytes(4, "little")
    return bytes(data[: generator.randrange(len(data))] if generator.random() < 0.03 else data)


def exercise(data):
    """Read and print the model, run its passes and write it, from the module and from its text."""
    try:
        module = read(data)
        text = kg.to_text(module)
        assert written(module) == data
        for each in ReduceWhilePass(), SplitLayersPass(), PlanArenaPass():
            each.run(module)
        result = written(module)
    except kg.KernelgenError as error:
        if len(str(error).splitlines()) > 3:
            raise
        return "refused"
    read(result)
    kg.parse(text)
    try:
        from_text(text)
    except kg.KernelgenError as error:
        if "cannot write" not in error.message:
            raise
    return "written"


def main(count=20_000, seed=0):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    models, outcomes, slowest = seeds(), Counter(), 0
    for number in range(seed, seed + count):
        generator, start = random.Random(number), time.process_time()
        try:
            outcomes[exercise(damaged(generator.choice(models), generator))] += 1
        except Exception as error:
            outcomes["failed"] += 1
            print(f"seed {number}: {type(error).__name__}: {error}"[:300], flush=True)
        slowest = max(slowest, time.process_time() - start)
    print(f"{dict(outcomes)}; the slowest took {slowest:.2f} s")
    return int("failed" in outcomes)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
