"""Finding the test data and the native tools, and running the installed commands."""

import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from xdsl_kernelgen.formats.mlir.writer import write_chunks

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests/data"
BIN = Path(sys.executable).parent


def _folder(variable):
    return Path(os.environ[variable]) if os.environ.get(variable) else None


SHARED = _folder("KERNELGEN_SHARED")
NATIVE = _folder("KERNELGEN_NATIVE")


def _parameters(folder, pattern, exclude):
    paths = [p for p in sorted(folder.glob(pattern)) if not any(x in p.name for x in exclude)]
    assert paths, f"nothing matches {pattern} in {folder}"
    return [pytest.param(path, id=f"{path.parent.name}/{path.name}") for path in paths]


def data_path(relative):
    """A path in `tests/data`."""
    return DATA / relative


def data_files(pattern, *, exclude=()):
    """Parameters for the files of `tests/data` that match, less those named with an `exclude`."""
    return _parameters(DATA, pattern, exclude)


def lit_cases(pattern):
    """The text of each case in the lit tests that match, by its file's stem and its number."""
    return {
        f"{path.stem}-{number}": case
        for path in sorted((ROOT / "tests/filecheck").glob(pattern))
        for number, case in enumerate(path.read_text().split("// -----\n"))
    }


def shared(relative):
    """A path in the folder of other projects' files; skips the test without it."""
    if SHARED is None:
        pytest.skip("KERNELGEN_SHARED is not set")
    return SHARED / relative


def shared_files(pattern, *, exclude=()):
    """Parameters for the files of other projects that match, or one skip without their folder."""
    if SHARED is None:
        return [pytest.param(None, marks=pytest.mark.skip(reason="KERNELGEN_SHARED is not set"))]
    return _parameters(SHARED, pattern, exclude)


def native(environment, program="python"):
    """A program of the `tf`, `litert`, `iree` or `micro` environment; skips the test without it."""
    if NATIVE is None:
        pytest.skip("KERNELGEN_NATIVE is not set")
    return NATIVE / environment / "bin" / program


def llvm(program):
    """`mlir-opt`, `mlir-runner` or `FileCheck` of LLVM 22; skips the test without the tools."""
    if NATIVE is None:
        pytest.skip("KERNELGEN_NATIVE is not set")
    path = shutil.which(f"{program}-22")
    assert path, f"{program}-22 is not installed"
    return Path(path)


def custom_text(module):
    """Its text with MLIR's custom forms, whichever form the input had."""
    return "".join(write_chunks(module, custom=True))


def run(program, *args, stdin=None, status=0, **options):
    """Run a program, by path or installed beside this Python, and assert its exit status."""
    text = not isinstance(stdin, bytes)
    options.setdefault("timeout", 900)  # Native tools can hang.
    command = [str(BIN / program), *map(str, args)]
    done = subprocess.run(
        command, input="" if stdin is None else stdin, capture_output=True, text=text, **options
    )
    assert status is None or done.returncode == status, f"{command}\n{done.stderr[-3000:]}"
    return done


LOWERING = """-convert-bufferization-to-memref -convert-linalg-to-loops -expand-strided-metadata
    -lower-vector-mask -convert-vector-to-scf -lower-affine -convert-scf-to-cf
    -convert-vector-to-llvm""".split()
"""The passes of mlir-opt that lower a buffer program, up to the conversion of its memrefs."""
_ASYNC_LOWERING = "-async-to-async-runtime -async-runtime-ref-counting -convert-async-to-llvm"


def bufferizing_flags(text):
    return ["-one-shot-bufferize=bufferize-function-boundaries"] if "tensor<" in text else []


def run_natively(text, result="i32", prefix=(), status=0):
    """Lower a buffer program with mlir-opt-22, run its @main, and return the finished process."""
    passes = bufferizing_flags(text)
    names = ["runner_utils", "c_runner_utils"]
    flags = ["-e", "main", f"-entry-point-result={result}"]
    if "async." in text:
        passes += _ASYNC_LOWERING.split()
        names.append("async_runtime")
        flags.append("-O0")  # Which lowers the coroutines.
    passes += [*LOWERING, "-convert-to-llvm", "-reconcile-unrealized-casts"]
    lowered = run(llvm("mlir-opt"), *passes, stdin=text).stdout
    runner = llvm("mlir-runner")
    lib = runner.resolve().parent.parent / "lib"
    libs = ",".join(f"{lib}/libmlir_{name}.so.22.1" for name in names)
    command = [*prefix, runner, *flags]
    quick = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}
    return run(*command, f"-shared-libs={libs}", stdin=lowered, status=status, env=quick)


_IREE = """
import pickle, sys
import numpy as np
from iree import compiler, runtime
text, calls = pickle.load(sys.stdin.buffer)
# With hoisting, the compiler gives up on some chains of constants.
flags = ["--iree-llvmcpu-target-cpu=generic", "--iree-opt-const-expr-hoisting=false"]
binary = compiler.compile_str(text, target_backends=["llvm-cpu"], extra_args=flags)
module = runtime.load_vm_flatbuffer(binary, driver="local-sync")
found = [module[name](*(np.array(each, type) for each, type in inputs)) for name, inputs in calls]
found = [each if isinstance(each, (list, tuple)) else [each] for each in found]
pickle.dump([[np.asarray(value).tolist() for value in each] for each in found], sys.stdout.buffer)
"""


def run_in_iree(text, calls):
    """The results of each `(function, arrays)`, as lists."""
    plain = [(name, [(a.tolist(), a.dtype.name) for a in arrays]) for name, arrays in calls]
    return pickle.loads(run(native("iree"), "-c", _IREE, stdin=pickle.dumps((text, plain))).stdout)


def in_micro(*jobs):
    """The result of each job, which is a function of `benchmarks/micro_runner.py` and its arguments."""
    runner = ROOT / "benchmarks/micro_runner.py"
    return pickle.loads(run(native("micro"), "-I", runner, stdin=pickle.dumps(jobs)).stdout)
