"""`tensormorph example`."""

import argparse
import dataclasses
from pathlib import Path

from tensormorph import building, graph, running, stock
from tensormorph.bench import example, timing
from tensormorph.cli import EXIT_DIFFERENT, options, verify
from tensormorph.graph import summary
from tensormorph.importing.models import Model
from tensormorph.support import files, progress
from tensormorph.support.errors import TensorMorphError
from tensormorph.verification import Verifier


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Without a model, it takes a small generated network. A dynamic batch is 1, and other "
        "open sizes take typical values."
    )
    options.add_model_arguments(parser, required=False)
    parser.add_argument("--save", type=Path, metavar="FILE", help="keep the generated network here")
    options.add_compile_arguments(parser)
    verify.add_verify_arguments(parser)


def _print_times(model: Path, library: Path, verifier: Verifier, chosen: building.Options) -> None:
    contenders = {
        "before: stock MLIR, clang -O3": stock.load(model, fuse_elementwise=True),
        "kernels without the rewrites": building.load(
            model, dataclasses.replace(chosen, rewrite=False)
        ),
        "after: rewrites and kernels": running.load(library),
    }
    calls = {
        label: function.bind(verifier.inputs[function.signature.name])
        for label, function in contenders.items()
    }
    with progress.step("Timing"):
        times = timing.interleaved(calls)
    baseline = next(iter(times.values())).median
    print("\nTime for one call (median)")
    for label, time in times.items():
        print(f"{label:<31}{timing.format_seconds(time.median):>9}{baseline / time.median:>8.1f}x")


def _demonstrate(model: Model, library: Path, arguments: argparse.Namespace) -> int:
    chosen = dataclasses.replace(options.compile_options(arguments), variable_sizes=False)
    before = summary.summarize(graph.load(model.tosa, weights=False))
    optimized = building.optimize(model.tosa, chosen)
    print(summary.comparison_table(before, summary.summarize(optimized)), end="\n\n", flush=True)
    building.compile_module(optimized, library, chosen)
    verifier = verify.verifier_for(model, arguments)
    if not verify.check_and_print(verifier, library, chosen):
        return EXIT_DIFFERENT
    _print_times(model.tosa, library, verifier, chosen)
    return 0


def run(arguments: argparse.Namespace) -> int:
    with files.scratch_folder() as folder:
        if arguments.model is None:
            print("A generated PyTorch-style classifier: ResNet and MobileNetV2 blocks\n")
            arguments.model = arguments.save or folder / "example.mlir"
            files.write_text(arguments.model, example.network())
        elif arguments.save:
            raise TensorMorphError("--save keeps the generated network, so it takes no model")
        with options.open_model_to_run(arguments, default_batch=1, pins_the_rest=True) as model:
            return _demonstrate(model, folder / "example.so", arguments)
