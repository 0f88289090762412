"""The released names of `tensormorph.importing`."""

from tensormorph.importing import file_kind, load

__all__ = ["file_kind", "load"]
