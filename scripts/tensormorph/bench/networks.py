"""The PyTorch networks of the benchmark. Importing this module needs torch."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from tensormorph.importing.extras import require


@dataclass(frozen=True)
class Network:
    module: nn.Module
    inputs: tuple[Tensor, ...]


def conv_norm(
    inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1
) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class UNet(nn.Module):  # type: ignore[misc]
    """Three levels down by pooling and up by transposed convolution, joined by concatenation."""

    def __init__(self, widths: tuple[int, ...] = (16, 32, 64, 128)) -> None:
        super().__init__()
        self.down = nn.ModuleList(map(self.level, (3, *widths[:-1]), widths))
        rising = widths[-2::-1]
        self.up = nn.ModuleList(nn.ConvTranspose2d(2 * width, width, 2, 2) for width in rising)
        self.merge = nn.ModuleList(self.level(2 * width, width) for width in rising)
        self.head = nn.Conv2d(widths[0], 2, 1)

    @staticmethod
    def level(inputs: int, outputs: int) -> nn.Module:
        return nn.Sequential(
            conv_norm(inputs, outputs, 3), nn.ReLU(), conv_norm(outputs, outputs, 3), nn.ReLU()
        )

    def forward(self, x: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for level in self.down:
            x = level(nn.functional.max_pool2d(x, 2) if skips else x)
            skips.append(x)
        for up, merge, skip in zip(self.up, self.merge, skips[-2::-1], strict=True):
            x = merge(torch.cat([skip, up(x)], 1))
        return self.head(x)


class PreActivationBlock(nn.Module):  # type: ignore[misc]
    """Norm and ReLU before each convolution, with a 5x5 depthwise layer in the middle."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for conv in (
            nn.Conv2d(width, inner, 1),
            nn.Conv2d(inner, inner, 5, padding=2, groups=inner),
            nn.Conv2d(inner, width, 1),
        ):
            layers += [nn.BatchNorm2d(conv.in_channels), nn.ReLU(), conv]
        self.body = nn.Sequential(*layers)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x)


def odd_net() -> nn.Module:
    """No channel count or image side here is a multiple of a vector's width."""
    layers: list[nn.Module] = []
    previous = 3
    for width in (19, 37, 75, 131):
        layers += [nn.BatchNorm2d(previous), nn.Conv2d(previous, width, 3, 2, 1)]
        layers += [PreActivationBlock(width, 3 * width) for _ in range(2)]
        previous = width
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(previous, 101))


def transformer_encoder() -> nn.Module:
    layers = [
        nn.TransformerEncoderLayer(256, 4, 1024, 0.0, "gelu", batch_first=True) for _ in range(4)
    ]
    return nn.Sequential(*layers)


class FirstOutput(nn.Module):  # type: ignore[misc]
    """A Hugging Face model as a function from tensors to one tensor."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.model(*inputs)[0]


def seeded(module: nn.Module, *shape: int) -> Network:
    """Give every batch norm a random scale and offset, and the statistics of its input.

    Default statistics are 0 and 1, under which a wrong fold would still give the right values.
    """
    with torch.no_grad():
        for layer in module.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.weight.uniform_(0.5, 1.5)
                layer.bias.normal_(0.0, 0.3)
                layer.momentum = 1.0
        module.train()(torch.randn(2, *shape[1:]))
    return Network(module.eval(), (torch.randn(shape),))


def torchvision_network(name: str, side: int = 224, **options: bool) -> Network:
    return seeded(
        require("torchvision.models", "bench").get_model(name, **options), 1, 3, side, side
    )


def timm_network(name: str) -> Network:
    module = require("timm", "bench").create_model(name, pretrained=True)
    return Network(module.eval(), (torch.randn(1, 3, 224, 224),))


def vit() -> Network:
    loader = require("transformers", "bench").AutoModelForImageClassification
    module = FirstOutput(loader.from_pretrained("google/vit-base-patch16-224"))
    return Network(module.eval(), (torch.randn(1, 3, 224, 224),))


def bert() -> Network:
    model = require("transformers", "bench").AutoModel.from_pretrained(
        "sentence-transformers/all-MiniLM-L6-v2"
    )
    tokens = torch.randint(model.config.vocab_size, (1, 128))
    mask = (torch.arange(128) < 100).long()[None]
    return Network(FirstOutput(model).eval(), (tokens, mask))


BUILDERS: dict[str, Callable[[], Network]] = {
    "resnet18": lambda: timm_network("resnet18.a1_in1k"),
    "resnet50": lambda: timm_network("resnet50.a1_in1k"),
    "mobilenetv2": lambda: torchvision_network("mobilenet_v2"),
    "efficientnet-b0": lambda: torchvision_network("efficientnet_b0"),
    "squeezenet": lambda: torchvision_network("squeezenet1_1"),
    "transformer": lambda: seeded(transformer_encoder(), 1, 128, 256),
    "oddnet": lambda: seeded(odd_net(), 1, 3, 149, 149),
    "mobilenetv3": lambda: torchvision_network("mobilenet_v3_large"),
    "densenet121": lambda: torchvision_network("densenet121"),
    "inceptionv3": lambda: torchvision_network(
        "inception_v3", 299, aux_logits=False, init_weights=False
    ),
    "shufflenetv2": lambda: torchvision_network("shufflenet_v2_x1_0"),
    "unet": lambda: seeded(UNet(), 1, 3, 128, 128),
    "bert": bert,
    "vit": vit,
}


def build(name: str) -> Network:
    """The network of that name, with the same weights and inputs on every call."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return BUILDERS[name]()
