"""Complex numbers as pairs of real tensors, and their Fourier transforms."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tensormorph.graph import Array
from tensormorph.importing.spellings import indexing, movement
from tensormorph.importing.spellings.products import matmul
from tensormorph.importing.spellings.sizes import static
from tensormorph.importing.spellings.tensor import Operand, Tensor, constant, full

_LONGEST_DIRECT = 512


@dataclass(frozen=True)
class Complex:
    real: Tensor
    imag: Tensor

    @staticmethod
    def of(x: "Tensor | Complex") -> "Complex":
        return x if isinstance(x, Complex) else Complex(x, full(x.shape, 0, x.dtype))

    @staticmethod
    def from_pairs(x: Tensor) -> "Complex":
        """From a last axis of two."""
        return Complex(*indexing.coordinates_of(x))

    def pairs(self) -> Tensor:
        return movement.stack([self.real, self.imag], -1)

    def map(self, function: Callable[[Tensor], Tensor]) -> "Complex":
        return Complex(function(self.real), function(self.imag))

    def conjugate(self) -> "Complex":
        return Complex(self.real, -self.imag)

    def times(
        self, other: "Complex", product: Callable[[Tensor, Operand], Tensor] = Tensor.__mul__
    ) -> "Complex":
        return Complex(
            product(self.real, other.real) - product(self.imag, other.imag),
            product(self.real, other.imag) + product(self.imag, other.real),
        )


def _roots(exponents: Array, order: int, like: Tensor) -> Complex:
    angles = -2 * math.pi * (exponents % order) / order
    return Complex(constant(np.cos(angles), like.dtype), constant(np.sin(angles), like.dtype))


def _transform_last(x: Tensor | Complex, outputs: int) -> Complex:
    """One product or, for a long axis with factors, Cooley and Tukey's two shorter transforms."""
    real = x if isinstance(x, Tensor) else x.real
    *batch, length = real.shape
    rows = max(n for n in range(1, math.isqrt(length) + 1) if length % n == 0)
    if length <= _LONGEST_DIRECT or rows == 1:
        roots = _roots(np.outer(np.arange(length), np.arange(outputs)), length, real)
        return (
            roots.map(lambda part: matmul(x, part))
            if isinstance(x, Tensor)
            else x.times(roots, matmul)
        )
    columns = length // rows
    grid = Complex.of(x).map(lambda part: movement.swap_last(part.reshape(*batch, rows, columns)))
    twiddles = _roots(np.outer(np.arange(columns), np.arange(rows)), length, real)
    grid = _transform_last(grid, rows).times(twiddles).map(movement.swap_last)
    flat = _transform_last(grid, columns).map(
        lambda p: movement.swap_last(p).reshape(*batch, length)
    )
    return flat.map(lambda part: movement.narrow(part, -1, 0, outputs))


def transform(
    x: Tensor | Complex, axis: int, *, inverse: bool = False, half: bool = False
) -> Complex:
    """Unscaled. With `half`, only the frequencies that a real signal does not repeat."""

    def to_last(part: Tensor) -> Tensor:
        return movement.move_axis(part, axis, -1)

    length = static((x if isinstance(x, Tensor) else x.real).shape[axis])
    x = to_last(x) if isinstance(x, Tensor) else (x.conjugate() if inverse else x).map(to_last)
    y = _transform_last(x, length // 2 + 1 if half else length)
    return (y.conjugate() if inverse else y).map(lambda part: movement.move_axis(part, -1, axis))


def real_inverse(x: Complex, axis: int, length: int) -> Tensor:
    """The real signal with this half spectrum, unscaled."""
    count = length // 2 + 1
    x = x.map(lambda part: movement.pad_axis(part, axis, 0, count - part.shape[axis]))
    mirrored = x.map(lambda p: movement.reverse(movement.narrow(p, axis, 1, length - count), axis))
    whole = Complex(
        movement.concat([x.real, mirrored.real], axis),
        movement.concat([x.imag, -mirrored.imag], axis),
    )
    return transform(whole, axis, inverse=True).real
