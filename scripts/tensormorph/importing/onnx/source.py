"""An ONNX model as a source: its inputs and their sizes, and ONNX Runtime as its reference."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from tensormorph.graph import Array
from tensormorph.graph.sizes import name_by_place
from tensormorph.importing.extras import require
from tensormorph.importing.onnx import loading
from tensormorph.importing.onnx.reader import Reader, Scope
from tensormorph.importing.onnx.table import dtype_of
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.source import DeclaredShape, Request, Source
from tensormorph.importing.spellings.tensor import Tensor
from tensormorph.importing.writer import UNKNOWN, Writer


def _declared_shape(port: onnx.ValueInfoProto) -> DeclaredShape:
    """An open size without a name is `batch` if it is the first, and else named for its place."""
    return [
        dim.dim_value
        if dim.HasField("dim_value") and dim.dim_value >= 0
        else dim.dim_param.strip("?") or name_by_place(port.name, axis)
        for axis, dim in enumerate(port.type.tensor_type.shape.dim)
    ]


class OnnxSource(Source):
    def __init__(self, model: Any, request: Request) -> None:
        self._path = model if isinstance(model, Path) else None
        self._model = loading.read_model(model) if self._path else model
        self._weights, self._request = loading.Weights(self._path and self._path.parent), request
        self.name = str(self._path or self._model.graph.name or "the model")
        self.files = [*filter(None, [self._path]), *self._weights.files(self._model)]
        graph = self._model.graph
        stored = {t.name for t in graph.initializer} | {
            t.values.name for t in graph.sparse_initializer
        }
        self._inputs = [port for port in graph.input if port.name not in stored]

    def write(self, writer: Writer) -> None:
        model = loading.in_known_opset(self._model, self.name)
        shapes = self._request.shapes({port.name: _declared_shape(port) for port in self._inputs})
        inputs = dict.fromkeys((port.name for port in self._inputs), UNKNOWN)
        for port, shape in zip(self._inputs, shapes, strict=True):
            with writer.refusals.collecting("an input", port.name):
                dtype = dtype_of(port.type.tensor_type.elem_type)
                if not port.type.tensor_type.HasField("shape") or dtype.kind == "c":
                    raise UnsupportedError("it must be real, and declare its rank")
                inputs[port.name] = writer.input([port.name], shape, dtype)
        results = Reader(model, self._weights, writer).read(
            model.graph, Scope(loading.opsets_of(model)), inputs
        )
        for port, result in zip(model.graph.output, results, strict=True):
            with writer.refusals.collecting("an output", port.name):
                if isinstance(result, Tensor):
                    writer.output(port.name, result)
                elif result is not UNKNOWN:
                    raise UnsupportedError("it is no tensor, or no node gives it")

    def examples(self) -> list[Array] | None:
        return [
            np.asarray(x) for x in self._request.examples([p.name for p in self._inputs])
        ] or None

    @functools.cached_property
    def _session(self) -> Any:
        """None if ONNX Runtime cannot load the model, as for the newest opset."""
        runtime = require("onnxruntime", "onnx")
        options = runtime.SessionOptions()
        # The graph as written, and no threads, which a forked process would lack.
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        # Else AVX2's int8 products saturate.
        options.add_session_config_entry("session.x64quantprecision", "1")
        ports = [*self._inputs, *self._model.graph.output]
        if any(dtype_of(port.type.tensor_type.elem_type or 1).isbuiltin != 1 for port in ports):
            return None
        try:
            model = self._path or self._model.SerializeToString()
            return runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        except Exception:  # It has no common base class for its errors.
            return None

    @property
    def reference(self) -> str:
        if self._session:
            return f"ONNX Runtime {require('onnxruntime', 'onnx').__version__}"
        return f"onnx.reference {onnx.__version__} (ONNX Runtime cannot run the model)"

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        feeds = {port.name: x for port, x in zip(self._inputs, inputs, strict=True)}
        if not (runner := self._session):
            model = onnx.load(self._path, "protobuf") if self._path else self._model
            runner = require("onnx.reference", "onnx").ReferenceEvaluator(model)
        with np.errstate(all="ignore"):
            return [np.asarray(x) for x in runner.run(None, feeds)]


def open_sources(model: object, request: Request) -> dict[str, Source]:
    return {"main": OnnxSource(model, request)}
