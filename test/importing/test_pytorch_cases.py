"""The modules of pytorch_cases.py against eager PyTorch. Many share one compile, to save time."""

import numpy as np
import pytest

import tensormorph
from tensormorph import TensorMorphError
from tensormorph.verification import compare

GROUPS = 4


def together(torch, functions):
    class Together(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = torch.nn.ModuleList(
                f for f in functions if isinstance(f, torch.nn.Module)
            )

        def forward(self, arguments):
            return [function(*given) for function, given in zip(functions, arguments, strict=True)]

    return Together().eval()


@pytest.mark.parametrize("group", range(GROUPS))
def test_cases_give_what_pytorch_gives(torch, group):
    from pytorch_cases import CASES

    from tensormorph.importing.pytorch.values import to_numpy

    names, leaves = list(CASES)[group::GROUPS], torch.utils._pytree.tree_leaves
    functions, arguments = zip(*(CASES[name] for name in names), strict=True)
    module = together(torch, functions)
    results = iter(
        tensormorph.compile(module, (arguments,)).run([to_numpy(x) for x in leaves(arguments)])
    )
    for name, wanted in zip(names, module(arguments), strict=True):
        for index, expected in enumerate(map(to_numpy, leaves(wanted))):
            actual, tolerance = next(results), 2e-5 if expected.itemsize > 2 else 1e-2
            assert actual.dtype == expected.dtype, (name, index)
            assert (found := compare(expected, actual, tolerance)).matches, (
                name,
                index,
                str(found),
            )


def test_what_pytorch_rejects_is_an_error(torch):
    from pytorch_cases import RAISES

    functions, pairs = zip(*RAISES.values(), strict=True)
    module, valid = together(torch, functions), [pair[0] for pair in pairs]
    compiled = tensormorph.compile(module, (valid,))
    for index, (_, invalid) in enumerate(pairs):
        arguments = [*valid[:index], invalid, *valid[index + 1 :]]
        with pytest.raises((IndexError, RuntimeError)):
            module(arguments)
        with pytest.raises(TensorMorphError, match=r"out of range|divided by zero"):
            compiled(arguments)
    for expected, actual in zip(module(valid), compiled(valid), strict=True):
        assert np.array_equal(expected.detach(), actual)
