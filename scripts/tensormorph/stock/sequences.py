"""Writes C functions that call compiled steps in turn, and free each buffer after its last use."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tensormorph.graph import Op, Value
from tensormorph.stock import weights
from tensormorph.support import toolchain

_WEIGHTS = "tensormorph_step_weights"


@dataclass(frozen=True)
class Step:
    function: str
    inputs: Sequence[Value]
    outputs: Sequence[Value]


@dataclass(frozen=True)
class StepSequence:
    """A function on the buffers of `ports`: its inputs, then its outputs."""

    name: str
    ports: Sequence[Value]
    steps: Sequence[Step]


def _definition(sequence: StepSequence, offsets: Mapping[Value, int]) -> Iterator[str]:
    ports = {value: f"port{index}" for index, value in enumerate(sequence.ports)}
    last_step = {x: step for step in sequence.steps for x in (*step.inputs, *step.outputs)}
    temporaries = [value for value in last_step if value not in ports and value not in offsets]
    buffers = {value: f"buffers[{index}]" for index, value in enumerate(temporaries)}

    def pointer(value: Value) -> str:
        return ports.get(value) or buffers.get(value) or f"{_WEIGHTS} + {offsets[value]}"

    declared = ", ".join(f"void *{name}" for name in ports.values()) or "void"
    yield f"void {sequence.name}({declared}) {{"
    yield f"  void *buffers[{len(buffers) + 1}];"
    for step in sequence.steps:
        arguments = [*step.inputs, *step.outputs]
        for value in filter(buffers.__contains__, step.outputs):
            yield f"  {buffers[value]} = __builtin_malloc({value.type.nbytes});"
        yield f"  {step.function}({', '.join(map(pointer, arguments))});"
        for value in filter(buffers.__contains__, arguments):
            if last_step[value] is step:
                yield f"  __builtin_free({buffers[value]});"
    yield "}"


def write(
    sequences: Sequence[StepSequence], constants: Mapping[Value, Op], folder: Path
) -> list[Path]:
    """The files to link that define `sequences`, with the `constants` that they use."""
    steps = [step for sequence in sequences for step in sequence.steps]
    offsets: dict[Value, int] = {}
    with (folder / _WEIGHTS).open("wb") as stream:
        for value in dict.fromkeys(x for step in steps for x in step.inputs if x in constants):
            stream.write(bytes(-stream.tell() % weights.ALIGNMENT))
            offsets[value] = stream.tell()
            stream.write(constants[value].constant().tobytes())
    arities = {step.function: len(step.inputs) + len(step.outputs) for step in steps}
    lines = [f"extern char {_WEIGHTS}[];"]
    lines += [f"void {name}({', '.join(['void *'] * n) or 'void'});" for name, n in arities.items()]
    lines += [line for sequence in sequences for line in _definition(sequence, offsets)]
    source, compiled = folder / "sequences.c", folder / "sequences.o"
    source.write_text("\n".join([*lines, ""]), encoding="utf-8")
    command: list[str | Path] = [toolchain.tool("clang"), "-O0", "-fPIC", "-c", source]
    toolchain.run([*command, "-o", compiled], scratch=folder)
    return [compiled, weights.write_assembly({_WEIGHTS: folder / _WEIGHTS}, folder / "steps.s")]
