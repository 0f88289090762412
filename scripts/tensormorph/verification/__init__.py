"""Checks compiled code against stock lowering of the original model, and finds what differs."""

import bisect
import faulthandler
import functools
import multiprocessing
import signal
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path

from tensormorph import files, graph, native, progress, report, runtime, stock, toolchain
from tensormorph.errors import TensorMorphError
from tensormorph.graph import Array
from tensormorph.verification import inputs
from tensormorph.verification.comparison import Comparison, compare, default_tolerance

__all__ = ["Comparison", "Outcome", "Verifier", "compare", "inputs"]

Arrays = dict[str, list[Array]]
"""The inputs or the outputs of each function."""


def _run(library: Path, arguments: Arrays) -> Arrays:
    faulthandler.disable()
    for number in (signal.SIGINT, signal.SIGTERM):  # Python's handlers would wait for the model.
        signal.signal(number, signal.SIG_DFL)
    functions = runtime.load_all(library)
    return {name: functions[name].run(arrays) for name, arrays in arguments.items()}


def _run_apart(library: Path, arguments: Arrays) -> Arrays | None:
    """Run in another process, and give None if the code crashes it."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        try:
            return pool.submit(_run, library, arguments).result()
        except BrokenProcessPool:
            return None


@dataclass(frozen=True)
class Outcome:
    outputs: dict[str, list[Comparison]]
    """Those of each function."""
    crashed: bool = False

    @property
    def matching_functions(self) -> set[str]:
        return {name for name, found in self.outputs.items() if all(c.matches for c in found)}

    @property
    def matches(self) -> bool:
        return not self.crashed and self.matching_functions == self.outputs.keys()

    def __str__(self) -> str:
        lines = [
            f"{name}, output {index}: {comparison}"
            for name, comparisons in self.outputs.items()
            for index, comparison in enumerate(comparisons)
        ]
        return "The compiled code crashed." if self.crashed else "\n".join(lines)


class Verifier:
    """Holds a model's inputs and its outputs under stock lowering."""

    def __init__(
        self,
        model: Path,
        *,
        seed: int = 0,
        input_files: Sequence[Path] = (),
        tolerance: float | None = None,
    ) -> None:
        self.model = model
        outline = graph.load(model, weights=False)
        self.tolerance = default_tolerance(outline) if tolerance is None else tolerance
        self.functions = {each.name: each for each in outline.functions if each.is_public}
        for function in outline.functions:
            if not function.has_body and function.is_called:
                raise TensorMorphError(f"the model calls {function.name}, which has no body to run")
        if input_files and len(self.functions) > 1:
            raise TensorMorphError(
                f"say with --function which one the inputs are for: {', '.join(self.functions)}"
            )
        with files.scratch_folder() as folder:
            try:
                stock.compile_library(model, folder / "reference.so", reference=True)
            except toolchain.ToolError as error:
                message = f"stock MLIR cannot lower the model, so there is no reference: {error}"
                raise TensorMorphError(message) from error
            self.inputs = {
                name: inputs.from_files(input_files, function.inputs)
                if input_files
                else inputs.seeded(function.inputs, seed, inputs.integer_limit(outline))
                for name, function in self.functions.items()
            }
            with progress.step("Running the reference"):
                expected = _run_apart(folder / "reference.so", self.inputs)
        if expected is None:
            raise TensorMorphError(
                "the original model crashes on these inputs, as it does for an index out of range "
                "or a division by zero: give valid ones with --inputs"
            )
        self.expected = expected

    def check(self, library: Path) -> Outcome:
        """Compare a library that was compiled from the model."""
        with progress.step("Running the compiled model"):
            actual = _run_apart(library, self.inputs)
        if actual is None:
            return Outcome({}, crashed=True)
        outputs = {
            name: [compare(*pair, self.tolerance) for pair in zip(found, actual[name], strict=True)]
            for name, found in self.expected.items()
        }
        return Outcome(outputs)

    def _check_rewrites(self, options: native.Options, count: int) -> Outcome:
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

    def find_cause(self, options: native.Options) -> str:
        """Say which rewrite first makes the values differ, or that the kernels do."""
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
