"""What tosa-opt costs: time and memory on a model, and how the time grows with a graph's depth.

usage: .venv/bin/python benchmarks/pass_cost.py [MODEL.mlir]

All runs read and write bytecode. A pass's cost is what it adds to a run of mlir-opt with no pass.
"""

import argparse
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tensormorph.bench.example import Layers
from tensormorph.bench.timing import interleaved
from tensormorph.support import toolchain
from tensormorph.support.files import scratch_folder

STOCK = "func.func(canonicalize,cse,tosa-layerwise-constant-fold,tosa-reduce-transposes)"
OURS = "tosa-opt"
NO_PASS = ""
DEPTHS = (300, 3000)
MEBIBYTE = 2**20


def run(bytecode: Path, pipeline: str) -> int:
    """Run mlir-opt and give its peak memory in bytes."""
    command = [
        str(toolchain.tool("mlir-opt")),
        f"--load-pass-plugin={toolchain.plugin_path()}",
        f"--pass-pipeline=builtin.module({pipeline})",
        "--emit-bytecode",
        f"-o={os.devnull}",
        str(bytecode),
    ]
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    if status:
        raise SystemExit(f"mlir-opt failed on {bytecode}")
    return usage.ru_maxrss * 1024


def as_bytecode(source: toolchain.Source, path: Path) -> Path:
    toolchain.run_pipeline(source, output=path, plugin=False, flags=["--emit-bytecode"])
    return path


def best_times(runs: Sequence[tuple[Path, str]], rounds: int) -> list[float]:
    calls = {key: partial(run, *key) for key in runs}
    timings = interleaved(calls, seconds=0, min_rounds=rounds)
    return [timings[key].best for key in runs]


def own_time(bytecode: Path) -> float:
    """The seconds that mlir-opt's own timer gives to tosa-opt."""
    flags = ["--emit-bytecode", "--mlir-timing"]
    timing = toolchain.run_pipeline(bytecode, [OURS], Path(os.devnull), flags=flags).stderr
    return next(float(line.split()[0]) for line in timing.splitlines() if line.endswith(OURS))


def residual_network(blocks: int) -> str:
    """Blocks of convolution, batch norm, skip connection and ReLU, as PyTorch exports them."""
    layers = Layers(seed=0)
    x = layers.f.input((1, 4, 8, 8))
    for _ in range(blocks):
        x = layers.relu(layers.f.add(x, layers.conv(x, 4, 3)))
    return layers.f.finish(x)


def measure_model(model: Path, folder: Path, rounds: int) -> None:
    bytecode = as_bytecode(model, folder / "model.mlirbc")
    idle, ours, stock = best_times([(bytecode, p) for p in (NO_PASS, OURS, STOCK)], rounds)
    print(f"{model.name}: no pass takes {idle * 1e3:.0f} ms")
    print(f"  tosa-opt adds {(ours - idle) * 1e3:.0f} ms, stock adds {(stock - idle) * 1e3:.0f} ms")
    print(f"  ratio {(ours - idle) / (stock - idle):.2f}")

    weights = bytecode.stat().st_size
    extra = run(bytecode, OURS) - run(as_bytecode("module {}", folder / "empty.mlirbc"), NO_PASS)
    print(f"  peak memory {extra / MEBIBYTE:.0f} MiB above an idle mlir-opt")
    print(f"  {extra / weights:.2f} times the model's {weights / MEBIBYTE:.0f} MiB")


def measure_growth(folder: Path, rounds: int) -> None:
    files = [as_bytecode(residual_network(n), folder / f"{n}.mlirbc") for n in DEPTHS]
    times = best_times([(file, p) for file in files for p in (NO_PASS, OURS)], rounds)
    own = [[own_time(file) for file in files] for _ in range(rounds)]
    measures = {
        "the whole run": times[1::2],
        "the pass, by --mlir-timing": [min(column) for column in zip(*own, strict=True)],
        "the run less one with no pass": [times[1] - times[0], times[3] - times[2]],
    }
    print(f"from {DEPTHS[0]} to {DEPTHS[1]} blocks:")
    for name, (shallow, deep) in measures.items():
        print(f"  {name}: {shallow * 1e3:.0f} to {deep * 1e3:.0f} ms, {deep / shallow:.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, nargs="?", help="without one, only depth is measured")
    parser.add_argument("--rounds", type=int, default=7, help="the best of them counts")
    options = parser.parse_args()
    with scratch_folder() as folder:
        # First, while this process is small: a child's peak memory starts from its parent's.
        if options.model:
            measure_model(options.model, folder, options.rounds)
        measure_growth(folder, options.rounds)


if __name__ == "__main__":
    main()
