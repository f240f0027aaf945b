"""The executor against mlir-runner and mlir-opt."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from tests.check.running import check, module, outcome, printed
from tests.support import data_files, llvm, run, run_natively
from xdsl_kernelgen.check.kernels import arith
from xdsl_kernelgen.check.kernels.linalg_maps import CONTRACTIONS, WINDOWS

PROGRAMS = [
    pytest.param(p, id=p.stem) for p in sorted(Path(__file__).parent.glob("programs/*.mlir"))
]


def prints_line(text):
    """What mlir-runner prints for a program, as its first line records it."""
    return [float(word) for word in re.match(r"// PRINTS: (.*)", text)[1].split()]


def printed_natively(text):
    if "tensor<" in text:
        text = re.sub(r"(to_tensor %\w+)", r"\1 restrict", text)
        bufferize = "-one-shot-bufferize=bufferize-function-boundaries"
        text = run(llvm("mlir-opt"), bufferize, stdin=text).stdout
    if "math." in text:
        text = run(
            llvm("mlir-opt"), "-convert-math-to-funcs", "-convert-math-to-libm", stdin=text
        ).stdout
    text = run(llvm("mlir-opt"), "-arith-expand=include-bf16", "-memref-expand", stdin=text).stdout
    return run_natively(text, result="void").stdout.split()


@pytest.mark.parametrize("path", PROGRAMS)
def test_executor_prints_the_recorded_numbers(path):
    assert printed(path.read_text()) == prints_line(path.read_text())


@pytest.mark.native
@pytest.mark.parametrize("path", PROGRAMS)
def test_runner_prints_the_recorded_numbers(path):
    assert list(map(float, printed_natively(path.read_text()))) == prints_line(path.read_text())


@pytest.mark.native
@pytest.mark.parametrize("path", data_files("cases/copy_cleanup/*.mlir", exclude=["ir.wrong"]))
def test_cases_return_what_the_runner_returns(path):
    text = path.read_text()
    done = outcome(text)
    if done.error is not None:
        assert ".wrong" in path.name, str(done.error)
        assert re.search("after it was freed|not on the heap|double free", str(done.error))
    else:
        assert int(done.results[0]) == int(run_natively(text).stdout)


def with_main(text, rng, flag):
    """Add a @main that calls @f on random data, and prints the bits of all it can then see."""
    function = next(op for op in module(text).ops if op.name == "func.func")
    inputs, outputs = (
        list(map(str, side))
        for side in (function.function_type.inputs, function.function_type.outputs)
    )
    top, body, shown = [], [], []
    for i, type_ in enumerate(inputs):
        if type_ == "i1":
            body.append(f"%a{i} = arith.constant {flag}")
            continue
        shape = [6 if size == "?" else int(size) for size in re.findall(r"(\d+|\?)x", type_)]
        static = "x".join(map(str, shape)) + "xf32"
        data = f'dense<"0x{rng.uniform(-2, 2, shape).astype("<f4").tobytes().hex()}">'
        if type_.startswith("tensor"):
            body.append(f"%g{i} = arith.constant {data} : tensor<{static}>")
            body.append(f"%a{i} = tensor.cast %g{i} : tensor<{static}> to {type_}")
        else:
            top.append(f'memref.global "private" @in{i} : memref<{static}> = {data}')
            body.append(f"%g{i} = memref.get_global @in{i} : memref<{static}>")
            body.append(f"%a{i} = memref.cast %g{i} : memref<{static}> to {type_}")
            shown.append((f"%a{i}", type_))
    names = [f"%r{i}" for i in range(len(outputs))]
    arguments = ", ".join(f"%a{i}" for i in range(len(inputs)))
    call = f"func.call @f({arguments}) : ({', '.join(inputs)}) -> ({', '.join(outputs)})"
    body.append(f"{', '.join(names)} = {call}" if names else call)
    for n, (value, type_) in enumerate([*shown, *zip(names, outputs, strict=True)]):
        axes = range(len(re.findall(r"(\d+|\?)x", type_)))
        kind = type_[:6]
        for axis in axes:
            body.append(f"%n{n}_{axis} = {kind}.dim {value}, %c{axis} : {type_}")
            body.append(f"scf.for %i{axis} = %c0 to %n{n}_{axis} step %c1 {{")
        load = "memref.load" if kind == "memref" else "tensor.extract"
        body.append(f"%x = {load} {value}[{', '.join(f'%i{axis}' for axis in axes)}] : {type_}")
        body.append(
            "%bits = arith.bitcast %x : f32 to i32\nvector.print %bits : i32" + "}" * len(axes)
        )
    main = [
        "func.func @main() {",
        "%c0 = arith.constant 0 : index",
        "%c1 = arith.constant 1 : index",
        *body,
        "return }",
    ]
    return text.replace("module {", "\n".join(["module {", *top, *main]), 1)


@pytest.mark.native
@pytest.mark.parametrize("path", data_files("corpus/memref/*_*.mlir", exclude=["generic", ".loc"]))
def test_corpus_gives_the_runners_bits(path):
    text = path.read_text()
    for flag in ("true", "false") if ": i1" in text.partition("{\n    ")[0] else ("true",):
        program = with_main(text, np.random.default_rng(0), flag)
        expected = list(map(int, printed_natively(program)))
        assert expected
        assert printed(program) == expected


@pytest.mark.native
@pytest.mark.parametrize("path", data_files("corpus/memref/neginf.mlir"))
def test_printed_buffer_is_the_runners(path):
    (event,) = outcome(path.read_text()).machine.trace
    shown = run_natively(path.read_text(), result="void").stdout.splitlines()[-1]
    assert event.values["operand 0"].defined().item() == float(shown.strip("[] "))


def table_program(cases):
    """Print the bits of each `(expression, result type, operand type, operands)`."""
    lines = []
    for n, (expression, result, source, operands) in enumerate(cases):
        names = [f"%v{n}_{i}" for i in range(len(operands))]
        lines += [
            f"{name} = arith.constant {value} : {source}"
            for name, value in zip(names, operands, strict=True)
        ]
        lines.append(f"%r{n} = {expression.format(', '.join(names))}")
        if result[0] != "i":
            lines.append(
                f"%w{n} = arith.extf %r{n} : {result} to f64"
                if result != "f64"
                else f"%w{n} = arith.bitcast %r{n} : f64 to f64"
            )
            lines.append(f"%p{n} = arith.bitcast %w{n} : f64 to i64")
        else:
            lines.append(
                f"%p{n} = arith.{'bitcast' if result == 'i64' else 'extsi'} %r{n} : {result} to i64"
            )
        lines.append(f"vector.print %p{n} : i64")
    return "func.func @main() {\n" + "\n".join(lines) + "\nreturn }"


@pytest.mark.native
@pytest.mark.parametrize("bits", [1, 4, 8, 32, 64])
def test_integer_arithmetic(bits):
    t, top = f"i{bits}", 2 ** (bits - 1)
    values = [0, -1] if bits == 1 else [0, 3, -1, -6, top - 1, -top]
    cases = []
    for a, b in product(values, repeat=2):
        names = "addi subi muli andi ori xori maxsi minsi maxui minui".split()
        names += "divui remui ceildivui".split() if b else []
        names += "divsi remsi floordivsi ceildivsi".split() if b and (a, b) != (-top, -1) else []
        names += "shli shrsi shrui".split() if 0 <= b < bits else []
        cases += [(f"arith.{name} {{}} : {t}", t, t, (a, b)) for name in names]
        for predicate in "eq ne slt sle sgt sge ult ule ugt uge".split():
            cases.append((f"arith.cmpi {predicate}, {{}} : {t}", "i1", t, (a, b)))
    for a in values:
        cases += [
            (f"math.{name} {{}} : {t}", t, t, (a,)) for name in "absi ctpop ctlz cttz".split()
        ]
        cases += [
            (f"arith.{name} {{}} : {t} to f32", "f32", t, (a,)) for name in ("sitofp", "uitofp")
        ]
        if bits < 64:
            cases += [
                (f"arith.{name} {{}} : {t} to i64", "i64", t, (a,)) for name in ("extsi", "extui")
            ]
        if bits > 1:
            cases.append((f"arith.trunci {{}} : {t} to i1", "i1", t, (a,)))
    text = table_program(cases)
    expected = map(int, printed_natively(text))
    assert [case for case, a, b in zip(cases, printed(text), expected, strict=True) if a != b] == []


@pytest.mark.native
def test_float_arithmetic():
    values = ["0.0", "0.3", "-2.5", "1.5", "0x7F800000", "0x7FC00000"]
    binary = "arith.addf arith.subf arith.mulf arith.divf arith.remf arith.maximumf arith.minimumf arith.maxnumf arith.minnumf math.powf math.atan2 math.copysign".split()
    others = [
        *binary,
        "math.fma",
        "math.fpowi",
        "math.rsqrt",
        "math.isnan",
        "math.isinf",
        "math.isfinite",
    ]
    unary = [name for name in arith.PLAIN if name.startswith("math.") and name not in others]
    cases = [(f"{name} {{}} : f32", "f32", "f32", (a,)) for name in unary for a in values]
    for pair in product(values, repeat=2):
        cases += [(f"{name} {{}} : f32", "f32", "f32", pair) for name in binary]
        for (
            predicate
        ) in "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split():
            cases.append((f"arith.cmpf {predicate}, {{}} : f32", "i1", "f32", pair))
    # MLIR folds this one to NaN, where the C library gives 0.
    cases.remove(("math.atan2 {} : f32", "f32", "f32", ("0.0", "0.0")))
    for a in values[:4]:
        cases.append(("arith.fptosi {} : f32 to i8", "i8", "f32", (a,)))
        cases += [(f"arith.truncf {{}} : f32 to {t}", t, "f32", (a,)) for t in ("f16", "bf16")]
    text = table_program(cases)
    for case, *both in zip(cases, printed(text), map(int, printed_natively(text)), strict=True):
        if case[1][0] == "i":
            assert both[0] == both[1], case
        else:
            ours, theirs = np.array(both).view(np.float64)
            assert ours == pytest.approx(theirs, rel=3e-7, nan_ok=True), case


def named_op(name):
    """A function around a named contraction or convolution, with different sizes for most loops."""
    attributes = ""
    if name in CONTRACTIONS:
        size = dict(zip("bmnkMNK", (2, 3, 4, 5, 3, 2, 4), strict=True))
        shapes = [[size[letter] for letter in operand] for operand in CONTRACTIONS[name].split(" ")]
    else:
        layouts = re.findall(r"_([a-z]+)", re.sub(r"^depthwise_|_q$|_(max|min|sum).*", "", name))
        rank = int(re.search(r"(\d)d", name)[1]) if "conv" in name else len(layouts[0]) - 2
        image = layouts[0] if layouts else "dhw"[-rank:]
        window = layouts[1] if len(layouts) > 1 else re.sub("[nc]", "", image)
        out = image.replace("c", "f") if name.startswith("conv") else image + "m" * ("m" in window)
        channels = {"n": 2, "c": 3, "f": 4, "g": 2, "m": 5}
        shapes = [
            [channels.get(letter, size) for letter in layout]
            for layout, size in ((image, 8), (window, 2), (out, 3))
        ]
        if layouts:
            attributes = f"{{strides = dense<2> : tensor<{rank}xi64>, dilations = dense<3> : tensor<{rank}xi64>}}"
    is_quantized = name.endswith("_q") or "quantized" in name
    element = "i32" if is_quantized or "unsigned" in name else "f32"
    a, b, c = (f"memref<{''.join(f'{size}x' for size in shape)}{element}>" for shape in shapes)
    ins = f"%a, %b, %z, %z : {a}, {b}, i32, i32" if is_quantized else f"%a, %b : {a}, {b}"
    return f"""func.func @f(%a: {a}, %b: {b}, %c: {c}, %z: i32) {{
      linalg.{name} {attributes} ins({ins}) outs(%c : {c})
      return
    }}"""


@pytest.mark.native
@pytest.mark.parametrize("name", [*CONTRACTIONS, *WINDOWS])
def test_named_linalg_ops_match_their_generic_forms(name):
    options = ("-mlir-print-op-generic", "-mlir-print-local-scope")
    named = run(llvm("mlir-opt"), *options, stdin=named_op(name)).stdout
    named = re.sub(r"\{linalg.memoized_indexing_maps = [^}]*\}", "", named)
    generic = run(llvm("mlir-opt"), "-linalg-generalize-named-ops", stdin=named_op(name)).stdout
    assert "linalg.generic" in generic
    verdict = check(named, generic, trials=1)
    assert verdict.status == "same", str(verdict)
