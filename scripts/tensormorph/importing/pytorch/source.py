"""A PyTorch model as a source: its arguments, its weights, and eager PyTorch as its reference."""

import dataclasses
import functools
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sympy
import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import ConstantArgument, InputKind, OutputKind
from torch.utils._pytree import tree_flatten_with_path, tree_leaves, tree_unflatten

from tensormorph.graph import Array, interface
from tensormorph.importing.pytorch import dims, exporting, reader, state
from tensormorph.importing.pytorch.symbolic import spec_of
from tensormorph.importing.pytorch.values import known, to_numpy, to_torch
from tensormorph.importing.source import Request, Source
from tensormorph.importing.spellings.fourier import Complex
from tensormorph.importing.spellings.tensor import Tensor, constant
from tensormorph.importing.writer import UNKNOWN, Writer
from tensormorph.support.errors import TensorMorphError, first_line


def _paths(program: ExportedProgram) -> list[interface.Path]:
    """Of the program's flat arguments."""
    spec = program.call_spec.in_spec
    tree = tree_unflatten(range(spec.num_leaves), spec)
    names = program.module_call_graph[0].signature.forward_arg_names or []
    paths = []
    for (_, first, *inner), _ in tree_flatten_with_path(tree)[0]:
        keys = [dataclasses.astuple(entry)[0] for entry in (first, *inner)]
        if isinstance(keys[0], int):
            keys[0] = names[keys[0]] if keys[0] < len(names) else f"input{keys[0]}"
        paths.append([key if isinstance(key, int) else str(key) for key in keys])
    return paths


def _is_result(value: Any) -> bool:
    return value is not None and not isinstance(value, str)


class TorchSource(Source):
    reference = f"PyTorch {torch.__version__.partition('+')[0]}"
    may_crash = False

    def __init__(self, model: Any, request: Request) -> None:
        self.name = str(model) if isinstance(model, Path) else type(model).__name__
        self.files = [model] if isinstance(model, Path) else []
        # torch warns of its own use of deprecated functions, which is nothing that a user can mend.
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            self._model = exporting.read_program(model) if isinstance(model, Path) else model
            self.program, self._call = exporting.export(self._model, request)
        self._request = request
        self._state: dict[str, torch.Tensor] = {}
        """The buffers that the model updates. `write` finds them."""

    def _decomposed(self) -> ExportedProgram:
        try:
            with warnings.catch_warnings(action="ignore"):
                program = state.with_written_constants_as_buffers(self.program)
                return program.run_decompositions(dict(reader.decompositions()))
        except Exception as error:
            raise TensorMorphError(
                f"PyTorch cannot decompose {self.name}: {first_line(error)}"
            ) from error

    def _settle_sizes(self, program: ExportedProgram, writer: Writer) -> None:
        nodes = program.graph.find_nodes(op="placeholder")
        pairs = zip(program.graph_signature.input_specs, nodes, strict=True)
        traced = [node.meta.get("val") for spec, node in pairs if spec.kind is InputKind.USER_INPUT]
        names = map(interface.path_text, _paths(self.program))
        inputs = [(name, x) for name, x in zip(names, traced, strict=True) if torch.is_tensor(x)]
        examples = [x.shape for x in tree_leaves(self._call) if torch.is_tensor(x)]
        found = dims.open_sizes(program, inputs, examples)
        settled = self._request.settle(list(found.values()))
        for symbol, size in found.items():
            writer.program.foreign_sizes[symbol] = sympy.sympify(settled[size.name])

    def _inputs(self, program: ExportedProgram, writer: Writer) -> list[Any]:
        paths, weights = iter(_paths(self.program)), program.state_dict | program.constants
        nodes, inputs = program.graph.find_nodes(op="placeholder"), list[Any]()
        for spec, node in zip(program.graph_signature.input_specs, nodes, strict=True):
            inputs.append(UNKNOWN)
            with writer.refusals.collecting("an input", spec.target or node.name):
                if spec.target in self._state:
                    inputs[-1] = writer.read_state(spec.target, to_numpy(weights[spec.target]))
                elif spec.kind is not InputKind.USER_INPUT:
                    inputs[-1] = known(weights[spec.target]) if node.users and spec.target else None
                elif isinstance(spec.arg, ConstantArgument):
                    writer.parameter(path := next(paths))
                    writer.interface.fixed.append((path, repr(spec.arg.value)))
                    inputs[-1] = spec.arg.value
                else:
                    declared = spec_of(node.meta["val"])
                    x = writer.input(next(paths), declared.shape, declared.dtype)
                    inputs[-1] = Complex.from_pairs(x) if declared.dtype.kind == "c" else x
        return inputs

    def write(self, writer: Writer) -> None:
        program = self._decomposed()
        weights = program.state_dict | program.constants
        self._state = {name: weights[name] for name in state.updated_buffers(self.program, program)}
        self._settle_sizes(program, writer)
        results = reader.Reader(writer).read(program.graph_module, self._inputs(program, writer))
        if writer.refusals:
            return
        for spec, result in zip(program.graph_signature.output_specs, results, strict=True):
            if spec.kind is OutputKind.BUFFER_MUTATION:
                with writer.refusals.collecting("a buffer", spec.target):
                    writer.write_state(spec.target, result, to_numpy(self._state[spec.target]))
            elif _is_result(result):
                is_tensor = isinstance(result, Tensor | Complex)
                name = f"output{len(writer.interface.outputs)}"
                writer.output(name, result if is_tensor else constant(result))

    def examples(self) -> list[Array] | None:
        if self._call is None:
            return None
        return [to_numpy(x) for x in tree_leaves(self._call) if torch.is_tensor(x)]

    @functools.cached_property
    def _module(self) -> Any:
        return self._model.module() if isinstance(self._model, ExportedProgram) else self._model

    def _run_once(self, inputs: Sequence[Array]) -> list[Array]:
        tensors = [to_torch(x) for x in inputs]
        args, kwargs = exporting.with_tensors(self._call, tensors) if self._call else (tensors, {})
        with torch.no_grad():
            results = filter(_is_result, tree_leaves(self._module(*args, **kwargs)))
        wide = {int: torch.int64, float: torch.float64}
        return [to_numpy(torch.as_tensor(x, dtype=wide.get(type(x)))) for x in results]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        return self.run_in_turn([inputs])

    def run_in_turn(self, calls: Sequence[Sequence[Array]]) -> list[Array]:
        if not self._state:
            return self._run_once(calls[-1])
        constants = [x for name, x in self.program.constants.items() if name in self._state]
        with state.restored(self._module, [*self._module.buffers(), *constants]):
            for inputs in calls:
                results = self._run_once(inputs)
            return [x.copy() for x in results]  # They may be the buffers themselves.


def open_sources(model: object, request: Request) -> dict[str, Source]:
    return {"main": TorchSource(model, request)}
