"""A graph that is imported with open sizes is right at any size. A static function calls it."""

import numpy as np
import onnxruntime
from onnx_models import embedder

from tensormorph import building, graph, importing, running
from tensormorph.graph import DYNAMIC, Type, element_of
from tensormorph.verification import compare


def run_at(model, calls):
    """`calls` are pairs of inputs and the expected result, which also gives its shape."""
    module = graph.load(model)
    function = module.function()
    assert all(DYNAMIC in tensor.shape for tensor in function.inputs)
    function.op.attributes["sym_visibility"] = '"private"'
    callers = []
    for number, (inputs, expected) in enumerate(calls):
        *types, result = (Type.tensor(x.shape, element_of(x.dtype)) for x in (*inputs, expected))
        lines = [
            f"%c{i} = tensor.cast %a{i} : {t} to {function.inputs[i]}" for i, t in enumerate(types)
        ]
        arguments = ", ".join(f"%c{i}" for i in range(len(types)))
        lines.append(f"%y = call @main({arguments}) : {function.op.attributes['function_type']}")
        lines += [
            f"%r = tensor.cast %y : {function.outputs[0]} to {result}",
            f"return %r : {result}",
        ]
        parameters = ", ".join(f"%a{i}: {t}" for i, t in enumerate(types))
        callers.append(
            f"func.func @at{number}({parameters}) -> {result} {{\n{chr(10).join(lines)}\n}}"
        )
    text = graph.print_generic(module).replace(
        "^bb0():\n", f"^bb0():\n{chr(10).join(callers)}\n", 1
    )
    library = model.with_suffix(".so")
    building.compile_library(text, library)
    for number, (inputs, expected) in enumerate(calls):
        assert compare(expected, running.load(library, f"at{number}")(*inputs)).matches


def test_onnx_shape_arithmetic(tmp_path):
    model, random, calls = embedder(), np.random.default_rng(0), []
    session = onnxruntime.InferenceSession(model.SerializeToString())
    for shape in [(1, 1), (3, 7)]:
        ids, mask = random.integers(-50, 50, shape), random.integers(1, 3, shape)
        calls.append(([ids, mask], session.run(None, {"ids": ids, "attention_mask": mask})[0]))
    run_at(importing.load(model, workdir=tmp_path), calls)


def test_a_pytorch_program_with_dims(torch, as_module, tmp_path):
    weights = torch.randn(8, 8)

    def function(x):
        batch, length, _ = x.shape
        heads = (x @ weights).view(batch, length, 2, 4).transpose(1, 2)
        y = torch.nn.functional.scaled_dot_product_attention(heads, heads, heads, is_causal=True)
        y = torch.cat([y.transpose(1, 2).reshape(batch, length, 8), x[:, 1:]], 1)
        return y.mean(1) / x[:, -1].abs().add(1)

    dims = [{0: torch.export.Dim("batch"), 1: torch.export.Dim("length", min=3)}]
    program = torch.export.export(as_module(function), (torch.randn(2, 5, 8),), dynamic_shapes=dims)
    request = importing.Request(keeps_symbols=True)
    model = importing.convert(program, importing.open_sources(program, request), request, tmp_path)
    run_at(
        model,
        [([x.numpy()], function(x).numpy()) for x in (torch.randn(3, 4, 8), torch.randn(2, 9, 8))],
    )
