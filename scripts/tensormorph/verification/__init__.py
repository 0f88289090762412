"""Checks compiled code against the model's source, and finds what causes a difference.

The reference is PyTorch, ONNX Runtime or LiteRT or, for an MLIR file, stock lowering.
"""

from tensormorph.verification import inputs
from tensormorph.verification.comparison import Comparison, compare
from tensormorph.verification.execution import Arrays
from tensormorph.verification.outcome import Outcome
from tensormorph.verification.verifier import Verifier

__all__ = ["Arrays", "Comparison", "Outcome", "Verifier", "compare", "inputs"]
