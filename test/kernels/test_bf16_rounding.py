"""Rounding to bf16 keeps subnormals, whatever instructions the processor has."""

from functools import partial

import numpy as np
import pytest
from ml_dtypes import bfloat16

from tensormorph import building, running, stock
from tensormorph.graph.builder import Builder
from tensormorph.support import toolchain

pytestmark = pytest.mark.sanitized


def bf16_roundings():
    f = Builder()
    x, y = f.input((4,), "bf16"), f.input((4,), "bf16")
    return f.finish(f.binary("sub", x, y), f.cast(f.input((4,)), "bf16"))


def reference_library(source, library):
    stock.compile_library(source, library, reference=True)


def library_for(target):
    return partial(building.compile_library, options=building.Options(target=target))


ROUTES = {
    "host": library_for("host"),
    "scalar": library_for("scalar"),
    "reference": reference_library,
}


@pytest.mark.parametrize("route", ROUTES)
def test_bf16_results_may_be_subnormal(route, tmp_path):
    ROUTES[route](bf16_roundings(), tmp_path / "m.so")
    tiny = np.float32([2.0**-127, -(2.0**-130), 2.0**-133, 2.0**-126])
    x, y = (3 * tiny).astype(bfloat16), (2 * tiny).astype(bfloat16)
    for result in running.load(tmp_path / "m.so")(x, y, tiny):
        assert result.astype(np.float32).tolist() == tiny.tolist()


@pytest.mark.parametrize("processor", ["znver5", "sierraforest"])
@pytest.mark.parametrize("route", ROUTES)
def test_no_processor_rounds_to_bf16_by_the_flushing_instruction(
    route, processor, tmp_path, monkeypatch
):
    run = toolchain.run

    def run_as_if_there(command, *rest, **options):
        moved = [f"-march={processor}" if word == "-march=native" else word for word in command]
        return run(moved, *rest, **options)

    monkeypatch.setattr(toolchain, "run", run_as_if_there)
    ROUTES[route](bf16_roundings(), tmp_path / "m.so")
    code = run(["objdump", "-d", tmp_path / "m.so"]).stdout
    assert "subss" in code or "subps" in code
    assert "vcvtneps2bf16" not in code
