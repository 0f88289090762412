"""Compares libraries that were compiled from one model with its reference."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tensormorph import building, graph
from tensormorph.graph.interface import Interface
from tensormorph.importing import Source
from tensormorph.support import files, progress
from tensormorph.support.errors import TensorMorphError
from tensormorph.support.isolation import CrashError
from tensormorph.verification import inputs, references, rounding
from tensormorph.verification.causes import Search
from tensormorph.verification.comparison import compare, quantizes_floats, tolerance_for
from tensormorph.verification.execution import Arrays, run_apart
from tensormorph.verification.outcome import Outcome
from tensormorph.verification.planning import Trial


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
        options: building.Options | None = None,
    ) -> None:
        self.model, self.sources = model, sources or {}
        outline = graph.load(model, weights=False)
        self.functions = {each.name: each for each in outline.functions if each.is_public}
        if input_files and len(self.functions) > 1:
            raise TensorMorphError(
                f"say with --function which one the inputs are for: {', '.join(self.functions)}"
            )
        self.quantizes = quantizes_floats(outline)
        self.tolerance = tolerance_for(outline, options) if tolerance is None else tolerance
        given = {
            name: inputs.from_files(input_files, function.inputs, Interface.of(function).inputs)
            for name, function in self.functions.items()
            if input_files
        }
        self.trials = (
            references.ask_sources(sources, outline, given, seed)
            if sources
            else references.ask_stock(model, outline, given, seed)
        )
        self.inputs: Arrays = {}
        self.expected: Arrays = {}
        """Of each function's first trial."""
        for trial in reversed(self.trials):
            self.inputs |= trial.inputs
            self.expected |= trial.expected

    @property
    def reference(self) -> str:
        return next((source.reference for source in self.sources.values()), "stock lowering")

    def _check_trial(self, library: Path, trial: Trial) -> Outcome:
        try:
            actual = run_apart(library, trial.inputs, trial.earlier)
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
        kinds = (re.sub(r"call \d+ of .*", "a sequence of calls", t.label) for t in self.trials)
        labels = outcome.inputs or ", ".join(dict.fromkeys(kinds))
        verb = "Verified against" if outcome.matches else "FAILED to match"
        return f"{verb} {self.reference}{f' on {labels}' if labels else ''}: {standard}."

    def rounding_errors(self, options: building.Options, inputs: str = "") -> str:
        """Name the layers whose rounding matters most, on those inputs or else on the first."""
        trial = next((each for each in self.trials if each.label == inputs), self.trials[0])
        return rounding.largest_errors(self.model, options, trial)

    def find_cause(self, options: building.Options, outcome: Outcome | None = None) -> str:
        """Say whether rounding, the import, a rewrite or the kernels make the values differ."""
        if options.rounds:
            exact = replace(options, weights="f32", precision="f32")
            with files.scratch_folder() as folder:
                building.compile_library(self.model, folder / "exact.so", exact)
                if not self.check(folder / "exact.so").matches:
                    return self.find_cause(exact)
            layers = self.rounding_errors(options, outcome.inputs if outcome else "")
            return f"The model matches without {options.rounding}.\n{layers}"
        calls = [call for trial in self.trials for call in (*trial.earlier, trial.inputs)]
        search = Search(self.model, options, self.check, calls)
        if self.sources and search.import_differs():
            return (
                f"The import causes the difference: the graph differs from {self.reference} before "
                "any rewrite, under stock lowering too. A model that magnifies rounding errors "
                "also does that, and needs a wider --tolerance."
            )
        return search.first_wrong_rewrite() or (
            "The kernels cause the difference: the optimized graph matches the original "
            "under stock lowering."
        )
