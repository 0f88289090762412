"""FileCheck sees the form of what the rewrites make. This runs the same inputs for their values."""

import re

import pytest

from support.cases import TEST_FOLDER, prefix_of, samples_of
from support.rewrites import FP_MODES, SINGLE_PASSES, RewriteCheck


@pytest.fixture(scope="module")
def texts():
    return {
        f"{path.parent.name}_{prefix_of(path)}{number}": part
        for path in sorted((TEST_FOLDER / "lit").rglob("*.mlir"))
        for number, part in enumerate(re.split(r"(?m)^// -----$", path.read_text()))
        if "expected-error" not in part
    }


@pytest.fixture(scope="module")
def samples(texts):
    return samples_of(texts)


def test_nearly_every_function_has_values(texts, samples):
    functions = re.findall(r"(?m)^ *func\.func", "\n".join(texts.values()))
    assert len(samples) > 0.95 * len(functions)


@pytest.mark.parametrize(
    ("name", "mode"),
    [*(("tosa-opt", mode) for mode in FP_MODES), *((name, "finite") for name in SINGLE_PASSES)],
)
def test_values_are_kept(samples, name, mode):
    check = RewriteCheck(name, mode)
    assert check(samples) == {}
    assert check.seen
    assert check.tally.decided_share > 0.98
