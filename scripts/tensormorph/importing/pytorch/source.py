"""A PyTorch model as a source: its arguments, its weights, and eager PyTorch as its reference."""

import dataclasses
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import ConstantArgument, InputKind, OutputKind
from torch.utils._pytree import tree_flatten_with_path, tree_leaves, tree_unflatten

from tensormorph.graph import Array, interface
from tensormorph.importing.pytorch import exporting, reader
from tensormorph.importing.pytorch.values import known, spec_of, to_numpy, to_torch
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


def _refuse_state(program: ExportedProgram) -> None:
    for spec in program.graph_signature.output_specs:
        if spec.kind not in (OutputKind.USER_OUTPUT, OutputKind.TOKEN):
            raise TensorMorphError(
                f"the model changes {spec.target} when it runs: call eval() on it first, "
                "and write to no input or buffer in place"
            )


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

    def _decomposed(self) -> ExportedProgram:
        try:
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                return self.program.run_decompositions(dict(reader.decompositions()))
        except Exception as error:
            raise TensorMorphError(
                f"PyTorch cannot decompose {self.name}: {first_line(error)}"
            ) from error

    def _inputs(self, program: ExportedProgram, writer: Writer) -> list[Any]:
        paths, weights = iter(_paths(self.program)), program.state_dict | program.constants
        nodes, inputs = program.graph.find_nodes(op="placeholder"), list[Any]()
        for spec, node in zip(program.graph_signature.input_specs, nodes, strict=True):
            inputs.append(UNKNOWN)
            with writer.refusals.collecting("an input", spec.target or node.name):
                if spec.kind is not InputKind.USER_INPUT:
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
        _refuse_state(program)
        results = reader.Reader(writer).read(program.graph_module, self._inputs(program, writer))
        for index, result in enumerate(filter(_is_result, results if not writer.refusals else ())):
            is_tensor = isinstance(result, Tensor | Complex)
            writer.output(f"output{index}", result if is_tensor else constant(result))

    def examples(self) -> list[Array] | None:
        if self._call is None:
            return None
        return [to_numpy(x) for x in tree_leaves(self._call) if torch.is_tensor(x)]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        if isinstance(self._model, ExportedProgram):
            self._model = self._model.module()
        tensors = [to_torch(x) for x in inputs]
        args, kwargs = exporting.with_tensors(self._call, tensors) if self._call else (tensors, {})
        with torch.no_grad():
            results = filter(_is_result, tree_leaves(self._model(*args, **kwargs)))
        wide = {int: torch.int64, float: torch.float64}
        return [to_numpy(torch.as_tensor(x, dtype=wide.get(type(x)))) for x in results]


def open_sources(model: object, request: Request) -> dict[str, Source]:
    return {"main": TorchSource(model, request)}
