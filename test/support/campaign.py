"""Runs checks on many random graphs and reports the failures."""

import re
from collections import Counter
from dataclasses import dataclass, field

from support.cases import TEST_FOLDER
from support.compiled import KernelCheck
from support.every_target import TARGETS, TargetCheck
from support.motifs import random_sample
from support.motifs.kernels import integer_sample, large_sample, odd_sample
from support.rewrites import ERASE_CLAMPS, EXPAND, FP_MODES, SINGLE_PASSES, RewriteCheck
from support.shrink import failure_report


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


def kernel_plan():
    return [*options_plan(), *(row for target in TARGETS for row in target_plan(target))]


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


def run_plan(plan, seeds, batch, on_batch=lambda outcome: None):
    """Deals the seeds out to the plan's checks, `batch` graphs to one run of the tools."""
    outcome, start, reached = Outcome(), 0, 0.0
    total = sum(share for _, _, share in plan)
    for check, make_sample, share in plan:
        reached += share
        end = round(len(seeds) * reached / total)
        for first in range(start, end, batch):
            samples = [make_sample(seed) for seed in seeds[first : min(first + batch, end)]]
            problems = check(samples)
            outcome.seen += check.seen
            outcome.graphs += len(samples)
            outcome.failures += len(problems)
            if problems:
                outcome.reports.append(failure_report(check, samples, problems))
            check.seen.clear()
            on_batch(outcome)
        start = end
    return outcome


def decided_share(plan):
    """The share of all result elements that were held to a finite bound."""
    tallies = [check.tally for check, _, _ in plan]
    return 1 - sum(t.undecided for t in tallies) / sum(t.elements for t in tallies)
