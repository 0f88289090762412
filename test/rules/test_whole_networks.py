"""What tosa-opt leaves of whole networks in PyTorch's spelling, and of very deep graphs."""

import resource
import subprocess
from collections import Counter

import pytest

from support.cases import samples_of
from support.rewrites import RewriteCheck
from support.samples import functions_of, generic_text
from tensormorph.bench.example import Layers
from tensormorph.support import toolchain


def leftovers(text):
    (function,) = functions_of(generic_text(text, ["tosa-opt"])).values()
    return Counter(op.name.removeprefix("tosa.") for op in function.walk() if not op.is_constant)


def channels(f, x, first, count):
    return f.slice(x, (0, first, 0, 0), (1, count, *x.type.shape[2:]))


def squeeze_and_excite(layers, x):
    f, (_, depth, height, width) = layers.f, x.type.shape
    mean = f.mul(f.reduce("sum", f.reduce("sum", x, 2), 3), 1 / (height * width))
    return f.mul(x, f.unary("sigmoid", layers.conv(layers.relu(layers.conv(mean, 2, 1)), depth, 1)))


def trunk(layers):
    """A grouped convolution, a dense connection, pooling and squeeze-and-excite."""
    f = layers.f
    x = layers.relu(layers.conv(f.mul(f.sub(f.input((1, 3, 8, 8)), 0.5), 2), 4, 3))
    groups = [layers.conv(channels(f, x, first, 2), 2, 3) for first in (0, 2)]
    x = f.concat([x, layers.relu6(f.concat(groups, 1))], 1)
    return squeeze_and_excite(layers, layers.max_pool(x))


def segmenter(layers):
    x = trunk(layers)
    return [layers.f.add(x, layers.f.input(x.type.shape))]


def two_heads(layers):
    x = layers.residual_block(trunk(layers))
    return [layers.conv(x, 2, 1), layers.classifier(x, 3)]


def flattening_classifier(layers):
    x = layers.relu(layers.conv(trunk(layers), 2, 3))
    return [layers.f.matmul(layers.f.reshape(x, (1, 1, 32)), layers.weights(1, 32, 3))]


@pytest.mark.parametrize(
    ("network", "transposes"), [(segmenter, 2), (two_heads, 2), (flattening_classifier, 1)]
)
def test_transposes_stay_only_at_images_that_enter_or_leave(network, transposes):
    layers = Layers(seed=1)
    text = layers.f.finish(*network(layers))
    left = leftovers(text)
    assert left["transpose"] == transposes
    assert left["rsqrt"] == 0
    assert RewriteCheck()(samples_of({"network": text})) == {}


def residual_block(layers, x):
    return layers.relu(layers.f.add(x, layers.conv(x, 2, 1)))


def offset(layers, x):
    return layers.f.add(x, 1)


def transposed_tanh(layers, x):
    return layers.f.transpose(layers.f.unary("tanh", x), (0, 1, 3, 2))


@pytest.mark.parametrize(
    ("block", "depth", "ops"),
    [(residual_block, 500, 1502), (offset, 5000, 1), (transposed_tanh, 5000, 5000)],
)
def test_depth_needs_no_stack(block, depth, ops):
    layers = Layers(seed=1)
    x = layers.f.input((1, 2, 3, 4))
    for _ in range(depth):
        x = block(layers, x)
    # Enough for MLIR itself, but not for a call frame for each op.
    stack = 192 * 1024
    done = subprocess.run(
        [
            toolchain.tool("mlir-opt"),
            f"--load-pass-plugin={toolchain.plugin_path()}",
            "--pass-pipeline=builtin.module(tosa-opt)",
            "--mlir-disable-threading",
        ],
        input=layers.f.finish(x),
        capture_output=True,
        text=True,
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (stack, stack)),
    )
    assert done.stderr == ""
    assert done.stdout.count("= tosa.") - done.stdout.count("= tosa.const_shape") == ops
