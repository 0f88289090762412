"""A one-op TFLite model in the making, with random scales, weights and inputs."""

import numpy as np

from support.tflite_files import File

QUANTIZED = ("int8", "uint8", "int16")


class Model:
    def __init__(self, op, kind, random):
        self.name, self.kind, self.random = op, kind, random
        self.dtype = np.dtype("float32" if kind.startswith("dynamic") else kind)
        self.is_quantized = kind in QUANTIZED
        self.graph, self.inputs = File().graph(), []
        self.shared = self.steps()

    def steps(self, reach=4.0):
        """A scale and zero point that cover about that far from zero."""
        if not self.is_quantized:
            return ()
        bounds = np.iinfo(self.dtype)
        scale = 2 * reach * self.random.uniform(0.6, 1.4) / (bounds.max - bounds.min)
        middle = (bounds.min + bounds.max + 1) // 2
        return scale, 0 if self.kind == "int16" else middle + int(self.random.integers(-40, 40))

    def values(self, shape, steps, sign):
        """`sign` is positive, nonzero or None."""
        if self.dtype.kind == "f":
            x = self.random.normal(0, 2, shape)
            x = np.where(self.random.random(shape) < 0.2, np.round(2 * x) / 2, x)
            x = np.abs(x) + 0.01 if sign == "positive" else np.where(x == 0, 41, x) if sign else x
        elif self.dtype == bool:
            x = self.random.random(shape) < 0.5
        else:
            bounds, zero = np.iinfo(self.dtype), steps[1] if steps else 0
            low, high = (bounds.min, bounds.max) if steps else (-9000, 9000)
            x = self.random.integers(zero + 1 if sign == "positive" else low, high + 1, shape)
            x = np.where(x == zero, zero + 3, x) if sign else x
        return np.asarray(x).astype(self.dtype)

    def x(self, *shape, own=False, sign=None):
        """An input: on the model's shared scale, or on its `own`."""
        steps = self.steps() if own else self.shared
        return self.given(self.values(shape, steps, sign), *steps)

    def given(self, values, *steps):
        self.inputs.append(values)
        return self.graph.input(values.dtype, values.shape, *steps)

    def indices(self, limit, *shape):
        return self.given(self.random.integers(0, limit, shape).astype("i4"))

    def ints(self, *values):
        return self.graph.constant(np.array(values[0] if len(values) == 1 else values, "i4"))

    def weights(self, shape, axis=0):
        """With a bias, for an input on the shared scale."""
        count, spread = shape[axis], 1 / np.sqrt(np.prod(shape) / shape[axis])
        bias = self.random.normal(0, 1, count)
        if self.kind == "float32":
            return [
                self.graph.constant(x.astype("f4"))
                for x in (self.random.normal(0, spread, shape), bias)
            ]
        is_unsigned = self.kind == "uint8"
        scales = (
            self.random.uniform(1, 2, 1 if self.kind in ("uint8", "dynamic") else count)
            * spread
            / 127
        )
        steps = self.random.integers(-127, 128, shape) + 128 * is_unsigned
        weights = self.graph.constant(
            steps.astype("u1" if is_unsigned else "i1"), scales, 120 * is_unsigned, axis
        )
        if not self.is_quantized:
            return [weights, self.graph.constant(bias.astype("f4"))]
        scales = scales * self.shared[0]
        return [
            weights,
            self.graph.constant(
                (bias / scales).astype("i8" if self.kind == "int16" else "i4"), scales
            ),
        ]

    def op(self, inputs, kind=None, steps=None, dtypes=None, count=1, **options):
        """Results are on the shared scale unless `steps` or their `dtypes` say otherwise."""
        steps = self.shared if steps is None else steps
        made = [
            self.graph.tensor(t, (), *(steps if t is self.dtype else ()))
            for t in dtypes or [self.dtype] * count
        ]
        self.graph.returns(*self.graph.op(self.name, inputs, made, kind, **options))
