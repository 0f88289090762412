"""TFLite models against LiteRT's reference kernels."""

import struct

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import OpResolverType
from tflite_models import write_dense, write_network

import tensormorph
from support.cases import TEST_FOLDER
from support.tflite_files import File, record, run_litert
from tensormorph import cli, graph, importing, running, verification
from tensormorph.support.errors import TensorMorphError
from tensormorph.verification import compare


def run_reference(path, x):
    return run_litert(path, [x])[0]


@pytest.mark.parametrize("quantized", [False, True])
def test_compiled_model_matches_litert(tmp_path, quantized):
    path = write_network(tmp_path / "net.tflite", quantized=quantized)
    compiled = tensormorph.compile(path, batch=100)
    [x] = verification.inputs.seeded(compiled.signature.inputs)
    expected = run_reference(path, x).astype(float)
    assert len(np.unique(expected)) > 10
    assert np.abs(compiled(x) - expected).max() <= (0 if quantized else 1e-4)


@pytest.mark.parametrize("per_channel", [False, True])
def test_fully_connected_layer_rounds_as_litert_does(tmp_path, per_channel):
    path = write_dense(tmp_path / "dense.tflite", per_channel=per_channel)
    compiled = tensormorph.compile(path, batch=400)
    [x] = verification.inputs.seeded(compiled.signature.inputs)
    assert np.array_equal(compiled(x), run_reference(path, x))


def test_batch_stays_dynamic_until_examples_pin_it(tmp_path):
    path = write_network(tmp_path / "named.anything", quantized=False)
    dynamic = importing.load(path, workdir=tmp_path)
    pinned = importing.load(dynamic, [np.zeros((3, 12, 10, 3), np.float32)], workdir=tmp_path)
    assert graph.load(dynamic).function().outputs[0].shape == (graph.DYNAMIC, 5)
    assert graph.load(pinned).function().outputs[0].shape == (3, 5)
    assert "tensor3" in {op.location for op in graph.load(pinned).walk()}


@pytest.mark.parametrize(
    "path", sorted(TEST_FOLDER.glob("cases/tflite/*.tflite")), ids=lambda p: p.stem
)
def test_case_matches_litert(path):
    inputs = list(np.load(path.with_suffix(".npz")).values())
    [expected], actual = run_litert(path, inputs), tensormorph.compile(path)(*inputs)
    assert actual.dtype == expected.dtype
    assert compare(expected, actual, 1e-6).matches


def test_halves_of_a_fully_connected_layer_round_away_from_zero(tmp_path):
    g = File().graph()
    inputs = [g.input("i1", (256, 1), 0.5), g.constant(np.int8([[1]]), 0.25), -1]
    g.returns(g.op("FULLY_CONNECTED", inputs, g.tensor("i1", (256, 1), 0.5), "FullyConnected"))
    path, x = g.file.save(tmp_path / "net.tflite"), np.arange(-128, 128, dtype="i1")[:, None]
    assert np.array_equal(tensormorph.compile(path)(x), run_reference(path, x))


def test_a_batch_that_stayed_open_is_pinned_through_a_division(tmp_path):
    g = File().graph()
    x = g.input("f4", (1, 3), shapeSignature=[-1, 3])
    y = g.op("DIV", [x, g.constant(np.float32([41, 3, 7]))], g.tensor("f4"), "Div")
    g.returns(g.op("FLOOR", [y], g.tensor("f4")))
    dynamic = importing.load(g.file.save(tmp_path / "net.tflite"), workdir=tmp_path)
    assert tensormorph.compile(dynamic, batch=2)(np.float32([[41, 3, 6], [82, 2, 7]])).tolist() == [
        [1, 1, 0],
        [2, 0, 1],
    ]


def test_block_sparse_and_four_bit_weights(tmp_path):
    g = File().graph()
    kind, vector = (
        schema.SparseIndexVector.Int32Vector,
        lambda values: record("Int32Vector", values=values),
    )
    listed = record(
        "DimensionMetadata",
        format=1,
        arraySegmentsType=kind,
        arraySegments=vector([0, 1, 1, 3]),
        arrayIndicesType=kind,
        arrayIndices=vector([1, 0, 1]),
    )
    levels = [
        record("DimensionMetadata", denseSize=3),
        listed,
        record("DimensionMetadata", denseSize=4),
    ]
    sparsity = record(
        "SparsityParameters", traversalOrder=[0, 1, 2], blockMap=[1], dimMetadata=levels
    )
    sparse = g.constant(np.arange(1, 13, dtype="f4"), shape=(3, 8), sparsity=sparsity)
    packed = g.constant(np.uint8([0x9F, 0x71, 0x08]), 0.5, shape=(5,), type=schema.TensorType.INT4)
    g.returns(
        g.op("DENSIFY", [sparse], g.tensor("f4", (3, 8))),
        g.op("DEQUANTIZE", [packed], g.tensor("f4", (5,))),
    )
    path = g.file.save(tmp_path / "net.tflite")
    for expected, actual in zip(run_litert(path, []), tensormorph.compile(path)(), strict=True):
        assert expected.any()
        assert np.array_equal(expected, actual)


@pytest.mark.parametrize(("padding", "taps", "size"), [(1, 2, (8, 10)), (2, 3, (9, 11))])
def test_mediapipes_transposed_convolution(tmp_path, padding, taps, size):
    g, random = File().graph(), np.random.default_rng(0)
    weights, bias, x = (
        random.normal(size=shape).astype("f4") for shape in [(2, taps, taps, 3), 2, (1, 4, 5, 3)]
    )
    inputs = [g.input("f4", x.shape), g.constant(weights), g.constant(bias)]
    g.returns(
        g.op(
            "Convolution2DTransposeBias",
            inputs,
            g.tensor("f4", (1, *size, 2)),
            custom=struct.pack("<3i", padding, 2, 2),
        )
    )
    path = g.file.save(tmp_path / "net.tflite")
    [expected] = run_litert(path, [x], OpResolverType.AUTO)
    assert compare(expected, tensormorph.compile(path, verify=True)(x)).matches


def test_signatures_name_functions_and_inputs(tmp_path, capsys):
    file = File()
    for key, name in (("minus", "SUB"), ("times", "MUL")):
        g = file.graph()
        g.returns(g.op(name, [g.input("f4", (2,)), g.input("f4", (2,))], g.tensor("f4", (2,))))
        g.sign(key, ["zebra", "ant"], ["result"])
    path, library = file.save(tmp_path / "net.tflite"), tmp_path / "net.so"
    assert cli.main(["compile", str(path), "-o", str(library), "--verify"]) == 0
    assert "Verified against LiteRT" in capsys.readouterr().out
    named = {"ant": np.float32([1, 2]), "zebra": np.float32([5, 7])}
    assert running.load(library, "minus")(**named).tolist() == [4, 5]
    assert tensormorph.compile(path, function="times")(**named).tolist() == [5, 14]
    with pytest.raises(TensorMorphError, match="no signature plus, only: minus, times"):
        tensormorph.compile(path, function="plus")


def test_a_loop_around_a_branch(tmp_path):
    """Collatz's steps, until the value is below 2."""
    file = File()
    main, test, body, even, odd = (file.graph() for _ in range(5))

    def apply(g, name, a, b, dtype="i4"):
        return g.op(name, [a, g.constant(np.int32([b]))], g.tensor(dtype, (1,)))

    state = [main.input("i4", (1,)), main.constant(np.int32([0]))]
    main.returns(
        *main.op(
            "WHILE",
            state,
            [main.tensor("i4", (1,)) for _ in state],
            "While",
            condSubgraphIndex=1,
            bodySubgraphIndex=2,
        )
    )
    x, _ = (test.input("i4", (1,)) for _ in state)
    test.returns(apply(test, "GREATER", x, 1, bool))
    x, count = (body.input("i4", (1,)) for _ in state)
    is_even = apply(body, "EQUAL", apply(body, "FLOOR_MOD", x, 2), 0, bool)
    body.returns(
        body.op(
            "IF",
            [is_even, x],
            body.tensor("i4", (1,)),
            "If",
            thenSubgraphIndex=3,
            elseSubgraphIndex=4,
        ),
        apply(body, "ADD", count, 1),
    )
    even.returns(apply(even, "FLOOR_DIV", even.input("i4", (1,)), 2))
    odd.returns(apply(odd, "ADD", apply(odd, "MUL", odd.input("i4", (1,)), 3), 1))
    assert [
        y.item() for y in tensormorph.compile(file.save(tmp_path / "net.tflite"))(np.int32([27]))
    ] == [1, 111]


def test_every_unsupported_op_is_named_at_once(tmp_path):
    g = File().graph()
    x = g.input("f4", (7,))
    for name in ("Mystery", "Mystery", "Other"):
        x = g.op(name, [x], g.tensor("f4", (7,)), custom=b"?")
    g.returns(g.op("RESHAPE", [x, g.input("i4", (1,))], g.tensor("f4", (7,))))
    with pytest.raises(TensorMorphError) as refusal:
        importing.load(g.file.save(tmp_path / "net.tflite"), workdir=tmp_path)
    assert str(refusal.value).splitlines()[1:-1] == [
        "  Mystery, 2 times, at tensor1, tensor2: the op is not supported",
        "  Other, once, at tensor3: the op is not supported",
        "  RESHAPE, once, at tensor5: its shape must be constant",
    ]


def test_truncated_file(tmp_path):
    path = write_network(tmp_path / "net.tflite", quantized=False)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(TensorMorphError, match=r"net\.tflite is a truncated or damaged"):
        importing.load(path, workdir=tmp_path)
