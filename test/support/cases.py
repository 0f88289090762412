"""Hand-written graphs as samples."""

import re
from functools import cache
from pathlib import Path

from support.interpreter import Interpreter, InvalidGraphError, UnsupportedError
from support.samples import Sample, functions_of, generic_text, random_inputs

TEST_FOLDER = Path(__file__).resolve().parents[1]
CASE_FOLDERS = ("values", "shapes", "stock-faults")
LARGEST_TENSOR = 1 << 22


def case_files(*folders):
    return [
        path for name in folders for path in sorted((TEST_FOLDER / "cases" / name).glob("*.mlir"))
    ]


def prefix_of(path):
    return path.stem.replace("-", "_")


def with_prefix(text, prefix):
    """The text with each symbol renamed, so that many texts can share a module."""
    return re.sub(r"@(?=\w)", f"@{prefix}__", text)


def inputs_that_run(function, special_share):
    """None if the function has no values, is huge, or no one size fits its dynamic dimensions."""
    if any(value.type.size > LARGEST_TENSOR for op in function.walk() for value in op.results):
        return None
    for extent in (3, 2, 4, 5, 6, 1):
        inputs = random_inputs(function, special_share, extent)
        try:
            Interpreter().call(function, inputs)
        except UnsupportedError:
            break
        except InvalidGraphError:
            continue
        return inputs
    return None


def samples_of(texts, special_share=0.0):
    """A sample for each function that has values to compare. `texts` are keyed by a prefix."""
    texts = {prefix: with_prefix(text, prefix) for prefix, text in texts.items()}
    samples = []
    for name, function in functions_of(generic_text("\n".join(texts.values()))).items():
        if function.has_body and (inputs := inputs_that_run(function, special_share)) is not None:
            samples.append(Sample(name, texts[name.partition("__")[0]], inputs))
    return samples


@cache
def case_samples(*folders, special_share=0.0):
    texts = {prefix_of(path): path.read_text() for path in case_files(*folders)}
    return samples_of(texts, special_share)
