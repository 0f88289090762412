"""TensorMorph turns TOSA graphs into hardware-efficient kernels."""

from tensormorph.api import compile
from tensormorph.errors import TensorMorphError
from tensormorph.runtime import load

__all__ = ["TensorMorphError", "compile", "load"]
__version__ = "0.1.0"
