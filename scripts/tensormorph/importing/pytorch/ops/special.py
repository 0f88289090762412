"""torch.special."""

from collections.abc import Callable
from functools import partial

from tensormorph.importing.pytorch.table import Operands, spells
from tensormorph.importing.spellings import special
from tensormorph.importing.spellings.arithmetic import absolute, is_inf, truncate
from tensormorph.importing.spellings.functions import exp, sin
from tensormorph.importing.spellings.special import polynomial, scaled_bessel_i, scaled_bessel_k
from tensormorph.importing.spellings.tensor import F64, Tensor, like, select


def _chebyshev(first: Callable[[Tensor], Tensor], shifted: bool, x: Tensor, n: Tensor) -> Tensor:
    x = x * 2 - 1 if shifted else x
    return polynomial(truncate(n), first(x), lambda _, p, q: x * p * 2 - q)


_FIRST_CHEBYSHEVS: dict[str, Callable[[Tensor], Tensor]] = {
    "t": lambda x: x,
    "u": lambda x: x * 2,
    "v": lambda x: x * 2 - 1,
    "w": lambda x: x * 2 + 1,
}
_FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    "lgamma": partial(special.from_c_library, "lgamma"),
    **{f"special_bessel_{n}": partial(special.from_c_library, n) for n in ("j0", "j1", "y0", "y1")},
    "digamma": special.digamma,
    "polygamma": lambda order, x: special.polygamma(int(order.known("order")), x),
    "special_zeta": special.zeta,
    "erfinv": special.inverse_erf,
    "special_ndtri": special.inverse_normal,
    "special_erfcx": special.scaled_erfc,
    "igamma": partial(special.incomplete_gamma, upper=False),
    "igammac": partial(special.incomplete_gamma, upper=True),
    "special_i0e": partial(scaled_bessel_i, 0),
    "special_i1e": partial(scaled_bessel_i, 1),
    "i0 special_modified_bessel_i0": lambda x: scaled_bessel_i(0, x) * exp(absolute(x)),
    "special_i1 special_modified_bessel_i1": lambda x: scaled_bessel_i(1, x) * exp(absolute(x)),
    "special_scaled_modified_bessel_k0": partial(scaled_bessel_k, 0),
    "special_scaled_modified_bessel_k1": partial(scaled_bessel_k, 1),
    "special_modified_bessel_k0": lambda x: scaled_bessel_k(0, x) * exp(-x),
    "special_modified_bessel_k1": lambda x: scaled_bessel_k(1, x) * exp(-x),
    "special_spherical_bessel_j0": lambda x: select(
        is_inf(x), 0, select(x.equals(0), 1, sin(x) / x)
    ),
    **{
        f"special_{'shifted_' * shifted}chebyshev_polynomial_{kind}": partial(
            _chebyshev, first, shifted
        )
        for kind, first in _FIRST_CHEBYSHEVS.items()
        for shifted in (False, True)
    },
    "special_hermite_polynomial_h": lambda x, n: polynomial(
        truncate(n), x * 2, lambda k, p, q: (x * p - k * q) * 2
    ),
    "special_hermite_polynomial_he": lambda x, n: polynomial(
        truncate(n), x, lambda k, p, q: x * p - k * q
    ),
    "special_laguerre_polynomial_l": lambda x, n: polynomial(
        truncate(n), 1 - x, lambda k, p, q: ((k * 2 + 1 - x) * p - k * q) / (k + 1)
    ),
    "special_legendre_polynomial_p": lambda x, n: polynomial(
        truncate(n), x, lambda k, p, q: ((k * 2 + 1) * x * p - k * q) / (k + 1)
    ),
}


def _in_doubles(function: Callable[..., Tensor], first: Tensor, *others: Tensor) -> Tensor:
    return function(*(like(x, first).to(F64) for x in (first, *others)))


for _names, _function in _FUNCTIONS.items():
    spells(_names, Operands.PROMOTED)(partial(_in_doubles, _function))
