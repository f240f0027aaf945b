"""What `reduce-while` does for the loops that JAX prints, when IREE runs them.

    python -m benchmarks.jax_loops

It needs the environments of `make native`.
"""

import pickle

import xdsl_kernelgen as kg
from benchmarks.measure import print_table
from tests.support import DATA, native, run
from xdsl_kernelgen.transforms.reduce_while import ReduceAnyWhilePass

PROGRAMS = sorted(DATA.glob("cases/loop_values/jax_*.mlir"))

_TIMED = """
import pickle, sys, time
import numpy as np
from iree import compiler, runtime
texts, shapes = pickle.load(sys.stdin.buffer)
# With hoisting, the compiler crashes on jax_odeint as JAX prints it.
flags = ["--iree-llvmcpu-target-cpu=host", "--iree-opt-const-expr-hoisting=false"]
random = np.random.default_rng(0)
inputs = [random.normal(0, 0.3, shape).astype("f4") for shape in shapes]
binaries = [compiler.compile_str(t, target_backends=["llvm-cpu"], extra_args=flags) for t in texts]
mains = [runtime.load_vm_flatbuffer(each, driver="local-sync")["main"] for each in binaries]
assert np.array_equal(*(np.asarray(main(*inputs)) for main in mains))
best = [float("inf")] * len(mains)
for _ in range(200):
    for index, main in enumerate(mains):
        start = time.thread_time()
        main(*inputs)
        best[index] = min(best[index], time.thread_time() - start)
pickle.dump(best, sys.stdout.buffer)
"""


def loop_sizes(module):
    return ", ".join(str(len(op.results)) for op in module.walk() if op.name == "stablehlo.while")


def row(path):
    before, after = kg.read(path), kg.read(path)
    ReduceAnyWhilePass().run(after)
    (main,) = (op for op in before.ops if op.sym_name.data == "main")
    shapes = [each.get_shape() for each in main.function_type.inputs]
    request = pickle.dumps(([kg.to_text(before), kg.to_text(after)], shapes))
    old, new = pickle.loads(run(native("iree"), "-c", _TIMED, stdin=request).stdout)
    times = f"{old * 1e6:.0f}", f"{new * 1e6:.0f}", f"{old / new:.2f}"
    return f"`{path.stem}`", f"{loop_sizes(before)} → {loop_sizes(after)}", *times


def main():
    print_table(["Program", "Loop values", "µs before", "µs after", "Speed-up"], map(row, PROGRAMS))


if __name__ == "__main__":
    main()
