"""The processors that code can be compiled for."""

import functools
import platform
from dataclasses import dataclass, replace
from pathlib import Path

from tensormorph.support.errors import TensorMorphError


@functools.cache
def _features_here() -> frozenset[str]:
    return frozenset(Path("/proc/cpuinfo").read_text().split())


@dataclass(frozen=True)
class Target:
    clang_flags: tuple[str, ...]
    machine: str = platform.machine()
    cpu_features: tuple[str, ...] = ()
    """As /proc/cpuinfo and building/runtime/processor.c name them."""
    pays_with: tuple[str, ...] = ()
    """Without these features too, the target before it is as fast."""

    @property
    def is_cross(self) -> bool:
        return self.machine != platform.machine()

    @property
    def runs_here(self) -> bool:
        return not self.is_cross and set(self.cpu_features) <= _features_here()


def _x86(flags: str, *cpu_features: str) -> Target:
    return Target(("--target=x86_64-linux-gnu", *flags.split()), "x86_64", cpu_features)


def _arm(flags: str, *cpu_features: str) -> Target:
    return Target(("--target=aarch64-linux-gnu", *flags.split()), "aarch64", cpu_features)


_SSE4 = ("pni", "ssse3", "sse4_1", "sse4_2", "popcnt")
_AVX2 = ("avx2", "fma", "avx", "f16c", "bmi1", "bmi2", "abm", "movbe", *_SSE4)
_AVX512 = ("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl", *_AVX2)
_BF16 = _x86("-march=x86-64-v4 -mavx512vnni -mavx512bf16", "avx512_bf16", "avx512_vnni", *_AVX512)

# Each from the slowest to the fastest.
_X86 = {
    "sse2": _x86("-march=x86-64"),
    "avx2": _x86("-march=x86-64-v3", *_AVX2),
    "avxvnni": _x86("-march=x86-64-v3 -mavxvnni", "avx_vnni", *_AVX2),
    "avx512": _x86("-march=x86-64-v4", *_AVX512),
    "avx512vnni": _x86("-march=x86-64-v4 -mavx512vnni", "avx512_vnni", *_AVX512),
    # Only AMD's cores, which alone have SSE4a, multiply faster with vdpbf16ps than in f32.
    "avx512bf16": replace(_BF16, pays_with=("sse4a",)),
}
_ARM = {
    "neon": _arm(""),
    "neondot": _arm("-march=armv8.2-a+dotprod", "asimddp"),
    "neoni8mm": _arm("-march=armv8.2-a+dotprod+i8mm+bf16", "asimddp", "i8mm", "bf16"),
}

TARGETS = {
    "host": Target(("-march=native",)),
    "portable": _X86["sse2"],
    **_X86,
    **_ARM,
    # A loop of a few instructions runs at half speed if it straddles two cache lines.
    "scalar": Target(("-fno-vectorize", "-fno-slp-vectorize", "-falign-loops=64")),
}


def find(name: str) -> Target:
    if name not in TARGETS:
        raise TensorMorphError(f"unknown target {name}; the targets are {', '.join(TARGETS)}")
    return TARGETS[name]


def resolved(name: str) -> str:
    """For `host` and `portable`, the target whose kernels this machine would run."""
    if name not in ("host", "portable"):
        return name
    features, among = _features_here(), _X86 | _ARM if name == "host" else _X86
    able = [key for key, each in among.items() if each.runs_here and {*each.pays_with} <= features]
    return able[-1] if able else "scalar" if name == "host" else "sse2"


def variants(name: str) -> list[str]:
    """The targets whose kernels a library for this one holds."""
    return list(_X86) if name == "portable" else [resolved(name)]


def check_runs_here(name: str) -> None:
    """Raise an error where this machine cannot run code for this target."""
    if not find(name).runs_here:
        raise TensorMorphError(f"this processor cannot run code for the target {name}")
