"""The processors that code can be compiled for."""

import platform
from dataclasses import dataclass
from pathlib import Path

from tensormorph.errors import TensorMorphError


@dataclass(frozen=True)
class Target:
    clang_flags: tuple[str, ...]
    machine: str = platform.machine()
    cpu_features: tuple[str, ...] = ()

    @property
    def is_cross(self) -> bool:
        return self.machine != platform.machine()


_AVX512 = ("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl")

TARGETS = {
    "host": Target(("-march=native",)),
    "sse2": Target(("--target=x86_64-linux-gnu", "-march=x86-64"), "x86_64"),
    "avx2": Target(("--target=x86_64-linux-gnu", "-march=x86-64-v3"), "x86_64", ("avx2", "fma")),
    "avx512": Target(("--target=x86_64-linux-gnu", "-march=x86-64-v4"), "x86_64", _AVX512),
    "neon": Target(("--target=aarch64-linux-gnu",), "aarch64"),
    "scalar": Target(("-march=native", "-fno-vectorize", "-fno-slp-vectorize")),
}


def find(name: str) -> Target:
    if name not in TARGETS:
        raise TensorMorphError(f"unknown target {name}; the targets are {', '.join(TARGETS)}")
    return TARGETS[name]


def check_runs_here(name: str) -> None:
    """Raise an error where running code for this target would kill the process."""
    target = find(name)
    features = Path("/proc/cpuinfo").read_text().split() if target.cpu_features else []
    if target.is_cross or not set(target.cpu_features) <= set(features):
        raise TensorMorphError(f"this processor cannot run code for the target {name}")
