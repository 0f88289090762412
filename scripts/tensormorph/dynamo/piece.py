"""A run of nodes that goes to our kernels whenever it can, and else to PyTorch."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import GraphModule
from torch.multiprocessing.reductions import StorageWeakRef

from tensormorph import building
from tensormorph.dynamo import nodes, probing, splitting
from tensormorph.dynamo.compiling import Compiled, Roles
from tensormorph.dynamo.snapshot import Snapshot
from tensormorph.support.errors import TensorMorphError

_MOST_NUMBERS = 4
_MOST_BUILDS = 256
"""Layers that share their code share a graph, each with weights of its own."""

_compiling = threading.RLock()
"""torch.export is not for two threads at once."""


@dataclass(frozen=True)
class Job:
    """What the pieces of one graph of Dynamo's share."""

    options: building.Options
    written: set[StorageWeakRef]
    warn: Callable[[Sequence[str]], None]


def _unfit_mode(arguments: Sequence[Any]) -> str | None:
    if torch.is_grad_enabled() and any(getattr(x, "requires_grad", False) for x in arguments):
        return "gradients are on, and it is for inference: call it under torch.no_grad()"
    if torch.is_autocast_enabled("cpu"):
        return "autocast is on: pass options={'precision': 'bf16'} in its place"
    if torch._C._are_functorch_transforms_active():
        return "it is called within vmap or another transform"
    return None


class Piece(torch.nn.Module):
    def __init__(self, graph: GraphModule, job: Job, *, may_split: bool) -> None:
        super().__init__()
        self._in_pytorch: Callable[..., Any] = graph.forward
        self._graphs, self._job, self._may_split = [graph], job, may_split
        self._instead: list[Callable[..., Any]] = []
        self._roles: Roles | None = None
        self._builds: dict[tuple[Any, ...], tuple[Snapshot, Compiled]] = {}
        self._have_weights_changed = False

    def _first_roles(self, arguments: Sequence[Any]) -> Roles:
        """Dynamo marks the buffers of modules."""
        [graph] = self._graphs
        pairs = enumerate(zip(graph.graph.find_nodes(op="placeholder"), arguments, strict=True))
        weights = [
            i
            for i, (node, x) in pairs
            if isinstance(x, torch.nn.Parameter) or hasattr(x, "_dynamo_static_input_type")
            if not nodes.storages_of(node) & self._job.written
            if not any(map(nodes.varies, nodes.value_of(node).shape))
        ]
        return Roles.of(graph, weights)

    def _forget_stale_builds(self, roles: Roles) -> Roles:
        """New weights are compiled in once. Those that change again become inputs."""
        changed = {key: snapshot.changed() for key, (snapshot, _) in self._builds.items()}
        restless = {roles.weights[index] for indices in changed.values() for index in indices}
        if restless and self._have_weights_changed:
            self._builds = {}
            return Roles.of(self._graphs[0], [i for i in roles.weights if i not in restless])
        self._have_weights_changed |= bool(restless)
        self._builds = {key: each for key, each in self._builds.items() if not changed[key]}
        return roles

    def _look_up(self, roles: Roles, arguments: Sequence[Any]) -> tuple[Any, Compiled | None]:
        weights = [arguments[i] for i in roles.weights]
        key = (roles.numbers_in(arguments), *map(id, weights))
        snapshot, compiled = self._builds.get(key, (None, None))
        return key, compiled if snapshot and snapshot.matches(weights) else None

    def _build(self, arguments: Sequence[Any]) -> Compiled:
        roles = self._roles = self._forget_stale_builds(self._roles or self._first_roles(arguments))
        key, compiled = self._look_up(roles, arguments)
        if compiled:
            return compiled
        numbers = {key[0], *(each[0] for each in self._builds)}
        if len(numbers) > _MOST_NUMBERS or len(self._builds) >= _MOST_BUILDS:
            self._may_split = False
            raise TensorMorphError("a number or weight that is compiled in keeps changing")
        compiled = Compiled(self._graphs[0], roles, arguments, self._job.options)
        self._builds[key] = Snapshot([arguments[i] for i in roles.weights]), compiled
        return compiled

    def _give_up(self, error: Exception) -> None:
        building.check_options(self._job.options)
        [graph] = self._graphs
        if self._may_split and (refused := probing.refused_nodes(graph)):
            self._instead.append(with_pieces(graph, self._job, refused))
        else:
            self._job.warn([probing.cause_of(error)])
            self._instead.append(self._in_pytorch)

    def _compiled_for(self, arguments: Sequence[Any]) -> Compiled | None:
        if self._roles and (compiled := self._look_up(self._roles, arguments)[1]):
            return compiled
        with _compiling:
            try:
                return None if self._instead else self._build(arguments)
            except Warning:  # The user has made it an error.
                raise
            except Exception as error:  # Whatever went wrong, PyTorch can run the graph.
                self._give_up(error)
        return None

    def forward(self, *arguments: Any) -> Any:
        if cause := _unfit_mode(arguments):
            self._job.warn([cause])
            return self._in_pytorch(*arguments)
        if self._instead or not (compiled := self._compiled_for(arguments)):
            return self._instead[0](*arguments)
        try:
            return compiled(arguments)
        except TensorMorphError as error:
            cause = probing.cause_of(error)
        outputs = self._in_pytorch(*arguments)  # For a bad index, it raises its own error.
        self._job.warn([cause])
        return outputs


def with_pieces(graph: GraphModule, job: Job, refused: splitting.Kept) -> Callable[..., Any]:
    kept = splitting.kept_in_pytorch(graph.graph, refused)
    causes = list(kept.values())
    whole = splitting.replace_runs(graph, kept, lambda run: Piece(run, job, may_split=not refused))

    def call(*arguments: Any) -> Any:
        outputs = whole.forward(*arguments)
        job.warn(causes)  # Afterwards, since a piece may have a cause that matters more.
        return outputs

    return call if any(causes) else whole.forward
