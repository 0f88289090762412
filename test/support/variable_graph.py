"""A random graph whose sizes vary, with inputs for several runs.

In a value's type, a variable size is a large number that stands for its length in each run. So the
ops that do not look at sizes are built as for any other graph.
"""

import functools
import math
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from support.random_graph import RandomGraph
from support.samples import Sample, random_values
from support.upstream import RUNTIME, SCALAR_OPS
from tensormorph.graph import Type, Value
from tensormorph.graph import sizes as declared_sizes
from tensormorph.graph.builder import Builder, int_array

RUNS = 4
INDEX = Type.parse("index")
# A strided window leaves a stand-in above the limit of static sizes.
STATIC_LIMIT, FIRST_STAND_IN = 3000, 12_000
# Builder computes their shapes from the stand-ins, which `settled` then corrects.
RESIZING = ("conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d", "pad", "concat")

BATCHES = (1, 1, 2, 2, 3, 5)
# Around the multiples of every target's vector width and tile height.
SIDES = (2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 14, 15, 16, 17)
LENGTHS = (*SIDES, 23, 24, 25, 28, 29, 31, 32, 33, 47, 48, 49, 63, 64, 65)
LONG = (95, 96, 97, 127, 128, 129, 191, 255, 256, 257)


class VariableGraph(RandomGraph):
    def __init__(self, name, seed, style):
        super().__init__(name, seed, style)
        self.lengths = {}
        self.indices = {}
        self.places = {}
        self.factors = {}
        self.declarations = []
        self.smallest_run = self.between(0, RUNS - 1)
        self.least = self.pick(1, 1, 1, 3, 5)

    # Sizes

    def is_hidden(self, extent):
        return extent >= STATIC_LIMIT

    def values(self, size):
        return np.array(self.lengths[size] if self.is_hidden(size) else [size] * RUNS)

    def variable(self, values):
        values = tuple(map(int, values))
        known = {lengths: size for size, lengths in self.lengths.items()}
        size = known.get(values, FIRST_STAND_IN + len(known))
        self.lengths[size] = values
        return size

    def new_size(self, choices, chance=1.0, least=None):
        """It is variable with that chance. All sizes are at their least in one run."""
        least = least or self.least
        values = [max(self.pick(*choices), least) for _ in range(RUNS)]
        if not self.chance(chance):
            return values[0]
        values[self.smallest_run] = least
        return self.variable(values)

    def product(self, sizes):
        values = math.prod(map(self.values, sizes), start=np.ones(RUNS, int))
        if not any(map(self.is_hidden, sizes)):
            return int(values[0])
        if (size := self.variable(values)) not in sizes:
            self.factors.setdefault(size, sizes)
        return size

    def most_elements(self, shape):
        return max(math.prod(self.pinned(shape, run)) for run in range(RUNS))

    def pinned(self, shape, run):
        return tuple(int(self.values(size)[run]) for size in shape)

    def scalar(self, name, operands, result=INDEX, attributes=None):
        value = Builder.op(
            self, name, [self.declared[v.name] for v in operands], result, attributes
        )
        self.declared[value.name] = value
        return value

    def index(self, size):
        if not self.is_hidden(size):
            return self.scalar("arith.constant", [], attributes={"value": f"{size} : index"})
        if size in self.indices:
            return self.indices[size]
        if size not in self.places and size in self.factors:
            parts = map(self.index, self.factors[size])
            return functools.reduce(lambda a, b: self.scalar("arith.muli", [a, b]), parts)
        if size not in self.places:
            self.input([size], "i8")
        x, axis = self.places[size]
        return self.scalar("tensor.dim", [x, self.index(axis)])

    def computed_size(self, name, a, b):
        """`name` is that of an op of arith, such as subi."""
        values = list(map(SCALAR_OPS[f"arith.{name}"], self.values(a), self.values(b)))
        if not self.is_hidden(a) and not self.is_hidden(b):
            return int(values[0])
        index, size = (
            self.scalar(f"arith.{name}", [self.index(a), self.index(b)]),
            self.variable(values),
        )
        self.indices.setdefault(size, index)
        return size

    def open_indices(self, sizes):
        return [self.index(size) for size in sizes if self.is_hidden(size)]

    def noted(self, x):
        for axis, size in enumerate(x.type.shape):
            if size in self.lengths:
                self.places.setdefault(size, (x, axis))
        return x

    # Values

    def input(self, shape, element="f32", make=None):
        """`make` gives the values for a shape and the number of a run."""
        share = self.pick(0, 0.02, 0.1, 0.7) if self.special else 0
        make = make or (lambda shape, _: random_values(self.data, shape, element, share))
        self.arrays.append([make(self.pinned(shape, run), run) for run in range(RUNS)])
        true_type = Type.tensor(shape, element)
        value = Builder.input(self, self.loosened(true_type).shape, element)
        self.declared[value.name] = value
        return self.noted(Value(value.name, true_type))

    def weights(self, shape, element, scale=1.0):
        if any(map(self.is_hidden, shape)):
            return self.input(shape, element)
        return super().weights(shape, element, scale)

    def op(self, name, operands, result, attributes=None, declared=None):
        value = super().op(name, operands, result, attributes, declared)
        return value if name in RESIZING else self.noted(value)

    def resized(self, method, *arguments, **options):
        """One of Builder's ops, whose shape it is asked for at each run's sizes."""

        def shape_with(length):
            def pin(x):
                if isinstance(x, list | tuple):
                    return list(map(pin, x))
                if not isinstance(x, Value):
                    return x
                return Value(x.name, Type.tensor(map(length, x.type.shape), x.type.element))

            found = getattr(Builder(), method)(*pin(arguments), **options)
            return (found[0] if method == "_pool" else found.type).shape

        runs = [shape_with(lambda n, run=run: self.values(n)[run]) for run in range(RUNS)]
        grown = shape_with(lambda n: self.values(n)[0] + 60 * self.is_hidden(n))
        return tuple(
            values[0] if values[0] == other else self.variable(values)
            for values, other in zip(zip(*runs, strict=True), grown, strict=True)
        )

    def settled(self, method, *arguments, **options):
        shape = self.resized(method, *arguments, **options)
        found = getattr(Builder, method)(self, *arguments, **options)
        self.computed[-1] = Value(found.name, replace(found.type, shape=shape))
        return self.noted(self.computed[-1])

    def convolution(self, *arguments, **options):
        return self.settled("convolution", *arguments, **options)

    def pad(self, x, amounts, value=0):
        return self.settled("pad", x, amounts, value)

    def concat(self, parts, axis):
        return self.settled("concat", parts, axis)

    def _pool(self, x, *geometry):
        result, attributes = Builder._pool(x, *geometry)
        return replace(result, shape=self.resized("_pool", x, *geometry)), attributes

    def slice(self, x, start, size):
        return self.box(x, start, size)

    def box_operands(self, starts, shape, tensors):
        """A start may also be a loop's counter."""
        operands, counts = [], [1] * tensors
        attributes = {"static_strides": int_array([1] * len(shape))}
        for name, sizes in (("static_offsets", starts), ("static_sizes", shape)):
            listed = [RUNTIME if isinstance(n, Value) or self.is_hidden(n) else n for n in sizes]
            late = [n for n, mark in zip(sizes, listed, strict=True) if mark == RUNTIME]
            operands += [n if isinstance(n, Value) else self.index(n) for n in late]
            attributes[name] = int_array(listed)
            counts.append(len(late))
        return operands, attributes | {"operandSegmentSizes": int_array([*counts, 0], "i32")}

    def box(self, x, starts, shape):
        result = Type.tensor(shape, x.type.element)
        is_plain = not any(isinstance(n, Value) or self.is_hidden(n) for n in starts) and all(
            new == old or not self.is_hidden(new)
            for new, old in zip(shape, x.type.shape, strict=True)
        )
        if is_plain and self.chance(0.8):
            sizes = self.const_shape(self.loosened(result).shape)
            return self.op("slice", [x, self.const_shape(starts), sizes], result)
        operands, attributes = self.box_operands(starts, shape, 1)
        return self.op("tensor.extract_slice", [x, *operands], result, attributes)

    def with_box(self, x, starts, part):
        operands, attributes = self.box_operands(starts, part.type.shape, 2)
        return self.op("tensor.insert_slice", [part, x, *operands], x.type, attributes)

    def reshape(self, x, shape):
        result = Type.tensor(shape, x.type.element)
        if sum(map(self.is_hidden, shape)) <= 1:
            return self.op("reshape", [x, self.const_shape(self.loosened(result).shape)], result)
        sizes = [self.scalar("arith.index_cast", [self.index(n)], Type.parse("i64")) for n in shape]
        listed = self.scalar("tensor.from_elements", sizes, Type.tensor([len(shape)], "i64"))
        return self.op("tensor.reshape", [x, listed], result)

    def broadcast(self, x, shape):
        """As the importers spell it."""
        repeats = [new if old == 1 else 1 for old, new in zip(x.type.shape, shape, strict=True)]
        result = Type.tensor(shape, x.type.element)
        if not any(map(self.is_hidden, repeats)):
            return self.op("tile", [x, self.const_shape(repeats)], result)
        true = self.scalar("arith.constant", [], Type.parse("i1"), {"value": "true"})
        mask = self.op(
            "tensor.splat", [true, *self.open_indices(repeats)], Type.tensor(repeats, "i1")
        )
        return self.op("select", [mask, x, x], result)

    def full(self, shape, value, element):
        return self.broadcast(self.const(np.full([1] * len(shape), value), element), shape)

    def from_text(self, text, result):
        """An op with one result, as the text after it."""
        value = Value(f"%{len(self._lines)}", result)
        self._lines.append(f"  {value.name} = {text}")
        self.declared[value.name] = Value(value.name, self.loosened(result))
        return self.noted(value)

    def iota(self, count):
        if not self.is_hidden(count):
            return self.const(np.arange(count), "i64")
        body = "^bb0(%i: index):\n%n = arith.index_cast %i : index to i64\ntensor.yield %n : i64"
        text = f"tensor.generate {self.index(count).name} {{\n{body}\n}} : tensor<?xi64>"
        return self.from_text(text, Type.tensor([count], "i64"))

    @contextmanager
    def region(self):
        """What is defined inside is unknown after it."""
        outer = dict(self.constants), list(self.computed), dict(self.indices), dict(self.places)
        yield
        self.constants, self.computed, self.indices, self.places = outer

    def loop(self, count, step, state):
        """`step` takes the counter and the state, and gives the next state."""
        start, end, stride = (self.index(n).name for n in (0, count, 1))
        name, types = f"%{len(self._lines)}", [self.loosened(x.type) for x in state]
        inner = [Value(f"%in{name[1:]}_{i}", x.type) for i, x in enumerate(state)]
        results = [Value(f"{name}#{i}", x.type) for i, x in enumerate(state)]
        counter, listed = Value(f"%counter{name[1:]}", INDEX), ", ".join(map(str, types))
        for x in (*inner, *results, counter):
            self.declared[x.name] = Value(x.name, self.loosened(x.type))
        carried = ", ".join(f"{a.name} = {b.name}" for a, b in zip(inner, state, strict=True))
        self._lines.append(
            f"  {name}:{len(state)} = scf.for {counter.name} = {start} to {end} step {stride} "
            f"iter_args({carried}) -> ({listed}) {{"
        )
        with self.region():
            names = ", ".join(x.name for x in step(counter, inner))
            self._lines.append(f"  scf.yield {names} : {listed}\n  }}")
        return results

    # State

    def new_state(self, shape, element="f32", zeroed=False):
        """A variable, as its name and its type."""
        state = Value(f"@{self.name}.state{len(self.declarations)}", Type.tensor(shape, element))
        values = random_values(self.data, tuple(shape), element).astype(state.type.dtype)
        zero = "0.0" if state.type.is_float else "0"
        initial = f'"0x{values.tobytes().hex()}"' if not zeroed and self.chance(0.5) else zero
        self.declarations.append(f"tosa.variable {state.name} = dense<{initial}> : {state.type}")
        return state

    def read(self, state):
        return self.from_text(f"tosa.variable_read {state.name} : {state.type}", state.type)

    def write(self, state, x):
        self._lines.append(f"  tosa.variable_write {state.name}, {x.name} : {state.type}")

    # The whole

    def declared_axes(self):
        """The inputs' variable axes in terms of few sizes, as an importer finds them."""
        sizes, axes = {}, []
        for number, index in declared_sizes.open_places([x.type for x in self.inputs]):
            lengths = np.array([array.shape[index] for array in self.arrays[number]])
            related = (
                (name, scale, int(offsets[0]))
                for name, values in sizes.items()
                for scale in (1, 2, 3)
                if len(set(offsets := lengths - scale * values)) == 1
            )
            name, scale, offset = next(related, (f"size{len(sizes)}", 1, 0))
            sizes.setdefault(name, lengths)
            axes.append(declared_sizes.Axis(number, index, name, scale, offset))
        described = [
            declared_sizes.VariableSize(name, 1, high, min(self.pick(*values, 1, 128), high))
            for name, values in sizes.items()
            for high in [self.pick(int(values.max()), declared_sizes.LARGEST)]
        ]
        return described, axes

    def misfit(self, axes):
        """Inputs with one axis too long for another that has the same size."""
        shared = [a for i, a in enumerate(axes) if any(a.size == b.size for b in axes[:i])]
        if not shared:
            return None
        axis, inputs = self.pick(*shared), [arrays[0] for arrays in self.arrays]
        longer = range(inputs[axis.input].shape[axis.index] + 1)
        inputs[axis.input] = inputs[axis.input].take(longer, axis.index, mode="clip")
        return inputs

    def sample(self, declares_sizes=False):
        text, misfit = super().sample().text, None
        sizes, axes = self.declared_axes()
        if declares_sizes and axes:
            attribute = f"{declared_sizes.ATTRIBUTE} = {declared_sizes.attribute_text(sizes, axes)}"
            text, misfit = (
                text.replace(" {\n", f" attributes {{{attribute}}} {{\n", 1),
                self.misfit(axes),
            )
        first, *later = map(list, zip(*self.arrays, strict=True))
        return Sample(self.name, "\n".join([*self.declarations, text]), first, later, misfit)
