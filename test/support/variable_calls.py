"""Compares graphs with variable sizes or state with the interpreter, over several calls."""

import struct
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from itertools import cycle
from types import SimpleNamespace
from unittest import mock

import numpy as np

from support.elements import narrow
from support.every_target import TargetCheck
from support.guarded import GUARD_BYTE, PLACEMENTS, MemoryFaultError, call_once
from support.interpreter import Interpreter
from support.portable import linking_portably
from support.processors import Caller
from support.samples import difference, functions_of, generic_text, joined
from tensormorph import building, graph
from tensormorph.building import linker
from tensormorph.graph import DYNAMIC
from tensormorph.support import targets, toolchain
from tensormorph.support.files import scratch_folder

BAD_SHAPE = 2
RESET = None
# Each step is a context and the run that it makes.
WITH_STATE = ((0, 0), (1, 1), (0, 2), (1, 3), (0, 1), (0, RESET), (1, 0), (0, 3), (0, 0), (1, 2))


class RefusalError(Exception):
    """A function of the context gave a status other than success."""

    def __init__(self, status, text):
        super().__init__(f"status {status}: {text}")
        self.status = status


def words(numbers):
    return struct.pack(f"<{len(numbers)}q", *numbers)


def shaped(types, arrays):
    return [replace(t, shape=np.shape(x)) for t, x in zip(types, arrays, strict=True)]


class Context:
    """Uses the C functions that a library's header declares."""

    def __init__(self, caller, signature):
        self.caller, self.signature = caller, signature
        self.address = caller.invoke(f"{signature.context}_create")
        self.checked("select", caller.place_bytes(signature.name.encode() + b"\0"))

    def invoke(self, name, *arguments):
        return self.caller.invoke(f"{self.signature.context}_{name}", self.address, *arguments)

    def checked(self, name, *arguments):
        if status := self.invoke(name, *arguments) & 0xFFFFFFFF:
            raise RefusalError(status, self.caller.text_at(self.invoke("status_text")))

    def set_inputs(self, shapes, addresses):
        start = self.caller.place_bytes(words([n for shape in shapes for n in shape]))
        for index, (shape, address) in enumerate(zip(shapes, addresses, strict=True)):
            self.checked("set_input_at", index, address, start, len(shape))
            start += 8 * len(shape)

    def output_types(self, inputs):
        self.set_inputs([x.shape for x in inputs], [0] * len(inputs))
        answer, types = self.caller.place_bytes(bytes(24)), []
        for index, declared in enumerate(self.signature.outputs):
            self.checked("output_shape_at", index, answer)
            rank, sizes, _ = struct.unpack("<i4xQQ", self.caller.fetch(answer, 24))
            shape = struct.unpack(f"<{rank}q", self.caller.fetch(sizes, 8 * rank))
            types.append(replace(declared, shape=shape))
        return types

    def call(self, sources, targets):
        with self.caller.holding(sources + targets) as addresses:
            self.set_inputs([b.array.shape for b in sources], addresses[: len(sources)])
            for index, (buffer, at) in enumerate(
                zip(targets, addresses[len(sources) :], strict=True)
            ):
                self.checked("set_output_at", index, at, buffer.array.nbytes)
            self.checked("run")

    def pinned(self, inputs, outputs):
        return replace(
            self.signature, inputs=shaped(self.signature.inputs, inputs), outputs=outputs
        )

    def run(self, inputs, placement):
        return call_once(
            self.pinned(inputs, self.output_types(inputs)), self.call, inputs, placement
        )

    def refuses(self, inputs, fitting):
        """Whether a run with sizes that disagree fails as such, and writes nothing."""
        statuses = []

        def call(sources, targets):
            try:
                self.call(sources, targets)
            except RefusalError as error:
                statuses.append(error.status)

        signature = self.pinned(inputs, self.output_types(fitting))
        outputs = call_once(signature, call, inputs, PLACEMENTS[1])
        return statuses == [BAD_SHAPE] and all(set(x.tobytes()) <= {GUARD_BYTE} for x in outputs)


class ContextCheck(TargetCheck):
    """Compiles as the command does, and calls through contexts.

    Without `optimizes`, LLVM runs at -O0, which halves the time of the whole check.
    """

    def __init__(self, target, optimizes=False, **options):
        super().__init__(target, **options)
        self.level = "-O2" if optimizes else "-O0"

    def __str__(self):
        return f"{super().__str__()} at {self.level}"

    @contextmanager
    def linking(self):
        name, is_foreign = self.options.target, self.processor.respells_intrinsics
        with linking_portably(name) if is_foreign else nullcontext():
            target = targets.find(name)
            flags = (*target.clang_flags, self.level)
            with mock.patch.dict(targets.TARGETS, {name: replace(target, clang_flags=flags)}):
                yield

    def build(self, source, library, options):
        with self.linking():
            self.signatures = building.compile_library(source, library, options)

    def compare(self, samples):
        source = generic_text(joined(samples))
        functions, problems = functions_of(source), {}
        with scratch_folder() as folder:
            self.compile(source, folder / "samples.so")
            for sample in samples:
                # A process each, or the workspace that one graph leaves would cushion the next.
                with closing(Caller(self.processor, folder / "samples.so")) as caller:
                    try:
                        problem = self.problem_of(caller, functions[sample.name], sample)
                    except (MemoryFaultError, RefusalError) as error:
                        problem = f"{type(error).__name__}: {error}"
                problems |= {sample.name: problem} if problem else {}
        return problems

    def wrong(self, function, inputs, expected, outputs):
        actual = [narrow(x, t.storage) for x, t in zip(outputs, function.outputs, strict=True)]
        problem = difference(expected, actual, self.freedom, self.tally)
        return problem and f"with inputs of {[x.shape for x in inputs]}, {problem}"

    def stateless_problem(self, function, sample, run):
        reference = Interpreter(self.freedom, fused=True)
        for inputs, other in zip(sample.runs, cycle(PLACEMENTS[::2])):
            expected = reference.call(function, inputs)
            for placement in (PLACEMENTS[1], other):
                if problem := self.wrong(function, inputs, expected, run(inputs, placement)):
                    return problem
        return None

    def problem_of(self, caller, function, sample):
        signature = next(each for each in self.signatures if each.name == sample.name)
        contexts = [Context(caller, signature) for _ in range(2)]
        if sample.misfit and not contexts[0].refuses(sample.misfit, sample.inputs):
            return f"inputs of {[x.shape for x in sample.misfit]} are not cleanly refused"
        if not any(op.name.startswith("tosa.variable") for op in function.walk()):
            return self.stateless_problem(function, sample, contexts[0].run)
        references = [Interpreter(self.freedom, fused=True) for _ in contexts]
        for step, ((which, run), placement) in enumerate(zip(WITH_STATE, cycle(PLACEMENTS))):
            if run is RESET:
                contexts[which].invoke("reset")
                references[which] = Interpreter(self.freedom, fused=True)
                continue
            inputs = sample.runs[run]
            expected = references[which].call(function, inputs)
            if problem := self.wrong(
                function, inputs, expected, contexts[which].run(inputs, placement)
            ):
                return f"in step {step}, {problem}"
        for context in contexts:
            context.invoke("destroy")
        return None


def descriptor(address, shape):
    strides = [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
    return words([address, address, 0, *shape, *strides])


class DescriptorCheck(ContextCheck):
    """The bare plugin, whose dynamic functions take and return MLIR's memref descriptors."""

    def __str__(self):
        return f"{super().__str__()}, with memref descriptors"

    def compile(self, source, library):
        module = graph.parse_generic(source)
        for function in module.functions:
            if function.is_public and is_dynamic(function):
                read_only = ["{bufferization.writable = false}"] * len(function.inputs)
                function.op.attributes["arg_attrs"] = f"[{', '.join(read_only)}]"
                function.op.attributes["llvm.emit_c_interface"] = "unit"
        lowered = library.with_suffix(".mlir")
        toolchain.run_pipeline(graph.print_generic(module), self.passes(), lowered)
        with self.linking():
            flags = targets.find(self.options.target).clang_flags
            linker.link(lowered, library, [], [*flags, *["-fopenmp"] * (self.options.threads > 1)])
        self.seen.update(["a module through the bare plugin"])

    def problem_of(self, caller, function, sample):
        if not is_dynamic(function):  # Shrinking can leave one, which has another convention.
            return None
        return self.stateless_problem(
            function, sample, lambda *how: run_bare(caller, function, *how)
        )


def is_dynamic(function):
    return any(DYNAMIC in each.shape for each in function.inputs)


def run_bare(caller, function, inputs, placement):
    """The results come back as a struct of descriptors, of memory that the function allocates."""
    outputs, lengths = [], [3 + 2 * len(each.shape) for each in function.outputs]

    def call(sources, _):
        with caller.holding(sources) as addresses:
            pairs = zip(addresses, sources, strict=True)
            given = [caller.place_bytes(descriptor(at, b.array.shape)) for at, b in pairs]
            answer = caller.place_bytes(bytes(8 * sum(lengths)))
            caller.invoke(f"_mlir_ciface_{function.name}", answer, *given)
            numbers = np.frombuffer(caller.fetch(answer, 8 * sum(lengths)), np.int64)
            parts = np.split(numbers, np.cumsum(lengths)[:-1])
            outputs.extend(
                described(caller, *pair) for pair in zip(function.outputs, parts, strict=True)
            )

    call_once(
        SimpleNamespace(inputs=shaped(function.inputs, inputs), outputs=[]), call, inputs, placement
    )
    return outputs


def described(caller, declared, numbers):
    (_, address, offset), (shape, strides) = numbers[:3], np.split(numbers[3:], 2)
    size = declared.dtype.itemsize
    data = caller.fetch(int(address + offset * size), int((shape - 1) @ strides + 1) * size)
    return np.ndarray(shape, declared.dtype, data, strides=strides * size)
