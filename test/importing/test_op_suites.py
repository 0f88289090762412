"""A seeded sample of each framework's op tests. test/op_suites.py runs them whole."""

import pytest

from support import op_tables, suites
from support.cases import TEST_FOLDER

SEED = 0


@pytest.mark.parametrize(
    ("kind", "count", "least_share", "options"),
    [("pytorch", 14, 0.9, {"samples": 2}), ("onnx", 30, 0.9, {}), ("tflite", 20, 0.95, {})],
)
def test_a_sample_is_right_or_refused_by_name(kind, count, least_share, options):
    suite = suites.suite(kind)
    results = {
        name: suite.check(name, **options) for name in suites.sample(suite.names(), count, SEED)
    }
    assert {n: r for n, r in results.items() if r.status in (suites.WRONG, suites.BROKEN)} == {}
    counted = [r.status for r in results.values() if r.status != suites.LEFT_OUT]
    assert len(counted) > count / 2
    assert counted.count(suites.RIGHT) >= least_share * len(counted)


def test_the_documented_ops_are_those_of_the_tables():
    page = (TEST_FOLDER.parent / "docs" / "ops.md").read_text()
    assert page == op_tables.page(), "run test/op_suites.py --write-docs"
