"""Layer shapes after well-known architectures. Held-out networks are never trained on."""

from collections.abc import Callable, Sequence

from tensormorph.tune.layers import Layer


class _Stack:
    """Lays layers one on another, scaling their channels by `scale`."""

    def __init__(self, network: str, size: int, scale: float) -> None:
        self.network, self.size, self.scale = network, size, scale
        self.channels = 3
        self.layers: list[Layer] = []

    def _add(self, op: str, outputs: int, kernel: int, stride: int, dilation: int) -> None:
        shape = self.size, self.size, self.channels, outputs
        self.layers.append(Layer(self.network, op, *shape, (kernel, kernel), stride, dilation))
        self.size, self.channels = self.layers[-1].output_image[2:]

    def _scaled(self, channels: int) -> int:
        return max(4, 4 * round(channels * self.scale / 4))

    def conv(self, outputs: int, kernel: int = 1, stride: int = 1, dilation: int = 1) -> None:
        self._add("conv2d", self._scaled(outputs), kernel, stride, dilation)

    def depthwise(self, kernel: int = 3, stride: int = 1) -> None:
        self._add("depthwise_conv2d", self.channels, kernel, stride, 1)

    def pool(self) -> None:
        self.size = -(-self.size // 2)

    def dense(self, rows: int, *widths: int) -> None:
        for width in map(self._scaled, widths):
            self.layers.append(Layer(self.network, "matmul", 1, rows, self.channels, width))
            self.channels = width

    def inverted_residuals(self, stages: Sequence[tuple[int, int, int, int]]) -> None:
        """Each stage is (expanded channels, kernel, stride, output channels)."""
        for expanded, kernel, stride, outputs in stages:
            self.conv(expanded)
            self.depthwise(kernel, stride)
            self.conv(outputs)


def _resnet18(net: _Stack) -> None:
    net.conv(64, 7, 2)
    net.pool()
    net.conv(64, 3)
    for channels in (128, 256, 512):
        net.conv(channels, 3, 2)
        net.conv(channels, 3)
    net.dense(1, 1000)


def _vgg(net: _Stack) -> None:
    for channels in (64, 128, 256, 512):
        net.conv(channels, 3)
        net.conv(channels, 3)
        net.pool()


def _mobilenet_v1(net: _Stack) -> None:
    net.conv(32, 3, 2)
    for stride, channels in zip(
        (1, 2, 1, 2, 1, 2, 1, 2), (64, 128, 128, 256, 256, 512, 512, 1024), strict=True
    ):
        net.depthwise(3, stride)
        net.conv(channels)


def _mobilenet_v2(net: _Stack) -> None:
    net.conv(32, 3, 2)
    net.depthwise()
    net.conv(16)
    net.inverted_residuals([(96, 3, 2, 24), (144, 3, 1, 24), (144, 3, 2, 32), (192, 3, 2, 64)])
    net.inverted_residuals([(384, 3, 1, 96), (576, 3, 2, 160), (960, 3, 1, 320)])
    net.conv(1280)


def _mnasnet(net: _Stack) -> None:
    net.conv(16, 3, 2)
    net.inverted_residuals([(48, 3, 2, 24), (72, 5, 2, 40), (120, 5, 1, 40), (240, 5, 2, 80)])


def _squeezenet(net: _Stack) -> None:
    net.conv(64, 3, 2)
    for squeezed in (16, 32, 48):
        net.pool()
        for kernel in (1, 3):
            net.conv(squeezed)
            net.conv(4 * squeezed, kernel)


def _context_aggregation(net: _Stack) -> None:
    for dilation in (1, 2, 4):
        net.conv(24, 3, dilation=dilation)
    net.conv(4)


def _pointnet(net: _Stack) -> None:
    """One shared perceptron for each of size x size points."""
    for channels in (64, 64, 128):
        net.conv(channels)


def _colour_transform(net: _Stack) -> None:
    """Per-pixel networks, as in photo enhancement: very little arithmetic for each byte."""
    for channels in (8, 32):
        net.channels = 3
        net.conv(channels)
        net.depthwise(1)
        net.conv(2 * channels)


def _bert(net: _Stack) -> None:
    net.channels = round(256 * net.scale)
    net.dense(net.size, 256, 1024, 256)


def _resnet50(net: _Stack) -> None:
    net.conv(64, 7, 2)
    net.pool()
    for channels, stride in ((64, 1), (128, 2), (256, 2), (512, 2)):
        for step in (stride, 1):
            net.conv(channels)
            net.conv(channels, 3, step)
            net.conv(4 * channels)


def _efficientnet(net: _Stack) -> None:
    net.conv(32, 3, 2)
    net.depthwise()
    net.conv(16)
    net.inverted_residuals([(96, 3, 2, 24), (144, 5, 2, 40), (240, 5, 1, 40), (240, 3, 2, 80)])
    net.inverted_residuals([(480, 5, 1, 112), (672, 5, 2, 192), (1152, 3, 1, 320)])


def _shufflenet(net: _Stack) -> None:
    net.conv(24, 3, 2)
    net.pool()
    for channels in (88, 176, 352):
        net.inverted_residuals([(channels, 3, 2, channels), (channels, 3, 1, channels)])


def _gan_discriminator(net: _Stack) -> None:
    """Each resolution has its own 1x1 layer from RGB."""
    for channels in (20, 40, 80):
        net.channels = 3
        net.conv(channels)
        net.conv(channels, 3)
        net.pool()


def _vit(net: _Stack) -> None:
    for width in (576, 192, 768):
        net.channels = 192
        net.dense(net.size, width)
    net.dense(net.size, 192)


def _layers(
    build: Callable[[_Stack], None], sizes: Sequence[int], scales: Sequence[float] = (1,)
) -> list[Layer]:
    nets = [_Stack(build.__name__[1:], size, scale) for size in sizes for scale in scales]
    for net in nets:
        build(net)
    return list(dict.fromkeys(layer for net in nets for layer in net.layers))


TRAINING = (
    *_layers(_resnet18, (64, 128, 224), (0.25, 0.5, 1)),
    *_layers(_vgg, (32, 96), (0.25, 0.5, 1)),
    *_layers(_mobilenet_v1, (96, 160, 224), (0.25, 0.5, 1)),
    *_layers(_mobilenet_v2, (96, 160, 224, 320), (0.5, 1)),
    *_layers(_mnasnet, (128, 224), (0.75, 1.3)),
    *_layers(_squeezenet, (128, 224)),
    *_layers(_context_aggregation, (64, 128), (0.5, 1)),
    *_layers(_pointnet, (32, 64, 128), (0.5, 1)),
    *_layers(_colour_transform, (48, 96, 192, 384), (1, 1.5)),
    *_layers(_bert, (16, 64, 128), (0.5, 1)),
)

HELD_OUT = (
    *_layers(_resnet50, (224,)),
    *_layers(_efficientnet, (224, 240)),
    *_layers(_shufflenet, (224,)),
    *_layers(_gan_discriminator, (128, 256)),
    *_layers(_vit, (50, 197)),
)
