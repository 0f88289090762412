"""`tensormorph opt`."""

import argparse
import shutil
import sys
from pathlib import Path

from tensormorph import graph
from tensormorph.cli import options
from tensormorph.graph import summary
from tensormorph.support import files, progress, toolchain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="the optimized TOSA, as bytecode if FILE ends in .mlirbc (default: standard output, "
        "with the table on standard error)",
    )
    options.add_rewrite_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    output = None if arguments.output == Path("-") else arguments.output
    passes = options.compile_options(arguments).rewrite_passes()
    flags = ["--emit-bytecode"] if output and output.suffix == ".mlirbc" else []
    with options.open_model(arguments) as model, files.scratch_folder() as folder:
        if output and model.sources:  # TOSA may be optimized in place.
            files.check_spares(model.files, output)
        optimized = folder / "optimized.mlir"
        with progress.step("Optimizing"):
            before = summary.summarize(graph.load(model.tosa, weights=False))
            messages = toolchain.run_pipeline(model.tosa, passes, optimized, flags=flags).stderr
            after = summary.summarize(graph.load(optimized, weights=False))
        sys.stderr.write(messages)
        if output:
            files.copy(optimized, output)
        else:
            with optimized.open(encoding="utf-8") as stream:
                shutil.copyfileobj(stream, sys.stdout)
            sys.stdout.flush()
    print(summary.comparison_table(before, after), file=sys.stdout if output else sys.stderr)
    return 0
