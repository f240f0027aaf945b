"""The `shapex` dialect, in which IREE kept dynamic shapes until 2021."""

import re

from xdsl.ir import Attribute, Operation
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.ir.attributes import int_attr
from xdsl_kernelgen.ir.checks import rank_of, require
from xdsl_kernelgen.ir.opaque import opaque_classes
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.traits.effects import MAY_TRAP, PURE, STREAMABLE


def _rank(typ: Attribute) -> int:
    shape = re.match(r"!shapex[.<]ranked_shape<\[(.*?)\]", str(typ))
    if shape is None:
        raise VerifyException(f"needs a !shapex.ranked_shape, not {typ}")
    return len(re.findall(r"\d+|\?", shape[1]))


def _verify_tie(op: Operation) -> None:
    tensor, shape = op.operand_types
    require(rank_of(tensor) == _rank(shape), "needs a shape of its operand's rank")


def _verify_dim(op: Operation) -> None:
    index, rank = int_attr(op, "index"), _rank(op.operands[0].type)
    require(index in range(rank), f"needs an 'index' below the rank, {rank}")


Shapex = TableDialect(
    "shapex",
    rows={
        "tie_shape": Row(
            MAY_TRAP,
            Form(
                " $source, $shape$attrs : $source.type, $shape.type",
                "source shape",
                "result:source",
            ),
            STREAMABLE,
            _verify_tie,
        ),
        "ranked_dim": Row(
            PURE,
            Form(" $shape[$index.i64]$attrs : $shape.type -> $result.type", "shape", "result"),
            verify=_verify_dim,
        ),
        "ranked_dims": Row(
            PURE, Form(" $shape : $shape.type -> $results.type$attrs", "shape", "*results")
        ),
        "get_ranked_shape": Row(
            PURE, Form(" $source : $source.type -> $shape.type$attrs", "source", "shape")
        ),
        "const_ranked_shape": Row(PURE, Form("$attrs : $shape.type", "", "shape")),
        "make_ranked_shape": Row(PURE, Form("[? $sizes?] : $signature$attrs", "*sizes", "shape")),
    },
    attributes=lambda: opaque_classes("shapex", "ranked_shape"),
)
