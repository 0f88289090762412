"""Well-known architectures outside the suite, with seeded weights. Importing this needs torch."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from tensormorph.bench.networks import FirstOutput, Network, torchvision_network
from tensormorph.importing.extras import require


def _perturbed(network: Network) -> Network:
    """Biases start at 0 and scales at 1 or near 0, which would hide work and wrong results."""
    with torch.no_grad():
        for parameter in network.module.parameters():
            if parameter.min() == parameter.max():
                parameter.add_(0.1 * torch.randn_like(parameter))
    return network


def _transformers_model(family: str, **options: Any) -> nn.Module:
    transformers = require("transformers", "bench")
    return transformers.AutoModel.from_config(transformers.AutoConfig.for_model(family, **options))


def _network(model: nn.Module, *inputs: Tensor) -> Network:
    return _perturbed(Network(FirstOutput(model).eval(), inputs))


def distilbert(length: int) -> Network:
    model = _transformers_model("distilbert")
    mask = (torch.arange(length) < length * 7 // 8).long()[None]
    return _network(model, torch.randint(model.config.vocab_size, (1, length)), mask)


def vit_small() -> Network:
    model = _transformers_model(
        "vit", hidden_size=384, num_attention_heads=6, intermediate_size=1536
    )
    return _network(model, torch.randn(1, 3, 224, 224))


def whisper_encoder() -> Network:
    """The default configuration is that of Whisper-tiny."""
    return _network(_transformers_model("whisper").encoder, torch.randn(1, 80, 3000))


def wav2vec2() -> Network:
    return _network(_transformers_model("wav2vec2"), torch.randn(1, 3 * 16000))


BUILDERS: dict[str, Callable[[], Network]] = {
    "convnext-tiny": lambda: _perturbed(torchvision_network("convnext_tiny")),
    "regnety": lambda: torchvision_network("regnet_y_1_6gf"),
    "resnext50": lambda: torchvision_network("resnext50_32x4d"),
    "distilbert-16": lambda: distilbert(16),
    "distilbert-512": lambda: distilbert(512),
    "vit-small": vit_small,
    "whisper-encoder": whisper_encoder,
    "wav2vec2": wav2vec2,
}


def build(name: str) -> Network:
    """The network of that name, with the same weights and inputs on every call."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return BUILDERS[name]()
