"""Times torch.compile with our back end against Inductor, and its first call in two processes."""

import argparse
import functools
import multiprocessing
import os
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import huggingface_hub
import ratios
import timm
import torch
import transformers
from torch.utils._pytree import tree_leaves

from tensormorph.dynamo import FallbackWarning

LENGTHS = (16, 64, 256)
INDUCTOR = {"Inductor": {}, "frozen": {"freezing": True}}
"""With freezing, it folds and packs the weights as we do."""

Calls = dict[str, dict[str, torch.Tensor]]
Build = Callable[[], tuple[torch.nn.Module, Calls]]


def resnet18() -> tuple[torch.nn.Module, Calls]:
    model = timm.create_model("resnet18.a1_in1k", pretrained=True)
    return model.eval(), {"224x224": {"x": torch.randn(1, 3, 224, 224)}}


def minilm() -> tuple[torch.nn.Module, Calls]:
    model = transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    calls = {}
    for length in LENGTHS:
        tokens = torch.randint(1000, 20000, (1, length))
        calls[f"length {length}"] = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
    return model.eval(), calls


def start_up(build: Build, backend: str) -> tuple[float, float]:
    """The seconds to the end of the first call at each shape, and those spent in the back end."""
    (model, calls), inside = build(), []

    def timed(function: Callable[..., Any], *given: Any) -> Any:
        start = time.perf_counter()
        result = function(*given)
        inside.append(time.perf_counter() - start)
        return result

    def timed_backend(*given: Any) -> Callable[..., Any]:
        compiled = timed(timed(torch._dynamo.lookup_backend, backend), *given)
        return functools.partial(timed, compiled)

    start = time.perf_counter()
    with torch.no_grad():
        compiled = torch.compile(model, backend=timed_backend)
        for inputs in calls.values():
            compiled(**inputs)
    return time.perf_counter() - start, sum(inside)


def in_new_process(build: Build, backend: str) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(start_up, build, backend).result()


def start_twice(build: Build, arguments: argparse.Namespace, folder: Path) -> None:
    os.environ["XDG_CACHE_HOME"] = str(folder)
    first, second = (in_new_process(build, "tensormorph") for _ in range(2))
    for what, cold, warm in zip(("in all", "in the back end"), first, second, strict=True):
        print(f"  {what}: {cold:.1f} s, and {warm:.2f} s in a second process: {warm / cold:.2f}x")
    print(f"  with a back end that compiles nothing: {in_new_process(build, 'eager')[0]:.1f} s")


@torch.no_grad()
def race(build: Build, arguments: argparse.Namespace, folder: Path) -> None:
    model, calls = build()
    torch.compiler.reset()
    ours = torch.compile(model, backend="tensormorph")
    for what, inputs in calls.items():
        expected = [x.numpy() for x in tree_leaves(model(**inputs))]
        ratios.check(what, expected, [x.numpy() for x in tree_leaves(ours(**inputs))])
    for name, options in INDUCTOR.items():
        with torch._inductor.config.patch(options):
            # At its best, it has code for each shape.
            theirs = torch.compile(model, dynamic=False, options=options)
            for what, inputs in calls.items():
                pair = {"TensorMorph": ours, name: theirs}
                bound = {who: functools.partial(each, **inputs) for who, each in pair.items()}
                ratios.race(what, bound, arguments.rounds)


def main() -> None:
    os.environ["HF_HOME"] = huggingface_hub.constants.HF_HOME  # It follows XDG_CACHE_HOME.
    warnings.simplefilter("error", FallbackWarning)
    torch.compiler.config.recompile_limit = 32
    parts: dict[str, ratios.Part] = {}
    for build in (resnet18, minilm):
        parts[build.__name__] = functools.partial(race, build)
        parts[f"{build.__name__}-start"] = functools.partial(start_twice, build)
    ratios.run(argparse.ArgumentParser(description=__doc__), parts)


if __name__ == "__main__":
    main()
