"""The indexing maps of structured `linalg` ops. Those of most named ops are implicit."""

import re
from collections.abc import Sequence
from typing import TypeAlias

from xdsl.ir import Operation
from xdsl.ir.affine import AffineExpr

from xdsl_kernelgen.check.executor.attributes import get
from xdsl_kernelgen.check.executor.errors import Unsupported
from xdsl_kernelgen.check.executor.shapes import SHAPED_TYPES, ranked_shape

Indexing: TypeAlias = Sequence[AffineExpr]

# For each operand, one letter for the loop that indexes each of its axes.
CONTRACTIONS = {
    "matmul": "mk kn mn",
    "quantized_matmul": "mk kn mn",
    "batch_matmul": "bmk bkn bmn",
    "quantized_batch_matmul": "bmk bkn bmn",
    "batch_reduce_matmul": "bmk bkn mn",
    "matvec": "mk k m",
    "vecmat": "k kn n",
    "batch_matvec": "bmk bk bm",
    "batch_vecmat": "bk bkn bn",
    "dot": "k k ",
    "mmt4d": "MKmk NKnk MNmn",
    "batch_mmt4d": "bMKmk bNKnk bMNmn",
}

POINTWISE = """abs add ceil copy div div_unsigned elementwise elemwise_binary elemwise_unary erf exp
    fill fill_rng_2d floor log map max min mul negf powf reciprocal round rsqrt select sqrt square
    sub tanh""".split()

WINDOWS = """conv_1d conv_2d conv_3d conv_1d_ncw_fcw conv_1d_nwc_wcf conv_2d_nchw_fchw
    conv_2d_nchw_fchw_q conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q
    conv_2d_nhwc_fhwc conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q conv_2d_nhwgc_gfhwc
    conv_2d_nhwgc_gfhwc_q conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q
    depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm
    depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q
    depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ncdhw_cdhw
    depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ndhwc_dhwcm pooling_nchw_max pooling_nchw_sum
    pooling_ncw_max pooling_ncw_sum pooling_ndhwc_max pooling_ndhwc_min pooling_ndhwc_sum
    pooling_nhwc_max pooling_nhwc_max_unsigned pooling_nhwc_min pooling_nhwc_min_unsigned
    pooling_nhwc_sum pooling_nwc_max pooling_nwc_max_unsigned pooling_nwc_min
    pooling_nwc_min_unsigned pooling_nwc_sum""".split()

_OTHERS = ("generic", "contract", "transpose", "broadcast", "reduce")
STRUCTURED = [f"linalg.{name}" for name in (*CONTRACTIONS, *POINTWISE, *WINDOWS, *_OTHERS)]


def indexing_maps(op: Operation) -> list[Indexing]:
    """For each operand, its indices in terms of the loops, the outermost of which is `d0`."""
    if stated := get(op, "indexing_maps", []):
        return [mapping.results for mapping in stated]
    ranks = [len(ranked_shape(o.type)) for o in op.operands if isinstance(o.type, SHAPED_TYPES)]
    shaped = iter(_implied(op, op.name.removeprefix("linalg."), ranks))
    return [next(shaped) if isinstance(o.type, SHAPED_TYPES) else () for o in op.operands]


def loops_in(indexing: Indexing) -> set[int]:
    """The loops that an operand's indices depend on."""
    return {loop for each in indexing for loop in each.used_dims()}


def _loops(positions: Sequence[int]) -> Indexing:
    return [AffineExpr.dimension(position) for position in positions]


def _implied(op: Operation, name: str, ranks: list[int]) -> list[Indexing]:
    everything = range(max(ranks))
    if name in POINTWISE:
        return [_loops(range(rank)) for rank in ranks]
    if name == "transpose":
        permutation = get(op, "permutation")
        return [_loops([permutation.index(axis) for axis in everything]), _loops(everything)]
    if name in ("broadcast", "reduce"):
        fewer = _loops([axis for axis in everything if axis not in get(op, "dimensions")])
        if name == "broadcast":
            return [fewer, _loops(everything)]
        return [_loops(everything)] * (len(ranks) // 2) + [fewer] * (len(ranks) // 2)
    if name in CONTRACTIONS:
        lhs, rhs, out = operands = CONTRACTIONS[name].split(" ")
        order = list(dict.fromkeys(out + lhs + rhs))
        return [_loops([order.index(letter) for letter in operand]) for operand in operands]
    if name in WINDOWS:
        return _window(op, name)
    raise Unsupported("the attribute 'indexing_maps' is missing")


def _window(op: Operation, name: str) -> list[Indexing]:
    """The maps of a convolution or pooling, from the layouts in its name, such as `nhwc_hwcf`.

    Each letter is a loop. The window's own spatial loops get capital letters.
    """
    if match := re.fullmatch(r"conv_(\d)d", name):
        image = window = out = "dhw"[-int(match[1]) :]
    elif match := re.match(r"pooling_([a-z]+)_", name):
        image = out = match[1]
        window = re.sub("[nc]", "", image)
    else:
        image, window = re.split(r"_\dd_", name)[1].split("_")[:2]
        is_depthwise = name.startswith("depthwise")
        multiplier = "m" if "m" in window else ""
        out = image + multiplier if is_depthwise else image.replace("c", "f")
    window = re.sub("[dhw]", lambda letter: letter[0].upper(), window)
    order = list(dict.fromkeys(out + window))
    loop = {letter: AffineExpr.dimension(position) for position, letter in enumerate(order)}
    spatial = [letter for letter in image if letter in "dhw"]
    strides, dilations = (get(op, each, [1] * len(spatial)) for each in ("strides", "dilations"))
    moved = {
        letter: loop[letter] * stride + loop[letter.upper()] * dilation
        for letter, stride, dilation in zip(spatial, strides, dilations, strict=True)
    }
    return [
        [moved.get(letter, loop[letter]) for letter in image],
        [loop[letter] for letter in window],
        [loop[letter] for letter in out],
    ]
