"""Cuts a failing function down to the few ops that fail."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np

from support.interpreter import Interpreter
from support.samples import Sample, generic_text
from tensormorph.graph import Block, Module, Op, Value, parse_generic, print_generic
from tensormorph.graph.sizes import ATTRIBUTE
from tensormorph.support import toolchain

FAILURES_SHRUNK = 2


def is_write(op):
    return op.name == "tosa.variable_write"


def symbols_used(function, ops):
    """The module's variables and functions that `ops` refer to."""
    inner = [each for op in ops for each in (op, *op.walk())]
    references = {op.attribute(key, "").lstrip("@") for op in inner for key in ("name", "callee")}
    return [
        op
        for op in function.op.module.op.regions[0][0].ops
        if op.attribute("sym_name") in references
    ]


def extract(function, runs, name, outputs, cuts=(), dropped=None):
    """The function that computes `outputs` and makes all writes but the `dropped` one.

    Each value in `cuts` is turned into an argument. `runs` has the values of each run.
    """
    needed = set(outputs)
    ops = []
    for op in reversed(function.body.ops):
        if needed.difference(cuts).intersection(op.results) or (is_write(op) and op is not dropped):
            ops.insert(0, op)
            needed.update(value for each in (op, *op.walk()) for value in each.operands)
    arguments = [value for value in (*function.body.arguments, *cuts) if value in needed]
    module, constants = Module(), [x for op in ops for x in (op, *op.walk()) if x.is_constant]
    module.resources = {
        key: blob
        for key, blob in function.op.module.resources.items()
        if any(f"<{key}>" in op.constant_text for op in constants)
    }
    signature = " -> ".join(
        f"({', '.join(str(v.type) for v in side)})" for side in (arguments, outputs)
    )
    body = Block(arguments=arguments, ops=[*ops, Op(module, "func.return", list(outputs))])
    attributes = {"sym_name": f'"{name}"', "function_type": signature}
    if ATTRIBUTE in function.op.attributes and arguments == function.body.arguments:
        attributes[ATTRIBUTE] = function.op.attributes[ATTRIBUTE]
    text, symbols = "", symbols_used(function, ops)
    for op in (
        *symbols,
        replace(function.op, module=module, attributes=attributes, regions=[[body]]),
    ):
        part = module if op.module is module else Module()
        part.op = op
        text += inlined_aliases(print_generic(part), function.op.module)
    # Several candidates are compiled together, and must not share a variable.
    for number, op in enumerate(symbols):
        text = re.sub(rf"{re.escape(op.attribute('sym_name'))}\b", f"{name}_symbol{number}", text)
    first, *later = ([known[value].values for value in arguments] for known in runs)
    return Sample(name, text, first, later), len(ops)


def inlined_aliases(text, module):
    """An alias can be defined only once in a module."""
    return re.sub(r"#map\d*\b", lambda found: module.aliases[found[0]], text)


def smaller_samples(sample):
    """Each returns fewer or earlier values, or takes an op's result as an input. Smallest first."""
    function = parse_generic(generic_text(sample.text)).function(sample.name)
    runs = []
    for inputs in sample.runs:
        interpreter = Interpreter(fused=True)
        interpreter.call(function, inputs)
        runs.append(interpreter.known)
    *ops, terminator = function.body.ops
    outputs = terminator.operands
    computed: list[Value] = [
        op.results[0]
        for op in ops
        if len(op.results) == 1 and not op.is_constant and op.results[0].type.is_tensor
    ]
    # With a list of sizes as an input, the shapes would depend on the data.
    cuts = [x for x in computed if x.producer.name != "tensor.from_elements"]
    choices = [([value], []) for value in computed]
    choices += [(outputs[:i] + outputs[i + 1 :], []) for i in range(len(outputs))]
    choices += [(outputs, [value]) for value in cuts]
    choices += [(outputs, [], op) for op in ops if is_write(op)]
    candidates = [
        extract(function, runs, f"shrunk{number}", *choice) for number, choice in enumerate(choices)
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
    if smallest.later:
        inputs += [f"// a run with {[x.shape for x in run]}" for run in smallest.runs]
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
