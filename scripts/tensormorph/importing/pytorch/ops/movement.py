"""Ops that make tensors, or rearrange them in ways that are known now."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from tensormorph.graph import Array
from tensormorph.importing.pytorch.table import Op, Operands, add_rows, spells
from tensormorph.importing.pytorch.values import known
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import (
    arithmetic,
    conditions,
    indexing,
    movement,
    quantization,
    sizes,
)
from tensormorph.importing.spellings.program import is_packed
from tensormorph.importing.spellings.sizes import Size, static
from tensormorph.importing.spellings.tensor import F64, I64, Operand, Tensor, constant, full, like


def _pairs(x: Tensor, amounts: Sequence[Size]) -> list[Sequence[Size]]:
    """PyTorch lists padding from the last axis on."""
    pairs = list(zip(amounts[::2], amounts[1::2], strict=True))
    return [*[(0, 0)] * (x.rank - len(pairs)), *pairs[::-1]]


def _select(_: Op, x: Tensor, axis: int, index: Operand) -> Tensor:
    return (
        indexing.take(x, axis, index)
        if isinstance(index, Tensor)
        else movement.element(x, axis, index)
    )


def _slice(op: Op, x: Tensor, axis: int, start: Size, end: Size, step: int) -> Tensor:
    first, count = movement.slice_bounds(x.shape[axis], start, end, step)
    if (traced := op.out.shape[axis]) != count and sizes.is_static(step):
        if not sizes.is_static(end or 0) and not conditions.is_at_most(end, x.shape[axis]):
            # PyTorch's count says whether the bound may lie past the end.
            end = conditions.least_of(movement.from_start(end, x.shape[axis]), x.shape[axis])
            count = sizes.quotient(end - first + step - 1, step)
        conditions.require_equal(count, traced, f"the model was exported for slices of {traced}")
    return movement.strided(x, axis, first, traced, static(step))


def _cat(op: Op, parts: Sequence[Tensor], axis: int) -> Tensor:
    dtype = parts[0].dtype if op.out.dtype.kind == "c" else op.out.dtype
    return movement.concat([part.to(dtype) for part in parts if part.size != 0], axis)


def _roll(op: Op, x: Tensor, shifts: Sequence[int], axes: Sequence[int]) -> Tensor:
    x = x if axes and x.rank else x.reshape(-1)
    for shift, axis in zip(shifts, axes or [0], strict=True):
        x = movement.rolled(x, axis, shift)
    return x.reshape(*op.out.shape)


def _unfold(op: Op, x: Tensor, axis: int, size: int, step: int) -> Tensor:
    if x.rank == 0:
        return x.reshape(*op.out.shape)
    axis = sizes.normalized(axis, x.rank)
    return movement.move_axis(indexing.frames(x, axis, size, step), axis + 1, -1)


def _places(x: Tensor) -> Array:
    shape = [static(size) for size in x.shape]
    return np.arange(np.prod(shape, dtype=int)).reshape(shape)


def _at(x: Tensor, places: Array) -> Tensor:
    return indexing.take(x.reshape(-1), 0, places)


def _replacing(x: Tensor, places: Array, new: Tensor) -> Tensor:
    return indexing.scatter(x.reshape(-1), [constant(places)], new.to(x.dtype)).reshape(*x.shape)


def _offsets(shape: Sequence[Size], strides: Sequence[Size], start: Size) -> Array:
    total = np.asarray(static(start))
    for size, stride in zip(shape, strides, strict=True):
        total = total[..., None] + np.arange(static(size)) * static(stride)
    return total


def _strided_places(
    op: Op, shape: Sequence[Size], strides: Sequence[Size], start: Size | None
) -> Array:
    """Strides address the storage behind a tensor, as it was laid out when it was traced."""
    traced = op.traced(0)
    own = _offsets(traced.shape, traced.stride(), traced.storage_offset())
    wanted = _offsets(shape, strides, traced.storage_offset() if start is None else start)
    owners = np.full(max(own.max(initial=0), wanted.max(initial=0)) + 1, -1)
    owners[own.ravel()] = np.arange(own.size)
    if (owners[wanted] < 0).any():
        raise UnsupportedError("it reaches memory outside its operand")
    return np.asarray(owners[wanted])


def _slice_scatter(
    _: Op, x: Tensor, new: Tensor, axis: int, start: Size, end: Size, step: int
) -> Tensor:
    first, _ = movement.slice_bounds(x.shape[axis], start, end, step)
    return indexing.with_slice(x, axis, first, new.to(x.dtype), step)


def _select_scatter(_: Op, x: Tensor, new: Tensor, axis: int, index: int) -> Tensor:
    place = movement.from_start(index, x.shape[axis])
    return indexing.with_slice(x, axis, place, movement.unsqueeze(new.to(x.dtype), axis))


add_rows(
    Operands.PARTS,
    {
        "view.default _unsafe_view squeeze unsqueeze": lambda op, x, *_: x.reshape(*op.out.shape),
        "alias clone lift_fresh_copy prims.view_of": lambda _, x, *__: x,
        "permute": lambda _, x, order: movement.transpose(x, order),
        "expand": lambda op, x, *_: x.broadcast(op.out.shape),
        "repeat": lambda _, x, repeats: movement.tile(x, repeats),
        "flip": lambda _, x, axes: movement.reverse(x, *axes),
        "slice.Tensor": _slice,
        "select.int": _select,
        "split_with_sizes": lambda _, x, lengths, axis: movement.split(x, axis, lengths),
        "cat.default": _cat,
        "roll": _roll,
        "unfold": _unfold,
        "diagonal.default": lambda _, x, *where: _at(x, _places(x).diagonal(*where)),
        "diagonal_scatter": lambda _, x, new, *where: _replacing(
            x, _places(x).diagonal(*where), new
        ),
        "as_strided": lambda op, x, *layout: _at(x, _strided_places(op, *layout)),
        "as_strided_scatter": lambda op, x, new, *layout: _replacing(
            x, _strided_places(op, *layout), new
        ),
        "slice_scatter": _slice_scatter,
        "select_scatter": _select_scatter,
        "tril": lambda _, x, diagonal: indexing.triangle(x, diagonal, upper=False),
        "triu": lambda _, x, diagonal: indexing.triangle(x, diagonal, upper=True),
        "reflection_pad1d reflection_pad2d reflection_pad3d": lambda _, x, amounts: (
            indexing.pad_from_data(x, _pairs(x, amounts), "reflect")
        ),
        "replication_pad1d replication_pad2d replication_pad3d": lambda _, x, amounts: (
            indexing.pad_from_data(x, _pairs(x, amounts), "edge")
        ),
    },
)


@spells("constant_pad_nd", Operands.AS_GIVEN)
def pad(_: Op, x: Tensor, amounts: Sequence[Size], value: Operand) -> Tensor:
    return movement.pad(
        x, _pairs(x, amounts), value.to(x.dtype) if isinstance(value, Tensor) else value
    )


@spells("_to_copy prims.convert_element_type", Operands.AS_GIVEN)
def _convert(op: Op, x: Tensor, *_: Any) -> Tensor:
    if x.dtype == op.out.dtype:
        return x
    x = quantization.unpacked(x) if is_packed(x.dtype) else x
    return quantization.packed(x, op.out.dtype, saturating=False) if is_packed(op.out.dtype) else x


@spells("copy", Operands.AS_GIVEN)
def _copy(op: Op, _: Tensor, x: Operand, *__: Any) -> Tensor:
    return like(x, op.out).to(op.out.dtype).broadcast(op.out.shape)


def _filled(op: Op, value: Operand) -> Tensor:
    return like(value, op.out).to(op.out.dtype).broadcast(op.out.shape)


add_rows(
    Operands.AS_GIVEN,
    {
        "full full_like fill.Scalar fill.Tensor": lambda op, _, value, *__: _filled(op, value),
        "scalar_tensor": lambda op, value, *_: _filled(op, value),
        "empty empty_like empty_strided empty_permuted": lambda op, *_: full(
            op.out.shape, 0, op.out.dtype
        ),
        "view.dtype": lambda op, x, _: arithmetic.reinterpret(x, op.out.dtype),
        "_local_scalar_dense": lambda _, x: x.reshape(),
    },
)


@spells("arange linspace.default logspace.default eye tril_indices triu_indices")
@spells("fft_fftfreq fft_rfftfreq")
@spells("bartlett_window blackman_window hamming_window hann_window kaiser_window")
def _table(op: Op, *arguments: Any) -> Any:
    """These have no tensor operand, so PyTorch itself gives their values."""
    if op.name == "arange" and op.node.all_input_nodes:
        start, _, step, *_ = (
            (0, *arguments) if op.node.target is torch.ops.aten.arange.default else arguments
        )
        step = step if op.node.target is torch.ops.aten.arange.start_step else 1
        wide = F64 if op.out.is_float else I64  # As PyTorch has it, before it rounds.
        start, step = (x.to(wide) if isinstance(x, Tensor) else x for x in (start, step))
        if op.out.is_float and not any(isinstance(x, Tensor | float) for x in (start, step)):
            wide = I64
        places = movement.iota(op.out.shape[0]).to(wide)
        places = places if step == 1 else places * step
        return places if start == 0 else places + start
    if op.name == "eye" and op.node.all_input_nodes:
        rows, columns = map(movement.iota, op.out.shape)
        return movement.unsqueeze(rows, 1).equals(columns)
    if op.node.all_input_nodes:
        raise UnsupportedError("its arguments must be constant")
    return known(op.node.target(*op.node.args, **{**op.node.kwargs, "device": "cpu"}))
