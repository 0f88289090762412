"""The ops of arith and tensor that spell variable sizes, and the calls that are marked for kernels.

Each gives one pair of values and slack.
"""

import operator

import numpy as np

from support.elements import FLOATS, float_info, narrow
from tensormorph.graph import DTYPES, DYNAMIC

# Stands for an operand in a list of static offsets or sizes.
RUNTIME = -(1 << 63)

MARK = "tensormorph.kernel_for"
COMBINERS = {
    "scatter": None,
    "scatter_sum": np.add,
    "scatter_product": np.multiply,
    "scatter_max": np.maximum,
    "scatter_min": np.minimum,
}
SCALAR_OPS = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.floordivsi": operator.floordiv,
    "arith.ceildivsi": lambda a, b: -(-a // b),
    "arith.minsi": min,
    "arith.maxsi": max,
    "arith.index_cast": lambda a: a,
}
# In the order of arith.cmpi's predicates.
COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)


def exact(values):
    values = np.asarray(values)
    return values, np.zeros(values.shape)


def filled(listed, operands, mark):
    """The list, with the next of the `operands` for each `mark`."""
    return [int(next(operands).values) if n == mark else n for n in listed]


def result_shape(op, operands):
    return filled(op.results[0].type.shape, iter(operands), DYNAMIC)


def box(op, shape, operands):
    operands = iter(operands)
    starts, counts = (
        filled(op.attribute(name), operands, RUNTIME) for name in ("static_offsets", "static_sizes")
    )
    ranges = list(zip(starts, counts, shape, strict=True))
    if any(min(start, count) < 0 or start + count > size for start, count, size in ranges):
        raise IndexError(f"{counts} elements from {starts} are not in {shape}")
    return tuple(slice(start, start + count) for start, count, _ in ranges)


def extract_slice(op, x, *rest):
    return [part[box(op, part.shape, rest)] for part in x]


def insert_slice(op, new, x, *rest):
    parts = [np.array(part) for part in x]
    for part, update in zip(parts, new, strict=True):
        place = part[box(op, part.shape, rest)]
        place[...] = update.reshape(place.shape)
    return parts


def from_elements(op, *elements):
    shape = op.results[0].type.shape
    return [np.reshape(part, shape) for part in zip(*elements, strict=True)]


def compare(op, a, b):
    return exact(COMPARISONS[op.attribute("predicate")](a.values, b.values))


def scalar_op(op, *operands):
    result = SCALAR_OPS[op.name](*(int(x.values) for x in operands))
    return exact(narrow(result, op.results[0].type.element))


def empty(op, *sizes):
    shape = result_shape(op, sizes)
    return narrow(np.zeros(shape), op.results[0].type.storage), np.full(shape, np.inf)


def bitcast(op, x):
    source, target = (DTYPES[value.type.storage] for value in (*op.operands, *op.results))
    values = narrow(x.values.astype(source).view(target), op.results[0].type.storage)
    return values, np.where(x.slack > 0, np.inf, 0.0)


def sort(op, keys):
    count = op.results[0].type.shape[1]
    order = np.argsort(keys.values, 1, kind="stable")[:, : None if count == DYNAMIC else count]
    return order, np.where(keys.slack.any(1, keepdims=True), np.inf, np.zeros(order.shape))


def scatter(op, table, indices, updates):
    """One update after the other, each rounded."""
    combine = COMBINERS[op.attribute(MARK)]
    values, slack, element = (
        np.array(table.values),
        np.array(table.slack),
        op.results[0].type.storage,
    )
    for (n, w), k in np.ndenumerate(indices.values):
        old, new, moved = values[n, k], updates.values[n, w], updates.slack[n, w]
        result = narrow(combine(old, new), element) if combine else new
        if combine is np.multiply and (moved.any() or slack[n, k].any()):
            moved = np.inf
        elif combine:
            moved = moved + slack[n, k]
            if element in FLOATS:  # An operand that moved at all can tip the rounding.
                moved += (moved > 0) * float_info(element)[0] * np.abs(np.nan_to_num(result))
        values[n, k], slack[n, k] = result, moved
    return values, slack + (np.inf if indices.slack.any() else 0)


def marked_call(op, *operands):
    """By the mark's definition, so that the function's loops are tested against it too."""
    return (sort if op.attribute(MARK) == "sort" else scatter)(op, *operands)


UPSTREAM_OPS = {
    "arith.bitcast": bitcast,
    **dict.fromkeys(SCALAR_OPS, scalar_op),
    "arith.cmpi": compare,
    "tensor.dim": lambda op, x, axis: exact(x.values.shape[axis.values]),
    "tensor.empty": empty,
    "tensor.extract": lambda op, x, *at: [
        np.asarray(part[tuple(int(i.values) for i in at)]) for part in x
    ],
    "tensor.extract_slice": extract_slice,
    "tensor.from_elements": from_elements,
    "tensor.insert_slice": insert_slice,
    "tensor.reshape": lambda op, x, shape: [part.reshape(shape.values) for part in x],
    "tensor.splat": lambda op, x, *sizes: [np.full(result_shape(op, sizes), part) for part in x],
}
