"""Runs a decoder with narrow weights here and in llama.cpp: speed, error and size.

It needs llama-cpp-python, built for this processor, and llama.cpp's source for its converter.
"""

import argparse
import copy
import ctypes
import functools
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import llama_cpp
import numpy as np
import ratios
import torch
import transformers
from huggingface_hub import snapshot_download
from scipy.special import log_softmax
from transformers.integrations.executorch import TorchExportableModuleWithStaticCache

import tensormorph
from tensormorph.bench import results
from tensormorph.graph import Array

PROMPT, STEPS, CACHE_LENGTH = 128, 64, 256
REPEATS = 3
FORMATS: dict[str, tuple[str, dict[str, Any]]] = {
    "bf16": ("BF16", {"weights": "bf16"}),
    "bf16-products": ("BF16", {"weights": "bf16", "precision": "bf16"}),
    "int8": ("Q8_0", {"weights": "int8"}),
    "int4": ("Q4_0", {"weights": "int4"}),
}
"""Of each part: llama.cpp's type, and our options."""
TEXTS = ("objects", "execmodel", "import", "exceptions", "naming", "sequence-types")
"""Chapters of Python's reference, which every installation has."""

Feed = Callable[[Sequence[int], int], Array]
"""Takes tokens and the position of the first, and gives the last one's logits."""


class LastRow(torch.nn.Module):
    def __init__(self, head: torch.nn.Module) -> None:
        super().__init__()
        self.head = head

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.head(x[:, -1:])


def export(model: Any) -> torch.export.ExportedProgram:
    """For any number of tokens at once. Like llama.cpp, it gives only the last one's logits."""
    model = copy.deepcopy(model)
    model.lm_head = LastRow(model.lm_head)
    model.generation_config = transformers.GenerationConfig(
        use_cache=True,
        cache_implementation="static",
        max_length=CACHE_LENGTH,
        cache_config={"batch_size": 1, "max_cache_len": CACHE_LENGTH},
    )
    count = torch.export.Dim("tokens", max=CACHE_LENGTH - 1)
    inputs = {"input_ids": torch.ones(1, PROMPT).long(), "cache_position": torch.arange(PROMPT)}
    shapes = {"input_ids": {1: count}, "cache_position": {0: count}}
    wrapped = TorchExportableModuleWithStaticCache(model)
    return torch.export.export(wrapped, (), inputs, dynamic_shapes=shapes, strict=False)


def ours(library: Path) -> Feed:
    function = tensormorph.load(library)

    def feed(tokens: Sequence[int], start: int) -> Array:
        if start == 0:
            function.reset()
        positions = np.arange(start, start + len(tokens))
        return np.ravel(function(input_ids=np.array([tokens]), cache_position=positions))

    return feed


def write_gguf(arguments: argparse.Namespace, kind: str, output: Path) -> None:
    if not (whole := output.with_name("BF16.gguf")).exists():
        converter = [sys.executable, arguments.source / "convert_hf_to_gguf.py"]
        command = [*converter, snapshot_download(arguments.model), "--outtype", "bf16"]
        subprocess.run([*command, "--outfile", whole], check=True, capture_output=True)
    if not output.exists():
        parameters = llama_cpp.llama_model_quantize_default_params()
        parameters.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{kind}")
        llama_cpp.llama_model_quantize(bytes(whole), bytes(output), ctypes.byref(parameters))


def theirs(file: Path) -> Feed:
    model = llama_cpp.Llama(
        str(file), n_ctx=CACHE_LENGTH, n_threads=1, n_threads_batch=1, verbose=False
    )

    def feed(tokens: Sequence[int], start: int) -> Array:
        model.n_tokens = start
        model.eval(tokens)
        logits = llama_cpp.llama_get_logits_ith(model.ctx, -1)
        return np.ctypeslib.as_array(logits, (model.n_vocab(),)).copy()

    return feed


def generate(feed: Feed, tokens: Sequence[int]) -> tuple[Array, float, float]:
    """The logits along a given text, and the seconds of the prompt and of the steps."""
    start = time.perf_counter()
    logits = [feed(tokens[:PROMPT], 0)]
    middle = time.perf_counter()
    logits += [feed([tokens[place]], place) for place in range(PROMPT, PROMPT + STEPS)]
    return np.stack(logits), middle - start, time.perf_counter() - middle


def divergence(expected: Array, actual: Array) -> float:
    wanted, got = (log_softmax(x.astype(np.float64), -1) for x in (expected, actual))
    return float((np.exp(wanted) * (wanted - got)).sum(-1).mean())


@functools.cache
def reference(name: str) -> tuple[Any, list[list[int]], Array]:
    """The model, the texts, and PyTorch's f32 logits along them."""
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    texts = [tokenizer(topics[each][:2000]).input_ids[: PROMPT + STEPS] for each in TEXTS]
    with torch.no_grad():
        logits = model(torch.tensor(texts), use_cache=False, logits_to_keep=STEPS + 1).logits
    return model, texts, logits.numpy()


def compare(part: str, arguments: argparse.Namespace, scratch: Path) -> None:
    model, texts, expected = reference(arguments.model)
    folder = arguments.cache or scratch
    kind, options = FORMATS[part]
    library, file = folder / f"{part}.so", folder / f"{kind}.gguf"
    if not library.exists():
        tensormorph.compile(export(model), variable_sizes=True, output=library, **options)
    write_gguf(arguments, kind, file)
    feeds = {"TensorMorph": (ours(library), library), "llama.cpp": (theirs(file), file)}
    rounds = [[generate(feed, text) for feed, _ in feeds.values()] for text in texts * REPEATS]
    entries: dict[str, list[results.Entry]] = {"prompt": [], "decoding": []}
    for (name, (_, path)), runs in zip(feeds.items(), zip(*rounds, strict=True), strict=True):
        logits, prompt, steps = zip(*runs, strict=True)
        error = divergence(expected, np.stack(logits[: len(texts)]))
        print(
            f"  {name:<12} prompt {PROMPT / statistics.median(prompt):5.0f} tokens/s   decoding "
            f"{STEPS / statistics.median(steps):5.1f} tokens/s   KL divergence "
            f"{error:.5f}   {path.stat().st_size / 1e6:.1f} MB"
        )
        for phase, seconds in zip(entries.values(), (prompt, steps), strict=True):
            phase.append(results.Entry(name.lower(), 1, list(seconds), error, True))
    gains = [statistics.median(b[i] / a[i] for a, b in rounds) for i in (1, 2)]
    print("  prompt {:#.3g}x, decoding {:#.3g}x".format(*gains), flush=True)
    for phase_name, phase in entries.items():
        title = f"{arguments.model.rpartition('/')[2]} {phase_name}, {part}"
        ratios.save(arguments.json, title, "narrow weights", phase)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--source", type=Path, required=True, help="the folder with convert_hf_to_gguf.py")
    add("--model", default="HuggingFaceTB/SmolLM2-135M", help="(default: %(default)s)")
    add("--cache", type=Path, help="a folder that keeps the libraries and the GGUF files")
    add("--json", type=Path, help="a file of results to add to")
    ratios.run(parser, {name: functools.partial(compare, name) for name in FORMATS})


if __name__ == "__main__":
    main()
