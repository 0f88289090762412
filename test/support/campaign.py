"""Runs checks on many random graphs and reports the failures."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice

from support.cases import TEST_FOLDER
from support.compiled import KernelCheck
from support.motifs import random_sample
from support.motifs.kernels import large_sample, odd_sample
from support.rewrites import ERASE_CLAMPS, EXPAND, FP_MODES, SINGLE_PASSES, RewriteCheck
from support.shrink import describe
from tensormorph.support import targets

FAILURES_SHRUNK = 2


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


def kernel_plan():
    narrower = "avx2" if targets.find("avx512").runs_here else "host"
    return [
        (KernelCheck(advisor="memory"), odd_sample, 0.14),
        (KernelCheck(target=narrower), odd_sample, 0.1),
        (KernelCheck(rewrite=False), odd_sample, 0.15),
        (KernelCheck(fp_mode="strict", threads=2), odd_sample, 0.15),
        (KernelCheck(threads=3, pass_options={"erase-fused-clamps": True}), odd_sample, 0.15),
        (KernelCheck(target="scalar"), odd_sample, 0.13),
        (KernelCheck(), large_sample, 0.1),
        (KernelCheck(threads=3), large_sample, 0.06),
        (KernelCheck(target="scalar", threads=2), large_sample, 0.02),
    ]


def rule_names():
    """Every rule in the plugin's source."""
    sources = (TEST_FOLDER.parent / "plugin" / "rules").glob("*.c")
    pattern = re.compile(r'const Rule \w+ = \{\s*\.name = "([^"]+)"')
    return {name for path in sources for name in pattern.findall(path.read_text())}


def failure_report(check, samples, problems=None):
    """Nothing if `check` accepts all samples. Otherwise the first failures, shrunk."""
    problems = check(samples) if problems is None else problems
    if not problems:
        return ""
    failed = islice((sample for sample in samples if sample.name in problems), FAILURES_SHRUNK)
    reports = [describe(check, sample, problems[sample.name]) for sample in failed]
    summary = f"// {len(problems)} of {len(samples)} graphs failed: {' '.join(problems)}"
    return "\n\n".join([summary, *reports])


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
