"""ONNX's own node tests, with the inputs that give shapes held constant."""

import functools
import importlib
import re
import warnings

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.reference import ReferenceEvaluator

import tensormorph
from support.suites import LEFT_OUT, RIGHT, WRONG, Result, difference, failure
from tensormorph.support.errors import TensorMorphError

_SHAPE_GIVING = """axes axis block_shape delta depth dft_length ends frame_length frame_step
    image_shape K limit M output_shape pads repeats roi scales shape size sizes split start starts
    steps training_mode ratio"""
_RANDOM_OR_TRAINING = re.compile("bernoulli|training|adagrad|adam|momentum")
_SHAPED_BY_DATA = {"Compress", "ImageDecoder", "NonMaxSuppression", "NonZero", "Unique"}


@functools.cache
def _cases():
    with warnings.catch_warnings(action="ignore"):
        return {case.name.removeprefix("test_"): case for case in collect_testcases()}


def names():
    importlib.import_module("tensormorph.importing.onnx.source")  # Each case then inherits it.
    return sorted(_cases())


def _reason_to_leave_out(name, case):
    graph = case.model.graph
    types = {port.type.tensor_type.elem_type for port in [*graph.input, *graph.output]}
    if types & {onnx.TensorProto.UNDEFINED, onnx.TensorProto.STRING}:
        return "it has strings, sequences or optionals"
    if _RANDOM_OR_TRAINING.search(name):
        return "it is random, or for training"
    if _SHAPED_BY_DATA & {node.op_type for node in graph.node}:
        return "its result's shape depends on the data"
    return None


def _shape_giving(name):
    """An expanded test has the inputs of the one that it was made from."""
    model = _cases().get(name.partition("_expanded")[0], _cases()[name]).model
    node = model.graph.node[-1]
    if node.op_type in ("ConstantOfShape", "MelWeightMatrix"):
        return set(node.input)
    if node.domain or node.op_type == "Attention":
        return set()
    formal = onnx.defs.get_schema(node.op_type, model.opset_import[0].version).inputs
    return {x for x, f in zip(node.input, formal, strict=False) if f.name in _SHAPE_GIVING.split()}


def _array(value):
    return (
        numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)
    )


def _difference(case, expected, actual):
    for wanted, found in zip(expected, actual, strict=True):
        # The tests' own bounds, but for types whose last place is wider than those.
        relative = max(case.rtol, {"bfloat16": 2**-6, "float16": 2**-9}.get(wanted.dtype.name, 0))
        # An expected zero carries the rounding of the values that cancelled in it.
        largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0) if wanted.dtype == "f4" else 0
        absolute = case.atol and max(case.atol, np.spacing(largest))
        if problem := difference(wanted, found, relative, absolute):
            return problem
    return None


def check(name):
    case, model = _cases()[name], onnx.ModelProto()
    if reason := _reason_to_leave_out(name, case):
        return Result(LEFT_OUT, reason)
    model.CopyFrom(case.model)
    given, expected = ([*map(_array, arrays)] for arrays in case.data_sets[0])
    inputs = dict(zip((port.name for port in model.graph.input), given, strict=True))
    for held in _shape_giving(name) & inputs.keys():
        model.graph.initializer.append(numpy_helper.from_array(inputs.pop(held), held))
    try:
        actual = tensormorph.compile(model, example_kwargs=inputs).run(list(inputs.values()))
    except TensorMorphError as error:
        return failure(error)
    if not (problem := _difference(case, expected, actual)):
        return Result(RIGHT)
    if "_expanded" in name and not _difference(
        case, ReferenceEvaluator(model).run(None, inputs), actual
    ):
        return Result(LEFT_OUT, "its graph does not give its own result, in onnx.reference either")
    return Result(WRONG, problem)
