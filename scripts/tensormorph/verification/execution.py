"""Runs a library where a crash does no harm."""

from collections.abc import Sequence
from pathlib import Path

from tensormorph import running
from tensormorph.graph import Array
from tensormorph.stock.pinning import copy_name
from tensormorph.support.isolation import apart

Arrays = dict[str, list[Array]]
"""The inputs or the outputs of each function."""


def run_apart(library: Path, arguments: Arrays, earlier: Sequence[Arrays] = ()) -> Arrays:
    """From a fresh state, after the `earlier` calls."""

    def run() -> Arrays:
        functions = running.load_all(library, copy=False)
        for call in (*earlier, arguments):
            results = {
                name: (functions.get(name) or functions[copy_name(name, arrays)]).run(arrays)
                for name, arrays in call.items()
            }
        return results

    return apart(run)
