"""The `tensor` dialect."""

from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.form import SLICE, SLICE_OPERANDS, Form
from xdsl_kernelgen.opdefs.traits.effects import (
    MAY_TRAP,
    PURE,
    STATEFUL,
    TERMINATOR,
    inspects,
    reads,
)
from xdsl_kernelgen.opdefs.traits.regions import RunsRegions
from xdsl_kernelgen.standard import common
from xdsl_kernelgen.standard.common import conversion, indexed

_INSERT_SLICE = f" $source into $dest{SLICE}$attrs : $source.type into $dest.type"

OPS = TableDialect(
    "tensor",
    rows={
        "empty": Row(
            PURE,
            Form("($dynamic_sizes)$attrs : $result.type", "*dynamic_sizes:index", "result=tensor"),
            verify=lambda op: common.verify_dynamic_sizes(op.results[0].type, len(op.operands)),
        ),
        "dim": Row(
            (*MAY_TRAP, inspects("source")),
            Form(
                "$attrs $source, $index : $source.type", "source=tensor index:index", "result:index"
            ),
            result_names="dim",
        ),
        "rank": Row(
            (*PURE, inspects("t")),
            Form(" $t$attrs : $t.type", "t=tensor", "result:index"),
            result_names="rank",
        ),
        "cast": Row(MAY_TRAP, conversion("tensor"), result_names="cast"),
        "bitcast": Row(PURE, conversion("tensor")),
        "collapse_shape": common.reshape(PURE, "tensor", "collapsed"),
        "expand_shape": common.reshape(MAY_TRAP, "tensor", "expanded", "dynamic_output_shape"),
        "reshape": Row(
            MAY_TRAP,
            Form(
                " $source($shape)$attrs : $signature", "source=tensor shape=tensor", "result=tensor"
            ),
            result_names="reshape",
        ),
        "concat": Row(
            MAY_TRAP,
            Form(" dim($dim.i64) $inputs$attrs : $signature", "*inputs=tensor", "result=tensor"),
            result_names="concat",
        ),
        "extract": Row(
            (*MAY_TRAP, reads("tensor")),
            Form(
                " $tensor[$indices]$attrs : $tensor.type",
                "tensor=tensor *indices:index",
                "result:element(tensor)",
            ),
            verify=indexed(0),
            result_names="extracted",
        ),
        "insert": Row(
            MAY_TRAP,
            Form(
                " $scalar into $dest[$indices]$attrs : $dest.type",
                "scalar:element(dest) dest=tensor *indices:index",
                "result:dest",
            ),
            verify=indexed(1),
            result_names="inserted",
        ),
        "extract_slice": Row(
            MAY_TRAP,
            Form(
                f" $source{SLICE}$attrs : $source.type to $result.type",
                f"source=tensor {SLICE_OPERANDS}",
                "result=tensor",
            ),
            result_names="extracted_slice",
        ),
        "insert_slice": Row(
            MAY_TRAP,
            Form(_INSERT_SLICE, f"source=tensor dest=tensor {SLICE_OPERANDS}", "result:dest"),
            result_names="inserted_slice",
        ),
        "parallel_insert_slice": Row(
            STATEFUL, Form(_INSERT_SLICE, f"source=tensor dest=tensor {SLICE_OPERANDS}")
        ),
        "from_elements": Row(
            PURE,
            Form(" $elements$attrs : $t.type", "*elements:element(t)", "t=tensor"),
            result_names="from_elements",
        ),
        "splat": Row(
            PURE,
            Form(
                " $input[?[$dynamicSizes]?]$attrs : $result.type",
                "input:element(result) *dynamicSizes:index",
                "result=tensor",
            ),
            result_names="splat",
        ),
        "generate": Row(
            MAY_TRAP,
            Form(" $sizes$body$attrs : $t.type", "*sizes:index", "t=tensor"),
            (RunsRegions(),),
            result_names="generated",
        ),
        "pad": Row(
            MAY_TRAP,
            Form(
                " $source[? $nofold.flag?] low$low.mixed high$high.mixed$body$attrs"
                " : $source.type to $result.type",
                "source=tensor *low:index *high:index",
                "result=tensor",
            ),
            (RunsRegions(),),
            result_names="padded",
        ),
        "yield": Row(PURE, Form(" $arguments$attrs : $arguments.type", "arguments"), TERMINATOR),
        "gather": Row(
            MAY_TRAP,
            Form(
                " $source[$at] gather_dims($gather_dims.array)[? $unique.flag?]$attrs : $signature",
                "source at",
                "result",
            ),
            result_names="gather",
        ),
        "scatter": Row(
            MAY_TRAP,
            Form(
                " $source into $dest[$at] scatter_dims($scatter_dims.array)[? $unique.flag?]$attrs"
                " : $signature",
                "source dest at",
                "result",
            ),
            result_names="scatter",
        ),
    },
)
