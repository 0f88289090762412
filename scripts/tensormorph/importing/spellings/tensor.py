"""A tensor of the graph, and the arithmetic and reshaping that every spelling needs.

Operands have one element type; a number or a size takes that of the tensor beside it. Ops on a few
known elements are evaluated at once, because models compute their shapes with them.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tensormorph.graph import Array
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import conditions, sizes
from tensormorph.importing.spellings.program import Value, current, is_packed, signless, tensor_type
from tensormorph.importing.spellings.sizes import Shape, Size

MOST_EVALUATED = 32
"""Elements. Larger constant expressions are the plugin's to fold."""

DType = np.dtype[Any]
Operand = Any
"""A tensor, an array, a number or a size."""

BOOL, I8, I16, I32, I64, F32, F64 = map(np.dtype, ("?", "i1", "i2", "i4", "i8", "f4", "f8"))


def is_float(dtype: DType) -> bool:
    return "float" in dtype.name


@dataclass(frozen=True, eq=False)
class Tensor:
    shape: Shape
    dtype: DType
    name: str = ""
    value: Array | None = None
    """The elements, if they are known. An array of objects holds symbolic sizes."""
    origin: int | None = None
    """The argument whose elements these are, if they have only been moved or cast."""

    __array_ufunc__ = None  # So that `array * tensor` comes to __rmul__.

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Size:
        return sizes.product(self.shape)

    @property
    def is_float(self) -> bool:
        return is_float(self.dtype)

    @property
    def type(self) -> str:
        return tensor_type(self.shape, signless(self.dtype))

    @property
    def ssa(self) -> Value:
        if self.value is None:
            return Value(self.name, self.type)
        program = current()
        if self.value.dtype != object:
            return program.constant(self.value)
        indices = [program.index(size) for size in self.value.flat]
        elements = [program.emit("arith.index_cast", [i], signless(self.dtype)) for i in indices]
        return program.emit("tensor.from_elements", elements, self.type)

    def known(self, what: str) -> Array:
        """The elements, for a spelling that needs them now."""
        if self.value is None:
            raise UnsupportedError(f"its {what} must be constant")
        return self.value

    def __add__(self, other: Operand) -> Tensor:
        return _apply("add", "logical_or", np.add, self, other)

    def __sub__(self, other: Operand) -> Tensor:
        return _apply("sub", "logical_xor", np.subtract, self, other)

    def __rsub__(self, other: Operand) -> Tensor:
        return like(other, self) - self

    def __mul__(self, other: Operand) -> Tensor:
        return _apply("mul", "logical_and", np.multiply, self, other)

    def __truediv__(self, other: Operand) -> Tensor:
        """For floats, correctly rounded. TOSA has only a reciprocal."""
        return upstream("arith.divf", self, other, evaluate=np.divide)

    def __rtruediv__(self, other: Operand) -> Tensor:
        return like(other, self) / self

    def __neg__(self) -> Tensor:
        if not self.is_float or self.value is not None:
            return self * -1  # TOSA's negate saturates.
        zero = constant([0], self.dtype)
        return op("tosa.negate", [self, zero, zero], self.shape, self.dtype)

    def __and__(self, other: Operand) -> Tensor:
        return _apply("bitwise_and", "logical_and", np.bitwise_and, self, other)

    def __or__(self, other: Operand) -> Tensor:
        return _apply("bitwise_or", "logical_or", np.bitwise_or, self, other)

    def __xor__(self, other: Operand) -> Tensor:
        return _apply("bitwise_xor", "logical_xor", np.bitwise_xor, self, other)

    def __invert__(self) -> Tensor:
        return _apply("bitwise_not", "logical_not", np.invert, self)

    def __gt__(self, other: Operand) -> Tensor:
        return _compare("greater", np.greater, self, other)

    def __ge__(self, other: Operand) -> Tensor:
        return _compare("greater_equal", np.greater_equal, self, other)

    def __lt__(self, other: Operand) -> Tensor:
        return like(other, self) > self

    def __le__(self, other: Operand) -> Tensor:
        return like(other, self) >= self

    __radd__, __rmul__, __rand__, __ror__ = __add__, __mul__, __and__, __or__

    def equals(self, other: Operand) -> Tensor:
        # SymPy's == compares spellings, where <= fails unless it is sure.
        return _compare("equal", lambda a, b: (a <= b) & (a >= b), self, other)

    def reshape(self, *shape: Size) -> Tensor:
        """One size may be -1."""
        if -1 in shape:
            others = sizes.product(size for size in shape if size != -1)
            rest = sizes.quotient(self.size, others) if others != 0 else 0
            shape = sizes.replaced(shape, shape.index(-1), rest)
        shape = tuple(map(sizes.simplified, shape))
        if sizes.is_static(*shape, *self.shape) and sizes.product(shape) != self.size:
            raise UnsupportedError(f"the shape {self.shape} cannot become {shape}")
        if shape == self.shape:
            return self
        if found := evaluated(lambda x: x.reshape(shape), [self], shape, self.dtype):
            return found
        if sum(not sizes.is_static(size) for size in shape) <= 1:
            return moved("tosa.reshape", [self, current().shape(shape)], shape)
        return moved("tensor.reshape", [self, constant(shape, I64)], shape)

    def with_rank(self, rank: int) -> Tensor:
        return self.reshape(*(1,) * (rank - self.rank), *self.shape)

    def broadcast(self, shape: Sequence[Size]) -> Tensor:
        wanted = tuple(map(sizes.simplified, shape))
        for old, new in zip(self.shape[::-1], wanted[::-1], strict=False):
            if not sizes.is_static(old) and new != 1:  # No op would see these two meet.
                conditions.require_equal(old, new, f"the sizes {old} and {new} must be equal")
        shape = sizes.broadcast_shapes(self.shape, wanted)
        x = self.with_rank(len(shape))
        x = x.reshape(*(1 if old == 1 else new for old, new in zip(x.shape, shape, strict=True)))
        if x.shape == shape:
            return x
        if x.value is not None and x.size == 1 and sizes.is_static(*shape, *_objects(x.value)):
            return constant(np.broadcast_to(x.value, shape))
        if found := evaluated(lambda a: np.broadcast_to(a, shape), [x], shape, x.dtype):
            return found
        repeats = [new if old == 1 else 1 for old, new in zip(x.shape, shape, strict=True)]
        if sizes.is_static(*repeats):
            return moved("tosa.tile", [x, current().shape(repeats)], shape)
        program = current()
        [true] = program.statement("arith.constant true", ["i1"])
        open_sizes = [program.index(size) for size in repeats if not sizes.is_static(size)]
        return select(op("tensor.splat", [true, *open_sizes], repeats, BOOL), x, x)

    def view(self, dtype: DTypeLike) -> Tensor:
        """The same bits as another type of the same width."""
        dtype = np.dtype(dtype)
        if self.value is not None and self.value.dtype != object:
            return constant(self.value.view(dtype))
        if signless(dtype) == signless(self.dtype):
            return replace(self, dtype=dtype)
        return op("arith.bitcast", [self], self.shape, dtype)

    def to(self, dtype: DTypeLike) -> Tensor:
        """Converts as C does: integers wrap, and floats lose their fraction."""
        return _cast(self, np.dtype(dtype))


def _objects(array: Array) -> list[Size]:
    return list(array.flat) if array.dtype == object else []


def constant(values: Any, dtype: DTypeLike | None = None) -> Tensor:
    array = np.asarray(values)
    dtype = np.dtype(dtype or array.dtype)
    if array.dtype == object and not sizes.is_static(*array.flat):
        exact = Tensor(array.shape, dtype if dtype.kind in "iu" else I64, value=array)
        return exact.to(dtype)
    return Tensor(array.shape, dtype, value=array.astype(dtype, copy=False))


def full(shape: Sequence[Size], value: Operand, dtype: DTypeLike) -> Tensor:
    return constant(value, dtype).broadcast(shape)


def like(operand: Operand, other: Tensor) -> Tensor:
    return operand if isinstance(operand, Tensor) else constant(operand, other.dtype)


def op(
    name: str,
    operands: Sequence[Tensor | Value],
    shape: Sequence[Size],
    dtype: DType,
    **attributes: str,
) -> Tensor:
    """An op with one result. TOSA has no empty tensors, so an empty result needs no op."""
    result = Tensor(tuple(map(sizes.simplified, shape)), dtype)
    if any(map(sizes.is_negative, result.shape)):
        raise UnsupportedError(f"its result would have the shape {result.shape}")
    if result.size == 0:
        return constant(np.empty([sizes.static(size) for size in shape], dtype))
    values = [each.ssa if isinstance(each, Tensor) else each for each in operands]
    return replace(result, name=current().emit(name, values, result.type, **attributes).name)


def moved(
    name: str, operands: Sequence[Tensor | Value], shape: Sequence[Size], **attributes: str
) -> Tensor:
    """An op that rearranges the elements of its first operand."""
    source = operands[0]
    assert isinstance(source, Tensor)
    return replace(op(name, operands, shape, source.dtype, **attributes), origin=source.origin)


def evaluated(
    function: Callable[..., Any] | None,
    operands: Sequence[Tensor],
    shape: Sequence[Size],
    dtype: DType,
) -> Tensor | None:
    """The result as a constant, if it is small and the operands are known."""
    if not function or any(x.value is None for x in operands) or not sizes.is_static(*shape):
        return None
    try:
        if sizes.product(shape) <= MOST_EVALUATED:
            return constant(function(*(x.value for x in operands)), dtype)
    except TypeError:  # It depends on the value of a symbolic size.
        pass
    return None


def _aligned(operands: Sequence[Operand]) -> tuple[list[Tensor], Shape]:
    first = next(each for each in operands if isinstance(each, Tensor))
    tensors = [like(each, first) for each in operands]
    if any(each.dtype != first.dtype for each in tensors):
        raise UnsupportedError(f"it mixes {' and '.join(str(each.dtype) for each in tensors)}")
    shape = sizes.broadcast_shapes(*(each.shape for each in tensors))
    return [each.with_rank(len(shape)) for each in tensors], shape


def elementwise(
    name: str,
    *operands: Operand,
    evaluate: Callable[..., Any] | None = None,
    dtype: DType | None = None,
    **attributes: str,
) -> Tensor:
    """An op of TOSA, which broadcasts."""
    tensors, shape = _aligned(operands)
    dtype = dtype or tensors[0].dtype
    shift = [constant([0], I8)] if name == "mul" else []
    return evaluated(evaluate, tensors, shape, dtype) or op(
        f"tosa.{name}", [*tensors, *shift], shape, dtype, **attributes
    )


def upstream(name: str, *operands: Operand, evaluate: Callable[..., Any] | None = None) -> Tensor:
    """An op of arith or math, which does not."""
    tensors, shape = _aligned(operands)
    if found := evaluated(evaluate, tensors, shape, tensors[0].dtype):
        return found
    whole = next((x for x in tensors if x.shape == shape), None)
    if whole and not sizes.is_static(*shape):
        # In this form, pinning the batch later carries through.
        tensors = [x if x.shape == shape else select(whole.equals(whole), x, x) for x in tensors]
    return op(name, [x.broadcast(shape) for x in tensors], shape, tensors[0].dtype)


def _apply(name: str, on_bools: str, evaluate: Callable[..., Any], *operands: Operand) -> Tensor:
    chosen = on_bools if operands[0].dtype == BOOL else name
    return elementwise(chosen, *operands, evaluate=evaluate)


def ordered(x: Tensor) -> Tensor:
    """Signed numbers in the order of x's. `unordered` is the inverse."""
    if x.dtype.kind == "u":
        return (x ^ (1 << (8 * x.dtype.itemsize - 1))).view(f"i{x.dtype.itemsize}")
    return x.to(I8) if x.dtype == BOOL else x


def unordered(x: Tensor, dtype: DType) -> Tensor:
    return x.view(dtype) ^ (1 << (8 * dtype.itemsize - 1)) if dtype.kind == "u" else x.to(dtype)


def _compare(name: str, evaluate: Callable[..., Any], a: Tensor, b: Operand) -> Tensor:
    return elementwise(name, ordered(a), ordered(like(b, a)), evaluate=evaluate, dtype=BOOL)


def select(condition: Tensor, a: Operand, b: Operand) -> Tensor:
    (a, b), shape = _aligned([a, b])
    shape = sizes.broadcast_shapes(condition.shape, shape)
    operands = [each.with_rank(len(shape)) for each in (condition, a, b)]
    return evaluated(np.where, operands, shape, a.dtype) or op(
        "tosa.select", operands, shape, a.dtype
    )


def all_of(flags: Sequence[Tensor]) -> Tensor:
    return functools.reduce(operator.and_, flags)


def _plain_cast(x: Tensor, dtype: DType) -> Tensor:
    if signless(dtype) == signless(x.dtype):
        return x.view(dtype)
    return replace(op("tosa.cast", [x], x.shape, dtype), origin=x.origin)


def _cast(x: Tensor, dtype: DType) -> Tensor:
    if dtype == x.dtype:
        return x
    if x.value is not None and x.value.dtype == object and dtype.kind in "iu":
        return replace(x, dtype=dtype)
    if found := evaluated(lambda a: a.astype(dtype), [x], x.shape, dtype):
        return found
    if is_packed(x.dtype) or is_packed(dtype):
        raise UnsupportedError(
            f"there is no arithmetic in {x.dtype if is_packed(x.dtype) else dtype}"
        )
    is_half = [is_float(each) and each.itemsize == 2 for each in (x.dtype, dtype)]
    if any(is_half) and F32 not in (x.dtype, dtype):
        return x.to(F32).to(dtype)
    if dtype == BOOL:
        return ~x.equals(0) if x.is_float else _plain_cast(x, dtype)
    if x.is_float and not is_float(dtype):
        whole = upstream("math.trunc", x)
        if dtype == np.uint64:
            return op("arith.fptoui", [whole], x.shape, dtype)
        return _plain_cast(whole, I64 if dtype in (I64, np.uint32) else I32).to(dtype)
    if x.dtype.kind == "u" and (is_float(dtype) or dtype.itemsize > x.dtype.itemsize):
        if x.dtype == np.uint64:
            return op("arith.uitofp", [x], x.shape, dtype)
        wide = _plain_cast(x, I64 if x.dtype == np.uint32 else I32) & np.iinfo(x.dtype).max
        return replace(wide, origin=x.origin).to(dtype)
    return _plain_cast(x, dtype)


def widened(x: Tensor) -> Tensor:
    """Half floats are computed in f32 and rounded once, as the frameworks do on a CPU."""
    return x.to(F32) if x.is_float and x.dtype.itemsize == 2 else x
