"""Each way to install does the main job from another folder, with nothing of the checkout."""

import os
import shutil
import sys
import venv
from pathlib import Path

import numpy
import pytest
from cli_support import ROOT, conv_net

import tensormorph
from support import programs
from support.builds import cmake_setting
from tensormorph.support import toolchain

CLEAN = {
    name: value
    for name, value in os.environ.items()
    if name not in ("PYTHONPATH", "TENSORMORPH_PLUGIN", "TENSORMORPH_PROFILE_PATH")
}


def run(*command, cwd, **variables):
    return programs.run(*command, cwd=cwd, env=CLEAN | variables)


@pytest.fixture
def elsewhere(tmp_path):
    folder = tmp_path / "else where"
    folder.mkdir()
    (folder / "model.mlir").write_text(conv_net())
    programs.onnx_product(folder / "model.onnx", 2)
    return folder


def check_prefix(prefix, elsewhere):
    """The driver and the plugin both optimize, with the profiles of this prefix."""
    (prefix / "share/tensormorph/profiles/memory").rename(prefix / "share/tensormorph/profiles/own")
    options = "ai-advisor=own min-profit=0 debug-ai=true"
    plugin = f"--load-pass-plugin={prefix / 'lib' / toolchain.PLUGIN_NAME}"
    for command in (
        [prefix / "bin" / "tensormorph-opt", f"--tosa-opt={options}"],
        [
            toolchain.tool("mlir-opt"),
            plugin,
            f"--pass-pipeline=builtin.module(tosa-opt{{{options}}})",
        ],
    ):
        done = run(*command, "model.mlir", cwd=elsewhere)
        assert "tosa.conv2d" in done.stdout
        assert "tosa.mul" not in done.stdout
        assert "applied" in done.stderr


def test_a_moved_cmake_install(tmp_path, elsewhere):
    build = toolchain.plugin_path().parent
    run("cmake", "--install", build, "--prefix", tmp_path / "first", cwd=tmp_path)
    check_prefix((tmp_path / "first").rename(tmp_path / "moved here"), elsewhere)


def test_the_debian_package(tmp_path, elsewhere):
    configuration = toolchain.plugin_path().with_name("CPackConfig.cmake")
    run("cpack", "--config", configuration, "-B", tmp_path, cwd=tmp_path)
    [package] = tmp_path.glob(f"tensormorph_{tensormorph.__version__}_*.deb")
    assert "mlir-22-tools" in run("dpkg-deb", "--field", package, "Depends", cwd=tmp_path).stdout
    run("dpkg-deb", "--extract", package, "root", cwd=tmp_path)
    check_prefix(tmp_path / "root" / "usr", elsewhere)


def new_environment(folder):
    """A virtual environment that borrows this one's dependencies, so nothing is downloaded."""
    venv.create(folder, symlinks=True)
    [site] = folder.glob("lib/python*/site-packages")
    (site / "dependencies.pth").write_text(str(Path(numpy.__file__).parents[1]))
    return folder


def check_environment(environment, elsewhere):
    command = environment / "bin" / "tensormorph"
    plugin = Path(run(command, "plugin-path", cwd=elsewhere).stdout.strip())
    assert plugin.is_relative_to(environment.resolve())
    flags = ["--verify", "--advisor=compute", "--target=portable"]
    compiled = run(command, "compile", "model.onnx", *flags, cwd=elsewhere)
    assert "Verified against ONNX Runtime" in compiled.stdout
    # A project finds the command of the environment that holds the CMake package.
    (elsewhere / "find.cmake").write_text(
        'include("${FOLDER}/TensorMorphConfig.cmake")\nmessage("${TENSORMORPH_COMMAND}")\n'
    )
    folder = run(command, "cmake-path", cwd=elsewhere).stdout.strip()
    found = run("cmake", f"-DFOLDER={folder}", "-P", "find.cmake", cwd=elsewhere).stderr.strip()
    assert command.samefile(found)
    run(command, "explain", "model.mlir", "-o", "page.html", cwd=elsewhere)
    check_prefix(plugin.parents[1], elsewhere)


def test_pip_installs_from_git_and_from_a_wheel(tmp_path, elsewhere):
    git = ["git", "--git-dir=origin.git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "init", "--bare", cwd=tmp_path)
    run(*git, f"--work-tree={ROOT}", "add", "--all", cwd=tmp_path)
    run(*git, f"--work-tree={ROOT}", "commit", "--no-gpg-sign", "-m", "The work tree", cwd=tmp_path)
    run("git", "clone", "origin.git", "clone", cwd=tmp_path)
    # With the compilers and relative paths of the checkout's build, ccache has every object.
    cached = {
        "TMPDIR": str(tmp_path),
        "SKBUILD_BUILD_DIR": "build",
        "CC": cmake_setting("CMAKE_C_COMPILER"),
        "CXX": cmake_setting("CMAKE_CXX_COMPILER"),
        "TENSORMORPH_WERROR": cmake_setting("TENSORMORPH_WERROR"),
    }
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    run(*pip, "wheel", *offline, "./clone", cwd=tmp_path, **cached)
    shutil.rmtree(tmp_path / "clone")
    [wheel] = tmp_path.glob(f"tensormorph-{tensormorph.__version__}-py3-none-linux_*.whl")
    for name, source in {"wheel": wheel, "git": f"git+file://{tmp_path / 'origin.git'}"}.items():
        environment = new_environment(tmp_path / name)
        install = ["--python", environment, "install", "--ignore-installed", *offline, source]
        run(*pip, *install, cwd=tmp_path, **cached)
        check_environment(environment, elsewhere)
