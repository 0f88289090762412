"""Random graphs through the kernels of every target. test/fuzz.py is the long mode."""

import re
from dataclasses import replace
from statistics import fmean

import pytest
from kernel_layers import sample

from support.builds import is_sanitized
from support.campaign import context_sample, descriptor_sample, options_plan, run_plan, target_plan
from support.every_target import TARGETS, TargetCheck, assert_right_on
from support.motifs.kernels import integer_sample
from support.processors import PORTABLE, SSE2_ONLY
from support.shrink import failure_report
from support.variable_calls import ContextCheck, DescriptorCheck
from tensormorph.support import targets, toolchain

# Of the whole of `kernel_plan`, of which each test takes its rows' share.
GRAPHS = 240


def assert_plan_holds(plan, first_seed):
    count = round(GRAPHS * sum(share for _, _, share in plan))
    if is_sanitized():  # Other graphs, so that the second run is no repetition.
        first_seed, count = first_seed + 50, count // 2
    outcome = run_plan(plan, range(first_seed, first_seed + count), batch=count)
    assert not outcome.failures, "\n".join(outcome.reports)
    assert outcome.seen
    assert fmean(check.tally.decided_share for check, _, _ in plan) > 0.8


@pytest.mark.sanitized
@pytest.mark.parametrize("target", TARGETS)
def test_kernels_match_the_interpreter_on(target):
    assert_plan_holds(target_plan(target), 100 * TARGETS.index(target))


@pytest.mark.parametrize(
    "row",
    [
        pytest.param(
            row,
            id=f"{source.__name__}-{check}",
            marks=[pytest.mark.sanitized] * (check.options.threads == 3),
        )
        for row, (check, source, _) in enumerate(options_plan())
    ],
)
def test_kernels_match_the_interpreter_with(row):
    assert_plan_holds([options_plan()[row]], 20_000 + 1000 * row)


def assert_all_right(check, samples):
    report = failure_report(check, list(samples))
    assert not report, report
    assert check.tally.decided_share > 0.5


@pytest.mark.parametrize("target", TARGETS)
def test_variable_sizes_and_state_on(target):
    first = 3 * TARGETS.index(target)
    assert_all_right(ContextCheck(target), map(context_sample, range(first, first + 3)))


@pytest.mark.sanitized
def test_variable_sizes_and_state_with_threads():
    first = 200 if is_sanitized() else 100
    assert_all_right(ContextCheck("host", threads=3), map(context_sample, range(first, first + 11)))


def test_variable_sizes_through_the_bare_plugin():
    assert_all_right(DescriptorCheck("host"), map(descriptor_sample, range(7)))


def test_no_target_of_the_plugin_is_left_out():
    with pytest.raises(toolchain.ToolError) as refusal:
        toolchain.run_pipeline("", ["tensormorph-to-llvm{target=unknown}"])
    offered = re.findall(r"\w+", re.search(r"choose (.*)", refusal.value.stderr)[1])
    assert sorted(set(offered) - {"host", "or"}) == TARGETS


def test_the_oldest_processor_refuses_newer_instructions(monkeypatch):
    unchecked = replace(targets.find("avx2"), cpu_features=())
    monkeypatch.setitem(targets.TARGETS, "avx2", unchecked)
    problems = TargetCheck("avx2", SSE2_ONLY)([sample("weights_as_argument")])
    assert "Illegal instruction" in problems["weights_as_argument"]


def test_portable_intrinsics_work_also_where_the_host_needs_none():
    assert_right_on("avx512vnni", [sample("integer_zero_points"), integer_sample(1)], PORTABLE)
