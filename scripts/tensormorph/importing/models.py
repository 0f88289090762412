"""From what the user gave to a TOSA file that every later step can read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tensormorph import importing
from tensormorph.importing import Request, Source


@dataclass(frozen=True)
class Model:
    tosa: Path
    sources: Mapping[str, Source]
    """Of each function. Empty for a model that was MLIR to begin with."""
    files: Sequence[Path]
    """The user's own, which no output may replace."""
    variable_sizes: bool = True
    """Whether the sizes that are still open are meant to vary."""


def open_model(given: object, folder: Path, request: Request) -> Model:
    """Import a model into `folder`, with the sizes and the function that were asked for."""
    sources = importing.open_sources(given, request)
    tosa = importing.convert(given, sources, request, folder)
    if sources:
        return Model(tosa, sources, next(iter(sources.values())).files)
    return Model(tosa, {}, [Path(str(importing.path_of(given)))], request.variable_sizes)


def prepare(
    source: object,
    folder: Path,
    example_inputs: Sequence[Any] | None = None,
    *,
    batch: int | None = None,
    function: str | None = None,
) -> Path:
    """Import `source` into `folder`, pin its batch, and keep `function` with what it calls."""
    request = Request(example_inputs, batch=batch, function=function)
    return open_model(source, folder, request).tosa


def with_static_shapes(
    model: Path, folder: Path, example_inputs: Sequence[Any] = (), batch: int | None = None
) -> Path:
    """Settle the shapes that compiled code needs, as far as they can be known.

    A batch that is still dynamic becomes that of `example_inputs`, or else `batch`.
    """
    request = Request(example_inputs or None, default_batch=batch, needs_static=True)
    return open_model(model, folder, request).tosa
