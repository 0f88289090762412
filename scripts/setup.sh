#!/usr/bin/env bash
# Sets a checkout up: missing Debian packages, the Python environment in .venv, the build in build/.
# A step with nothing to do is skipped, so it is cheap to run again.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

usage="usage: scripts/setup.sh [--tests] [--lint] [--extra=NAME] [--only=PART] [-DOPTION=VALUE ...]
  --tests       also install what the tests need, PyTorch and the other front ends included
  --lint        also install clang-format and clang-tidy
  --extra=NAME  also install an extra of the Python package, such as torch, onnx or tflite
  --only=PART   set up only 'python' (.venv) or only 'native' (Debian packages and build/)"

mlir_packages=(mlir-22-tools libmlir-22-dev llvm-22-dev llvm-22-tools clang-22 libomp-22-dev)
build_packages=(cmake g++ libjansson-dev ninja-build pkgconf python3-venv)
test_packages=(ccache dpkg-dev file git libclang-rt-22-dev lld
  qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross)
lint_packages=(clang-format-22 clang-tidy-22)
# PyTorch asks for them, but loads them only for a GPU. They are 1.3 GB.
unused_python_packages=(triton nvidia-cusolver cuda-bindings)
# OpenVINO runs without it, and then reports nothing to its makers.
unused_python_packages+=(openvino-telemetry)

fail() {
  echo "setup: $*" >&2
  exit 1
}

packages=("${mlir_packages[@]}" "${build_packages[@]}")
extras=
only=
cmake_options=()
for argument; do
  case $argument in
  --tests)
    packages+=("${test_packages[@]}")
    extras+=,dev
    ;;
  --lint) packages+=("${lint_packages[@]}") ;;
  --extra=?*) extras+=,${argument#--extra=} ;;
  --only=python | --only=native) only=${argument#--only=} ;;
  -D*) cmake_options+=("$argument") ;;
  -h | --help) echo "$usage" && exit ;;
  *) fail "unknown argument $argument"$'\n'"$usage" ;;
  esac
done

install_system_packages() {
  # Elsewhere the user installs them, and CMake names whatever is missing.
  command -v dpkg-query >/dev/null || return 0
  local package missing=() sudo=()
  for package in "${packages[@]}"; do
    dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "setup: installing ${missing[*]}"
  # A third-party source that fails to update need not stop us.
  "${sudo[@]}" apt-get update -qq || true
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null ||
    fail "TensorMorph needs MLIR 22 and build tools, and these could not be installed. As root, run
  apt-get install ${missing[*]}
Debian 12 has MLIR 22 in its security suite (bookworm-security); other releases get it from apt.llvm.org."
}

install_python_packages() {
  local stamp=.venv/installed requirement=.${extras:+[${extras#,}]} wanted index
  wanted="$(cksum <pyproject.toml) $PWD $requirement"
  grep -qsxF "$wanted" $stamp && return
  [[ -x .venv/bin/pip ]] || python3 -m venv .venv ||
    fail "cannot create .venv: Python 3.11 or later is needed, with its venv module"
  echo "setup: installing the Python packages into .venv"
  [[ -x .venv/bin/uv ]] || .venv/bin/pip install --quiet 'uv>=0.10'
  # uv is several times as fast as pip, but does not read pip's settings.
  index=${PIP_INDEX_URL:-$(.venv/bin/pip config get global.index-url 2>/dev/null || true)}
  [[ -z $index ]] || export UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$index}
  export UV_HTTP_TIMEOUT=${UV_HTTP_TIMEOUT:-300}
  printf '%s\n' "${unused_python_packages[@]}" >.venv/unused.txt
  # The package finds the plugin in build/, so uv need not build a second one.
  .venv/bin/uv pip install --quiet --python .venv --excludes .venv/unused.txt \
    --editable "$requirement" --config-settings-package tensormorph:wheel.cmake=false
  echo "$wanted" >>$stamp
}

build() {
  if [[ ! -f build/CMakeCache.txt ]]; then
    cmake_options+=(-GNinja)
  fi
  if [[ ! -f build/cmake_install.cmake ]] || ((${#cmake_options[@]})); then
    cmake -S . -B build --log-level=WARNING "${cmake_options[@]}" || return
  fi
  cmake --build build
}

[[ $only == python ]] || install_system_packages
{ [[ $only == native ]] || install_python_packages; } &
python_job=$!
[[ $only == python ]] || build || build_failed=1
wait $python_job || fail "the Python packages could not be installed"
[[ -z ${build_failed-} ]] || fail "the build failed"
[[ -n $only ]] || echo "setup: done; the command is .venv/bin/tensormorph"
