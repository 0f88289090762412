"""Hand-written graphs as samples."""

import re
from functools import cache
from pathlib import Path

from support.interpreter import Interpreter, UnsupportedError
from support.samples import Sample, functions_of, generic_text, random_inputs

TEST_FOLDER = Path(__file__).resolve().parents[1]
CASE_FOLDERS = ("values", "shapes", "stock-faults")


def case_files(*folders):
    return [
        path for name in folders for path in sorted((TEST_FOLDER / "cases" / name).glob("*.mlir"))
    ]


def prefix_of(path):
    return path.stem.replace("-", "_")


def with_prefix(text, prefix):
    """The text with each symbol renamed, so that many texts can share a module."""
    return re.sub(r"@(?=\w)", f"@{prefix}__", text)


def is_runnable(function, inputs):
    try:
        Interpreter().call(function, inputs)
    except UnsupportedError:
        return False
    return True


def samples_of(texts, special_share=0.0):
    """A sample for each function that has values to compare. `texts` are keyed by a prefix."""
    texts = {prefix: with_prefix(text, prefix) for prefix, text in texts.items()}
    samples = []
    for name, function in functions_of(generic_text("\n".join(texts.values()))).items():
        if function.has_body:
            inputs = random_inputs(function, 0, special_share)
            if is_runnable(function, inputs):
                samples.append(Sample(name, texts[name.partition("__")[0]], inputs))
    return samples


@cache
def case_samples(*folders, special_share=0.0):
    texts = {prefix_of(path): path.read_text() for path in case_files(*folders)}
    return samples_of(texts, special_share)
