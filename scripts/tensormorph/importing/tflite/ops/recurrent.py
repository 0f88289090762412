"""Recurrent layers, float and dynamic-range. Their state starts each call at zero."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensormorph.graph import Array
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import functions, movement, recurrence
from tensormorph.importing.spellings.arithmetic import clamp
from tensormorph.importing.spellings.functions import Function
from tensormorph.importing.spellings.program import current
from tensormorph.importing.spellings.tensor import Tensor, full
from tensormorph.importing.tflite.ops import dynamic_range
from tensormorph.importing.tflite.ops.results import ACTIVATIONS, BOUNDS, real
from tensormorph.importing.tflite.table import Node, spells

# Where an LSTM's operands start. Gates come in the order input, forget, cell, output.
_INWARD, _RECURRENT, _PEEPHOLES, _BIASES, _PROJECTION, _STATE, _NORMS = 1, 5, 9, 12, 16, 18, 20


def _activation(node: Node) -> Function:
    name = ACTIVATIONS[node["fusedActivationFunction"]]
    return functions.tanh if name == "TANH" else lambda x: clamp(x, *BOUNDS[name])


def _joined(*parts: Array) -> Array:
    return np.concatenate(parts)


def _linear(node: Node, indices: Sequence[int]) -> Function:
    """The product with these operands' weights, side by side."""
    parts = [node.inputs[index] for index in indices]
    if parts[0].is_float:
        return recurrence.product_with(movement.concat(parts, 0))
    weights = current().derived(_joined, *(part.known("weights") for part in parts))
    scales = np.concatenate(
        [np.resize(node.steps(i).scales, node.inputs[i].shape[0]) for i in indices]
    )
    return lambda x: dynamic_range.linear(x, weights, scales, node["asymmetricQuantizeInputs"])


def _over_time(node: Node, cell: recurrence.Cell, inputs: Tensor, sizes: Sequence[Any]) -> Tensor:
    time_axis = int(inputs.rank == 3 and not node["timeMajor"])
    sequence = movement.move_axis(inputs.with_rank(3), time_axis, 0)
    state = [full((sequence.shape[1], size), 0, inputs.dtype) for size in sizes]
    y = movement.move_axis(recurrence.run(cell, sequence, state)[0], 0, time_axis)
    return y if inputs.rank == 3 else movement.squeeze(y, 0)


def _check_state(node: Node, indices: Sequence[int]) -> None:
    if any(node.inputs[i].value is None or node.inputs[i].value.any() for i in indices):
        raise UnsupportedError("its state must be a variable that starts at zero")


@spells("RNN UNIDIRECTIONAL_SEQUENCE_RNN")
def _plain(node: Node, x: Tensor, *_: Tensor) -> Tensor:
    _check_state(node, [4])
    cell = recurrence.plain_cell(_linear(node, [2]), _activation(node))
    return _over_time(node, cell, _linear(node, [1])(x) + node.inputs[3], node.inputs[3].shape)


@spells("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM")
def _lstm(node: Node, x: Tensor, *_: Any) -> Tensor:
    inputs = node.inputs
    if node["kernelType"] or node["diagonalRecurrentTensors"] or any(inputs[_NORMS:]):
        raise UnsupportedError("its basic, diagonal and layer-normalized forms are not supported")
    _check_state(node, [_STATE, _STATE + 1])
    is_coupled = inputs[_INWARD] is None

    def gates(first: int) -> list[int]:
        """A coupled input gate has no operands. The forget gate's hold its place."""
        return [first + is_coupled, *range(first + 1, first + 4)]

    def project(hidden: Tensor) -> Tensor:
        y = projected(hidden)
        y = y + inputs[_PROJECTION + 1] if inputs[_PROJECTION + 1] else y
        return clamp(y, -node["projClip"], node["projClip"]) if node["projClip"] > 0 else y

    projected = inputs[_PROJECTION] and _linear(node, [_PROJECTION])
    peepholes = [
        inputs[i] and (inputs[i] if inputs[i].is_float else real(node, i))
        for i in range(_PEEPHOLES, _BIASES)
    ]
    cell = recurrence.LstmCell(
        _linear(node, gates(_RECURRENT)),
        (functions.sigmoid, _activation(node), _activation(node)),
        peepholes,
        "input" if is_coupled else None,
        max(node["cellClip"], 0),
        project if inputs[_PROJECTION] else None,
    )
    sums = _linear(node, gates(_INWARD))(x) + movement.concat(
        [inputs[i] for i in gates(_BIASES)], 0
    )
    return _over_time(node, cell, sums, inputs[_RECURRENT + 1].shape[::-1])
