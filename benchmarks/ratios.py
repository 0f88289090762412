"""What the scripts that measure ratios share: their options, checks and rounds, on one thread."""

import argparse
import statistics
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import torch

from tensormorph.bench import machine, results, timing
from tensormorph.graph import Array
from tensormorph.support import files
from tensormorph.verification import comparison

Part = Callable[[argparse.Namespace, Path], None]
"""Measures and prints one thing. It gets the options and a scratch folder."""


def check(what: str, expected: Sequence[Array], actual: Sequence[Array]) -> None:
    """The time of a wrong result means nothing, so that ends the run."""
    for wanted, got in zip(expected, actual, strict=True):
        if not (outcome := comparison.compare(wanted, got)).matches:
            raise SystemExit(f"{what}: {outcome}")


def pytorch_outputs(module: torch.nn.Module, inputs: Sequence[Array]) -> list[Array]:
    with torch.no_grad():
        outputs = module(*map(torch.from_numpy, inputs))
    return [x.numpy() for x in (outputs if isinstance(outputs, tuple) else [outputs])]


def save(path: Path | None, name: str, rounding: str, entries: list[results.Entry]) -> None:
    """Add one comparison to a file that `tensormorph bench --results` reads."""
    if path:
        run = results.read(path) if path.exists() else results.Results(machine.measure(), {})
        new = results.NetworkResult(name, True, 0, 0, 0, 0, entries, rounding=rounding)
        run.networks = [*(each for each in run.networks if each.title != new.title), new]
        files.write_text(path, run.to_json())


def race(what: str, calls: Mapping[str, Callable[[], object]], rounds: int) -> float:
    return show(what, timing.interleaved(calls, min_rounds=rounds))


def show(what: str, times: Mapping[str, timing.Timing]) -> float:
    """Print and give the second time over the first: the median of the rounds' ratios."""
    first, second = times.values()
    ratio = statistics.median(b / a for a, b in zip(first.samples, second.samples, strict=True))
    cells = [f"{name} {timing.format_seconds(each.median):>8}" for name, each in times.items()]
    print(f"  {what:<44} {'   '.join(cells)}   {ratio:#.3g}x", flush=True)
    return ratio


def summarize(ratios: Sequence[float]) -> None:
    mean = statistics.geometric_mean(ratios)
    print(f"  geometric mean {mean:#.3g}x, from {min(ratios):#.3g}x to {max(ratios):#.3g}x")


def run(parser: argparse.ArgumentParser, parts: Mapping[str, Part]) -> None:
    parser.add_argument("parts", nargs="*", help=f"from {', '.join(parts)} (default: all)")
    parser.add_argument("--rounds", type=int, default=31, help="at least (default: %(default)s)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in parts]:
        parser.error(f"there is no part {unknown[0]}; choose from {', '.join(parts)}")
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "The tensor attributes")  # Of every export of an RNN.
    print(f"{machine.processor()}, one thread. A ratio is the second time over the first.")
    for name in arguments.parts or parts:
        print(f"{name}:", flush=True)
        torch.manual_seed(0)
        with files.scratch_folder() as folder:
            parts[name](arguments, folder)
