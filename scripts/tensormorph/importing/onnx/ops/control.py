"""If, Loop and Scan."""

from typing import Any

from tensormorph.importing.onnx.ops.bags import even_bags
from tensormorph.importing.onnx.ops.shapes import formula_of
from tensormorph.importing.onnx.table import Node, spells
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import conditions, control, movement, sizes
from tensormorph.importing.spellings.control import Tensors
from tensormorph.importing.spellings.tensor import I64, Tensor, constant

_MOST_UNROLLED = 1024


@spells("If", widens=False)
def _if(node: Node, condition: Tensor) -> tuple[Tensor, ...]:
    branches = node["else_branch"], node["then_branch"]
    formula = None if condition.value is not None else formula_of(condition)
    try:
        return tuple(control.branch(condition, branches[1], branches[0]))
    except control.UnlikeResultsError:
        if formula is None:
            raise
    # As around a Squeeze of an axis that may be 1. One shape must serve all sizes.
    usual = conditions.usually(formula.item())
    conditions.require_equal(formula.item(), usual, "these sizes take a branch with other shapes")
    return tuple(branches[usual]())


def _is_true(flag: Tensor | None) -> bool:
    return flag is None or (flag.value is not None and bool(flag.value.all()))


def _unrolled(node: Node, limit: Tensor | None, condition: Tensor | None, state: Any) -> Any:
    """A sequence has no type to carry through a loop, so each step is spelled by itself."""
    most = _MOST_UNROLLED + 1 if limit is None else sizes.static(limit.known("trip count").item())
    for count in range(min(most, _MOST_UNROLLED + 1)):
        if condition and not condition.known("condition, as it carries a sequence,").all():
            return state
        goes_on, *state = node["body"](constant(count, I64), constant(True), *state)
        condition = condition and goes_on
    if most > _MOST_UNROLLED:
        raise UnsupportedError(f"it carries a sequence for more than {_MOST_UNROLLED} steps")
    return state


@spells("Loop", widens=False)
def _loop(
    node: Node, limit: Tensor | None = None, condition: Tensor | None = None, *state: Any
) -> tuple[Tensor, ...]:
    if any(isinstance(x, list) for x in state):
        if node.outputs > len(state):
            raise UnsupportedError("it both carries a sequence and collects results")
        return tuple(_unrolled(node, limit, condition, state))
    if node.outputs > len(state):
        is_counted = limit is not None and limit.value is not None
        count = sizes.simplified(node.numbers(0, "trip count")[0]) if is_counted else 1
        body, is_plain = node["body"], is_counted and not state and _is_true(condition)
        if is_plain and count != 0 and (found := even_bags(body.proto, body.outer, count)):
            return (found,)

        def collect(counter: Tensor, now: Tensors) -> Tensors:
            goes_on, *results = node["body"](counter, constant(True), *now)
            if not is_counted or (condition and not (_is_true(condition) and _is_true(goes_on))):
                raise UnsupportedError("the shape of its result depends on the data")
            return results

        return tuple(control.scan(count, collect, state))

    def is_running(now: Tensors) -> Tensor:
        return now[1] if limit is None else now[1] & (now[0] < limit.reshape())

    def step(now: Tensors) -> Tensors:
        goes_on, *results = node["body"](*now)
        return [now[0] + 1, goes_on.reshape() if condition else now[1], *results]

    start = [constant(0, I64), condition.reshape() if condition else constant(True), *state]
    return tuple(control.repeat_while(is_running, step, start)[2:])


def _directed(node: Node, role: str, tensors: Tensors) -> Any:
    """Each tensor with its axis, and whether it runs backwards."""
    lists = (node[f"scan_{role}_{key}"] or [0] * len(tensors) for key in ("axes", "directions"))
    return zip(tensors, *lists, strict=True)


@spells("Scan", widens=False)
def _scan(node: Node, *inputs: Tensor) -> tuple[Tensor, ...]:
    count = len(inputs) - node["num_scan_inputs"]
    scanned = [
        movement.move_axis(movement.reverse(x, axis) if backwards else x, axis, 0)
        for x, axis, backwards in _directed(node, "input", inputs[count:])
    ]
    results = control.scan(
        scanned[0].shape[0],
        lambda counter, now: node["body"](*now, *(control.row(x, counter) for x in scanned)),
        inputs[:count],
    )
    collected = (
        movement.move_axis(movement.reverse(x, 0) if backwards else x, 0, axis)
        for x, axis, backwards in _directed(node, "output", results[count:])
    )
    return (*results[:count], *collected)
