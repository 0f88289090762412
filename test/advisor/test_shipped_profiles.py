"""The shipped profiles: what they were trained on, and what the plugin decides with them."""

import json
import shutil
from collections import Counter
from pathlib import Path
from random import Random

import pytest
import xgboost
from advisor_support import FAMILIES, probe, write_profile
from test_forest import assert_equals_xgboost

from tensormorph import building, cli
from tensormorph.building import report
from tensormorph.support import toolchain
from tensormorph.tune import patterns, training, whole_graphs
from tensormorph.tune.layers import Layer

SHIPPED = Path(__file__).resolve().parents[2] / "advisor/profiles"
DEFAULT_MIN_PROFIT = building.Options().min_profit
each_profile = pytest.mark.parametrize("name", ["memory", "compute"])


def manifest_in(folder):
    return json.loads((folder / "manifest.json").read_text())


@pytest.fixture(scope="module")
def every_pattern():
    layer = Layer("", "conv2d", 8, 8, 8, 16, (3, 3))
    texts = []
    for family in (*patterns.FAMILIES.values(), patterns.REWRITES["precision"][0]):
        for pattern in family.patterns:
            sketch = patterns.Sketch(pattern.__name__, Random(0))
            texts.append(sketch.finish(*pattern(sketch, layer)))
    return "".join(texts)


def scored(source, advisor, min_profit=DEFAULT_MIN_PROFIT):
    _, decisions = report.optimize(source, building.Options(advisor=advisor, min_profit=min_profit))
    return [each for each in decisions if each.score]


def family_of(decision):
    names = {each.pass_name: name for name, own in patterns.REWRITES.items() for each in own}
    return names[decision.pass_name]


@each_profile
def test_evaluator_equals_xgboost(name):
    names = probe("features").stdout.decode().split()
    for family in FAMILIES:
        assert_equals_xgboost(SHIPPED / name, family, names)


@each_profile
def test_training_again_gives_the_stated_figures(tmp_path, name):
    shutil.copy(SHIPPED / name / "measurements.jsonl", tmp_path)
    assert cli.main(["tune", "-o", str(tmp_path), "--only", "train"]) == 0
    again, stated = manifest_in(tmp_path), manifest_in(SHIPPED / name)
    assert again["training_samples"] == stated["training_samples"]
    # Another XGBoost may grow other trees.
    for figures in (again["held_out"], stated["held_out"]):
        assert figures["median_error"] == pytest.approx(
            stated["held_out"]["median_error"], abs=0.01
        )
        assert figures["median_error"] <= 0.10
        assert figures["time_over_best"]["advisor"] <= 1.03


@each_profile
def test_the_plugin_scores_as_training_does(every_pattern, name):
    decisions = scored(every_pattern, name, 0)
    for family in FAMILIES:
        mine = [each for each in decisions if family_of(each) == family]
        forest = xgboost.Booster(model_file=SHIPPED / name / f"{family}.json")
        expected = training.predict(forest, [each.features for each in mine])
        assert [each.score for each in mine] == pytest.approx(expected)


@each_profile
@pytest.mark.parametrize(("min_profit", "verdict"), [(0, "applied"), (1e9, "vetoed")])
def test_extreme_thresholds(every_pattern, name, min_profit, verdict):
    decisions = scored(every_pattern, name, min_profit)
    assert {each.verdict for each in decisions} == {verdict}
    assert {family_of(each) for each in decisions} == set(FAMILIES)


@each_profile
@pytest.mark.parametrize("batch", ["1", "?"])
def test_a_preactivation_network_is_folded_but_not_cloned(name, batch):
    network = whole_graphs.preactivation_resnet()
    for size in (32, 16, 8):
        network = network.replace(f"<1x{size}x{size}x", f"<{batch}x{size}x{size}x")
    decisions = scored(network, name)
    verdicts = Counter((family_of(each), each.verdict) for each in decisions)
    assert verdicts["fanout", "vetoed"] == 3
    assert verdicts["linear", "applied"] == 3
    assert not verdicts["fanout", "applied"] + verdicts["linear", "vetoed"]


@pytest.mark.parametrize(("name", "verdict"), [("memory", "applied"), ("compute", "vetoed")])
def test_the_profiles_differ_on_a_cheap_clone(name, verdict):
    graph = whole_graphs.built_in_graphs()["two-heads"]
    decisions = scored(graph, name)
    assert {each.verdict for each in decisions if family_of(each) == "fanout"} == {verdict}


def test_the_plugin_reports_a_broken_profile_only_when_asked_for_it(tmp_path, monkeypatch):
    (write_profile(tmp_path / "broken") / "forest.json").write_text("{")
    monkeypatch.setenv("TENSORMORPH_PROFILE_PATH", str(tmp_path))
    graph = whole_graphs.two_heads(4, 3, 8)
    assert scored(graph, "memory", 1)
    with pytest.raises(toolchain.ToolError, match=r"broken/forest\.json: truncated"):
        scored(graph, "broken", 1)
    with pytest.raises(toolchain.ToolError, match="none, broken, compute, memory"):
        scored(graph, "absent", 1)
