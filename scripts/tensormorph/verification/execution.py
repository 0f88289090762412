"""Runs a library where a crash does no harm."""

from pathlib import Path

from tensormorph import running
from tensormorph.graph import Array
from tensormorph.support.isolation import apart

Arrays = dict[str, list[Array]]
"""The inputs or the outputs of each function."""


def run_apart(library: Path, arguments: Arrays) -> Arrays:
    def run() -> Arrays:
        functions = running.load_all(library)
        return {name: functions[name].run(arrays) for name, arrays in arguments.items()}

    return apart(run)
