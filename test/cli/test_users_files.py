"""No command replaces a file of the user's, or leaves one of its own behind."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from cli_support import ROOT, doubler, write

import tensormorph as package
from tensormorph import TensorMorphError
from tensormorph.running import signature
from tensormorph.support import toolchain

TFLITE = ROOT / "test" / "cases" / "tflite" / "floor-mod.tflite"


@pytest.mark.parametrize("command", ["compile", "explain", "import", "opt"])
@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_an_output_never_replaces_the_model(tensormorph, command, link):
    Path("net.tflite").write_bytes(TFLITE.read_bytes())
    if link:
        link("net.tflite", "other")
    tensormorph(command, "net.tflite", "-o", "other" if link else "./net.tflite").fails_with(
        "overwrite"
    )
    assert Path("net.tflite").read_bytes() == TFLITE.read_bytes()


def test_nor_does_a_header_a_report_or_python(tensormorph):
    model = write("net.h", doubler())
    tensormorph("compile", model, "-o", "net.so").fails_with("net.h would overwrite")
    tensormorph("opt", model, "--pass-option", f"report={model}").fails_with("overwrite")
    with pytest.raises(TensorMorphError, match="overwrite"):
        package.compile(write("m.mlir", doubler()), output="m.mlir")
    assert Path(model).read_text() == Path("m.mlir").read_text() == doubler()


def test_only_our_own_header_is_replaced(tensormorph):
    assert tensormorph("compile", "model.mlir").status == 0
    assert tensormorph("compile", "model.mlir").status == 0
    write("app.h", "int mine;\n")
    tensormorph("compile", "model.mlir", "-o", "app.so").fails_with("app.h was not written by")
    with pytest.raises(TensorMorphError, match=r"app\.h was not written by"):
        package.compile("model.mlir", output="app.so")
    assert Path("app.h").read_text() == "int mine;\n"
    assert not Path("app.so").exists()


@pytest.mark.parametrize(
    ("words", "number"),
    [
        (["-m", "tensormorph", "compile", "model.mlir"], signal.SIGHUP),
        (["-c", "import tensormorph; tensormorph.compile('model.mlir')"], signal.SIGTERM),
    ],
)
def test_a_signal_leaves_no_temporary_files(tensormorph, tmp_path, words, number):
    """It arrives while a stand-in for clang holds a temporary file of its own."""
    scratch, tools = tmp_path / "scratch", tmp_path / "tools"
    for folder in (scratch, tools):
        folder.mkdir()
    for name in ("mlir-opt", "mlir-translate"):
        (tools / name).symlink_to(toolchain.tool(name))
    write(
        tools / "clang",
        "#!/bin/sh\n[ $1 = --version ] && echo version 22.1 && exit\n"
        'touch "$TMPDIR/x.o"; sleep 20 <&- >&- 2>&-; touch outlived\n',
    ).chmod(0o755)
    environment = {
        **os.environ,
        "TMPDIR": str(scratch),
        "TENSORMORPH_LLVM_BIN": str(tools),
        "PYTHONPATH": str(ROOT / "scripts"),
    }
    with subprocess.Popen([sys.executable, *words], env=environment) as process:
        while process.poll() is None and not list(scratch.rglob("x.o")):
            time.sleep(0.05)
        process.send_signal(number)
    assert process.returncode == -number
    assert list(scratch.iterdir()) == []
    assert not Path("outlived").exists()


@pytest.mark.parametrize(
    "call",
    [
        lambda: package.compile("missing.onnx"),
        lambda: package.compile("model.mlir", batch="two"),
        lambda: package.compile("model.mlir", output="/proc/none/m.so"),
        lambda: package.compile("model.mlir", threads=None),
        lambda: package.compile("model.mlir")([[1], [2, 3]]),
        lambda: package.load(None),
    ],
)
def test_python_raises_only_our_error(tensormorph, call):
    with pytest.raises(TensorMorphError):
        call()


def test_the_first_releases_signature_table_is_read():
    function = {"name": "main", "symbol": "m_main", "inputs": ["tensor<2xf32>"], "outputs": []}
    table = {
        "format": "tensormorph-signatures",
        "version": 1,
        "target": "host",
        "functions": [function],
    }
    [found], _ = signature.from_json(json.dumps(table).encode())
    assert found.interface.flatten((), {"input0": 7}) == [7]
