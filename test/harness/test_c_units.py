"""Runs each program that a CMakeLists.txt under test/ declares with add_unit_test."""

import json
import subprocess

import pytest

from support.builds import build_folder


def commands_by_name():
    listing = subprocess.check_output(["ctest", "--show-only=json-v1"], cwd=build_folder())
    return {test["name"]: test.get("command") for test in json.loads(listing)["tests"]}


COMMANDS = commands_by_name()


@pytest.mark.sanitized
@pytest.mark.parametrize("name", COMMANDS)
def test_c_unit(name, tmp_path):
    assert COMMANDS[name], f"{name} has not been built"
    done = subprocess.run(COMMANDS[name], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
