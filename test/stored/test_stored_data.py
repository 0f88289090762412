"""What a release saved opens in every later one.

Each folder here holds what was once written for its .mlir files. Never write these files again:
a format that gets a new version gets a sample in a new folder.
"""

import importlib
import itertools
import json
import platform
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import tensormorph
from support import programs
from tensormorph import building, cli, running, stock
from tensormorph.bench import results
from tensormorph.building import report
from tensormorph.running import signature
from tensormorph.tune import measurements

HERE = Path(__file__).parent
FIRST = HERE / "0.1.0"
_HEADER = re.compile(rb'"format":\s*"(tensormorph-\w+)",\s*"version":\s*(\d+)')


def samples(name):
    return pytest.mark.parametrize(
        "path", sorted(HERE.glob(f"*/{name}")), ids=lambda path: str(path.relative_to(HERE))
    )


def formats_in(folder):
    files = [path for path in folder.rglob("*") if path.suffix in (".json", ".jsonl", ".so")]
    return {found for path in files for found in _HEADER.findall(path.read_bytes())}


def keys_in(data, prefix=""):
    if isinstance(data, list):
        return {key for item in data for key in keys_in(item, prefix)}
    items = data.items() if isinstance(data, dict) else ()
    return {
        each for key, item in items for each in (prefix + key, *keys_in(item, f"{prefix}{key}."))
    }


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    """The same files as this tree writes them, but for the profile, which is slow to train."""
    folder = tmp_path_factory.mktemp("today")
    measurements.Store(folder).merge([FIRST / "profile"], None)
    options = building.Options(
        pass_options={"report": folder / "report.json"},
        kernel_report=folder / "kernels.json",
    )
    building.compile_library(FIRST / "model.mlir", folder / "model.so", options)
    (folder / "benchmark.json").write_text(results.read(FIRST / "benchmark.json").to_json())
    return folder


def test_each_version_of_each_format_has_a_sample(today):
    profile = importlib.import_module("tensormorph.tune.profile")
    written = formats_in(today) | {(profile.FORMAT.encode(), b"%d" % profile.VERSION)}
    assert len(written) == 6
    versions = {(name, b"%d" % n) for name, last in written for n in range(1, int(last) + 1)}
    assert versions <= formats_in(HERE)


@pytest.mark.parametrize("name", ["report.json", "kernels.json", "benchmark.json"])
def test_a_format_loses_no_key_within_a_version(today, name):
    new = json.loads((today / name).read_text())
    stored = [json.loads(path.read_text()) for path in HERE.glob(f"*/{name}")]
    assert keys_in([old for old in stored if old["version"] == new["version"]]) <= keys_in(new)


@samples("profile")
def test_a_profile_gives_the_scores_that_it_gave(path):
    options = building.Options(advisor=str(path))
    found = report.optimize(path.with_name("model.mlir"), options)[1]
    saved = json.loads(path.with_name("report.json").read_text())["decisions"]
    assert {each.rule: each.score for each in found} == pytest.approx(
        {each["rule"]: each["score"] for each in saved}
    )


@samples("profile")
def test_measurements_can_be_continued(path, tmp_path):
    store = measurements.Store(shutil.copytree(path, tmp_path / "profile"))
    trained_on = [each for each in store.measurements if not each.sample.held_out]
    assert len(trained_on) == json.loads((path / "manifest.json").read_text())["training_samples"]
    store.add(store.setup, trained_on[0])
    assert measurements.Store(tmp_path / "profile").measurements == store.measurements


@samples("report.json")
def test_a_report_is_read(path):
    decisions = report.read(path)
    assert [each.rule for each in decisions] == ["fuse-pad", "linear-after", "fuse-clamp"]
    assert all(each.change and each.prediction and each.features for each in decisions)


@samples("benchmark.json")
def test_benchmark_results_are_shown(path, capsys):
    assert cli.main(["bench", "--results", str(path)]) == 0
    assert results.read(path).machine.processor in capsys.readouterr().out
    assert results.read(path).networks[0].speedup("stock") > 0


@samples("model.so")
def test_a_librarys_signatures_are_read(path):
    table = re.search(rb'\{"format": "tensormorph-signatures"[^\0]*', path.read_bytes())
    signatures, _ = signature.from_json(table[0])
    assert {each.name: len(each.inputs) for each in signatures} == {"main": 1, "abs": 2}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the stored libraries are for x86-64")
@samples("model.so")
def test_a_library_runs(path):
    x = np.random.default_rng(0).integers(-2, 3, (1, 4, 4, 2)).astype(np.float32)
    expected = stock.load(path.with_name("model.mlir"), reference=True)(x)
    np.testing.assert_array_equal(tensormorph.load(path)(x), expected)
    total, floats = running.load(path, "abs")(np.int32([-1, 2, -3]), np.int8([1, -1, 0]))
    assert (total.tolist(), floats.tolist()) == ([2, 1, 3], [1, -1, 0])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the stored libraries are for x86-64")
@samples("tally.so")
def test_a_library_with_variable_sizes_and_state_runs(path):
    functions, x = running.load_all(path), np.ones((3, 2), "f4")
    np.testing.assert_array_equal(functions["add"](x, x), 2 * x)
    assert functions["peek"](np.int32([[1]])) == 8
    functions["add"].reset()
    assert functions["peek"](np.int32([[1]])) == 2


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the stored program is for x86-64")
@pytest.mark.parametrize("target", ["host", "portable"])
def test_a_released_program_runs_with_todays_library_and_header(target, tmp_path):
    x = (np.arange(32, dtype="f4") % 5 - 2).reshape(1, 4, 4, 2)
    expected = [*stock.load(FIRST / "model.mlir", reference=True)(x).flat, 2, 1, 1, -1, 3, 0]
    tensormorph.compile(FIRST / "model.mlir", target=target, output=tmp_path / "model.so")
    source = shutil.copyfile(FIRST / "program.c.in", tmp_path / "program.c")
    rebuilt = programs.program(source, f"-L{tmp_path}", "-l:model.so")
    for program, folder in itertools.product([FIRST / "program", rebuilt], [FIRST, tmp_path]):
        printed = programs.run(program, env={"LD_LIBRARY_PATH": str(folder)}).stdout
        assert list(map(float, printed.split())) == expected
