"""PyTorch models against PyTorch."""

import re

import numpy as np
import pytest

import tensormorph
from tensormorph import building, cli, graph, importing, running, stock
from tensormorph.bench import op_counts, suite
from tensormorph.support.errors import TensorMorphError
from tensormorph.verification import compare


@pytest.fixture
def imports_faithfully(as_module, tmp_path):
    """Check a function that gives a dict of tensors, and give the ops that it became."""

    def check(function, *inputs):
        model = importing.load(as_module(function), inputs, workdir=tmp_path)
        outputs = stock.load(model, reference=True).run([x.numpy() for x in inputs])
        for (name, wanted), actual in zip(function(*inputs).items(), outputs, strict=True):
            assert actual.shape == wanted.shape, name
            assert (result := compare(wanted.detach().numpy(), actual, 1e-5)).matches, (
                name,
                result,
            )
        ops = list(graph.load(model).walk())
        assert "f64" not in {value.type.element for op in ops for value in op.results}
        return {op.name for op in ops}

    return check


def test_resampling_and_slicing_need_no_gather(torch, imports_faithfully):
    functional, row = torch.nn.functional, torch.randn(1, 2, 1, 7)

    def function(x):
        return {
            "nearest by 2": functional.interpolate(x, scale_factor=2),
            "nearest by 1.7": functional.interpolate(x, scale_factor=1.7),
            "nearest to a size": functional.interpolate(x, (7, 4)),
            "bilinear by 3 and 2": functional.interpolate(x, (15, 14), mode="bilinear"),
            "reflect": functional.pad(x, (2, -1, 1, 3), "reflect"),
            "replicate": functional.pad(x, (1, 2, 0, 3), "replicate"),
            "even": x[..., ::2, ::2],
            "odd": x[:, ::2, 1::3, -6:-1:2],
            "pool of channels last": functional.adaptive_avg_pool2d(x.permute(0, 3, 1, 2), 1),
            "roll": x.roll((2, -1), (2, 3)),
            "weight in a list": torch.cat([row, x], 2),
        }

    assert "tosa.gather" not in imports_faithfully(function, torch.randn(1, 2, 5, 7))


def test_grouped_and_transposed_convolutions(torch, imports_faithfully):
    nn = torch.nn
    layers = {
        "many groups": nn.Conv2d(70, 105, 3, 2, 1, groups=35),
        "transposed": nn.ConvTranspose2d(70, 4, (3, 4), (2, 3), (2, 1), (1, 0), 2, dilation=(1, 2)),
        "in three dimensions": nn.Sequential(
            nn.Unflatten(1, (10, 7)), nn.Conv3d(10, 4, 2, groups=2)
        ),
    }
    for layer in layers.values():
        layer.requires_grad_(False)
    imports_faithfully(lambda x: {k: f(x) for k, f in layers.items()}, torch.randn(1, 70, 4, 5))


def test_norms_attention_and_edge_values(torch, imports_faithfully):
    functional, weight, bias = torch.nn.functional, torch.randn(3, 8), torch.randn(4)
    attend = functional.scaled_dot_product_attention
    mask = torch.rand(12, 12) > 0.5
    mask[3] = False

    def function(x, edges):
        return {
            "layer norm": functional.layer_norm(x + 10, [8]),
            "group norm": functional.group_norm(x, 2, bias * 2, bias),
            "variance": x.var((1, 3)),
            "linear": functional.linear(x, weight, bias[:3]),
            "a row masked whole": attend(x, x, x, mask),
            "causal, with shared heads": attend(
                x, x[:, :2], x[:, 2:], is_causal=True, scale=0.3, enable_gqa=True
            ),
            "relu": edges.relu(),
            "equal": edges == 0.1,
            "greater": edges > 0.1,
        }

    imports_faithfully(function, torch.randn(2, 4, 12, 8), torch.tensor([0.1, -1, np.inf, np.nan]))


@pytest.mark.parametrize("name", ["resnet18", "bert"])
def test_pretrained_network_compiles_in_one_command(torch, tmp_path, name):
    network, saved, library = suite.network(name), tmp_path / "model.pt2", tmp_path / "model.so"
    torch.export.save(torch.export.export(network.module, network.inputs), saved)
    assert cli.main(["compile", str(saved), "-o", str(library)]) == 0
    actual = running.load(library)(*(x.numpy() for x in network.inputs))
    assert compare(network.module(*network.inputs).detach().numpy(), actual, 1e-4).matches


def test_nothing_foldable_is_left_and_iree_agrees(tmp_path):
    from tensormorph.bench import networks, rivals

    module = networks.seeded(networks.UNet((5, 10)), 1, 3, 8, 8)
    inputs = [x.numpy() for x in module.inputs]
    model = importing.load(module.module, module.inputs, workdir=tmp_path)
    before, after = graph.load(model), building.optimize(model, building.Options())
    assert len(op_counts.foldable_ops(before)) == 6
    assert op_counts.constant_only_ops(before)
    assert "down.1.0.1" in {op.location for op in before.walk()}
    assert op_counts.foldable_ops(after) == op_counts.constant_only_ops(after) == []
    rivals.compile_with_iree(graph.print_generic(after), tmp_path / "model.vmfb")
    [actual] = rivals.load_iree(tmp_path / "model.vmfb", "main", inputs).outputs()
    assert compare(module.module(*module.inputs).detach().numpy(), actual, 1e-4).matches


def test_live_module_takes_numpy_examples(torch):
    module = torch.nn.Linear(4, 3)
    module.register_buffer("offset", torch.randn(3), persistent=False)
    module.register_forward_hook(lambda self, _, output: output + self.offset)
    x = torch.randn(2, 4)
    actual = tensormorph.compile(module, x.numpy())(x.numpy())
    assert compare(module(x).detach().numpy(), actual).matches


def test_batch_of_a_saved_program(torch, tmp_path):
    module, inputs, path = torch.nn.Linear(4, 3), (torch.randn(2, 4),), tmp_path / "model.pt2"

    def output_shape(batch):
        model = importing.load(path, batch=batch, workdir=tmp_path)
        return graph.load(model).function().outputs[0].shape

    dynamic = [{0: torch.export.Dim("batch")}]
    torch.export.save(torch.export.export(module, inputs, dynamic_shapes=dynamic), path)
    assert [output_shape(batch) for batch in (None, 1, 5)] == [(2, 3), (1, 3), (5, 3)]
    torch.export.save(torch.export.export(module, inputs), path)
    assert output_shape(2) == (2, 3)
    with pytest.raises(TensorMorphError, match="exported with a fixed batch"):
        output_shape(5)


def test_refusals_name_their_cause(torch, as_module, tmp_path):
    nn, x = torch.nn, torch.randn(2, 4, 6, 6)
    torch.save(nn.Linear(2, 2).state_dict(), tmp_path / "weights.pt")
    for source, inputs, message in [
        (nn.BatchNorm2d(4), [x], r"changes running_mean.*eval\(\)"),
        (nn.Dropout(), [x], r"random.*eval\(\)"),
        (as_module(lambda x: x[x > 0].sum()), [x], "aten.index.*depends on the data"),
        (as_module(lambda x: x if x.sum() > 0 else -x), [x], "torch.export failed"),
        (nn.ReLU(), None, "needs example_inputs"),
        (tmp_path / "weights.pt", None, r"torch\.export\.save"),
        (42, None, "of type int"),
    ]:
        with pytest.raises(TensorMorphError, match=message):
            importing.load(source, inputs, workdir=tmp_path)


def test_every_unsupported_op_is_named_at_once(torch, as_module):
    def forward(x):
        return torch.linalg.eigvals(x).abs() + torch.linalg.eigvals(x.T).abs() + torch.rand(3)

    with pytest.raises(TensorMorphError) as refusal:
        tensormorph.compile(torch.nn.Sequential(as_module(forward)), torch.eye(3))
    eigenvalues, random = str(refusal.value).splitlines()[1:-1]
    assert re.match(
        r"  aten.\w*linalg_eig\w*, 2 times, at 0 \(test_import_pytorch.py:\d+\)", eigenvalues
    )
    assert re.match(r"  aten.rand, once, .*: it is random", random)


def test_keyword_nested_and_plain_arguments(torch, as_module, tmp_path):
    def function(pair, power, *, extras, mask=None):
        return {"y": torch.where(mask, (pair[0] - pair[1]) ** power, extras["other"]), "n": power}

    a, b, other, mask = (
        torch.randn(3),
        torch.randn(3),
        torch.randn(3),
        torch.tensor([True, False, True]),
    )
    named, module = {"extras": {"other": other}, "mask": mask}, as_module(function)
    tensormorph.compile(
        module, ([a, b], 2), example_kwargs=named, output=tmp_path / "m.so", verify=True
    )
    compiled, expected = tensormorph.load(tmp_path / "m.so"), function([a, b], 2, **named)["y"]
    for results in (
        compiled([a, b], 2, **named),
        compiled(pair=(a, b), **named),
        compiled(a, b, other, mask),
    ):
        assert compare(expected.numpy(), results[0]).matches
        assert results[1] == 2
    assert '"extras.other"' in (tmp_path / "m.h").read_text()
    for args, kwargs, message in [
        (([a, b], 3), named, "power was compiled in as 2"),
        (([a], 2), named, "pair.1 is missing"),
        (([a, b],), {"pair": a}, "pair is given twice"),
        ((), {"masks": mask}, "no input masks"),
    ]:
        with pytest.raises(TensorMorphError, match=message):
            compiled(*args, **kwargs)


def test_layers_that_are_random_only_in_training(torch):
    nn, x = torch.nn, torch.randn(2, 3, 4, 4)
    kinds = [nn.Dropout, nn.Dropout2d, nn.AlphaDropout, nn.FeatureAlphaDropout, nn.RReLU]
    layers = [kind(inplace=inplace) for kind in kinds for inplace in (False, True)]
    module = nn.Sequential(nn.Conv2d(3, 4, 1), *layers).eval()
    got = tensormorph.compile(module, (x,))(x.numpy())
    np.testing.assert_allclose(got, module(x).detach().numpy(), atol=1e-5)
    with pytest.raises(tensormorph.TensorMorphError, match="it is random"):
        tensormorph.compile(nn.RReLU().train(), (x,))
