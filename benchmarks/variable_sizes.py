"""Times libraries with variable sizes against ONNX Runtime, and against one library a size."""

import argparse
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import onnx
import ratios
import torch
from torch.export import Dim

import tensormorph
from tensormorph.bench import networks, rivals
from tensormorph.graph import Array

LENGTHS = (5, 16, 64, 200, 512)
BATCHES = (2, 3, 8, 17)
IMAGES = ((1, 224, 224), (4, 224, 224), (1, 160, 256), (1, 97, 131), (1, 448, 448))
MATRICES = ((384, 384), (576, 1536), (1536, 576), (2048, 8192))


def sentences(session: Any, batch: int, length: int) -> list[Array]:
    """Random tokens. Every sentence but the first is padded from a random place on."""
    random = np.random.default_rng([batch, length])
    filled = np.append(length, random.integers(1, length + 1, batch - 1))
    named = {
        "input_ids": random.integers(30522, size=(batch, length)),
        "attention_mask": (np.arange(length) < filled[:, None]).astype(np.int64),
        "token_type_ids": random.integers(2, size=(batch, length)),
    }
    return [named[port.name] for port in session.get_inputs()]


def minilm(arguments: argparse.Namespace, folder: Path) -> None:
    model = Path(huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    library, session = folder / "minilm.so", rivals.onnx_session(model)
    function = tensormorph.compile(model, output=library)
    weights = sum(onnx.numpy_helper.to_array(x).nbytes for x in onnx.load(model).graph.initializer)
    print(f"  the library is {library.stat().st_size / weights:.3f} times its weights")

    def checked(batch: int, length: int) -> dict[str, Any]:
        inputs = sentences(session, batch, length)
        theirs = rivals.from_session(session, inputs)
        assert theirs.outputs
        ratios.check(f"batch {batch}, length {length}", theirs.outputs(), function.run(inputs))
        return {"TensorMorph": function.bind(inputs), "ONNX Runtime": theirs.call}

    ratios.summarize([ratios.race(f"length {n}", checked(1, n), arguments.rounds) for n in LENGTHS])
    if arguments.every_length:
        shapes = [(1, length) for length in range(1, 513)]
        shapes += [(batch, length) for batch in BATCHES for length in (1, 33, *LENGTHS)]
        for shape in shapes:
            checked(*shape)
        print(f"  matches ONNX Runtime at lengths 1 to 512, and at batches of {BATCHES}")


def against_static(
    what: str, module: torch.nn.Module, variable: Any, shape: Sequence[int], rounds: int
) -> float:
    inputs = [torch.randn(shape).numpy()]
    functions = {"static": tensormorph.compile(module, inputs), "variable": variable}
    expected = ratios.pytorch_outputs(module, inputs)
    for name, function in functions.items():
        ratios.check(f"{what}, {name}", expected, function.run(inputs))
    return ratios.race(what, {name: each.bind(inputs) for name, each in functions.items()}, rounds)


def images(name: str, arguments: argparse.Namespace, folder: Path) -> None:
    module = networks.build(name).module
    sizes = {0: Dim("batch", min=1, max=64)}
    sizes |= {2: Dim("height", min=64, max=1024), 3: Dim("width", min=64, max=1024)}
    variable = tensormorph.compile(module, torch.randn(2, 3, 224, 256), dynamic_shapes=(sizes,))
    ratios.summarize(
        [
            against_static(f"{n}x3x{h}x{w}", module, variable, (n, 3, h, w), arguments.rounds)
            for n, h, w in IMAGES
        ]
    )


def one_row(arguments: argparse.Namespace, folder: Path) -> None:
    found = []
    for depth, columns in MATRICES:
        module, sizes = torch.nn.Linear(depth, columns).eval(), {0: Dim("rows", min=1, max=4096)}
        variable = tensormorph.compile(module, torch.randn(8, depth), dynamic_shapes=(sizes,))
        what = f"1x{depth} by {depth}x{columns}"
        found.append(against_static(what, module, variable, (1, depth), arguments.rounds))
    ratios.summarize(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--every-length",
        action="store_true",
        help="also check MiniLM at every length from 1 to 512, and at several batches",
    )
    vision = {name: functools.partial(images, name) for name in ("resnet18", "mobilenetv2")}
    ratios.run(parser, {"minilm": minilm, **vision, "one-row": one_row})


if __name__ == "__main__":
    main()
