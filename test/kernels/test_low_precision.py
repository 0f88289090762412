"""Kernels for narrow weights, bf16 products and bytes, on every target."""

import json
import re

import numpy as np
import pytest
from kernel_layers import extreme_bytes
from ml_dtypes import bfloat16

from support.every_target import TARGETS, TargetCheck, assert_right_on
from support.interpreter import Interpreter
from support.motifs.precision import attention_sample, roundable_sample
from support.processors import PORTABLE
from support.shrink import failure_report
from support.variable_calls import ContextCheck
from tensormorph import building, running
from tensormorph.graph.builder import Builder
from tensormorph.support import toolchain

ROUNDINGS = {
    "int4": {"weights": "int4"},
    "int8": {"weights": "int8"},
    "bf16": {"weights": "bf16"},
    "products": {"precision": "bf16"},
}


def roundable(rounding, seeds, **style):
    return [roundable_sample(seed, 4 if rounding == "int4" else 8, **style) for seed in seeds]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_numbers_that_survive_rounding_give_the_same_results(target, rounding):
    first = 10 * TARGETS.index(target)
    assert_right_on(target, roundable(rounding, range(first, first + 3)), **ROUNDINGS[rounding])


@pytest.mark.sanitized
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_variable_rows_on_several_threads(rounding):
    check = ContextCheck("host", threads=3, **ROUNDINGS[rounding])
    assert not failure_report(check, roundable(rounding, range(200, 206), dynamic=1))
    assert check.tally.decided_share > 0.9


def test_the_portable_spellings_of_newer_instructions():
    assert_right_on(
        "avx512bf16", roundable("products", range(300, 304)), PORTABLE, precision="bf16"
    )
    assert_right_on("avx512", [extreme_bytes()], PORTABLE, rewrite=False)


class RoughCheck(TargetCheck):
    def problem(self, function, inputs, calls):
        [(wanted, _)] = Interpreter().call(function, inputs)
        self.errors += [np.linalg.norm(got - wanted) / np.linalg.norm(wanted) for [got] in calls]


@pytest.mark.parametrize("target", ["avx512bf16", "neoni8mm", "avx2"])
def test_attention_is_rounded_only_where_that_gains(target):
    check = RoughCheck(target, precision="bf16")
    check.errors = []
    check([attention_sample(seed) for seed in range(6)])
    assert all(error < 5e-3 for error in check.errors)
    assert (max(check.errors) > 1e-5) == (target != "avx2")


def product(rows, weights):
    f = Builder()
    return f.finish(f.matmul(f.input((1, rows, len(weights))), weights))


def schedules(source, folder, target, **options):
    lowering = {"target": target, "kernel-report": folder / "kernels.json"}
    passes = building.Options(advisor="none", **options).rewrite_passes()
    passes.append(toolchain.pass_with_options("tensormorph-to-llvm", lowering))
    toolchain.run_pipeline(source, passes, folder / "lowered.mlir")
    (function,) = json.loads(lowering["kernel-report"].read_text())["functions"]
    assert not function["stock_ops"]
    return "; ".join(kernel["schedule"] for kernel in function["kernels"])


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("target", "rounding", "schedule"),
    [
        ("avx2", "int4", "pmaddwd.*4-bit weights by blocks of integers"),
        ("neondot", "int8", "sdot.*8-bit weights by blocks of integers"),
        ("neon", "int8", "fma.*8-bit weights"),
        ("avx512", "bf16", "fma.*16-bit weights"),
        ("avx512bf16", "products", "vdpbf16ps.*staged"),
        ("neoni8mm", "products", "bfdot.*staged"),
        ("avx2", "products", "fma.*in place"),
    ],
)
def test_the_target_chooses_the_instruction(target, rounding, schedule, tmp_path):
    source = product(20, np.random.default_rng(0).normal(size=(128, 64)))
    assert re.fullmatch(schedule, schedules(source, tmp_path, target, **ROUNDINGS[rounding]))


@pytest.mark.parametrize(
    ("rounding", "bits", "least", "most"),
    [
        ("int4", 4.5, 0.06, 0.085),
        ("int8", 8.5, 0.003, 0.006),
        ("bf16", 16, 0.001, 0.002),
        ("products", 16, 0.001, 0.003),
    ],
)
def test_error_and_size_on_normal_numbers(rounding, bits, least, most, tmp_path):
    x, weights = (np.random.default_rng(n).normal(size=(n, 256)).astype("f4") for n in (9, 256))
    options = building.Options(advisor="none", **{"weights": "bf16", **ROUNDINGS[rounding]})
    built = building.build(product(9, weights), tmp_path / "m.so", options)
    assert built.stored_bytes == pytest.approx(weights.size * bits / 8, rel=0.01)
    error = running.load(tmp_path / "m.so")(x[None])[0] - x @ weights
    assert least < np.linalg.norm(error) / np.linalg.norm(x @ weights) < most


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_a_row_that_is_not_finite_stays_so_and_spoils_no_other(rounding):
    x, weights = (np.random.default_rng(n).normal(size=(n, 64)).astype("f4") for n in (6, 64))
    x[0, 5], x[1, 40], x[2], x[3], x[4] = np.nan, np.inf, 0, x[3] * 1e30, x[4] * 1e-25
    options = building.Options(advisor="none", **ROUNDINGS[rounding])
    y = building.load(product(6, weights), options)(x[None])[0]
    assert not np.isfinite(y[:2]).any()
    for got, wanted in zip(y[2:], x[2:].astype(float) @ weights, strict=True):
        assert np.abs(got - wanted).max() <= 0.2 * np.abs(wanted).max()


@pytest.mark.parametrize("target", TARGETS)
def test_sums_of_bytes_never_saturate(target):
    assert_right_on(target, [extreme_bytes()], rewrite=False)


def test_avx2_takes_the_short_cuts_that_could_saturate(tmp_path):
    found = schedules(extreme_bytes().text, tmp_path, "avx2")
    assert re.match("pmaddubsw.*; pmaddwd.*; Winograd", found)


@pytest.mark.parametrize(("element", "dtype"), [("f16", np.float16), ("bf16", bfloat16)])
def test_every_half_widens_exactly_and_floats_round_to_even(element, dtype):
    halves = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    with np.errstate(all="ignore"):
        wide = halves.astype(np.float32)
        ties = (wide / 2 + np.roll(wide, 1) / 2).astype(np.float32)
        floats = np.concatenate([ties, *(np.nextafter(ties, np.float32(n)) for n in (0, np.inf))])
        floats[:4] = 65519.996, 65520, 3.4e38, -np.inf
        rounded = floats.astype(dtype).astype(np.float32)
    f = Builder()
    casts = f.cast(f.input(halves.shape, element), "f32"), f.cast(f.input(floats.shape), element)
    got = building.load(f.finish(*casts))(halves, floats)
    np.testing.assert_array_equal(got[0], wide)
    np.testing.assert_array_equal(got[1].astype(np.float32), rounded)
