"""Matrix products, convolutions and attention."""

import math
from collections.abc import Sequence
from dataclasses import replace

from tensormorph.graph import Array
from tensormorph.graph.builder import int_array
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import movement, reductions, sizes, windows
from tensormorph.importing.spellings.movement import squeeze, swap_last, transpose, unsqueeze
from tensormorph.importing.spellings.sizes import static
from tensormorph.importing.spellings.tensor import (
    BOOL,
    F32,
    I8,
    I32,
    I64,
    DType,
    Tensor,
    constant,
    full,
    op,
    select,
)
from tensormorph.importing.spellings.windows import Window, Windows

ZeroPoints = tuple[int, int]
"""Of the two factors. With them, i8 products are summed in i32, and i16 by i8 in i64."""

_MOST_PHASES = 64  # Of a strided transposed convolution that has a kernel.


def _sum_type(x: Tensor, zeros: ZeroPoints | None) -> DType:
    return x.dtype if zeros is None else I32 if x.dtype == I8 else I64


def _zero_operands(a: Tensor, b: Tensor, zeros: ZeroPoints | None) -> list[Tensor]:
    return [constant([zero], x.dtype) for x, zero in zip((a, b), zeros or (0, 0), strict=True)]


def _centred(a: Tensor, b: Tensor, zeros: ZeroPoints) -> tuple[Tensor, Tensor]:
    return a.to(_sum_type(a, zeros)) - zeros[0], b.to(_sum_type(a, zeros)) - zeros[1]


def matmul(a: Tensor, b: Tensor, zeros: ZeroPoints | None = None) -> Tensor:
    """As NumPy's."""
    if b.rank == 1:
        return squeeze(matmul(a, unsqueeze(b, 1), zeros), -1)
    if a.rank == 1:
        return squeeze(matmul(unsqueeze(a, 0), b, zeros), -2)
    if zeros is not None and a.dtype != I8:
        return matmul(*_centred(a, b, zeros))
    if zeros is None and not a.is_float and a.dtype.itemsize < 4:
        return matmul(a.to(I32), b.to(I32)).to(a.dtype)
    (rows, depth), columns = a.shape[-2:], b.shape[-1]
    if sizes.is_static(depth, b.shape[-2]) and depth != b.shape[-2]:
        raise UnsupportedError(f"it multiplies the shapes {a.shape} and {b.shape}")
    batch, dtype = sizes.broadcast_shapes(a.shape[:-2], b.shape[:-2]), _sum_type(a, zeros)
    if depth == 0:
        return full((*batch, rows, columns), 0, dtype)
    if sizes.product(b.shape[:-2]) == 1:  # One product for all rows.
        a, b = a.reshape(1, sizes.product(a.shape[:-1]), depth), b.reshape(1, depth, columns)
    else:
        a, b = (
            x.broadcast(batch + x.shape[-2:]).reshape(sizes.product(batch), *x.shape[-2:])
            for x in (a, b)
        )
    y = op("tosa.matmul", [a, b, *_zero_operands(a, b, zeros)], (*a.shape[:2], columns), dtype)
    return y.reshape(*batch, rows, columns)


def linear(
    x: Tensor, weights: Tensor, bias: Tensor | None = None, zeros: ZeroPoints | None = None
) -> Tensor:
    """The weights have a row for each output."""
    y = matmul(x, swap_last(weights) if weights.rank > 1 else weights, zeros)
    return y if bias is None else y + bias


def einsum(inputs: Sequence[str], output: str, operands: Sequence[Tensor]) -> Tensor:
    """A letter for each axis, none twice in one operand. Contracts from left to right."""

    def arranged(x: Tensor, letters: str, wanted: str) -> Tensor:
        x = reductions.total(x, [i for i, c in enumerate(letters) if c not in wanted], keep=False)
        letters = "".join(c for c in letters if c in wanted)
        x = transpose(x, [letters.index(c) for c in wanted if c in letters])
        return unsqueeze(x, *(i for i, c in enumerate(wanted) if c not in letters))

    a, left = operands[0], inputs[0]
    for index in range(1, len(operands)):
        b, right, later = operands[index], inputs[index], output + "".join(inputs[index + 1 :])
        batch = "".join(c for c in left if c in right and c in later)
        summed = "".join(c for c in left if c in right and c not in later)
        rows = "".join(c for c in left if c not in right and c in later)
        columns = "".join(c for c in right if c not in left and c in later)
        a, b = (
            arranged(a, left, batch + rows + summed),
            arranged(b, right, batch + summed + columns),
        )
        n = len(batch)
        row_shape, column_shape = a.shape[n : n + len(rows)], b.shape[n + len(summed) :]
        inner = sizes.broadcast_shapes(a.shape[n + len(rows) :], b.shape[n : n + len(summed)])
        a, b = a.broadcast(a.shape[:n] + row_shape + inner), b.broadcast(inner + column_shape)
        y = matmul(
            a.reshape(*a.shape[:n], sizes.product(row_shape), sizes.product(inner)),
            b.reshape(*b.shape[:n], sizes.product(inner), sizes.product(column_shape)),
        )
        a, left = y.reshape(*y.shape[:n], *row_shape, *column_shape), batch + rows + columns
    return arranged(a, left, output)


def _convolve_patches(x: Tensor, weights: Tensor, layout: Windows, groups: int) -> Tensor:
    """For the types and ranks that TOSA's convolutions lack."""
    columns = windows.patches(x, layout)
    *outer, taps, _ = columns.shape
    rows, depth, outputs = sizes.product(outer), weights.shape[-1], weights.shape[0]
    columns = transpose(columns.reshape(rows, taps, groups, depth), (2, 0, 1, 3))
    filters = swap_last(weights.reshape(groups, outputs // groups, taps * depth))
    y = matmul(columns.reshape(groups, rows, taps * depth), filters)
    return transpose(y, (1, 0, 2)).reshape(*outer, outputs)


def _has_convolutions(x: Tensor, zeros: ZeroPoints | None) -> bool:
    return x.dtype == (F32 if zeros is None else I8) and x.size != 0


def _tosa_convolution(
    name: str,
    operands: tuple[Tensor, Tensor, Tensor | None],
    zeros: ZeroPoints | None,
    shape: sizes.Shape,
    **attributes: str,
) -> Tensor:
    x, weights, bias = operands
    dtype = _sum_type(x, zeros)
    bias = full(shape[-1:], 0, dtype) if bias is None else bias.to(dtype)
    accumulator = "f32" if x.is_float else "i32"
    inputs = [x, weights, bias, *_zero_operands(x, weights, zeros)]
    return op(f"tosa.{name}", inputs, shape, dtype, acc_type=accumulator, **attributes)


def convolution(
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None,
    layout: Windows,
    groups: int = 1,
    zeros: ZeroPoints | None = None,
) -> Tensor:
    """[N, *spatial, C] with weights of [outputs, *taps, C / groups]."""
    outputs, depth = weights.shape[0], weights.shape[-1]
    if static(x.shape[-1]) != depth * groups or outputs % groups:
        raise UnsupportedError(f"weights of {weights.shape} do not fit {x.shape[-1]} channels")
    if len(layout) == 1:
        planar = unsqueeze(x, 1), unsqueeze(weights, 1), bias, [Window(), *layout]
        return squeeze(convolution(*planar, groups, zeros), 1)
    has_op = len(layout) == 2 or (len(layout) == 3 and groups == 1)
    if not has_op or not _has_convolutions(x, zeros):
        factors = (x, weights) if zeros is None else _centred(x, weights, zeros)
        y = _convolve_patches(*factors, layout, groups)
        return y if bias is None else y + bias.to(y.dtype)
    name = f"conv{len(layout)}d"
    if groups > 1 and depth == 1:
        name, weights = "depthwise_conv2d", movement.move_axis(squeeze(weights, 3), 0, -1)
        weights = weights.reshape(*weights.shape[:2], groups, outputs // groups)
    elif groups > 1:
        biases = [None] * groups if bias is None else movement.chunks(bias, 0, groups)
        parts = zip(
            movement.chunks(x, -1, groups), movement.chunks(weights, 0, groups), biases, strict=True
        )
        return movement.concat([convolution(*part, layout, 1, zeros) for part in parts], -1)
    x, layout = windows.fitted(x, layout, zeros[0] if zeros else 0)
    attributes = windows.geometry(layout) | {"dilation": int_array([w.dilation for w in layout])}
    shape = windows.output_shape(x, layout, outputs)
    return _tosa_convolution(name, (x, weights, bias), zeros, shape, **attributes)


def convolution_about(
    x: Tensor, zero: Tensor, weights: Array, weight_zero: int, layout: Windows, groups: int = 1
) -> Tensor:
    """Of i8, with a computed zero point. TOSA wants a constant one, so it comes off later."""
    if any(w.before != 0 or w.after != 0 for w in layout):
        amounts = [(0, 0), *((w.before, w.after) for w in layout), (0, 0)]
        x = movement.pad(x ^ zero, amounts) ^ zero
    bare = [replace(w, before=0, after=0) for w in layout]
    sums = convolution(x, constant(weights), None, bare, groups, (0, weight_zero))
    totals = (weights.astype(I32) - weight_zero).reshape(len(weights), -1).sum(-1)
    return sums - zero.to(I32) * totals


def transposed_convolution(
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None,
    layout: Windows,
    groups: int = 1,
    zeros: ZeroPoints | None = None,
) -> Tensor:
    """Weights are laid out as for `convolution`. The windows' padding is cut from the result."""
    if len(layout) == 1:
        planar = unsqueeze(x, 1), unsqueeze(weights, 1), bias, [Window(), *layout]
        return squeeze(transposed_convolution(*planar, groups, zeros), 1)
    is_plain = len(layout) == 2 and groups == 1 and all(w.dilation == 1 for w in layout)
    if is_plain and _has_convolutions(x, zeros):
        has_kernel = math.prod(w.stride for w in layout) <= _MOST_PHASES
        # TOSA cuts less than a kernel, and stock lowering is trusted to cut nothing.
        own = [
            [min(cut, w.taps - 1 if has_kernel else 0) for cut in (w.before, w.after)]
            for w in layout
        ]
        spatial = [
            (size - 1) * w.stride + w.taps - sum(cuts)
            for size, w, cuts in zip(x.shape[1:3], layout, own, strict=True)
        ]
        y = _tosa_convolution(
            "transpose_conv2d",
            (x, weights, bias),
            zeros,
            (x.shape[0], *spatial, weights.shape[0]),
            out_pad=int_array([-cut for cuts in own for cut in cuts]),
            stride=int_array([w.stride for w in layout]),
        )
        rest = [(a - w.before, b - w.after) for w, (a, b) in zip(layout, own, strict=True)]
        return movement.pad(y, [(0, 0), *rest, (0, 0)])
    for axis, w in enumerate(layout, 1):
        x = movement.dilate(x, axis, w.stride, zeros[0] if zeros else 0)
    plain = [
        replace(w, stride=1, before=w.span - 1 - w.before, after=w.span - 1 - w.after)
        for w in layout
    ]
    flipped = movement.reverse(weights, *range(1, weights.rank - 1))
    return convolution(x, flipped, bias, plain, groups, zeros)


def weights_by_output(weights: Tensor, groups: int) -> Tensor:
    """A transposed convolution's [inputs, outputs / groups, *taps], as `convolution` has them."""
    inputs, outputs, *taps = weights.shape
    grouped = movement.move_axis(weights.reshape(groups, inputs // groups, outputs, *taps), 1, -1)
    return grouped.reshape(groups * outputs, *taps, inputs // groups)


def additive_mask(mask: Tensor, dtype: DType) -> Tensor:
    return select(mask, constant(0, dtype), -math.inf) if mask.dtype == BOOL else mask.to(dtype)


def shared_heads(x: Tensor, heads: sizes.Size) -> Tensor:
    """Keys or values, repeated for the query heads that share them."""
    return movement.repeat(x, -3, sizes.quotient(heads, x.shape[-3]))


def attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scale: float | None
) -> Tensor:
    """Scale and mask follow the first product, where a kernel applies them in registers.

    A row that is masked whole gives zeros.
    """
    scale = static(query.shape[-1]) ** -0.5 if scale is None else scale
    scores = matmul(query, swap_last(key)) * scale
    scores = scores if mask is None else scores + additive_mask(mask, scores.dtype)
    return matmul(reductions.softmax(scores, -1, masked=True), value)
