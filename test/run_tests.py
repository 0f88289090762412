#!/usr/bin/env python3
"""Sets the checkout up, then runs the lit tests and the Python tests.

Needs only the standard library. Other arguments go to pytest; with any, the lit tests are left out.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]
LLVM_BIN = Path(os.environ.get("TENSORMORPH_LLVM_BIN", "/usr/lib/llvm-22/bin"))
# The tests that put the most varied input through the plugin.
SANITIZED_TESTS = ["-m", "sanitized"]
UNWRAPPED_TOOLS = "FileCheck clang count llvm-ar llvm-objcopy mlir-translate not split-file"


def run(*command, env=None):
    return subprocess.run(command, cwd=ROOT, env=env, check=False).returncode


def run_or_exit(*command):
    if run(*command):
        sys.exit(f"{shlex.join(map(str, command))} failed\n0 passed, 1 failed")


def sanitizer_environment(build):
    """Builds the plugin with assertions and sanitizers. A wrapper loads them into mlir-opt."""
    run_or_exit("cmake", "-S", ".", "-B", build, "-GNinja", "-DTENSORMORPH_SANITIZE=ON")
    run_or_exit("cmake", "--build", build)
    plugin = build / "libTensorMorph.so"
    libraries = subprocess.check_output(["ldd", plugin], text=True).split()
    preloaded = [word for word in libraries if word.startswith("/") and "libasan" in word]
    if not preloaded:
        sys.exit(f"{plugin} does not use GCC's AddressSanitizer\n0 passed, 1 failed")
    tools = build / "llvm-bin"
    tools.mkdir(exist_ok=True)
    for name in UNWRAPPED_TOOLS.split():
        (tools / name).unlink(missing_ok=True)
        (tools / name).symlink_to(LLVM_BIN / name)
    # Preloaded, the plugin is still mapped at exit, when the leak check needs its data and symbols.
    preload = f"LD_PRELOAD={preloaded[0]}:{plugin.name}"
    variables = shlex.join([preload, f"LD_LIBRARY_PATH={build}"])
    (tools / "mlir-opt").write_text(
        f'#!/bin/sh\ncase "$*" in *-plugin*) export {variables} ;; esac\n'
        f'exec {shlex.quote(str(LLVM_BIN / "mlir-opt"))} "$@"\n'
    )
    (tools / "mlir-opt").chmod(0o755)
    return {
        "TENSORMORPH_LLVM_BIN": str(tools),
        # An abort cannot be taken for the error that a test expects.
        "ASAN_OPTIONS": "abort_on_error=1",
        "UBSAN_OPTIONS": "abort_on_error=1:print_stacktrace=1",
    }


def outcomes(report, status):
    """Passed and failed tests. A skip is a failure, as is a runner that fails and names no test."""
    cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
    failed = sum(any(part.tag in ("failure", "error") for part in case) for case in cases)
    skipped = [case for case in cases if case.find("skipped") is not None]
    for case in skipped:
        print(f"FAILED, because no test may be skipped: {case.get('classname')} {case.get('name')}")
    failed += len(skipped)
    return len(cases) - failed, max(failed, int(status != 0))


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--no-setup", action="store_true", help="use this Python and build/ as they are"
    )
    parser.add_argument(
        "--sanitize", action="store_true", help="test a build with assertions and sanitizers"
    )
    options, pytest_arguments = parser.parse_known_args()

    python = Path(sys.executable) if options.no_setup else ROOT / ".venv/bin/python"
    if not options.no_setup:
        run_or_exit("bash", "scripts/setup.sh", "--tests")
    build = ROOT / ("build-sanitize" if options.sanitize else "build")
    env = {
        **os.environ,
        **(sanitizer_environment(build) if options.sanitize else {}),
        "PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}",
        "TENSORMORPH_PLUGIN": str(build / "libTensorMorph.so"),
        # Every core already runs a test.
        "OPENBLAS_NUM_THREADS": "1",
    }
    # Without byte code, each process would compile PyTorch and NumPy anew.
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    workers = str(min(len(os.sched_getaffinity(0)), 8))
    lit = [
        python.with_name("lit"),
        "-sv",
        "--no-progress-bar",
        "--param",
        f"build={build}",
        "test/lit",
    ]
    pytest = [python, "-m", "pytest", "-q", "-ra", "-n", workers, "--dist=worksteal"]
    pytest += pytest_arguments or (SANITIZED_TESTS if options.sanitize else [])
    runners = [] if pytest_arguments else [[*lit, "--xunit-xml-output"]]
    runners.append([*pytest, "--junit-xml"])

    counts = []
    for runner in runners:
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder) / "report.xml"
            counts.append(outcomes(report, run(*runner, report, env=env)))
    passed, failed = map(sum, zip(*counts, strict=True))
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
