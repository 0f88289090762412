"""Functions for torch.export, whose spellings must hold at every height, width and length."""

import torch
from torch.nn import functional as F  # noqa: N812

TABLE = torch.linspace(-1, 1, 60).reshape(20, 3)


def resized(mode, **options):
    return lambda x: F.interpolate(x, mode=mode, **options)


def to_other_size(mode, **options):
    return lambda x: F.interpolate(x, (x.shape[3] + 3, x.shape[2] // 2 + 1), mode=mode, **options)


def to_multiple(x):
    return F.pad(x, (0, -x.shape[3] % 4, -x.shape[2] % 4 // 2, 1), value=2)


def with_slices_replaced(x):
    x = x.clone()
    x[:, -1] = 3
    x[:, ::2] = x[:, ::2] * 2
    x[:, : x.shape[1] // 2 + 1, 1] = 5
    return x


def bags(mode, **options):
    return lambda x: F.embedding_bag((x[..., 0] * 3).abs().long(), TABLE, mode=mode, **options)


# Of [batch, 2, height, width].
IMAGES = {
    "max_pool_dilated": lambda x: F.max_pool2d(x, 2, 2, 1, 2, return_indices=True),
    "average_with_padding": lambda x: F.avg_pool2d(x, 3, 2, 1),
    "adaptive_average": lambda x: F.adaptive_avg_pool2d(x, (3, 7)),
    "nearest_doubled": resized("nearest", scale_factor=2),
    "nearest_by_a_fraction": resized("nearest", scale_factor=1.5),
    "nearest_exact": to_other_size("nearest-exact"),
    "bilinear_tripled": resized("bilinear", scale_factor=3),
    "bilinear_aligned": to_other_size("bilinear", align_corners=True),
    "reflected": lambda x: F.pad(x, (2, 1, 0, 3), "reflect"),
    "replicated": lambda x: F.pad(x, (2, 1, 1, -x.shape[2] % 4), "replicate"),
    "padded_to_a_multiple": to_multiple,
}

# Of [batch, length, 3].
SEQUENCES = {
    "cumsum": lambda x: x.cumsum(1),
    "roll": lambda x: x.roll((3, -1), (1, 0)),
    "repeat": lambda x: x[:1, :, :2].repeat(2, x.shape[0], x.shape[1]),
    "unfold": lambda x: F.pad(x, (0, 0, 2, 2)).unfold(1, 3, 2),
    "tril": lambda x: (x @ x.mT).tril(-1) + torch.eye(x.shape[1]),
    "arange": lambda x: torch.arange(2, x.shape[1] + 3, 0.5) / x.shape[1] ** 0.5,
    "sort": lambda x: x.round().sort(dim=1, descending=True, stable=True),
    "top": lambda x: torch.cat([x, -x], 1).topk(2, 1),
    "searchsorted": lambda x: torch.searchsorted(x[0, :, 0].sort()[0], x[..., 1].contiguous()),
    "last": lambda x: x[:, -1] + x[:, x.shape[1] // 2],
    "tail": lambda x: x[:, -4:],
    "strided": lambda x: x.flip(1)[:, ::3],
    "replaced": with_slices_replaced,
    "scattered": lambda x: x.scatter_add(1, x.argsort(1) // 2, x),
    "bag_mean": bags("mean"),
    "bag_max": bags("max", padding_idx=1),
}
