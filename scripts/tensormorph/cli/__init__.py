"""The `tensormorph` command.

A subcommand is a module with `add_arguments(parser)` and `run(arguments) -> exit status`. It is
imported only when it is asked for, so one command's optional packages cost the others nothing.
"""

import argparse
import atexit
import gc
import importlib
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from tensormorph import __version__
from tensormorph.support import progress
from tensormorph.support.errors import TensorMorphError

COMMANDS = {
    "import": ("tensormorph.cli.import_model", "convert a PyTorch, ONNX or TFLite model to TOSA"),
    "compile": ("tensormorph.cli.compile", "compile a model to a library and a C header"),
    "verify": ("tensormorph.cli.verify", "check the compiled model against its source framework"),
    "opt": ("tensormorph.cli.opt", "write optimized TOSA, and show what changed"),
    "explain": ("tensormorph.cli.explain", "show each rewrite that was applied, vetoed or refused"),
    "example": ("tensormorph.cli.example", "optimize, compile, verify and time a network"),
    "bench": ("tensormorph.cli.bench", "time a model or the suite against other runtimes"),
    "plugin-path": ("tensormorph.cli.plugin_path", "print the plugin's path, for mlir-opt"),
    "cmake-path": ("tensormorph.cli.cmake_path", "print the folder of the CMake package"),
    "tune": ("tensormorph.cli.tune", "measure rewrites and train an advisor profile"),
}

EXIT_DIFFERENT = 1
EXIT_ERROR = 2


def build_parser(words: Sequence[str]) -> argparse.ArgumentParser:
    """The parser for the command line `words`."""
    parser = argparse.ArgumentParser(
        prog="tensormorph", description="Turns TOSA graphs into hardware-efficient kernels."
    )
    parser.add_argument("--version", action="version", version=f"tensormorph {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (module_name, summary) in COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(
            name, help=summary, description=description, allow_abbrev=False
        )
        if name in words[:1]:
            module = importlib.import_module(module_name)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _fail(message: object) -> int:
    print(f"tensormorph: error: {message}", file=sys.stderr)
    return EXIT_ERROR


def _warning_line(message: Warning | str, *_: object, **__: object) -> str:
    return f"tensormorph: warning: {message}\n"


def _collect_less_often() -> None:
    """Going over PyTorch's objects, while it loads and again at the exit, takes over a second."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def main(words: Sequence[str] | None = None) -> int:
    if words is None:
        words = sys.argv[1:]
        _collect_less_often()
        warnings.formatwarning = _warning_line
    # Unwind as for Ctrl-C, so that no scratch folder is left behind.
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        arguments = build_parser(words).parse_args(words)
        with progress.shown():
            status: int = arguments.run(arguments)
        sys.stdout.flush()
    except TensorMorphError as error:
        return _fail(error)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else error)
    except MemoryError as error:
        return _fail(f"out of memory: {error}")
    except KeyboardInterrupt:
        print("tensormorph: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        return _fail(f"internal error, {error!r}; set PYTHONDEVMODE=1 for the traceback")
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
    return status
