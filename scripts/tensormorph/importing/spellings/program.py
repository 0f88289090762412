"""The function that is being written: MLIR text, and its weights as raw bytes beside it."""

import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from tensormorph.graph import DYNAMIC, Array, Type, element_of
from tensormorph.graph.attributes import dense
from tensormorph.graph.builder import scalar
from tensormorph.graph.sizes import VariableSize
from tensormorph.graph.syntax import quote, symbol_reference
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings.sizes import Size, is_static, linear_form, symbol
from tensormorph.importing.weights import WeightsFile

_LARGEST_INLINE = 32  # Elements.
_LARGEST_COMPARED = 1 << 16  # Bytes.
_NAME = re.compile(r"%\d+\b")
_INDEX_OPS = {"Add": "addi", "Mul": "muli", "Max": "maxsi", "Min": "minsi"}

_current: ContextVar["Program"] = ContextVar("program")


@dataclass(frozen=True)
class Value:
    name: str
    type: str


@dataclass(frozen=True)
class _Statement:
    results: list[str]
    text: str


@functools.cache
def signless(dtype: np.dtype[Any]) -> str:
    """The element type inside the graph. The spellings keep track of signs and of narrow types."""
    if dtype.kind == "u" or is_packed(dtype):
        return f"i{8 * dtype.itemsize}"
    return element_of(dtype)


def is_packed(dtype: np.dtype[Any]) -> bool:
    """Whether this is one of ml_dtypes' types of at most 8 bits, which travel as bytes."""
    return dtype.itemsize == 1 and dtype.name not in ("bool", "int8", "uint8")


def tensor_type(shape: Sequence[Size], element: str) -> str:
    return str(Type.tensor((size if is_static(size) else DYNAMIC for size in shape), element))


def current() -> "Program":
    return _current.get()


def _live(statements: Sequence[_Statement], root: str) -> list[_Statement]:
    """The statements that the text `root` depends on."""
    needed, kept = set(_NAME.findall(root)), []
    for statement in reversed(statements):
        if not needed.isdisjoint(statement.results):
            needed.update(_NAME.findall(statement.text))
            kept.append(statement)
    return kept[::-1]


def _identity(array: Array) -> object:
    """Equal for the same weights, and for short lists of the same values."""
    place = array.tobytes() if array.nbytes <= _LARGEST_COMPARED else array.ctypes.data
    return place, array.dtype, array.shape, array.strides


def _literal(array: Array) -> str:
    """The attribute that holds the array's values."""
    element = signless(array.dtype)
    value_type = tensor_type(array.shape, element)
    stored = array.view(f"i{array.itemsize}") if element[0] == "i" and element != "i1" else array
    if array.size == 1 or not any(array.strides):
        return f"dense<{scalar(stored.flat[0], element).partition(' ')[0]}> : {value_type}"
    return dense(stored, Type.parse(value_type))


def _terminator(name: str, values: Sequence[Value]) -> str:
    names, types = (", ".join(getattr(v, field) for v in values) for field in ("name", "type"))
    return f'"{name}"({names}) : ({types}) -> ()'


def _parameters(values: Sequence[Value]) -> str:
    return ", ".join(f"{value.name}: {value.type}" for value in values)


class Program:
    def __init__(self) -> None:
        self.place = "input"
        """Where the ops that follow stand in the user's model."""
        self.arguments: list[Value] = []
        self.declarations: set[str] = set()
        self.index_limits: dict[int, int] = {}
        """For an argument that is used as an index, the size of the smallest axis it indexes."""
        self.quantizes = False
        """Whether computed floats are rounded to steps, which any change of rounding can tip."""
        self.variables: dict[str, str] = {}
        """The declaration of each one that the function uses, by its name."""
        self.ranges: dict[Size, VariableSize] = {}
        """For each size symbol."""
        self.foreign_sizes: dict[Size, Size] = {}
        """A framework's own symbols, as our symbols or as the values that they are pinned to."""
        self._count = 0
        self._effects: list[str] = []
        self._blocks: list[list[_Statement]] = [[]]
        self._constants: dict[object, Value] = {}
        self._weights: dict[str, tuple[Array, str]] = {}
        self._derived: dict[object, tuple[Sequence[Array], Array]] = {}
        self._axes: dict[Size, tuple[Value, int]] = {}

    @contextmanager
    def writing(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            with np.errstate(all="ignore"):
                yield
        finally:
            _current.reset(token)

    def fresh(self, value_type: str) -> Value:
        self._count += 1
        return Value(f"%{self._count}", value_type)

    def argument(self, shape: Sequence[Size], element: str) -> Value:
        value = self.fresh(tensor_type(shape, element))
        self.arguments.append(value)
        for axis, size in enumerate(shape):
            self._axes.setdefault(size, (value, axis))
        return value

    def size(self, settled: int | VariableSize) -> Size:
        """The number, or a symbol for the variable size."""
        if isinstance(settled, int):
            return settled
        made = symbol(settled.name, may_be_zero=settled.low == 0)
        self.ranges[made] = settled
        return made

    def read_variable(self, name: str, initial: Array) -> Value:
        """What the last call left in a variable. It is declared here."""
        if not np.ascontiguousarray(initial).reshape(-1).view(np.uint8).any():
            initial = np.broadcast_to(np.zeros((), initial.dtype), initial.shape)
        reference = symbol_reference(name)
        self.variables[name] = f"tosa.variable {reference} = {_literal(initial)}"
        value_type = tensor_type(initial.shape, signless(initial.dtype))
        text = f"tosa.variable_read {reference} : {value_type}"
        return self.statement(text, [value_type], depth=0)[0]

    def effect(self, text: str) -> None:
        """An op without results. It comes at the end of the function, and is always kept."""
        self._effects.append(text)

    def write_variable(self, name: str, value: Value) -> None:
        reference = symbol_reference(name)
        self.effect(
            f"tosa.variable_write {reference}, {value.name} : {value.type} loc({quote(name)})"
        )

    def statement(self, text: str, types: Sequence[str], depth: int = -1) -> list[Value]:
        """Any op, as the text after its results."""
        results = [self.fresh(each) for each in types]
        names = [value.name for value in results]
        # MLIR would take a % in a location for no name, and _live must not either.
        location = quote(self.place).replace("%", r"\25")
        self._blocks[depth].append(
            _Statement(names, f"{', '.join(names)} = {text} loc({location})")
        )
        return results

    def emit_many(
        self,
        name: str,
        operands: Sequence[Value],
        types: Sequence[str],
        attributes: Mapping[str, str] | None = None,
        regions: Sequence[str] = (),
    ) -> list[Value]:
        text = f'"{name}"({", ".join(value.name for value in operands)})'
        if regions:
            text += f" ({', '.join(regions)})"
        if attributes:
            text += f" {{{', '.join(f'{key} = {value}' for key, value in attributes.items())}}}"
        signature = f"({', '.join(value.type for value in operands)}) -> ({', '.join(types)})"
        return self.statement(f"{text} : {signature}", types)

    def emit(self, name: str, operands: Sequence[Value], result: str, **attributes: str) -> Value:
        return self.emit_many(name, operands, [result], attributes)[0]

    def region(
        self,
        types: Sequence[str],
        body: Callable[[list[Value]], Sequence[Value]],
        terminator: str = "scf.yield",
    ) -> str:
        """The text of a region, whose ops `body` emits."""
        arguments = [self.fresh(each) for each in types]
        self._blocks.append([])
        try:
            last = _terminator(terminator, body(arguments))
        finally:
            statements = self._blocks.pop()
        lines = [statement.text for statement in _live(statements, last)]
        return "\n".join([f"{{\n^bb0({_parameters(arguments)}):", *lines, last, "}"])

    def _once(self, text: str, value_type: str) -> Value:
        """A constant, in the function's own block so that every region sees it."""
        if text not in self._constants:
            [self._constants[text]] = self.statement(text, [value_type], depth=0)
        return self._constants[text]

    def constant(self, array: Array) -> Value:
        value_type = tensor_type(array.shape, signless(array.dtype))
        if array.size == 0:
            return self._once(f"tensor.empty() : {value_type}", value_type)
        if array.size <= _LARGEST_INLINE or not any(array.strides):
            text = f'"tosa.const"() {{values = {_literal(array)}}} : () -> {value_type}'
            return self._once(text, value_type)
        key = array.ctypes.data, array.strides, value_type
        if key not in self._constants:
            [value] = self.statement("weights", [value_type], depth=0)
            self._constants[key], self._weights[value.name] = value, (array, value_type)
        return self._constants[key]

    def derived(self, compute: Callable[..., Array], *sources: Array) -> Array:
        """`compute(*sources)`, once for all the layers that share these weights."""
        key = compute, *map(_identity, sources)
        if key not in self._derived:  # Holding the sources keeps their addresses in use.
            self._derived[key] = sources, compute(*sources)
        return self._derived[key][1]

    def shape(self, sizes: Sequence[Size]) -> Value:
        """A TOSA shape operand, with -1 for a symbolic size."""
        numbers = [int(size) if is_static(size) else -1 for size in sizes]
        values, result = f"dense<{numbers or ''}>", f"!tosa.shape<{len(sizes)}>"
        text = (
            f"tosa.const_shape {{values = {values} : tensor<{len(sizes)}xindex>}} : () -> {result}"
        )
        return self._once(text, result)

    def index(self, size: Size) -> Value:
        """A size's value at run time."""
        if is_static(size):
            return self._once(f"arith.constant {int(size)} : index", "index")
        if size in self._axes:
            argument, axis = self._axes[size]
            return self.emit("tensor.dim", [argument, self.index(axis)], "index")
        for length in self._axes if size.is_Symbol else ():
            if (form := linear_form(length)) and form[0] == size:
                multiple = self.emit("arith.subi", [*map(self.index, (length, form[2]))], "index")
                return self.emit("arith.floordivsi", [multiple, self.index(form[1])], "index")
        kind, parts = type(size).__name__, size.args
        numerator, denominator = (parts[0] if kind == "floor" else size).as_numer_denom()
        if denominator != 1:
            name, parts = "floordivsi", (numerator, denominator)
        elif kind == "Pow":
            name, parts = "muli", (parts[0],) * int(parts[1])
        elif not (name := _INDEX_OPS.get(kind, "")):
            raise UnsupportedError(f"the size {size} does not follow from the inputs' shapes")
        return functools.reduce(
            lambda a, b: self.emit(f"arith.{name}", [a, b], "index"), map(self.index, parts)
        )

    def finish(
        self,
        name: str,
        results: Sequence[Value],
        attributes: Mapping[str, str],
        weights: WeightsFile,
    ) -> str:
        """The function's text. `tensormorph-load-weights` joins it with what goes to `weights`."""
        last = "\n".join([*self._effects, _terminator("func.return", results)])
        entries = ", ".join(f"{key} = {value}" for key, value in attributes.items())
        types = ", ".join(value.type for value in results)
        lines = [f"func.func {symbol_reference(name)}({_parameters(self.arguments)}) -> ({types})"]
        lines.append(f"attributes {{{entries}}} {{")
        for statement in _live(self._blocks[0], last):
            text = statement.text
            if statement.results[0] in self._weights:
                array, value_type = self._weights[statement.results[0]]
                placeholder = f"values = dense_resource<__elided__> : {value_type}"
                op = f'"tosa.const"() {{{placeholder}, tensormorph.offset = {weights.add(array)}}}'
                text = text.replace("weights", f"{op} : () -> {value_type}", 1)
            lines.append(text)
        # Some are copies, which need not stay while MLIR runs.
        self._weights.clear()
        self._derived.clear()
        return "\n".join([*lines, last, "}"])
