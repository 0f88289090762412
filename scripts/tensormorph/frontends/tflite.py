"""TFLite models to TOSA, through tosa-converter-for-tflite."""

import sys
from pathlib import Path

from tensormorph import toolchain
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
