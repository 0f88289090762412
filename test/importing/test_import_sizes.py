"""Which sizes of a model vary, in which range, and that one library serves them all."""

import numpy as np
import onnxruntime
import pytest
from onnx_models import embedder, saved
from tflite_models import write_dense

import tensormorph
from support.tflite_files import run_litert
from tensormorph import TensorMorphError, cli, graph, importing
from tensormorph.graph.interface import Interface
from tensormorph.graph.sizes import LARGEST
from tensormorph.importing import Request, models
from tensormorph.verification import compare


def imported(model, folder, **request):
    """The inputs' shapes, and each variable size's bounds and typical value."""
    tosa = models.open_model(model, folder, Request(needs_static=True, **request)).tosa
    function = graph.load(tosa, weights=False).function()
    sizes = {s.name: (s.low, s.high, s.typical) for s in Interface.of(function).sizes}
    return [tensor.shape for tensor in function.inputs], sizes


def test_what_pins_and_what_bounds_the_sizes_of_onnx(tmp_path):
    examples, batch = [np.ones((2, 9), int)] * 2, (1, LARGEST, 1)
    for request, shape, sizes in [
        ({}, (-1, -1), {"batch": batch, "length": (1, LARGEST, 128)}),
        ({"example_inputs": examples}, (2, 9), {}),
        ({"batch": 3, "sizes": {"length": (0, 20)}}, (3, -1), {"length": (0, 20, 20)}),
        (
            {"example_inputs": examples, "sizes": {"length": (2, 20)}},
            (2, -1),
            {"length": (2, 20, 9)},
        ),
        (
            {"example_inputs": [x[:, :3] for x in examples], "variable_sizes": True},
            (-1, -1),
            {"batch": (1, LARGEST, 2), "length": (1, LARGEST, 128)},
        ),
    ]:
        assert imported(embedder(), tmp_path, **request) == ([shape] * 2, sizes)
    with pytest.raises(TensorMorphError, match=r"bounds of length .* are 9\.\.2"):
        Request(sizes={"length": (9, 2)})


def test_one_library_from_onnx_serves_every_size(tmp_path, capsys):
    model, library = saved(tmp_path / "net.onnx", embedder()), tmp_path / "net.so"
    assert (
        cli.main(["compile", str(model), "-o", str(library), "--size=length=1..20", "--verify"])
        == 0
    )
    assert "the smallest sizes (batch=1, length=1)" in capsys.readouterr().out
    assert '"ids": int64_t[batch, length]' in library.with_suffix(".h").read_text()
    function, session = tensormorph.load(library), onnxruntime.InferenceSession(model)
    for shape in [(5, 2), (1, 20)]:
        ids = np.random.default_rng(0).integers(0, 50, shape)
        feeds = {"attention_mask": ids % 3, "ids": ids}
        assert compare(session.run(None, feeds)[0], function(**feeds)).matches
    with pytest.raises(TensorMorphError, match=r"length must be within 1..20; got ids\[1, 21\]"):
        function(*[np.ones((1, 21), int)] * 2)


def test_the_batch_of_tflite_varies_only_if_asked(tmp_path):
    path = write_dense(tmp_path / "dense.tflite", per_channel=False)
    [(batch, width)], _ = imported(path, tmp_path)
    assert batch == 1
    x = np.random.default_rng(0).integers(-128, 128, (7, width), "i1")
    function = tensormorph.compile(path, variable_sizes=True)
    np.testing.assert_array_equal(function(x), run_litert(path, [x])[0])


def test_dims_keep_their_names_and_relations(torch, as_module, tmp_path):
    def function(odd, past):
        return torch.cat([past.sum(1), odd[1:].reshape(-1, 2).sum(1)])

    pairs = torch.export.Dim("pairs", min=3, max=50)
    module, dims = as_module(function), [{0: 2 * pairs + 1}, {0: torch.export.Dim("past")}]
    examples = torch.ones(9), torch.ones(2, 4)
    compiled = tensormorph.compile(module, examples, dynamic_shapes=dims, sizes={"past": (0, 9)})
    for length, past in [(7, 0), (7, 1), (101, 9)]:
        inputs = torch.randn(length), torch.randn(past, 4)
        assert compare(function(*inputs).numpy(), compiled(*inputs)).matches
    for length in (5, 8, 103):
        with pytest.raises(TensorMorphError, match="pairs"):
            compiled(torch.ones(length), examples[1])

    program = torch.export.export(module, examples, dynamic_shapes=dims)
    assert imported(program, tmp_path, variable_sizes=True, sizes={"pairs": 5}) == (
        [(11,), (-1, 4)],
        {"past": (1, LARGEST, 2)},
    )
    with pytest.raises(TensorMorphError, match=r"pairs cannot be 51: .* exported for 3\.\.50"):
        importing.load(program, sizes={"pairs": (3, 51)}, workdir=tmp_path)
    with pytest.raises(TensorMorphError, match="say with dynamic_shapes="):
        tensormorph.compile(module, examples, variable_sizes=True)
