"""Cuts a failing function down to the few ops that fail."""

from dataclasses import replace
from itertools import islice

import numpy as np

from support.interpreter import Interpreter
from support.samples import Sample, generic_text
from tensormorph.graph import Block, Module, Op, Value, parse_generic, print_generic
from tensormorph.support import toolchain

FAILURES_SHRUNK = 2


def extract(function, known, name, outputs, cuts):
    """The function that computes `outputs`, with each value in `cuts` turned into an argument."""
    needed = set(outputs)
    ops = []
    for op in reversed(function.body.ops):
        if needed.difference(cuts).intersection(op.results):
            ops.insert(0, op)
            needed.update(op.operands)
    arguments = [value for value in (*function.body.arguments, *cuts) if value in needed]
    module = Module()
    module.resources = {
        key: blob
        for key, blob in function.op.module.resources.items()
        if any(op.is_constant and f"<{key}>" in op.constant_text for op in ops)
    }
    signature = " -> ".join(
        f"({', '.join(str(v.type) for v in side)})" for side in (arguments, outputs)
    )
    body = Block(arguments=arguments, ops=[*ops, Op(module, "func.return", list(outputs))])
    attributes = {"sym_name": f'"{name}"', "function_type": signature}
    module.op = replace(function.op, module=module, attributes=attributes, regions=[[body]])
    return Sample(name, print_generic(module), [known[value].values for value in arguments]), len(
        ops
    )


def smaller_samples(sample):
    """Each returns fewer or earlier values, or takes an op's result as an input. Smallest first."""
    function = parse_generic(generic_text(sample.text)).function(sample.name)
    interpreter = Interpreter(fused=True)
    interpreter.call(function, sample.inputs)
    *ops, terminator = function.body.ops
    outputs = terminator.operands
    computed: list[Value] = [
        op.results[0] for op in ops if len(op.results) == 1 and not op.is_constant
    ]
    choices = [([value], []) for value in computed]
    choices += [(outputs[:i] + outputs[i + 1 :], []) for i in range(len(outputs))]
    choices += [(outputs, [value]) for value in computed]
    candidates = [
        extract(function, interpreter.known, f"shrunk{number}", kept, cuts)
        for number, (kept, cuts) in enumerate(choices)
    ]
    return [
        smaller for smaller, size in sorted(candidates, key=lambda c: c[1]) if 0 < size < len(ops)
    ]


def first_failure(check, samples, batch_size=16):
    """The first sample that `check` rejects and the reason, or None."""
    remaining = iter(samples)
    while batch := list(islice(remaining, batch_size)):
        problems = check(batch)
        for sample in batch:
            if sample.name in problems:
                return sample, problems[sample.name]
    return None


def shrink(check, sample, problem):
    """The smallest part of `sample` that `check` still rejects, and why it does."""
    while failure := first_failure(check, smaller_samples(sample)):
        sample, problem = failure
    return sample, problem


def describe(check, sample, problem):
    """A report of the shrunk failure, with a function that can be pasted into a test."""
    smallest, problem = shrink(check, sample, problem)
    text = toolchain.run_pipeline(smallest.text, plugin=False).stdout.strip()
    with np.printoptions(threshold=24, linewidth=200):
        inputs = [
            f"// %arg{i} = {x.ravel()}, {np.count_nonzero(~np.isfinite(x))} not finite"
            for i, x in enumerate(smallest.inputs)
        ]
    return "\n".join([f"// {sample.name} under {check}", f"// {problem}", *inputs, text])


def failure_report(check, samples, problems=None):
    """Nothing if `check` accepts all samples. Otherwise the first failures, shrunk."""
    problems = check(samples) if problems is None else problems
    if not problems:
        return ""
    failed = islice((sample for sample in samples if sample.name in problems), FAILURES_SHRUNK)
    reports = [describe(check, sample, problems[sample.name]) for sample in failed]
    summary = f"// {len(problems)} of {len(samples)} graphs failed: {' '.join(problems)}"
    return "\n\n".join([summary, *reports])
