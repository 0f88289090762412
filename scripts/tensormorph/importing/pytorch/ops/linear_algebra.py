"""torch.linalg. Where PyTorch raises for a singular matrix, these give infinities or NaN."""

from typing import Any

import numpy as np

from tensormorph.importing.pytorch.table import Op, Operands, add_rows, spells
from tensormorph.importing.spellings import (
    arithmetic,
    functions,
    indexing,
    linear_algebra,
    movement,
    reductions,
)
from tensormorph.importing.spellings.linear_algebra import (
    diagonal,
    identity,
    lu,
    solve_lu,
    solve_triangular,
)
from tensormorph.importing.spellings.movement import narrow, swap_last
from tensormorph.importing.spellings.products import matmul
from tensormorph.importing.spellings.tensor import I64, Operand, Tensor, constant, select


def _flipped(x: Tensor, flip: bool) -> Tensor:
    return swap_last(x) if flip else x


def _first(flags: Tensor) -> Tensor:
    """LAPACK's `info`: where the first flag is, counting from 1, or else 0."""
    past = flags.shape[-1] + 1
    found = reductions.reduce(
        "min", select(flags, movement.positions(flags, -1) + 1, past), [-1], False
    )
    return select(found >= past, 0, found)


def _factor(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    packed, pivots = lu(x)
    return packed, pivots + 1, _first(diagonal(packed).equals(0))


@spells("lu_unpack")
def _unpack(_: Op, packed: Tensor, pivots: Tensor, *__: bool) -> tuple[Tensor, ...]:
    steps = min(packed.shape[-2:])
    lower = narrow(indexing.triangle(packed, -1, upper=False), -1, 0, steps) + np.eye(
        packed.shape[-2], steps
    )
    order = linear_algebra.permuted(identity(packed), pivots.to(I64) - 1)
    return swap_last(order), lower, narrow(indexing.triangle(packed, 0, upper=True), -2, 0, steps)


@spells("_linalg_slogdet")
def _log_determinant(_: Op, x: Tensor) -> tuple[Tensor, ...]:
    packed, pivots = lu(x)
    signs = reductions.reduce("product", arithmetic.sign(diagonal(packed)), [-1], False)
    size = reductions.total(functions.log(arithmetic.absolute(diagonal(packed))), [-1], False)
    return signs * linear_algebra.pivots_sign(pivots, x), size


@spells("linalg_lu_solve")
def _solve_factored(
    _: Op, packed: Tensor, pivots: Tensor, b: Tensor, left: bool = True, adjoint: bool = False
) -> Tensor:
    y = solve_lu(packed, pivots.to(I64) - 1, _flipped(b, not left), transposed=adjoint == left)
    return _flipped(y, not left)


@spells("_linalg_solve_ex")
def _solve(op: Op, a: Tensor, b: Tensor, left: bool, _: bool) -> tuple[Any, ...]:
    packed, pivots, info = _factor(a)
    is_vector = b.rank == 1 or b.shape == a.shape[:-1]
    y = _solve_factored(op, packed, pivots, movement.unsqueeze(b, -1) if is_vector else b, left)
    return y.reshape(*op.out.shape), None, None, info


@spells("linalg_inv_ex")
def _inverse(op: Op, x: Tensor, _: bool) -> tuple[Tensor, Tensor]:
    packed, pivots, info = _factor(x)
    return _solve_factored(op, packed, pivots, identity(x)), info


@spells("linalg_cholesky_ex cholesky")
def _cholesky(op: Op, x: Tensor, upper: bool, _: bool = False) -> Any:
    lower = linear_algebra.cholesky(_flipped(x, upper))
    y = _flipped(lower, upper)
    return y if op.name == "cholesky" else (y, _first(~(diagonal(lower) > 0)))


@spells("cholesky_solve")
def _solve_cholesky(_: Op, b: Tensor, factor: Tensor, upper: bool) -> Tensor:
    lower = _flipped(factor, upper)
    return solve_triangular(swap_last(lower), solve_triangular(lower, b, upper=False), upper=True)


@spells("linalg_qr")
def _qr(op: Op, x: Tensor, mode: str) -> tuple[Tensor, Tensor]:
    packed, factors = linear_algebra.householder(x)
    kept = x.shape[-2] if mode == "complete" else min(x.shape[-2:])
    q = narrow(linear_algebra.reflections(packed, factors), -1, 0, kept)
    return constant([], x.dtype) if mode == "r" else q, narrow(
        indexing.triangle(packed, 0, upper=True), -2, 0, kept
    )


@spells("ormqr")
def _times_q(
    _: Op, packed: Tensor, factors: Tensor, x: Tensor, left: bool, transposed: bool
) -> Tensor:
    q = _flipped(linear_algebra.reflections(packed, factors), transposed)
    return matmul(q, x) if left else matmul(x, q)


# The signs of singular vectors and eigenvectors are open, so PyTorch's cannot be matched.
@spells("_linalg_svd")
def _singular_values(_: Op, x: Tensor, *__: Any) -> tuple[Any, ...]:
    return None, linear_algebra.singular_values(x)


@spells("_linalg_eigh")
def _eigenvalues(_: Op, x: Tensor, triangle: str, __: bool) -> tuple[Tensor]:
    return (linear_algebra.eigenvalues(linear_algebra.symmetric(x, upper=triangle == "U")),)


@spells("linalg_pinv.atol_rtol_tensor")
def _pseudo_inverse(
    _: Op, x: Tensor, absolute: Operand, relative: Operand, is_symmetric: bool
) -> Tensor:
    absolute = absolute or constant(0.0)
    relative = relative or select(
        absolute > 0, 0, constant(float(np.finfo(x.dtype).eps) * max(x.shape[-2:]))
    )
    x = linear_algebra.symmetric(x, upper=False) if is_symmetric else x
    return linear_algebra.pseudo_inverse(x, absolute, relative)


add_rows(
    Operands.WIDENED,
    {
        "linalg_lu_factor_ex": lambda _, x, *__: _factor(x),
        "linalg_lu": lambda op, x, _: _unpack(op, *_factor(x)[:2]),
        "_linalg_det": lambda _, x: linear_algebra.determinant(x),
        "linalg_solve_triangular": lambda _, a, b, upper, left, unit: _flipped(
            solve_triangular(
                _flipped(a, not left), _flipped(b, not left), upper=upper == left, unit=unit
            ),
            not left,
        ),
        "triangular_solve": lambda op, b, a, upper, transposed, unit: (
            solve_triangular(_flipped(a, transposed), b, upper=upper != transposed, unit=unit),
            a.broadcast(op.out.shape[:-2] + a.shape[-2:]),
        ),
        "cholesky_inverse": lambda op, x, upper: _solve_cholesky(op, identity(x), x, upper),
        "geqrf": lambda _, x: linear_algebra.householder(x),
        "linalg_householder_product": lambda _, x, factors: narrow(
            linear_algebra.reflections(x, factors), -1, 0, x.shape[-1]
        ),
        "linalg_matrix_exp": lambda _, x: linear_algebra.exponential(x),
    },
)
