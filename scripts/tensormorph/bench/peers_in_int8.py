"""Quantizes an ONNX model with ONNX Runtime's own tools."""

from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

from tensormorph.graph import Array
from tensormorph.importing.extras import require


def quantize_statically(model: Path, output: Path, samples: Sequence[Sequence[Array]]) -> None:
    """To QDQ form, with unsigned activations, which it runs fastest, and per-output scales."""
    graph = require("onnx", "bench").load(model).graph
    feeds = iter([{port.name: x for port, x in zip(graph.input, s, strict=False)} for s in samples])
    reader = SimpleNamespace(get_next=lambda: next(feeds, None))
    tools = require("onnxruntime.quantization", "bench")
    unsigned = tools.QuantType.QUInt8
    tools.quantize_static(model, output, reader, per_channel=True, activation_type=unsigned)


def quantize(model: Path, output: Path, inputs: Sequence[Array]) -> None:
    """As its documentation advises: statically for images, and dynamically for the rest."""
    if any(x.ndim == 4 for x in inputs):
        quantize_statically(model, output, [inputs])
    else:
        require("onnxruntime.quantization", "bench").quantize_dynamic(model, output)
