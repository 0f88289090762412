"""`tensormorph cmake-path`."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = 'Use it as in: cmake -DTensorMorph_DIR="$(tensormorph cmake-path)"'


def run(arguments: argparse.Namespace) -> int:
    print(Path(__file__).resolve().parents[1] / "cmake")
    return 0
