"""`tensormorph compile`."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rich.filesize import decimal

from tensormorph import building, compiling
from tensormorph.cli import EXIT_DIFFERENT, options, verify
from tensormorph.support import files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="LIBRARY",
        help="a shared library, an archive (.a) or an object file (.o); its C header goes beside "
        "it (default: the model's name with .so)",
    )
    parser.add_argument(
        "--prefix", default="", metavar="NAME", help="start every symbol and macro with NAME_"
    )
    parser.add_argument(
        "--no-cache", action="store_true", help="neither read nor write the compile cache"
    )
    parser.add_argument(
        "--depfile",
        type=Path,
        metavar="FILE",
        help="list the model's files as the library's prerequisites, for Make and Ninja",
    )
    parser.add_argument(
        "--verify",
        action="store_true",
        help="check the library against the source framework, and write it only if it matches; "
        "any verification option implies this",
    )
    options.add_compile_arguments(parser)
    verify.add_verify_arguments(parser)


def _make_rule(output: Path, sources: Sequence[Path]) -> str:
    def word(path: Path) -> str:
        return re.sub(r"[ #]", r"\\\g<0>", str(path.absolute())).replace("$", "$$")

    return f"{word(output)}: {' '.join(map(word, sources))}\n"


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output or Path(f"{arguments.model.stem}.so")
    building.check_destination(output, [arguments.model, *arguments.inputs])
    header = building.header_path(output)
    given = arguments.inputs or arguments.seed is not None or arguments.tolerance is not None
    verifying = arguments.verify or given
    chosen = options.compile_options(arguments)
    chosen = replace(chosen, prefix=arguments.prefix, cache=not arguments.no_cache)

    def check_files(sources: Sequence[Path]) -> None:
        building.check_destination(output, sources)
        options.check_report_spares(arguments, sources)
        if arguments.depfile:
            files.check_spares(sources, arguments.depfile)

    with files.scratch_folder() as folder:
        library, request = folder / output.name, options.request_to_run(arguments, None)
        job = compiling.Job(arguments.model, request, chosen, library, check_files)
        if verifying:
            built, model = compiling.build_imported(job)
            verifier, sources = verify.verifier_for(model, arguments), model.files
            if not verify.check_and_print(verifier, building.loadable(library, folder), chosen):
                print(f"{output} was not written.")
                return EXIT_DIFFERENT
        else:
            built, sources = compiling.build(job)
        building.publish(library, output, built.signatures, chosen, keep=False)
    if arguments.depfile:
        files.write_text(arguments.depfile, _make_rule(output, sources))
    print(f"Wrote {output} and {header}{', from the cache' * built.is_cached}")
    for function in built.signatures:
        if function.is_static:
            print(f"  {function.symbol}{function.type_text}")
        else:
            print(f"  {function.name}{function.type_text}, through {function.context}_run")
    source, stored = map(decimal, (built.source_bytes, built.stored_bytes))
    print(f"Weights: {source} in the model, {stored} in the library")
    return 0
