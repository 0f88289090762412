"""Runs LiteRT: as the reference for a model, and to tabulate a quantized function."""

import copy
from collections.abc import Sequence
from typing import Any

from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from tensormorph.graph import Array
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.tflite.flatbuffer import File, integers, serialized
from tensormorph.support.errors import TensorMorphError
from tensormorph.support.isolation import apart


def _invoke(interpreter: Interpreter, inputs: Sequence[Array], signature: Any) -> list[Array]:
    if signature:
        key, input_names, output_names = signature
        results = interpreter.get_signature_runner(key)(
            **dict(zip(input_names, inputs, strict=True))
        )
        return [results[name] for name in output_names]
    ports = interpreter.get_input_details()
    for port, x in zip(ports, inputs, strict=True):
        if tuple(port["shape"]) != x.shape:
            interpreter.resize_tensor_input(port["index"], x.shape)
    interpreter.allocate_tensors()
    interpreter.reset_all_variables()  # Those of recurrent layers. Resource variables stay.
    for port, x in zip(ports, inputs, strict=True):
        interpreter.set_tensor(port["index"], x)
    interpreter.invoke()
    return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]


def run_in_turn(
    content: bytes,
    calls: Sequence[Sequence[Array]],
    *,
    reference_kernels: bool = True,
    signature: Any = None,
) -> list[Array]:
    """The last results of the first graph, or of a signature with its ports' names in order."""
    resolver = OpResolverType.BUILTIN_REF if reference_kernels else OpResolverType.AUTO
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=resolver)
    for inputs in calls:
        results = _invoke(interpreter, inputs, signature)
    return results


def tabulate(
    file: File, graph: schema.SubGraphT, operator: schema.OperatorT, values: Array
) -> Array:
    """What an elementwise op makes of these values. Each has fixed-point arithmetic of its own."""
    model, alone, only = schema.ModelT(), schema.SubGraphT(), copy.copy(operator)
    alone.tensors = [
        copy.copy(graph.tensors[integers(ends)[0]]) for ends in (operator.inputs, operator.outputs)
    ]
    for tensor in alone.tensors:
        tensor.shape, tensor.shapeSignature, tensor.buffer = [len(values)], None, 0
    only.opcodeIndex, only.inputs, only.outputs = 0, [0], [1]
    alone.operators, alone.inputs, alone.outputs = [only], [0], [1]
    model.version, model.subgraphs, model.buffers = 3, [alone], [schema.BufferT()]
    model.operatorCodes = [file.model.operatorCodes[operator.opcodeIndex]]
    try:
        return apart(lambda: run_in_turn(serialized(model), [[values]])[0])
    except TensorMorphError as error:
        raise UnsupportedError(f"LiteRT cannot run it either: {error}") from error
