"""MLIR files of this and other versions, and the `import` command."""

import sys

import numpy as np
import pytest

from tensormorph import cli, graph, importing
from tensormorph.support import toolchain
from tensormorph.support.errors import TensorMorphError


def function(op, result="4xf32", argument="4xf32"):
    return (
        f"func.func @main(%x: tensor<{argument}>) -> tensor<{result}> {{\n"
        f"  %0 = {op} -> tensor<{result}>\n"
        f"  return %0 : tensor<{result}>\n}}\n"
    )


ABS = function("tosa.abs %x : (tensor<4xf32>)")


@pytest.fixture
def load(tmp_path):
    def first_op(content):
        path = tmp_path / "model.mlir"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return graph.load(importing.load(path, workdir=tmp_path)).function().body.ops[0]

    return first_op


def bytecode(tmp_path, text, version):
    path = tmp_path / "bytecode"
    toolchain.run_pipeline(text, output=path, plugin=False, flags=["--emit-bytecode"])
    return path.read_bytes().replace(b"MLIR22.", b"MLIR%d." % version, 1)


def test_windows_text(load):
    op = load(ABS.replace("\n", "\r\n").encode("utf-8-sig"))
    assert op.name == "tosa.abs"
    assert op.location.endswith("model.mlir:2:8")


def test_quoted_enums_of_mlir_21(load):
    text = function('tosa.maximum %x, %x {nan_mode = "IGNORE"} : (tensor<4xf32>, tensor<4xf32>)')
    assert load(text).attribute("nan_mode") == "IGNORE"


CASTS = ['"tosa.cast"(%x) <{input_unsigned = FLAG}>', "tosa.cast %x {input_unsigned = FLAG}"]


@pytest.mark.parametrize("cast", CASTS)
def test_cast_flag_is_dropped_if_false_and_refused_if_true(load, cast):
    text = function(f"{cast} : (tensor<4xi8>)", argument="4xi8")
    assert load(text.replace("FLAG", "false")).attributes == {}
    with pytest.raises(TensorMorphError, match=r"model.mlir:2:8 has input_unsigned = true"):
        load(text.replace("FLAG", "true"))


def test_unsigned_cast_in_bytecode_is_refused(load, tmp_path):
    text = function(f"{CASTS[1]} : (tensor<4xi8>)", argument="4xi8").replace("FLAG", "true")
    with pytest.raises(TensorMorphError, match="input_unsigned = true"):
        load(bytecode(tmp_path, text, 22))


@pytest.mark.parametrize("packed", [False, True])
def test_boolean_constants_in_both_layouts(load, packed):
    values = np.random.default_rng(0).random(117) > 0.5
    data = (np.packbits(values, bitorder="little") if packed else values).tobytes().hex()
    text = function(
        f'"tosa.const"() {{values = dense<"0x{data}"> : tensor<117xi1>}} : ()', "117xi1"
    )
    assert np.array_equal(load(text).constant(), values)


def test_newer_bytecode_is_read_only_where_it_means_the_same(load, tmp_path):
    assert load(bytecode(tmp_path, ABS, 24)).name == "tosa.abs"
    text = function('"tosa.const"() {values = dense<[true, false]> : tensor<2xi1>} : ()', "2xi1")
    with pytest.raises(TensorMorphError, match=r"MLIR 24, which stores i1.*print-op-generic"):
        load(bytecode(tmp_path, text, 24))
    with pytest.raises(TensorMorphError, match=r"MLIR 24, newer than the MLIR 22"):
        load(bytecode(tmp_path, ABS, 24)[:60])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (function('"tosa.const"() {value = dense<1.0> : tensor<4xf32>} : ()'), "older than 1.0"),
        (function("tosa.reshape %x {new_shape = array<i64: 4>} : (tensor<4xf32>)"), "new_shape"),
        (function("tosa.future %x : (tensor<4xf32>)"), "tosa.future, which is misspelt or newer"),
        (
            function('"tosa.future"(%x) : (tensor<4xf32>)'),
            "tosa.future, which is misspelt or newer",
        ),
        (function("tosa.reverse %x axis(0) : (tensor<4xf32>)"), "newer than 22.*print-op-generic"),
        (function('"tosa.abs"(%x) <{fast = true}> : (tensor<4xf32>)'), "newer than 22"),
        (function('"tfl.abs"(%x) : (tensor<4xf32>)'), "tfl.abs, which was not converted"),
        (ABS.replace("abs %x", "abs %y"), r"^\S*model.mlir:2:\d+: error: use of undeclared"),
        (ABS.encode("utf-16"), "UTF-16"),
        (b"\x08\x07\x12\x00onnx", "damaged ONNX file"),
        (b"\x89PNG\0", "not MLIR text or bytecode"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"PK\x03\x04 and no more", "truncated"),
        (b"", "is empty"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) and "\n" not in value else "",
)
def test_refusals_name_their_cause(load, content, message):
    with pytest.raises(TensorMorphError, match=message):
        load(content)


def test_missing_extra_is_named(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensormorph.importing.tflite.source", None)
    with pytest.raises(TensorMorphError, match=r"pip install 'tensormorph\[tflite\]'"):
        load(b"\0\0\0\0TFL3")


def test_import_command(tmp_path, capsys):
    model, output = tmp_path / "model.mlir", tmp_path / "pinned.mlirbc"
    model.write_text(ABS.replace("<4x", "<?x4x"))
    assert cli.main(["import", str(model), "--batch", "3", "-o", str(output)]) == 0
    assert output.read_bytes().startswith(b"ML\xefR")
    assert cli.main(["import", str(output)]) == 0
    assert "-> tensor<3x4xf32>" in capsys.readouterr().out
    assert cli.main(["import", str(model), "-o", str(model)]) == cli.EXIT_ERROR
    assert "?x4x" in model.read_text()
