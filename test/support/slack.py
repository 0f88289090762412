"""How far a correct implementation may stray from the reference, element by element.

The slack is a running error bound. It is zero where a result must be exact, and infinite where
nothing can be said, as behind a comparison that rounding could tip either way. One fixed tolerance
would either miss a wrong bias in bf16 or fail a correct sum that cancels.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from support.elements import FLOATS, float_info
from support.operators import (
    BILINEAR,
    ELEMENTWISE,
    MOVEMENT,
    OPERATORS,
    accumulator_of,
    pooled_count,
    pooling_windows,
)

# Roundings allowed to one op, in units of the spacing at its operands' magnitude.
ARITHMETIC_ULPS = 1.5
FUNCTION_ULPS = 4
WINOGRAD_ULPS = 32

ARITHMETIC = {"add", "sub", "mul"}
# Approximations of these are good relative to the result; of the next, relative to one.
RELATIVE_FUNCTIONS = {"divf", "exp", "log1p", "pow", "reciprocal", "rsqrt", "sqrt"}
ABSOLUTE_FUNCTIONS = {"cos", "erf", "log", "sigmoid", "sin", "tanh"}
POLE_AT_ZERO = {"log", "pow", "reciprocal", "rsqrt"}
# The operands that hold data, in the movement ops that have others.
DATA_OPERANDS = {"pad": (0, 2), "scatter": (0, 2)}


@dataclass(frozen=True)
class Freedom:
    """What the code under test may do to floats."""

    # An fp-mode.
    mode: str = "strict"
    # Whether it is another implementation, with its own order of sums and its own exp.
    compiled: bool = False

    @property
    def reassociates(self):
        return self.mode != "strict"

    @property
    def exact(self):
        return not (self.reassociates or self.compiled)


def distance(a, b):
    """|a - b|, where NaN equals NaN and is infinitely far from all else."""
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    gap = np.abs(a - b)
    same = (a == b) | (np.isnan(a) & np.isnan(b))
    return np.where(same, 0.0, np.where(np.isnan(gap), np.inf, gap))


def magnitude(x):
    """|x|, without the NaNs and infinities, which no rounding moves."""
    return np.where(np.isfinite(x), np.abs(x), 0.0)


def unknown_where(condition):
    return np.where(condition, np.inf, 0.0)


def corners(step, operands, slacks):
    """The spread of an op that is monotonic in each operand, from its operands' extremes."""
    choices = [(x - s, x + s) if s.any() else (x,) for x, s in zip(operands, slacks, strict=True)]
    operator = OPERATORS[step.name]
    centre = operator(step, *operands)
    spread = 0.0
    for corner in itertools.product(*choices):
        spread = np.maximum(spread, distance(operator(step, *corner), centre))
    return spread


def inherited(step, operands, slacks):
    """The slack that an elementwise op's result takes from its operands."""
    if step.name == "select":
        return np.where(operands[0], slacks[1], slacks[2]) + slacks[0]
    if step.name in ("rescale", "table"):
        return slacks[0] + unknown_where(any(s.any() for s in slacks[1:]))
    data = slacks[:1] if step.name == "negate" else slacks[:2]
    unknown = unknown_where(np.isinf(sum(data)))
    if step.source not in FLOATS or not any(s.any() for s in slacks):
        return unknown
    if step.name in ("sin", "cos"):
        return slacks[0]
    if step.name == "equal":
        total = slacks[0] + slacks[1]
        return unknown_where((total > 0) & (distance(*operands) <= total))
    return unknown + corners(step, operands, [magnitude(s) for s in slacks])


def elementwise(step, operands, slacks, result, freedom):
    slack = inherited(step, operands, slacks)
    x = operands[0]
    if step.element not in FLOATS:
        if step.name == "cast" and step.source in FLOATS:
            slack = slack + unknown_where(np.isnan(x))
        return unknown_where(slack > 0)
    epsilon, tiny, _ = float_info(step.element)
    if step.name in POLE_AT_ZERO:
        slack = slack + unknown_where(np.abs(x) <= slacks[0])
    if step.name == "divf":
        slack = slack + unknown_where(np.abs(operands[1]) <= slacks[1])
    if step.name in RELATIVE_FUNCTIONS:
        # pow(x, y) computed as exp(y log x) loses as many bits as y log x has before the point.
        growth = 1 + magnitude(np.log(np.abs(result))) if step.name == "pow" else 1
        underflow = tiny / epsilon
        return slack + FUNCTION_ULPS * epsilon * growth * magnitude(result) + underflow
    if step.name in ABSOLUTE_FUNCTIONS:
        return slack + FUNCTION_ULPS * epsilon * np.maximum(magnitude(result), 1)
    if step.name in ARITHMETIC and freedom.reassociates:
        size = magnitude(result) if step.name == "mul" else magnitude(x) + magnitude(operands[1])
        return slack + ARITHMETIC_ULPS * (epsilon * size + tiny)
    if step.name in ARITHMETIC or step.name == "cast":
        # An operand that moved at all can tip the result's rounding.
        return slack + np.where(slack > 0, epsilon * (magnitude(result) + slack) + tiny, 0.0)
    return slack


def moved(step, operands, slacks):
    data = range(len(operands)) if step.name == "concat" else DATA_OPERANDS.get(step.name, (0,))
    slack = MOVEMENT[step.name](
        step, *(slacks[i] if i in data else x for i, x in enumerate(operands))
    )
    doubtful_indices = any(s.any() for i, s in enumerate(slacks) if i not in data)
    return slack + unknown_where(doubtful_indices)


def sum_rounding(step, terms, accumulator):
    """The relative error of a sum in any order, against the sum of its terms' magnitudes."""
    epsilon = float_info(step.element)[0]
    return ARITHMETIC_ULPS * epsilon + math.sqrt(terms) * float_info(accumulator)[0]


def count_terms(name, x, weights):
    if name == "depthwise_conv2d":
        return weights.shape[0] * weights.shape[1]
    return x.shape[-1] if name == "matmul" else weights.size // weights.shape[0]


def as_bias(step, operands, terms):
    """What is added to an anchor's sum may come first in it, and is then rounded with each term."""
    if step.element not in FLOATS:
        return 0.0
    pairs = zip(operands, reversed(terms), strict=True)
    return sum(math.sqrt(count) * float_info("f32")[0] * magnitude(x) for x, count in pairs)


def bilinear(step, operands, slacks, freedom):
    def contract(a, b):
        return BILINEAR[step.name](step, a, b, "f64")

    (x, weights), (x_slack, weight_slack) = operands[:2], slacks[:2]
    has_bias = step.name != "matmul"
    slack = slacks[2] if has_bias else 0.0
    # Whether padding is multiplied by a weight is left open, and shows if the weight is not finite.
    doubtful = np.isinf(weight_slack) | (has_bias & ~np.isfinite(weights))
    if np.isinf(x_slack).any():
        slack = slack + unknown_where(contract(np.isinf(x_slack) * 1.0, np.ones(weights.shape)) > 0)
    if doubtful.any() or any(s.any() for s in slacks[-2:]):
        return np.inf
    if step.element not in FLOATS:
        return slack
    terms = count_terms(step.name, x, weights)
    # TOSA has a matmul sum in the type of its result. The interpreter does better than that.
    in_own_type = freedom.compiled and step.name == "matmul"
    rounding = sum_rounding(step, terms, step.element if in_own_type else accumulator_of(step))
    size, x_slack, weight_size = magnitude(x), magnitude(x_slack), magnitude(weights)
    slack = slack + contract(x_slack + rounding * size, weight_size)
    if weight_slack.any():
        slack = slack + contract(size + x_slack, weight_slack)
    if freedom.compiled and freedom.reassociates and is_winograd_shaped(step, weights):
        # Winograd's transforms spread each pixel's rounding over its tile.
        worst = contract(size, weight_size).max((1, 2), keepdims=True)
        slack = slack + WINOGRAD_ULPS * float_info(step.element)[0] * worst
    bias = magnitude(operands[2]) if has_bias else 0.0
    return slack + rounding * bias + terms * float_info(step.element)[1]


def is_winograd_shaped(step, weights):
    return step.name == "conv2d" and weights.shape[1:3] == (3, 3) and set(step["stride"]) == {1}


def reduced(step, operands, slacks, result, freedom):
    """Pools, reductions, resize and the Fourier transforms."""
    x, slack = operands[0], slacks[0]
    if step.name == "argmax":
        best = np.take_along_axis(x, np.expand_dims(result, step["axis"]), step["axis"])
        reach = slack.max(step["axis"], keepdims=True)
        rivals = (distance(x, best) <= 2 * reach).sum(step["axis"])
        return unknown_where((rivals > 1) & (reach.squeeze(step["axis"]) > 0))
    if step.name == "max_pool2d":
        # Outside strict mode, a pad of the lowest finite value counts as one of -infinity.
        lenient = freedom.reassociates and step.element in FLOATS
        lowest = unknown_where(lenient and result == -float_info(step.element)[2])
        return pooling_windows(step, slack, 0.0).max(3) + lowest
    if step.name in ("reduce_max", "reduce_min") and step.element in FLOATS:
        # A masked score is far from the maximum, and its own large slack does not move that.
        unknown = unknown_where(np.isinf(slack).any(step["axis"], keepdims=True))
        return unknown + corners(step, [x], [magnitude(slack)])
    if step.name.startswith("reduce_") and step.name not in ("reduce_sum", "reduce_product"):
        return slack.max(step["axis"], keepdims=True)
    if step.element not in FLOATS:
        return unknown_where(slack.any())
    tiny = float_info(step.element)[1]
    if step.name == "avg_pool2d":
        rounding = sum_rounding(step, math.prod(step["kernel"]), step["acc_type"])
        total = pooling_windows(step, slack + rounding * magnitude(x), 0.0).sum(3)
        overflows = unknown_where(total > rounding * float_info(step["acc_type"])[2])
        return total / pooled_count(step, x) + tiny + overflows
    if step.name == "reduce_sum":
        rounding = sum_rounding(step, x.shape[step["axis"]], step.element)
        return (slack + rounding * magnitude(x)).sum(step["axis"], keepdims=True)
    if step.name == "reduce_product":
        widest = (magnitude(x) * (1 + float_info(step.element)[0]) + slack + tiny).prod(
            step["axis"], keepdims=True
        )
        return distance(widest, magnitude(x).prod(step["axis"], keepdims=True)) + tiny
    if not np.isfinite(x).all() and step.attributes.get("mode") != "NEAREST_NEIGHBOR":
        return np.inf
    # Each result of the others is a weighted sum of inputs, with weights of at most one.
    terms = 4 if step.name == "resize" else x[0].size
    worst = max(
        np.max(s + sum_rounding(step, terms, step.element) * magnitude(v))
        for v, s in zip(operands, slacks, strict=True)
        if v.shape == x.shape
    )
    return terms * worst


def slack_of(step, operands, slacks, result, freedom):
    """The slack of `result`, which the reference computed from `operands`."""
    if freedom.exact:
        return np.zeros(result.shape)
    if step.name in MOVEMENT:
        return moved(step, operands, slacks)
    if freedom.mode == "finite":
        slacks = [s + unknown_where(~np.isfinite(x)) for x, s in zip(operands, slacks, strict=True)]
    if step.name in ELEMENTWISE:
        slack = elementwise(step, operands, slacks, result, freedom)
    elif step.name in BILINEAR:
        slack = bilinear(step, operands, slacks, freedom)
    else:
        slack = reduced(step, operands, slacks, result, freedom)
    return np.broadcast_to(slack, result.shape)


def with_overflow(slack, unrounded, result, element, freedom):
    """Gives up on results so near the end of the range that rounding decides if they overflow."""
    if element not in FLOATS or freedom.exact:
        return slack
    epsilon, _, largest = float_info(element)
    near = (magnitude(unrounded) + slack > largest) & (slack > 0)
    # Slack this large comes from terms that could overflow if they were summed in another order.
    near |= slack > ARITHMETIC_ULPS * epsilon * largest
    if freedom.mode == "finite":
        near = near | ~np.isfinite(result)
    return np.where(near, np.inf, slack)
