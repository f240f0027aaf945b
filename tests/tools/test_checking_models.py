"""Two models get their verdict from LiteRT's interpreter."""

import numpy as np
import pytest

import xdsl_kernelgen as kg
from tests.formats.features import quantized
from tests.formats.models import (
    MODELS,
    SMALL,
    Code,
    Graph,
    Kind,
    dump,
    load,
    read,
    reduced,
    schema,
)
from tests.support import run
from xdsl_kernelgen.check import check_equivalence

pytestmark = pytest.mark.slow


def verdict(before, after, **options):
    return check_equivalence(read(before), read(after), **options)


def binary(code, options, **fields):
    main = Graph()
    main.operator(
        code, [main.input(**fields), main.input(**fields)], [main.output(**fields)], options
    )
    return main.dump()


@pytest.mark.parametrize("name", ["stateful", "two_signatures"])
def test_a_reduced_model_is_the_same(name):
    data = (MODELS / f"{name}.tflite").read_bytes()
    found = verdict(data, reduced(data))
    assert found.status == "same"
    assert "in LiteRT" in str(found)


def test_quantized_arithmetic_is_run():
    fields = {"type": Kind.INT8, "quantization": quantized([0.5], [3])}
    plain = binary(Code.ADD, schema.AddOptionsT(), **fields)
    clamped = binary(Code.ADD, schema.AddOptionsT(schema.ActivationFunctionType.RELU), **fields)
    found = verdict(plain, clamped)
    assert found.status == "different"
    assert "and 3 in AFTER" in str(found)


def test_a_fault_that_shows_only_in_the_second_call():
    model = load(data := (MODELS / "cases" / "rnn.tflite").read_bytes())
    graph = model.subgraphs[0]
    recurrent = model.buffers[graph.tensors[graph.operators[0].inputs[2]].buffer]
    recurrent.data = np.zeros_like(recurrent.data)
    found = verdict(data, dump(model))
    assert found.status == "different"
    assert "call 2 of" in str(found)


def test_every_signature_is_called():
    model = load(data := (MODELS / "two_signatures.tflite").read_bytes())
    graph = model.subgraphs[model.signatureDefs[1].subgraphIndex]
    (port,) = model.signatureDefs[1].outputs
    graph.outputs = [graph.inputs[0]]
    port.tensorIndex = int(graph.inputs[0])
    assert "different: call 1 of the signature 'right'" in str(verdict(data, dump(model)))
    assert verdict(data, dump(model), entry="left").status == "same"
    model.signatureDefs.pop()
    assert "'right': AFTER does not have it" in str(verdict(data, dump(model)))


def test_given_inputs_are_used():
    low, high = (binary(code, None) for code in (Code.MINIMUM, Code.MAXIMUM))
    ones = np.ones(4)
    assert verdict(low, high, inputs={"arg0": ones, "arr_1": ones}, trials=2).status == "same"
    assert verdict(low, high, inputs={"arg0": ones}, trials=2).status == "different"
    with pytest.raises(kg.KernelgenError, match="'x' names no argument"):
        verdict(low, high, inputs={"x": ones})
    with pytest.raises(kg.KernelgenError, match=r"argument 0 .* has the shape \[3\]"):
        verdict(low, high, inputs={"arg0": np.ones(3)})


def endless():
    main = Graph()
    cond, body = Graph(main.model), Graph(main.model)
    cond.input()
    cond.operator(
        Code.LOGICAL_NOT, [cond.tensor((), Kind.BOOL, b"\0")], [cond.output((), Kind.BOOL)]
    )
    body.operator(Code.NEG, [body.input()], [body.output()])
    options = schema.WhileOptionsT(cond.number, body.number)
    main.operator(Code.WHILE, [main.input()], [main.output()], options)
    return main.dump()


def negation():
    main = Graph()
    main.operator(Code.NEG, [main.input()], [main.output()])
    return main.dump()


def test_an_endless_loop_is_cut_off():
    pairs = {"inconclusive": (endless(), negation()), "different": (negation(), endless())}
    for status, pair in pairs.items():
        found = verdict(*pair, time_budget=9, trials=2)
        assert found.status == status
        assert "it ran for more than" in str(found)


@pytest.mark.parametrize(
    ("side", "status", "words"),
    [("after", "different", "fails only in AFTER"), ("before", "inconclusive", "run in LiteRT")],
)
def test_a_crash_of_the_interpreter_is_a_result(side, status, words, monkeypatch, tmp_path):
    """In place of the interpreter stands one that crashes on one of the models."""
    package = tmp_path / "ai_edge_litert"
    package.mkdir()
    (package / "__init__.py").write_text(f"""
import os, signal, sys
del sys.modules["ai_edge_litert"]
sys.path.remove({str(tmp_path)!r})
from ai_edge_litert import interpreter
real = interpreter.Interpreter
def crashing(model_path, **options):
    if "{side}" in os.path.basename(model_path):
        os.kill(os.getpid(), signal.SIGSEGV)
    return real(model_path=model_path, **options)
interpreter.Interpreter = crashing
""")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    found = verdict(negation(), negation(), trials=1)
    assert found.status == status
    assert f"{words}: the interpreter crashed" in str(found)


def test_a_model_that_litert_cannot_run_goes_to_our_executor():
    data = (MODELS / "custom_ops.tflite").read_bytes()
    found = verdict(data, reduced(data))
    assert found.status == "same"
    assert "not run in LiteRT" in str(found)


def test_the_commands(tmp_path):
    new = tmp_path / "new.tflite"
    done = run("kernelgen-opt", SMALL, "--tfl-reduce-while", "--check", "-o", new)
    assert "in LiteRT" in done.stderr
    assert run("kernelgen-check", SMALL, new).stdout.startswith("same: ")


@pytest.mark.parametrize(
    "command",
    [
        "xdsl-opt {model} -p kernelgen-check{{passes=tfl-reduce-while}}",
        "xdsl-opt {text} -p kernelgen-check{{passes=tfl-reduce-while}} -o {new}",
        "kernelgen-opt {text} --tfl-reduce-while --check -o {new}",
        "kernelgen-opt {model} --tfl-reduce-while --check --time-budget=inf -o {new}",
        "kernelgen-check {text} {model}",
    ],
)
def test_litert_judges_a_model_on_every_route(command, tmp_path):
    kg.write(kg.read(SMALL), text := tmp_path / "model.mlir")
    done = run(*command.format(model=SMALL, text=text, new=tmp_path / "new.tflite").split())
    assert (
        "same: 48 calls of the signature 'serving_default' in LiteRT" in done.stdout + done.stderr
    )


def test_a_model_that_fails_on_every_input_is_not_the_same():
    main = Graph()
    main.operator(Code.SIN, [main.input(type=Kind.FLOAT64)], [main.output(type=Kind.FLOAT64)])
    found = verdict(main.dump(), main.dump(), trials=2)
    assert str(found).startswith("inconclusive: BEFORE does not run in LiteRT")


def test_a_model_that_comes_to_hang_is_not_written(tmp_path):
    (tmp_path / "in.tflite").write_bytes(negation())
    (tmp_path / "endless.tflite").write_bytes(endless())
    script = """if True:
        import xdsl_kernelgen as kg
        from xdsl_kernelgen.tools import console
        from xdsl_kernelgen.transforms.reduce_while import ReduceWhilePass
        def rewrite(self, module, report):
            module.body.block.first_op.detach()
            module.origins.clear()
            for op in [*kg.parse(kg.to_text(kg.read("endless.tflite"))).ops]:
                op.detach()
                module.body.block.add_op(op)
        ReduceWhilePass.rewrite = rewrite
        console.opt()
    """
    flags = "in.tflite --tfl-reduce-while --check --time-budget=6 -o out.tflite".split()
    done = run("python", "-c", script, *flags, cwd=tmp_path, status=1)
    assert "does not end in AFTER" in done.stderr
    assert not (tmp_path / "out.tflite").exists()
