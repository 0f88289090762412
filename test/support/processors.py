"""The processors that tests run compiled code on, so that any x86-64 machine has every target."""

import atexit
import resource
import shutil
import signal
import struct
import subprocess
import tempfile
import threading
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from support.guarded import TIMEOUT_SECONDS, MemoryFaultError, call_at_each_placement
from tensormorph.support import toolchain


@dataclass(frozen=True)
class Processor:
    name: str
    machine: str = "x86_64"
    emulator: tuple[str, ...] = ()
    respells_intrinsics: bool = False

    @property
    def clang_target(self):
        return f"--target={self.machine}-linux-gnu"


def emulated_arm(model):
    """`model` is one of `qemu-aarch64 -cpu help`. A cortex-a76 has the int8 dot instructions."""
    libraries = "/usr/aarch64-linux-gnu"
    return Processor(model, "aarch64", ("qemu-aarch64", "-L", libraries, "-cpu", model))


HOST = Processor("the host")
# For x86 instructions that neither the host nor QEMU has: see portable.py.
PORTABLE = Processor("the host, with portable intrinsics", respells_intrinsics=True)
# The oldest of their kinds, so that a newer instruction is a crash.
SSE2_ONLY = Processor("qemu64 without SSE3", emulator=("qemu-x86_64", "-cpu", "qemu64,-pni,-cx16"))
ARMV8 = emulated_arm("cortex-a53")


def number(value):
    return struct.pack("<Q", value)


@cache
def caller_program(clang_target):
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    source = Path(__file__).with_name("guarded_caller.c")
    toolchain.run([toolchain.tool("clang"), clang_target, source, "-o", folder / "caller"])
    return folder / "caller"


class Caller:
    """One process of guarded_caller.c for all calls of a library. A crash starts another."""

    def __init__(self, processor, library):
        self.command = [*processor.emulator, caller_program(processor.clang_target), library]
        self.process = None

    def start(self):
        self.process = subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        # QEMU would leave a core file in the checkout.
        resource.prlimit(self.process.pid, resource.RLIMIT_CORE, (0, 0))

    def close(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None

    def call(self, symbol, sources, targets):
        if not self.process:
            self.start()
        watchdog = threading.Timer(TIMEOUT_SECONDS, self.process.kill)
        watchdog.start()
        try:
            answered = self.exchange(symbol.encode(), sources + targets)
        finally:
            watchdog.cancel()
        if answered:
            return
        status = self.process.wait()
        self.close()
        assert status < 0, f"{self.command} ended with status {status}"
        hung = status == -signal.SIGKILL
        raise MemoryFaultError("it hangs" if hung else f"it crashed: {signal.strsignal(-status)}")

    def exchange(self, symbol, buffers):
        request = [number(len(symbol)), symbol, number(len(buffers))]
        for buffer in buffers:
            request += [number(buffer.region.size), buffer.region, number(buffer.start)]
        try:
            self.process.stdin.write(b"".join(request))
            self.process.stdin.flush()
        except BrokenPipeError:
            return False
        return all(self.process.stdout.readinto(b.region) == b.region.size for b in buffers)


def guarded_calls_on(processor, library, signatures, calls):
    """Like `guarded_calls`, for a library that this Python need not be able to load."""
    by_name = {signature.name: signature for signature in signatures}
    answers = []
    with closing(Caller(processor, library)) as caller:
        for name, inputs in calls:
            call = partial(caller.call, by_name[name].symbol)
            answers.append(call_at_each_placement(by_name[name], call, inputs))
    return answers
