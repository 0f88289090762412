"""The C evaluator gives XGBoost's own predictions, and refuses what it cannot evaluate."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import xgboost
from advisor_support import (
    FAMILIES,
    advice,
    manifest,
    probe,
    refusal,
    small_forest,
    write_profile,
)

from tensormorph.support import toolchain

ROOT = Path(__file__).resolve().parents[2]
TREE = "gradient_booster.model.trees.0"


@pytest.fixture(scope="module")
def names():
    return probe("features").stdout.decode().split()


def predictions(profile, vectors):
    done = probe("predict", profile, stdin=vectors.astype(np.float32).tobytes())
    assert done.returncode == 0, done.stderr
    return np.frombuffer(done.stdout, np.float32).reshape(len(vectors), len(FAMILIES))


def random_vectors(rng, count, width):
    vectors = np.exp(rng.uniform(-3, 22, (count, width))).astype(np.float32)
    vectors[:, ::2] = rng.integers(0, 9, vectors[:, ::2].shape)
    vectors[rng.random(vectors.shape) < 0.2] = np.nan
    return vectors


def assert_equals_xgboost(profile, family, names):
    """On random vectors, half of whose values lie on a threshold or one float32 step from it."""
    path = profile / json.loads((profile / "manifest.json").read_text())["forests"][family]
    learner = json.loads(path.read_text())["learner"]
    columns = [names.index(name) for name in learner["feature_names"]]
    thresholds = {}
    for tree in learner["gradient_booster"]["model"]["trees"]:
        nodes = zip(
            tree["left_children"], tree["split_indices"], tree["split_conditions"], strict=True
        )
        for left, column, threshold in nodes:
            if left != -1:
                thresholds.setdefault(columns[column], []).append(threshold)
    rng = np.random.default_rng(1)
    vectors = random_vectors(rng, 5000, len(names))
    for column, values in thresholds.items():
        near = rng.choice(np.array(values, np.float32), len(vectors))
        near = np.nextafter(near, near * rng.choice(np.float32([0, 1, 2]), len(near)))
        vectors[:, column] = np.where(rng.random(len(near)) < 0.5, near, vectors[:, column])
    matrix = xgboost.DMatrix(vectors[:, columns], feature_names=learner["feature_names"])
    expected = xgboost.Booster({"nthread": 1}, model_file=path).predict(matrix)
    np.testing.assert_array_equal(
        predictions(profile, vectors)[:, FAMILIES.index(family)], expected
    )
    return expected


def train(folder, columns, parameters, targets=1, **matrix_options):
    rng = np.random.default_rng(0)
    vectors = random_vectors(rng, 600, len(columns))
    labels = np.sin(np.nan_to_num(vectors[:, :targets], nan=4)) + rng.normal(0, 0.3, (600, targets))
    matrix = xgboost.DMatrix(vectors, labels**2, feature_names=columns, **matrix_options)
    booster = xgboost.train({"nthread": 1, **parameters}, matrix, 25)
    booster.save_model(write_profile(folder) / "forest.json")
    return folder


@pytest.mark.parametrize(
    "parameters",
    [
        {"max_depth": 6},
        {"tree_method": "exact", "gamma": 1.5},  # Pruning leaves dead nodes in the arrays.
        {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 20},
        {"num_parallel_tree": 3, "subsample": 0.5, "max_depth": 3},
    ],
    ids=str,
)
def test_equals_xgboost_with_shuffled_columns(tmp_path, names, parameters):
    columns = [str(name) for name in np.random.default_rng(2).permutation(names)[:20]]
    expected = assert_equals_xgboost(train(tmp_path, columns, parameters), "linear", names)
    assert len(np.unique(expected)) > 100


def changed(path, value):
    """The small forest with one value replaced, or with None, dropped."""
    forest = small_forest()
    *parents, last = [int(key) if key.isdigit() else key for key in path.split(".")]
    place = forest["learner"]
    for key in parents:
        place = place[key]
    if value is None:
        del place[last]
    else:
        place[last] = value
    return forest


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("learner_model_param.base_score", "5E-1"),
        (f"{TREE}.default_left", [True, False, False, False, False]),
        (f"{TREE}.split_type", None),
    ],
)
def test_reads_the_spellings_of_older_xgboost(tmp_path, names, path, value):
    vectors = np.zeros((4, len(names)))
    vectors[:, names.index("users")] = [np.nan, 2, 2, 3]
    vectors[:, names.index("stride")] = [1, 1, 2, np.nan]
    profile = write_profile(tmp_path, changed(path, value))
    assert list(predictions(profile, vectors)[:, 0]) == [0.75, -0.5, 1.5, 1.5]


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("gradient_booster", None, "not an XGBoost JSON model"),
        ("gradient_booster.model", None, "trees is missing"),
        ("gradient_booster.model.weight_drop", [1.0], "dropout weights"),
        ("learner_model_param.num_class", "3", "several targets"),
        ("learner_model_param.base_score", "[1,2]", "base_score"),
        ("learner_model_param.base_score", "1e39", "base_score"),
        ("learner_model_param.base_score", None, "base_score"),
        ("feature_names", [], "no feature_names"),
        ("feature_names.1", 7, "feature_names[1] is not a string"),
        ("feature_names.1", "colour", "unknown feature 'colour'"),
        ("feature_names.1", "stride", "'stride' is named twice"),
        (f"{TREE}.tree_param.size_leaf_vector", "2", "several targets"),
        (f"{TREE}.left_children", None, "tree 0: left_children is missing"),
        (f"{TREE}.right_children.4", None, "right_children has 4 entries for 5 nodes"),
        (f"{TREE}.left_children.2", 5, "child index of node 2 is out of range"),
        (f"{TREE}.right_children.2", -1, "child index of node 2 is out of range"),
        (f"{TREE}.left_children.2", 2**32 + 3, "child index of node 2 is out of range"),
        (f"{TREE}.left_children.2", "3", "child index of node 2 is out of range"),
        (f"{TREE}.left_children.2", 0, "cycle"),
        (f"{TREE}.right_children.2", 2, "cycle"),
        (f"{TREE}.split_indices.0", 2, "feature index of node 0 is out of range"),
        (f"{TREE}.split_conditions.1", 1e39, "node 1 is not a finite float32"),
        (f"{TREE}.split_conditions.1", "1", "node 1 is not a finite float32"),
        (f"{TREE}.default_left.0", 2, "neither 0 nor 1"),
        (f"{TREE}.split_type.2", 1, "node 2 is a categorical split"),
    ],
)
@pytest.mark.sanitized
def test_refuses_a_damaged_forest(tmp_path, path, value, cause):
    message = refusal(write_profile(tmp_path, changed(path, value)))
    assert message.startswith(f"{tmp_path}/forest.json: ")
    assert cause in message


@pytest.mark.parametrize(
    ("parameters", "options", "cause"),
    [
        ({"objective": "count:poisson"}, {}, "objective is 'count:poisson'"),
        ({"booster": "gblinear"}, {}, "gradient_booster is 'gblinear'"),
        ({"booster": "dart", "rate_drop": 0.3}, {}, "'dart'"),
        ({}, {"targets": 2}, "several targets"),
        ({}, {"feature_types": ["c", "q"], "enable_categorical": True}, "categorical"),
    ],
)
def test_refuses_other_kinds_of_xgboost_model(tmp_path, parameters, options, cause):
    assert cause in refusal(train(tmp_path, ["stride", "users"], parameters, **options))


@pytest.mark.parametrize("leaf", [3e38, -3e38])
def test_thresholds_hold_whatever_a_forest_predicts(tmp_path, leaf):
    profile = write_profile(tmp_path, changed(f"{TREE}.split_conditions.1", leaf))
    assert advice(profile, 0)["fanout"][1] == "applied"
    assert advice(profile, 1e6)["fanout"][1] == "vetoed"


def test_fuzzed_loader(tmp_path):
    sources = [Path(__file__).with_name("fuzz_profile.c"), *ROOT.glob("features/*.c")]
    sources += ROOT.glob("advisor/*.c")
    flags = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all", "-D_GNU_SOURCE"]
    fuzzer = tmp_path / "fuzzer"
    toolchain.run(
        [toolchain.tool("clang"), "-g", *flags, f"-I{ROOT}", *sources, "-ljansson", "-o", fuzzer]
    )
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/seed").write_text(json.dumps(manifest("manifest.json") | small_forest()))
    runs = os.environ.get("TENSORMORPH_FUZZ_RUNS", "4000")
    command = [fuzzer, f"-runs={runs}", "-seed=1", "-timeout=20", "-print_funcs=0", "corpus"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-4000:]
    assert len(list((tmp_path / "corpus").iterdir())) > 10, "the fuzzer reached too few paths"
