"""A small image classifier with seeded weights, spelled as PyTorch's TOSA export spells it.

That means NCHW with transposes around each convolution and pool, batch norm as arithmetic on
constants, and ReLU as a clamp to the largest float.
"""

import numpy as np

from tensormorph.graph import Value
from tensormorph.graph.builder import Builder

_TO_NHWC = (0, 2, 3, 1)
_TO_NCHW = (0, 3, 1, 2)
_LARGEST_FLOAT = float(np.finfo(np.float32).max)


class Layers:
    """Adds layers, on NCHW values, to the function `f`."""

    def __init__(self, seed: int) -> None:
        self.f = Builder("forward")
        self.random = np.random.default_rng(seed)

    def weights(self, *shape: int) -> Value:
        return self.f.const(self.random.normal(0, (2 / np.prod(shape[1:])) ** 0.5, shape))

    def conv(self, x: Value, channels: int, kernel: int, stride: int = 1) -> Value:
        weights = self.f.transpose(
            self.weights(channels, x.type.shape[1], kernel, kernel), _TO_NHWC
        )
        before = kernel // 2
        pad = (before, before + 1 - stride) * 2
        image = self.f.transpose(x, _TO_NHWC)
        y = self.f.conv2d(image, weights, np.zeros(channels), pad=pad, stride=(stride, stride))
        return self.batch_norm(self.f.transpose(y, _TO_NCHW))

    def depthwise(self, x: Value) -> Value:
        channels = x.type.shape[1]
        weights = self.f.transpose(self.weights(channels, 1, 3, 3), (2, 3, 0, 1))
        image = self.f.transpose(x, _TO_NHWC)
        y = self.f.depthwise_conv2d(image, weights, np.zeros(channels), pad=(1, 1, 1, 1))
        return self.batch_norm(self.f.transpose(y, _TO_NCHW))

    def batch_norm(self, x: Value) -> Value:
        f, channels = self.f, x.type.shape[1]

        def statistic(low: float, high: float) -> Value:
            values = f.const(self.random.uniform(low, high, channels))
            return f.reshape(values, (1, channels, 1, 1))

        scale = f.unary("rsqrt", f.add(statistic(0.5, 1.5), 1e-5))
        normalized = f.mul(f.sub(x, statistic(-0.2, 0.2)), scale)
        return f.add(f.mul(normalized, statistic(0.5, 1.2)), statistic(-0.2, 0.2))

    def relu(self, x: Value) -> Value:
        return self.f.clamp(x, 0, _LARGEST_FLOAT)

    def relu6(self, x: Value) -> Value:
        return self.f.binary("minimum", self.relu(x), 6)

    def max_pool(self, x: Value) -> Value:
        pooled = self.f.max_pool2d(self.f.transpose(x, _TO_NHWC), (3, 3), (2, 2), (1, 0, 1, 0))
        return self.f.transpose(pooled, _TO_NCHW)

    def residual_block(self, x: Value) -> Value:
        channels = x.type.shape[1]
        y = self.conv(self.relu(self.conv(x, channels, 3)), channels, 3)
        return self.relu(self.f.add(x, y))

    def inverted_residual_block(self, x: Value) -> Value:
        channels = x.type.shape[1]
        expanded = self.relu6(self.depthwise(self.relu6(self.conv(x, 4 * channels, 1))))
        return self.f.add(x, self.conv(expanded, channels, 1))

    def classifier(self, x: Value, classes: int) -> Value:
        f, (_, channels, height, width) = self.f, x.type.shape
        mean = f.mul(f.reduce("sum", f.reduce("sum", x, 2), 3), 1 / (height * width))
        weights = f.transpose(self.weights(classes, channels), (1, 0))
        product = f.matmul(
            f.reshape(mean, (1, 1, channels)), f.reshape(weights, (1, channels, classes))
        )
        return f.add(f.reshape(product, (1, classes)), self.random.normal(0, 0.1, classes))


def network(seed: int = 0) -> str:
    """TOSA text for `forward`, from a 1x3x128x128 image to ten logits."""
    layers = Layers(seed)
    x = layers.f.input((1, 3, 128, 128))
    x = layers.max_pool(layers.relu(layers.conv(x, 32, 3, stride=2)))
    x = layers.residual_block(x)
    x = layers.relu(layers.conv(x, 64, 3, stride=2))
    x = layers.residual_block(x)
    x = layers.inverted_residual_block(x)
    return layers.f.finish(layers.classifier(x, 10))
