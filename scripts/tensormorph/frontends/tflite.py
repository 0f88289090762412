"""TFLite models to TOSA, through tosa-converter-for-tflite."""

import sys
from pathlib import Path

from tensormorph import graph, toolchain
from tensormorph.errors import TensorMorphError
from tensormorph.frontends.extras import require


def write_tosa(source: Path, output: Path) -> None:
    """Write the model as TOSA text, with each op located by the name of its TFLite tensor."""
    converter = require("tosa_converter_for_tflite.cli", "tflite").__name__
    # In a process of its own, because the converter aborts on some models.
    command = [sys.executable, "-m", converter, "--text", "--emit-debug-info"]
    try:
        toolchain.run([*command, "-o", output, "--", source])
    except toolchain.ToolError as error:
        raise TensorMorphError(
            f"tosa-converter-for-tflite cannot convert {source}:\n{error}"
        ) from error


def _ends_dense_layer(op: graph.Op) -> bool:
    """The converter spells a fully connected layer as a convolution with a reshaped matrix."""
    convolution = op.operands[0].producer if op.name == "tosa.rescale" else None
    if convolution is None or convolution.name != "tosa.conv2d":
        return False
    weights = convolution.operands[1].producer
    return bool(
        weights and weights.name == "tosa.reshape" and len(weights.operands[0].type.shape) == 2
    )


def round_as_litert(model: Path) -> None:
    """LiteRT's reference kernel rounds a fully connected layer once, and the converter twice.

    That is one step in a few sums of a thousand, which a softmax after it makes several.
    """
    module = graph.load(model)
    rescales = [op for op in module.walk() if _ends_dense_layer(op)]
    for op in rescales:
        op.attributes["rounding_mode"] = "#tosa.rounding_mode<SINGLE_ROUND>"
    if rescales:
        text = graph.print_generic(module)
        toolchain.run_pipeline(text, output=model, plugin=False, flags=["--emit-bytecode"])
