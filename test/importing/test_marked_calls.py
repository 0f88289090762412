"""Sorts and combining scatters are marked calls, whose functions any back end can run."""

import numpy as np
import pytest
from onnx_models import normal, parsed, saved

import tensormorph
from tensormorph import graph, importing, stock
from tensormorph.support.errors import TensorMorphError

MARK = "tensormorph.kernel_for"
ROWS = 100_000


def model():
    return parsed(
        f"""g (float[3, 37] x, int64[4, 1] places, int64[9] wide, float[{ROWS}, 2] table)
            => (int64[3, 5] best, int64[2] least, float[{ROWS}, 2] sums) {{
          values, best = TopK(x, five)
          others, least = TopK<largest = 0>(wide, two)
          sums = ScatterND<reduction = "add">(table, places, updates)
        }}""",
        five=[5],
        two=[2],
        updates=np.ones((4, 2), "f4"),
    )


def inputs(places=(7, -1, 7, 0)):
    wide = np.array([3, 1, 4, 1, 5, -9, 2, 6, 5]) << 40
    return normal(3, 37).round(), np.reshape(places, (4, 1)), wide, np.zeros((ROWS, 2), "f4")


def test_marks_and_types(tmp_path):
    module = graph.load(importing.load(model(), workdir=tmp_path))
    calls = [op for op in module.walk() if op.name == "func.call"]
    assert [(op.attribute(MARK), op.results[0].type.shape) for op in calls] == [
        ("sort", (3, 5)),
        (None, (1, 2)),
        ("scatter_sum", (1, ROWS, 2)),
    ]
    assert [each.name for each in module.functions if each.is_public] == ["main"]
    # Nothing but the table grows with its length.
    long = [
        op.name for op in module.function().walk() if any(x.type.size >= ROWS for x in op.results)
    ]
    assert set(long) == {"tosa.reshape", "func.call"}


@pytest.mark.parametrize("route", ["stock", "kernels"])
def test_values(tmp_path, route):
    path = saved(tmp_path / "model.onnx", model())
    if route == "stock":
        function = stock.load(importing.load(path, workdir=tmp_path), reference=True)
    else:
        function = tensormorph.compile(path, function="main")
    best, least, sums = function(*inputs())
    assert best.tolist() == np.argsort(-inputs()[0], 1, kind="stable")[:, :5].tolist()
    assert least.tolist() == [5, 1]
    assert sums[[0, 7, -1]].tolist() == [[1, 1], [2, 2], [1, 1]]
    assert sums.sum() == 8
    if route == "kernels":
        with pytest.raises(TensorMorphError, match="an index is out of range"):
            function(*inputs((0, 1, ROWS, 2)))


def test_a_cache_is_updated_where_it_lies_and_even_bags_need_no_scatter(torch, as_module, tmp_path):
    table = torch.randn(9, 4)

    def function(cache, places, new, ids):
        bags = torch.nn.functional.embedding_bag(ids, table, mode="mean", padding_idx=0)
        return cache.index_copy(2, places, new), bags

    given = (
        torch.randn(1, 2, 6, 3),
        torch.tensor([4, 1]),
        torch.randn(1, 2, 2, 3),
        torch.randint(3, (5, 2)),
    )
    path = importing.load(as_module(function), given, workdir=tmp_path)
    assert {op.name for op in graph.load(path).walk()}.isdisjoint({"tosa.transpose", "func.call"})
    for found, wanted in zip(tensormorph.compile(path)(*given), function(*given), strict=True):
        np.testing.assert_allclose(found, wanted, 1e-6)
