"""Branches and loops. A body may use any tensor from outside."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings.conditions import hoisting
from tensormorph.importing.spellings.movement import box_operands, squeeze, unsqueeze
from tensormorph.importing.spellings.program import Value, current
from tensormorph.importing.spellings.sizes import Size
from tensormorph.importing.spellings.tensor import I64, Tensor, full, op

Tensors = Sequence[Tensor]


class UnlikeResultsError(UnsupportedError):
    """Two branches, or two steps of a loop, give different shapes or types."""


def named(patterns: Tensors, values: Sequence[Value]) -> list[Tensor]:
    """Tensors of the patterns' types, for an op's results or a region's arguments."""
    return [
        x if x.size == 0 else Tensor(x.shape, x.dtype, value.name)
        for x, value in zip(patterns, values, strict=True)
    ]


def _alike(found: Tensors, expected: Tensors, what: str) -> list[Value]:
    if [(x.shape, x.dtype) for x in found] != [(x.shape, x.dtype) for x in expected]:
        raise UnlikeResultsError(f"the shapes or types of its results differ between {what}")
    return [x.ssa for x in found]


def _flag(condition: Tensor) -> Value:
    return current().emit("tensor.extract", [condition.reshape().ssa], "i1")


@hoisting()
def branch(
    condition: Tensor, if_true: Callable[[], Tensors], if_false: Callable[[], Tensors]
) -> list[Tensor]:
    if condition.value is not None:
        return list((if_true if condition.value.item() else if_false)())
    program, results = current(), list[Tensor]()

    def first(_: list[Value]) -> list[Value]:
        results.extend(if_true())
        return [x.ssa for x in results]

    regions = [
        program.region([], first),
        program.region([], lambda _: _alike(if_false(), results, "the branches")),
    ]
    types = [x.type for x in results]
    return named(results, program.emit_many("scf.if", [_flag(condition)], types, {}, regions))


@hoisting()
def repeat_while(
    test: Callable[[Tensors], Tensor], step: Callable[[Tensors], Tensors], state: Tensors
) -> list[Tensor]:
    program, types = current(), [x.type for x in state]
    regions = [
        program.region(types, lambda v: [_flag(test(named(state, v))), *v], "scf.condition"),
        program.region(types, lambda v: _alike(step(named(state, v)), state, "its steps")),
    ]
    return named(state, program.emit_many("scf.while", [x.ssa for x in state], types, {}, regions))


@hoisting()
def repeat(count: Size, step: Callable[[Tensor, Tensors], Tensors], state: Tensors) -> list[Tensor]:
    """`step` takes the number of steps so far, as a scalar, and the state."""
    if count == 0:
        return list(state)
    program, types = current(), [x.type for x in state]

    def body(values: list[Value]) -> list[Value]:
        number = program.emit("arith.index_cast", values[:1], "i64")
        counter = op("tensor.from_elements", [number], (), I64)
        return _alike(step(counter, named(state, values[1:])), state, "its steps")

    operands = [*map(program.index, (0, count, 1)), *(x.ssa for x in state)]
    region = program.region(["index", *types], body)
    return named(state, program.emit_many("scf.for", operands, types, {}, [region]))


def _row_box(x: Tensor, counter: Tensor, tensors: int) -> tuple[list[Value], dict[str, str]]:
    program = current()
    start = program.emit(
        "arith.index_cast", [program.emit("tensor.extract", [counter.ssa], "i64")], "index"
    )
    return box_operands([start, *[0] * (x.rank - 1)], (1, *x.shape[1:]), tensors)


def row(x: Tensor, counter: Tensor) -> Tensor:
    """x[counter], unchecked: for a loop's own counter."""
    operands, attributes = _row_box(x, counter, 1)
    found = op("tensor.extract_slice", [x, *operands], (1, *x.shape[1:]), x.dtype, **attributes)
    return squeeze(replace(found, origin=x.origin), 0)


def with_row(x: Tensor, counter: Tensor, new: Tensor) -> Tensor:
    operands, attributes = _row_box(x, counter, 2)
    return op(
        "tensor.insert_slice", [unsqueeze(new, 0), x, *operands], x.shape, x.dtype, **attributes
    )


@hoisting()
def scan(count: Size, step: Callable[[Tensor, Tensors], Tensors], state: Tensors) -> list[Tensor]:
    """As `repeat`, but `step` gives more tensors after the state, which are stacked."""
    program, kept, extras = current(), len(state), list[Tensor]()

    def rehearse(values: list[Value]) -> list[Value]:
        counter, *now = named([Tensor((), I64), *state], values)
        extras.extend(step(counter, now)[kept:])
        return []

    program.region([x.type for x in (Tensor((), I64), *state)], rehearse)  # Only for their types.

    def collect(counter: Tensor, now: Tensors) -> list[Tensor]:
        results = step(counter, now[:kept])
        rows = zip(now[kept:], results[kept:], strict=True)
        return [*results[:kept], *(with_row(x, counter, new) for x, new in rows)]

    return repeat(count, collect, [*state, *(full((count, *x.shape), 0, x.dtype) for x in extras)])
