"""Progress messages on stderr. The command turns them on; the library is silent by default."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

_LOG_AFTER_SECONDS = 1.0

_console: ContextVar[Console | None] = ContextVar("console", default=None)


@contextmanager
def _showing_on(console: Console | None) -> Iterator[None]:
    token = _console.set(console)
    try:
        yield
    finally:
        _console.reset(token)


@contextmanager
def shown() -> Iterator[None]:
    """Show the steps inside this block."""
    with _showing_on(Console(stderr=True, markup=False, highlight=False, soft_wrap=True)):
        yield


@contextmanager
def step(description: str) -> Iterator[None]:
    """A step that may take long: a spinner on a terminal, else a line once it has taken a second.

    Steps inside another step are not shown.
    """
    console = _console.get()
    with _showing_on(None):
        if console is None:
            yield
        elif console.is_terminal:
            text = TextColumn("{task.description}", markup=False)
            columns = SpinnerColumn(), text, TimeElapsedColumn()
            with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
                bar.add_task(description)
                yield
        else:
            announcement = threading.Timer(_LOG_AFTER_SECONDS, console.print, [f"{description}..."])
            announcement.start()
            try:
                yield
            finally:
                announcement.cancel()
