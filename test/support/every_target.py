"""The comparison of kernels with the interpreter, for any target on any x86-64 machine."""

import os
from dataclasses import replace
from unittest import mock

from support.compiled import KernelCheck
from support.portable import compile_portably
from support.processors import ARMV8, HOST, PORTABLE, SSE2_ONLY, emulated_arm, guarded_calls_on
from support.shrink import failure_report
from tensormorph import building
from tensormorph.support import targets

TARGETS = sorted(set(targets.TARGETS) - {"host", "portable"})
EMULATED = {
    "scalar": SSE2_ONLY,
    "sse2": SSE2_ONLY,
    "neon": ARMV8,
    "neondot": emulated_arm("cortex-a76"),
    "neoni8mm": emulated_arm("max"),
}


def processor_for(target):
    if emulated := EMULATED.get(target):
        return emulated
    return HOST if targets.find(target).runs_here else PORTABLE


class TargetCheck(KernelCheck):
    """Compiles for `target` as the command does, and runs the code on `processor`.

    `plugin` is the path of another build. A target that only it has is compiled for the baseline of
    the processor's architecture, plus the features that the plugin puts on each function.
    """

    def __init__(self, target, processor=None, plugin=None, **options):
        super().__init__(target=target, **options)
        self.processor = processor or processor_for(target)
        self.plugin = plugin
        self.signatures = []

    def __str__(self):
        return f"{super().__str__()} on {self.processor.name}"

    def __call__(self, samples):
        variables = {"TENSORMORPH_PLUGIN": str(self.plugin)} if self.plugin else {}
        baseline = targets.Target((self.processor.clang_target,), self.processor.machine)
        with mock.patch.dict(os.environ, variables), mock.patch.dict(targets.TARGETS):
            targets.TARGETS.setdefault(self.options.target, baseline)
            return super().__call__(samples)

    def build(self, source, library, options):
        # Even where the real code cannot run, it must build.
        self.signatures = building.compile_library(source, library, options)
        if self.processor.respells_intrinsics:
            compile_portably(source, self.passes(), library)
            self.signatures = [replace(each, symbol=each.name) for each in self.signatures]

    def call(self, library, calls):
        return guarded_calls_on(self.processor, library, self.signatures, calls)


def assert_right_on(target, samples, processor=None, plugin=None, **options):
    """Compiles and runs `samples`, and fails with a shrunk graph if the interpreter disagrees.

    Gives the check, whose `seen` counts the kernels by kind. `options` are of `building.Options`.
    """
    check = TargetCheck(target, processor, plugin, **options)
    report = failure_report(check, list(samples))
    assert not report, report
    assert check.seen
    assert check.tally.decided_share > 0.8
    return check
