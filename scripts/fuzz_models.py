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
from xdsl_kernelgen.transforms.reduce_while import ReduceWhilePass

MEMORY_CAP = 2 << 30


def seeds():
    files = [path.read_bytes() for path in sorted(MODELS.rglob("*.tflite"))]
    return [*(data for data in files if len(data) < 20_000), *map(with_feature, FEATURES)]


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
    """Read, print, reduce and write the model, from the module and from its text."""
    try:
        module = read(data)
        text = kg.to_text(module)
        assert written(module) == data
        ReduceWhilePass().run(module)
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
