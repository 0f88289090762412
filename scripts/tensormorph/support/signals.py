"""The signals that end a process, and how to clean up before they do."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_FATAL_SIGNALS = (signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM)


class _Signalled(BaseException):
    pass


@contextmanager
def unwinding() -> Iterator[None]:
    """A signal that would end the process at once first lets the block clean up."""
    is_main = threading.current_thread() is threading.main_thread()
    taken = [n for n in _FATAL_SIGNALS if is_main and signal.getsignal(n) == signal.SIG_DFL]
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise _Signalled

    try:
        for number in taken:
            signal.signal(number, unwind)
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def restore_defaults() -> None:
    """Let them, and Ctrl-C, end the process at once: Python's handlers wait for native code."""
    for number in (*_FATAL_SIGNALS, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)
