"""The lit suite. --param build=DIR or TENSORMORPH_BUILD names the build folder."""

import os
import shlex
import sys
from pathlib import Path

import lit.formats
from lit.TestingConfig import SubstituteCaptures

config = globals()["config"]
lit_config = globals()["lit_config"]

here = Path(__file__).resolve().parent
default_build = os.environ.get("TENSORMORPH_BUILD", here.parents[1] / "build")
build = Path(lit_config.params.get("build", default_build)).resolve()
plugin = build / "libTensorMorph.so"
if not plugin.is_file():
    lit_config.fatal(f"{plugin} is missing: cmake -S . -B build -GNinja && cmake --build build")

config.name = "TensorMorph"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(here)
config.test_exec_root = str(build / "test" / "lit")

tools = os.environ.get("TENSORMORPH_LLVM_BIN", "/usr/lib/llvm-22/bin")
config.environment["PATH"] = os.pathsep.join([tools, config.environment["PATH"]])

opt = shlex.join(["mlir-opt", f"--load-pass-plugin={plugin}"])
config.substitutions += [
    ("%opt", opt),
    # %pass(NAME{OPTIONS}) runs one pass on the module.
    (r"%pass\(([^)]*)\)", SubstituteCaptures(r"%opt --pass-pipeline='builtin.module(\1)'")),
    # Every TOSA op but the constants must be named by a CHECK line.
    ("%check-ops", "grep -v tosa.const | FileCheck --implicit-check-not='= tosa.' %s"),
    ("%decisions", shlex.join([sys.executable, str(here / "decisions.py")])),
    ("%tensormorph-opt", shlex.quote(str(build / "bin" / "tensormorph-opt"))),
    ("%profiles", shlex.quote(str(here.parent / "advisor" / "profiles"))),
]
config.recursiveExpansionLimit = 4
