"""Models and helpers for the tests of the command."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tensormorph.graph.builder import Builder

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "test" / "cases"


@dataclass
class Result:
    status: int
    out: str
    err: str

    def fails_with(self, *phrases):
        """One message that holds every phrase, and the status for an error."""
        assert self.status == 2, self
        assert "error: " in self.err
        assert "internal error" not in self.err
        assert "Traceback" not in self.err
        for phrase in phrases:
            assert phrase in self.err


def conv_net(batch=1):
    """transpose, conv, transpose, scale, offset, ReLU: from Nx3x8x8 to Nx4x8x8."""
    random = np.random.default_rng(0)
    f = Builder()
    x = f.transpose(f.input((batch, 3, 8, 8)), (0, 2, 3, 1))
    y = f.conv2d(x, random.normal(size=(4, 3, 3, 3)), random.normal(size=4), pad=(1, 1, 1, 1))
    y = f.transpose(y, (0, 3, 1, 2))
    y = f.add(f.mul(y, random.uniform(0.5, 2, (4, 1, 1))), random.normal(size=(4, 1, 1)))
    return f.finish(f.clamp(y, 0, 6))


def doubler(name="main", shape=(2, 3), element="f32"):
    f = Builder(name)
    x = f.input(shape, element)
    return f.finish(f.add(x, x))


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name
