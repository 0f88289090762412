"""Loads compiled libraries and calls them. It needs NumPy, and neither MLIR nor the plugin."""

from tensormorph.running.buffers import empty
from tensormorph.running.library import CompiledFunction, choose, load, load_all

__all__ = ["CompiledFunction", "choose", "empty", "load", "load_all"]
