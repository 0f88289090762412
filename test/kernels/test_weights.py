"""A weight is stored once, converted at compile time, and grows only as far as it may."""

import json

import numpy as np
import pytest
from kernel_layers import SAME, Net

from support.compiled import KernelCheck
from support.samples import Sample, random_values
from tensormorph.graph import Type
from tensormorph.support import toolchain

pytestmark = pytest.mark.sanitized


def sample(build, *arguments):
    g = Net("_".join([build.__name__, *map(str, arguments)]))
    outputs = build(g, *arguments)
    text = g.finish(*(outputs if isinstance(outputs, list) else [outputs]))
    return Sample(
        g.name, text, [random_values(g.rng, x.type.shape, x.type.element) for x in g.inputs]
    )


def lower(text, folder, **options):
    """The report's functions, and the bytes of constants in the library."""
    report, weights = folder / "kernels.json", folder / "weights.bin"
    options = {"target": "avx2", "kernel-report": report, "weights-file": weights, **options}
    toolchain.run_pipeline(text, [toolchain.pass_with_options("tensormorph-to-llvm", options)])
    return json.loads(report.read_text())["functions"], weights.stat().st_size


def kinds(function):
    return [kernel["kind"] for kernel in function["kernels"]]


# Shared weights

SIDE = 96
MATRIX_BYTES = 4 * SIDE * SIDE


def matrix(g, element="f32"):
    values = np.random.default_rng(0).normal(0, SIDE**-0.5, (1, SIDE, SIDE))
    return g.const(values * 300 if element == "i8" else values, element)


def recurrence(g, steps):
    x, weights = g.input((1, 4, SIDE)), matrix(g)
    for _ in range(steps):
        x = g.unary("tanh", g.matmul(x, weights))
    return x


def transposed_in_each_step(g, steps):
    x, weights = g.input((1, 4, SIDE)), matrix(g)
    for _ in range(steps):
        x = g.unary("tanh", g.matmul(x, g.transpose(weights, (0, 2, 1))))
    return x


def widened_in_each_step(g, steps):
    x, weights = g.input((1, 4, SIDE)), matrix(g, "f16")
    for _ in range(steps):
        x = g.unary("tanh", g.matmul(x, g.cast(weights, "f32")))
    return x


def written_out_in_each_step(g, steps):
    x = g.input((1, 4, SIDE))
    for _ in range(steps):
        x = g.unary("tanh", g.matmul(x, matrix(g)))
    return x


def rows_of_every_count(g, steps):
    """Alone, these products would choose panels of different widths."""
    weights = matrix(g)
    return [g.matmul(g.input((1, rows + 1, SIDE)), weights) for rows in range(min(steps, 7))]


def added_in_each_step(g, steps):
    x, weights = g.input((1, SIDE, SIDE)), matrix(g)
    for _ in range(steps):
        x = g.transpose(g.add(x, weights), (0, 2, 1))
    return x


SHARING = [
    recurrence,
    transposed_in_each_step,
    widened_in_each_step,
    written_out_in_each_step,
    rows_of_every_count,
    added_in_each_step,
]


@pytest.mark.parametrize("build", SHARING)
def test_a_weight_that_is_used_often_is_stored_once(build, tmp_path):
    _, stored = lower(sample(build, 30).text, tmp_path)
    assert stored == MATRIX_BYTES


def test_functions_and_loop_bodies_share_a_packed_weight(tmp_path):
    g = Net("looping")
    x, weights, zero = g.input((1, 1, SIDE)), matrix(g, "f16"), g.const([0.0])
    wide = g.cast(weights, "f32")
    first = g.matmul(x, wide)
    loop = f"""
      %begin = arith.constant 0 : index
      %step = arith.constant 1 : index
      %end = arith.constant 5 : index
      %last = scf.for %i = %begin to %end step %step iter_args(%y = {first.name}) -> {x.type} {{
        %next = tosa.matmul %y, {wide.name}, {zero.name}, {zero.name}
          : ({x.type}, {wide.type}, {zero.type}, {zero.type}) -> {x.type}
        scf.yield %next : {x.type}
      }}
      return %last"""
    looping = g.finish(first).replace(f"return {first.name}", loop)
    functions, stored = lower(looping + sample(widened_in_each_step, 2).text, tmp_path)
    # The copies take the carried tensor into its cell, to the next step, and out again.
    assert list(map(kinds, functions)) == [
        ["matmul", "copy", "matmul", "copy", "copy"],
        ["matmul", "matmul"],
    ]
    assert stored == MATRIX_BYTES


def scaled_differently_in_each_step(g, steps):
    x, weights = g.input((1, 4, SIDE)), matrix(g, "i8")
    for step in range(steps):
        x = g.matmul(x, g.mul(g.cast(weights, "f32"), 1 / (300 + step)))
    return x


def test_a_weight_is_not_stored_for_each_way_of_scaling_it(tmp_path):
    _, stored = lower(sample(scaled_differently_in_each_step, 30).text, tmp_path)
    assert stored == MATRIX_BYTES + MATRIX_BYTES // 4 + 4 * SIDE  # In f32, and as scaled bytes.


# Weights behind casts


def quantized(g, shape, element):
    return g.const(g.rng.integers(0, 256, shape) - (0 if element == "ui8" else 128), element)


def widened(g, element):
    return g.matmul(g.input((1, 3, SIDE)), g.cast(matrix(g, element), "f32"))


def half_convolution(g, element):
    weights = g.transpose(g.const(g.rng.normal(size=(5, 6, 1, 1)), element), (0, 2, 3, 1))
    return g.conv2d(g.input((1, 4, 4, 6)), g.cast(weights, "f32"), g.splat(0.5, (5,)))


def dequantized(g, element):
    wide = g.cast(quantized(g, (1, 20, 33), element), "i32")
    centred = g.sub(wide, g.cast(quantized(g, (1, 20, 1), element), "i32"))
    scaled = g.mul(g.cast(centred, "f32"), g.rng.uniform(0.01, 0.02, (1, 20, 1)))
    return g.matmul(g.input((1, 3, 33)), g.transpose(scaled, (0, 2, 1)))


def dequantized_to_half(g, element):
    scales = g.const(g.rng.uniform(0.01, 0.02, (1, 1, 20)), element)
    scaled = g.mul(g.cast(quantized(g, (1, 33, 20), "i8"), element), scales)
    return g.matmul(g.input((1, 3, 33)), g.cast(scaled, "f32"))


def narrowed_integers(g, element):
    weights = g.cast(g.const(g.rng.integers(-9999, 9999, (1, 9, 5)), element), "i8")
    return g.matmul(g.input((1, 3, 9), "i8"), weights)


CONVERTED = [
    *((widened, element) for element in ("f16", "bf16", "i8")),
    *(
        (build, element)
        for build in (half_convolution, dequantized_to_half)
        for element in ("f16", "bf16")
    ),
    (dequantized, "i8"),
    (dequantized, "ui8"),
    (narrowed_integers, "i16"),
]


def embedding(g, rows):
    table = g.cast(quantized(g, (1, rows, 64), "i8"), "f32")
    return g.op(
        "gather", [table, g.const([[3, 0, rows - 1]], "i32")], Type.tensor((1, 3, 64), "f32")
    )


def constants_as_results(g):
    small = g.const(g.rng.normal(size=(2, 3)))
    half = g.cast(small, "f16")
    tiled = g.op("tile", [small, g.const_shape((2, 2))], Type.tensor((4, 6), "f32"))
    return [
        half,
        g.transpose(half, (1, 0)),
        g.cast(g.splat(2.5, (3, 2), "bf16"), "f32"),
        tiled,
        g.cast(tiled, "f16"),
        g.cast(small, "i8"),
        g.cast(small, "i1"),
    ]


def long_chain_of_views(g):
    weights = g.cast(quantized(g, (1, 6, 10), "i8"), "f32")
    for _ in range(80):
        weights = g.reshape(g.transpose(weights, (0, 2, 1)), (1, 6, 10))
    return g.matmul(g.input((1, 3, 6)), weights)


def test_a_weight_behind_a_cast_is_converted_at_compile_time(tmp_path):
    functions, _ = lower("".join(sample(*case).text for case in CONVERTED), tmp_path)
    assert len(functions) == len(CONVERTED)
    for function in functions:
        assert kinds(function) in (["matmul"], ["conv"]), function["name"]
        assert "on each call" not in function["kernels"][0]["schedule"], function["name"]
        assert function["stock_ops"] == []


@pytest.mark.parametrize("rows", [5, 2000])
def test_a_gather_gets_a_converted_table(rows, tmp_path):
    (function,), _ = lower(sample(embedding, rows).text, tmp_path)
    assert kinds(function) == ["gather"]
    assert function["stock_ops"] == []
    assert not any("cast" in kernel["description"] for kernel in function["kernels"])


def test_stock_ops_get_a_converted_weight_too(tmp_path):
    g = Net("spectrum")
    x, weights = g.input((1, 8, 8)), g.cast(quantized(g, (1, 8, 8), "i8"), "f32")
    types = f"{x.type}, {x.type}"
    transform = f"""%real, %imaginary = tosa.fft2d {x.name}, {weights.name} {{inverse = false}}
      : ({types}) -> ({types})
      return %real"""
    text = g.finish(weights).replace(f"return {weights.name}", transform)
    (function,), _ = lower(text, tmp_path)
    assert function["stock_ops"] == ["tosa.fft2d"]
    assert kinds(function) == []


def test_shared_and_converted_weights_give_the_right_values():
    cases = [
        *CONVERTED,
        *((build, 4) for build in [*SHARING, scaled_differently_in_each_step]),
        (embedding, 5),
        (embedding, 2000),
        (constants_as_results,),
        (long_chain_of_views,),
    ]
    check = KernelCheck(rewrite=False)
    assert check([sample(*case) for case in cases]) == {}
    assert check.tally.decided_share > 0.99


# Winograd's forms

CHANNELS = 256
FILTER_BYTES = 4 * 9 * CHANNELS * CHANNELS


def filters(g, channels):
    return g.const(g.rng.normal(0, 0.03, (channels, 3, 3, channels)))


def large_and_small_image(g):
    return [
        g.conv2d(g.input((1, n, n, CHANNELS)), filters(g, CHANNELS), g.splat(0, (1,)), pad=SAME)
        for n in (16, 48)
    ]


@pytest.mark.parametrize(
    ("growth", "expected"),
    [
        (1, ["conv", "conv"]),
        (2, ["winograd2", "winograd2"]),
        (3.2, ["winograd2", "winograd4"]),
        (4.2, ["winograd4", "winograd4"]),
    ],
)
def test_winograd_goes_where_it_saves_most_within_the_growth(growth, expected, tmp_path):
    (function,), stored = lower(
        sample(large_and_small_image).text, tmp_path, **{"max-constant-growth": growth}
    )
    assert kinds(function) == expected
    assert stored <= growth * 2 * FILTER_BYTES
    for kernel in function["kernels"]:
        assert ("max-constant-growth" in kernel["schedule"]) == (kernel["kind"] != "winograd4")


def repeated_convolution(g, steps):
    x, weights = g.input((1, 24, 24, 32)), filters(g, 32)
    for _ in range(steps):
        x = g.conv2d(x, weights, g.splat(0, (1,)), pad=SAME)
    return x


def test_only_weights_that_are_used_once_may_exceed_the_growth(tmp_path):
    (once,), _ = lower(sample(repeated_convolution, 1).text, tmp_path)
    (often,), stored = lower(sample(repeated_convolution, 5).text, tmp_path)
    assert kinds(once) == ["winograd4"]
    assert kinds(often) == ["winograd2"] * 5
    assert stored <= 2 * 4 * 9 * 32 * 32


def awkward_filters(g, side, odd):
    """Zeros and tiny taps, which the transform's rounding loses and an infinite input shows."""
    values = g.rng.normal(size=(43, 3, 3, 40)) * g.rng.choice([0, 1e-12, 1], (43, 3, 3, 40))
    values[0, 1, 1, 0] = {"plain": 1, "infinite": np.inf, "huge": 3e38}[odd]
    return g.conv2d(g.input((1, side, side, 40)), values, g.splat(0, (1,)), pad=SAME)


def with_infinite_inputs(*arguments):
    made = sample(awkward_filters, *arguments)
    made.inputs[0][0, [1, 4], [1, 4], [3, 39]] = np.inf, -np.inf
    return made


def test_infinite_inputs_meet_the_exact_signs_of_the_taps():
    check = KernelCheck(rewrite=False, target="sse2")
    assert check([with_infinite_inputs(side, "plain") for side in (6, 20)]) == {}
    assert check.seen == {"winograd2": 1, "winograd4": 1}
    assert check.tally.decided_share > 0.99


@pytest.mark.parametrize("odd", ["infinite", "huge"])
def test_filters_that_the_transform_would_lose_are_left_alone(odd, tmp_path):
    (function,), _ = lower(with_infinite_inputs(20, odd).text, tmp_path)
    assert kinds(function) == ["conv"]
