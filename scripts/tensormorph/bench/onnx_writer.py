"""What the two ONNX converters share: a graph under construction."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tensormorph.graph import Array
from tensormorph.support.errors import TensorMorphError

TO_NCHW = (0, 3, 1, 2)
TO_NHWC = (0, 2, 3, 1)

_OPSET = 20
_IR_VERSION = 10


class UnsupportedOpError(TensorMorphError):
    def __init__(self, name: str) -> None:
        super().__init__(f"no ONNX form of {name}")


class OnnxWriter:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []

    @staticmethod
    def _declare(name: str, dtype: np.dtype[Any], shape: Sequence[int]) -> Any:
        element = helper.np_dtype_to_tensor_dtype(dtype)
        return helper.make_tensor_value_info(name, element, [int(extent) for extent in shape])

    def input(self, dtype: np.dtype[Any], shape: Sequence[int]) -> str:
        name = f"input{len(self._inputs)}"
        self._inputs.append(self._declare(name, dtype, shape))
        return name

    def output(self, value: str, dtype: np.dtype[Any], shape: Sequence[int]) -> None:
        self._outputs.append(self._declare(self.node("Identity", value), dtype, shape))

    def constant(self, values: Array) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name

    def ints(self, values: Any) -> str:
        return self.constant(np.array(values, np.int64))

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def transpose(self, value: str, order: Sequence[int]) -> str:
        return self.node("Transpose", value, perm=order)

    def save(self, path: Path) -> None:
        graph = helper.make_graph(self._nodes, "main", self._inputs, self._outputs, self._constants)
        opsets = [helper.make_opsetid("", _OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        path.write_bytes(onnx.shape_inference.infer_shapes(model).SerializeToString())
