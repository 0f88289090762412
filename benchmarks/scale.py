"""Compiles a large model from each format: time, peak memory, library size and error.

Memory is the resident memory of all the compiler's processes together, mapped files included. For
`module` it includes PyTorch and the module's own weights. The error is against the source
framework, relative to the largest output.
"""

import argparse
import contextlib
import json
import math
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import astuple, dataclass
from pathlib import Path

import large_models
import numpy as np
import psutil
from large_models import Stack

import tensormorph
from tensormorph import importing

FILES = {
    "module": "",
    "pt2": "model.pt2",
    "onnx": "inline.onnx",
    "onnx-external": "external.onnx",
    "tflite": "model.tflite",
    "bytecode": "model.mlirbc",
    "text": "model.mlir",
}
COMMAND = [sys.executable, "-m", "tensormorph"]
GB = 1e9
MOST_ERROR = 1e-3
MOST_INLINE_ONNX_BYTES = 2**31 - 2**20
SAMPLING_SECONDS = 0.01


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def cpu_seconds(*whose: int) -> float:
    return sum(sum(resource.getrusage(each)[:2]) for each in whose)


def resident_bytes(root: psutil.Process) -> int:
    # A child shares its parent's memory until it starts its program, so equal readings count once.
    readings = set()
    with contextlib.suppress(psutil.Error):
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                readings.add(process.memory_info()[:2])
    return sum(resident for resident, _ in readings)


def measure(command: list[str | Path]) -> tuple[Cost, str]:
    start, cpu, peak = time.perf_counter(), cpu_seconds(resource.RUSAGE_CHILDREN), 0
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            peak = max(peak, resident_bytes(process))
            time.sleep(SAMPLING_SECONDS)
        printed = process.stdout.read()
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed with status {process.returncode}")
    cpu = cpu_seconds(resource.RUSAGE_CHILDREN) - cpu
    return Cost(time.perf_counter() - start, cpu, peak), printed


def make(way: str, stack: Stack, folder: Path) -> None:
    """Write the model's file, and what its framework makes of the example."""
    path = folder / FILES[way]
    model: object = path
    if way == "module":
        model = large_models.torch_module(stack)
    elif way == "pt2":
        large_models.write_program(stack, path)
    elif way == "tflite":
        large_models.write_tflite(stack, path)
    elif way == "onnx":
        large_models.write_onnx(stack, path, external=False)
    else:
        model = external = folder / FILES["onnx-external"]
        large_models.write_onnx(stack, external, external=True)
        if path != external:
            subprocess.run([*COMMAND, "import", external, "-o", path], check=True)
    request = importing.Request([stack.example()])
    [expected] = importing.open_sources(model, request)["main"].run([stack.example()])
    np.save(folder / f"{way}.npy", expected)


def compile_module(stack: Stack, folder: Path) -> None:
    """Prints the time of compiling alone."""
    module = large_models.torch_module(stack)
    both = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    start, cpu = time.perf_counter(), cpu_seconds(*both)
    tensormorph.compile(module, stack.example(), output=folder / "model.so", cache=False)
    print(json.dumps([time.perf_counter() - start, cpu_seconds(*both) - cpu]))


def in_child(task: str, way: str, folder: Path) -> list[str | Path]:
    return [sys.executable, *sys.argv, "--folder", folder, "--ways", way, "--task", task]


def run(way: str, stack: Stack, folder: Path) -> bool:
    library, expected = folder / "model.so", folder / f"{way}.npy"
    if not expected.exists():
        subprocess.run(in_child("make", way, folder), check=True)
    if way == "module":
        cost, printed = measure(in_child("compile", way, folder))
        seconds, cpu = json.loads(printed)
        cost = Cost(seconds, cpu, cost.peak_bytes)
    else:
        cost, _ = measure([*COMMAND, "compile", folder / FILES[way], "--no-cache", "-o", library])
    wanted, found = np.load(expected), tensormorph.load(library)(stack.example())
    error = float(np.abs(found - wanted).max() / np.abs(wanted).max())
    weights, size = stack.layers * stack.layer_bytes, library.stat().st_size
    library.unlink()
    print(
        f"| {way} | {cost.seconds:.1f} s | {cost.cpu_seconds:.1f} s | {cost.peak_bytes / GB:.2f} GB"
        f" | {size / 1e6:.1f} MB ({size / weights:.2f}) | {error:.0e} |",
        flush=True,
    )
    return error <= MOST_ERROR


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=0.5, help="of distinct weights")
    parser.add_argument("--layers", type=int, help="distinct weights (default: of 17 MB each)")
    parser.add_argument("--steps", type=int, help="uses of them in all (default: one each)")
    parser.add_argument("--ways", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("--folder", type=Path, help="keeps the models for another run")
    parser.add_argument("--task", choices=("make", "compile"), help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    elements = arguments.gigabytes * GB / 4
    width = math.isqrt(int(elements / arguments.layers)) // 16 * 16 if arguments.layers else 2048
    layers = arguments.layers or math.ceil(elements / width**2)
    stack = Stack(width, layers, arguments.steps or layers)
    if arguments.task == "make":
        make(arguments.ways[0], stack, arguments.folder)
        return 0
    if arguments.task == "compile":
        compile_module(stack, arguments.folder)
        return 0
    weights = layers * stack.layer_bytes
    print(f"{weights / GB:.3f} GB of weights in {layers} layer(s), {stack.steps} step(s)\n")
    print("| From | Time | CPU time | Peak memory | Library (times the weights) | Error |")
    print("|---|---:|---:|---:|---:|---:|")
    correct = True
    for way in arguments.ways:
        if way == "onnx" and weights > MOST_INLINE_ONNX_BYTES:
            print(f"| {way} | Protobuf cannot write a file of 2 GB | | | | |")
            continue
        with tempfile.TemporaryDirectory() as scratch:
            folder = (arguments.folder or Path(scratch)) / "-".join(map(str, astuple(stack)))
            folder.mkdir(parents=True, exist_ok=True)
            correct &= run(way, stack, folder)
    return 0 if correct else 1


if __name__ == "__main__":
    sys.exit(main())
