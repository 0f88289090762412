"""Compares portable libraries with the host's in speed and size, and runs them under QEMU."""

import argparse
import functools
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import quantized
import ratios

import tensormorph
from tensormorph.bench import networks
from tensormorph.graph import Array

EMULATED = ("Nehalem", "Haswell")
RUN = """
import sys, numpy, tensormorph
function = tensormorph.load(sys.argv[1])
numpy.savez(sys.argv[3], *function.run(list(numpy.load(sys.argv[2]).values())))
print(function.target)
"""


def run_as(processor: str, library: Path, inputs: Sequence[Array]) -> tuple[str, list[Array]]:
    """The target that the library chooses there, and its outputs."""
    given, got = library.with_name("inputs.npz"), library.with_name("outputs.npz")
    np.savez(given, *inputs)
    command = ["qemu-x86_64", "-cpu", processor, sys.executable, "-c", RUN, library, given, got]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout.strip(), list(np.load(got).values())


def compare(
    model: Any,
    inputs: Sequence[Array],
    expected: Sequence[Array] | None,
    arguments: argparse.Namespace,
    folder: Path,
    **options: Any,
) -> None:
    """A model that rounds has no exact outputs to expect, and must give the host library's."""
    functions, sizes, starts = {}, [], []
    for target in ("host", "portable"):
        library, start = folder / f"{target}.so", time.perf_counter()
        tensormorph.compile(model, inputs, target=target, output=library, cache=False, **options)
        built = time.perf_counter()
        functions[target] = tensormorph.load(library)
        starts.append(f"{built - start:.1f} s and {time.perf_counter() - built:.2f} s")
        sizes.append(library.stat().st_size)
    wanted = expected or functions["host"].run(inputs)
    ratios.check("portable", wanted, functions["portable"].run(inputs))
    calls = {target: each.bind(inputs) for target, each in functions.items()}
    ratios.race(f"as {functions['portable'].target}", calls, arguments.rounds)
    print(f"  {sizes[0] / 1e6:.1f} MB and {sizes[1] / 1e6:.1f} MB: {sizes[1] / sizes[0]:.2f}x")
    print(f"  to compile and to load: {' against '.join(starts)}")
    for processor in EMULATED if arguments.emulate and expected else ():
        target, outputs = run_as(processor, library, inputs)
        ratios.check(processor, expected, outputs)
        print(f"  as {processor}, its {target} kernels give the framework's result", flush=True)


def network(name: str, arguments: argparse.Namespace, folder: Path, **options: Any) -> None:
    built = networks.build(name)
    inputs = [each.numpy() for each in built.inputs]
    expected = None if options else ratios.pytorch_outputs(built.module, inputs)
    compare(built.module, inputs, expected, arguments, folder, **options)


def minilm(arguments: argparse.Namespace, folder: Path, **options: Any) -> None:
    model, inputs = quantized.dynamic_files(folder)[0], quantized.sentences()[0]
    expected = None if options else quantized.run_onnx(model)(inputs)
    compare(model, inputs, expected, arguments, folder, variable_sizes=True, **options)


def in_int8(name: str, arguments: argparse.Namespace, folder: Path) -> None:
    compare(
        quantized.static_files(name, folder)[1], quantized.images(1)[0], None, arguments, folder
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--emulate", action="store_true", help=f"also run f32 models as {' and '.join(EMULATED)}"
    )
    names = ("resnet18", "resnet50", "mobilenetv2", "squeezenet", "bert")
    parts: dict[str, ratios.Part] = {name: functools.partial(network, name) for name in names}
    parts["resnet18-bf16"] = functools.partial(network, "resnet18", precision="bf16")
    parts["resnet50-qdq"] = functools.partial(in_int8, "resnet50")
    parts["minilm"] = minilm
    parts["minilm-int4"] = functools.partial(minilm, weights="int4")
    ratios.run(parser, parts)


if __name__ == "__main__":
    main()
