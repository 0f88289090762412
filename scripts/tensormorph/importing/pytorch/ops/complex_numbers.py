"""Fourier transforms, and the arithmetic on complex numbers that signal processing needs."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tensormorph.importing.pytorch.ops.movement import pad
from tensormorph.importing.pytorch.table import Op, Operands, add_rows, spells
from tensormorph.importing.spellings import fourier, functions, reductions
from tensormorph.importing.spellings.fourier import Complex
from tensormorph.importing.spellings.products import matmul
from tensormorph.importing.spellings.sizes import static
from tensormorph.importing.spellings.tensor import BOOL, Operand, Tensor, constant, full


def _lifted(op: Op, x: Operand) -> Complex:
    """As a complex number of the result's precision."""
    real = np.finfo(op.out.dtype).dtype
    if not isinstance(x, Tensor | Complex):
        x = Complex(constant(np.real(x)), constant(np.imag(x)))
    return Complex.of(x).map(lambda part: part.to(real))


def _scaled(x: Tensor, lengths: Sequence[int], normalization: int) -> Tensor:
    return x * math.prod(map(static, lengths)) ** (-normalization / 2) if normalization else x


def _transformed(x: Any, axes: Sequence[int], inverse: bool) -> Any:
    for axis in axes:
        x = fourier.transform(x, axis, inverse=inverse)
    return x


@spells("_fft_r2c", Operands.COMPLEX)
def _from_real(_: Op, x: Tensor, axes: Sequence[int], normalization: int, half: bool) -> Any:
    scaled = _scaled(x, [x.shape[axis] for axis in axes], normalization)
    return _transformed(fourier.transform(scaled, axes[-1], half=half), axes[:-1], False)


@spells("_fft_c2c", Operands.COMPLEX)
def _between(op: Op, x: Complex, axes: Sequence[int], normalization: int, forward: bool) -> Any:
    lengths = [op.out.shape[axis] for axis in axes]
    return _transformed(
        x.map(lambda part: _scaled(part, lengths, normalization)), axes, not forward
    )


@spells("_fft_c2r", Operands.COMPLEX)
def _to_real(op: Op, x: Complex, axes: Sequence[int], normalization: int, length: int) -> Tensor:
    y = fourier.real_inverse(_transformed(x, axes[:-1], True), axes[-1], length)
    return _scaled(y, [op.out.shape[axis] for axis in axes], normalization)


def _add(op: Op, a: Operand, b: Operand, alpha: complex) -> Complex:
    a, b = _lifted(op, a), _lifted(op, b)
    b = b if alpha == 1 else b.times(_lifted(op, alpha))
    return Complex(a.real + b.real, a.imag + b.imag)


def _multiply(op: Op, a: Operand, b: Operand) -> Complex:
    a, b = (b, a) if isinstance(a, Tensor) and isinstance(b, Complex) else (a, b)
    a, factor = _lifted(op, a), _lifted(op, b)
    return (
        a.times(factor)
        if isinstance(b, Complex | complex)
        else a.map(lambda part: part * factor.real)
    )


def _divide(op: Op, a: Operand, b: Operand) -> Complex:
    a, divisor = _lifted(op, a), _lifted(op, b)
    if not isinstance(b, Complex | complex):
        return a.map(lambda part: part / divisor.real)
    size = functions.hypot(divisor.real, divisor.imag)
    return a.times(divisor.conjugate().map(lambda part: part / size)).map(lambda part: part / size)


def _polar(size: Tensor, angle: Tensor) -> Complex:
    return Complex(size * functions.cos(angle), size * functions.sin(angle))


def _convert(op: Op, x: Tensor | Complex, *_: Any) -> Tensor | Complex:
    if op.out.dtype.kind == "c":
        return _lifted(op, x)
    assert isinstance(x, Complex)
    return x.real.to(BOOL) | x.imag.to(BOOL) if op.out.dtype == BOOL else x.real


def _spread(op: Op, x: Operand) -> Complex:
    return _lifted(op, x).map(lambda part: part.broadcast(op.out.shape))


add_rows(
    Operands.COMPLEX,
    {
        "view_as_real": lambda _, x: x.pairs(),
        "view_as_complex": lambda _, x: Complex.from_pairs(x),
        "complex": lambda op, real, imag: _spread(op, Complex(real, imag)),
        "polar": lambda _, size, angle: _polar(size, angle),
        "abs": lambda _, x: functions.hypot(x.real, x.imag),
        "angle": lambda _, x: functions.atan2(x.imag, x.real),
        "_conj _conj_physical prims.conj prims.conj_physical": lambda _, x: x.conjugate(),
        "neg _neg_view": lambda _, x: x.map(Tensor.__neg__),
        "exp": lambda _, x: _polar(functions.exp(x.real), x.imag),
        "add": _add,
        "sub": lambda op, a, b, alpha: _add(op, a, b, -alpha),
        "mul": _multiply,
        "div.Tensor div.Scalar": _divide,
        "matmul.default mm.default bmm.default": lambda _, a, b: a.times(b, matmul),
        "sum.dim_IntList": lambda op, x, axes, keep, _: _lifted(op, x).map(
            lambda part: reductions.total(part, axes or range(part.rank), keep)
        ),
        "_to_copy prims.convert_element_type": _convert,
        "copy full full_like": lambda op, _, x, *__: _spread(op, x),
        "empty empty_like empty_strided empty_permuted": lambda op, *_: full(
            op.out.shape, 0, np.finfo(op.out.dtype).dtype
        ),
        "constant_pad_nd": lambda op, x, amounts, value: Complex(
            pad(op, x.real, amounts, np.real(value)), pad(op, x.imag, amounts, np.imag(value))
        ),
    },
)
