"""The tests import torch late, to keep collection quick."""

import pytest


@pytest.fixture
def torch():
    import torch

    torch.manual_seed(0)
    return torch


@pytest.fixture
def as_module(torch):
    class Function(torch.nn.Module):
        def __init__(self, function):
            super().__init__()
            self.forward = function

    return Function
