"""IREE's `iree_tensor_ext` dialect: how a dispatch reaches its tensors and sizes its grid."""

from xdsl_kernelgen.dialects.shared.tied import RESHAPE, SizedForm, sized
from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.form import SLICE_OPERANDS, Form
from xdsl_kernelgen.opdefs.traits.effects import MAY_TRAP, PURE, STATEFUL

_SLICE = "offsets = $offsets.mixed, sizes = $sizes.mixed, strides = $strides.mixed$attrs"
_GRID = "x:index y:index z:index"

IREETensorExt = TableDialect(
    "iree_tensor_ext",
    rows={
        "bitcast": Row(MAY_TRAP, RESHAPE),
        "dispatch.tensor.load": Row(
            STATEFUL,  # A binding may be written too.
            SizedForm(
                f" $source, {_SLICE} : {sized('source')} -> $result.type",
                f"source *source_dims:index {SLICE_OPERANDS}",
                "result=tensor",
            ),
        ),
        "dispatch.tensor.store": Row(
            STATEFUL,
            SizedForm(
                f" $value, $target, {_SLICE} : $value.type -> {sized('target')}",
                f"value=tensor target *target_dims:index {SLICE_OPERANDS}",
            ),
        ),
        "dispatch.workgroup_count_from_slice dispatch.workgroup_count_from_dag_root": Row(
            PURE, Form("$attrs($workload)", "*workload:index", _GRID), result_names="x y z"
        ),
        "dispatch.workgroup_count_split_reduction_modifier": Row(
            PURE,
            Form(
                "$attrs workgroups($a, $b, $c) workload($workload)",
                "a:index b:index c:index *workload:index",
                _GRID,
            ),
            result_names="result_x result_y result_z",
        ),
        "dispatch.workload.ordinal": Row(
            PURE, Form("$attrs $size, $ordinal.index : $size.type", "size:index", "result:index")
        ),
        "compute_barrier.start compute_barrier.end": Row(
            STATEFUL,
            SizedForm(
                f" $value : {sized('value')} -> $result.type$attributes",
                "value=tensor *value_dims:index",
                "result=tensor",
            ),
        ),
    },
    attributes=lambda: opaque_classes("iree_tensor_ext", "dispatch.tensor"),
)
