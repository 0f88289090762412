"""Times quantized models against the runtime that each was quantized for, and bf16 against f32."""

import argparse
import copy
import logging
import statistics
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import ratios
import torch
from ai_edge_litert import schema_py_generated as schema
from huggingface_hub import hf_hub_download
from onnxruntime import quantization

import tensormorph
from tensormorph import building
from tensormorph.bench import measure, networks, peers_in_int8, results, rivals, suite, timing
from tensormorph.graph import Array

SAMPLES = 8
"""Inputs to calibrate on, and as many others to measure the error on."""
TOKENS = 128


def images(seed: int) -> list[list[Array]]:
    return [
        [x] for x in np.random.default_rng(seed).standard_normal((SAMPLES, 1, 3, 224, 224), "f4")
    ]


def sentences() -> list[list[Array]]:
    ones = np.ones((1, TOKENS), np.int64)
    tokens = np.random.default_rng(0).integers(1000, 20000, (SAMPLES, 1, TOKENS))
    return [[ids, ones, 0 * ones] for ids in tokens]


def run_onnx(model: Path) -> Callable[[list[Array]], list[Array]]:
    session = rivals.onnx_session(model)
    names = [port.name for port in session.get_inputs()]
    return lambda inputs: session.run(None, dict(zip(names, inputs, strict=True)))


def error_of(run: Any, exact: Any, samples: list[list[Array]]) -> float:
    """The root mean square of the difference from the f32 model, over that of its output."""
    wanted, got = (np.stack([each(x)[0] for x in samples]) for each in (exact, run))
    return float(np.linalg.norm(got - wanted) / np.linalg.norm(wanted))


def static_files(name: str, folder: Path) -> tuple[Path, Path]:
    """The network in f32, and as ONNX Runtime's quantizer leaves it."""
    plain, quantized = folder / f"{name}.onnx", folder / f"{name}-qdq.onnx"
    if not quantized.exists():
        network = networks.build(name)
        rivals.export_onnx(network.module, network.inputs, plain)
        peers_in_int8.quantize_statically(plain, quantized, images(0))
    return plain, quantized


def dynamic_files(folder: Path) -> tuple[Path, Path]:
    plain = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    if not (quantized := folder / "minilm-dynamic.onnx").exists():
        quantization.quantize_dynamic(plain, quantized)
    return plain, quantized


def report(what: str, times: Mapping[str, timing.Timing], errors: list[float]) -> float:
    ratio = ratios.show(what, times)
    print("    error from f32:", ", ".join(map("{} {:.4f}".format, times, errors)), flush=True)
    return ratio


def onnx(arguments: argparse.Namespace, scratch: Path) -> None:
    folder, found = arguments.cache or scratch, []
    cases = {
        "MiniLM, dynamic": (*dynamic_files(folder), sentences()),
        "ResNet-50, QDQ": (*static_files("resnet50", folder), images(1)),
        "MobileNetV2, QDQ": (*static_files("mobilenetv2", folder), images(1)),
    }
    for name, (plain, quantized, samples) in cases.items():
        ours = tensormorph.compile(quantized, samples[0])
        theirs = rivals.from_session(rivals.onnx_session(quantized), samples[0])
        calls = {"TensorMorph": ours.bind(samples[0]), "ONNX Runtime": theirs.call}
        errors = [
            error_of(run, run_onnx(plain), samples) for run in (ours.run, run_onnx(quantized))
        ]
        times = timing.interleaved(calls, min_rounds=arguments.rounds)
        found.append(report(name, times, errors))
        rows = zip((results.OURS, "onnxruntime-int8"), times.values(), errors, strict=True)
        entries = [results.Entry(who, 1, [each.median], error, True) for who, each, error in rows]
        ratios.save(arguments.json, name, "ONNX int8 files", entries)
    print(f"  geometric mean {statistics.geometric_mean(found):#.3g}x")


def quantize_pt2e(network: networks.Network) -> torch.export.ExportedProgram:
    from torchao.quantization.pt2e import quantize_pt2e as steps
    from torchao.quantization.pt2e.quantizer import x86_inductor_quantizer as x86

    quantizer = x86.X86InductorQuantizer()
    quantizer.set_global(x86.get_default_x86_inductor_quantization_config())
    module = torch.export.export(copy.deepcopy(network.module), network.inputs).module()
    module = steps.prepare_pt2e(module, quantizer)
    for [x] in images(0):
        module(torch.from_numpy(x))
    return torch.export.export(steps.convert_pt2e(module), network.inputs)


def pt2e(arguments: argparse.Namespace, scratch: Path) -> None:
    """Needs the package torchao."""
    plain, twin = static_files("resnet18", arguments.cache or scratch)
    samples = images(1)
    functions = {
        "pt2e": tensormorph.compile(quantize_pt2e(networks.build("resnet18"))),
        "its ONNX twin": tensormorph.compile(twin, samples[0]),
    }
    calls = {name: function.bind(samples[0]) for name, function in functions.items()}
    errors = [error_of(each.run, run_onnx(plain), samples) for each in functions.values()]
    report("ResNet-18", timing.interleaved(calls, min_rounds=arguments.rounds), errors)


def with_signature(model: Path) -> bytearray:
    """The quantizer calibrates only a file that has one."""
    content = schema.ModelT.InitFromPackedBuf(model.read_bytes(), 0)
    ends = content.subgraphs[0].inputs, content.subgraphs[0].outputs
    inputs, outputs = ([schema.TensorMapT("x", int(each[0]))] for each in ends)
    content.signatureDefs = [schema.SignatureDefT(inputs, outputs, "main", 0)]
    builder = flatbuffers.Builder(0)
    builder.Finish(content.Pack(builder), file_identifier=b"TFL3")
    return bytearray(builder.Output())


def tflite_files(tiny: Path, folder: Path) -> list[Path]:
    """The published int8 files, and the float ones as Google's quantizer leaves them."""
    from ai_edge_quantizer import quantizer, recipe

    found = [suite.find_tiny(name, tiny) for name in ("tiny-kws-int8", "tiny-vww-int8")]
    pixels = np.random.default_rng(0).uniform(0, 255, (SAMPLES, 1, 32, 32, 3)).astype("f4")
    for name, form in (("resnet8", "int8"), ("resnet8", "dynamic"), ("vww", "dynamic")):
        tool = quantizer.Quantizer(with_signature(suite.find_tiny(f"tiny-{name}-f32", tiny)))
        is_static = form == "int8"
        steps = recipe.static_wi8_ai8() if is_static else recipe.dynamic_wi8_afp32()
        tool.load_quantization_recipe(steps)
        ranges = tool.calibrate({"main": [{"x": x} for x in pixels]}) if is_static else None
        found.append(folder / f"tiny-{name}-{form}.tflite")
        tool.quantize(ranges).export_model(str(found[-1]))
    return found


def tflite(arguments: argparse.Namespace, scratch: Path) -> None:
    """Needs the package ai-edge-quantizer."""
    if not arguments.tiny:
        raise SystemExit("the part tflite needs --tiny")
    settings = measure.Settings(building.Options(), ["litert"], (1, 2), arguments.rounds, False)
    for file in tflite_files(arguments.tiny, scratch):
        found = measure.measure(suite.from_file(file.stem, file, scratch), settings)
        for threads in settings.threads:
            own = [each for each in found.entries if each.threads == threads]
            times = {each.contender: timing.Timing(tuple(each.samples)) for each in own}
            ratios.show(f"{file.stem}, threads: {threads}", times)
        ratios.save(arguments.json, file.stem, "TFLite int8 files", found.entries)


def without_bf16(arguments: argparse.Namespace, _: Path) -> None:
    """What `--precision bf16` costs on a target that lacks the instruction."""
    for name in ("resnet18", "resnet50", "mobilenetv2", "bert", "distilbert-16"):
        case = suite.named(name, suite.default_cache(), None)
        options = {kind: building.Options("avx2", precision=kind) for kind in ("bf16", "f32")}
        calls = {
            k: building.load(case.tosa, each).bind(case.inputs()) for k, each in options.items()
        }
        ratios.race(name, calls, arguments.rounds)


def main() -> None:
    logging.disable(logging.WARNING)  # The quantizer's advice.
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the quantized files")
    parser.add_argument("--tiny", type=Path, help="where the MLPerf Tiny models are")
    parser.add_argument("--json", type=Path, help="a file of results to add to")
    ratios.run(parser, {"onnx": onnx, "pt2e": pt2e, "tflite": tflite, "without-bf16": without_bf16})


if __name__ == "__main__":
    main()
