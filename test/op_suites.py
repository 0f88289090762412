#!/usr/bin/env python3
"""Runs the frameworks' op tests through the importers. Fails if any result is wrong."""

import argparse
import os
import re
import sys
from collections import Counter
from pathlib import Path

from support import op_tables, suites


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="*", help=f"{', '.join(suites.SUITES)} (default: all)")
    parser.add_argument("--only", default=".*", metavar="REGEX", help="the cases to run")
    parser.add_argument("--samples", type=int, help="for each PyTorch op and type (default: all)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--write-docs", action="store_true", help="only write docs/ops.md")
    arguments = parser.parse_args()
    if arguments.write_docs:
        (Path(__file__).resolve().parents[1] / "docs" / "ops.md").write_text(op_tables.page())
        return 0
    faults = 0
    for kind in arguments.suite or suites.SUITES:
        names = [n for n in suites.suite(kind).names() if re.fullmatch(arguments.only, n)]
        options = (
            {"samples": arguments.samples, "seed": arguments.seed} if kind == "pytorch" else {}
        )
        counts = Counter()
        for name, result in suites.run(kind, names, arguments.jobs, **options):
            counts[result.status] += 1
            print(f"{result.status}: {name}: {result.detail}".rstrip(": "), flush=True)
        counted = counts.total() - counts[suites.LEFT_OUT]
        tally = ", ".join(f"{count} {status}" for status, count in counts.most_common())
        print(f"{kind}: {tally}; {counts[suites.RIGHT] / max(counted, 1):.1%} of {counted} right")
        faults += counts[suites.WRONG] + counts[suites.BROKEN]
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
