"""The other ways to run a network, each set up as its documentation advises for speed."""

import contextlib
import functools
import io
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from tensormorph import building, graph, importing, running, stock
from tensormorph.bench import machine, peers_in_int8, suite
from tensormorph.bench.suite import Case
from tensormorph.graph import Array
from tensormorph.importing.extras import require, version_of
from tensormorph.support import files, toolchain
from tensormorph.support.errors import TensorMorphError

SPIN_MICROSECONDS = 1000
"""How long an idle worker spins: longer than any gap within a turn, and no longer."""

_IREE_FLAGS = (
    "--iree-input-type=tosa",
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
    "--iree-opt-data-tiling",
    "--iree-global-opt-use-im2col-for-convs",
)


class NotApplicableError(TensorMorphError):
    """The rival does not take this kind of model or this many threads, which needs no remark."""


@dataclass(frozen=True)
class Runner:
    call: Callable[[], object]
    """One inference, with the inputs already in place."""
    outputs: Callable[[], list[Array]] | None
    """Runs once more and gives the results."""


def from_library(function: running.CompiledFunction, inputs: list[Array]) -> Runner:
    return Runner(function.bind(inputs), lambda: function.run(inputs))


def _stock(case: Case, inputs: list[Array], threads: int, fused: bool) -> Runner:
    if threads > 1:
        raise NotApplicableError
    source = case.stock_optimized if fused else case.tosa
    passes = stock.lowering_passes(graph.load(source, weights=False), fuse_elementwise=fused)
    library = case.cached(
        f"stock-{suite.digest([source.name, machine.processor(), *passes])}.so",
        lambda path: stock.compile_library(source, path, fuse_elementwise=fused),
    )
    return from_library(running.load(library), inputs)


def stock_fused(case: Case, inputs: list[Array], threads: int) -> Runner:
    return _stock(case, inputs, threads, fused=True)


def stock_unfused(case: Case, inputs: list[Array], threads: int) -> Runner:
    return _stock(case, inputs, threads, fused=False)


def memcpy(case: Case, inputs: list[Array], threads: int) -> Runner:
    if threads > 1:
        raise NotApplicableError
    copy = inputs[0].copy()
    return Runner(lambda: np.copyto(copy, inputs[0]), None)


def export_onnx(model: Any, arguments: Sequence[Any], output: Path) -> None:
    torch = require("torch", "bench")
    with contextlib.redirect_stdout(io.StringIO()):
        torch.onnx.export(model, tuple(arguments), output, external_data=False, opset_version=20)


def _export_onnx(case: Case, inputs: list[Array], output: Path) -> None:
    if case.source:
        source: Any = importing.open_sources(case.source, importing.Request(inputs))["main"]
        model, arguments = source.program, ()
    else:
        network = suite.network(case.name)
        model, arguments = network.module, network.inputs
    export_onnx(model, arguments, output)


def _write_onnx(case: Case, inputs: list[Array], folder: Path) -> Path:
    if case.onnx:
        return case.onnx
    if case.kind == "onnx" and case.source:
        return case.source
    if case.kind in ("torch", "network"):
        return case.exported("model.onnx", lambda path: _export_onnx(case, inputs, path))
    output = folder / "model.onnx"
    # The file's own shapes are those of a batch of one.
    if case.kind == "tflite" and all(array.shape[:1] == (1,) for array in inputs):
        converter = require("tensormorph.bench.tflite_to_onnx", "bench")
        with contextlib.suppress(converter.UnsupportedOpError):
            converter.convert(case.source, output)
            return output
    # An exporter would have folded the batch norms and constants, so our rewrites do it here.
    options = replace(building.Options(), advisor="none", pass_options={"fuse-fanout": False})
    function = building.optimize(case.tosa, options).function()
    require("tensormorph.bench.tosa_to_onnx", "bench").convert(function, output)
    return output


def onnx_session(model: Path, threads: int = 1) -> Any:
    ort = require("onnxruntime", "bench")
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.spin_duration_us", str(SPIN_MICROSECONDS))
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def from_session(session: Any, inputs: list[Array]) -> Runner:
    ort = require("onnxruntime", "bench")
    feeds = {port.name: x for port, x in zip(session.get_inputs(), inputs, strict=True)}
    binding, outputs = session.io_binding(), session.run(None, feeds)
    for name, array in feeds.items():
        binding.bind_cpu_input(name, array)
    for port, array in zip(session.get_outputs(), outputs, strict=True):
        binding.bind_ortvalue_output(port.name, ort.OrtValue.ortvalue_from_numpy(array))

    def results() -> list[Array]:
        session.run_with_iobinding(binding)
        return list(outputs)

    return Runner(lambda: session.run_with_iobinding(binding), results)


def onnx_runtime(case: Case, inputs: list[Array], threads: int) -> Runner:
    with files.scratch_folder() as folder:
        return from_session(onnx_session(_write_onnx(case, inputs, folder), threads), inputs)


def onnx_runtime_int8(case: Case, inputs: list[Array], threads: int) -> Runner:
    with files.scratch_folder() as folder:
        peers_in_int8.quantize(_write_onnx(case, inputs, folder), folder / "int8.onnx", inputs)
        return from_session(onnx_session(folder / "int8.onnx", threads), inputs)


def import_openvino() -> ModuleType:
    """Without its model converter, which is optional, and reports each import to Intel."""
    converter = "openvino.tools.ovc"
    modules: dict[str, Any] = sys.modules
    modules.setdefault(converter, None)  # Importing it now fails.
    try:
        return require("openvino", "bench")
    finally:
        if modules[converter] is None:
            del modules[converter]


def load_openvino(
    model: Path, inputs: list[Array], threads: int = 1, precision: str = "f32"
) -> Runner:
    ov = import_openvino()
    core = ov.Core()
    if precision == "bf16" and "BF16" not in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
        raise TensorMorphError("this processor has no bf16 products")
    network = core.read_model(model)
    network.reshape({index: ov.PartialShape(list(x.shape)) for index, x in enumerate(inputs)})
    settings = {
        "INFERENCE_PRECISION_HINT": precision,
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        # Latency mode would otherwise use fewer threads than that, where two share a core.
        "ENABLE_HYPER_THREADING": True,
        # No other contender is pinned, and they share the calling thread.
        "ENABLE_CPU_PINNING": False,
    }
    request = core.compile_model(network, "CPU", settings).create_infer_request()
    for index, array in enumerate(inputs):
        request.get_input_tensor(index).data[...] = array
    # The binding's own method skips the wrapper's handling of inputs, and shares the outputs.
    call = functools.partial(ov._pyopenvino.InferRequest.infer, request, {}, True, False)
    return Runner(call, lambda: [array.copy() for array in call().values()])


def openvino(case: Case, inputs: list[Array], threads: int, precision: str = "f32") -> Runner:
    with files.scratch_folder() as folder:
        return load_openvino(_write_onnx(case, inputs, folder), inputs, threads, precision)


def litert(case: Case, inputs: list[Array], threads: int) -> Runner:
    """The interpreter hands every op that it can to XNNPACK by default."""
    if case.kind != "tflite":
        raise NotApplicableError
    module = require("ai_edge_litert.interpreter", "bench")
    interpreter = module.Interpreter(str(case.source), num_threads=threads)
    ports = [port["index"] for port in interpreter.get_input_details()]
    for port, array in zip(ports, inputs, strict=True):
        interpreter.resize_tensor_input(port, array.shape)
    interpreter.allocate_tensors()

    def results() -> list[Array]:
        for port, array in zip(ports, inputs, strict=True):
            interpreter.set_tensor(port, array)
        interpreter.invoke()
        return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]

    return Runner(interpreter.invoke, results)


def compile_with_iree(source: toolchain.Source, output: Path) -> None:
    compiler = require("iree.compiler.tools.binaries", "bench").find_tool("iree-compile")
    text = toolchain.run_pipeline(source, plugin=False, flags=["--mlir-print-op-generic"]).stdout
    toolchain.run([compiler, "-", *_IREE_FLAGS, "-o", output], text)


def load_iree(compiled: Path, function: str, inputs: list[Array], threads: int = 1) -> Runner:
    iree = require("iree.runtime", "bench")
    iree.flags.parse_flags(f"--task_topology_group_count={threads}")
    # get_driver would give a cached one, with the first caller's number of threads.
    driver = iree._binding.create_hal_driver("local-sync" if threads == 1 else "local-task")
    device, instance = driver.create_default_device(), iree.VmInstance()
    module = iree.VmModule.copy_buffer(instance, compiled.read_bytes())
    context = iree.VmContext(instance, [iree.create_hal_module(instance, device), module])
    invoke = iree.FunctionInvoker(context, device, module.lookup_function(function))
    arguments = [iree.asdevicearray(device, array) for array in inputs]

    def results() -> list[Array]:
        outputs = invoke(*arguments)
        return [x.to_host().copy() for x in (outputs if isinstance(outputs, tuple) else [outputs])]

    return Runner(lambda: invoke(*arguments), results)


def iree(case: Case, inputs: list[Array], threads: int) -> Runner:
    key = suite.digest([version_of("iree-base-compiler"), machine.processor(), *_IREE_FLAGS])
    compiled = case.cached(f"iree-{key}.vmfb", lambda path: compile_with_iree(case.tosa, path))
    name = case.outline.function().name
    return load_iree(compiled, name, inputs, threads)


RIVALS: dict[str, Callable[[Case, list[Array], int], Runner]] = {
    "onnxruntime": onnx_runtime,
    "onnxruntime-int8": onnx_runtime_int8,
    "openvino": openvino,
    "openvino-bf16": functools.partial(openvino, precision="bf16"),
    "litert": litert,
    "iree": iree,
    "stock": stock_fused,
    "stock-unfused": stock_unfused,
    "memcpy": memcpy,
}
DEFAULT_RIVALS = ("onnxruntime", "openvino", "litert", "iree", "stock")
CHAIN_RIVALS = ("stock", "stock-unfused", "memcpy")
