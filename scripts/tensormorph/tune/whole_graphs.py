"""Times whole graphs under a profile's decisions against greedy rewriting.

python -m tensormorph.tune.whole_graphs memory [MODEL.mlir ...]
python -m tensormorph.tune.whole_graphs compute --target scalar --caches warm
"""

import argparse
import hashlib
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from tensormorph import building, graph, running
from tensormorph.bench import timing
from tensormorph.building import report
from tensormorph.support import files, targets
from tensormorph.support.toolchain import Source
from tensormorph.tune.backends import Stopwatch
from tensormorph.tune.layers import Layer
from tensormorph.tune.patterns import BATCH_NORM, Sketch

Variant = dict[str, Any]


def preactivation_resnet() -> str:
    """Each stage's first convolution feeds both a batch norm and the shortcut around it."""
    f = Sketch("main", Random(0))
    x = f.input((1, 32, 32, 3))
    for channels, stride in ((16, 1), (32, 2), (64, 2)):
        _, size, _, inputs = x.type.shape
        x = f.anchor(Layer("", "conv2d", size, size, inputs, channels, (3, 3), stride), x)
        y, size = x, size // stride
        for _ in range(2):
            y = f.relu6(f.chain(y, BATCH_NORM))
            y = f.anchor(Layer("", "conv2d", size, size, channels, channels, (3, 3)), y)
        x = f.add(x, y)
    return f.finish(x)


def two_heads(size: int, inputs: int, outputs: int) -> str:
    """A 1x1 convolution that two batch norms share."""
    f = Sketch("main", Random(0))
    layer = Layer("", "conv2d", size, size, inputs, outputs)
    y = f.anchor(layer, f.source(layer))
    return f.finish(*(f.relu6(f.chain(y, BATCH_NORM)) for _ in range(2)))


def built_in_graphs() -> dict[str, Source]:
    return {
        "preactivation-resnet": preactivation_resnet(),
        "two-heads": two_heads(160, 12, 48),
    }


def _compile(source: Source, arguments: argparse.Namespace, folder: Path) -> list[Variant]:
    """Greedy first, then each threshold. Equal graphs share a library."""
    greedy = building.Options(target=arguments.target, advisor="none")
    advised = [
        replace(greedy, advisor=arguments.profile, min_profit=threshold)
        for threshold in arguments.min_profit
    ]
    variants = []
    for options in (greedy, *advised):
        module, decisions = report.optimize(source, options)
        vetoes = Counter(each.rule for each in decisions if each.verdict == "vetoed")
        digest = hashlib.sha256(f"{options.target}{graph.print_generic(module)}".encode())
        library = folder / f"graph{digest.hexdigest()[:16]}.so"
        if not library.exists():
            building.compile_module(module, library, options)
        variants.append({"min_profit": options.min_profit, "vetoes": vetoes, "so": str(library)})
    return variants


def _print_times(name: str, variants: list[Variant], stopwatch: Stopwatch, seconds: float) -> None:
    greedy, *advised = variants
    outcomes = {greedy["so"]: "the same code as greedy"}
    for variant in advised:
        if variant["so"] not in outcomes:
            functions = running.load(greedy["so"]), running.load(variant["so"])
            before, after = stopwatch.compare(*functions, seconds, most_rounds=1000)
            outcomes[variant["so"]] = (
                f"{before / after:.3f} times the speed of greedy ({timing.format_seconds(before)})"
            )
        vetoes = ", ".join(f"{count} {rule}" for rule, count in variant["vetoes"].items())
        print(
            f"{name}, min-profit={variant['min_profit']}: {outcomes[variant['so']]}; "
            f"vetoed: {vetoes or 'nothing'}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add = parser.add_argument
    add("profile")
    add("models", nargs="*", type=Path, help="TOSA files to take instead of the built-in graphs")
    add("--min-profit", nargs="+", type=float, default=[0.8, 0.9, 1.0, 1.2, 1000])
    add("--target", choices=list(targets.TARGETS), default="host")
    add("--caches", choices=("cold", "warm"), default="cold")
    add("--seconds", type=float, default=1, help="for each comparison; 0 only compiles")
    add("--keep", type=Path, help="a folder that keeps the compiled graphs for the next run")
    arguments = parser.parse_args()

    sources: dict[str, Source] = {model.stem: model for model in arguments.models}
    stopwatch = Stopwatch(cold=arguments.caches == "cold")
    with files.scratch_folder() as scratch:
        folder = (arguments.keep or scratch).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for name, source in (sources or built_in_graphs()).items():
            index = folder / f"{name}.json"
            if not (index.exists() and arguments.seconds):
                files.write_text(index, json.dumps(_compile(source, arguments, folder)))
            if arguments.seconds:
                _print_times(name, json.loads(index.read_text()), stopwatch, arguments.seconds)


if __name__ == "__main__":
    main()
