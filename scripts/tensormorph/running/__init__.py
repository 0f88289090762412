"""Loads compiled libraries and calls them. It needs NumPy, and neither MLIR nor the plugin."""

from tensormorph.running.buffers import empty
from tensormorph.running.library import CompiledFunction, load, load_all

__all__ = ["CompiledFunction", "empty", "load", "load_all"]
