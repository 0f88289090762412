"""The graphs in test/cases, on which a plausible rewrite or stock MLIR goes wrong."""

from functools import cache

import numpy as np
import pytest

from support.cases import CASE_FOLDERS, case_files, case_samples, prefix_of, with_prefix
from support.compiled import KernelCheck, StockCheck
from support.interpreter import Interpreter
from support.rewrites import ERASE_CLAMPS, EXPAND, FP_MODES, SINGLE_PASSES, RewriteCheck
from support.samples import functions_of, generic_text
from tensormorph.support.toolchain import pass_with_options

# Elided weights and custom ops have no values; the rest must be compared.
WITHOUT_VALUES = {
    "elided_weights",
    "foreign_ops_in_between",
    "reduce_sum_of_elided_integer_constant",
    "slice_of_elided_constant",
}


def all_cases():
    return "\n".join(with_prefix(p.read_text(), prefix_of(p)) for p in case_files(*CASE_FOLDERS))


def test_every_case_with_values_is_compared():
    compared = {sample.name.partition("__")[0] for sample in case_samples(*CASE_FOLDERS)}
    assert {prefix_of(path) for path in case_files(*CASE_FOLDERS)} - compared == WITHOUT_VALUES


@pytest.mark.sanitized
@pytest.mark.parametrize("mode", FP_MODES)
@pytest.mark.parametrize("special_share", [0, 0.05])
def test_tosa_opt_keeps_values(mode, special_share):
    check = RewriteCheck(mode=mode)
    assert check(case_samples(*CASE_FOLDERS, special_share=special_share)) == {}
    assert check.tally.decided_share > (0.5 if mode == "finite" else 0.98)
    assert check.seen.total() > 50


@pytest.mark.parametrize(
    "check",
    [
        RewriteCheck(options={"erase-fused-clamps": True}),
        RewriteCheck(prelude=ERASE_CLAMPS),
        RewriteCheck(EXPAND, prelude=ERASE_CLAMPS),
    ],
    ids=str,
)
def test_erased_clamps_keep_values(check):
    assert check(case_samples(*CASE_FOLDERS)) == {}


@pytest.mark.parametrize("name", SINGLE_PASSES)
def test_single_pass_keeps_values(name):
    check = RewriteCheck(name)
    assert check(case_samples(*CASE_FOLDERS)) == {}
    assert check.seen


@pytest.mark.sanitized
@pytest.mark.parametrize("name", ["tosa-opt", *SINGLE_PASSES, EXPAND])
def test_output_parses_again_and_is_a_fixed_point(name):
    once = generic_text(all_cases(), [name])
    assert generic_text(once, [name]) == once


def test_values_through_stock_lowering():
    check = StockCheck(["tosa-opt"])
    assert check(case_samples("values")) == {}
    assert check.tally.decided_share > 0.98


@pytest.mark.parametrize(
    "options", [{}, {"rewrite": False, "fp_mode": "strict"}], ids=["optimized", "as given"]
)
def test_values_through_our_kernels(options):
    samples = case_samples(*CASE_FOLDERS)
    functions = functions_of(generic_text(all_cases()))
    # Compiled code takes static shapes. LLVM has no arithmetic in f8, stock lowering needs constant
    # zero points, and a library that calls an undefined function cannot be loaded.
    left_out = {"f8_weights", "zero_points_and_shift_as_arguments", "several_functions"} | {
        name.partition("__")[0]
        for name, function in functions.items()
        if not all(t.is_tensor and t.is_static for t in function.inputs + function.outputs)
    }
    check = KernelCheck(**options)
    assert check([s for s in samples if s.name.partition("__")[0] not in left_out]) == {}
    assert check.tally.decided_share > 0.98


@cache
def optimized(mode):
    return functions_of(
        generic_text(all_cases(), [pass_with_options("tosa-opt", {"fp-mode": mode})])
    )


@pytest.mark.parametrize(
    ("case", "mode", "given", "expected"),
    [
        ("int8_double_negate_saturates", "relaxed", [False, 5], [-127]),
        ("int8_splat_product_widens", "relaxed", [0], [-7700]),
        ("plus_zero_changes_sign_of_zero", "strict", [1], [np.inf]),
        ("times_zero_with_nan_or_infinity", "relaxed", [-1, 1], [np.nan, np.nan]),
        ("true_cast_to_float", "relaxed", [0], [1]),
        ("unbounded_clamp_that_ignores_nan", "relaxed", [-1], [-np.inf]),
    ],
)
def test_the_values_that_stock_folds_wrongly(case, mode, given, expected):
    function = optimized(mode)[f"{case}__main"]
    inputs = [np.full(t.shape, value) for t, value in zip(function.inputs, given, strict=True)]
    for result, value in zip(Interpreter().call(function, inputs), expected, strict=True):
        np.testing.assert_array_equal(result.values, value)
