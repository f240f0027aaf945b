"""Channels between devices, and the collective ops on them."""

from xdsl.dialects.builtin import i32

from xdsl_kernelgen.dialects.shared import tied
from xdsl_kernelgen.opdefs.row import Row
from xdsl_kernelgen.opdefs.syntax.directives import enum
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.traits.effects import MAY_TRAP, STATEFUL, STREAMABLE

_ELEMENTS = "si8 ui8 si16 ui16 si32 ui32 si64 ui64 f16 f32 f64 bf16"
_REDUCTIONS = "none sum product minimum maximum average"


def _collective(head: str = "", extra: str = "") -> Row:
    names = f"target source channel {extra}".split()
    operands, types = (", ".join(f"${name}{style}" for name in names) for style in ("", ".type"))
    form = tied.SizedForm(
        f" {head}$element, {operands} : ({types}) -> $in_place$attributes",
        f"target:result *target_dims:index source=tensor channel {extra}",
        "result=tensor",
        element=enum("element_type", _ELEMENTS, i32),
        reduction=enum("reduction_op", _REDUCTIONS, i32),
        in_place=tied.in_place(stored=True),
    )
    return Row(STATEFUL, form, STREAMABLE)


_QUERY = Form(" $channel : $result.type$attributes", "channel:!flow.channel", "result:index")

ROWS = {
    "channel.default": Row(
        MAY_TRAP,
        Form("[? $group.string?] : $result.type$attributes", "", "result"),
        result_names="default_channel",
    ),
    "channel.split": Row(
        STATEFUL,
        Form(
            " $channel, $color, $key : $channel.type -> $result.type$attributes",
            "channel color:index key:index",
            "result",
        ),
        result_names="channel",
    ),
    "channel.rank": Row(MAY_TRAP, _QUERY, result_names="channel_rank"),
    "channel.count": Row(MAY_TRAP, _QUERY, result_names="channel_count"),
    "collective.all_gather collective.all_to_all": _collective(),
    "collective.all_reduce collective.reduce_scatter": _collective("$reduction, "),
    "collective.send_recv": _collective(extra="send recv"),
}
