"""An ONNX file, and the weights that it keeps in other files."""

import functools
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import external_data_helper, numpy_helper, version_converter

from tensormorph.graph import Array
from tensormorph.importing.onnx import wire
from tensormorph.importing.onnx.table import dtype_of
from tensormorph.importing.refusals import check_computed
from tensormorph.support import mapped
from tensormorph.support.errors import TensorMorphError, first_line

OLDEST_OPSET = 11


def opsets_of(proto: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    return {domain_of(entry.domain): entry.version for entry in proto.opset_import}


def domain_of(name: str) -> str:
    return "" if name == "ai.onnx" else name


def read_model(path: Path) -> onnx.ModelProto:
    try:
        return wire.parse(mapped.map_file(path), path.name)
    except DecodeError as error:
        if "depth" in str(error).lower():
            raise TensorMorphError(
                f"{path} nests messages past Protobuf's limit of {wire.DEEPEST} levels"
            ) from error
        raise TensorMorphError(f"{path} is a truncated or damaged ONNX file") from error


def in_known_opset(model: onnx.ModelProto, name: str) -> onnx.ModelProto:
    opset, newest = opsets_of(model).get("", OLDEST_OPSET), onnx.defs.onnx_opset_version()
    if not model.graph.output or not model.opset_import:
        raise TensorMorphError(
            f"{name} is a truncated or damaged ONNX file: it has no graph or opset"
        )
    if opset > newest:
        raise TensorMorphError(
            f"{name} has opset {opset}, and onnx {onnx.__version__} knows up to {newest}"
        )
    try:
        return (
            model
            if opset >= OLDEST_OPSET
            else version_converter.convert_version(model, OLDEST_OPSET)
        )
    except (
        RuntimeError,
        version_converter.ConvertError,
        onnx.shape_inference.InferenceError,
    ) as error:
        raise TensorMorphError(
            f"{name} has opset {opset}, and cannot be converted to {OLDEST_OPSET}: "
            f"{first_line(error)}"
        ) from error


def _tensors(graph: onnx.GraphProto | onnx.FunctionProto) -> Iterator[onnx.TensorProto]:
    yield from getattr(graph, "initializer", ())
    for node in graph.node:
        for attribute in node.attribute:
            yield attribute.t
            yield from _tensors(attribute.g)


class Weights:
    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._map_file = functools.cache(mapped.map_file)

    def _file_of(self, tensor: onnx.TensorProto) -> Path:
        location = Path(external_data_helper.ExternalDataInfo(tensor).location)
        if self.folder is None:
            raise TensorMorphError(f"{tensor.name} is in {location}: give the model by its path")
        if location.is_absolute() or ".." in location.parts:
            raise TensorMorphError(f"{tensor.name} is in {location}, outside the model's folder")
        return self.folder / location

    def files(self, model: onnx.ModelProto) -> list[Path]:
        tensors = (t for graph in (model.graph, *model.functions) for t in _tensors(graph))
        return sorted(
            {self._file_of(t) for t in tensors if external_data_helper.uses_external_data(t)}
        )

    def _external_bytes(self, tensor: onnx.TensorProto) -> Array:
        path, where = self._file_of(tensor), external_data_helper.ExternalDataInfo(tensor)
        if not path.is_file():
            raise TensorMorphError(f"the model's weights are in {path}, which is missing")
        if (where.offset or 0) + (where.length or 1) > path.stat().st_size:
            raise TensorMorphError(f"{path} is truncated: {tensor.name} lies past its end")
        raw = self._map_file(path)[where.offset or 0 :][: where.length or None]
        return np.frombuffer(raw, np.uint8)

    def array(self, tensor: onnx.TensorProto) -> Array:
        dtype = dtype_of(tensor.data_type)
        if external_data_helper.uses_external_data(tensor):
            raw, count = self._external_bytes(tensor), int(np.prod(tensor.dims))
            if dtype.itemsize > 1 or dtype.isbuiltin == 1:  # The others may share bytes.
                return np.frombuffer(raw, dtype, count).reshape(tensor.dims)
            tensor = onnx.TensorProto(
                data_type=tensor.data_type, dims=tensor.dims, raw_data=raw.tobytes()
            )
        return np.asarray(numpy_helper.to_array(tensor))

    def sparse_array(self, tensor: onnx.SparseTensorProto) -> Array:
        values, indices = self.array(tensor.values), self.array(tensor.indices)
        check_computed(math.prod(tensor.dims))
        dense = np.zeros(tensor.dims, values.dtype)
        dense.flat[
            indices if indices.ndim == 1 else np.ravel_multi_index(indices.T, dense.shape)
        ] = values
        return dense
