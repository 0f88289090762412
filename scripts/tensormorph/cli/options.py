"""Arguments that several subcommands share."""

import argparse
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tensormorph import files, models, native, targets
from tensormorph.errors import TensorMorphError
from tensormorph.verification import inputs

_DEFAULTS = native.Options()
_OWN_FLAGS = {"fp-mode": "--fp-mode", "ai-advisor": "--advisor", "min-profit": "--min-profit"}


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


def add_model_arguments(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument(
        "model",
        type=Path,
        nargs=None if required else "?",
        help="TOSA text or bytecode, a .tflite file, or a saved torch.export program",
    )
    parser.add_argument("--batch", type=whole_number(1), metavar="N", help="pin a dynamic batch")
    parser.add_argument("--function", metavar="NAME", help="take this public function alone")


@contextmanager
def open_model(arguments: argparse.Namespace) -> Iterator[Path]:
    """The model as a TOSA file, which lasts as long as the block."""
    with files.scratch_folder() as folder:
        batch, function = arguments.batch, arguments.function
        yield models.prepare(arguments.model, folder, batch=batch, function=function)


@contextmanager
def open_model_to_run(arguments: argparse.Namespace, default_batch: int | None) -> Iterator[Path]:
    """As `open_model`, with static shapes where they can be had."""
    examples = [array for path in arguments.inputs for array in inputs.read(path)]
    with open_model(arguments) as model:
        yield models.with_static_shapes(model, model.parent, examples, default_batch)


def check_spares_model(arguments: argparse.Namespace, output: Path) -> None:
    if output.resolve() == arguments.model.resolve():
        raise TensorMorphError(f"{output} would overwrite the model: choose another output")


def add_rewrite_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("rewrites")
    group.add_argument(
        "--fp-mode",
        choices=native.FP_MODES,
        default=_DEFAULTS.fp_mode,
        help="strict: bit-exact; relaxed: may reassociate; finite: also assumes no NaN or "
        "infinity (default: %(default)s)",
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
        help="threads in each call; above 1, the library needs libomp (default: %(default)s)",
    )


def compile_options(arguments: argparse.Namespace) -> native.Options:
    return native.Options(
        target=arguments.target,
        threads=arguments.threads,
        fp_mode=arguments.fp_mode,
        advisor=arguments.advisor,
        min_profit=arguments.min_profit,
        pass_options=dict(arguments.pass_option),
    )
