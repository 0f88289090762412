"""Checks compiled code against the model's source, and finds what causes a difference.

The reference is PyTorch, ONNX Runtime or LiteRT or, for an MLIR file, stock lowering.
"""

import bisect
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tensormorph import building, graph, running, stock
from tensormorph.building import report
from tensormorph.graph import Array
from tensormorph.graph.interface import Interface, Port
from tensormorph.importing import Source
from tensormorph.running import signature
from tensormorph.support import files, progress, toolchain
from tensormorph.support.errors import TensorMorphError, first_line
from tensormorph.support.isolation import CrashError, apart
from tensormorph.verification import inputs, trials
from tensormorph.verification.comparison import (
    QUANTIZING_TOLERANCE,
    Comparison,
    compare,
    default_tolerance,
)

__all__ = ["Comparison", "Outcome", "Verifier", "compare", "inputs"]

Arrays = dict[str, list[Array]]
"""The inputs or the outputs of each function."""


def _run(library: Path, arguments: Arrays) -> Arrays:
    def run() -> Arrays:
        functions = running.load_all(library)
        return {name: functions[name].run(arrays) for name, arrays in arguments.items()}

    return apart(run)


@dataclass(frozen=True)
class Trial:
    label: str
    inputs: Arrays
    expected: Arrays


@dataclass(frozen=True)
class Outcome:
    outputs: dict[str, list[Comparison]]
    """Those of each function, on the first inputs that differ or else with the largest error."""
    crashed: bool = False
    inputs: str = ""
    """Which inputs differ."""
    error: str = ""
    """What the compiled code reported, if it gave no results."""

    @property
    def matching_functions(self) -> set[str]:
        return {name for name, found in self.outputs.items() if all(c.matches for c in found)}

    @property
    def matches(self) -> bool:
        return not self.crashed and self.matching_functions == self.outputs.keys()

    def __str__(self) -> str:
        if self.crashed:
            return f"The compiled code {f'failed: {self.error}' if self.error else 'crashed'}."
        return "\n".join(
            f"{name}, output {index}: {comparison}"
            for name, comparisons in self.outputs.items()
            for index, comparison in enumerate(comparisons)
        )


class Verifier:
    """Holds inputs for a model, and the reference's outputs on them."""

    def __init__(
        self,
        model: Path,
        *,
        seed: int = 0,
        input_files: Sequence[Path] = (),
        tolerance: float | None = None,
        sources: Mapping[str, Source] | None = None,
    ) -> None:
        self.model, self.sources = model, sources or {}
        outline = graph.load(model, weights=False)
        self.functions = {each.name: each for each in outline.functions if each.is_public}
        if input_files and len(self.functions) > 1:
            raise TensorMorphError(
                f"say with --function which one the inputs are for: {', '.join(self.functions)}"
            )
        self.quantizes = any(Interface.of(each).quantizes for each in self.functions.values())
        usual = max(default_tolerance(outline), QUANTIZING_TOLERANCE * self.quantizes)
        self.tolerance = usual if tolerance is None else tolerance
        given = {
            name: inputs.from_files(input_files, function.inputs, Interface.of(function).inputs)
            for name, function in self.functions.items()
            if input_files
        }
        self.trials = (
            self._ask_sources(given, seed) if sources else [self._ask_stock(outline, given, seed)]
        )
        self.inputs, self.expected = self.trials[0].inputs, self.trials[0].expected

    @property
    def reference(self) -> str:
        return next((source.reference for source in self.sources.values()), "stock lowering")

    def _ask_sources(self, given: Arrays, seed: int) -> list[Trial]:
        merged: dict[str, Trial] = {}
        for name, source in self.sources.items():
            for found in self._ask(name, source, given, seed):
                trial = merged.setdefault(found.label, found)
                trial.inputs.update(found.inputs)
                trial.expected.update(found.expected)
        return list(merged.values())

    def _ask(self, name: str, source: Source, given: Arrays, seed: int) -> list[Trial]:
        """Inputs that the framework rejects are no valid ones, and are left out."""
        function = self.functions[name]
        ports, found, problem = Interface.of(function).inputs, [], ""
        candidates = (
            {"the given inputs": given[name]}
            if given
            else trials.generate(
                function, source.examples(), seed, infinite=source.keeps_infinities
            )
        )
        with progress.step(f"Running {source.reference}"):
            for label, arrays in candidates.items():
                run = functools.partial(source.run, list(map(Port.shown, ports, arrays)))
                try:
                    found.append(
                        Trial(
                            label, {name: arrays}, {name: apart(run) if source.may_crash else run()}
                        )
                    )
                except Exception as error:
                    problem = problem or f"{label}: {first_line(error)}"
        if not found:
            raise TensorMorphError(
                f"there is no reference, because {source.reference} fails on {problem}. "
                "If the inputs are the cause, give valid ones with --inputs"
            )
        return found

    def _ask_stock(self, outline: graph.Module, given: Arrays, seed: int) -> Trial:
        for function in outline.functions:
            if (
                not function.has_body
                and function.is_called
                and not signature.in_c_library(function.name)
            ):
                raise TensorMorphError(f"the model calls {function.name}, which has no body to run")
        arguments = given or {
            name: inputs.seeded(function.inputs, seed, inputs.integer_limit(outline))
            for name, function in self.functions.items()
        }
        with files.scratch_folder() as folder:
            try:
                stock.compile_library(self.model, folder / "reference.so", reference=True)
                with progress.step("Running the reference"):
                    return Trial("", arguments, _run(folder / "reference.so", arguments))
            except toolchain.ToolError as error:
                message = f"stock MLIR cannot lower the model, so there is no reference: {error}"
                raise TensorMorphError(message) from error
            except CrashError as error:
                raise TensorMorphError(
                    "the original model crashes on these inputs, as it does for an index out of "
                    "range or a division by zero: give valid ones with --inputs"
                ) from error

    def _check_trial(self, library: Path, trial: Trial) -> Outcome:
        try:
            actual = _run(library, trial.inputs)
        except CrashError:
            return Outcome({}, True, trial.label)
        except TensorMorphError as error:
            if not self.sources:
                raise TensorMorphError(f"{error}: give valid inputs with --inputs") from error
            return Outcome({}, True, trial.label, str(error))
        outputs = {
            name: [
                compare(*pair, self.tolerance, quantizes=self.quantizes)
                for pair in zip(found, actual[name], strict=True)
            ]
            for name, found in trial.expected.items()
        }
        return Outcome(outputs, inputs=trial.label)

    def check(self, library: Path) -> Outcome:
        """Compare a library that was compiled from the model."""
        outcomes = []
        with progress.step("Running the compiled model"):
            for trial in self.trials:
                outcomes.append(self._check_trial(library, trial))
                if not outcomes[-1].matches:
                    return outcomes[-1]
        columns = {
            name: zip(
                *(each.outputs[name] for each in outcomes if name in each.outputs), strict=True
            )
            for name in self.functions
        }
        return Outcome(
            {
                name: [max(each, key=lambda c: c.error) for each in found]
                for name, found in columns.items()
            }
        )

    def verdict(self, outcome: Outcome) -> str:
        """What was compared with what, and how closely."""
        exactly = "quantized values and floats" if self.quantizes else "integers exactly, floats"
        standard = f"{exactly} within {self.tolerance:g} of each output's largest value"
        labels = outcome.inputs or ", ".join(trial.label for trial in self.trials)
        verb = "Verified against" if outcome.matches else "FAILED to match"
        return f"{verb} {self.reference}{f' on {labels}' if labels else ''}: {standard}."

    def _import_differs(self, options: building.Options) -> bool:
        """Whether the graph as imported differs under two back ends, for either may be at fault."""
        if self._check_rewrites(options, 0).matches:
            return False
        with files.scratch_folder() as folder, progress.step("Trying the graph as imported"):
            plain = replace(options, rewrite=False, fp_mode="strict", target="scalar", threads=1)
            building.compile_library(self.model, folder / "plain.so", plain)
            return not self.check(folder / "plain.so").matches

    def _check_rewrites(self, options: building.Options, count: int) -> Outcome:
        """Compare the model after `count` rewrites in each function, under stock lowering."""
        passes = options.with_pass_option("max-rewrites", count).rewrite_passes()
        if "erase-fused-clamps" in options.pass_options:
            passes.append("tensormorph-expand-activations")
        with files.scratch_folder() as folder, progress.step(f"Trying {count} rewrites"):
            rewritten, library = folder / "rewritten.mlirbc", folder / "rewritten.so"
            try:
                toolchain.run_pipeline(self.model, passes, rewritten, flags=["--emit-bytecode"])
                stock.compile_library(rewritten, library, reference=True)
            except toolchain.ToolError:
                return Outcome({}, crashed=True)
            return self.check(library)

    def find_cause(self, options: building.Options) -> str:
        """Say whether the import, a rewrite or the kernels make the values differ."""
        if self.sources and self._import_differs(options):
            return (
                f"The import causes the difference: the graph differs from {self.reference} before "
                "any rewrite, under stock lowering too. A model that magnifies rounding errors "
                "also does that, and needs a wider --tolerance."
            )
        applied: dict[str, list[report.Decision]] = {}
        for decision in report.optimize(self.model, options)[1]:
            if decision.verdict == "applied":
                applied.setdefault(decision.function, []).append(decision)
        total = max(map(len, applied.values()), default=0)
        after = functools.cache(functools.partial(self._check_rewrites, options))
        if total == 0 or after(total).matches:
            return (
                "The kernels cause the difference: the optimized graph matches the original "
                "under stock lowering."
            )
        count = 1 + bisect.bisect_left(range(1, total), True, key=lambda n: not after(n).matches)
        suspects = [made[count - 1] for made in applied.values() if len(made) >= count]
        cleared = after(count).matching_functions
        lines = [f"Rewrite {count} of {total} is the first to cause a difference:"]
        for culprit in [each for each in suspects if each.function not in cleared] or suspects:
            lines.append(f"  {culprit.rule} ({culprit.pass_name}) at {culprit.location}")
            lines.append(f"  {culprit.change}")
        lines.append(
            f"To see it, compare `tensormorph opt` with --pass-option max-rewrites={count - 1} "
            f"and max-rewrites={count}."
        )
        return "\n".join(lines)
