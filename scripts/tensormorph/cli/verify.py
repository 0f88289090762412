"""`tensormorph verify`."""

import argparse
from pathlib import Path

from tensormorph import building
from tensormorph.cli import EXIT_DIFFERENT, options
from tensormorph.importing import file_kind
from tensormorph.importing.models import Model
from tensormorph.support import files, targets
from tensormorph.verification import Verifier


def add_verify_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("verification")
    source = group.add_mutually_exclusive_group()
    source.add_argument(
        "--inputs",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help=".npy or .npz files that hold the inputs, by name or in order (default: generated)",
    )
    source.add_argument(
        "--seed", type=options.whole_number(0), metavar="N", help="for random inputs (default: 0)"
    )
    group.add_argument(
        "--tolerance",
        type=options.ratio,
        metavar="RATIO",
        help="the float error allowed, as a fraction of an output's largest value (default: 1e-4; "
        "1e-2 for a model that computes in f16, 5e-2 in bf16; 0.2 with --weights or --precision, "
        "and 0.5 for int4)",
    )


def verifier_for(model: Model, arguments: argparse.Namespace) -> Verifier:
    targets.check_runs_here(arguments.target)
    return Verifier(
        model.tosa,
        seed=arguments.seed or 0,
        input_files=arguments.inputs,
        tolerance=arguments.tolerance,
        sources=model.sources,
        options=options.compile_options(arguments),
    )


def check_and_print(verifier: Verifier, library: Path, compiled_with: building.Options) -> bool:
    """Print how `library` compares and, if it differs, why. Give whether it matches."""
    outcome = verifier.check(library)
    print(outcome, verifier.verdict(outcome), sep="\n", flush=True)
    if not outcome.matches:
        print(verifier.find_cause(compiled_with, outcome))
    return outcome.matches


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model_arguments(parser)
    add_verify_arguments(parser)
    options.add_compile_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    # The sizes of an ONNX model vary, as they would in its library.
    batch = None if file_kind(arguments.model) == "onnx" else 1
    with (
        options.open_model_to_run(arguments, default_batch=batch) as model,
        files.scratch_folder() as folder,
    ):
        chosen = options.options_for(model, arguments)
        building.compile_library(model.tosa, folder / "model.so", chosen)
        verifier = verifier_for(model, arguments)
        if not check_and_print(verifier, folder / "model.so", chosen):
            return EXIT_DIFFERENT
        if chosen.rounds:
            print(verifier.rounding_errors(chosen))
    return 0
