"""Times single layers against ONNX Runtime, and the compile of a long LSTM against a short one."""

import argparse
import functools
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import onnx
import ratios
import torch
from torch import Tensor, nn

import tensormorph
from tensormorph.bench import rivals
from tensormorph.bench.networks import FirstOutput

Models = Iterator[tuple[str, nn.Module, Tensor]]
"""Each with its description and its input."""


class Apply(nn.Module):
    def __init__(self, function: Callable[[Tensor], object]) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: Tensor) -> object:
        return self.function(x)


def conv3d() -> Models:
    stem = nn.Conv3d(3, 64, (3, 7, 7), (1, 2, 2), (1, 3, 3))
    yield "video stem, 3->64, 3x7x7/2 on 8x112x112", stem, torch.randn(1, 3, 8, 112, 112)
    for channels, size in (32, (32, 32, 32)), (64, (8, 56, 56)), (256, (4, 14, 14)):
        module = nn.Sequential(nn.Conv3d(channels, channels, 3, padding=1), nn.ReLU())
        what = f"{channels} channels, 3x3x3 on {'x'.join(map(str, size))}"
        yield what, module, torch.randn(1, channels, *size)


def recurrent(kind: type[nn.RNNBase]) -> Models:
    for steps, batch, inputs, hidden in (100, 1, 40, 128), (100, 1, 256, 512), (50, 16, 128, 256):
        what = f"{steps} steps, batch {batch}, {inputs}->{hidden}"
        yield what, FirstOutput(kind(inputs, hidden)), torch.randn(steps, batch, inputs)
    module = FirstOutput(kind(80, 256, num_layers=2, bidirectional=True))
    yield "200 steps, 2 layers both ways, 80->256", module, torch.randn(200, 1, 80)


def top_k() -> Models:
    for rows, length, k in (1, 50257, 50), (64, 1000, 5), (1, 1000000, 100), (512, 64, 8):
        module = Apply(lambda x, k=k: tuple(x.topk(k)))
        # Distinct values, because the order of equal ones is left open.
        x = torch.randperm(rows * length).float().reshape(rows, length)
        yield f"{k} of {length}, {rows} rows", module, x


def embedding() -> Models:
    for words, width, batch, length in (30522, 384, 1, 128), (50257, 768, 8, 512):
        what = f"{batch}x{length} rows of {words}x{width}"
        yield what, nn.Embedding(words, width), torch.randint(words, (batch, length))
    pooled = nn.Sequential(nn.Embedding(200000, 64), Apply(lambda x: x.mean(1)), nn.Linear(64, 16))
    yield "256 means of 40 rows of 200000x64, linear", pooled, torch.randint(200000, (256, 40))


def export(module: nn.Module, x: Tensor, op: str, path: Path) -> Path:
    """With the layer as one `op`, so that ONNX Runtime uses its own kernel for it."""
    with warnings.catch_warnings(action="ignore"):
        rivals.export_onnx(module, [x], path)
    if op not in {node.op_type for node in onnx.load(path).graph.node}:
        raise SystemExit(f"the exporter wrote no {op}, which would be unfair to ONNX Runtime")
    return path


def against_onnx_runtime(
    models: Callable[[], Models], op: str, arguments: argparse.Namespace, folder: Path
) -> None:
    found = []
    for what, module, x in models():
        inputs, model = [x.numpy()], export(module.eval(), x, op, folder / "model.onnx")
        function = tensormorph.compile(model if arguments.from_onnx else module, inputs)
        runners = {
            "TensorMorph": rivals.from_library(function, inputs),
            "ONNX Runtime": rivals.from_session(rivals.onnx_session(model), inputs),
        }
        expected = ratios.pytorch_outputs(module, inputs)
        for name, runner in runners.items():
            assert runner.outputs
            ratios.check(f"{what}, {name}", expected, runner.outputs())
        calls = {name: runner.call for name, runner in runners.items()}
        found.append(ratios.race(what, calls, arguments.rounds))
    ratios.summarize(found)


def lstm_compile_time(arguments: argparse.Namespace, folder: Path) -> None:
    module, calls = FirstOutput(nn.LSTM(128, 256)).eval(), {}
    for steps in 10, 1000:
        x = torch.randn(steps, 1, 128)
        path, inputs = folder / f"{steps}.onnx", [x.numpy()]
        source = export(module, x, "LSTM", path) if arguments.from_onnx else module
        calls[f"{steps} steps"] = build = functools.partial(tensormorph.compile, source, inputs)
        ratios.check(f"{steps} steps", ratios.pytorch_outputs(module, inputs), build().run(inputs))
    ratios.race("from the model to a loaded library", calls, min(arguments.rounds, 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--from-onnx", action="store_true", help="compile the ONNX export, not the PyTorch module"
    )
    groups = {
        "conv3d": (conv3d, "Conv"),
        "lstm": (functools.partial(recurrent, nn.LSTM), "LSTM"),
        "gru": (functools.partial(recurrent, nn.GRU), "GRU"),
        "top-k": (top_k, "TopK"),
        "embedding": (embedding, "Gather"),
    }
    parts = {name: functools.partial(against_onnx_runtime, *each) for name, each in groups.items()}
    ratios.run(parser, {**parts, "lstm-compile": lstm_compile_time})


if __name__ == "__main__":
    main()
