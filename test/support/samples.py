"""A function with inputs for it, and the comparison of its results."""

from dataclasses import dataclass, field

import numpy as np

from support.elements import FLOATS, limits, narrow
from support.slack import distance
from tensormorph.graph import DYNAMIC, parse_generic
from tensormorph.support import toolchain

GENERIC = ("--mlir-print-op-generic", "--mlir-disable-threading")
SPECIAL_FLOATS = (np.nan, np.inf, -np.inf, -0.0, 0.0)
# Keeps most sums and products of i32 in range, since TOSA does not define an overflow.
WIDEST_INTEGER = 40_000
ENOUGH_PROBLEMS = 3


@dataclass
class Sample:
    """`text` defines the function `name`. The texts of samples can be joined into one module."""

    name: str
    text: str
    inputs: list
    # The inputs of further calls, and some whose sizes the function must refuse.
    later: list = field(default_factory=list)
    misfit: list | None = None

    @property
    def runs(self):
        return [self.inputs, *self.later]


@dataclass
class Tally:
    """Counts result elements, to tell a comparison that decides nothing from a pass."""

    elements: int = 0
    undecided: int = 0

    @property
    def decided_share(self):
        return 1 - self.undecided / self.elements


def random_values(rng, shape, element, special_share=0.0):
    """Floats lie partly on a coarse grid, for ties and zeros; a share are NaN, infinite or zero."""
    if element == "i1":
        return rng.random(shape) < 0.5
    if element not in FLOATS:
        low, high = limits(element)
        low, high = max(low, -WIDEST_INTEGER), min(high, WIDEST_INTEGER)
        values = rng.integers(low, high, shape, endpoint=True)
        return np.where(rng.random(shape) < 0.1, rng.choice([low, 0, high], shape), values)
    values = 2 * rng.standard_normal(shape)
    values = np.where(rng.random(shape) < 0.1, np.round(2 * values) / 2, values)
    if special_share:
        specials = rng.choice(rng.choice(SPECIAL_FLOATS, 2), shape)
        values = np.where(rng.random(shape) < special_share, specials, values)
    return narrow(values, element)


def random_inputs(function, special_share=0.0, dynamic_extent=3):
    rng = np.random.default_rng(0)
    inputs = []
    for tensor in function.inputs:
        shape = tensor.shape if tensor.is_ranked else (2, DYNAMIC)
        shape = [dynamic_extent if n == DYNAMIC else n for n in shape]
        inputs.append(random_values(rng, shape, tensor.storage, special_share))
    return inputs


def joined(samples):
    return "\n".join(dict.fromkeys(sample.text for sample in samples))


def generic_text(text, passes=()):
    """The module after `passes`. mlir-opt verifies it on the way in and after each pass."""
    return toolchain.run_pipeline(text, passes, plugin=bool(passes), flags=GENERIC).stdout


def functions_of(generic):
    return {function.name: function for function in parse_generic(generic).functions}


def difference(expected, actual, freedom, tally=None):
    """Describes the first result in `actual` that is outside the slack of `expected`, if any."""
    for number, ((want, slack), got) in enumerate(zip(expected, actual, strict=True)):
        if want.shape != got.shape:
            return f"result {number} has the shape {got.shape} instead of {want.shape}"
        with np.errstate(invalid="ignore"):
            wrong = distance(want, got) > slack
        if freedom.exact:
            wrong |= (want == 0) & (np.signbit(want) != np.signbit(got))
        if tally is not None:
            tally.elements += want.size
            tally.undecided += np.count_nonzero(~np.isfinite(slack))
        if wrong.any():
            at = tuple(np.argwhere(wrong)[0].tolist())
            return (
                f"result {number} differs in {wrong.sum()} of {want.size} elements: "
                f"{got[at]} at {list(at)} should be {want[at]} within {slack[at]:.3g}"
            )
    return None


def isolating_errors(check, samples):
    """Runs `check` on all samples at once. If a tool fails, halving finds the sample to blame.

    Returns the problems by the sample's name.
    """
    try:
        return check(samples)
    except toolchain.ToolError as error:
        if len(samples) == 1:
            return {samples[0].name: f"tool failed: {error}"}
        middle = len(samples) // 2
        problems = isolating_errors(check, samples[:middle])
        # A tool that fails on everything would otherwise run twice for each sample.
        if len(problems) < ENOUGH_PROBLEMS:
            problems |= isolating_errors(check, samples[middle:])
        if not problems:
            raise
        return problems
