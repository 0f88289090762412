"""`assert` stops the sanitized and debug builds, and is absent from the others."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from support.builds import build_folder, cmake_setting, is_sanitized
from tensormorph.support import toolchain

pytestmark = pytest.mark.sanitized


@pytest.fixture
def wanted():
    return is_sanitized() or cmake_setting("CMAKE_BUILD_TYPE") == "Debug"


@pytest.fixture
def commands():
    """How each C file of the product is compiled, up to the names of its output and itself."""
    entries = json.loads((build_folder() / "compile_commands.json").read_text())
    return {
        Path(entry["file"]): entry["command"].partition(" -o ")[0]
        for entry in entries
        if entry["file"].endswith(".c") and " -o test/" not in entry["command"]
    }


def test_a_false_assertion_under_the_flags_of_each_file(commands, wanted, tmp_path):
    assert any("kernels" in path.parts for path in commands)
    (tmp_path / "false.c").write_text("#include <assert.h>\nint main(void) { assert(1 > 2); }\n")
    for command in set(commands.values()):
        subprocess.run(f"{command} false.c -o false", shell=True, cwd=tmp_path, check=True)
        done = subprocess.run("./false", cwd=tmp_path, capture_output=True, text=True, check=False)
        assert (done.returncode != 0, "1 > 2" in done.stderr) == (wanted, wanted), command


def test_the_plugin_holds_the_assertions_of_its_source(commands, wanted):
    written = any(re.search(r"(?m)^\s+assert\(", path.read_text()) for path in commands)
    imports = toolchain.run(["nm", "--dynamic", toolchain.plugin_path()]).stdout
    assert ("__assert_fail" in imports) == (wanted and written)
