"""A library on a processor that lacks its instructions says so, and runs none of them."""

import pytest

import tensormorph
from support.processors import ARMV8, NEHALEM
from support.programs import product, program, python, run, saved
from tensormorph import building
from tensormorph.support import targets

CALLER = """
#include <stdio.h>
#include "model.h"

int main(void) {
  static float x[model_main_INPUT0_SIZE] = {1, 1}, y[model_main_OUTPUT0_SIZE] = {-1};
  const int64_t shape[] = model_main_INPUT0_SHAPE;
  model_context *context = model_context_create();
  model_context_set_input_at(context, 0, x, shape, model_main_INPUT0_RANK);
  model_context_set_output_at(context, 0, y, sizeof y);
  bool cannot = model_context_run(context) == TENSORMORPH_UNSUPPORTED;
  printf("%d %g %s\\n", cannot, y[0], model_context_status_text(context));
  model_context_destroy(context);
  model_main(x, y);
  const char *error = tensormorph_error_model_main();
  printf("%d %g %s\\n", !model_context_target(), y[0], error ? error : "");
}
"""


def built(target, output):
    options = building.Options(target, threads=2)
    signatures = building.compile_library(product(), output, options)
    building.publish(output, output, signatures, options)
    return output


@pytest.mark.parametrize(
    ("target", "name", "processor", "lacks"),
    [
        ("avx2", "model.so", NEHALEM, "avx2, fma"),
        ("avx512", "model.a", NEHALEM, "avx512f"),
        ("neondot", "model.so", ARMV8, "asimddp"),
    ],
)
def test_c_gets_a_status_and_a_message(target, name, processor, lacks, tmp_path):
    source = saved(tmp_path / "caller.c", CALLER)
    caller = program(source, processor.clang_target, built(target, tmp_path / name))
    done = run(*processor.emulator, caller)
    message = f"this processor cannot run code for the target {target}: it lacks {lacks}"
    assert [line[: len(message) + 5] for line in done.stdout.splitlines()] == [
        f"1 -1 {message}"
    ] * 2
    assert f"main was not run: {message}" in done.stderr


@pytest.mark.parametrize("target", ["portable", "scalar"])
def test_others_run_there(target, tmp_path):
    caller = program(saved(tmp_path / "caller.c", CALLER), built(target, tmp_path / "model.so"))
    assert run(*NEHALEM.emulator, caller).stdout == "0 2 \n0 2 \n"


def test_python_gets_a_message(tmp_path):
    code = """
import sys, tensormorph
try:
    tensormorph.load(sys.argv[1])
except tensormorph.TensorMorphError as error:
    print(error)
"""
    printed = python(code, built("avx2", tmp_path / "model.so"), emulator=NEHALEM.emulator).stdout
    assert "it lacks avx2, fma" in printed
    assert "--target portable" in printed


def test_a_host_library_knows_what_it_needs(tmp_path, monkeypatch):
    library, target = built("host", tmp_path / "model.so"), targets.resolved("host")
    monkeypatch.setenv("TENSORMORPH_WITHOUT", "avx2")
    with pytest.raises(tensormorph.TensorMorphError, match=rf"target {target}: it lacks avx2\."):
        tensormorph.load(library)


def test_a_library_of_another_architecture_is_named(tmp_path):
    with pytest.raises(tensormorph.TensorMorphError, match="cannot run code for aarch64"):
        tensormorph.load(built("neon", tmp_path / "model.so"))
