"""test/run_tests.py takes no skip for a pass."""

import subprocess
import sys
from pathlib import Path

import run_tests

SKIPS = """
import pytest
def test_passes(): pass
def test_skips(): pytest.skip()
@pytest.mark.xfail
def test_is_expected_to_fail(): raise ValueError
"""


def test_a_pytest_skip_fails_the_run(tmp_path):
    (tmp_path / "test_some.py").write_text(SKIPS)
    (tmp_path / "test_all.py").write_text("import pytest\npytest.importorskip('absent_package')")
    command = [sys.executable, run_tests.__file__, "--no-setup", "-n0", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "1 passed, 3 failed")
    assert "test_skips" in done.stdout.partition("no test may be skipped")[2]


def test_an_unsupported_lit_test_is_a_failure(tmp_path):
    (tmp_path / "lit.cfg.py").write_text(
        "import lit.formats\nconfig.name = 'skips'\nconfig.suffixes = ['.test']\n"
        "config.test_format = lit.formats.ShTest()"
    )
    (tmp_path / "runs.test").write_text("RUN: true")
    (tmp_path / "needs.test").write_text("REQUIRES: absent\nRUN: true")
    lit, report = Path(sys.executable).with_name("lit"), tmp_path / "report.xml"
    status = subprocess.call([lit, tmp_path, "--xunit-xml-output", report])
    assert run_tests.outcomes(report, status) == (1, 1)
