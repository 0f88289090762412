"""The contexts that serve the functions of one loaded library."""

import ctypes
import numbers
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any

from tensormorph.support.errors import TensorMorphError

_MOST_THREADS = 1024


class Context(ctypes.c_void_p):
    threads: int | None = None
    """As it was last told."""


Entry = Callable[[Context, int, bytes, Any], int]
"""Takes a function's index, its inputs' sizes and one more pointer, and gives a status."""


def _destroy_all(destroy: Callable[[Context], None], contexts: list[Context]) -> None:
    for context in contexts:
        destroy(context)


class Contexts:
    """A model with state has one, and calls take turns. Without state, each thread gets its own."""

    def __init__(self, library: ctypes.CDLL, prefix: str) -> None:
        def function(name: str, result: Any) -> Any:
            """Older libraries lack some, and have others under the same name in all."""
            names = [f"{prefix}_{name}", f"tensormorph_{name}"]
            found = next((library[each] for each in names if hasattr(library, each)), None)
            if found:
                found.restype = result
            return found

        self.invoke: Entry = function("invoke", ctypes.c_int)
        self.output_sizes: Entry = function("output_sizes", ctypes.c_int)
        self.has_state = function("state_size", ctypes.c_int64)() > 0
        self.threads: int | None = None
        """None for as many as the library was compiled with."""
        self._create = function("create", ctypes.c_void_p)
        self._reset = function("reset", None)
        self._set_threads = function("set_threads", ctypes.c_int)
        self._status_text = function("status_text", ctypes.c_char_p)
        self._all: list[Context] = []
        self._idle = [self._new()]
        self._lock = threading.Lock()
        _living.add(self)
        # At the exit, a daemon thread may still be in a call.
        weakref.finalize(self, _destroy_all, function("destroy", None), self._all).atexit = False
        if problem := self._problem(self._all[0]):
            raise TensorMorphError(problem)
        target = function("target", ctypes.c_char_p)
        self.target: str | None = target and target().decode()

    def _new(self) -> Context:
        context = Context(self._create())
        if not context:
            raise TensorMorphError(self._problem(context))
        self._all.append(context)
        return context

    def _problem(self, context: Context) -> str:
        text: bytes = self._status_text(context)
        return text.decode(errors="replace")

    def set_threads(self, threads: int) -> None:
        if not isinstance(threads, numbers.Integral) or not 1 <= threads <= _MOST_THREADS:
            raise TensorMorphError(
                f"threads must be a whole number from 1 to {_MOST_THREADS}, not {threads!r}"
            )
        if not self._set_threads:
            raise TensorMorphError("this library's threads are fixed: compile it again")
        self.threads = int(threads)

    def _told_of_threads(self, context: Context) -> Context:
        """Only its user may change a context, so each is told when its turn comes."""
        if context.threads != self.threads:
            context.threads = self.threads
            self._set_threads(context, context.threads)
        return context

    def call(self, entry: Entry, index: int, sizes: bytes, more: Any) -> str | None:
        """Gives the text of a failure."""
        if self.has_state:
            with self._lock:
                context = self._told_of_threads(self._all[0])
                return self._problem(context) if entry(context, index, sizes, more) else None
        try:
            context = self._idle.pop()
        except IndexError:
            context = self._new()
        self._told_of_threads(context)
        problem = self._problem(context) if entry(context, index, sizes, more) else None
        self._idle.append(context)
        return problem

    def for_unchecked_calls(self) -> Context:
        """It lasts as long as this object."""
        return self._told_of_threads(self._all[0] if self.has_state else self._new())

    def reset(self) -> None:
        with self._lock:
            self._reset(self._all[0])


_living = weakref.WeakSet[Contexts]()


def _renew_locks() -> None:
    """The thread that held one does not exist in the child of a fork."""
    for each in _living:
        each._lock = threading.Lock()


os.register_at_fork(after_in_child=_renew_locks)
