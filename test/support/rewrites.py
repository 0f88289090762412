"""Compares functions before and after the rewrite passes, many to one run of mlir-opt."""

import json
import os
import re
from bisect import bisect
from collections import Counter
from functools import lru_cache
from pathlib import Path

from support.interpreter import Interpreter, InvalidGraphError
from support.samples import (
    GENERIC,
    Tally,
    difference,
    functions_of,
    generic_text,
    isolating_errors,
    joined,
)
from support.slack import Freedom
from tensormorph.support.files import scratch_folder
from tensormorph.support.toolchain import ToolError, pass_with_options, run_pipeline

SINGLE_PASSES = tuple(
    f"tensormorph-{name}"
    for name in (
        "fold-constants",
        "fold-algebraic",
        "fold-quantization",
        "fuse-linear",
        "fuse-padding",
        "fuse-transpose",
        "fuse-fanout",
        "fuse-activations",
        "fuse-attention",
        "sink-concat",
    )
)
FP_MODES = ("strict", "relaxed", "finite")
EXPAND = "tensormorph-expand-activations"
# Leaves anchors whose attributes are the only trace of a clamp.
ERASE_CLAMPS = ("tensormorph-fuse-activations{erase-fused-clamps=true}",)
VALIDATE = (
    "tosa-attach-target{level=none specification_version=1.1.draft profiles=pro_int,pro_fp "
    "extensions=int16,int4,bf16,doubleround,fp8e4m3,fp8e5m2,controlflow,variable}",
    "tosa-validate",
)
FUNCTION_NAME = re.compile(r'"func.func".*sym_name = "([^"]+)"')


def nonconforming(generic):
    """The first complaint of tosa-validate about each function, by its name."""
    try:
        run_pipeline(generic, VALIDATE, Path(os.devnull), plugin=False, flags=GENERIC)
    except ToolError as error:
        lines = enumerate(generic.splitlines(), 1)
        starts = [(n, name[1]) for n, line in lines if (name := FUNCTION_NAME.search(line))]
        complaints = re.findall(r"^<stdin>:(\d+):\d+: error: (.*)", error.stderr, re.MULTILINE)
        if not complaints:
            raise
        return {
            starts[bisect(starts, (int(n) + 1,)) - 1][1]: text for n, text in reversed(complaints)
        }
    return {}


@lru_cache(maxsize=2)
def prepared(text, prelude):
    """The input of a pass: its text, its functions, and those that tosa-validate rejects."""
    source = generic_text(text, prelude)
    return source, functions_of(source), nonconforming(source)


def outline(function):
    """All that a function computes, in a form that compares."""
    return [
        (op.name, op.attributes, [v.name for v in op.operands], [v.type for v in op.results])
        for op in function.walk()
    ]


class RewriteCheck:
    """Called on samples, gives the problems by name. Counts the rules that it saw applied.

    `prelude` lists passes whose output is the input of the pass under test.
    """

    def __init__(self, name="tosa-opt", mode="relaxed", options=None, prelude=()):
        self.name = name
        self.options = {"fp-mode": mode, **(options or {})}
        self.freedom = Freedom(mode)
        self.prelude = prelude
        self.seen = Counter()
        self.tally = Tally()

    def __str__(self):
        return ",".join([*self.prelude, *self.passes()])

    def __call__(self, samples):
        return isolating_errors(self.compare, samples)

    def passes(self, report=None):
        return [pass_with_options(self.name, {**self.options, "report": report})]

    def compare(self, samples):
        source, before, excused = prepared(joined(samples), self.prelude)
        with scratch_folder() as folder:
            once = generic_text(source, self.passes(folder / "report.json"))
            decisions = json.loads((folder / "report.json").read_text())["decisions"]
        self.seen.update(d["rule"] for d in decisions if d["verdict"] == "applied")
        after = functions_of(once)
        twice = generic_text(once, self.passes())
        again = after if twice == once else functions_of(twice)
        rejected = nonconforming(once)
        problems = {}
        for sample in samples:
            name = sample.name
            if problem := self.change_of_values(before[name], after[name], sample.inputs):
                problems[name] = problem
            elif again is not after and outline(again[name]) != outline(after[name]):
                problems[name] = "unstable: a second run changes the function again"
            elif name in rejected and name not in excused:
                problems[name] = f"tosa-validate now rejects it: {rejected[name]}"
        return problems

    def change_of_values(self, before, after, inputs):
        if (before.inputs, before.outputs) != (after.inputs, after.outputs):
            return "the signature changed"
        expected = Interpreter(self.freedom, fused=True).call(before, inputs)
        for fused in self.back_ends(before, after):
            try:
                actual = [result.values for result in Interpreter(fused=fused).call(after, inputs)]
            except InvalidGraphError as error:
                return f"invalid when run: {error}"
            if problem := difference(expected, actual, self.freedom, self.tally):
                return problem
        return None

    def back_ends(self, before, after):
        """Whether the output must be right when fused activations are read, ignored, or both."""

        def is_annotated(function):
            return any("tensormorph.fused_activation" in op.attributes for op in function.walk())

        if self.name == EXPAND or not is_annotated(after):
            return [False]
        if self.options.get("erase-fused-clamps") or is_annotated(before):
            return [True]
        return [False, True]
