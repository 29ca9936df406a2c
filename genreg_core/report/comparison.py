"""Several fits side by side, ranked only where their statistics measure the same thing."""

import hashlib
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from genreg_core.design.transforms import transformed_name
from genreg_core.errors import InputError, counted, quoted
from genreg_core.fitted import Fitted
from genreg_core.inference.measures import measures
from genreg_core.inference.solution import Solution
from genreg_core.numerics.threads import computing
from genreg_core.preparation.dataset import SET_NAMES

CRITERIA = ("AICc", "BIC")
TIE_DECIMALS = 4
"""Values that a report shows as equal share a rank."""


@computing()
def compare_fits(
    fits: Mapping[str, Fitted] | Iterable[Fitted], solutions: Mapping[str, int] | None = None
) -> pd.DataFrame:
    """A row for each fit, by its name or else its title, at its entry in `solutions` or else its first solution shown.

    Fits share a Group when their likelihoods are of one kind and describe the same response on the same training
    rows. AICc and BIC are ranked within a Group. An RSquare is ranked only among those that also share the
    distribution, the null model and that set's rows. A rank is NaN where there is nothing to compare with.
    """
    named = dict(fits) if isinstance(fits, Mapping) else _by_title(list(fits))
    if not named:
        raise InputError("Give at least one fit to compare.", "fits")
    if unknown := set(solutions or ()) - set(named):
        raise InputError(f"No fit is named {quoted(sorted(unknown))}. The names are {quoted(named)}.", "solutions")
    rows = [_statistics(Solution(fit, (solutions or {}).get(name))) for name, fit in named.items()]
    table = pd.DataFrame(rows, pd.Index(list(named), name="Fit", dtype=object))
    table.insert(0, "Group", _groups(list(named.values())))
    for criterion in CRITERIA:
        table[f"{criterion} Rank"] = _ranks(table[criterion], table["Group"].tolist())
    for name in SET_NAMES:
        peers = [(group, _null_model(fit, name)) for group, fit in zip(table["Group"], named.values(), strict=True)]
        table[f"{name} RSquare Rank"] = _ranks(-table[f"{name} RSquare"], peers)
    return table


def numbered(names: Iterable[str]) -> list[str]:
    """The names, with a number after each that repeats an earlier one."""
    distinct: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for name in names:
        candidate = name
        while candidate in distinct:
            repeats[name] += 1
            candidate = f"{name} ({repeats[name] + 1})"
        distinct[candidate] = None
    return list(distinct)


def _by_title(fits: list[Fitted]) -> dict[str, Fitted]:
    return dict(zip(numbered(fit.title for fit in fits), fits, strict=True))


def _statistics(solution: Solution) -> dict[str, Any]:
    fit = solution.fitted
    found = {name: measures(solution, name) for name in fit.data.problems}
    return {
        "Distribution": fit.family.label,
        "Estimation Method": fit.method_label,
        "Validation Method": fit.validation.label,
        "Solution ID": solution.id,
        "Nonzero Terms": int(solution.path.active.sum()),
        "AICc": found["Training"].aicc,
        "BIC": found["Training"].bic,
        **{f"{name} RSquare": found[name].generalized_r_square if name in found else np.nan for name in SET_NAMES},
    }


def _digest(*arrays: Any) -> bytes:
    digest = hashlib.blake2b()
    for array in arrays:
        digest.update(b"none" if array is None else np.ascontiguousarray(array, dtype=float).data)
    return digest.digest()


def _outcomes(fit: Fitted) -> dict[str, bytes]:
    """For each set, a digest of its rows, of what was observed in them and of how much each counts."""
    digests = {}
    for name, problem in fit.data.problems.items():
        rows = fit.data.rows_of(name)
        firsts = np.flatnonzero(np.diff(rows, prepend=-1))  # random folds list a row for each part of its Freq
        sample, freq = problem.sample.take(firsts), np.add.reduceat(problem.sample.freq, firsts)
        # Which level is the event, or comes last, changes the codes but not what a probability is the probability of.
        observed = pd.factorize(sample.y)[0] if fit.family.measure == "discrete" else sample.y
        digests[name] = _digest(rows[firsts], observed, sample.upper, freq, sample.weight.round(10))
    return digests


def _null_model(fit: Fitted, set_name: str) -> Hashable:
    """What a set's RSquare is measured against."""
    if set_name not in fit.data.problems:
        return None
    sample = fit.data.problems[set_name].sample
    link = None if sample.offset is None else fit.family.link
    return fit.spec.distribution, link, fit.once(_outcomes)[set_name], _digest(sample.offset, sample.trials)


def _groups(fits: list[Fitted]) -> list[str]:
    keys = []
    for fit in fits:
        response = transformed_name(fit.spec.response, fit.spec.transform.get(fit.spec.response))
        rows = counted(len(fit.data.problem.sample), "training row" if len(fit.data.problems) > 1 else "row")
        keys.append((f"{response} · {rows} · {fit.family.measure or 'no'} likelihood", fit.once(_outcomes)["Training"]))
    distinct = list(dict.fromkeys(keys))
    titles = dict(zip(distinct, numbered(title for title, _ in distinct), strict=True))
    return [titles[key] for key in keys]


def _ranks(values: pd.Series, peers: list[Any]) -> pd.Series:
    """From 1 for the lowest value, among the peers that have one."""
    rounded = values.round(TIE_DECIMALS).where(np.isfinite(values))
    groups = rounded.groupby(np.array([peers.index(peer) for peer in peers]))
    return groups.rank(method="min").where(groups.transform("count") > 1)
