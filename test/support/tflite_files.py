"""Writes .tflite files, and runs LiteRT on them."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType


def record(kind, **fields):
    made = getattr(schema, f"{kind}T")()
    assert set(fields) <= set(vars(made)), (kind, fields)
    vars(made).update(fields)
    return made


class File:
    def __init__(self):
        self.graphs, self.codes, self.buffers, self.signatures = [], [], [record("Buffer")], []

    def graph(self):
        self.graphs.append(Graph(self))
        return self.graphs[-1]

    def save(self, path):
        graphs = [graph.record for graph in self.graphs]
        model = record(
            "Model",
            version=3,
            operatorCodes=self.codes,
            subgraphs=graphs,
            buffers=self.buffers,
            signatureDefs=self.signatures,
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        path.write_bytes(builder.Output())
        return path


class Graph:
    """Tensors are their indices."""

    def __init__(self, file):
        self.file = file
        self.record = record("SubGraph", tensors=[], operators=[], inputs=[], outputs=[])

    def tensor(self, dtype, shape=(), scales=(), zero=0, axis=0, **fields):
        scales, tensors = np.ravel(scales).tolist(), self.record.tensors
        steps = record(
            "QuantizationParameters",
            scale=scales,
            zeroPoint=[zero] * len(scales),
            quantizedDimension=axis,
        )
        code = getattr(schema.TensorType, np.dtype(dtype).name.upper())
        fields = {"name": f"tensor{len(tensors)}", "type": code, "shape": list(shape), **fields}
        tensors.append(record("Tensor", quantization=steps if scales else None, **fields))
        return len(tensors) - 1

    def input(self, *description, **fields):
        self.record.inputs.append(self.tensor(*description, **fields))
        return self.record.inputs[-1]

    def constant(self, values, *quantization, **fields):
        self.file.buffers.append(record("Buffer", data=np.frombuffer(values.tobytes(), np.uint8)))
        shape = fields.pop("shape", values.shape)
        return self.tensor(
            values.dtype, shape, *quantization, buffer=len(self.file.buffers) - 1, **fields
        )

    def op(self, name, inputs, outputs, kind=None, custom=None, **options):
        """`kind` names the table of options. A `custom` op has their bytes instead."""
        code = getattr(schema.BuiltinOperator, "CUSTOM" if custom else name)
        self.file.codes.append(
            record(
                "OperatorCode",
                builtinCode=code,
                deprecatedBuiltinCode=min(code, 127),
                customCode=custom and name,
            )
        )
        operator = record(
            "Operator",
            opcodeIndex=len(self.file.codes) - 1,
            inputs=inputs,
            outputs=np.ravel(outputs).tolist(),
            customOptions=custom and list(custom),
        )
        if kind:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{kind}Options")
            operator.builtinOptions = record(f"{kind}Options", **options)
        self.record.operators.append(operator)
        return outputs

    def returns(self, *outputs):
        self.record.outputs = list(outputs)

    def sign(self, key, input_names, output_names):
        inputs, outputs = (
            [
                record("TensorMap", name=name, tensorIndex=n)
                for name, n in zip(names, ports, strict=True)
            ]
            for names, ports in (
                (input_names, self.record.inputs),
                (output_names, self.record.outputs),
            )
        )
        index = self.file.graphs.index(self)
        self.file.signatures.append(
            record(
                "SignatureDef",
                signatureKey=key,
                inputs=inputs,
                outputs=outputs,
                subgraphIndex=index,
            )
        )


def run_litert(path, inputs, resolver=OpResolverType.BUILTIN_REF):
    interpreter = Interpreter(str(path), experimental_op_resolver_type=resolver)
    ports = [port["index"] for port in interpreter.get_input_details()]
    for port, x in zip(ports, inputs, strict=True):
        interpreter.resize_tensor_input(port, x.shape)
    interpreter.allocate_tensors()
    for port, x in zip(ports, inputs, strict=True):
        interpreter.set_tensor(port, x)
    interpreter.invoke()
    return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]
