#!/usr/bin/env python3
"""Compares TensorMorph with stock MLIR on whole models: ops, error, run time and compile time."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from tensormorph import building, graph, running, stock
from tensormorph.bench import timing
from tensormorph.graph import summary
from tensormorph.importing import models
from tensormorph.support import files, toolchain
from tensormorph.verification import compare, inputs


def op_counts(model: Path, passes: list[str]) -> str:
    done = toolchain.run_pipeline(model, passes, flags=graph.GENERIC_FORM)
    counts = summary.summarize(graph.parse_generic(done.stdout))
    return f"{counts.op_count} ({counts.ops['transpose']} transposes)"


def measure(source: Path, folder: Path, *, plain_route: bool) -> None:
    model = models.prepare(source, folder)
    rewrites = building.Options().rewrite_passes()
    print(f"{source.name}\n  ops as given: {op_counts(model, [])}")
    print(f"  ops after stock's passes: {op_counts(model, list(stock.OPTIMIZATION_PASSES))}")
    print(f"  ops after tosa-opt: {op_counts(model, rewrites)}")

    start = time.perf_counter()
    command = ["-m", "tensormorph", "compile", str(source), "-o", str(folder / "ours.so")]
    subprocess.run([sys.executable, *command], check=True, capture_output=True)
    our_seconds = time.perf_counter() - start
    start = time.perf_counter()
    library = folder / "stock.so"
    stock.compile_library(model, library, fuse_elementwise=True, raw_weights=not plain_route)
    stock_seconds = time.perf_counter() - start
    route = "plain stock route" if plain_route else "stock route with raw weights"
    print(f"  compile: {our_seconds:.1f} s; {route}: {stock_seconds:.1f} s")

    ours, baseline = running.load(folder / "ours.so"), running.load(library)
    rewritten = stock.load(toolchain.run_pipeline(model, rewrites).stdout, reference=True)
    arrays = inputs.seeded(ours.signature.inputs)
    expected = baseline.run(arrays)
    for label, function in {"stock lowering": rewritten, "our kernels": ours}.items():
        pairs = zip(expected, function.run(arrays), strict=True)
        print(f"  optimized, through {label}: {'; '.join(str(compare(*pair)) for pair in pairs)}")

    times = timing.interleaved({"stock": baseline.bind(arrays), "ours": ours.bind(arrays)})
    slow, fast = times["stock"].median, times["ours"].median
    print(
        f"  one call: {timing.format_seconds(fast)}; stock: {timing.format_seconds(slow)}; "
        f"{slow / fast:.1f} times as fast",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+", help="models with static shapes")
    parser.add_argument(
        "--plain-route",
        action="store_true",
        help="let stock's weights travel as LLVM text, as they do without TensorMorph (slow)",
    )
    arguments = parser.parse_args()
    for source in arguments.models:
        with files.scratch_folder() as folder:
            measure(source, folder, plain_route=arguments.plain_route)


if __name__ == "__main__":
    main()
