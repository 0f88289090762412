"""Profiles are found by name or path, loaded once, and refused with the file and the cause."""

import os
import shutil

import pytest
from advisor_support import NO_CLONES, advice, manifest, probe, program, refusal, write_profile

pytestmark = pytest.mark.sanitized

SMALL_FOREST_SCORE = 2.117  # exp(0.5 + 0.25)


def score(profile, **options):
    return advice(profile, **options)["fanout"][0]


def test_each_family_has_its_own_forest():
    verdicts = advice(NO_CLONES, 1.2)
    assert verdicts.pop("fanout") == (0.5, "vetoed")
    assert set(verdicts.values()) == {(2, "applied")}


def test_a_score_at_the_threshold_is_applied(tmp_path):
    profile = shutil.copytree(NO_CLONES, tmp_path / "even")
    half = profile / "half.json"
    half.write_text(half.read_text().replace("-0.69314718", "0"))
    assert advice(profile, 1)["fanout"] == (1, "applied")
    assert advice(profile, 1.0001)["fanout"] == (1, "vetoed")


@pytest.mark.parametrize("spelling", ["mine", "./mine", "mine/", "mine/manifest.json"])
def test_found_from_the_working_directory(tmp_path, spelling):
    write_profile(tmp_path / "mine")
    assert score(spelling, cwd=tmp_path) == SMALL_FOREST_SCORE


def test_search_path_is_read_in_order(tmp_path):
    write_profile(tmp_path / "no-clones")
    assert (
        score("no-clones", search=f":/absent:{tmp_path}:{NO_CLONES.parent}") == SMALL_FOREST_SCORE
    )
    assert score("no-clones", search=f"{NO_CLONES.parent}/:{tmp_path}") == 0.5
    assert score("no-clones", search=NO_CLONES) == 0.5


@pytest.mark.parametrize("folder", [".", "bin"])
def test_found_beside_the_executable_even_through_a_link(tmp_path, folder):
    prefix = tmp_path / "a prefix"
    write_profile(prefix / "share/tensormorph/profiles/local")
    (prefix / folder).mkdir(exist_ok=True)
    link = tmp_path / "link"
    link.symlink_to(shutil.copy(program("advisor-probe"), prefix / folder))
    assert score("local", executable=link) == SMALL_FOREST_SCORE

    shutil.copytree(NO_CLONES, tmp_path / "override/local")
    assert score("local", executable=link, search=tmp_path / "override") == 0.5


def test_unknown_name_lists_the_known_ones(tmp_path):
    write_profile(tmp_path / "dsp")
    write_profile(tmp_path / "npu")
    (tmp_path / "notes").mkdir()
    message = refusal("gpu", search=tmp_path)
    assert "unknown profile 'gpu'" in message
    assert "none, dsp, npu" in message
    assert "notes" not in message


def test_threads_share_one_copy_by_name_or_path(tmp_path):
    profile = write_profile(tmp_path / "mine")
    assert probe("share", "mine", f"{profile}/.", search=tmp_path).stdout == b"1\n"
    assert probe("share", "mine", NO_CLONES, search=tmp_path).stdout == b"2\n"


def test_a_broken_profile_harms_no_other(tmp_path):
    write_profile(tmp_path / "good")
    (write_profile(tmp_path / "broken") / "manifest.json").write_text("{")
    assert score("good", search=tmp_path) == SMALL_FOREST_SCORE
    assert "broken/manifest.json" in refusal("broken", search=tmp_path)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": "other"}, "not a profile"),
        ({"version": "1"}, '"version" is not a positive integer'),
        ({"version": 2}, "profile version 2 is newer than 1"),
        ({"feature_set": None}, '"feature_set" is not a positive integer'),
        ({"feature_set": 9}, "trained on feature set 9, not 1"),
        ({"forests": {"linear": "forest.json"}}, "no file for the padding rewrites"),
        (manifest("../forest.json"), "not a file in the profile's own folder"),
    ],
)
def test_refuses_a_mismatched_manifest(tmp_path, changes, cause):
    message = refusal(write_profile(tmp_path, **changes))
    assert message.startswith(f"{tmp_path}/manifest.json: ")
    assert cause in message


def replace_with_pipe(path):
    path.unlink()
    os.mkfifo(path)


@pytest.mark.parametrize("name", ["manifest.json", "forest.json"])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (os.unlink, "No such file"),
        (lambda path: os.truncate(path, 0), "truncated"),
        (lambda path: os.truncate(path, 100), "truncated"),
        (lambda path: os.truncate(path, 16 * 2**20 + 1), "the limit is 16 MiB"),
        (lambda path: path.write_text("[" * 100_000), "maximum parsing depth"),
        (replace_with_pipe, "not a regular file"),
    ],
)
def test_refuses_a_damaged_file(tmp_path, name, damage, cause):
    damage(write_profile(tmp_path) / name)
    message = refusal(tmp_path)
    assert message.startswith(f"{tmp_path / name}: ")
    assert cause in message


def test_refuses_a_missing_folder(tmp_path):
    assert f"{tmp_path}/absent: No such file" in refusal(tmp_path / "absent")
