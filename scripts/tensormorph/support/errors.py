"""The one exception that TensorMorph raises for a problem that the user can mend."""

from collections.abc import Iterator
from contextlib import contextmanager


class TensorMorphError(Exception):
    """A failure whose message names the cause. The command prints it without a traceback."""


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextmanager
def as_our_errors() -> Iterator[None]:
    """For the public functions, which raise nothing else. The cause stays attached."""
    try:
        yield
    except TensorMorphError:
        raise
    except OSError as error:
        named = f"{error.filename}: {error.strerror}" if error.filename else first_line(error)
        raise TensorMorphError(named) from error
    except MemoryError as error:
        raise TensorMorphError(f"out of memory: {error}") from error
    except Exception as error:
        raise TensorMorphError(f"internal error, {error!r}") from error
