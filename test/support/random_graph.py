"""A graph under construction, with its source of randomness."""

import random
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from support.elements import FLOATS, float_info, limits, narrow
from support.samples import Sample, random_values
from tensormorph.graph import DTYPES, DYNAMIC, Type, Value
from tensormorph.graph.builder import Builder

# Sizes repeat, so that a wrong axis often still verifies.
SMALL = (1, 2, 2, 3, 3, 3, 4, 4, 5)
BATCH = 7


@dataclass(frozen=True)
class Style:
    elements: tuple = ("f32",) * 7 + ("f16", "bf16", "i8", "i8", "i32", "i32", "i16", "i1")
    extents: tuple = SMALL
    channels: tuple = SMALL
    # The chance that a graph has dynamic sizes, or NaN and infinity in its inputs and constants.
    dynamic: float = 0.25
    special: float = 0.3
    # Leaves out what stock lowering gets wrong; docs/testing.md has the list.
    stock_safe: bool = False
    # Elements that a value may grow to before the graph stops building on it.
    largest: int = 2000


class RandomGraph(Builder):
    """Values carry their true shapes. The text hides the sizes that are meant to be dynamic."""

    def __init__(self, name, seed, style):
        super().__init__(name)
        self.style = style
        self.rng = random.Random(seed)
        self.data = np.random.default_rng(self.rng.getrandbits(64))
        self.special = self.chance(style.special)
        self.hidden = self.pick(*[BATCH] * 6, 1, 2, 3) if self.chance(style.dynamic) else None
        self.arrays = []
        self.outputs = []
        self.computed = []
        self.declared = {}
        self.constants = {}
        self.blobs = []

    @contextmanager
    def replaying(self, choices, data):
        """Within it, equal seeds give equal choices and equal constants."""
        outer = self.rng, self.data
        self.rng, self.data = random.Random(choices), np.random.default_rng(data)
        yield
        self.rng, self.data = outer

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *choices):
        return self.rng.choice(choices)

    def between(self, low, high):
        return low + int(self.rng.random() * (high - low + 1))

    def permutation(self, rank):
        return self.rng.sample(range(rank), rank)

    def axis(self, x):
        return self.between(0, len(x.type.shape) - 1)

    def shape(self, rank):
        if rank < 2:
            return [self.pick(*self.style.channels)] * rank
        batch = BATCH if self.hidden == BATCH else self.pick(1, 1, 2, 3)
        inner = [self.pick(*self.style.extents) for _ in range(rank - 2)]
        return [batch, *inner, self.pick(*self.style.channels)]

    def is_hidden(self, extent):
        return extent == self.hidden or (self.hidden == BATCH and extent % BATCH == 0)

    def loosened(self, type_):
        return replace(type_, shape=tuple(DYNAMIC if self.is_hidden(n) else n for n in type_.shape))

    def input(self, shape, element="f32"):
        share = self.pick(0, 0.02, 0.1, 0.7) if self.special else 0
        self.arrays.append(random_values(self.data, tuple(shape), element, share))
        true_type = Type.tensor(shape, element)
        value = super().input(self.loosened(true_type).shape, element)
        self.declared[value.name] = value
        return Value(value.name, true_type)

    def op(self, name, operands, result, attributes=None, declared=None):
        declared = declared or (self.loosened(result) if operands else result)
        value = super().op(name, [self.declared[v.name] for v in operands], declared, attributes)
        self.declared[value.name] = value
        if operands:
            self.computed.append(Value(value.name, result))
        return Value(value.name, result)

    def const(self, values, element=None):
        """Spelled in any of the ways that front ends use, and often shared with an equal one."""
        array = narrow(values, element).astype(DTYPES[element])
        key = element, array.shape, array.tobytes()
        if key in self.constants and self.chance(0.9):
            return self.constants[key]
        result = Type.tensor(array.shape, element)
        spelling = self.data.random() if array.size > 1 and element not in ("i1", "i48") else 1
        if spelling < 0.15 and not (self.style.stock_safe and not result.is_float):
            blob = f"{self.name}.{len(self.blobs)}"
            self.blobs.append(f'{blob}: "0x08000000{key[2].hex()}"')
            value = self.op("const", [], result, {"values": f"dense_resource<{blob}> : {result}"})
        elif spelling < 0.2:
            text = f'dense<"0x{key[2].hex()}"> : {result}'
            value = self.op("arith.constant", [], result, {"value": text})
        else:
            value = super().const(array, element)
        self.constants[key] = value
        return value

    def reshape(self, x, shape):
        hidden = [axis for axis, extent in enumerate(shape) if self.is_hidden(extent)]
        spelled = [-1 if hidden[:1] == [axis] else extent for axis, extent in enumerate(shape)]
        return self.op(
            "reshape", [x, self.const_shape(spelled)], Type.tensor(shape, x.type.element)
        )

    def weights(self, shape, element, scale=1.0):
        """Ordinary values, which are finite and whose integer products rarely overflow."""
        if element in FLOATS:
            return self.const(scale * self.data.standard_normal(shape), element)
        if element == "i1":
            return self.const(self.data.random(shape) < 0.5, element)
        return self.const(self.data.integers(-128, 128, shape), element)

    def edge_value(self, element):
        """A value at which an identity holds, nearly holds, or stops being safe."""
        if element not in FLOATS:
            return self.pick(0, 0, 1, 1, -1, 2, 8)
        epsilon, _, largest = float_info(element)
        if self.special and self.chance(0.3):
            return self.pick(np.inf, -np.inf, np.nan, largest, -largest, largest / 4, 4 / largest)
        return self.pick(0.0, 0.0, -0.0, 1.0, 1.0, 1.0, -1.0, 2.0, 0.5, 1 + epsilon, epsilon)

    def operand(self, shape, element):
        """A constant with ordinary values, edge values, or one in place of the other."""
        if element == "i1" or self.chance(0.7):
            return self.weights(shape, element)
        values = np.full(shape, self.edge_value(element))
        if self.chance(0.3):
            values.flat[-1] = self.edge_value(element)
        return self.const(values, element)

    def broadcast_shape(self, shape, favourite=-1):
        """A shape that broadcasts to `shape`, most often one that runs along `favourite` alone."""
        axes = list(range(len(shape)))
        if axes:
            some = [axis for axis in axes if self.chance(0.5)]
            axes = self.pick(*[[axes[favourite]]] * 5, [], [], [self.pick(*axes)], some, axes)
        return [n if axis in axes and not self.is_hidden(n) else 1 for axis, n in enumerate(shape)]

    def bounds(self, element):
        low, high = limits(element)
        if element not in FLOATS:
            return sorted(self.pick(low, high, 0, self.between(-100, 100)) for _ in range(2))
        largest = float_info(element)[2]
        common = [(0, 6), (0, largest), (0, high), (-1, 1), (low, high), (-largest, largest)]
        return self.pick(*common, *[sorted(self.rng.uniform(-3, 3) for _ in range(2))] * 4)

    def nan_mode(self):
        return "IGNORE" if self.chance(0.25) else "PROPAGATE"

    def sample(self):
        outputs = {value.name: self.declared[value.name] for value in self.outputs}
        text = self.finish(*outputs.values())
        if self.blobs:
            text += f"{{-# dialect_resources: {{ builtin: {{ {', '.join(self.blobs)} }} }} #-}}\n"
        return Sample(self.name, text, self.arrays)
