"""What a `ReportingPass` gives its subclass."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import PassPipeline

from xdsl_kernelgen.transforms.base import ReportingPass


def test_rewrite_gets_the_context_of_the_pipeline():
    seen = []

    @dataclass(frozen=True)
    class Peek(ReportingPass):
        name = "peek"

        def rewrite(self, module, report):
            seen.append(report.ctx)

    ctx = Context()
    PassPipeline((Peek(),)).apply(ctx, ModuleOp([]))
    Peek().run(ModuleOp([]), ctx)
    Peek().run(ModuleOp([]))
    assert [each is ctx for each in seen[:2]] == [True, True]
    assert seen[2] is None
