"""torch.compile with our back end gives what eager PyTorch does, whoever runs each part."""

import warnings

import pytest

from tensormorph import TensorMorphError


@pytest.fixture(autouse=True)
def inference(torch):
    torch.compiler.reset()
    with torch.no_grad():
        yield


@pytest.fixture
def runs(monkeypatch):
    """The input arrays of each call of our kernels."""
    from tensormorph.running import CompiledFunction

    seen, run = [], CompiledFunction.run
    monkeypatch.setattr(CompiledFunction, "run", lambda f, xs: seen.append(xs) or run(f, xs))
    return seen


@pytest.fixture
def builds(monkeypatch):
    from tensormorph import building

    seen, build = [], building.build
    monkeypatch.setattr(building, "build", lambda *given: seen.append(given) or build(*given))
    return seen


@pytest.fixture
def check(torch):
    """Gives a function that compares a call with eager's, and whose `warned` has the warnings."""
    from torch.utils._pytree import tree_leaves, tree_map_only

    from tensormorph.dynamo import FallbackWarning

    def compiled(model, **options):
        ours = torch.compile(model, backend="tensormorph", **options)

        def call(*inputs):
            copies = tree_map_only(torch.Tensor, torch.clone, inputs)
            expected = model(*copies)
            with warnings.catch_warnings(record=True, action="always") as caught:
                actual = ours(*inputs)
            call.warned += [str(w.message) for w in caught if w.category is FallbackWarning]
            wanted, got = tree_leaves((expected, copies)), tree_leaves((actual, inputs))
            torch.testing.assert_close(got, wanted, rtol=1e-4, atol=1e-4)
            return actual

        call.warned = []
        return call

    return compiled


def conv_block(torch):
    nn = torch.nn
    block = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(inplace=True))
    block[1].running_mean.normal_()
    return block.eval()


def test_tensors_are_not_copied_in_either_layout(torch, check, runs):
    call, x = check(conv_block(torch)), torch.randn(2, 3, 9, 9)
    for given in (x, x.to(memory_format=torch.channels_last)):
        assert call(given).is_contiguous() == given.is_contiguous()
        assert [each.ctypes.data for each in runs[-1]] == [given.data_ptr()]
    call(torch.randn(2, 3, 9, 18)[..., ::2])
    assert (len(runs), call.warned) == (3, [])


def test_a_transformer_at_changing_lengths(torch, check, runs, builds):
    from transformers import BertConfig, BertModel

    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 2}
    call = check(BertModel(BertConfig(vocab_size=50, num_hidden_layers=1, **sizes)).eval())
    for length in (5, 9, 33, 2):
        call(torch.randint(50, (2, length)), (torch.arange(length) < torch.tensor([[99], [2]])) * 1)
    assert (len(runs), len(builds), call.warned) == (4, 2, [])


def test_the_fast_paths_of_pytorchs_own_transformer_layers(torch, check, runs):
    nn, common = torch.nn, {"batch_first": True}
    plain = nn.TransformerEncoderLayer(8, 2, 12, **common)
    other = nn.TransformerEncoderLayer(8, 4, 12, activation="gelu", norm_first=True, **common)
    for parameter in nn.ModuleList([plain, other]).eval().parameters():
        parameter.normal_(0, 0.5)

    def function(x, padding):
        later = torch.ones(5, 5, dtype=torch.bool).triu(1)
        layers = plain(x), plain(x, later), other(x, src_key_padding_mask=padding)
        each_head = other.self_attn(x, x, x, padding, attn_mask=later, average_attn_weights=False)
        return layers, each_head, plain.self_attn(x, x, x)

    call = check(function)
    call(torch.randn(2, 5, 8), torch.arange(5) >= torch.tensor([[5], [3]]))
    assert (len(runs), call.warned) == (1, [])


def test_what_we_cannot_take_stays_in_pytorch_with_one_warning(torch, check, runs):
    @torch.library.custom_op("test::shift", mutates_args=())
    def shift(x: torch.Tensor) -> torch.Tensor:
        return x.roll(1)

    shift.register_fake(torch.empty_like)

    def function(x):
        x = shift(x @ x.T).sigmoid()
        torch._dynamo.graph_break()
        return shift(x)

    for call in (check(function), check(lambda x: shift(x.exp()) * 2)):
        for _ in range(2):
            call(torch.randn(4, 6))
        [warning] = call.warned
        assert "shift" in warning
    assert len(runs) == 8


def test_an_op_that_needs_fixed_sizes_stays_behind_alone(torch, check, runs):
    call = check(lambda x: torch.linalg.inv(x + 1).tanh(), dynamic=True)
    for size in (3, 4):
        call(3 * torch.eye(size))
    [warning] = call.warned
    assert "linalg_inv" in warning
    assert len(runs) == 4


def test_writes_and_views_of_inputs_keep_their_meaning(torch, check, runs):
    def function(x, y):
        x.add_(y.exp())
        return x[1], (x * y).tanh()

    x = torch.randn(3, 4)
    row, _ = check(function)(x, torch.randn(3, 4))
    assert row.data_ptr() == x[1].data_ptr()
    assert runs


def test_a_module_that_updates_its_buffer(torch):
    class Total(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("total", torch.zeros(3))

        def forward(self, x):
            self.total += x * 2
            return self.total * x

    ours = torch.compile(model := Total(), backend="tensormorph")
    with warnings.catch_warnings(action="ignore"):
        assert [ours(torch.ones(3))[0].item() for _ in range(3)] == [2, 4, 6]
    assert model.total.tolist() == [6] * 3


def test_changed_weights_are_seen(torch, check, runs, builds):
    call, x = check(model := torch.nn.Linear(4, 4)), torch.randn(2, 4)
    changes = [
        lambda: None,
        lambda: model.load_state_dict(torch.nn.Linear(4, 4).state_dict()),
        lambda: model.weight.data.mul_(2),
        lambda: model.weight.add_(1),
        lambda: setattr(model, "weight", torch.nn.Parameter(torch.randn(4, 4))),
    ]
    for change in changes:
        change()
        call(x)
    assert (len(runs), len(builds), call.warned) == (5, 3, [])


def test_two_modules_of_one_class_keep_their_own_weights(torch, check, runs):
    calls, x = [check(torch.nn.Linear(4, 4)) for _ in range(2)], torch.randn(2, 4)
    for call in calls * 2:
        call(x)
    assert len(runs) == 4


def test_numbers_and_sizes_that_depend_on_the_data(torch, check, runs):
    call = check(lambda x, scale, count: ((x * scale)[x > 0].sum() + x[:count].exp(), x.shape[0]))
    for size, scale, count in ((5, 0.5, 2), (7, 1.5, 3), (8, 2.5, 4)):
        call(torch.randn(size), scale, count)
    assert runs


def test_other_types(torch, check, runs):
    call = check(lambda x, n, b: (x.float().sum(-1).bfloat16(), n * 2**40, ~b))
    with torch.inference_mode():
        call(torch.ones(2, 3, dtype=torch.bfloat16), torch.arange(3), torch.tensor([True, False]))
    assert (len(runs), call.warned) == (1, [])


def test_gradients_stay_in_pytorch(torch, check, runs):
    call = check(model := torch.nn.Linear(4, 2))
    with torch.enable_grad():
        call(torch.ones(3, 4)).sum().backward()
    assert model.bias.grad.tolist() == [3, 3]
    assert not runs
    assert "torch.no_grad()" in call.warned[0]


def test_a_bad_index_is_pytorchs_error(torch):
    ours = torch.compile(torch.nn.Embedding(5, 4), backend="tensormorph")
    with pytest.raises(IndexError):
        ours(torch.tensor([1, 5]))


@pytest.mark.parametrize(
    ("options", "message"), [({"speed": 1}, "no option speed"), ({"fp_mode": "fast"}, "fp-mode")]
)
def test_a_bad_option_is_an_error(torch, options, message):
    ours = torch.compile(torch.nn.Linear(4, 4), backend="tensormorph", options=options)
    with pytest.raises((TensorMorphError, torch._dynamo.exc.BackendCompilerFailed), match=message):
        ours(torch.ones(4))


def test_the_cache_knows_the_graph_and_its_weights(torch, check, builds, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.delenv("TENSORMORPH_CACHE_MB")
    counts = []
    for seed, slope in ((0, 0.1), (0, 0.1), (1, 0.1), (0, 0.2)):
        torch.compiler.reset()
        torch.manual_seed(seed)
        check(torch.nn.Sequential(torch.nn.Linear(4, 9), torch.nn.LeakyReLU(slope)))(torch.ones(4))
        counts.append(len(builds))
    assert counts == [1, 1, 2, 3]
