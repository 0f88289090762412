"""Asks the reference for its results: the model's own framework, or stock lowering."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tensormorph import graph, stock
from tensormorph.graph import Array, Type
from tensormorph.graph.interface import Interface, Port
from tensormorph.graph.sizes import open_places
from tensormorph.importing import Source
from tensormorph.running import signature
from tensormorph.support import files, progress, toolchain
from tensormorph.support.errors import TensorMorphError
from tensormorph.support.isolation import CrashError, apart
from tensormorph.verification import inputs, trials
from tensormorph.verification.execution import Arrays, run_apart
from tensormorph.verification.planning import Inputs, Planner, Trial


def _has_state(outline: graph.Module) -> bool:
    return any(op.name in ("tosa.variable", "ml_program.global") for op in outline.walk())


def _planned(planner: Planner, reference: str) -> list[Trial]:
    if not planner.trials:
        raise TensorMorphError(
            f"there is no reference, because {reference} fails on {planner.problem}. "
            "If the inputs are the cause, give valid ones with --inputs"
        )
    return planner.trials


def _ask_source(function: graph.Function, source: Source, given: Arrays, seed: int) -> list[Trial]:
    ports = Interface.of(function).inputs

    def reference(calls: Sequence[Inputs]) -> list[Array]:
        shown = [list(map(Port.shown, ports, arrays)) for arrays in calls]
        run = functools.partial(source.run_in_turn, shown)
        return apart(run) if source.may_crash else run()

    planner = Planner(function, reference, has_state=_has_state(function.op.module))
    with progress.step(f"Running {source.reference}"):
        if given:
            planner.add_given("the given inputs", given[function.name])
        else:
            examples = trials.fitting(function, source.examples())
            if examples:
                planner.add("its example inputs", examples)
            generator = trials.Generator(function, examples, seed, infinite=source.keeps_infinities)
            planner.add_generated(generator.sets)
    return _planned(planner, source.reference)


def _merged(found: Iterable[Trial]) -> list[Trial]:
    """One trial for each kind of inputs, over all the functions."""
    merged: dict[str, Trial] = {}
    for each in found:
        trial = merged.setdefault(each.label, each)
        trial.inputs.update(each.inputs)
        trial.expected.update(each.expected)
    return list(merged.values())


def ask_sources(
    sources: Mapping[str, Source], outline: graph.Module, given: Arrays, seed: int
) -> list[Trial]:
    found = [
        trial
        for name, source in sources.items()
        for trial in _ask_source(outline.function(name), source, given, seed)
    ]
    return found if _has_state(outline) else _merged(found)


def _plan_for_stock(model: Path, function: graph.Function, given: Arrays, seed: int) -> list[Trial]:
    """For a model with variable sizes or state."""
    name, outline = function.name, function.op.module
    libraries: dict[object, Path] = {}

    def reference(calls: Sequence[Inputs]) -> list[Array]:
        named = [{name: arrays} for arrays in calls]
        shapes = frozenset(tuple(x.shape for x in arrays) for arrays in calls)
        if shapes not in libraries:
            stock.compile_reference(model, library := folder / f"{len(libraries)}.so", named)
            libraries[shapes] = library
        return run_apart(libraries[shapes], named[-1], named[:-1])[name]

    def generate(types: Sequence[Type], earlier: Sequence[Inputs]) -> dict[str, Inputs]:
        limit = inputs.integer_limit(outline)
        return {"random inputs": inputs.seeded(types, seed + len(earlier), limit)}

    planner = Planner(function, reference, has_state=_has_state(outline))
    with files.scratch_folder() as folder, progress.step("Running the reference"):
        if given:
            planner.add_given("the given inputs", given[name])
        else:
            planner.add_generated(generate)
    return _planned(planner, "stock lowering")


def ask_stock(model: Path, outline: graph.Module, given: Arrays, seed: int) -> list[Trial]:
    for each in outline.functions:
        if not each.has_body and each.is_called and not signature.in_c_library(each.name):
            raise TensorMorphError(f"the model calls {each.name}, which has no body to run")
    public = [each for each in outline.functions if each.is_public]
    if _has_state(outline) or any(open_places(each.inputs) for each in public):
        return [trial for each in public for trial in _plan_for_stock(model, each, given, seed)]
    limit = inputs.integer_limit(outline)
    arguments = given or {each.name: inputs.seeded(each.inputs, seed, limit) for each in public}
    with files.scratch_folder() as folder:
        try:
            stock.compile_library(model, folder / "reference.so", reference=True)
            with progress.step("Running the reference"):
                return [Trial("", arguments, run_apart(folder / "reference.so", arguments))]
        except toolchain.ToolError as error:
            message = f"stock MLIR cannot lower the model, so there is no reference: {error}"
            raise TensorMorphError(message) from error
        except CrashError as error:
            raise TensorMorphError(
                "the original model crashes on these inputs, as it does for an index out of "
                "range or a division by zero: give valid ones with --inputs"
            ) from error
