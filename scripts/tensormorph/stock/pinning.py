"""Stock lowering takes variable sizes one call at a time, as a static copy of the function."""

import copy
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from tensormorph import graph, running
from tensormorph.graph import Array, Function, Module, Op, Type, Value, sizes
from tensormorph.graph.syntax import quote
from tensormorph.stock import known_sizes
from tensormorph.stock.editing import fresh
from tensormorph.support import toolchain
from tensormorph.support.isolation import apart

Call = Mapping[str, Sequence[Array]]
"""The inputs of some functions."""

_INDEX = Type.parse("index")


def copy_name(function: str, inputs: Sequence[Array]) -> str:
    return f"{function} at {[x.shape for x in inputs]}"


def _static_copy(function: Function, inputs: Sequence[Array]) -> Op:
    module = function.op.module
    made = Function(copy.deepcopy(function.op, {id(module): module}))
    made.op.attributes["sym_name"] = quote(copy_name(function.name, inputs))
    made.op.attributes.pop(sizes.ATTRIBUTE, None)
    known_sizes.pin(made, [x.shape for x in inputs])
    return made.op


def _with_copies(module: Module, calls: Sequence[Call]) -> Module:
    copies = {}
    for function in module.functions:
        if function.is_public and sizes.open_places(function.inputs):
            for inputs in (call[function.name] for call in calls if function.name in call):
                if (name := copy_name(function.name, inputs)) not in copies:
                    copies[name] = _static_copy(function, inputs)
            function.op.attributes["sym_visibility"] = quote("private")
    module.op.regions[0][0].ops += copies.values()
    passes = ["symbol-dce", "tensormorph-infer-results"]
    done = toolchain.run_pipeline(graph.print_generic(module), passes, flags=graph.GENERIC_FORM)
    return graph.parse_generic(done.stdout)


def _with_open_results(module: Module) -> list[Function]:
    return [f for f in module.functions if f.is_public and sizes.open_places(f.outputs)]


def _return_through(function: Function, ops: list[Op], results: list[Value]) -> None:
    *others, last = function.body.ops
    last.operands, function.body.ops = results, [*others, *ops, last]
    function.set_type(function.inputs, (value.type for value in results))


def _return_open_sizes(function: Function) -> None:
    module, results, ops = function.op.module, function.body.ops[-1].operands, []
    for number, axis in sizes.open_places(function.outputs):
        place = fresh(_INDEX)
        ops.append(Op(module, "arith.constant", [], [place], {"value": f"{axis} : index"}))
        ops.append(Op(module, "tensor.dim", [results[number], place], [fresh(_INDEX)]))
    found = [op.results[0] for op in ops[1::2]]
    joined = fresh(Type.tensor([len(found)], "index"))
    _return_through(function, [*ops, Op(module, "tensor.from_elements", found, [joined])], [joined])


def _pin_results(function: Function, found: Array) -> None:
    remaining, casts, results = iter(found.tolist()), [], []
    for result in function.body.ops[-1].operands:
        results.append(result)
        if not result.type.is_static:
            shape = (next(remaining) if n == graph.DYNAMIC else n for n in result.type.shape)
            results[-1] = fresh(Type.tensor(shape, result.type.element))
            casts.append(Op(function.op.module, "tensor.cast", [result], results[-1:]))
    _return_through(function, casts, results)


def pinned(source: Path, calls: Sequence[Call], build: Callable[[str], Path]) -> toolchain.Source:
    """The model with a copy of a function for each call's shapes.

    Results whose shapes cannot be inferred are measured, in a library that `build` compiles.
    """
    outline = graph.load(source, weights=False)
    if not any(f.is_public and sizes.open_places(f.inputs) for f in outline.functions):
        return source
    module = _with_copies(graph.load(source), calls)
    if names := [function.name for function in _with_open_results(module)]:
        probe = graph.parse_generic(graph.print_generic(module))
        for function in _with_open_results(probe):
            _return_open_sizes(function)
        library = build(graph.print_generic(probe))
        given = {copy_name(name, inputs): inputs for call in calls for name, inputs in call.items()}
        found = apart(lambda: [running.load(library, name).run(given[name])[0] for name in names])
        for name, measured in zip(names, found, strict=True):
            _pin_results(module.function(name), np.asarray(measured))
    return graph.print_generic(module)
