"""`tensormorph explain`."""

import argparse
from pathlib import Path

from tensormorph import explain, graph
from tensormorph.building import report
from tensormorph.cli import options
from tensormorph.explain import kernels
from tensormorph.support import files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        "--html",
        type=Path,
        metavar="PAGE",
        help="write one self-contained HTML page, with the graph before and after, and the kernels",
    )
    parser.add_argument(
        "--only",
        choices=report.VERDICTS,
        action="append",
        help="show decisions with this verdict alone, and no kernels; may be repeated",
    )
    options.add_compile_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    with options.open_model(arguments) as model:
        if arguments.output:
            files.check_spares(model.files, arguments.output)
        chosen = options.compile_options(arguments)
        after, decisions = report.optimize(model.tosa, chosen)
        listing = None if arguments.only else kernels.listing(after, chosen)
        shown = [each for each in decisions if each.verdict in (arguments.only or report.VERDICTS)]
        if arguments.output:
            before = graph.load(model.tosa, weights=False)
            page = explain.html_page(arguments.model.name, before, after, shown, listing)
            files.write_text(arguments.output, page)
            print(f"Wrote {arguments.output}")
        else:
            print(explain.text(shown))
            if listing:
                print(f"\n{kernels.text(listing)}")
    return 0
