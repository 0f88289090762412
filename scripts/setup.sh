#!/usr/bin/env bash
# Sets a checkout up: missing Debian packages, the Python environment in .venv, the build in build/.
# A step with nothing to do is skipped, so it is cheap to run again.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

usage="usage: scripts/setup.sh [--tests] [--lint] [--extra=NAME] [-DCMAKE_OPTION=VALUE ...]
  --tests       also install what the tests need, PyTorch and the other front ends included
  --lint        also install clang-format and clang-tidy
  --extra=NAME  also install an extra of the Python package, such as torch, onnx or tflite"

mlir_packages=(mlir-22-tools libmlir-22-dev llvm-22-dev llvm-22-tools clang-22 libomp-22-dev)
build_packages=(cmake g++ libjansson-dev ninja-build pkgconf python3-venv)
test_packages=(ccache dpkg-dev file git libclang-rt-22-dev
  qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross)
lint_packages=(clang-format-22 clang-tidy-22)

fail() {
  echo "setup: $*" >&2
  exit 1
}

packages=("${mlir_packages[@]}" "${build_packages[@]}")
extras=
cmake_options=()
for argument; do
  case $argument in
  --tests)
    packages+=("${test_packages[@]}")
    extras+=,dev
    ;;
  --lint) packages+=("${lint_packages[@]}") ;;
  --extra=?*) extras+=,${argument#--extra=} ;;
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
  local stamp=.venv/installed requirement=.${extras:+[${extras#,}]} wanted
  wanted="$(cksum <pyproject.toml) $PWD $requirement"
  grep -qsxF "$wanted" $stamp && return
  [[ -x .venv/bin/pip ]] || python3 -m venv .venv ||
    fail "cannot create .venv: Python 3.11 or later is needed, with its venv module"
  echo "setup: installing the Python packages into .venv"
  # The package finds the plugin in build/, so pip need not build a second one.
  .venv/bin/pip install --quiet --no-compile --editable "$requirement" \
    --config-settings wheel.cmake=false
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

install_system_packages
install_python_packages &
python_job=$!
build || build_failed=1
wait $python_job || fail "the Python packages could not be installed"
[[ -z ${build_failed-} ]] || fail "the build failed"
echo "setup: done; the command is .venv/bin/tensormorph"
