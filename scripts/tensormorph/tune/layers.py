"""The layer shapes that samples are built around."""

from dataclasses import dataclass, field, replace

from tensormorph import graph
from tensormorph.graph import DYNAMIC

_ELEMENTS = ("f32", "f16", "bf16", "i8")


@dataclass(frozen=True)
class Layer:
    """A convolution with `same` padding, or a matmul of `width` rows. Equal shapes are equal."""

    network: str = field(compare=False)
    op: str
    height: int
    width: int
    inputs: int
    outputs: int
    kernel: tuple[int, int] = (1, 1)
    stride: int = 1
    dilation: int = 1
    batch: int = 1
    element: str = "f32"

    @property
    def input_shape(self) -> tuple[int, ...]:
        if self.op == "matmul":
            return self.batch, self.width, self.inputs
        return self.batch, self.height, self.width, self.inputs

    @property
    def output_image(self) -> tuple[int, int, int, int]:
        """The result as NHWC, a matmul's too."""
        height, width = (-(-extent // self.stride) for extent in (self.height, self.width))
        return self.batch, height, width, self.outputs

    @property
    def output_elements(self) -> int:
        batch, height, width, channels = self.output_image
        return batch * height * width * channels

    @property
    def reduction_length(self) -> int:
        channels = 1 if self.op == "depthwise_conv2d" else self.inputs
        return self.kernel[0] * self.kernel[1] * channels

    @property
    def flops(self) -> int:
        return 2 * self.output_elements * self.reduction_length

    @property
    def in_floats(self) -> "Layer":
        return replace(self, element="f32") if self.element == "i8" else self


def _layer_of(op: graph.Op, network: str) -> Layer | None:
    kind = op.name.removeprefix("tosa.")
    if kind not in ("conv2d", "depthwise_conv2d", "matmul"):
        return None
    data, weights = (operand.type for operand in op.operands[:2])
    if not (data.is_ranked and weights.is_ranked) or data.element not in _ELEMENTS:
        return None
    batch, *extents = data.shape
    if min(*extents, *weights.shape[kind == "matmul" :]) < 1 or batch == 0:
        return None
    batch = 1 if batch == DYNAMIC else batch
    if kind == "matmul":
        rows, depth = extents
        return Layer(
            network, kind, 1, rows, depth, weights.shape[2], batch=batch, element=data.element
        )
    height, width, inputs = extents
    if kind == "conv2d":
        outputs, kernel_height, kernel_width, _ = weights.shape
    else:
        kernel_height, kernel_width, _, multiplier = weights.shape
        outputs = inputs * multiplier
    steps = {name: max(op.attribute(name)) for name in ("stride", "dilation")}
    layer = Layer(network, kind, height, width, inputs, outputs, (kernel_height, kernel_width))
    return replace(layer, batch=batch, element=data.element, **steps)


def layers_of(module: graph.Module, network: str) -> list[Layer]:
    """The distinct layers of a model. An unknown batch counts as 1."""
    layers = (_layer_of(op, network) for op in module.walk())
    return list(dict.fromkeys(layer for layer in layers if layer))
