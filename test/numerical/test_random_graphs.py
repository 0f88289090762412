"""Random graphs through the rewrites. test/fuzz.py is the long mode."""

import pytest

from support.builds import is_sanitized
from support.campaign import decided_share, rewrite_plan, rule_names, run_plan
from support.motifs import precision, random_sample
from support.random_graph import RandomGraph, Style
from support.rewrites import RewriteCheck


@pytest.mark.sanitized
def test_rewrites_keep_values_and_every_rule_fires():
    plan = rewrite_plan()
    outcome = run_plan(plan, range(1000, 2000) if is_sanitized() else range(1000), batch=500)
    assert not outcome.failures, "\n".join(outcome.reports)
    assert set(outcome.seen) == rule_names()
    assert decided_share(plan) > 0.95


@pytest.mark.sanitized
def test_a_shorter_sum_of_bytes_is_right_for_every_pair():
    graphs = [RandomGraph(f"graph{seed}", seed, Style(dynamic=0)) for seed in range(30)]
    for g in graphs:
        precision.quantized_sum(g, None, 256)
    check = RewriteCheck("tensormorph-fold-quantization", "strict")
    assert check([g.sample() for g in graphs]) == {}
    assert check.seen["byte-sum"] == 30


def test_a_seed_always_gives_the_same_graph():
    first, second = random_sample(7), random_sample(7)
    assert first.text == second.text != random_sample(8).text
    assert [x.tobytes() for x in first.inputs] == [x.tobytes() for x in second.inputs]
