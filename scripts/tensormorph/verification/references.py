"""Asks the reference for its results: the model's own framework, or stock lowering."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tensormorph import graph, stock
from tensormorph.graph.interface import Interface, Port
from tensormorph.importing import Source
from tensormorph.running import signature
from tensormorph.support import files, progress, toolchain
from tensormorph.support.errors import TensorMorphError, first_line
from tensormorph.support.isolation import CrashError, apart
from tensormorph.verification import inputs, trials
from tensormorph.verification.execution import Arrays, run_apart


@dataclass(frozen=True)
class Trial:
    label: str
    inputs: Arrays
    expected: Arrays


def _ask_source(function: graph.Function, source: Source, given: Arrays, seed: int) -> list[Trial]:
    """Inputs that the framework rejects are no valid ones, and are left out."""
    name, ports, found, problem = function.name, Interface.of(function).inputs, [], ""
    candidates = (
        {"the given inputs": given[name]}
        if given
        else trials.generate(function, source.examples(), seed, infinite=source.keeps_infinities)
    )
    with progress.step(f"Running {source.reference}"):
        for label, arrays in candidates.items():
            run = functools.partial(source.run, list(map(Port.shown, ports, arrays)))
            try:
                expected = apart(run) if source.may_crash else run()
                found.append(Trial(label, {name: arrays}, {name: expected}))
            except Exception as error:
                problem = problem or f"{label}: {first_line(error)}"
    if not found:
        raise TensorMorphError(
            f"there is no reference, because {source.reference} fails on {problem}. "
            "If the inputs are the cause, give valid ones with --inputs"
        )
    return found


def ask_sources(
    sources: Mapping[str, Source], outline: graph.Module, given: Arrays, seed: int
) -> list[Trial]:
    """One trial for each kind of inputs, over all the functions."""
    merged: dict[str, Trial] = {}
    for name, source in sources.items():
        for found in _ask_source(outline.function(name), source, given, seed):
            trial = merged.setdefault(found.label, found)
            trial.inputs.update(found.inputs)
            trial.expected.update(found.expected)
    return list(merged.values())


def ask_stock(model: Path, outline: graph.Module, given: Arrays, seed: int) -> Trial:
    for each in outline.functions:
        if not each.has_body and each.is_called and not signature.in_c_library(each.name):
            raise TensorMorphError(f"the model calls {each.name}, which has no body to run")
    limit = inputs.integer_limit(outline)
    arguments = given or {
        each.name: inputs.seeded(each.inputs, seed, limit)
        for each in outline.functions
        if each.is_public
    }
    with files.scratch_folder() as folder:
        try:
            stock.compile_library(model, folder / "reference.so", reference=True)
            with progress.step("Running the reference"):
                return Trial("", arguments, run_apart(folder / "reference.so", arguments))
        except toolchain.ToolError as error:
            message = f"stock MLIR cannot lower the model, so there is no reference: {error}"
            raise TensorMorphError(message) from error
        except CrashError as error:
            raise TensorMorphError(
                "the original model crashes on these inputs, as it does for an index out of "
                "range or a division by zero: give valid ones with --inputs"
            ) from error
