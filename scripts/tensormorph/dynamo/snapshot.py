"""Tells whether the weights that were compiled in are still the model's."""

import ctypes
import weakref
from collections.abc import Sequence

import torch

_SAMPLE_BYTES = 64


def _ends(tensor: torch.Tensor) -> list[ctypes.Array[ctypes.c_char]]:
    """A write through `.data` leaves the version alone, but most show in these live bytes."""
    span = tensor.untyped_storage().nbytes() - int(tensor.storage_offset()) * tensor.itemsize
    span = min(span, tensor.nbytes)
    size = min(_SAMPLE_BYTES, span)
    return [(ctypes.c_char * size).from_address(tensor.data_ptr() + at) for at in (0, span - size)]


def _marks(tensors: Sequence[torch.Tensor]) -> list[tuple[int, int]]:
    return [(each.data_ptr(), 0 if each.is_inference() else each._version) for each in tensors]


class Snapshot:
    def __init__(self, tensors: Sequence[torch.Tensor]) -> None:
        self._tensors = [weakref.ref(each) for each in tensors]
        self._storages = [each.untyped_storage() for each in tensors]  # Their addresses stay taken.
        self._marks = _marks(tensors)
        self._ends = [_ends(each) for each in tensors]
        self._samples = [b"".join(ends) for ends in self._ends]
        self._all_ends = [end for ends in self._ends for end in ends]
        self._all_samples = b"".join(self._samples)

    def matches(self, tensors: Sequence[torch.Tensor]) -> bool:
        return _marks(tensors) == self._marks and b"".join(self._all_ends) == self._all_samples

    def changed(self) -> list[int]:
        """The positions of those that have changed or are gone."""
        return [
            index
            for index, reference in enumerate(self._tensors)
            if (tensor := reference()) is None
            or _marks([tensor])[0] != self._marks[index]
            or b"".join(self._ends[index]) != self._samples[index]
        ]
