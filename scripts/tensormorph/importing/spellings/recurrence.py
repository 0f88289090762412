"""Recurrent layers, as one loop over time. Sequences are [time, batch, features]."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tensormorph.importing.spellings import control, functions, indexing, movement
from tensormorph.importing.spellings.arithmetic import clamp
from tensormorph.importing.spellings.control import Tensors
from tensormorph.importing.spellings.functions import Function
from tensormorph.importing.spellings.products import matmul
from tensormorph.importing.spellings.tensor import I64, Tensor, full, select

Cell = Callable[[Tensor, Tensors], Tensors]
"""Takes a step's projected input and the state, whose first tensor is the output."""


def run(
    cell: Cell,
    inputs: Tensor,
    state: Tensors,
    *,
    backwards: bool = False,
    lengths: Tensor | None = None,
) -> tuple[Tensor, list[Tensor]]:
    """Every step's output, and the last state. Past its length, a sequence gives zeros."""

    def mirrored(x: Tensor) -> Tensor:
        if not backwards:
            return x
        return (
            movement.reverse(x, 0)
            if lengths is None
            else indexing.reverse_prefixes(x, lengths, 1, 0)
        )

    inputs = mirrored(inputs)

    def step(time: Tensor, carried: Tensors) -> list[Tensor]:
        outputs, *old = carried
        new = list(cell(control.row(inputs, time), old))
        output = new[0]
        if lengths is not None:
            is_running = time < movement.unsqueeze(lengths.to(I64), 1)
            new = [select(is_running, a, b) for a, b in zip(new, old, strict=True)]
            output = select(is_running, output, 0)
        return [control.with_row(outputs, time, output), *new]

    blank = full((inputs.shape[0], *state[0].shape), 0, state[0].dtype)
    outputs, *last = control.repeat(inputs.shape[0], step, [blank, *state])
    return mirrored(outputs), last


def product_with(weights: Tensor) -> Function:
    """The weights, with a row for each output, are turned once, outside the loop."""
    columns = movement.swap_last(weights)
    return lambda x: matmul(x, columns)


def plain_cell(recur: Function, activation: Function) -> Cell:
    return lambda x, state: [activation(x + recur(state[0]))]


def gru_cell(
    weights: Tensor,
    bias: Tensor,
    activations: Sequence[Function] = (functions.sigmoid, functions.tanh),
    *,
    reset_first: bool = False,
) -> Cell:
    """Gates in the order reset, update, new. `bias` is added to the recurrent product."""
    (gate, squash), size = activations, weights.shape[1]
    lengths = [2 * size, size]
    gating, renewing = map(product_with, movement.split(weights, 0, lengths))
    gate_bias, new_bias = movement.split(bias, 0, lengths)

    def cell(x: Tensor, state: Tensors) -> list[Tensor]:
        [hidden], (gates, new) = state, movement.split(x, -1, lengths)
        reset, update = movement.chunks(gate(gates + (gating(hidden) + gate_bias)), -1, 2)
        if reset_first:
            new = new + (renewing(reset * hidden) + new_bias)
        else:
            new = new + reset * (renewing(hidden) + new_bias)
        return [(1 - update) * squash(new) + update * hidden]

    return cell


@dataclass(frozen=True)
class LstmCell:
    """Gates in the order input, forget, cell, output. The state is the output and the memory."""

    recur: Function
    activations: Sequence[Function] = (functions.sigmoid, functions.tanh, functions.tanh)
    peepholes: Sequence[Tensor | None] = (None, None, None)
    """For the input, forget and output gates."""
    coupled: str | None = None
    """`input` or `forget`: the gate that is one minus the other."""
    memory_limit: float | None = None
    project: Function | None = None

    def __call__(self, x: Tensor, state: Tensors) -> list[Tensor]:
        (hidden, memory), (gate, squash, finish) = state, self.activations
        admit, forget, new, emit = movement.chunks(x + self.recur(hidden), -1, 4)

        def opened(sums: Tensor, peephole: Tensor | None) -> Tensor:
            return gate(sums if peephole is None else sums + peephole * memory)

        admit, forget = opened(admit, self.peepholes[0]), opened(forget, self.peepholes[1])
        admit = 1 - forget if self.coupled == "input" else admit
        forget = 1 - admit if self.coupled == "forget" else forget
        memory = forget * memory + admit * squash(new)
        if self.memory_limit:
            memory = clamp(memory, -self.memory_limit, self.memory_limit)
        hidden = opened(emit, self.peepholes[2]) * finish(memory)
        return [self.project(hidden) if self.project else hidden, memory]
