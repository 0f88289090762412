"""Factorizations of batches of matrices, each as one loop over whole-matrix steps."""

import math

import numpy as np

from tensormorph.importing.spellings import (
    control,
    functions,
    indexing,
    movement,
    reductions,
    sorting,
)
from tensormorph.importing.spellings.arithmetic import absolute, ceil, clamp, power
from tensormorph.importing.spellings.control import Tensors
from tensormorph.importing.spellings.movement import narrow, positions, swap_last, unsqueeze
from tensormorph.importing.spellings.products import matmul
from tensormorph.importing.spellings.reductions import total
from tensormorph.importing.spellings.sizes import broadcast_shapes, static
from tensormorph.importing.spellings.tensor import F64, I64, Tensor, constant, full, select

_SWEEPS = 15  # Jacobi's method converges quadratically after a few.
_TAYLOR_TERMS = 14


def identity(like: Tensor, size: int | None = None) -> Tensor:
    size = static(like.shape[-2]) if size is None else size
    return constant(np.eye(size), like.dtype).broadcast((*like.shape[:-2], size, size))


def diagonal(x: Tensor) -> Tensor:
    rows, columns = map(static, x.shape[-2:])
    return indexing.take(
        x.reshape(*x.shape[:-2], rows * columns), -1, np.arange(min(rows, columns)) * (columns + 1)
    )


def _line(x: Tensor, axis: int, index: Tensor) -> Tensor:
    """Row or column `index`, keeping its axis."""
    return indexing.take(x, axis, index.reshape(1), from_end=False)


def _swapped_rows(x: Tensor, row: Tensor, others: Tensor) -> Tensor:
    rows = positions(x, -2)
    sources = select(rows.equals(row), others, select(rows.equals(others), row, rows))
    return indexing.take_along(x, -2, sources.broadcast(x.shape), from_end=False)


def lu(x: Tensor) -> tuple[Tensor, Tensor]:
    """Both triangles in one matrix, and the row that each step swapped in, as LAPACK has them."""
    steps, rows, columns = min(map(static, x.shape[-2:])), positions(x, -2), positions(x, -1)

    def eliminate(k: Tensor, state: Tensors) -> list[Tensor]:
        pivot = reductions.arg_extremum(
            select(rows >= k, absolute(_line(state[0], -1, k)), -1), -2, largest=True
        )
        a = _swapped_rows(state[0], k, pivot)
        column, row = _line(a, -1, k), _line(a, -2, k)
        factors = column / select(_line(row, -1, k).equals(0), 1, _line(row, -1, k))
        below = select(columns.equals(k), factors, select(columns > k, a - factors * row, a))
        return [select(rows > k, below, a), pivot.reshape(*x.shape[:-2])]

    if x.size == 0:
        return x, full((*x.shape[:-2], steps), 0, I64)
    packed, pivots = control.scan(steps, eliminate, [x])
    return packed, movement.move_axis(pivots, 0, -1)


def permuted(x: Tensor, pivots: Tensor) -> Tensor:
    """With the rows swapped as `lu` did."""

    def swap(k: Tensor, state: Tensors) -> list[Tensor]:
        return [_swapped_rows(state[0], k, unsqueeze(_line(pivots, -1, k), -1))]

    x = x.broadcast((*broadcast_shapes(x.shape[:-2], pivots.shape[:-1]), *x.shape[-2:]))
    return control.repeat(pivots.shape[-1], swap, [x])[0] if x.size else x


def pivots_sign(pivots: Tensor, like: Tensor) -> Tensor:
    signs = select(pivots.equals(positions(pivots, -1)), constant(1, like.dtype), -1)
    return reductions.reduce("product", signs, [-1], keep=False)


def determinant(x: Tensor) -> Tensor:
    packed, pivots = lu(x)
    return reductions.reduce("product", diagonal(packed), [-1], keep=False) * pivots_sign(pivots, x)


def solve_triangular(a: Tensor, b: Tensor, *, upper: bool, unit: bool = False) -> Tensor:
    """Reads only one triangle of a, and if `unit` not its diagonal."""
    size, rows = static(a.shape[-1]), positions(b, -2)

    def substitute(step: Tensor, state: Tensors) -> list[Tensor]:
        k = size - 1 - step if upper else step
        column, solved = _line(a, -1, k), _line(state[0], -2, k)
        solved = solved if unit else solved / _line(column, -2, k)
        rest = select(rows < k if upper else rows > k, state[0] - column * solved, state[0])
        return [select(rows.equals(k), solved, rest)]

    b = b.broadcast((*broadcast_shapes(a.shape[:-2], b.shape[:-2]), *b.shape[-2:]))
    return control.repeat(size, substitute, [b])[0] if b.size else b


def solve_lu(packed: Tensor, pivots: Tensor, b: Tensor, *, transposed: bool = False) -> Tensor:
    if not transposed:
        lower = solve_triangular(packed, permuted(b, pivots), upper=False, unit=True)
        return solve_triangular(packed, lower, upper=True)
    y = solve_triangular(swap_last(packed), b, upper=False)
    y = solve_triangular(swap_last(packed), y, upper=True, unit=True)
    return matmul(swap_last(permuted(identity(packed), pivots)), y)


def cholesky(x: Tensor) -> Tensor:
    """The lower factor, from the lower triangle. NaN unless the matrix is positive definite."""
    columns = positions(x, -1)

    def eliminate(k: Tensor, state: Tensors) -> list[Tensor]:
        column = _line(state[0], -1, k)
        column = column / functions.sqrt(_line(column, -2, k))
        rest = select(columns > k, state[0] - column * swap_last(column), state[0])
        return [select(columns.equals(k), column, rest)]

    return (
        indexing.triangle(control.repeat(x.shape[-1], eliminate, [x])[0], 0, upper=False)
        if x.size
        else x
    )


def _reflector(packed: Tensor, k: Tensor) -> Tensor:
    rows = positions(packed, -2)
    return select(rows > k, _line(packed, -1, k), rows.equals(k).to(packed.dtype))


def householder(x: Tensor) -> tuple[Tensor, Tensor]:
    """R with the reflectors below it, and their factors, as LAPACK's QR has them."""
    steps, rows, columns = min(map(static, x.shape[-2:])), positions(x, -2), positions(x, -1)

    def reflect(k: Tensor, state: Tensors) -> list[Tensor]:
        a = state[0]
        column = _line(a, -1, k)
        head, tail = _line(column, -2, k), reductions.norm(select(rows > k, column, 0), 2, [-2])
        length, is_done = functions.hypot(head, tail), tail.equals(0)
        peak = select(is_done, head, select(head < 0, length, -length))
        factor = select(is_done, 0, (peak - head) / peak)
        column = select(
            rows > k, column / select(is_done, 1, head - peak), select(rows.equals(k), peak, column)
        )
        a = select(columns.equals(k), column, a)
        vector = _reflector(a, k)
        return [
            select(columns > k, a - vector * factor * total(vector * a, [-2]), a),
            factor.reshape(*x.shape[:-2]),
        ]

    if x.size == 0:
        return x, full((*x.shape[:-2], steps), 0, x.dtype)
    packed, factors = control.scan(steps, reflect, [x])
    return packed, movement.move_axis(factors, 0, -1)


def reflections(packed: Tensor, factors: Tensor) -> Tensor:
    """The square Q that `householder` stands for."""
    count, start = static(factors.shape[-1]), identity(packed)

    def reflect(k: Tensor, state: Tensors) -> list[Tensor]:
        vector = _reflector(packed, k)
        return [
            state[0]
            - matmul(state[0], vector) * unsqueeze(_line(factors, -1, k), -1) * swap_last(vector)
        ]

    return control.repeat(count, reflect, [start])[0] if start.size else start


def _orthogonalized(x: Tensor) -> tuple[Tensor, Tensor]:
    """x V, with orthogonal columns, and V: Jacobi's one-sided method, in f64."""
    rows, size = static(x.shape[-2]), static(x.shape[-1])
    even = size + size % 2
    both = movement.pad_axis(
        movement.concat([x.to(F64), identity(x, size).to(F64)], -2), -1, 0, even - size
    )
    # As in a tournament, column i meets its mirror image, and then all but the first move on.
    half, moves = even // 2, np.array([0, even - 1, *range(1, even - 1)])

    def rotate(_: Tensor, state: Tensors) -> list[Tensor]:
        a, b = narrow(state[0], -1, 0, half), movement.reverse(narrow(state[0], -1, half, half), -1)
        p, q = narrow(a, -2, 0, rows), narrow(b, -2, 0, rows)
        overlap = total(p * q, [-2])
        ratio = total(q * q - p * p, [-2]) / (overlap * 2)
        tangent = select(
            overlap.equals(0), 0, 1 / (absolute(ratio) + functions.sqrt(ratio * ratio + 1))
        )
        tangent = select(ratio < 0, -tangent, tangent)
        cosine = functions.rsqrt(tangent * tangent + 1)
        pair = (a - b * tangent) * cosine, movement.reverse((b + a * tangent) * cosine, -1)
        return [indexing.take(movement.concat(pair, -1), -1, moves)]

    done = narrow(control.repeat(_SWEEPS * (even - 1), rotate, [both])[0], -1, 0, size)
    return narrow(done, -2, 0, rows), narrow(done, -2, rows, size)


def singular_values(x: Tensor) -> Tensor:
    """From the largest down."""
    x = swap_last(x) if x.shape[-2] < x.shape[-1] else x
    if x.size == 0:
        return full((*x.shape[:-2], x.shape[-1]), 0, x.dtype)
    lengths = reductions.norm(_orthogonalized(x)[0], 2, [-2], keep=False)
    return sorting.sorted_part(lengths, -1, descending=True)[0].to(x.dtype)


def symmetric(x: Tensor, *, upper: bool) -> Tensor:
    """The symmetric matrix that one triangle stands for."""
    return select((positions(x, -2) <= positions(x, -1)).equals(upper), x, swap_last(x))


def eigenvalues(x: Tensor) -> Tensor:
    """Of a symmetric matrix, from the least up. Shifted, they are its singular values."""
    shift = reductions.norm(x.to(F64), 2, [-2, -1])
    values = singular_values(x.to(F64) + identity(x).to(F64) * shift)
    return movement.reverse(values - movement.squeeze(shift, -1), -1).to(x.dtype)


def pseudo_inverse(x: Tensor, absolute_bound: Tensor, relative_bound: Tensor) -> Tensor:
    """Singular values within either bound count as zero. The bounds have the batch's shape."""
    if x.shape[-2] < x.shape[-1]:
        return swap_last(pseudo_inverse(swap_last(x), absolute_bound, relative_bound))
    scaled, basis = _orthogonalized(x)
    lengths = reductions.norm(scaled, 2, [-2])
    bounds = [unsqueeze(bound.to(F64), -1, -2) for bound in (absolute_bound, relative_bound)]
    counts = (lengths > bounds[0]) & (lengths > bounds[1] * reductions.reduce("max", lengths, [-1]))
    return matmul(basis * select(counts, 1 / (lengths * lengths), 0), swap_last(scaled)).to(x.dtype)


def exponential(x: Tensor) -> Tensor:
    """Taylor's series for x / 2^n, squared n times, in f64."""
    wide = x.to(F64)
    size = reductions.norm(wide, 2, [-2, -1])
    halvings = clamp(ceil(functions.log(size) / math.log(2)) + 1, 0, 1024)
    small, y = wide / power(constant(2, F64), halvings), identity(wide)
    for term in range(_TAYLOR_TERMS, 0, -1):
        y = identity(wide) + matmul(small, y) / term

    def square(state: Tensors) -> list[Tensor]:
        return [select(state[1] > 0, matmul(state[0], state[0]), state[0]), state[1] - 1]

    done = control.repeat_while(
        lambda s: reductions.reduce("any", s[1] > 0, range(x.rank)), square, [y, halvings]
    )
    return done[0].to(x.dtype)
