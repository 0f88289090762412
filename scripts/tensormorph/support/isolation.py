"""Runs code that may crash in a process of its own."""

import faulthandler
import multiprocessing
from collections.abc import Callable
from typing import TypeVar

from tensormorph.support import signals
from tensormorph.support.errors import TensorMorphError, first_line

Result = TypeVar("Result")


class CrashError(TensorMorphError):
    pass


def apart(function: Callable[[], Result]) -> Result:
    """The function's result. Its errors arrive as TensorMorphError."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run() -> None:
        faulthandler.disable()
        signals.restore_defaults()
        try:
            sender.send((function(), None))
        except Exception as error:
            sender.send((None, first_line(error)))

    child = context.Process(target=run)
    child.start()
    sender.close()
    try:
        result: Result
        result, problem = receiver.recv()
    except EOFError as error:
        raise CrashError("it crashed") from error
    finally:
        child.kill()
        child.join()
        receiver.close()
    if problem:
        raise TensorMorphError(problem)
    return result
