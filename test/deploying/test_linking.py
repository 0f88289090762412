"""Libraries in other people's builds."""

import os
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

import tensormorph
from support.programs import onnx_product, product, program, run, saved
from tensormorph import building, cli
from tensormorph.building import weights

TALLY = Path(__file__).parents[1] / "stored" / "signatures-2" / "tally.mlir"

THREE_MODELS = """
#include <iostream>
#include <vector>
#include "first.h"
#include "second.h"
#include "tally.h"

int main() {
  std::vector<one_main_INPUT0_TYPE> x(one_main_INPUT0_SIZE, 1), y(x.size()), z(x.size());
  one_main(x.data(), y.data());
  two_main(y.data(), z.data());
  const int64_t shape[] = {4, 2};
  tally_context *context = tally_context_create();
  tally_context_set_input(context, tally_add_INPUT0_NAME, y.data(), shape, 2);
  tally_context_set_input(context, tally_add_INPUT1_NAME, z.data(), shape, 2);
  tally_context_set_output_at(context, 0, x.data(), x.size() * sizeof x[0]);
  bool ran = tally_context_run(context) == tally_OK;
  tally_context_destroy(context);
  std::cout << y.back() << ' ' << z.back() << ' ' << x[7] << ' ' << ran;
}
"""


def compiled(model, output, *flags):
    source = model if isinstance(model, Path) else saved(output.with_suffix(".mlir"), model)
    assert cli.main(["compile", str(source), "-o", str(output), *flags]) == 0
    return output


def needed(path):
    return set(re.findall(r"NEEDED.*\[(\w+\+*)", run("readelf", "-d", path).stdout))


def exported(path, *flags):
    return set(run("nm", "-g", "--defined-only", "-j", *flags, path).stdout.split())


def test_models_link_statically_into_one_program(tmp_path, monkeypatch):
    first = compiled(product(1), tmp_path / "first.a", "--prefix=one", "--target=portable")
    tally = compiled(TALLY, tmp_path / "tally.a", "--prefix=tally", "--variable-sizes")
    monkeypatch.setattr(weights, "PIECE_BYTES", 256)
    second = compiled(product(2), tmp_path / "second.o", "--prefix=two", "--threads=2", "--verify")
    assert first.read_bytes().startswith(b"!<arch>\n")
    assert "REL (Relocatable file)" in run("readelf", "-h", second).stdout
    source = saved(tmp_path / "main.cpp", THREE_MODELS)
    built = program(source, first, second, tally)
    assert needed(built) <= {"libc", "libm", "libstdc++", "libgcc_s", "ld"}
    assert run(built, env={}).stdout == "16 512 528 1"
    assert run(program(source, "-static", first, second, tally)).stdout == "16 512 528 1"
    run(
        "cc", "-shared", "-Wl,--whole-archive", first, tally, "-Wl,--no-whole-archive", cwd=tmp_path
    )


@pytest.mark.parametrize("name", ["libnet.so", "net.a"])
def test_a_prefix_starts_every_symbol_and_macro(name, tmp_path):
    library = compiled(TALLY, tmp_path / name, "--prefix=my_", "--variable-sizes", "--threads=2")
    symbols = exported(library, *["-D"] * name.endswith(".so"))
    macros = re.findall(r"#define (\w+)", library.with_suffix(".h").read_text())
    assert "my_context_run" in symbols
    assert "my_peek_INPUT0_SHAPE" in macros
    assert [each for each in [*symbols, *macros] if not each.startswith("my_")] == []


def test_a_shared_library_has_a_name_and_exports_only_the_model(tmp_path):
    library = compiled(product(), tmp_path / "libnet.so.1", "--target=portable", "--threads=2")
    assert "soname: [libnet.so.1]" in run("readelf", "-d", library).stdout
    assert needed(library) <= {"libc", "libm", "ld"}
    others = {each for each in exported(library, "-D") if not each.startswith("net_context_")}
    assert others == {"main", "net_main", "tensormorph_error_net_main", "tensormorph_signatures"}


def test_python_loads_a_library_with_a_prefix_and_refuses_an_archive(tmp_path):
    x, model = np.ones((1, 2, 16), "f4"), saved(tmp_path / "model.mlir", product(3))
    assert tensormorph.load(compiled(model, tmp_path / "m.so", "--prefix=p"))(x).min() == 48
    assert tensormorph.compile(model, output=tmp_path / "m.a", prefix="p")(x).min() == 48
    with pytest.raises(tensormorph.TensorMorphError, match="it is for static linking"):
        tensormorph.load(tmp_path / "m.a")


@pytest.mark.parametrize("prefix", ["1st", "a b", "a;b", "a__b", "é", "tensormorph", "_"])
def test_a_prefix_must_be_a_name(prefix, tmp_path):
    with pytest.raises(tensormorph.TensorMorphError, match="cannot use the prefix"):
        building.build(product(), tmp_path / "model.so", building.Options(prefix=prefix))


def test_an_inputs_name_stays_text_in_the_header(tmp_path):
    name = 'a"b\\ */ ??/\né'
    compiled(onnx_product(tmp_path / "odd.onnx", 1, name), tmp_path / "odd.so")
    code = '#include <stdio.h>\n#include "odd.h"\nint main(void) { puts(odd_main_INPUT0_NAME); }\n'
    assert run(program(saved(tmp_path / "main.c", code), "-std=c11")).stdout == f"{name}\n"


@pytest.mark.parametrize(("name", "target"), [("net.so", "host"), ("net.a", "portable")])
def test_the_same_model_gives_the_same_bytes(name, target, tmp_path):
    results = []
    for seed, folder in enumerate([tmp_path / "here", tmp_path / "some where else"]):
        folder.mkdir()
        model = saved(folder / "tally.mlir", TALLY.read_text())
        variables = os.environ | {"PYTHONHASHSEED": str(seed), "TMPDIR": str(folder)}
        command = [sys.executable, "-m", "tensormorph", "compile", model, "--variable-sizes"]
        run(*command, "--target", target, "-o", folder / name, env=variables)
        results.append([(folder / each).read_bytes() for each in (name, "net.h")])
    assert results[0] == results[1]


PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(App C)
find_package(TensorMorph REQUIRED)
tensormorph_add_model(net MODEL "the net.onnx" OPTIONS --fp-mode strict)
tensormorph_add_model(other MODEL other.mlir SHARED PREFIX two)
add_executable(app main.c)
target_link_libraries(app PRIVATE net other)
"""

APP = """
#include <stdio.h>
#include "net.h"
#include "other.h"

int main(void) {
  static float x[32] = {1, 1}, y[32], z[32];
  net_main(x, y);
  two_main(x, z);
  printf("%g %g", y[0], z[0]);
}
"""


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_cmake_builds_a_model_again_when_its_weights_change(generator, tmp_path, capsys):
    source, build = tmp_path / "my app", tmp_path / "my build"
    source.mkdir()
    for name, text in {"CMakeLists.txt": PROJECT, "main.c": APP, "other.mlir": product(5)}.items():
        saved(source / name, text)
    model = onnx_product(source / "the net.onnx", 1)
    command = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m tensormorph "$@"\n'
    saved(tmp_path / "tensormorph", command).chmod(0o755)
    assert cli.main(["cmake-path"]) == 0
    found = [f"-DTensorMorph_DIR={capsys.readouterr().out.strip()}"]
    found.append(f"-DTENSORMORPH_COMMAND={tmp_path / 'tensormorph'}")
    run("cmake", "-S", source, "-B", build, "-G", generator, *found)

    def rebuild():
        printed = run("cmake", "--build", build).stdout
        return printed.count("Compiling the model"), run(build / "app").stdout

    assert [rebuild(), rebuild()] == [(2, "2 10"), (0, "2 10")]
    model.with_suffix(".data").write_bytes((3 * np.tri(32, dtype="f4")).tobytes())
    assert rebuild() == (1, "6 10")
