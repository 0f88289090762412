"""The back end of `torch.compile(model, backend="tensormorph")`. Needs torch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from torch.fx import GraphModule

from tensormorph import building
from tensormorph.dynamo import nodes, piece
from tensormorph.dynamo.fallbacks import FallbackWarning, current_reporter
from tensormorph.support.errors import TensorMorphError

__all__ = ["FallbackWarning", "backend"]

_OPTIONS = ("target", "fp_mode", "advisor", "min_profit", "weights", "precision", "cache")


def backend(
    graph: GraphModule,
    example_inputs: Sequence[Any],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """Each piece is compiled at its first call, which brings the weights. Modes are Inductor's."""
    if unknown := [name for name in options or {} if name not in _OPTIONS]:
        raise TensorMorphError(f"there is no option {unknown[0]}, only: {', '.join(_OPTIONS)}")
    chosen = building.Options(**{"cache": True, **(options or {})})

    job = piece.Job(chosen, nodes.written_storages(graph), current_reporter())
    return piece.with_pieces(graph, job, {})
