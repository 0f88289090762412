"""Compiles each network from ONNX and from PyTorch, verifies both, and times them in turns.

MiniLM is its published ONNX file. The others are exported here, by torch.onnx.
"""

import argparse
import contextlib
import functools
import io
import statistics
from collections.abc import Callable
from pathlib import Path

import huggingface_hub
import torch
import transformers

import tensormorph
from tensormorph.bench import machine, networks, timing
from tensormorph.bench.networks import FirstOutput, Network


def text_inputs(count: int) -> tuple[torch.Tensor, ...]:
    ids, mask = torch.randint(30000, (1, 128)), (torch.arange(128) < 100).long()[None]
    return (ids, mask, torch.zeros_like(ids))[:count]


def hub_network(name: str, inputs: tuple[torch.Tensor, ...], part: str = "") -> Network:
    model = transformers.AutoModel.from_pretrained(name).get_submodule(part)
    return Network(FirstOutput(model).eval(), inputs)


NETWORKS: dict[str, Callable[[], Network]] = {
    "minilm": lambda: hub_network("sentence-transformers/all-MiniLM-L6-v2", text_inputs(3)),
    "resnet50": functools.partial(networks.build, "resnet50"),
    "convnext": functools.partial(networks.torchvision_network, "convnext_tiny"),
    "distilbert": lambda: hub_network("distilbert/distilbert-base-uncased", text_inputs(2)),
    "dinov2": lambda: hub_network("facebook/dinov2-small", (torch.randn(1, 3, 224, 224),)),
    "whisper": lambda: hub_network("openai/whisper-tiny", (torch.randn(1, 80, 3000),), "encoder"),
}


def onnx_file(name: str, network: Network, folder: Path) -> Path:
    if name == "minilm":
        return Path(huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    if not (path := folder / f"{name}.onnx").exists():
        with contextlib.redirect_stdout(io.StringIO()):
            torch.onnx.export(network.module, network.inputs, path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the exports and libraries")
    parser.add_argument("networks", nargs="*", default=list(NETWORKS))
    parser.add_argument("--rounds", type=int, default=31)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print(machine.processor())
    for name in arguments.networks:
        torch.manual_seed(0)
        network, calls = NETWORKS[name](), {}
        inputs = [x.numpy() for x in network.inputs]
        sources = {"onnx": onnx_file(name, network, arguments.folder), "pytorch": network.module}
        for form, source in sources.items():
            if not (library := arguments.folder / f"{name}-{form}.so").exists():
                tensormorph.compile(source, inputs, output=library, verify=True)
            calls[form] = tensormorph.load(library).bind(inputs)
        onnx, pytorch = timing.interleaved(calls, min_rounds=arguments.rounds).values()
        ratio = statistics.median(a / b for a, b in zip(onnx.samples, pytorch.samples, strict=True))
        times = " against ".join(timing.format_seconds(t.median) for t in (onnx, pytorch))
        print(f"{name}: verified; {times}, ratio {ratio:.3f}", flush=True)


if __name__ == "__main__":
    main()
