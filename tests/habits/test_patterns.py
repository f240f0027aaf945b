"""Our rewrite patterns in a user's own walker give what the passes give."""

import re
from collections import Counter

import pytest
from xdsl.dialects.builtin import IntegerAttr
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker, RewritePattern

import xdsl_kernelgen as kg
from tests.habits.user import corpus, files, our_pass
from tests.support import ROOT
from xdsl_kernelgen.dialects import lmhlo, tfrt
from xdsl_kernelgen.transforms.constant_sinking import SinkConstants
from xdsl_kernelgen.transforms.lmhlo_to_tfrt_while import LowerWhile

T = "tensor<i32>"
NESTED_CLUSTERS = f"""func.func @f() -> {T} {{
  %a = "tf.Const"() <{{value = dense<1> : {T}}}> : () -> {T}
  %b = "tf.Const"() <{{value = dense<2> : {T}}}> : () -> {T}
  %c = "tf.Const"() <{{value = dense<3> : {T}}}> : () -> {T}
  %kept = arith.constant dense<4> : {T}
  %0 = "tf_device.cluster"() ({{
    %1 = "tf_device.launch"() ({{
      %2 = "tf.AddN"(%c, %a, %kept) : ({T}, {T}, {T}) -> {T}
      tf_device.return %2 : {T}
    }}) {{device = "CPU:0"}} : () -> {T}
    %3 = "tf_device.cluster"() ({{
      %4 = "tf.AddN"(%b, %a, %1) : ({T}, {T}, {T}) -> {T}
      tf_device.return %4 : {T}
    }}) : () -> {T}
    %5 = "tf.AddV2"(%3, %b) : ({T}, {T}) -> {T}
    tf_device.return %5 : {T}
  }}) : () -> {T}
  %6 = "tf_device.cluster"() ({{
    %7 = "tf.AddV2"(%0, %c) : ({T}, {T}) -> {T}
    tf_device.return %7 : {T}
  }}) : () -> {T}
  return %6 : {T}
}}"""


def loop(cond="", body="", trips=None):
    step = '"lmhlo.not"(%p, %p) : (memref<i1>, memref<i1>) -> ()\n"lmhlo.terminator"() : () -> ()'
    count = "" if trips is None else f"{{trip_count = {trips}}}"
    return (
        f'"lmhlo.while"(%p) ({{ {cond}{step} }}, {{ {body}{step} }}) {count} : (memref<i1>) -> ()\n'
    )


def function(name, *loops):
    return f"func.func @{name}(%p: memref<i1>) {{\n{''.join(loops)}return }}\n"


NESTED_LOOPS = function(
    "f", loop(loop(), loop(body=loop(trips=2))), loop(loop(), loop(), trips=3), loop()
) + function("g", loop(body=loop(trips=-1)), loop(body=loop(), trips=-1), loop())

WALKERS = {
    "default": PatternRewriteWalker,
    "once": lambda p: PatternRewriteWalker(p, apply_recursively=False),
    "reverse": lambda p: PatternRewriteWalker(p, walk_reverse=True),
    "regions first": lambda p: PatternRewriteWalker(p, walk_regions_first=True),
    "both": lambda p: PatternRewriteWalker(p, walk_reverse=True, walk_regions_first=True),
    "greedy": lambda p: PatternRewriteWalker(GreedyRewritePatternApplier([p], dce_enabled=False)),
}


def sources(text, example, folder):
    real = files(*corpus(f"{folder}/*.mlir"), marks=pytest.mark.slow)
    return [pytest.param(text, id="nested"), *files(ROOT / f"examples/{example}.mlir"), *real]


def load(source):
    return kg.parse(source) if isinstance(source, str) else kg.read(source, True)


def rewritten(pattern, walker, source):
    WALKERS[walker](pattern).rewrite_module(module := load(source))
    module.verify()
    return module


def functions(module):
    """Without the numbers in their names, and in no order."""
    texts = (re.sub(r"(while_(cond|body))_\d+", r"\1", kg.to_text(op)) for op in module.ops)
    return Counter(texts)


@pytest.mark.parametrize("options", [{}, {"launch": True, "constant_like": True}], ids=["", "all"])
@pytest.mark.parametrize("source", sources(NESTED_CLUSTERS, "tpu_mlp", "tf_device"))
def test_sink_constants(source, options):
    our_pass("tf-device-constant-sinking", **options).run(expected := load(source))
    reused = SinkConstants(**options)
    for walker in WALKERS:
        for pattern in SinkConstants(**options), reused:
            assert str(rewritten(pattern, walker, source)) == str(expected), walker


@pytest.mark.parametrize("options", [{}, {"use_trip_count": False}], ids=["", "uncounted"])
@pytest.mark.parametrize("source", sources(NESTED_LOOPS, "xla_rnn", "lmhlo"))
def test_lower_while(source, options):
    """The new functions are numbered, and stand, in the order in which the walker meets their loops."""
    our_pass("lmhlo-to-tfrt-while", allow_partial=True, **options).run(expected := load(source))
    reused = LowerWhile(**options)
    for walker in WALKERS:
        for pattern in LowerWhile(**options), reused:
            module = rewritten(pattern, walker, source)
            assert functions(module) >= functions(expected), walker
            if walker not in ("regions first", "both"):  # These lower a loop that never runs too.
                assert functions(module) == functions(expected), walker
            if walker in ("default", "once", "greedy"):
                assert str(module) == str(expected), walker


def test_a_loop_is_lowered_as_another_pattern_has_left_it():
    class Halve(RewritePattern):
        def match_and_rewrite(self, op, rewriter):
            if isinstance(op, lmhlo.WhileOp) and op.trip_count == 8:
                op.trip_count_attr = IntegerAttr(4, 64)
                rewriter.notify_op_modified(op)

    module = load(function("f", loop(trips=8), loop(trips=8)))
    walker = PatternRewriteWalker(GreedyRewritePatternApplier([Halve(), LowerWhile()]))
    walker.rewrite_module(module)
    counts = [op.value for op in module.walk() if isinstance(op, tfrt.ConstantI32Op)]
    assert counts == [IntegerAttr(4, 32)] * 2


def test_a_second_walk_sees_the_names_that_were_taken_since_the_first():
    pattern = LowerWhile()
    module = rewritten(pattern, "default", function("f", loop()))
    later = load(function("while_body_0") + function("while_cond_0") + function("g", loop()))
    module.body.block.add_ops([op.clone() for op in later.ops])
    PatternRewriteWalker(pattern).rewrite_module(module)
    names = [op.sym_name.data for op in module.ops]
    assert len(set(names)) == len(names) == 8
