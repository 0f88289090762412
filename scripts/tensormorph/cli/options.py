"""Arguments that several subcommands share."""

import argparse
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from tensormorph import building
from tensormorph.importing import Pin, Request, file_kind, models
from tensormorph.support import files, targets
from tensormorph.verification import inputs

_DEFAULTS = building.Options()
_OWN_FLAGS = {
    "fp-mode": "--fp-mode",
    "ai-advisor": "--advisor",
    "min-profit": "--min-profit",
    "weights": "--weights",
    "precision": "--precision",
}


def whole_number(minimum: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < minimum:
            raise argparse.ArgumentTypeError(
                f"expected a whole number from {minimum}, not '{text}'"
            )
        return int(text)

    return parse


def ratio(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a finite number from 0, not '{text}'")
    return float(text)


def _pass_option(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key.replace("-", "").isalnum():
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not '{text}'")
    if key in _OWN_FLAGS:
        raise argparse.ArgumentTypeError(f"set {key} with {_OWN_FLAGS[key]}")
    return key, value


def _size(text: str) -> tuple[str, Pin]:
    name, _, value = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"expected NAME=N or NAME=LO..HI, not '{text}'")
    low, is_range, high = (part.strip() for part in value.partition(".."))
    if is_range:
        return name.strip(), (whole_number(0)(low), whole_number(1)(high))
    return name.strip(), whole_number(1)(low)


def add_size_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--size",
        dest="sizes",
        type=_size,
        action="append",
        default=[],
        metavar="NAME=N",
        help="pin one of the model's open sizes, or bound it with NAME=LO..HI; may be repeated",
    )


def add_model_arguments(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument(
        "model",
        type=Path,
        nargs=None if required else "?",
        help="a saved torch.export program, an ONNX or .tflite file, or TOSA text or bytecode",
    )
    parser.add_argument("--batch", type=whole_number(1), metavar="N", help="pin a dynamic batch")
    add_size_argument(parser)
    parser.add_argument(
        "--variable-sizes",
        action="store_true",
        help="let the open sizes of a PyTorch, TFLite or TOSA model vary, as those of ONNX do",
    )
    parser.add_argument(
        "--function", metavar="NAME", help="take this public function, or TFLite signature, alone"
    )


def _request(arguments: argparse.Namespace, **more: Any) -> Request:
    return Request(
        batch=arguments.batch,
        sizes=dict(arguments.sizes),
        function=arguments.function,
        variable_sizes=getattr(arguments, "variable_sizes", False),
        **more,
    )


def request_to_run(
    arguments: argparse.Namespace, default_batch: int | None, **more: Any
) -> Request:
    """It settles the sizes that are not to vary."""
    # A program keeps the shapes that it was saved with.
    paths = arguments.inputs if file_kind(arguments.model) != "torch" else []
    named = [pair for path in paths for pair in inputs.read_named(path)]
    return _request(
        arguments,
        example_inputs=[array for _, array in named] or None,
        example_names=[name for name, _ in named],
        default_batch=default_batch,
        needs_static=True,
        **more,
    )


def check_report_spares(arguments: argparse.Namespace, sources: Sequence[Path]) -> None:
    if report := dict(getattr(arguments, "pass_option", ())).get("report"):
        files.check_spares(sources, Path(report))


@contextmanager
def _opened(arguments: argparse.Namespace, request: Request) -> Iterator[models.Model]:
    with files.scratch_folder() as folder:
        model = models.open_model(arguments.model, folder, request)
        check_report_spares(arguments, model.files)
        yield model


def open_model(arguments: argparse.Namespace, **more: Any) -> AbstractContextManager[models.Model]:
    """The imported model, which lasts as long as the block. `more` goes into its request."""
    return _opened(arguments, _request(arguments, **more))


def open_model_to_run(
    arguments: argparse.Namespace, default_batch: int | None, **more: Any
) -> AbstractContextManager[models.Model]:
    return _opened(arguments, request_to_run(arguments, default_batch, **more))


def add_rewrite_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("rewrites")
    group.add_argument(
        "--fp-mode",
        choices=building.FP_MODES,
        default=_DEFAULTS.fp_mode,
        help="strict: bit-exact; relaxed: may reassociate; finite: also assumes no NaN or "
        "infinity (default: %(default)s)",
    )
    group.add_argument(
        "--weights",
        choices=building.WEIGHTS,
        default=_DEFAULTS.weights,
        help="round f32 weights to this type; integers get a scale for each block of 32",
    )
    group.add_argument(
        "--precision",
        choices=building.PRECISIONS,
        default=_DEFAULTS.precision,
        help="the least precision allowed in products (default: %(default)s)",
    )
    group.add_argument(
        "--advisor",
        default=_DEFAULTS.advisor,
        metavar="PROFILE",
        help="memory, compute, your own profile's name or path, or none to apply every rewrite "
        "(default: %(default)s)",
    )
    group.add_argument(
        "--min-profit",
        type=ratio,
        default=_DEFAULTS.min_profit,
        metavar="RATIO",
        help="veto a rewrite whose predicted speed-up is below this (default: %(default)s)",
    )
    group.add_argument(
        "--pass-option",
        type=_pass_option,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="any other option of tosa-opt, such as fuse-padding=false; may be repeated",
    )
    parser.set_defaults(target=_DEFAULTS.target, threads=_DEFAULTS.threads)


def add_compile_arguments(parser: argparse.ArgumentParser) -> None:
    add_rewrite_arguments(parser)
    group = parser.add_argument_group("code generation")
    group.add_argument("--target", choices=targets.TARGETS, help="(default: %(default)s)")
    group.add_argument(
        "--threads",
        type=whole_number(1),
        metavar="N",
        help="threads in each call, unless the caller chooses others (default: %(default)s)",
    )


def compile_options(arguments: argparse.Namespace) -> building.Options:
    return building.Options(
        target=arguments.target,
        threads=arguments.threads,
        fp_mode=arguments.fp_mode,
        advisor=arguments.advisor,
        min_profit=arguments.min_profit,
        pass_options=dict(arguments.pass_option),
        weights=arguments.weights,
        precision=arguments.precision,
    )


def options_for(model: models.Model, arguments: argparse.Namespace) -> building.Options:
    return replace(compile_options(arguments), variable_sizes=model.variable_sizes)


def check_spares_model(arguments: argparse.Namespace, output: Path) -> None:
    files.check_spares([arguments.model], output)
