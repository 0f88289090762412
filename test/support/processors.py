"""The processors that tests run compiled code on, so that any x86-64 machine has every target."""

import atexit
import mmap
import resource
import shutil
import signal
import struct
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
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
NEHALEM = Processor("Nehalem", emulator=("qemu-x86_64", "-cpu", "Nehalem"))
HASWELL = Processor("Haswell", emulator=("qemu-x86_64", "-cpu", "Haswell,check=off"))
ARMV8 = emulated_arm("cortex-a53")


# The requests of guarded_caller.c.
PLACE, FETCH, REMOVE, CALL = range(4)


def number(value):
    return struct.pack("<Q", value)


@cache
def caller_program(clang_target):
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    source = Path(__file__).with_name("guarded_caller.c")
    toolchain.run(
        [toolchain.tool("clang"), clang_target, "-rdynamic", source, "-o", folder / "caller"]
    )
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

    def ask(self, request, answer_size):
        if not self.process:
            self.start()
        with suppress(BrokenPipeError):
            self.process.stdin.write(b"".join(request))
            self.process.stdin.flush()
        answer = self.process.stdout.read(answer_size)
        if len(answer) == answer_size:
            return answer
        status = self.process.wait()
        self.close()
        assert status < 0, f"{self.command} ended with status {status}"
        hung = status == -signal.SIGALRM
        raise MemoryFaultError("it hangs" if hung else f"it crashed: {signal.strsignal(-status)}")

    def place(self, region):
        """Gives the address of a copy of these whole pages."""
        return int.from_bytes(self.ask([number(PLACE), number(len(region)), region], 8), "little")

    def place_bytes(self, data):
        return self.place(data + bytes(mmap.PAGESIZE - len(data) % mmap.PAGESIZE))

    def fetch(self, address, size):
        return self.ask(map(number, (FETCH, address, size)), size)

    def text_at(self, address):
        text = b""
        while not text.endswith(b"\0"):
            text += self.fetch(address + len(text), 1)
        return text[:-1].decode()

    def invoke(self, symbol, *arguments):
        """Calls a function of the library on integers and addresses, and gives its result."""
        request = [number(CALL), number(len(symbol)), symbol.encode(), number(8 * len(arguments))]
        request += map(number, (*arguments, TIMEOUT_SECONDS))
        return int.from_bytes(self.ask(request, 8), "little")

    @contextmanager
    def holding(self, buffers):
        """Gives the addresses of copies of guarded buffers, and copies those back."""
        regions = [self.place(buffer.region) for buffer in buffers]
        try:
            yield [at + buffer.start for at, buffer in zip(regions, buffers, strict=True)]
        finally:
            for at, buffer in zip(regions, buffers, strict=True) if self.process else ():
                buffer.region[:] = memoryview(self.fetch(at, buffer.region.size))
                self.ask(map(number, (REMOVE, at, buffer.region.size)), 0)

    def call(self, symbol, sources, targets):
        with self.holding(sources + targets) as addresses:
            self.invoke(symbol, *addresses)


def guarded_calls_on(processor, library, signatures, calls):
    """Like `guarded_calls`, for a library that this Python need not be able to load."""
    by_name = {signature.name: signature for signature in signatures}
    answers = []
    with closing(Caller(processor, library)) as caller:
        for name, inputs in calls:
            call = partial(caller.call, by_name[name].symbol)
            answers.append(call_at_each_placement(by_name[name], call, inputs))
    return answers
