"""Calls compiled code so that a stray access shows, and a crash takes only a child process."""

import ctypes
import faulthandler
import mmap
import multiprocessing
import signal
from functools import partial

import numpy as np

from tensormorph import running

# All ones: a NaN in every float type, so a guard that is read and used spoils the result.
GUARD_BYTE = 0xFF
PLACEMENTS = ("after a locked page", "before a locked page", "one element past a page")
TIMEOUT_SECONDS = 300
M_PERTURB = -6


class GuardedBuffer:
    """An array between guard bytes, which lie between two pages that fault when touched."""

    def __init__(self, tensor, placement):
        page = mmap.PAGESIZE
        room = (tensor.nbytes // page + 2) * page
        memory = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
        for start in (0, page + room):
            address = ctypes.c_void_p(memory.ctypes.data + start)
            assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
        usable = memory[page:-page]
        usable[:] = GUARD_BYTE
        start = (0, room - tensor.nbytes, tensor.dtype.itemsize)[PLACEMENTS.index(placement)]
        before, data, after = np.split(usable, [start, start + tensor.nbytes])
        self.region, self.start = usable, start
        self.guards = before, after
        self.array = data.view(tensor.dtype).reshape(tensor.shape)

    @property
    def is_intact(self):
        return all((guard == GUARD_BYTE).all() for guard in self.guards)


class MemoryFaultError(Exception):
    """Compiled code crashed, or touched memory that is not its own."""


def call_once(signature, call, inputs, placement):
    """The outputs after `call`, which takes the guarded buffers of the inputs and the outputs."""
    sources = [GuardedBuffer(tensor, placement) for tensor in signature.inputs]
    targets = [GuardedBuffer(tensor, placement) for tensor in signature.outputs]
    for buffer, values in zip(sources, inputs, strict=True):
        buffer.array[...] = values
    given = [buffer.array.tobytes() for buffer in sources]
    call(sources, targets)
    if not all(buffer.is_intact for buffer in sources + targets):
        raise MemoryFaultError(f"guard bytes were overwritten, with buffers {placement}")
    if given != [buffer.array.tobytes() for buffer in sources]:
        raise MemoryFaultError("an input was overwritten")
    return [buffer.array.copy() for buffer in targets]


def call_at_each_placement(signature, call, inputs):
    try:
        return [call_once(signature, call, inputs, place) for place in PLACEMENTS]
    except MemoryFaultError as error:
        return error


def call_here(function, sources, targets):
    function.on_buffers([b.array for b in sources], [b.array for b in targets])()


def call_in_child(library, calls, connection):
    faulthandler.disable()
    # Fresh heap memory is usually zero, which would hide a read of what was never written.
    ctypes.CDLL(None).mallopt(M_PERTURB, 1)
    functions = running.load_all(library)
    for name, inputs in calls:
        call = partial(call_here, functions[name])
        connection.send(call_at_each_placement(functions[name].signature, call, inputs))


def answers_until_crash(library, calls):
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=call_in_child, args=(library, calls, writer))
    child.start()
    writer.close()
    try:
        for _ in calls:
            if not reader.poll(TIMEOUT_SECONDS):
                yield MemoryFaultError("it hangs")
                return
            yield reader.recv()
    except EOFError:
        child.join()
        cause = signal.strsignal(-child.exitcode) if child.exitcode < 0 else "an exception"
        yield MemoryFaultError(f"it crashed: {cause}")
    finally:
        child.kill()
        child.join()


def guarded_calls(library, calls):
    """For each (name, inputs): the results at each placement, or a MemoryFaultError."""
    answers = []
    while len(answers) < len(calls):
        answers += answers_until_crash(library, calls[len(answers) :])
    return answers
