"""`tensormorph plugin-path`."""

import argparse

from tensormorph.support import toolchain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = 'Use it as in: mlir-opt --load-pass-plugin="$(tensormorph plugin-path)"'


def run(arguments: argparse.Namespace) -> int:
    print(toolchain.plugin_path())
    return 0
