"""`tensormorph tune`: its samples, its store of timings, and the profiles that it trains."""

import itertools
import json
import sys
from random import Random

import numpy as np
import pytest
from advisor_support import advice

from tensormorph import cli, graph
from tensormorph.graph.builder import Builder
from tensormorph.support.errors import TensorMorphError
from tensormorph.tune import backends, evaluation, networks, patterns, training
from tensormorph.tune.layers import Layer, layers_of
from tensormorph.tune.measurements import Measurement, Sample, Setup, Store
from tensormorph.tune.sampling import ROTATION, Sampler, rewrite_of

SETUP = Setup("a processor", "a back end", "a method", 1)

# A mock device on which every op takes a millisecond. It logs the modules that it is given.
COUNTING_RUNNER = """#!/bin/sh
echo "$1" >> "$0.log"
echo warming up
echo "$(grep -v tosa.const "$1" | grep -c '= tosa\\.')e-3"
"""


@pytest.fixture
def small_layers(monkeypatch):
    monkeypatch.setattr(networks, "TRAINING", [Layer("seen", "conv2d", 8, 8, 8, 16, (3, 3))])
    monkeypatch.setattr(networks, "HELD_OUT", [Layer("unseen", "conv2d", 6, 6, 4, 8, (3, 3))])


def measurement(key="0:0:0", before=2e-3, after=1e-3, **features):
    sample = Sample(key, "fanout", "pattern", "network", False, features or {"users": 2})
    return Measurement(sample, before, after)


def store_of(folder, *measurements, setup=SETUP):
    store = Store(folder)
    for each in measurements:
        store.add(setup, each)
    return store


def tune(*words):
    return cli.main(["tune", *map(str, words)])


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


# Samples


def test_patterns_are_valid_for_every_kind_of_layer():
    layers = [
        Layer("", "conv2d", 9, 8, 3, 4, (3, 5), stride=2, dilation=2, batch=2),
        Layer("", "conv2d", 8, 8, 4, 4, stride=2, element="i8"),
        Layer("", "depthwise_conv2d", 1, 7, 2, 4, (1, 3), element="f16"),
        Layer("", "matmul", 1, 5, 6, 7, element="bf16"),
        Layer("", "matmul", 1, 1, 6, 1, batch=3, element="i8"),
    ]
    texts = []
    for family in itertools.chain(*patterns.REWRITES.values()):
        for pattern in family.patterns:
            for layer in layers * 3:
                sketch = patterns.Sketch(f"f{len(texts)}", Random(len(texts)))
                texts.append(sketch.finish(*pattern(sketch, layer)))
    assert len(graph.load("".join(texts)).functions) == len(texts)


@pytest.mark.parametrize("family", patterns.FAMILIES)
@pytest.mark.usefixtures("small_layers")
def test_every_pattern_offers_its_rewrite(tmp_path, family):
    rewritten = Sampler(0).rewrite(ROTATION.index(family), 100, tmp_path)
    assert len(rewritten.samples) == 100
    drawn = {sample.pattern for sample in rewritten.samples.values()}
    assert drawn == {pattern.__name__ for pattern in patterns.FAMILIES[family].patterns}
    assert all(sample.features["bytes_removed"] > 0 for sample in rewritten.samples.values())


@pytest.mark.usefixtures("small_layers")
def test_every_change_of_precision_takes_its_turn(tmp_path):
    batches = [n for n in range(27) if ROTATION[n % len(ROTATION)] == "precision"]
    assert list(map(rewrite_of, batches)) == patterns.REWRITES["precision"]
    bits = [
        [
            (sample.features["new_input_bits"], sample.features["new_weight_bits"])
            for sample in Sampler(0).rewrite(batch, 6, tmp_path).samples.values()
        ]
        for batch in batches
    ]
    assert bits == [[pair] * 6 for pair in ((8, 8), (16, 16), (32, 8), (32, 4), (32, 16))]


def test_held_out_layers_are_never_trained_on():
    own = networks.HELD_OUT[4]
    sampler = Sampler(0, [own])
    assert len(sampler.held_out) > 50
    assert not set(sampler.held_out) & {*sampler.training, own}
    assert not {each.network for each in sampler.held_out} & {
        each.network for each in sampler.training
    }


def test_layers_are_read_from_a_model():
    f = Builder()
    x = f.conv2d(f.input((1, 9, 7, 3)), np.ones((4, 3, 1, 3)), stride=(2, 2))
    x = f.depthwise_conv2d(x, np.ones((1, 1, 4, 2)))
    text = f.finish(f.matmul(f.reshape(x, (1, 16, 8)), np.ones((1, 8, 5))))
    dynamic = text.replace("<1x9x7x3x", "<?x9x7x3x")
    assert layers_of(graph.load(dynamic), "") == [
        Layer("", "conv2d", 9, 7, 3, 4, (3, 1), stride=2),
        Layer("", "depthwise_conv2d", 4, 4, 4, 8),
        Layer("", "matmul", 1, 16, 8, 5),
    ]


def test_pairing_alternates_and_survives_drift_and_outliers():
    order = []

    def timer(side, seconds):
        def timed():
            order.append(side)
            slowdown = 1 + (len(order) - 1) // 2
            return seconds * slowdown * (50 if len(order) == 5 else 1)

        return timed

    before, after = backends.paired([timer("before", 3.0), timer("after", 2.0)], seconds=60)
    assert order[:4] == ["before", "after", "after", "before"]
    assert before / after == pytest.approx(1.5)


# The store


def test_store_keeps_rows_whose_features_differ(tmp_path):
    rows = [measurement("0:0:0", users=2, stride=None), measurement("0:0:1", batch=0.25)]
    store_of(tmp_path, *rows)
    assert Store(tmp_path).measurements == rows


@pytest.mark.parametrize("lost_bytes", [1, 2, 20])
def test_store_recovers_from_an_interrupted_write(tmp_path, lost_bytes):
    path = store_of(tmp_path, measurement("0:0:0"), measurement("0:0:1")).path
    path.write_bytes(path.read_bytes()[:-lost_bytes])
    store_of(tmp_path, measurement("0:0:2"))
    keys = [each.sample.key[-1] for each in Store(tmp_path).measurements]
    assert keys == (["0", "1", "2"] if lost_bytes == 1 else ["0", "2"])


def test_store_reads_a_file_saved_on_windows(tmp_path):
    path = store_of(tmp_path, measurement()).path
    path.write_text(path.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    assert Store(tmp_path).measurements == [measurement()]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', ":1: version 2 is newer than 1"),
        ('"version": 1', '"version": "1"', ":1: version is not a whole number"),
        ("tensormorph-measurements", "other", ":1: not a tensormorph-measurements file"),
        ('"hardware"', '"cpu"', ":1: the header has no 'hardware'"),
        ("0.002", "0", ":2: a time is not a positive number"),
        ("0.002", "NaN", ":2: a time is not a positive number"),
        (",2]", ',"2"]', ":2: a feature is neither"),
        (",2]", "]", ":2: 7 values for 8 columns"),
        (",2]", ",", ":2: not a line of JSON"),
    ],
)
def test_store_names_the_line_and_the_damage(tmp_path, old, new, cause):
    path = store_of(tmp_path, measurement()).path
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(TensorMorphError, match=f"measurements.jsonl{cause}"):
        Store(tmp_path)


def test_merging_adds_each_row_once(tmp_path):
    first = store_of(tmp_path / "a", measurement("1:0:0")).path
    second = store_of(tmp_path / "b", measurement("2:0:0"), measurement("1:0:0", before=3e-3)).path
    assert Store(tmp_path / "all").merge([first, second.parent, first], None) == 3
    assert Store(tmp_path / "all").merge([second], None) == 0
    second.write_text("")
    with pytest.raises(TensorMorphError, match="holds no measurements"):
        Store(tmp_path / "all").merge([second], None)


def test_merging_unlike_machines_needs_a_common_name(tmp_path):
    first = store_of(tmp_path / "a", measurement("1:0:0")).path
    cousin = Setup("another processor", SETUP.back_end, SETUP.method, 1)
    second = store_of(tmp_path / "b", measurement("2:0:0"), setup=cousin).path
    with pytest.raises(TensorMorphError, match=r"another processor.*--hardware"):
        Store(tmp_path / "all").merge([first, second], None)
    assert not (tmp_path / "all").exists()
    assert Store(tmp_path / "all").merge([first, second], "fleet") == 2

    warm = store_of(tmp_path / "c", measurement(), setup=Setup("fleet", "a back end", "warm", 1))
    with pytest.raises(TensorMorphError, match="has method 'warm'"):
        Store(tmp_path / "all").merge([warm.path], "fleet")


# Training


def test_training_finds_a_trade_off_also_where_the_batch_is_dynamic():
    lengths = np.random.default_rng(0).integers(1, 100, 80).tolist()
    rows = [
        measurement(before=1.5 if n < 30 else 0.5, after=1, anchor_flops=n, reduction_length=n)
        for n in lengths
    ]
    asked = [{"anchor_flops": flops, "reduction_length": n} for n in (5, 90) for flops in (n, None)]
    predicted = training.predict(training.train(rows), asked)
    assert predicted == pytest.approx([1.5, 1.5, 0.5, 0.5], rel=0.1)


def test_figures_compare_policies_with_the_best_decisions():
    work = {"reduction_length": None, "flops_added": 1, "bytes_removed": 0, "bytes_added": 0}
    rows = [
        measurement(before=4, after=2, flops_removed=3, **work),
        measurement(before=1, after=4, flops_removed=3, **work),
        measurement(before=3, after=2, flops_removed=0, **work),
    ]
    figures = evaluation.figures(rows, np.array([2.2, 0.25, 0.75]), flops_per_byte=1)
    assert figures["median_error"] == 0.1
    assert figures["time_over_best"] == {
        "advisor": 1.2,
        "always_apply": 1.6,
        "never_apply": 1.6,
        "formula": 1.8,
    }


# The command


@pytest.mark.usefixtures("small_layers")
def test_a_runner_gives_a_profile_and_an_interruption_loses_nothing(tmp_path, monkeypatch, capsys):
    runner, profile = script(tmp_path / "my device", COUNTING_RUNNER), tmp_path / "profile"
    words = ["-o", profile, "--runner", f"'{runner}'", "--seed", 1, "--samples", 10]
    add = Store.add

    def add_until_interrupted(store, *row):
        add(store, *row)
        if len(store.measurements) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(Store, "add", add_until_interrupted)
    assert tune(*words) == 130
    early = Store(profile).measurements
    assert tune("-o", profile, "--only", "train") == 2
    assert "no timings to train on for these rewrites yet: padding" in capsys.readouterr().err

    monkeypatch.setattr(Sampler, "is_held_out", staticmethod(lambda batch, _: batch >= 8))
    assert tune(*words) == 0
    measurements = Store(profile).measurements
    assert measurements[:3] == early
    assert len({each.sample.key for each in measurements}) == 10
    assert len((tmp_path / "my device.log").read_text().splitlines()) == 10 * 2 * 3

    manifest = json.loads((profile / "manifest.json").read_text())
    assert (manifest["training_samples"], manifest["held_out"]["samples"]) == (8, 2)
    assert (profile / "held-out.png").read_bytes().startswith(b"\x89PNG")
    (linear,) = (each for each in measurements if each.sample.family == "linear")
    assert linear.profit > 1
    assert advice(profile)["linear"][0] == pytest.approx(linear.profit, rel=0.01)

    assert tune("-o", profile, "--caches", "warm") == 2
    assert "has hardware" in capsys.readouterr().err


@pytest.mark.parametrize(
    "options", [("--caches", "cold"), ("--target", "scalar", "--caches", "warm")]
)
@pytest.mark.usefixtures("small_layers")
def test_our_kernels_are_compiled_and_timed_in_stages(tmp_path, options):
    words = ["-o", tmp_path, "--seed", 0, *options]
    assert tune(*words, "--only", "compile", "--samples", 2) == 0
    assert not Store(tmp_path).measurements
    assert tune(*words, "--only", "measure") == 0
    assert [each.sample.key for each in Store(tmp_path).measurements] == ["0:0:0", "0:0:1"]
    assert [path.name for path in tmp_path.iterdir()] == ["measurements.jsonl"]


@pytest.mark.parametrize(
    ("runner", "cause"),
    [
        ("echo 3 ms #", "must be a time in seconds, not '3 ms #"),
        (f"{sys.executable} -c 'exit(\"no device\")'", "no device"),
        ("./absent", "absent: No such file"),
        ("'unclosed", "No closing quotation"),
        ("", "needs a command"),
    ],
)
@pytest.mark.usefixtures("small_layers")
def test_a_broken_runner_is_named(tmp_path, capsys, monkeypatch, runner, cause):
    monkeypatch.setattr("tensormorph.tune.campaign._MOST_FAILURES_IN_A_ROW", 2)
    assert tune("-o", tmp_path, "--seed", 0, "--runner", runner) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.usefixtures("small_layers")
def test_the_users_models_are_sampled(tmp_path, capsys):
    model, f = tmp_path / "mine.mlir", Builder()
    model.write_text(f.finish(f.conv2d(f.input((1, 5, 5, 7)), np.ones((9, 1, 1, 7)))))
    runner = script(tmp_path / "device", COUNTING_RUNNER)
    words = [model, "-o", tmp_path / "profile", "--runner", runner, "--seed", 0, "--samples", 6]
    assert tune(*words) == 0
    samples = [each.sample for each in Store(tmp_path / "profile").measurements]
    assert {sample.network for sample in samples} == {"mine", "seen"}

    f = Builder()
    model.write_text(f.finish(f.unary("exp", f.input((4,)))))
    assert tune(*words) == 2
    assert "mine.mlir has no convolution or matmul" in capsys.readouterr().err


def test_the_budget_ends_a_run(tmp_path):
    assert tune("-o", tmp_path, "--only", "compile", "--budget", "0s") == 0
    assert not list(tmp_path.iterdir())
