"""The reference must itself be right: it is held against the specification and stock lowering."""

from dataclasses import replace

import numpy as np
import pytest

from support import random_ops
from support.campaign import failure_report
from support.cases import TEST_FOLDER
from support.compiled import StockCheck
from support.interpreter import Interpreter, InvalidGraphError
from support.motifs import random_sample
from support.operators import OPERATORS
from support.random_graph import Style
from support.samples import Sample, difference, functions_of, generic_text, random_inputs
from support.slack import Freedom
from tensormorph.graph import Type
from tensormorph.graph.builder import Builder

NAN, INF = np.nan, np.inf
RELAXED = Freedom("relaxed")
RARE_OPS = (TEST_FOLDER / "numerical" / "rare-ops.mlir").read_text()


def evaluate(build, *inputs, element="f32", **options):
    f = Builder()
    text = f.finish(build(f, *(f.input(np.shape(x), element) for x in inputs)))
    return Interpreter(**options).call(functions_of(generic_text(text))["main"], inputs)


def reduce_max(nan_mode):
    attributes = {"axis": "1 : i32", "nan_mode": f"#tosa.nan_mode<{nan_mode}>"}
    return lambda f, x: f.op("reduce_max", [x], Type((3, 1), "f32"), attributes)


def bilinear_resize(f, x):
    shapes = map(f.const_shape, ([1, 1, 4, 2], [0, -1], [0, 1]))
    return f.op(
        "resize", [x, *shapes], Type((1, 1, 4, 1), "i32"), {"mode": "#tosa.resize_mode<BILINEAR>"}
    )


# Worked out by hand, at the points where stock lowering departs from the specification.
@pytest.mark.parametrize(
    ("build", "element", "given", "expected"),
    [
        (reduce_max("PROPAGATE"), "f32", [[NAN, 1], [NAN, NAN], [-INF, -INF]], [NAN, NAN, -INF]),
        (reduce_max("IGNORE"), "f32", [[NAN, 1], [NAN, NAN], [-INF, -INF]], [1, NAN, -INF]),
        (lambda f, x: f.mul(x, 0), "f32", [NAN, INF, 2], [NAN, NAN, 0]),
        (lambda f, x: f.unary("negate", x), "i8", [-128, 127], [127, -127]),
        (lambda f, x: f.cast(x, "i8"), "f32", [0.5, 1.5, -2.5, 300, -INF], [0, 2, -2, 127, -128]),
        (lambda f, x: f.cast(x, "bf16"), "f32", [257, 259], [256, 260]),
        (lambda f, x: f.cast(x, "f32"), "i1", [True, False], [1, 0]),
        (bilinear_resize, "i8", [[[[10], [20]]]], [40, 50, 70, 80]),
    ],
)
def test_values_from_the_specification(build, element, given, expected):
    (result,) = evaluate(build, given, element=element)
    np.testing.assert_array_equal(result.values.ravel(), expected)


def test_every_operator_agrees_with_stock_lowering():
    style = Style(dynamic=0, special=0, stock_safe=True)
    rare = functions_of(generic_text(RARE_OPS))["rare_ops"]
    samples = [Sample(rare.name, RARE_OPS, random_inputs(rare))]
    # Of many graphs, compile only those that bring a new op or a new type for one.
    pool = [random_sample(seed, style, random_ops.ANY, most_motifs=1) for seed in range(1000)]
    for element in ("f32", "i32", "i1"):
        only = replace(style, elements=(element,))
        seeds = range(len(pool), len(pool) + 300)
        pool += [random_sample(n, only, (random_ops.unary, random_ops.binary), 1) for n in seeds]
    functions = functions_of(generic_text("\n".join(sample.text for sample in pool)))
    covered = {(op.name, True) for op in rare.walk()}
    for sample in pool:
        ops = [op for op in functions[sample.name].walk() if op.operands and op.results]
        if new := {(op.name, op.operands[0].type.is_float) for op in ops} - covered:
            covered |= new
            samples.append(sample)
    assert set(OPERATORS) - {name.partition(".")[2] for name, _ in covered} == set()
    check = StockCheck()
    assert failure_report(check, samples) == ""
    assert check.tally.decided_share > 0.95


def test_fused_activation_counts_only_when_asked_for():
    def annotated(f, x):
        result = f.conv2d(x, np.ones((1, 1, 1, 1)))
        bounds = "tensormorph.clamp_min = 0.0 : f32, tensormorph.clamp_max = 6.0 : f32"
        f._lines[-1] = f._lines[-1].replace(
            "{", f'{{tensormorph.fused_activation = "clamp", {bounds}, '
        )
        return result

    x = np.array([-1, 3, 9]).reshape(1, 1, 3, 1)
    assert evaluate(annotated, x)[0].values.ravel().tolist() == [-1, 3, 9]
    assert evaluate(annotated, x, fused=True)[0].values.ravel().tolist() == [0, 3, 6]


def test_a_value_must_fit_its_declared_type():
    f = Builder()
    text = f.finish(f.op("abs", [f.input([-1])], Type((3,), "f32")))
    with pytest.raises(InvalidGraphError):
        Interpreter().call(functions_of(generic_text(text))["main"], [np.zeros(2)])


def test_slack_admits_rounding_and_little_more():
    expected = evaluate(lambda f, x: f.mul(f.add(x, 1), 3), [1.0], freedom=RELAXED)
    assert difference(expected, [np.array([6 + 5e-7])], RELAXED) is None
    assert "should be 6.0" in difference(expected, [np.array([6 + 5e-6])], RELAXED)
    assert difference(expected, [np.array([NAN])], RELAXED)


def test_slack_gives_up_only_where_rounding_decides():
    (result,) = evaluate(lambda f, x: f.unary("floor", f.add(x, 1)), [1, 1.5], freedom=RELAXED)
    assert result.slack.tolist() == [1, 0]


def test_strict_mode_sees_one_bit_and_the_sign_of_zero():
    expected = evaluate(lambda f, x: f.mul(x, 1), [0.0, 1.0])
    assert difference(expected, [np.array([0.0, 1.0])], Freedom()) is None
    assert difference(expected, [np.array([-0.0, 1.0])], Freedom())
    assert difference(expected, [np.array([0.0, 1 + 2.0**-23])], Freedom())
