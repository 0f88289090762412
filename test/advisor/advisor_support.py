"""Profiles written by the tests, and the probe that loads them."""

import json
import os
import subprocess
from pathlib import Path

from tensormorph.support import toolchain

FAMILIES = ["linear", "padding", "transpose", "activation", "fanout", "concat", "precision"]
NO_CLONES = Path(__file__).parent / "profiles" / "no-clones"


def program(name):
    return toolchain.plugin_path().parent / "bin" / name


def probe(*words, stdin=b"", search="", cwd=None, executable=None):
    return subprocess.run(
        [executable or program("advisor-probe"), *map(str, words)],
        input=stdin,
        capture_output=True,
        env={**os.environ, "TENSORMORPH_PROFILE_PATH": str(search)},
        cwd=cwd,
        timeout=60,
        check=False,
    )


def refusal(profile, **options):
    done = probe("judge", profile, 1, **options)
    assert done.returncode == 2, done
    return done.stderr.decode()


def advice(profile, threshold=1, **options):
    """Each family's score and verdict when every feature is missing."""
    done = probe("judge", profile, threshold, **options)
    assert done.returncode == 0, done.stderr
    rows = [line.split() for line in done.stdout.decode().splitlines()]
    return {family: (float(score), verdict) for family, score, verdict in rows}


def small_forest():
    """users < 2 (or missing): 0.25; else stride < 2: -1; else 1. The base score adds 0.5."""
    tree = {
        "left_children": [1, -1, 3, -1, -1],
        "right_children": [2, -1, 4, -1, -1],
        "split_indices": [1, 0, 0, 0, 0],
        "split_conditions": [2.0, 0.25, 2.0, -1.0, 1.0],
        "default_left": [1, 0, 0, 0, 0],
        "split_type": [0, 0, 0, 0, 0],
        "tree_param": {"size_leaf_vector": "1"},
    }
    return {
        "learner": {
            "feature_names": ["stride", "users"],
            "objective": {"name": "reg:squarederror"},
            "learner_model_param": {"base_score": "[5E-1]", "num_target": "1", "num_class": "0"},
            "gradient_booster": {"name": "gbtree", "model": {"trees": [tree]}},
        }
    }


def manifest(forest_file="forest.json"):
    forests = dict.fromkeys(FAMILIES, forest_file)
    return {"format": "tensormorph-profile", "version": 1, "feature_set": 1, "forests": forests}


def write_profile(folder, forest=None, **changes):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "manifest.json").write_text(json.dumps(manifest() | changes))
    (folder / "forest.json").write_text(json.dumps(forest or small_forest()))
    return folder
