"""The long mode of the random-graph tests: .venv/bin/python test/fuzz.py rewrites --graphs 10000"""

import argparse
import os
import sys

from support.campaign import (
    decided_share,
    kernel_plan,
    rewrite_plan,
    rule_names,
    run_plan,
    variable_plan,
)

# The plan, its default number of graphs, and how many share one run of the tools.
TARGETS = {
    "rewrites": (rewrite_plan, 10_000, 500),
    "kernels": (kernel_plan, 1000, 25),
    "variable": (variable_plan, 1000, 25),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--graphs", type=int, help="default: 10,000 rewritten or 1,000 compiled")
    parser.add_argument("--seed", type=int, default=100_000, help="of the first graph")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="processes")
    options = parser.parse_args()
    make_plan, default_graphs, batch = TARGETS[options.target]
    seeds = range(options.seed, options.seed + (options.graphs or default_graphs))
    if not seeds or options.seed < 0:
        parser.error("--graphs and --seed may not be negative")

    def show(outcome):
        while outcome.reports:
            print(outcome.reports.pop(), end="\n\n", flush=True)
        if sys.stderr.isatty():
            print(f"{outcome.graphs} of {len(seeds)} graphs", end="\r", file=sys.stderr)

    plan = make_plan()
    outcome = run_plan(plan, seeds, batch, show, options.jobs)
    idle = sorted(rule_names() - set(outcome.seen)) if options.target == "rewrites" else []
    for name, count in [*outcome.seen.most_common(), *((name, 0) for name in idle)]:
        print(f"{count:8} {name}")
    print(f"{decided_share(plan):.1%} of result elements were held to a finite bound")
    print(f"{outcome.graphs - outcome.failures} passed, {outcome.failures} failed")
    return int(bool(outcome.failures or idle))


if __name__ == "__main__":
    sys.exit(main())
