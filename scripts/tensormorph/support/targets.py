"""The processors that code can be compiled for."""

import platform
from dataclasses import dataclass
from pathlib import Path

from tensormorph.support.errors import TensorMorphError


@dataclass(frozen=True)
class Target:
    clang_flags: tuple[str, ...]
    machine: str = platform.machine()
    cpu_features: tuple[str, ...] = ()

    @property
    def is_cross(self) -> bool:
        return self.machine != platform.machine()

    @property
    def runs_here(self) -> bool:
        features = Path("/proc/cpuinfo").read_text().split() if self.cpu_features else []
        return not self.is_cross and set(self.cpu_features) <= set(features)


def _x86(flags: str, *cpu_features: str) -> Target:
    return Target(("--target=x86_64-linux-gnu", *flags.split()), "x86_64", cpu_features)


def _arm(flags: str, *cpu_features: str) -> Target:
    return Target(("--target=aarch64-linux-gnu", *flags.split()), "aarch64", cpu_features)


_AVX512 = ("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl")

TARGETS = {
    "host": Target(("-march=native",)),
    "sse2": _x86("-march=x86-64"),
    "avx2": _x86("-march=x86-64-v3", "avx2", "fma"),
    "avxvnni": _x86("-march=x86-64-v3 -mavxvnni", "avx2", "fma", "avx_vnni"),
    "avx512": _x86("-march=x86-64-v4", *_AVX512),
    "avx512vnni": _x86("-march=x86-64-v4 -mavx512vnni", *_AVX512, "avx512_vnni"),
    "avx512bf16": _x86(
        "-march=x86-64-v4 -mavx512vnni -mavx512bf16", *_AVX512, "avx512_vnni", "avx512_bf16"
    ),
    "neon": _arm(""),
    "neondot": _arm("-march=armv8.2-a+dotprod", "asimddp"),
    "neoni8mm": _arm("-march=armv8.2-a+dotprod+i8mm+bf16", "asimddp", "i8mm", "bf16"),
    # A loop of a few instructions runs at half speed if it straddles two cache lines.
    "scalar": Target(("-fno-vectorize", "-fno-slp-vectorize", "-falign-loops=64")),
}


def find(name: str) -> Target:
    if name not in TARGETS:
        raise TensorMorphError(f"unknown target {name}; the targets are {', '.join(TARGETS)}")
    return TARGETS[name]


def check_runs_here(name: str) -> None:
    """Raise an error where running code for this target would kill the process."""
    if not find(name).runs_here:
        raise TensorMorphError(f"this processor cannot run code for the target {name}")
