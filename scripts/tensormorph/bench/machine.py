"""What one core of this machine can do at best."""

import ctypes
import functools
import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tensormorph.bench import timing
from tensormorph.support import files, toolchain

_STEPS = 200_000
_COPY_BYTES = 256 << 20

# Twelve independent chains hide the latency of two FMA units.
_FMA_LOOP = """
#if defined(__AVX512F__)
enum { LANES = 16 };
#elif defined(__AVX__)
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
enum { CHAINS = 12 };
typedef float Vector __attribute__((vector_size(4 * LANES)));
volatile Vector seed;

long flops(long steps) {
  Vector sums[CHAINS], factor = seed, offset = seed;
  for (int i = 0; i < CHAINS; i++) sums[i] = seed;
  for (long step = 0; step < steps; step++)
    for (int i = 0; i < CHAINS; i++) sums[i] = sums[i] * factor + offset;
  for (int i = 0; i < CHAINS; i++) seed = sums[i];
  return steps * CHAINS * LANES * 2;
}
"""


@dataclass(frozen=True)
class Machine:
    processor: str
    cores: int
    flops: float
    """The f32 FMA peak, a second."""
    bandwidth: float
    """Bytes read plus bytes written, a second, in a copy that fits no cache."""
    core: str = ""
    """LLVM's name, such as `znver4`. A virtual machine may give its processor only a brand."""

    @property
    def title(self) -> str:
        return f"{self.processor} ({self.core})" if self.core else self.processor


@functools.cache
def processor() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return name[1].strip() if name else platform.machine()


def _core() -> str:
    command = [str(toolchain.tool("clang")), "-###", "-march=native", "-c", "-x", "c", "-"]
    name = re.search(r'"-target-cpu" "([^"]+)"', toolchain.run(command).stderr)
    return name[1] if name else ""


def cores() -> int:
    return len(os.sched_getaffinity(0))


def measure() -> Machine:
    with files.scratch_folder() as folder:
        flags = ["-O3", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC", "-x", "c", "-"]
        toolchain.run([toolchain.tool("clang"), *flags, "-o", folder / "peak.so"], _FMA_LOOP)
        loop = ctypes.CDLL(str(folder / "peak.so")).flops
    loop.argtypes, loop.restype = [ctypes.c_long], ctypes.c_long
    source, copy = np.ones(_COPY_BYTES, np.uint8), np.ones(_COPY_BYTES, np.uint8)
    fma = timing.interleaved({"": lambda: loop(_STEPS)}, seconds=0.2)[""].best
    memory = timing.interleaved({"": lambda: np.copyto(copy, source)}, seconds=0.2)[""].best
    return Machine(processor(), cores(), loop(_STEPS) / fma, 2 * _COPY_BYTES / memory, _core())
