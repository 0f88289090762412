"""How the time and memory of `tensormorph verify` grow with a model's depth.

usage: .venv/bin/python benchmarks/verify_depth.py [--formats F ...] [--kinds K ...] [--failing]

Time is CPU time, and memory the peak of the resident sizes, both of all processes together. Each
process runs under `ulimit -v`. With --failing, verify must also find the one rewrite that is wrong.
"""

import argparse
import contextlib
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import deep_models
import psutil

from tensormorph.support.files import scratch_folder

SAMPLING_SECONDS = 0.05


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    problem: str


def resident_bytes(process: psutil.Process) -> int:
    total = 0
    for each in (process, *process.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += each.memory_info().rss
    return total


def measure(words: list[str | Path], expected: str, cap: int, log: Path) -> Cost:
    with log.open("w") as stream:
        process = psutil.Popen(
            [sys.executable, "-m", "tensormorph", "verify", *words],
            stdout=stream,
            stderr=stream,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)),
        )
    peak = 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, resident_bytes(process))
        time.sleep(SAMPLING_SECONDS)
    usage, printed = ended[2], log.read_text().strip()
    problem = "" if expected in printed else printed.rpartition("\n")[2] or "it crashed"
    return Cost(usage.ru_utime + usage.ru_stime, max(peak, usage.ru_maxrss * 1024) / 1e6, problem)


def cost_of(suffix: str, kind: str, depth: int, options: argparse.Namespace) -> Cost:
    with scratch_folder() as folder:
        # In another process, since a child's peak memory starts from its parent's.
        writer = [sys.executable, deep_models.__file__, suffix, kind, str(depth), folder]
        subprocess.run(writer, check=True)
        words: list[str | Path] = [folder / f"model.{suffix}"]
        if options.failing:
            words += ["--inputs", folder / "nan.npz", "--fp-mode", "finite"]
        expected = "multiply-by-zero" if options.failing else "Verified against"
        return measure(words, expected, int(options.cap * 1e9), folder / "log")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, choices in {"--formats": deep_models.FORMATS, "--kinds": deep_models.KINDS}.items():
        parser.add_argument(flag, nargs="+", choices=choices, default=list(choices))
    parser.add_argument("--depths", type=int, nargs=2, default=(100, 1000), metavar="N")
    parser.add_argument("--cap", type=float, default=4, metavar="GB", help="of address space")
    parser.add_argument("--failing", action="store_true")
    options = parser.parse_args()
    print(f"| Format | Layer | {' | '.join(f'{n:,} layers' for n in options.depths)} | Ratio |")
    print("|---|---|---|---|---|")
    for suffix in options.formats:
        for kind in options.kinds:
            shallow, deep = costs = [cost_of(suffix, kind, n, options) for n in options.depths]
            cells = [c.problem or f"{c.seconds:.1f} s, {c.megabytes:.0f} MB" for c in costs]
            failed = shallow.problem or deep.problem
            ratio = "" if failed else f"{deep.seconds / shallow.seconds:.1f}"
            print(f"| {' | '.join([suffix, kind, *cells, ratio])} |", flush=True)


if __name__ == "__main__":
    main()
