"""One-op models over LiteRT's usual ops, in every type that its reference kernels run."""

import importlib
import zlib

import numpy as np
from ai_edge_litert.interpreter import OpResolverType

import tensormorph
from support.suites import LEFT_OUT, RIGHT, WRONG, Result, difference, failure
from support.suites.tflite_model import Model
from support.suites.tflite_recipes import RECIPES, TYPES
from support.tflite_files import run_litert
from tensormorph.support.errors import TensorMorphError
from tensormorph.support.files import scratch_folder
from tensormorph.support.isolation import apart

# docs/importing.md says why these may be one step from LiteRT.
_WITHIN_A_STEP = {"L2_NORMALIZATION", "LOG_SOFTMAX", "RESIZE_BILINEAR/uint8"}


def names():
    importlib.import_module("tensormorph.importing.tflite.source")  # Each case then inherits it.
    return [f"{recipe}/{kind}" for recipe, (kinds, _) in RECIPES.items() for kind in kinds or TYPES]


def check(name, seed=0):
    recipe, kind = name.split("/")
    op = recipe.partition(".")[0]
    model = Model(op, kind, np.random.default_rng([seed, zlib.crc32(name.encode())]))
    RECIPES[recipe][1](model)
    # That reference kernel leaves out the last neighbour, unlike the kernel that users run.
    resolver = (
        OpResolverType.AUTO if op == "LOCAL_RESPONSE_NORMALIZATION" else OpResolverType.BUILTIN_REF
    )
    with scratch_folder() as folder:
        path = model.graph.file.save(folder / "model.tflite")
        try:
            expected = apart(lambda: run_litert(path, model.inputs, resolver))
        except TensorMorphError as error:
            return Result(LEFT_OUT, f"LiteRT does not run it: {error}"[:200])
        try:
            actual = tensormorph.compile(path).run(model.inputs)
        except TensorMorphError as error:
            return failure(error)
    for wanted, found in zip(expected, actual, strict=True):
        is_near = model.is_quantized and {op, f"{op}/{kind}"} & _WITHIN_A_STEP
        if (
            is_near
            and wanted.shape == found.shape
            and np.abs(wanted.astype(int) - found).max() <= 1
        ):
            continue
        relative = 2e-3 if wanted.dtype == np.float16 else 1e-5
        largest = np.abs(wanted[np.isfinite(wanted)].astype(complex)).max(initial=0)
        if problem := difference(wanted, found, relative, relative * min(largest, 100)):
            return Result(WRONG, problem)
    return Result(RIGHT)
