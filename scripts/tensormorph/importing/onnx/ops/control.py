"""If, Loop and Scan."""

from typing import Any

from tensormorph.importing.onnx.table import Node, spells
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import control, movement
from tensormorph.importing.spellings.control import Tensors
from tensormorph.importing.spellings.tensor import I64, Tensor, constant


@spells("If", widens=False)
def _if(node: Node, condition: Tensor) -> tuple[Tensor, ...]:
    return tuple(control.branch(condition, node["then_branch"], node["else_branch"]))


def _is_true(flag: Tensor | None) -> bool:
    return flag is None or (flag.value is not None and bool(flag.value.all()))


@spells("Loop", widens=False)
def _loop(
    node: Node, limit: Tensor | None = None, condition: Tensor | None = None, *state: Any
) -> tuple[Tensor, ...]:
    if any(isinstance(x, list) for x in state):
        raise UnsupportedError("it carries a sequence")
    if node.outputs > len(state):

        def collect(counter: Tensor, now: Tensors) -> Tensors:
            goes_on, *results = node["body"](counter, constant(True), *now)
            if (
                limit is None
                or limit.value is None
                or (condition and not (_is_true(condition) and _is_true(goes_on)))
            ):
                raise UnsupportedError("the shape of its result depends on the data")
            return results

        return tuple(
            control.scan(
                limit.value.item() if limit and limit.value is not None else 1, collect, state
            )
        )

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
