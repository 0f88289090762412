"""The accuracy that docs/kernels.md states."""

import math

import numpy as np
import pytest
from kernel_layers import Net, sample

from tensormorph import building, stock

SPECIAL = [np.nan, np.inf, -np.inf, 0.0, -0.0, 3e38, -3e38, 1e-30, -1e-30, 88.7, 88.8, -103.0]
FUNCTIONS = {
    "exp": (np.exp, 105, 3),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), 87, 4),
    "tanh": (np.tanh, 10, 6),
    "erf": (np.vectorize(math.erf), 5, 7),
}


@pytest.mark.parametrize("target", ["host", "scalar"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_stay_within_their_units_in_the_last_place(name, target):
    exact, reach, units = FUNCTIONS[name]
    tiny = np.geomspace(1e-20, 1, 20_000)
    x = np.concatenate([np.linspace(-reach, reach, 400_001), tiny, -tiny, SPECIAL]).astype("f4")
    g = Net("main")
    source = g.finish(g.unary(name, g.input(x.shape)))
    actual = building.load(source, building.Options(target=target))(x)
    with np.errstate(all="ignore"):
        expected = exact(x.astype("f8"))
        rounded = expected.astype("f4")
    if name == "sigmoid":  # It gives zero for what would be subnormal.
        rounded[expected < np.finfo("f4").tiny] = 0
    ordinary = np.isfinite(rounded) & (rounded != 0) & (np.abs(x) < 1e30)
    np.testing.assert_array_equal(actual[~ordinary], rounded[~ordinary])
    error = np.abs(actual[ordinary] - expected[ordinary]) / np.spacing(np.abs(rounded[ordinary]))
    assert error.max() <= units


def test_winograd_stays_close_to_the_exact_sum():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1, 30, 30, 128)).astype("f4")
    weights = rng.normal(size=(32, 3, 3, 128)).astype("f4")
    g = Net("main")
    actual = building.load(g.finish(g.conv2d(g.input(x.shape), weights)))(x)
    windows = np.lib.stride_tricks.sliding_window_view(x.astype("f8"), (3, 3), (1, 2))
    expected = np.einsum("nhwcij,oijc->nhwo", windows, weights, optimize=True)
    assert np.abs(actual - expected).max() <= 5e-6 * np.abs(expected).max()


@pytest.mark.parametrize(
    "name", ["bottleneck_with_residual", "winograd_on_few_pixels", "attention"]
)
def test_strict_kernels_give_the_bits_of_stock_lowering(name):
    case = sample(name)
    inputs = [x.astype("f4") for x in case.inputs]
    ours = building.load(case.text, building.Options(fp_mode="strict"))(*inputs)
    assert ours.tobytes() == stock.load(case.text, reference=True)(*inputs).tobytes()
