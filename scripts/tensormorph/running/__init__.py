"""Loads compiled libraries and calls them. It needs NumPy, and neither MLIR nor the plugin."""

from tensormorph.running.library import CompiledFunction, empty, load, load_all

__all__ = ["CompiledFunction", "empty", "load", "load_all"]
