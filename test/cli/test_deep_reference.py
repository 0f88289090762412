"""The reference for a deep model: right values, at a cost that is linear in its depth."""

import resource

import numpy as np
import pytest

from tensormorph import graph, stock
from tensormorph.graph import Type
from tensormorph.graph.builder import Builder
from tensormorph.stock import splitting
from tensormorph.support.isolation import apart


@pytest.fixture
def lowered(monkeypatch):
    """The length of each block that stock lowering gets."""
    lengths, lowering_passes = [], stock.lowering_passes

    def recording(module, **options):
        lengths[:] = [len(block.ops) for block in module.op.blocks()]
        return lowering_passes(module, **options)

    monkeypatch.setattr(stock, "lowering_passes", recording)
    return lengths


def test_stock_lowers_each_kind_of_layer_once(lowered):
    random, f = np.random.default_rng(0), Builder()
    x = expected = random.normal(size=(1, 4, 4, 3)).astype(np.float32)
    y = f.input(x.shape)
    for _ in range(100):
        w, b, m, s = (random.normal(0, 0.3, n) for n in ((3, 3), 3, (3, 3), ()))
        rows = f.reshape(f.conv2d(y, w.reshape(3, 1, 1, 3), b), (1, 16, 3))
        y = f.unary("tanh", f.add(y, f.mul(f.reshape(f.matmul(rows, m), x.shape), s)))
        expected = np.tanh(expected + (expected @ w.T + b) @ m * s)
    np.testing.assert_allclose(stock.load(f.finish(y), reference=True)(x), expected, atol=1e-5)
    assert sum(lowered) < 60


def test_buffers_are_freed_after_their_last_use():
    f, x = Builder(), np.zeros(2**19, np.float32)
    y = f.input(x.shape)
    for _ in range(100):
        y = f.add(y, 1)
    function = stock.load(f.finish(y), reference=True)

    def run():
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        result = function(x)[-1]
        return result, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024

    result, growth = apart(run)
    assert result == 100
    assert growth < 20 * x.nbytes


def test_loose_types_and_shared_zero_points(lowered):
    f = Builder()
    y, loose = f.input((3,), "i8"), Type.tensor([graph.DYNAMIC], "i8")
    zero, shifted = f.const([0], "i8"), f.const([1], "i8")
    for _ in range(30):
        y = f.op("negate", [f.op("negate", [y, zero, zero], loose), shifted, zero], loose)
    text = f.finish(f.op("identity", [y], Type.tensor((3,), "i8")))
    assert stock.load(text, reference=True)(np.int8([1, 2, 3])).tolist() == [31, 32, 33]
    assert max(lowered) < 20


def test_a_deep_loop_body_with_scalars_calls_and_a_variable(lowered):
    depth, t = splitting.LONG_BLOCK, "tensor<2xf32>"
    layers = "\n".join(
        f"""%first{n} = tensor.extract %x{n}[%zero] : {t}
        %both{n} = tensor.splat %first{n} : {t}
        %pair{n}:2 = func.call @pair(%both{n}, %outer) : ({t}, {t}) -> ({t}, {t})
        %x{n + 1} = tosa.add %pair{n}#0, %pair{n}#1 : ({t}, {t}) -> {t}"""
        for n in range(depth)
    )
    text = f"""
    tosa.variable @state = dense<0.0> : {t}
    func.func private @pair(%a: {t}, %b: {t}) -> ({t}, {t}) {{
      return %b, %a : {t}, {t}
    }}
    func.func @main(%x: {t}) -> ({t}, {t}) {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %three = arith.constant 3 : index
      %outer = tosa.abs %x : ({t}) -> {t}
      %y = scf.for %i = %zero to %three step %one iter_args(%start = %x) -> {t} {{
        %old = tosa.variable_read @state : {t}
        %x0 = tosa.add %start, %old : ({t}, {t}) -> {t}
        {layers}
        tosa.variable_write @state, %pair0#0 : {t}
        %count = arith.index_cast %i : index to i32
        %float = arith.sitofp %count : i32 to f32
        %marked = tensor.insert %float into %x{depth}[%one] : {t}
        scf.yield %marked : {t}
      }}
      return %y, %outer : {t}, {t}
    }}"""
    y, outer = stock.load(text, reference=True)(np.float32([-1, -5]))
    assert (y.tolist(), outer.tolist()) == ([-1 + 3 * depth + 2, 2], [1, 5])
    assert max(lowered) < 20


def test_unsigned_constants():
    f = Builder()
    y = f.input((2,), "ui8")
    for _ in range(splitting.LONG_BLOCK):
        y = f.binary("bitwise_xor", f.reshape(y, (2,)), f.const([200, 1], "ui8"))
    text = f.finish(f.concat([y, f.const([255], "ui8")], 0))
    assert stock.load(text, reference=True)(np.uint8([7, 250])).tolist() == [7, 250, 255]
