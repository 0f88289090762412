"""The compile cache gives what a build would, and never fails one."""

import errno
import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import tensormorph
from support.programs import onnx_product, product, saved
from tensormorph import building, cli, importing
from tensormorph.building import cache

PROFILE = Path(__file__).parents[1] / "stored" / "0.1.0" / "profile"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("TENSORMORPH_CACHE_MB")


def entries():
    return sorted(Path("cache").glob("tensormorph/compiled/*"))


def is_cached(factor=1, output="model.so", **options):
    built = building.build(product(factor), Path(output), building.Options(cache=True, **options))
    assert tensormorph.load(output)(np.ones((1, 2, 16), "f4")).min() == 16 * factor
    return built.is_cached


def test_the_command_gives_the_same_files_from_the_cache(capsys):
    results, command = [], ["compile", str(saved(Path("model.mlir"), product()))]
    for flags in ([], [], ["--no-cache"]):
        assert cli.main([*command, *flags]) == 0
        results.append([Path(name).read_bytes() for name in ("model.so", "model.h")])
        results[-1].append(os.access("model.so", os.X_OK))
    assert results[0] == results[1] == results[2]
    assert capsys.readouterr().out.count("from the cache") == 1


def test_the_key_has_the_model_the_options_and_the_compiler(monkeypatch):
    profile = shutil.copytree(PROFILE, "profile")
    changes = [{}, {"factor": 2}, {"threads": 2}, {"output": "other.so"}, {"advisor": profile}]
    assert [is_cached(**each) for each in changes * 2] == [False] * 5 + [True] * 5
    with Path(profile, "linear.json").open("a") as forest:
        forest.write("\n")
    assert not is_cached(advisor=profile)
    monkeypatch.setattr(cache, "_package_digest", lambda: "a later release")
    assert not is_cached()


def test_python_sees_a_change_that_keeps_the_files_size_and_time():
    for factor in (1, 2, 1):
        os.utime(model := saved(Path("model.mlir"), product(factor)), (0, 0))
        assert tensormorph.compile(model)(np.ones((1, 2, 16), "f4")).min() == 16 * factor


def test_a_known_file_is_not_imported_unless_its_weights_or_sizes_differ(monkeypatch):
    imports, convert = [], importing.convert
    monkeypatch.setattr(importing, "convert", lambda *given: imports.append(1) or convert(*given))
    first, second = Path("first"), Path("second")
    for folder in (first, second):
        folder.mkdir()
        onnx_product(folder / "model.onnx", 1)

    def compiled(folder, **request):
        function = tensormorph.compile(folder / "model.onnx", **request)
        return function(np.ones((1, 32), "f4")).max(), len(imports)

    assert [compiled(first), compiled(first), compiled(second)] == [(32, 1)] * 3
    onnx_product(second / "model.onnx", 2)
    assert [compiled(second), compiled(second), compiled(first)] == [(64, 2), (64, 2), (32, 3)]
    assert compiled(first, batch=1) == (32, 4)
    assert compiled(first, output="model.data") == (32, 5)
    with pytest.raises(tensormorph.TensorMorphError, match=r"model\.data"):
        compiled(first, output=first / "model.data")
    assert len(imports) == 5
    (first / "model.data").unlink()
    with pytest.raises(tensormorph.TensorMorphError, match="which is missing"):
        compiled(first)


def test_it_can_be_turned_off(monkeypatch):
    tensormorph.compile(saved(Path("model.mlir"), product()), cache=False)
    monkeypatch.setenv("TENSORMORPH_CACHE_MB", "0")
    assert not is_cached()
    assert not Path("cache").exists()
    monkeypatch.setenv("TENSORMORPH_CACHE_MB", "4GB")
    with pytest.raises(tensormorph.TensorMorphError, match="must be a whole number, not '4GB'"):
        is_cached()


def test_the_entry_that_was_used_longest_ago_goes(monkeypatch):
    assert not is_cached(1)
    room = 2.5 * entries()[0].stat().st_size
    monkeypatch.setattr(cache, "_limit", lambda: room)
    assert [is_cached(factor) for factor in (2, 1, 3, 1, 2)] == [False, True, False, True, False]
    assert len(entries()) == 2


def test_a_damaged_entry_is_replaced():
    assert not is_cached()
    [entry] = entries()
    whole = entry.read_bytes()
    middle = len(whole) // 2
    for damaged in (whole[:middle], whole[:middle] + b"flipped!" + whole[middle + 8 :]):
        entry.write_bytes(damaged)
        assert [is_cached(), is_cached()] == [False, True]


def test_a_full_disk_or_a_bad_folder_fails_no_build(monkeypatch):
    def fill(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(zipfile.ZipFile, "write", fill)
    assert not is_cached()
    assert entries() == []
    monkeypatch.setenv("XDG_CACHE_HOME", str(saved(Path("file"), "").absolute()))
    assert not is_cached()


def test_builds_at_once_share_an_entry():
    outputs = [Path(f"{number}/model.so") for number in range(4)]
    for output in outputs:
        output.parent.mkdir()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(is_cached, [1] * 4, outputs))[-1]
    assert len(entries()) == 1
