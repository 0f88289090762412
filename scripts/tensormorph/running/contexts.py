"""The contexts that serve the functions of one loaded library."""

import ctypes
import threading
import weakref
from collections.abc import Callable
from typing import Any

from tensormorph.support.errors import TensorMorphError

Context = ctypes.c_void_p
Entry = Callable[[Context, int, bytes, Any], int]
"""Takes a function's index, its inputs' sizes and one more pointer, and gives a status."""


def _destroy_all(destroy: Callable[[Context], None], contexts: list[Context]) -> None:
    for context in contexts:
        destroy(context)


class Contexts:
    """A model with state has one, and calls take turns. Without state, each thread gets its own."""

    def __init__(self, library: ctypes.CDLL, prefix: str) -> None:
        def function(name: str, result: Any) -> Any:
            found = library[name]
            found.restype = result
            return found

        self.invoke: Entry = function("tensormorph_invoke", ctypes.c_int)
        self.output_sizes: Entry = function("tensormorph_output_sizes", ctypes.c_int)
        self.has_state = function("tensormorph_state_size", ctypes.c_int64)() > 0
        self._create = function(f"{prefix}_create", ctypes.c_void_p)
        self._reset = function(f"{prefix}_reset", None)
        self._status_text = function(f"{prefix}_status_text", ctypes.c_char_p)
        self._all: list[Context] = []
        self._idle = [self._new()]
        self._lock = threading.Lock()
        destroy = function(f"{prefix}_destroy", None)
        # At the exit, a daemon thread may still be in a call.
        weakref.finalize(self, _destroy_all, destroy, self._all).atexit = False

    def _new(self) -> Context:
        context = Context(self._create())
        if not context:
            raise TensorMorphError(self._problem(context))
        self._all.append(context)
        return context

    def _problem(self, context: Context) -> str:
        text: bytes = self._status_text(context)
        return text.decode(errors="replace")

    def call(self, entry: Entry, index: int, sizes: bytes, more: Any) -> str | None:
        """Gives the text of a failure."""
        if self.has_state:
            with self._lock:
                context = self._all[0]
                return self._problem(context) if entry(context, index, sizes, more) else None
        try:
            context = self._idle.pop()
        except IndexError:
            context = self._new()
        problem = self._problem(context) if entry(context, index, sizes, more) else None
        self._idle.append(context)
        return problem

    def for_unchecked_calls(self) -> Context:
        """It lasts as long as this object."""
        return self._all[0] if self.has_state else self._new()

    def reset(self) -> None:
        with self._lock:
            self._reset(self._all[0])
