"""`torch.testing`'s OpInfo samples in float32, int64 and bool. A case is one op in all three."""

import functools
import random
import re
import warnings

import numpy as np
import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

import tensormorph
from support.suites import BROKEN, LEFT_OUT, REFUSED, RIGHT, WRONG, Result, difference, failure
from tensormorph.importing.pytorch.values import to_numpy
from tensormorph.support.errors import TensorMorphError

DTYPES = (torch.float32, torch.int64, torch.bool)
_OPS = {f"{op.name}.{op.variant_test_name}".rstrip("."): op for op in op_db}
_UNDEFINED_VALUES = re.compile(r"(new_)?empty.*|resize_|resize_as_")
_WITHOUT_STATIC_SHAPES = re.compile(
    r"depends on the data|DynamicOutputShape|data-dependent|it is random|is random:"
)
# Which of several equal elements these point at is left open.
_ANY_OF_EQUALS = {"kthvalue", "median", "mode", "nanmedian", "topk"}


class Samples(torch.nn.Module):
    """Calls the op on each sample. Their tensors are its inputs."""

    def __init__(self, samples):
        super().__init__()
        self.calls = [(op, *tree_flatten((s.input, s.args, s.kwargs))) for op, s in samples]
        self.tensors = tuple(x for _, leaves, _ in self.calls for x in leaves if torch.is_tensor(x))

    def each(self, tensors):
        tensors = iter(tensors)
        for op, leaves, spec in self.calls:
            filled = [next(tensors).clone() if torch.is_tensor(x) else x for x in leaves]
            first, args, kwargs = tree_unflatten(filled, spec)
            yield [x for x in tree_leaves(op(first, *args, **kwargs)) if x is not None]

    def forward(self, *tensors):
        return list(self.each(tensors))


def _comparable(op, sample, results):
    arrays = [to_numpy(x) if torch.is_tensor(x) else np.asarray(x) for x in results]
    if op.name in _ANY_OF_EQUALS and len(arrays) == 2 and sample.input.dim():
        place = 1 if op.name in ("kthvalue", "topk") else 0
        axis = sample.kwargs.get("dim", (*sample.args, -1, -1)[place])
        indices = (
            arrays[1] if arrays[1].ndim == sample.input.dim() else np.expand_dims(arrays[1], axis)
        )
        arrays[1] = np.take_along_axis(to_numpy(sample.input), indices, axis)
        is_unordered = op.name == "topk" and sample.args[3:] == (False,)
        return [np.sort(x, axis) for x in arrays] if is_unordered else arrays
    return arrays


def _check_together(samples):
    module = Samples(samples)
    try:
        compiled = tensormorph.compile(module, module.tensors)
        results = iter(compiled.run([to_numpy(x) for x in module.tensors]))
    except TensorMorphError as error:
        result = failure(error)
        if _WITHOUT_STATIC_SHAPES.search(str(error)):
            return Result(LEFT_OUT, result.detail)
        is_pytorchs = re.match("torch.export failed|PyTorch cannot decompose", str(error))
        return Result(REFUSED, result.detail) if is_pytorchs else result
    for (op, sample), wanted in zip(samples, module.each(module.tensors), strict=True):
        actual = _comparable(op, sample, [next(results) for _ in wanted])
        for a, b in zip(_comparable(op, sample, wanted), actual, strict=True):
            largest = np.abs(a[np.isfinite(a)]).max(initial=0) if a.dtype.kind in "fc" else 0
            relative = 1e-4 if a.dtype.itemsize > 2 else 1e-2
            if problem := difference(a, b, relative, 1e-6 + relative / 10 * min(largest, 1e3)):
                return Result(WRONG, f"{problem}: {sample.summary()}"[:400])
    return Result(RIGHT)


def _runs(op, sample):
    try:
        module = Samples([(op, sample)])
        return all(x.layout == torch.strided for x in module.tensors) and bool(
            module(*module.tensors)
        )
    except Exception:
        return False


def _samples(op, count, seed):
    torch.manual_seed(seed)
    found = []
    for dtype in DTYPES:
        if op.supports_dtype(dtype, "cpu"):
            given = [s for s in op.sample_inputs("cpu", dtype, set_seed=False) if _runs(op, s)]
            found += random.Random(f"{seed}{dtype}").sample(
                given, min(count or len(given), len(given))
            )
    return [(op, sample) for sample in found]


@functools.cache
def names():
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    check("add", samples=1)  # What PyTorch sets up on first use is then inherited by each case.
    return sorted(_OPS)


def check(name, samples=None, seed=0, batch=24):
    """Right only if every sample is. `samples` bounds their number for each type."""
    if _UNDEFINED_VALUES.fullmatch(name):
        return Result(LEFT_OUT, "its values are undefined")
    chosen, results = _samples(_OPS[name], samples, seed), []
    for start in range(0, len(chosen), batch):
        together = chosen[start : start + batch]
        results.append(_check_together(together))
        is_for_all = re.search("the op is not supported|random", results[-1].detail)
        if results[-1].status in (REFUSED, LEFT_OUT) and not is_for_all:
            results[-1:] = [_check_together([one]) for one in together]
    order = (WRONG, BROKEN, REFUSED, RIGHT, LEFT_OUT)
    none = Result(LEFT_OUT, "it has no dense sample on a CPU")
    return min(results, key=lambda result: order.index(result.status), default=none)
