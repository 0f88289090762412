"""The frameworks' own op tests, run through our importers and compared with the frameworks.

A suite is a module with `names()`, and `check(name)`, which gives a `Result`.
"""

import importlib
import random
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np

from tensormorph.importing.refusals import UnsupportedError
from tensormorph.support.errors import TensorMorphError
from tensormorph.support.isolation import apart

RIGHT, REFUSED, WRONG, BROKEN, LEFT_OUT = "right", "refused", "wrong", "broken", "left out"
SUITES = ("onnx", "pytorch", "tflite")


class Result(NamedTuple):
    """`broken` is a crash, or an error that names no op."""

    status: str
    detail: str = ""


def suite(name):
    return importlib.import_module(f"support.suites.{name}_ops")


def sample(names, count, seed):
    return sorted(random.Random(seed).sample(sorted(names), min(count, len(names))))


def failure(error):
    text = " ".join(str(error).split("\n")[1:-1] or [str(error)]).strip()[:300]
    return Result(REFUSED if isinstance(error, UnsupportedError) else BROKEN, text)


def difference(expected, actual, relative, absolute):
    """None if the arrays agree: integers exactly, floats element by element."""
    if (expected.shape, expected.dtype) != (actual.shape, actual.dtype):
        return f"expected {expected.dtype}{expected.shape}, got {actual.dtype}{actual.shape}"
    if "float" in expected.dtype.name or expected.dtype.kind == "c":
        wide = np.complex128 if expected.dtype.kind == "c" else np.float64
        with np.errstate(all="ignore"):
            agree = np.isclose(actual.astype(wide), expected.astype(wide), relative, absolute, True)
    else:
        agree = expected == actual
    if agree.all():
        return None
    at = tuple(map(int, np.argwhere(~agree)[0]))
    first = f"at {at} expected {expected[at]}, got {actual[at]}"
    return f"{(~agree).sum()} of {agree.size} differ; {first}"


def _check_apart(kind, options, name):
    try:
        return apart(partial(suite(kind).check, name, **options))
    except TensorMorphError as error:
        return Result(BROKEN, str(error))


def run(kind, names, jobs=1, **options):
    """Each name with its result. A crash takes down only its own case."""
    with ProcessPoolExecutor(jobs, get_context("fork")) as pool:
        yield from zip(names, pool.map(partial(_check_apart, kind, options), names), strict=True)
