"""`tensormorph import`: write a model as TOSA, without optimizing it."""

import argparse
from pathlib import Path

from tensormorph.cli import options
from tensormorph.support import files, toolchain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        help="bytecode if the name ends in .mlirbc, else text (default: text on standard output)",
    )


def run(arguments: argparse.Namespace) -> int:
    output: Path | None = arguments.output
    with options.open_model(arguments) as model:
        imported = model.tosa
        bytecode = output and output.suffix == ".mlirbc"
        flags = ["--emit-bytecode" if bytecode else "--mlir-print-debuginfo"]
        if output is None:
            print(toolchain.run_pipeline(imported, plugin=False, flags=flags).stdout, end="")
        else:
            files.check_spares(model.files, output)
            with files.atomic_path(output) as staged:
                toolchain.run_pipeline(imported, output=staged, plugin=False, flags=flags)
    return 0
