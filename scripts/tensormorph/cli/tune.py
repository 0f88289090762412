"""`tensormorph tune`: measures rewrites on this machine or a device, and writes a profile."""

import argparse
import importlib.util
import math
import platform
import re
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextvars import Context
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from tensormorph import graph
from tensormorph.bench import machine
from tensormorph.cli.options import whole_number
from tensormorph.importing import models
from tensormorph.support import files, progress, targets
from tensormorph.support.errors import TensorMorphError
from tensormorph.tune import backends
from tensormorph.tune.campaign import Campaign
from tensormorph.tune.layers import Layer, layers_of
from tensormorph.tune.measurements import Store
from tensormorph.tune.sampling import Sampler

_DONE = object()


def _seconds(text: str) -> float:
    match = re.fullmatch(r"(\d*\.?\d+) ?(s|m|min|h|)", text.strip().lower())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 90s, 20m or 2h")
    return float(match[1]) * {"s": 1, "h": 3600}.get(match[2], 60)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="*", type=Path, metavar="MODEL", help="also sample these models' layers")
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="the profile's folder")
    add("--budget", type=_seconds, default="20m", metavar="TIME", help="for this run (default 20m)")
    add("--samples", type=whole_number(0), metavar="N", help="stop once the profile has this many")
    add("--target", choices=list(targets.TARGETS), help="of our kernels (default host)")
    add("--caches", choices=("cold", "warm"), help="their state at each call (default cold)")
    add("--runner", metavar="CMD", help="time with CMD MODULE, which prints seconds, instead")
    add("--hardware", metavar="NAME", help="the kind of machine (default: this processor's name)")
    add(
        "--seed",
        type=whole_number(0),
        metavar="N",
        help="for the samples (default: from the host's name)",
    )
    stages = parser.add_mutually_exclusive_group()
    stages.add_argument("--only", choices=("compile", "measure", "train"), help="run one stage")
    stages.add_argument(
        "--merge",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="add other machines' measurements and train, without measuring",
    )


def _own_layers(paths: list[Path]) -> list[Layer]:
    layers = []
    for model in paths:
        with files.scratch_folder() as folder:
            module = graph.load(models.prepare(model, folder), weights=False)
        found = layers_of(module, model.stem)
        if not found:
            raise TensorMorphError(f"{model} has no convolution or matmul of known size to sample")
        layers += found
    return layers


def _campaign(store: Store, arguments: argparse.Namespace) -> Campaign:
    back_end: backends.BackEnd
    if arguments.runner is None:
        back_end = backends.Kernels(arguments.target or "host", arguments.caches or "cold")
        hardware = machine.processor()
    elif arguments.target or arguments.caches:
        raise TensorMorphError("--target and --caches are for our kernels, not for a --runner")
    else:
        back_end, hardware = backends.Runner(arguments.runner), "the runner's device"
    # Machines draw different samples unless told otherwise, so that merging adds something.
    seed = zlib.crc32(platform.node().encode()) if arguments.seed is None else arguments.seed
    sampler = Sampler(seed, _own_layers(arguments.models))
    return Campaign(store, back_end, arguments.hardware or hardware, sampler)


def _advance(
    steps: Iterator[object], count: Callable[[], int], verb: str, arguments: argparse.Namespace
) -> None:
    """Take steps until they, the budget or the samples run out."""
    start = time.monotonic()

    def share_done() -> float:
        limits = (time.monotonic() - start, arguments.budget), (count(), arguments.samples)
        return max(
            used / limit if limit else math.inf for used, limit in limits if limit is not None
        )

    columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), auto_refresh=False) as bar:
        task = bar.add_task("", total=1)

        def show() -> None:
            # Drawn only between steps: a thread that redraws would disturb the timings.
            description = f"{count()} samples {verb}"
            bar.update(task, completed=min(1, share_done()), description=description, refresh=True)

        show()
        # In a fresh context the compiler's own progress messages are off.
        while share_done() < 1 and Context().run(next, steps, _DONE) is not _DONE:
            show()


def _collect(store: Store, arguments: argparse.Namespace) -> None:
    campaign = _campaign(store, arguments)
    try:
        if arguments.only == "compile":
            _advance(campaign.prepare_more(), lambda: len(campaign.keys()), "compiled", arguments)
        else:
            steps = campaign.measure(prepare=arguments.only != "measure")
            _advance(steps, lambda: len(store.measurements), "measured", arguments)
    except KeyboardInterrupt:
        print(f"{store.path} is kept; the same command goes on from there.", file=sys.stderr)
        raise
    if campaign.skipped:
        print(f"Skipped {len(campaign.skipped)} samples: {campaign.skipped[-1]}", file=sys.stderr)


def _print_figures(held_out: dict[str, Any]) -> None:
    table = Table(
        *("Held out", "Samples", "Median error", "Advisor", "Always", "Never", "Formula"),
        caption="The last four: total time above that of the best decisions, at min-profit=1.0",
        box=None,
    )
    for name, row in {**held_out["families"], "all": held_out}.items():
        excess = [f"{ratio - 1:.1%}" for ratio in row["time_over_best"].values()]
        table.add_row(name, str(row["samples"]), f"{row['median_error']:.1%}", *excess)
    Console().print(table)


def run(arguments: argparse.Namespace) -> int:
    trains = arguments.only in (None, "train")
    for package in ("xgboost", "matplotlib") if trains else ():
        if importlib.util.find_spec(package) is None:
            raise TensorMorphError(f"tune needs {package}: pip install 'tensormorph[tune]'")
    if arguments.output.exists() and not arguments.output.is_dir():
        raise TensorMorphError(f"{arguments.output} is a file, and a profile is a folder")

    store = Store(arguments.output)
    if arguments.merge:
        print(f"Merged {store.merge(arguments.merge, arguments.hardware)} new measurements")
    elif arguments.only != "train":
        _collect(store, arguments)
    if trains:
        from tensormorph.tune import profile  # The other stages run without its packages.

        with progress.step("Training"):
            manifest = profile.write(store)
        if manifest["held_out"]:
            _print_figures(manifest["held_out"])
        print(f"Wrote {arguments.output}, trained on {manifest['training_samples']} samples")
    return 0
