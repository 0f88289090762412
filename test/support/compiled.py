"""Compares compiled code with the interpreter, many functions to one compile."""

import json
import warnings
from collections import Counter
from dataclasses import replace

from support.elements import narrow
from support.guarded import MemoryFaultError, guarded_calls
from support.interpreter import Interpreter
from support.samples import Tally, difference, functions_of, generic_text, isolating_errors, joined
from support.slack import Freedom
from tensormorph import building, stock
from tensormorph.building.kernels import ScalarLoopsWarning
from tensormorph.support.files import scratch_folder


class CompiledCheck:
    """Called on samples, gives the problems by name. A subclass says how to compile."""

    def __init__(self, mode):
        self.freedom = Freedom(mode, compiled=True)
        self.tally = Tally()

    def __call__(self, samples):
        return isolating_errors(self.compare, samples)

    def compare(self, samples):
        source = generic_text(joined(samples))
        functions = functions_of(source)
        with scratch_folder() as folder:
            library = folder / "samples.so"
            self.compile(source, library)
            answers = self.call(library, [(sample.name, sample.inputs) for sample in samples])
        return {
            sample.name: problem
            for sample, answer in zip(samples, answers, strict=True)
            if (problem := self.problem(functions[sample.name], sample.inputs, answer))
        }

    def call(self, library, calls):
        return guarded_calls(library, calls)

    def problem(self, function, inputs, calls):
        if isinstance(calls, MemoryFaultError):
            return f"memory fault: {calls}"
        interpreter, expected = Interpreter(self.freedom, fused=True), None
        for outputs in calls:
            if expected is None or interpreter.variables:
                expected = interpreter.call(function, inputs)
            actual = [narrow(x, t.storage) for x, t in zip(outputs, function.outputs, strict=True)]
            if problem := difference(expected, actual, self.freedom, self.tally):
                return problem
        return None


class StockCheck(CompiledCheck):
    """Stock lowering, after `passes` of ours if there are any."""

    def __init__(self, passes=()):
        super().__init__("relaxed" if passes else "strict")
        self.passes = passes

    def __str__(self):
        return ", ".join([*self.passes, "stock lowering"])

    def compile(self, source, library):
        stock.compile_library(generic_text(source, self.passes), library, reference=True)


class KernelCheck(CompiledCheck):
    """tensormorph-to-llvm, with the options of `building.Options`. Counts the kernels by kind."""

    def __init__(self, **options):
        self.options = building.Options(**{"advisor": "none", **options})
        super().__init__(self.options.fp_mode)
        self.seen = Counter()

    def __str__(self):
        return ",".join(self.passes())

    def passes(self):
        options = self.options
        lowering = f"target={options.target} threads={options.threads} fp-mode={options.fp_mode}"
        return [*options.rewrite_passes(), f"tensormorph-to-llvm{{{lowering}}}"]

    def compile(self, source, library):
        report = library.with_suffix(".json")
        with warnings.catch_warnings(action="ignore", category=ScalarLoopsWarning):
            self.build(source, library, replace(self.options, kernel_report=report))
        functions = json.loads(report.read_text())["functions"]
        self.seen.update(kernel["kind"] for function in functions for kernel in function["kernels"])

    def build(self, source, library, options):
        building.compile_library(source, library, options)
