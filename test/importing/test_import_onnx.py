"""ONNX models against ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx_models import embedder, normal, parsed, saved

import tensormorph
from tensormorph import TensorMorphError, cli, graph, importing, running
from tensormorph.verification import compare


def agrees(model, *inputs, tolerance=1e-5):
    """With a session of its own, since `verify` is under test too."""
    session = onnxruntime.InferenceSession(
        str(model) if hasattr(model, "name") else model.SerializeToString()
    )
    expected = session.run(
        None, {port.name: x for port, x in zip(session.get_inputs(), inputs, strict=True)}
    )
    actual = tensormorph.compile(model, inputs, verify=True).run(inputs)
    for index, (a, b) in enumerate(zip(expected, actual, strict=True)):
        assert a.dtype == b.dtype
        assert (found := compare(a, b, tolerance)).matches, (index, str(found))
    return True


def test_sizes_are_pinned_by_name_or_by_example(tmp_path, capsys):
    model, library = saved(tmp_path / "net.onnx", embedder()), tmp_path / "net.so"
    words = ["compile", str(model), "-o", str(library)]
    assert cli.main([*words, "--size", "lenght=3"]) == cli.EXIT_ERROR
    assert "no size lenght (its open sizes: batch, length)" in capsys.readouterr().err
    assert cli.main([*words, "--size", "length=7", "--batch", "3", "--verify"]) == 0
    assert f"Verified against ONNX Runtime {onnxruntime.__version__}" in capsys.readouterr().out
    ids, mask = np.full((3, 7), -1), np.ones((3, 7), int)
    assert running.load(library)(attention_mask=mask, ids=ids).shape == (3, 2, 4)
    with pytest.raises(TensorMorphError, match="an index is out of range at rows"):
        running.load(library)(ids + 51, mask)
    assert agrees(model, ids[:2, :5], mask[:2, :5])
    np.savez(tmp_path / "x.npz", attention_mask=mask[:, :4], ids=ids[:, :4] + 45)
    assert cli.main(["verify", str(model), "--inputs", str(tmp_path / "x.npz")]) == 0


def test_external_data(tmp_path, capsys):
    options = {"save_as_external_data": True, "location": "w.data", "size_threshold": 100}
    model, data = saved(tmp_path / "net.onnx", embedder(), **options), tmp_path / "w.data"
    assert agrees(model, np.array([[3, 49]]), np.array([[1, 1]]))
    for command in ("compile", "import", "opt", "explain"):
        assert (
            cli.main([command, str(model), "--size=batch=1", "--size=length=2", "-o", str(data)])
            == 2
        )
        assert "would overwrite the model's file" in capsys.readouterr().err
    data.write_bytes(data.read_bytes()[:99])
    with pytest.raises(TensorMorphError, match=r"w\.data is truncated"):
        importing.load(model, workdir=tmp_path)
    data.unlink()
    with pytest.raises(TensorMorphError, match=r"w\.data, which is missing"):
        importing.load(model, workdir=tmp_path)
    model.write_bytes(model.read_bytes().replace(b"w.data", b"../a.b"))
    with pytest.raises(TensorMorphError, match="outside the model's folder"):
        importing.load(model, workdir=tmp_path)


def test_functions_branches_and_loops():
    model = parsed(
        """g (float[2, 3] x, int64 n) => (float[2, 3] y, float[2, 3] z, float[3, 2, 3] all) {
          total = ReduceSum<keepdims = 0>(x)
          positive = Greater(total, zero)
          y = If(positive) <
            then_branch = a () => (float[2, 3] p) { p = local.leak<slope = 0.5>(x) },
            else_branch = b () => (float[2, 3] q) { q = local.leak(x) }>
          z = Loop(n, yes, x) <body = c (int64 i, bool go, float[2, 3] v)
              => (bool on, float[2, 3] w) {
            on = Identity(go)
            w = Add(v, y)
          }>
          last, all = Loop(three, yes, x) <body = d (int64 j, bool go2, float[2, 3] u)
              => (bool on2, float[2, 3] r, float[2, 3] s) {
            on2 = Identity(go2)
            r = Tanh(u)
            s = Neg(r)
          }>
        }
        <domain: "local", opset_import: ["": 17]>
        leak <slope: float = 0.25> (x) => (y) { y = LeakyRelu<alpha: float = @slope>(x) }""",
        zero=np.float32(0),
        yes=True,
        three=3,
    )
    assert agrees(model, normal(2, 3) + 1, np.array(4))
    assert agrees(model, normal(2, 3) - 1, np.array(0))


@pytest.mark.parametrize("opset", [9, 11, 12])
def test_older_opsets_keep_their_own_meaning(opset):
    text = """g (float[2, 3, 4] x) => (float[2, 3, 4] y, float[2, 1, 3] z) {
      y = Softmax<axis = 1>(x)
      s = ReduceSum<axes = [2], keepdims = 0>(x)
      z = Unsqueeze<axes = [1]>(s)
    }"""
    assert agrees(parsed(text, opset), normal(2, 3, 4))


def test_geometry_as_exporters_write_it():
    text = """g (float[1, 4, 7, 9] x)
        => (float[] a, float[] b, float[] c, float[] d, float[] e, float[] f) {
      a = Resize<mode = "nearest", coordinate_transformation_mode = "asymmetric",
                 nearest_mode = "floor">(x, , odd)
      b = Resize<mode = "linear", coordinate_transformation_mode = "pytorch_half_pixel">(x, , odd)
      c = ConvTranspose<group = 2, strides = [3, 2], pads = [1, 0, 2, 1],
                        output_padding = [1, 1]>(x, w)
      d = Pad(x, pads)
      e = AveragePool<kernel_shape = [3, 2], strides = [3, 2], pads = [1, 0, 1, 0],
                      ceil_mode = 1, count_include_pad = 1>(x)
      f = Conv<auto_pad = "SAME_LOWER", strides = [2, 3]>(x, v)
    }""".replace("float[] ", "float[?, ?, ?, ?] ")
    weights = {"odd": np.float32([1, 1, 2.1, 0.7]), "pads": [0, 0, -1, 2, 0, 0, 1, -3]}
    assert agrees(
        parsed(text, w=normal(4, 3, 3, 2), v=normal(2, 4, 4, 2), **weights), normal(1, 4, 7, 9)
    )


def test_recurrent_layers_with_lengths():
    text = """g (float[5, 3, 2] x, int32[3] n)
        => (float[5, 2, 3, 4] y, float[2, 3, 4] h, float[2, 3, 4] c, float[5, 1, 3, 4] z) {
      y, h, c = LSTM<hidden_size = 4, direction = "bidirectional", clip = 1.5>(x, w, r, b, n, , , p)
      z = GRU<hidden_size = 4, direction = "reverse", activations = ["HardSigmoid", "Relu"],
              activation_alpha = [0.3], activation_beta = [0.4]>(x, gw, gr, gb, n)
    }"""
    weights = {
        "w": (2, 16, 2),
        "r": (2, 16, 4),
        "b": (2, 32),
        "p": (2, 12),
        "gw": (1, 12, 2),
        "gr": (1, 12, 4),
        "gb": (1, 24),
    }
    assert agrees(
        parsed(text, **{k: normal(*shape) for k, shape in weights.items()}),
        normal(5, 3, 2),
        np.int32([5, 1, 3]),
    )


@pytest.mark.parametrize("form", ["QDQ", "QOperator", "dynamic"])
def test_models_from_onnx_runtimes_quantizer(tmp_path, form):
    from onnxruntime import quantization

    text = """g (float[4, 3, 8, 8] x) => (float[4, 5] y) {
      a = Conv<pads = [1, 1, 1, 1]>(x, w, b)
      r = Relu(a)
      s = Add(r, a)
      p = GlobalAveragePool(s)
      f = Flatten(p)
      m = MatMul(f, v)
      y = Gemm<transB = 1>(m, u, c)
    }"""
    weights = {
        "w": normal(6, 3, 3, 3),
        "b": normal(6),
        "v": normal(6, 7),
        "u": normal(5, 7),
        "c": normal(5),
    }
    x, source, path = (
        normal(4, 3, 8, 8),
        saved(tmp_path / "f32.onnx", parsed(text, **weights)),
        tmp_path / "int8.onnx",
    )
    unsigned = {
        "weight_type": quantization.QuantType.QUInt8
    }  # ONNX Runtime's int8 sums can saturate.
    if form == "dynamic":
        quantization.quantize_dynamic(source, path, **unsigned)
    else:
        samples = iter([{"x": x}])
        reader = type("Reader", (), {"get_next": lambda _: next(samples, None)})()
        quantization.quantize_static(
            source,
            path,
            reader,
            quantization.QuantFormat[form],
            activation_type=unsigned["weight_type"],
            **unsigned,
        )
    assert len(onnx.load(path).graph.node) > 7
    assert agrees(path, x, tolerance=0.01)


def test_the_newest_opset_is_checked_by_onnxs_own_evaluator(tmp_path, capsys):
    model = parsed(
        "g (float[3] x) => (float[3] y) { y = Log1p(x) }", onnx.defs.onnx_opset_version()
    )
    assert cli.main(["verify", str(saved(tmp_path / "net.onnx", model))]) == 0
    assert "Verified against onnx.reference" in capsys.readouterr().out


def test_every_unsupported_op_is_named_at_once():
    model = parsed(
        """g (float[3] x, int64[1] shape) => (float[3] y) {
          [first] a = local.Mystery(x)
          [second] b = local.Mystery(a)
          [noise] c = RandomUniformLike(x)
          [fold] d = Reshape(c, shape)
          [where] e = NonZero(b)
          y = Add(b, d)
        }"""
    )
    with pytest.raises(TensorMorphError) as refusal:
        tensormorph.compile(model)
    assert str(refusal.value).splitlines()[1:-1] == [
        "  local.Mystery, 2 times, at first, second: the op is not supported",
        "  RandomUniformLike, once, at noise: the op is not supported",
        "  Reshape, once, at fold: its shape must be constant",
        "  NonZero, once, at where: the op is not supported",
    ]


def test_names_stay_text(tmp_path):
    model, name = (
        parsed("g (float[2] x, int64 i) => (float y) { y = Gather(x, i) }"),
        'a"\n%1 */ \\é',
    )
    model.graph.input[0].name = model.graph.node[0].input[0] = model.graph.node[0].name = name
    compiled = tensormorph.compile(model, output=tmp_path / "m.so")
    assert compiled(**{name: np.float32([4, 5]), "i": np.array(1)}) == 5
    with pytest.raises(TensorMorphError) as error:
        compiled(np.float32([4, 5]), np.array(2))
    assert str(error.value).endswith(name)
    assert '"a\\22\\0A%1 */ \\\\\\C3\\A9"\n' in (tmp_path / "m.h").read_text()
    assert (
        name
        in graph.load(importing.load(model, workdir=tmp_path)).function().body.ops[-2].locations
    )
