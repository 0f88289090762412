"""Twins of ATen's recurrent ops, whose shapes follow from a formula.

To find the shapes of its own, PyTorch takes every step. That is slow, and it fixes the length.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

NAMESPACE = "tensormorph"
NAMES = ("lstm", "gru", "rnn_tanh", "rnn_relu")

_LIBRARY = torch.library.Library(NAMESPACE, "FRAGMENT")


def _shaped_results(x: torch.Tensor, initial: Any, *arguments: Any) -> tuple[torch.Tensor, ...]:
    state, is_bidirectional = [initial] if torch.is_tensor(initial) else initial, arguments[5]
    outputs = x.new_empty((*x.shape[:2], state[0].shape[2] * (1 + is_bidirectional)))
    return outputs, *(each.new_empty(each.shape) for each in state)


def _twin_of(name: str) -> Any:
    own = getattr(torch.ops.aten, name).input
    _LIBRARY.define(str(own._schema).removeprefix("aten::"))
    _LIBRARY.impl(f"{name}.input", own, "CompositeExplicitAutograd")
    torch.library.register_fake(f"{NAMESPACE}::{name}.input", _shaped_results, lib=_LIBRARY)
    return getattr(getattr(torch.ops, NAMESPACE), name).input


TWINS = {getattr(torch.ops.aten, name).input: _twin_of(name) for name in NAMES}
_TWINS_OF_CALLS = TWINS | {
    getattr(torch, name): twin for name, twin in zip(NAMES, TWINS.values(), strict=True)
}


class CallingTwins(TorchFunctionMode):  # type: ignore[misc]
    """Under it, a module that is traced calls the twins. Packed sequences have other overloads."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func in _TWINS_OF_CALLS and len(args) > 3 and isinstance(args[3], bool):
            func = _TWINS_OF_CALLS[func]
        return func(*args, **(kwargs or {}))
