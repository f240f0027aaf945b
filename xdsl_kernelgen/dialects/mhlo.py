"""XLA's ops on tensors, as they occur inside `lmhlo` fusions and reductions."""

from functools import partial

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Operation
from xdsl.traits import OpTrait

from xdsl_kernelgen.dialects.shared import hlo
from xdsl_kernelgen.dialects.shared.hlo import ReadOnlyForm, plain_form
from xdsl_kernelgen.ir.attributes import int_attr, is_tensor
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.elements import attribute_type
from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.base import Syntax
from xdsl_kernelgen.opdefs.traits.effects import (
    CONSTANT,
    MAY_TRAP,
    PURE,
    STATEFUL,
    TERMINATOR,
    EffectsDependOn,
)
from xdsl_kernelgen.opdefs.traits.regions import WHILE, Branches, RunsRegions

_PLAIN = plain_form()
_TUPLE_ELEMENT = ReadOnlyForm(" $inputs[$index.i32]$attrs : $types", short=hlo.same_type)
_REDUCE_PRECISION = ReadOnlyForm(
    " $inputs, format = $format$attrs : $types", short=hlo.same_type, format=hlo.FORMAT
)
_CUSTOM_CALL = ReadOnlyForm(
    " $call_target_name.symbol($inputs)$attrs[? : $types?]", short=hlo.same_type
)


def _verify_operands(count: int, op: Operation) -> None:
    fits = len(op.operands) == count and len(op.results) == 1 and not op.regions
    require(fits, f"needs {count} operands, one result and no regions")


def _verify_constant(op: Operation) -> None:
    _verify_operands(0, op)
    value = op.get_attr_or_prop("value")
    require(attribute_type(value) is not None, "requires attribute 'value'")


def _custom_call_effects(op: Operation) -> tuple[OpTrait, ...]:
    """XLA drops such a call if nothing needs its results, unless it says that it has effects."""
    on_tensors = op.results and all(map(is_tensor, (*op.operands, *op.results)))
    has_callees = op.get_attr_or_prop("called_computations") not in (None, ArrayAttr(()))
    acts = int_attr(op, "has_side_effect") or has_callees or not on_tensors
    return STATEFUL if acts else MAY_TRAP


def _row(syntax: Syntax, operands: int | None = None, effects: tuple[OpTrait, ...] = PURE) -> Row:
    verify = None if operands is None else partial(_verify_operands, operands)
    return Row(effects, syntax, verify=verify)


MHLO = TableDialect(
    "mhlo",
    rows={
        hlo.UNARY: _row(_PLAIN, 1),
        hlo.BINARY: _row(_PLAIN, 2),
        "divide remainder": _row(_PLAIN, 2, MAY_TRAP),
        "clamp": _row(_PLAIN, 3),
        "select": _row(plain_form(hlo.select_types), 3),
        "compare": _row(hlo.comparison(ReadOnlyForm, "mhlo", hlo.same_type), 2),
        "complex": _row(plain_form(hlo.complex_types), 2),
        "constant": Row(CONSTANT, hlo.ConstantSyntax(), verify=_verify_constant),
        "return": Row(PURE, plain_form(lambda types, _: (types, ())), TERMINATOR),
        "tuple": _row(plain_form(hlo.tuple_types)),
        "get_tuple_element": _row(_TUPLE_ELEMENT, 1),
        "reduce_precision": _row(_REDUCE_PRECISION),
        "convolution": _row(hlo.CONVOLUTION),
        "reduce": Row(PURE, hlo.ReduceSyntax(), (RunsRegions(),)),
        "while": Row(MAY_TRAP, hlo.WhileSyntax(), (WHILE,)),
        "case if": Row(PURE, traits=(Branches(),)),
        "custom_call": Row(EffectsDependOn(_custom_call_effects), _CUSTOM_CALL),
        """acos acosh asin asinh atanh cosh sinh erf mulhi dynamic_pad dynamic_reshape
        dynamic_update_slice real_dynamic_slice uniform_dequantize uniform_quantize""": _row(
            _PLAIN
        ),
        "after_all create_token add_dependency partition_id replica_id": _row(
            _PLAIN, effects=STATEFUL
        ),
        """batch_norm_grad batch_norm_inference batch_norm_training broadcast broadcast_in_dim
        cholesky concatenate dot dot_general dynamic-slice dynamic-update-slice
        dynamic_broadcast_in_dim dynamic_conv dynamic_gather dynamic_iota dynamic_slice einsum fft
        fusion gather get_dimension_size iota map pad reduce_window reverse rng_bit_generator
        scatter select_and_scatter set_dimension_size slice sort stochastic_convert
        torch_index_select transpose triangular_solve""": Row(PURE, traits=(RunsRegions(),)),
        """all_gather all_reduce all_to_all collective_broadcast collective_permute infeed outfeed
        recv reduce_scatter rng rng_normal rng_uniform send""": Row(STATEFUL),
    },
    attributes=lambda: opaque_classes(
        "mhlo",
        "token",
        """channel_handle comparison_direction comparison_type conv dot fft_type fusion_kind gather
        precision scatter transpose""",
    ),
)
