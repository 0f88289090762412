"""Runs checks on many random graphs and reports the failures."""

import re
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass, field

from support.cases import TEST_FOLDER
from support.compiled import KernelCheck
from support.every_target import TARGETS, TargetCheck
from support.motifs import precision, random_sample
from support.motifs.kernels import integer_sample, large_sample, odd_sample
from support.motifs.sequences import attention_sample, loop_sample, state_sample
from support.motifs.variable_samples import broadcasting_sample, variable_sample
from support.rewrites import ERASE_CLAMPS, EXPAND, FP_MODES, SINGLE_PASSES, RewriteCheck
from support.samples import Tally
from support.shrink import failure_report
from support.variable_calls import ContextCheck, DescriptorCheck

ROUNDINGS = ({"weights": "int4"}, {"weights": "int8"}, {"weights": "bf16"}, {"precision": "bf16"})


def rewrite_plan():
    """Each check, the source of its graphs, and its share of them."""
    erase = {"erase-fused-clamps": True}
    singles = [RewriteCheck(name, mode) for name in SINGLE_PASSES for mode in FP_MODES]
    return [
        (RewriteCheck(), random_sample, 0.3),
        (RewriteCheck(mode="strict"), random_sample, 0.15),
        (RewriteCheck(mode="finite"), random_sample, 0.1),
        (RewriteCheck(options=erase), random_sample, 0.06),
        (RewriteCheck(options={"ai-advisor": "memory"}), random_sample, 0.05),
        (RewriteCheck(prelude=ERASE_CLAMPS), random_sample, 0.08),
        (RewriteCheck(EXPAND, prelude=ERASE_CLAMPS), random_sample, 0.02),
        *((RewriteCheck(options=each), precision.roundable_sample, 0.005) for each in ROUNDINGS),
        (RewriteCheck(options={"precision": "bf16"}), precision.attention_sample, 0.002),
        *((check, random_sample, 0.24 / len(singles)) for check in singles),
    ]


def options_plan():
    """The ways to compile, on the host's own target."""
    return [
        (KernelCheck(advisor="memory"), odd_sample, 0.07),
        (KernelCheck(fp_mode="strict", threads=2), odd_sample, 0.07),
        (KernelCheck(threads=3, pass_options={"erase-fused-clamps": True}), odd_sample, 0.07),
        (KernelCheck(threads=3), large_sample, 0.03),
        (KernelCheck(target="scalar", threads=2), large_sample, 0.01),
    ]


def target_plan(target):
    return [
        (TargetCheck(target), odd_sample, 0.05),
        (TargetCheck(target, rewrite=False, fp_mode="strict"), odd_sample, 0.02),
        (TargetCheck(target), integer_sample, 0.03),
        (TargetCheck(target), large_sample, 0.01),
    ]


def context_sample(seed):
    """Any kind of graph with variable sizes or state."""
    kinds = (*[variable_sample] * 6, *[attention_sample] * 2, *[state_sample] * 2, loop_sample)
    return kinds[seed % len(kinds)](seed)


def descriptor_sample(seed):
    kinds = (*[variable_sample, broadcasting_sample] * 3, attention_sample)
    return kinds[seed % len(kinds)](seed)


def variable_options_plan():
    """The ways to compile for variable sizes, on the host's own target."""
    return [
        (ContextCheck("host", threads=3), context_sample, 0.08),
        (ContextCheck("host", optimizes=True, threads=3), context_sample, 0.04),
        (ContextCheck("host", fp_mode="strict", threads=2), context_sample, 0.05),
        (DescriptorCheck("host", threads=2), descriptor_sample, 0.04),
    ]


def variable_target_plan(target):
    return [
        (ContextCheck(target), context_sample, 0.065),
        (ContextCheck(target, optimizes=True), context_sample, 0.015),
        (ContextCheck(target, rewrite=False, fp_mode="strict"), context_sample, 0.02),
        (DescriptorCheck(target), descriptor_sample, 0.015),
    ]


def variable_plan():
    return [*variable_options_plan(), *(row for t in TARGETS for row in variable_target_plan(t))]


def rounding_plan():
    return [
        (TargetCheck(target, **each), precision.roundable_sample, 0.004)
        for target in TARGETS
        for each in ROUNDINGS
    ]


def kernel_plan():
    static = [*options_plan(), *(row for target in TARGETS for row in target_plan(target))]
    return [*static, *rounding_plan(), *variable_plan()]


def rule_names():
    """Every rule in the plugin's source."""
    sources = (TEST_FOLDER.parent / "plugin" / "rules").glob("*.c")
    pattern = re.compile(r'const Rule \w+ = \{\s*\.name = "([^"]+)"')
    return {name for path in sources for name in pattern.findall(path.read_text())}


@dataclass
class Outcome:
    graphs: int = 0
    failures: int = 0
    reports: list = field(default_factory=list)
    # The rules that were applied, or the kinds of kernel that were made.
    seen: Counter = field(default_factory=Counter)


def batches(plan, seeds, batch):
    """Deals the seeds out to the plan's checks. Taking turns, all of them get to run early."""
    dealt, start, reached = [], 0, 0.0
    total = sum(share for _, _, share in plan)
    for check, make_sample, share in plan:
        reached += share
        end = round(len(seeds) * reached / total)
        for first in range(start, end, batch):
            own = seeds[first : min(first + batch, end)]
            dealt.append(((first - start) / (end - start), (check, make_sample, own)))
        start = end
    return [each for _, each in sorted(dealt, key=lambda pair: pair[0])]


def run_batch(check, make_sample, seeds):
    """On a copy of the check, as in another process. Gives the outcome and the tally."""
    check, samples = deepcopy(check), list(map(make_sample, seeds))
    check.tally = Tally()
    problems = check(samples)
    outcome, tally = (
        Outcome(len(samples), len(problems), seen=Counter(check.seen)),
        deepcopy(check.tally),
    )
    outcome.reports += [failure_report(check, samples, problems)] if problems else []
    return outcome, tally


def run_plan(plan, seeds, batch, on_batch=lambda outcome: None, jobs=1):
    """`batch` graphs share one run of the tools, and `jobs` batches run at a time."""
    outcome, work = Outcome(), batches(plan, seeds, batch)
    with ExitStack() as stack:
        each = stack.enter_context(ProcessPoolExecutor(jobs)).map if jobs > 1 else map
        results = each(run_batch, *zip(*work, strict=True)) if work else []
        for (check, _, _), (part, tally) in zip(work, results, strict=True):
            outcome.graphs += part.graphs
            outcome.failures += part.failures
            outcome.reports += part.reports
            outcome.seen += part.seen
            check.tally.elements += tally.elements
            check.tally.undecided += tally.undecided
            on_batch(outcome)
    return outcome


def decided_share(plan):
    """The share of all result elements that were held to a finite bound."""
    tallies = [check.tally for check, _, _ in plan]
    return 1 - sum(t.undecided for t in tallies) / sum(t.elements for t in tallies)
