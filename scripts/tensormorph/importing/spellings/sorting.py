"""Stable sorting, top-k and binary search."""

from string import Template

from tensormorph.importing.spellings import control, movement, sizes
from tensormorph.importing.spellings.arithmetic import absolute, extremes, is_nan, minimum
from tensormorph.importing.spellings.indexing import take_along
from tensormorph.importing.spellings.program import current, signless
from tensormorph.importing.spellings.sizes import Size, static
from tensormorph.importing.spellings.tensor import I64, Tensor, full, ordered, select, widened

# One pass of a merge sort: each two neighbouring runs of `order` become one in `spare`.
_MERGE = Template("""\
scf.for %line = $zero to $lines step $one iter_args(%before = $spare) -> $order_type {
  %first = tensor.extract $run[] : tensor<i64>
  %run = arith.index_cast %first : i64 to index
  %both = arith.addi %run, %run : index
  %last = arith.subi $length, $one : index
  %merged = scf.for %start = $zero to $length step %both
      iter_args(%partly = %before) -> $order_type {
    %pastLeft = arith.addi %start, %run : index
    %middle = arith.minsi %pastLeft, $length : index
    %pastRight = arith.addi %start, %both : index
    %end = arith.minsi %pastRight, $length : index
    %done:3 = scf.for %to = %start to %end step $one
        iter_args(%now = %partly, %left = %start, %right = %middle) -> ($order_type, index, index) {
      %safeLeft = arith.minsi %left, %last : index
      %safeRight = arith.minsi %right, %last : index
      %a = tensor.extract $order[%line, %safeLeft] : $order_type
      %b = tensor.extract $order[%line, %safeRight] : $order_type
      %aIndex = arith.index_cast %a : i64 to index
      %bIndex = arith.index_cast %b : i64 to index
      %aKey = tensor.extract $keys[%line, %aIndex] : $keys_type
      %bKey = tensor.extract $keys[%line, %bIndex] : $keys_type
      %inOrder = arith.cmpi sle, %aKey, %bKey : $key
      %hasLeft = arith.cmpi slt, %left, %middle : index
      %lacksRight = arith.cmpi sge, %right, %end : index
      %prefersLeft = arith.ori %inOrder, %lacksRight : i1
      %takesLeft = arith.andi %prefersLeft, %hasLeft : i1
      %taken = arith.select %takesLeft, %a, %b : i64
      %next = tensor.insert %taken into %now[%line, %to] : $order_type
      %leftStep = arith.select %takesLeft, $one, $zero : index
      %rightStep = arith.subi $one, %leftStep : index
      %nextLeft = arith.addi %left, %leftStep : index
      %nextRight = arith.addi %right, %rightStep : index
      scf.yield %next, %nextLeft, %nextRight : $order_type, index, index
    }
    scf.yield %done#0 : $order_type
  }
  scf.yield %merged : $order_type
}""")


def _keys(x: Tensor) -> Tensor:
    """Signed integers in x's order, with the zeros equal and NaN above all else."""
    if not x.is_float:
        return ordered(x)
    x = widened(x)
    magnitude = absolute(x).view(f"i{x.dtype.itemsize}")
    return select(is_nan(x), extremes(magnitude.dtype)[1], select(x < 0, -magnitude, magnitude))


def argsort(x: Tensor, axis: int, *, descending: bool = False) -> Tensor:
    """Equal elements keep their order."""
    if x.rank == 0 or x.size == 0:
        return full(x.shape, 0, I64)
    moved = movement.move_axis(~_keys(x) if descending else _keys(x), axis, -1)
    length, program = static(moved.shape[-1]), current()
    keys = moved.reshape(sizes.product(moved.shape[:-1]), length)

    def merge(_: Tensor, state: control.Tensors) -> list[Tensor]:
        order, run = state
        tensors = {"keys": keys, "order": order, "run": run, "spare": full(keys.shape, 0, I64)}
        counts = {"zero": 0, "one": 1, "lines": keys.shape[0], "length": length}
        text = _MERGE.substitute(
            {name: each.ssa.name for name, each in tensors.items()},
            **{name: program.index(size).name for name, size in counts.items()},
            key=signless(keys.dtype),
            keys_type=keys.type,
            order_type=order.type,
        )
        return [*control.named([order], program.statement(text, [order.type])), run * 2]

    start = [movement.iota(length).broadcast(keys.shape), full((), 1, I64)]
    order, _ = control.repeat((length - 1).bit_length(), merge, start)
    return movement.move_axis(order.reshape(*moved.shape), -1, axis)


def sorted_part(
    x: Tensor, axis: int, start: Size = 0, count: Size = None, *, descending: bool = False
) -> tuple[Tensor, Tensor]:
    """`count` values from `start` on in sorted order, by default all, and their indices."""
    order = argsort(x, axis, descending=descending)
    if x.rank and count is not None:
        order = movement.narrow(order, axis, start, count)
    return take_along(x, axis, order, from_end=False), order


def search_sorted(lines: Tensor, values: Tensor, *, right: bool) -> Tensor:
    """For each value, how many elements of its line are below it or, if `right`, not above it."""
    length, below = static(lines.shape[-1]), full(values.shape, 0, I64)
    lines, values = _keys(lines), _keys(values)
    for bit in reversed(range(length.bit_length())):
        further = below + (1 << bit)
        pivot = take_along(lines, -1, minimum(further, length) - 1, from_end=False)
        passes = (further <= length) & (pivot <= values if right else pivot < values)
        below = select(passes, further, below)
    return below
