"""Tells the user what stays in PyTorch: one warning for each model, and later causes in the log."""

import logging
import warnings
from collections.abc import Sequence

from torch._dynamo.eval_frame import innermost_backend
from torch._dynamo.symbolic_convert import tls

_log = logging.getLogger("tensormorph")


class FallbackWarning(UserWarning):
    """Some of the model runs in PyTorch."""


class Reporter:
    def __init__(self) -> None:
        self._told: set[str] = set()

    def __call__(self, causes: Sequence[str]) -> None:
        if new := [each for each in dict.fromkeys(causes) if each and each not in self._told]:
            message = f"TensorMorph leaves some of the model to PyTorch: {'; '.join(new)}"
            is_first = not self._told
            self._told.update(new)
            if is_first:
                warnings.warn(message, FallbackWarning, stacklevel=2)
            else:
                _log.info(message)


def current_reporter() -> Reporter:
    """Each call of torch.compile wraps the back end anew, for all the graphs of its model."""
    reporter, tracer = Reporter(), getattr(tls, "current_tx", None)
    wrapper = tracer and innermost_backend(tracer.output.compiler_fn)
    return getattr(wrapper, "__dict__", {}).setdefault("tensormorph_reporter", reporter)
