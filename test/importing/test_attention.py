"""Attention from the frameworks becomes one kernel, however it is spelled, and keeps its values."""

import io
import json
import math
import warnings

import numpy as np
import onnx
import pytest

import tensormorph
from tensormorph import importing
from tensormorph.support import toolchain

QUERIES, KEYS, HEADS, WIDTH = 21, 37, 4, 16


def kernel_report(model, inputs, folder):
    source = importing.load(model, inputs, workdir=folder)
    options = {"target": "avx2", "kernel-report": folder / "kernels.json"}
    lower = toolchain.pass_with_options("tensormorph-to-llvm", options)
    toolchain.run_pipeline(source, ["tosa-opt", lower])
    return json.loads(options["kernel-report"].read_text())


def kinds(report):
    assert all(op["work"] == 1 for each in report["functions"] for op in each["scalar_ops"])
    return [kernel["kind"] for function in report["functions"] for kernel in function["kernels"]]


def assert_as_in_pytorch(module, inputs, model=None):
    found = tensormorph.compile(model or module, inputs)(*(x.numpy() for x in inputs))
    found = found if isinstance(found, tuple) else [found]
    for got, wanted in zip(found, module(*inputs), strict=True):
        np.testing.assert_allclose(got, wanted.detach().numpy(), 1e-4, 3e-5)


def operands(torch):
    """The mask allows nothing in row 3, and nothing at either end of the others."""
    query, key, value = (torch.randn(2, HEADS, n, WIDTH) for n in (QUERIES, KEYS, KEYS))
    mask = torch.rand(2, 1, QUERIES, KEYS) < 0.7
    mask[..., 3, :] = mask[..., :9] = mask[..., -11:] = False
    return query, key, value, mask


def eager_spellings(torch, q, k, v, mask):
    """A row that allows nothing gives NaN, the mean of the values, or a plain softmax."""

    def scores(scale):
        return q @ k.transpose(2, 3) * scale

    lowest = torch.finfo(q.dtype).min
    return [
        scores(0.25).masked_fill(~mask, -math.inf).softmax(-1) @ v,
        (scores(0.3) + (1 - mask.float()) * lowest).softmax(-1) @ v,
        torch.where(mask, torch.tanh(scores(0.1)) * 5, -1e4).softmax(-1) @ v,
        torch.einsum("bhqk,bhkd->bhqd", (torch.einsum("bhqd,bhkd->bhqk", q, k) / 3).softmax(3), v),
    ]


def test_pytorch_spellings(torch, as_module, tmp_path):
    attend = torch.nn.functional.scaled_dot_product_attention

    def spellings(q, k, v, mask):
        return [
            attend(q, k, v),
            attend(q, k, v, is_causal=True),
            attend(q, k[:, :2], v[:, :2], enable_gqa=True),
            attend(q, k, v, mask, scale=0.4),
            *eager_spellings(torch, q, k, v, mask),
        ]

    module, inputs = as_module(spellings), operands(torch)
    assert kinds(kernel_report(module, inputs, tmp_path)).count("attention") == 8
    assert_as_in_pytorch(module, inputs)


def test_onnx_spellings(torch, as_module, tmp_path):
    module = as_module(lambda q, k, v, mask: eager_spellings(torch, q, k, v, mask))
    inputs = operands(torch)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(module, inputs, file := io.BytesIO(), dynamo=False)
    model = onnx.load_from_string(file.getvalue())
    assert kinds(kernel_report(model, None, tmp_path)).count("attention") == 4
    assert_as_in_pytorch(module, inputs, model)


def test_the_workspace_is_linear_in_the_length(torch, as_module, tmp_path):
    attend = torch.nn.functional.scaled_dot_product_attention
    module = as_module(lambda q, k, v: [attend(q, k, v), attend(k, q, v, is_causal=True)])

    def workspace(length):
        inputs = tuple(torch.zeros(1, 2, length, 64) for _ in range(3))
        return kernel_report(module, inputs, tmp_path)["functions"][0]["arena_bytes"]

    # Past 4,096 keys, softmax sums in blocks, and pads an odd length.
    short = workspace(2048)
    for length in (8192, 8193):
        assert workspace(length) <= min(4.1 * short, length * length // 8)


def test_attention_over_many_keys(torch, as_module):
    attend = torch.nn.functional.scaled_dot_product_attention
    inputs = tuple(torch.randn(1, 2, n, 8) for n in (5, 8193, 8193))
    assert_as_in_pytorch(as_module(lambda q, k, v: [attend(q, k, v)]), inputs)


@pytest.fixture
def decoder_layer(torch):
    class Layer(torch.nn.Module):
        """With rotary embeddings, and an output layer that is tied to the embedding."""

        def __init__(self):
            super().__init__()
            self.words = torch.nn.Embedding(1024, HEADS * WIDTH)
            self.parts = torch.nn.ModuleList(torch.nn.Linear(64, 64) for _ in range(3))

        def forward(self, ids, cosine, sine):
            def turned(x):
                return x * cosine + torch.cat([-x[..., 8:], x[..., :8]], -1) * sine

            x = self.words(ids)
            q, k, v = (p(x).view(1, -1, HEADS, WIDTH).transpose(1, 2) for p in self.parts)
            y = torch.nn.functional.scaled_dot_product_attention(turned(q), turned(k), v)
            return [y.transpose(1, 2).flatten(2) @ self.words.weight.T]

    angles = torch.randn(QUERIES, WIDTH)
    return Layer(), (torch.randint(1024, (1, QUERIES)), angles.cos(), angles.sin())


def test_a_decoder_layer_has_one_projection_and_stores_its_embedding_once(decoder_layer, tmp_path):
    report = kernel_report(*decoder_layer, tmp_path)
    assert [kinds(report).count(kind) for kind in ("matmul", "attention", "copy")] == [2, 1, 0]
    assert report["weights"]["stored_bytes"] < 1.05 * 4 * (1024 * 64 + 3 * 65 * 64)
    assert_as_in_pytorch(*decoder_layer)


def test_a_recurrent_layer_has_the_same_kernels_at_any_length(torch, tmp_path):
    module = torch.nn.LSTM(8, 16)
    short, long = (
        kinds(kernel_report(module, (torch.zeros(steps, 2, 8),), tmp_path)) for steps in (10, 1000)
    )
    assert short == long
    assert short.count("matmul") == 2
