"""Generates text with a decoder whose cache is compiled state, and weighs attention's memory."""

import argparse
import itertools
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import ratios
import torch
import transformers
from transformers.integrations.executorch import convert_and_export_with_cache

import tensormorph
from tensormorph.bench import timing
from tensormorph.graph import Array
from tensormorph.graph.summary import format_bytes

PROMPTS = ("The capital of France is", "To sort a list of numbers in Python, you can")
SHORT_CACHE = 16
ATTENTION_LENGTHS = (1024, 2048, 4096, 8192)
HEADS, HEAD_WIDTH = 4, 64

# A process of its own has no freed memory to reuse. Writing 5 resets its peak.
_WEIGH = """
import pathlib, re, sys, numpy, tensormorph
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
function, inputs = tensormorph.load(sys.argv[1]), list(numpy.load(sys.argv[2]))
pathlib.Path("/proc/self/clear_refs").write_text("5")
before = peak()
function.run(inputs)
print(1024 * (peak() - before))
"""


def step_inputs(token: int, position: int) -> dict[str, Array]:
    return {"input_ids": np.array([[token]]), "cache_position": np.array([position])}


def our_tokens(function: Any, prompt: Sequence[int]) -> Iterator[int]:
    """The greedy continuation, one call for each token of the prompt too."""
    function.reset()
    tokens = list(prompt)
    for position in itertools.count():
        logits = function(**step_inputs(tokens[position], position))
        if position == len(tokens) - 1:
            tokens.append(int(logits.argmax()))
            yield tokens[-1]


def pytorch_tokens(model: Any, prompt: Sequence[int]) -> Iterator[int]:
    """With a cache that grows, which is PyTorch's faster way."""
    cache, tokens = transformers.DynamicCache(config=model.config), list(prompt)
    while True:
        with torch.no_grad():
            logits = model(torch.tensor([tokens]), cache=cache, use_cache=True).logits
        tokens = [int(logits[0, -1].argmax())]
        yield tokens[0]


def first(tokens: Iterator[Any], count: int) -> list[Any]:
    return list(itertools.islice(tokens, count))


def compile_decoder(model: Any, cache_length: int, library: Path) -> None:
    model.generation_config = transformers.GenerationConfig(
        use_cache=True,
        cache_implementation="static",
        max_length=cache_length,
        cache_config={"batch_size": 1, "max_cache_len": cache_length},
    )
    tensormorph.compile(convert_and_export_with_cache(model), output=library)


def check_interleaved(
    model: Any, loads: Sequence[Any], prompts: Sequence[list[int]], count: int
) -> list[list[int]]:
    """Each load continues its own prompt, and they take turns."""
    turns = first(zip(*map(our_tokens, loads, prompts), strict=True), count)
    continuations = [list(tokens) for tokens in zip(*turns, strict=True)]
    for prompt, ours in zip(prompts, continuations, strict=True):
        if ours != (expected := first(pytorch_tokens(model, prompt), count)):
            raise SystemExit(f"after {prompt}, PyTorch generates\n{expected}\nbut we do\n{ours}")
    return continuations


def time_decoding(model: Any, function: Any, prompt: list[int], count: int) -> None:
    """Each round makes one more token. Warming up takes the prompts, and two tokens at most."""
    streams = {
        "TensorMorph": our_tokens(function, prompt),
        "PyTorch": pytorch_tokens(model, prompt),
    }
    calls = {name: stream.__next__ for name, stream in streams.items()}
    ours, theirs = timing.interleaved(calls, seconds=0, min_rounds=count).values()
    print(
        f"  decoding: TensorMorph {1 / ours.median:.1f} tokens/s, PyTorch "
        f"{1 / theirs.median:.1f} tokens/s   {theirs.median / ours.median:.2f}x"
    )


def step_after(model: Any, function: Any, filled: int) -> Any:
    """The call that takes one more token, once the cache holds `filled` random ones."""
    tokens = torch.randint(model.config.vocab_size, (1, filled + 1))
    function.reset()
    for position, token in enumerate(tokens[0].tolist()):
        inputs = step_inputs(token, position)
        logits = function(**inputs)
    with torch.no_grad():
        expected = model(tokens, use_cache=False, logits_to_keep=1).logits.numpy()
    ratios.check(f"the logits after {filled} tokens", [expected], [logits])
    return function.bind(list(inputs.values()))


def generation(arguments: argparse.Namespace, folder: Path) -> None:
    model = transformers.AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    prompts = [tokenizer(text).input_ids for text in PROMPTS]
    needed = max(SHORT_CACHE, max(map(len, prompts)) + arguments.tokens + 2)
    if arguments.cache_length <= needed:
        raise SystemExit(f"--cache-length must be over {needed} for {arguments.tokens} tokens")
    compile_decoder(model.eval(), arguments.cache_length, folder / "decoder.so")
    loads = [tensormorph.load(folder / "decoder.so") for _ in prompts]
    continuations = check_interleaved(model, loads, prompts, arguments.tokens)
    print(f"  two interleaved loads give PyTorch's {arguments.tokens} greedy tokens:")
    for prompt, tokens in zip(prompts, continuations, strict=True):
        print(f"    {tokenizer.decode(prompt + tokens)!r}")
    time_decoding(model, loads[0], prompts[0], arguments.tokens)
    calls = {
        f"after {filled}": step_after(model, function, filled)
        for function, filled in zip(loads, (SHORT_CACHE, arguments.cache_length - 1), strict=True)
    }
    ratios.race("one token", calls, arguments.rounds)


class Attention(torch.nn.Module):
    def __init__(self, is_causal: bool) -> None:
        super().__init__()
        self.is_causal = is_causal

    def forward(self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        attend = torch.nn.functional.scaled_dot_product_attention
        return attend(query, key, value, is_causal=self.is_causal)


def peak_bytes(module: torch.nn.Module, length: int, folder: Path) -> int:
    """What the first call adds to the resident memory: workspace, constants and the output."""
    library, saved = folder / "attention.so", folder / "inputs.npy"
    inputs = list(torch.randn(3, 1, HEADS, length, HEAD_WIDTH).numpy())
    actual = tensormorph.compile(module, inputs, output=library).run(inputs)
    ratios.check(f"{length} tokens", ratios.pytorch_outputs(module, inputs), actual)
    np.save(saved, inputs)
    return int(subprocess.check_output([sys.executable, "-c", _WEIGH, library, saved]))


def attention(arguments: argparse.Namespace, folder: Path) -> None:
    print(f"  peak memory of a call, with {HEADS} heads of {HEAD_WIDTH}")
    for name, module in {"plain": Attention(False), "causal": Attention(True)}.items():
        peaks = []
        for length in ATTENTION_LENGTHS:
            peaks.append(peak_bytes(module, length, folder))
            growth = f"   {peaks[-1] / peaks[-2]:.2f}x the last" if len(peaks) > 1 else ""
            print(
                f"  {name:<6} {length:>5} tokens {format_bytes(peaks[-1]):>9}{growth}", flush=True
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--model", default="HuggingFaceTB/SmolLM2-135M", help="(default: %(default)s)")
    add("--tokens", type=int, default=64, help="to generate (default: %(default)s)")
    add("--cache-length", type=int, default=2048, help="(default: %(default)s)")
    ratios.run(parser, {"generation": generation, "attention": attention})


if __name__ == "__main__":
    main()
