"""`tensormorph import`: write a model as TOSA, without optimizing it."""

import argparse
from pathlib import Path

from tensormorph import files, frontends, toolchain
from tensormorph.errors import TensorMorphError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a .pt2, .tflite, .mlir or MLIR bytecode file")
    parser.add_argument("--batch", type=int, metavar="N", help="pin a dynamic batch to N")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        help="bytecode if the name ends in .mlirbc, else text (default: text on standard output)",
    )


def run(arguments: argparse.Namespace) -> int:
    output: Path | None = arguments.output
    if output and output.resolve() == arguments.model.resolve():
        raise TensorMorphError(f"the output would overwrite the model {arguments.model}")
    with files.scratch_folder() as folder:
        imported = frontends.load(arguments.model, batch=arguments.batch, workdir=folder)
        bytecode = output and output.suffix == ".mlirbc"
        flags = ["--emit-bytecode" if bytecode else "--mlir-print-debuginfo"]
        if output is None:
            print(toolchain.run_pipeline(imported, plugin=False, flags=flags).stdout, end="")
        else:
            with files.atomic_path(output) as staged:
                toolchain.run_pipeline(imported, output=staged, plugin=False, flags=flags)
    return 0
