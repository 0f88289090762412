"""TensorMorph turns TOSA graphs into hardware-efficient kernels."""

import importlib.util
from typing import TYPE_CHECKING, Any

from tensormorph import released
from tensormorph.running import load
from tensormorph.support.errors import TensorMorphError

__all__ = ["TensorMorphError", "compile", "load"]
__version__ = "0.1.0"

released.install()

if TYPE_CHECKING:
    from tensormorph.api import compile
else:

    def __getattr__(name: str) -> Any:
        """The compiler is imported on first use, so that `load` needs only NumPy."""
        if name == "compile":
            return importlib.import_module("tensormorph.api").compile
        if not name.startswith("_") and importlib.util.find_spec(f"tensormorph.{name}"):
            return importlib.import_module(f"tensormorph.{name}")
        raise AttributeError(f"module 'tensormorph' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
