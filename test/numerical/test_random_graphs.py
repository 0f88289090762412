"""Random graphs, through the rewrites and through the kernels. test/fuzz.py is the long mode."""

import pytest

from support.campaign import decided_share, kernel_plan, rewrite_plan, rule_names, run_plan
from support.motifs import random_sample

KERNEL_GRAPHS = 100


@pytest.mark.sanitized
def test_rewrites_keep_values_and_every_rule_fires():
    plan = rewrite_plan()
    outcome = run_plan(plan, range(2000), batch=500)
    assert not outcome.failures, "\n".join(outcome.reports)
    assert set(outcome.seen) == rule_names()
    assert decided_share(plan) > 0.95


@pytest.mark.parametrize(
    "number",
    [
        pytest.param(
            number,
            id=f"{source.__name__}-{check}",
            marks=[pytest.mark.sanitized] * (check.options.threads == 3),
        )
        for number, (check, source, _) in enumerate(kernel_plan())
    ],
)
def test_kernels_match_the_interpreter(number):
    plan = [kernel_plan()[number]]
    first, count = 1000 * number, round(KERNEL_GRAPHS * plan[0][2])
    outcome = run_plan(plan, range(first, first + count), batch=count)
    assert not outcome.failures, "\n".join(outcome.reports)
    assert outcome.seen
    assert decided_share(plan) > 0.8


def test_a_seed_always_gives_the_same_graph():
    first, second = random_sample(7), random_sample(7)
    assert first.text == second.text != random_sample(8).text
    assert [x.tobytes() for x in first.inputs] == [x.tobytes() for x in second.inputs]
