"""Twins of ATen's recurrent ops, whose shapes follow from a formula.

To find the shapes of its own, PyTorch takes every step. That is slow, and it fixes the length.
"""

from typing import Any

import torch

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
