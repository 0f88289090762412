"""Compares one output with its reference."""

from dataclasses import dataclass

import numpy as np

from tensormorph.building import Options
from tensormorph.graph import Array, Module, Value
from tensormorph.graph.interface import Interface

DEFAULT_TOLERANCE = 1e-4
QUANTIZING_TOLERANCE = 5e-2
"""Where floats are rounded to steps, the order of a sum tips some, and later layers spread that."""
_NARROW_FLOAT_TOLERANCES = {"f16": 1e-2, "bf16": 5e-2, "f8E4M3FN": 0.125, "f8E5M2": 0.25}
_ROUNDING_TOLERANCES = {"bf16": 0.2, "int8": 0.2, "int4": 0.5}


def quantizes_floats(module: Module) -> bool:
    return any(Interface.of(each).quantizes for each in module.functions if each.is_public)


def tolerance_for(module: Module, options: Options | None = None) -> float:
    """Where the user has asked for rounding, it only tells a useless result from a rough one."""
    asked = (options.weights, options.precision) if options else ()
    return max(
        default_tolerance(module),
        QUANTIZING_TOLERANCE * quantizes_floats(module),
        *(_ROUNDING_TOLERANCES.get(kind, 0) for kind in asked),
    )


def default_tolerance(module: Module) -> float:
    """The tolerance for the narrowest float type that the module computes in.

    Weights that are merely stored in a narrow type do not count.
    """
    tolerance = DEFAULT_TOLERANCE
    constants: set[Value] = set()
    for op in module.walk():
        if op.is_constant or (op.operands and constants.issuperset(op.operands)):
            constants.update(op.results)
        else:
            found = [_NARROW_FLOAT_TOLERANCES.get(value.type.element, 0) for value in op.results]
            tolerance = max([tolerance, *found])
    return tolerance


@dataclass(frozen=True)
class Comparison:
    size: int
    mismatches: int
    error: float
    """The largest difference; for floats, as a fraction of the largest finite reference value."""
    is_float: bool
    not_finite: int = 0
    """How many reference values are NaN or infinite."""
    worst: str = ""
    """The worst mismatch, in words."""

    @property
    def matches(self) -> bool:
        return self.mismatches == 0

    def __str__(self) -> str:
        if not self.matches:
            error = f", error {self.error:.1e}" if self.is_float else ""
            return f"DIFFERS in {self.mismatches} of {self.size} values{error}; {self.worst}"
        text = f"matches, error {self.error:.1e}" if self.error else "matches exactly"
        if self.not_finite:
            text += f" ({self.not_finite} of {self.size} values are NaN or infinite in both)"
        return text


def compare(
    expected: Array, actual: Array, tolerance: float = DEFAULT_TOLERANCE, *, quantizes: bool = False
) -> Comparison:
    """Integers must be equal. Floats may differ by `tolerance` times the largest finite expected
    value; NaN equals NaN, and an infinity only itself.

    In a model that `quantizes`, so may integers of 8 and 16 bits, or by one step.
    """
    if expected.shape != actual.shape:
        worst = f"expected the shape {expected.shape}, got {actual.shape}"
        return Comparison(expected.size, max(expected.size, 1), np.inf, False, worst=worst)
    if expected.dtype.kind == "c":
        expected, actual = (np.stack([x.real, x.imag], -1) for x in (expected, actual))
    is_float = "float" in expected.dtype.name
    with np.errstate(all="ignore"):
        wanted, got = expected.astype(np.float64), actual.astype(np.float64)
        errors = np.abs(wanted - got)
        finite = np.isfinite(wanted)
        equal = (expected == actual) | (np.isnan(wanted) & np.isnan(got))
        if is_float:
            errors = errors / np.abs(wanted[finite]).max(initial=0)
        errors = np.where(equal, 0, np.where(np.isnan(errors), np.inf, errors))
    wrong = errors > tolerance if is_float else ~equal
    if quantizes and not is_float and expected.dtype != bool and expected.itemsize <= 2:
        wrong = errors > max(1, tolerance * np.abs(wanted).max(initial=0))
    worst = ""
    if wrong.any():
        index = np.unravel_index(np.where(wrong, errors, -1).argmax(), expected.shape)
        worst = f"at {list(map(int, index))}, expected {expected[index]!s}, got {actual[index]!s}"
    largest = float(errors.max(initial=0))
    return Comparison(
        expected.size, int(wrong.sum()), largest, is_float, int((~finite).sum()), worst
    )
