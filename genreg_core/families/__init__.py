"""One likelihood each. A new distribution is a class and a line here."""

from genreg_core.families.base import Family
from genreg_core.families.counts import BetaBinomial, Binomial, NegativeBinomial, Poisson
from genreg_core.families.cox import Cox
from genreg_core.families.levels import Multinomial, Ordinal
from genreg_core.families.location_scale import Cauchy, LogNormal, Normal, Quantile, StudentT5, Weibull
from genreg_core.families.positive import Beta, Exponential, Gamma
from genreg_core.families.zero_inflated import ZIBetaBinomial, ZIBinomial, ZIGamma, ZINegativeBinomial, ZIPoisson

FAMILIES: dict[str, type[Family]] = {
    "normal": Normal,
    "t5": StudentT5,
    "cauchy": Cauchy,
    "beta": Beta,
    "exponential": Exponential,
    "gamma": Gamma,
    "lognormal": LogNormal,
    "weibull": Weibull,
    "binomial": Binomial,
    "beta_binomial": BetaBinomial,
    "multinomial": Multinomial,
    "ordinal": Ordinal,
    "poisson": Poisson,
    "negative_binomial": NegativeBinomial,
    "zi_poisson": ZIPoisson,
    "zi_negative_binomial": ZINegativeBinomial,
    "zi_binomial": ZIBinomial,
    "zi_beta_binomial": ZIBetaBinomial,
    "zi_gamma": ZIGamma,
    "cox": Cox,
    "quantile": Quantile,
}


def suggested_family(*, two_valued: bool, numeric: bool, ordered: bool, has_trials: bool, censored: bool) -> str:
    if has_trials or (two_valued and not censored):
        return "binomial"
    if numeric:
        return "normal"
    return "ordinal" if ordered else "multinomial"
