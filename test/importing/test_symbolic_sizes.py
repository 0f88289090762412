"""A model that is compiled once with open sizes is right at every size, or refuses the size."""

import io
import warnings

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx_models import embedder, normal, parsed

import tensormorph
from tensormorph import graph, importing
from tensormorph.support.errors import TensorMorphError

# It compiles soonest, and the vector kernels have tests of their own.
TARGET = "scalar"


def assert_same(names, found, expected):
    found = found if isinstance(found, tuple | list) else [found]
    for name, got, wanted in zip(names, found, expected, strict=True):
        np.testing.assert_allclose(got, wanted, 1e-4, 2e-5, err_msg=name, strict=True)


def assert_as_in_onnx_runtime(model, calls):
    function = tensormorph.compile(model, target=TARGET)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    for inputs in calls:
        feeds = {port.name: x for port, x in zip(model.graph.input, inputs, strict=True)}
        names = [f"{port.name} at {inputs[0].shape}" for port in model.graph.output]
        assert_same(names, function(*inputs), session.run(None, feeds))
    return function


def op_names(model, folder):
    module = graph.load(importing.load(model, workdir=folder, variable_sizes=True))
    return {op.name for op in module.walk()}


def test_onnx_shapes_from_shapes():
    random = np.random.default_rng(0)
    calls = [[random.integers(-50, 50, s), random.integers(1, 3, s)] for s in [(1, 1), (3, 7)]]
    function = assert_as_in_onnx_runtime(embedder(), calls)
    # ONNX would cut the slice of the learned positions short.
    with pytest.raises(TensorMorphError):
        function(*np.ones((2, 1, 21), np.int64))


def test_onnx_shape_arithmetic():
    model = parsed(
        """g (float[batch, length] x) => (float[] expanded, float[] limited, float[] half,
              float[] blocks, float[] scaled, float[] steps, float[] tail, float[] backwards,
              float[] tiled, float[] wrapped, float[] sums, float[] chosen) {
          shape = Shape(x)
          n = Gather(shape, one)
          ns = Unsqueeze(n, first)
          wanted = Concat<axis = 0>(second, unknown, ns)
          is_open = Equal(wanted, unknown)
          closed = Where(is_open, second, wanted)
          expanded = Expand(x, closed)
          least = Min(ns, four)
          limited = Slice(x, first, least, second)
          real = Cast<to = 1>(ns)
          halved = Div(real, two)
          up = Ceil(halved)
          count = Cast<to = 7>(up)
          half = Slice(x, first, count, second)
          negative = Neg(ns)
          missing = Mod(negative, four)
          pads = Concat<axis = 0>(first, first, first, missing)
          padded = Pad(x, pads)
          total = Add(ns, missing)
          groups = Div(total, four)
          grouped = Concat<axis = 0>(first, groups, four)
          blocks = Reshape(padded, grouped)
          product = Mul(real, factor)
          down = Floor(product)
          length = Cast<to = 7>(down)
          scaled = ConstantOfShape(length)
          limit = Squeeze(real, first)
          steps = Range(start, limit, start_step)
          tail = Slice(x, back, far, second)
          backwards = Slice(x, back, before, second, unknown)
          most = Max(shape, four)
          tiled = Tile(x, most)
          wrapped = Pad<mode = "wrap">(x, pads)
          sums = CumSum<exclusive = 1, reverse = 1>(x, one)
          is_long = Greater(n, one)
          chosen = If(is_long) <
            then_branch = a () => (float[] y) { y = Neg(x) },
            else_branch = b () => (float[] z) { z = Relu(x) }>
        }""",
        opset=19,
        one=1,
        first=[0],
        second=[1],
        four=[4],
        unknown=[-1],
        back=[-3],
        far=[1 << 62],
        before=[-1 << 62],
        two=np.float32(2),
        factor=np.float32(1.3),
        start=np.float32(0.25),
        start_step=np.float32(0.5),
    )
    assert_as_in_onnx_runtime(model, [[normal(2, n)] for n in (4, 5, 6, 11)] + [[normal(1, 3)]])


def test_onnx_windows_and_resizing():
    model = parsed(
        """g (float[batch, 2, height, width] x) => (float[] upper, float[] lower, float[] largest,
              float[] mean, float[] ceiled, float[] counted, float[] doubled, float[] smooth,
              float[] rounded, float[] swapped, float[] cubic) {
          upper = Conv<auto_pad = "SAME_UPPER", strides = [2, 3]>(x, w)
          lower = Conv<auto_pad = "SAME_LOWER", strides = [2, 2]>(x, w)
          largest = MaxPool<auto_pad = "SAME_UPPER", kernel_shape = [3, 3], strides = [2, 2]>(x)
          mean = AveragePool<auto_pad = "SAME_UPPER", kernel_shape = [3, 2], strides = [2, 2]>(x)
          ceiled = MaxPool<ceil_mode = 1, kernel_shape = [2, 3], strides = [2, 3],
                           pads = [1, 1, 1, 1]>(x)
          counted = AveragePool<ceil_mode = 1, count_include_pad = 1, kernel_shape = [3, 3],
                                strides = [2, 2], pads = [1, 1, 1, 1]>(x)
          doubled = Resize<coordinate_transformation_mode = "asymmetric",
                           nearest_mode = "floor">(x, , twice)
          smooth = Resize<mode = "linear">(x, , twice)
          rounded = Resize(x, , odd)
          shape = Shape(x)
          turned = Gather(shape, order)
          swapped = Resize<mode = "linear", coordinate_transformation_mode = "align_corners">(
            x, , , turned)
          cubic = Resize<mode = "cubic">(x, , odd)
        }""",
        opset=19,
        w=normal(3, 2, 3, 5),
        twice=np.float32([1, 1, 2, 2]),
        odd=np.float32([1, 1, 1.5, 2.25]),
        order=[0, 1, 3, 2],
    )
    shapes = (1, 2, 1, 1), (2, 2, 2, 3), (1, 2, 7, 8), (1, 2, 12, 10)
    assert_as_in_onnx_runtime(model, [[normal(*shape)] for shape in shapes])


def test_an_onnx_branch_with_another_rank_is_refused_at_run_time():
    model = parsed(
        """g (float[2, length] x) => (float[] y) {
          n = Shape<start = 1>(x)
          is_one = Equal(n, one)
          y = If(is_one) <
            then_branch = a () => (float[] squeezed) { squeezed = Squeeze(x, one) },
            else_branch = b () => (float[] same) { same = Neg(x) }>
        }""",
        one=[1],
    )
    function = assert_as_in_onnx_runtime(model, [[normal(2, 3)]])
    with pytest.raises(TensorMorphError, match=r"got x\[2, 1\]"):
        function(normal(2, 1))


def test_a_long_sum_over_an_open_axis_does_not_drift():
    model = parsed("g (float[n, 3] x) => (float[1, 3] y) { y = ReduceMean<axes = [0]>(x) }")
    function = tensormorph.compile(model)
    for length in (1, 4097, 1_000_001):
        np.testing.assert_allclose(function(np.full((length, 3), 0.1, "f4")), 0.1, 1e-4)


def exported(torch, module, inputs, **options):
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(module, inputs, file := io.BytesIO(), dynamo=False, **options)
    return onnx.load_from_string(file.getvalue())


def test_recurrent_layers_take_any_length(torch):
    class Both(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.second = torch.nn.LSTM(3, 4, bidirectional=True), torch.nn.GRU(8, 5)

        def forward(self, x):
            return self.second(self.first(x)[0])

    module, axes = Both(), {"x": {0: "length", 1: "batch"}}
    model = exported(torch, module, (torch.randn(4, 2, 3),), input_names=["x"], dynamic_axes=axes)
    calls = [[normal(1, 1, 3)], [normal(9, 2, 3)]]
    assert_as_in_onnx_runtime(model, calls)

    dims = [dict.fromkeys(axes["x"], torch.export.Dim.DYNAMIC)]
    function = tensormorph.compile(module, torch.randn(4, 2, 3), dynamic_shapes=dims, target=TARGET)
    for [x] in calls:
        expected = [y.detach().numpy() for y in module(torch.from_numpy(x))]
        assert_same(["outputs", "state"], function(x), expected)


@pytest.mark.parametrize(("mode", "axes"), [("mean", {0: "batch"}), ("max", {})])
def test_exported_embedding_bags_are_no_loop(torch, tmp_path, mode, axes):
    ids, module = torch.randint(20, (40, 5)), torch.nn.EmbeddingBag(20, 6, mode=mode)
    model = exported(torch, module, (ids,), input_names=["ids"], dynamic_axes={"ids": axes})
    assert op_names(model, tmp_path).isdisjoint({"scf.for", "func.call"})
    assert_as_in_onnx_runtime(model, [[ids.numpy()], *[[ids.numpy()[:1]]] * len(axes)])


@pytest.mark.parametrize(
    ("cases", "axes", "shapes"),
    [
        ("IMAGES", (0, 2, 3), [(2, 2, 11, 14), (1, 2, 8, 9), (3, 2, 5, 4)]),
        ("SEQUENCES", (0, 1), [(2, 9, 3), (1, 5, 3), (3, 33, 3)]),
    ],
)
def test_pytorch_spellings(torch, as_module, cases, axes, shapes):
    import symbolic_cases

    table = getattr(symbolic_cases, cases)
    module = as_module(lambda x: {name: function(x) for name, function in table.items()})
    dims = [dict.fromkeys(axes, torch.export.Dim.DYNAMIC)]
    function = tensormorph.compile(
        module, torch.randn(shapes[0]), dynamic_shapes=dims, target=TARGET
    )
    for shape in shapes:
        x = torch.randn(shape)
        leaves, _ = torch.utils._pytree.tree_flatten_with_path(module(x))
        names = [f"{path[0].key} at {shape}" for path, _ in leaves]
        assert_same(names, function(x.numpy()), [y.numpy() for _, y in leaves])


def test_a_size_that_breaks_a_guard_is_refused(torch, as_module):
    module = as_module(lambda x: x + 1 if x.shape[0] % 3 == 1 else x * 2)
    program = torch.export.export(
        module, (torch.ones(5),), dynamic_shapes=[[torch.export.Dim.AUTO]]
    )
    torch.export.save(program, file := io.BytesIO())
    function = tensormorph.compile(torch.export.load(file), variable_sizes=True)
    assert function(np.full(6, 3, "f4")).tolist() == [6] * 6
    with pytest.raises(TensorMorphError, match=r"a guard of torch\.export"):
        function(np.ones(7, "f4"))
