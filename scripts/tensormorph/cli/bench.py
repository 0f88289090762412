"""`tensormorph bench`: time one model or the suite against the rivals."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from tensormorph import __version__, cli
from tensormorph.bench import machine, measure, op_counts, results, rivals, suite, tables
from tensormorph.cli import options
from tensormorph.importing.extras import require, version_of
from tensormorph.support import files, toolchain
from tensormorph.support.errors import TensorMorphError

_PACKAGES = {
    "onnxruntime": "onnxruntime",
    "onnxruntime-int8": "onnxruntime",
    "openvino": "openvino",
    "openvino-bf16": "openvino",
    "litert": "ai-edge-litert",
    "iree": "iree-base-compiler",
}


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _rivals(text: str) -> list[str]:
    if unknown := [name for name in _words(text) if name not in (*rivals.RIVALS, "none")]:
        known = ", ".join(rivals.RIVALS)
        raise argparse.ArgumentTypeError(f"no rival {unknown[0]}; choose from {known} or none")
    return [name for name in _words(text) if name != "none"]


def _thread_counts(text: str) -> list[int]:
    return sorted({1, *map(options.whole_number(1), _words(text))})


def _chart_path(text: str) -> Path:
    if Path(text).suffix not in (".svg", ".png"):
        raise argparse.ArgumentTypeError(f"expected a .svg or .png file, not '{text}'")
    return Path(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument("model", type=Path, nargs="?", help="a model file (default: the suite)")
    what.add_argument(
        "--networks",
        type=_words,
        metavar="A,B",
        help=f"groups ({', '.join(suite.GROUPS)}) or names ({', '.join(suite.NAMES)})",
    )
    what.add_argument("--results", type=Path, nargs="+", metavar="JSON", help="show earlier runs")
    add = parser.add_argument
    add("--tiny", type=Path, metavar="FOLDER", help="where the MLPerf Tiny models are")
    add("--batch", type=options.whole_number(1), metavar="N", help="pin the model's dynamic batch")
    options.add_size_argument(parser)
    add("--onnx", type=Path, metavar="FILE", help="the model as ONNX, in place of our conversion")
    add(
        "--rivals",
        type=_rivals,
        default=",".join(rivals.DEFAULT_RIVALS),
        metavar="A,B",
        help=f"from {', '.join(rivals.RIVALS)}, or none (default: %(default)s)",
    )
    add(
        "--threads",
        dest="thread_counts",
        type=_thread_counts,
        default="1,2",
        metavar="N,M",
        help="thread counts; 1 is always timed (default: %(default)s)",
    )
    add(
        "--rounds",
        type=options.whole_number(1),
        default=9,
        metavar="N",
        help="turns for each contender (default: %(default)s)",
    )
    add("--cache", type=Path, metavar="FOLDER", help="(default: ~/.cache/tensormorph/bench)")
    add("--kernels", action="store_true", help="list every kernel's time, even with --quick")
    depth = parser.add_mutually_exclusive_group().add_argument
    depth("--quick", action="store_true", help="time neither each kernel nor the rewrites' gain")
    depth("--prepare", action="store_true", help="only import the networks and build the rivals")
    depth("--op-counts", action="store_true", help="only count the ops that each pipeline leaves")
    add("--json", type=Path, metavar="FILE", help="write every measurement here")
    add("--markdown", type=Path, metavar="FILE", help="write or update the tables in this page")
    add("--chart", type=_chart_path, metavar="FILE", help="draw the headline, as .svg or .png")
    options.add_rewrite_arguments(parser)


def _cases(arguments: argparse.Namespace) -> Iterator[suite.Case]:
    cache = arguments.cache or suite.default_cache()
    if model := arguments.model:
        yield suite.from_file(
            model.stem, model, cache, arguments.batch, arguments.onnx, dict(arguments.sizes)
        )
        return
    if arguments.batch or arguments.sizes or arguments.onnx:
        raise TensorMorphError("--batch, --size and --onnx go with a model file")
    if not arguments.networks and not arguments.tiny:
        print("Leaving out the MLPerf Tiny networks, which need --tiny FOLDER.", file=sys.stderr)
    names = suite.expand(arguments.networks or ["suite"], arguments.tiny is not None)
    # All at once, so that a missing file shows before any timing.
    yield from [suite.named(name, cache, arguments.tiny) for name in names]


def _measure(arguments: argparse.Namespace, settings: measure.Settings) -> results.Results:
    cases = list(_cases(arguments))
    versions = {"tensormorph": __version__, "MLIR": str(toolchain.LLVM_VERSION)}
    versions |= {_PACKAGES[n]: version_of(_PACKAGES[n]) for n in settings.rivals if n in _PACKAGES}
    run = results.Results(machine.measure(), versions)
    for case in cases:
        run.networks.append(measure.measure(case, settings))
        if arguments.json:  # After each network, so that an interruption loses one at most.
            files.write_text(arguments.json, run.to_json())
    return run


def _show(arguments: argparse.Namespace, marker: str, text: str) -> None:
    print(text, end="")
    if arguments.markdown:
        tables.write_section(arguments.markdown, marker, text)


def run(arguments: argparse.Namespace) -> int:
    outputs = filter(None, (arguments.json, arguments.markdown, arguments.chart))
    files.check_spares(filter(None, (arguments.model, arguments.onnx)), *outputs)
    settings = measure.Settings(
        options.compile_options(arguments),
        arguments.rivals,
        arguments.thread_counts,
        arguments.rounds,
        breakdown=not arguments.quick,
        time_kernels=arguments.kernels,
    )
    if arguments.op_counts:
        _show(arguments, "op-counts", op_counts.markdown(_cases(arguments), settings.options))
        return 0
    if arguments.prepare:
        for case in _cases(arguments):
            for rival, reason in measure.prepare(case, settings).items():
                print(f"{case.name}: {rival} cannot run: {reason}")
        return 0
    chart = require("tensormorph.bench.chart", "bench") if arguments.chart else None
    measured = (
        results.read_all(arguments.results) if arguments.results else _measure(arguments, settings)
    )
    each_kernel = arguments.kernels or len(measured.networks) == 1
    _show(arguments, "benchmark", tables.markdown(measured, each_kernel=each_kernel))
    if chart:
        chart.write(measured, arguments.chart)
    if wrong := [network.name for network in measured.networks if not network.is_right]:
        print(f"TensorMorph's outputs differ on {', '.join(wrong)}.", file=sys.stderr)
        return cli.EXIT_DIFFERENT
    return 0
