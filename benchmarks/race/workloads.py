"""The race's seeded problems. Terms and a Normal response are standardized, so that everyone solves the same one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

N_LAMBDAS = 100
FACTOR_LEVELS = (601, 301, 151, 81, 41, 21, 7, 5)


@dataclass(frozen=True)
class Workload:
    family: str
    rows: int
    terms: int
    alpha: float = 1.0
    design: str = "correlated"
    folds: tuple[int, ...] = (0, 5)

    @property
    def name(self) -> str:
        penalty = {1.0: "", 0.0: " ridge"}.get(self.alpha, " net")
        design = "" if self.design == "correlated" else f" {self.design}"
        return f"{self.family} {self.rows}x{self.terms}{design}{penalty}"


LISTED = (
    Workload("normal", 200_000, 100),
    Workload("normal", 5000, 1000),
    Workload("normal", 200, 20_000),
    Workload("normal", 300, 700, design="spectra"),
    Workload("binomial", 100_000, 100),
    Workload("binomial", 5000, 500),
    Workload("binomial", 200, 10_000),
    Workload("poisson", 200_000, 50),
    Workload("normal", 5000, 1000, alpha=0.5),
    Workload("binomial", 100_000, 100, alpha=0.5),
    Workload("normal", 5000, 1000, alpha=0.0),
    Workload("binomial", 100_000, 100, alpha=0.0),
    Workload("cox", 20_000, 50),
    Workload("multinomial", 20_000, 50),
    Workload("poisson", 600_000, 1200, design="factors"),
    Workload("normal", 442, 64, folds=(442,)),
)


def generate(workload: Workload, seed: int) -> dict[str, Any]:
    generator = np.random.default_rng(seed)
    n, p = workload.rows, workload.terms
    data: dict[str, Any] = {"offset": np.zeros(n), "status": np.ones(n)}
    if workload.design == "factors":
        shares = [generator.dirichlet(np.full(levels, 4.0)) for levels in FACTOR_LEVELS]
        data["codes"] = np.column_stack([generator.choice(len(share), n, p=share) for share in shares])
        data["offset"] = np.log(generator.uniform(0.1, 1, n))
        x = terms_of(data)
        eta = x @ (generator.normal(size=x.shape[1]) * 0.02 * (generator.random(x.shape[1]) < 0.3))
        eta += data["offset"] - eta.mean() - 1
    else:
        x = generator.normal(size=(p, n))
        neighbours = 0.99 if workload.design == "spectra" else 0.5
        for column in range(1, p):
            x[column] = neighbours * x[column - 1] + np.sqrt(1 - neighbours**2) * x[column]
        x = data["x"] = ((x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)).T

        def signal() -> Any:
            chosen = generator.choice(p, min(20, p // 3), replace=False)
            values = x[:, chosen] @ generator.normal(size=len(chosen))
            return values / values.std()

        eta = signal()
    if workload.family == "normal":
        y = eta + 0.6 * generator.normal(size=n)
        y = (y - y.mean()) / y.std()
    elif workload.family == "binomial":
        y = 1.5 * eta + generator.logistic(size=n) > 0
    elif workload.family == "poisson":
        y = generator.poisson(np.exp(eta if workload.design == "factors" else 0.5 * eta))
    elif workload.family == "cox":
        event, leaving = generator.exponential(np.exp(-eta)), generator.exponential(2, n)
        y, data["status"] = np.minimum(event, leaving), 1.0 * (event <= leaving)
    else:
        y = (np.column_stack([eta, signal(), signal(), 0 * eta]) + generator.gumbel(size=(n, 4))).argmax(axis=1)
    data |= {"y": y.astype(float), "order": generator.permutation(n)}
    null = np.full((1, 4 if workload.family == "multinomial" else 1, 1 + x.shape[1]), 0.0)
    null[0, :, 0] = _null_intercepts(workload, data)
    data["null_gradient"] = np.abs(gradients(workload, data, null)).max()
    largest = data["null_gradient"] / max(workload.alpha, 0.001)
    data["lambdas"] = largest * np.geomspace(1, 0.01 if n < p else 1e-4, N_LAMBDAS)
    return data


def terms_of(data: dict[str, Any]) -> Any:
    """The matrix that the peers are given. Indicators are scaled, but not centred."""
    if "x" in data:
        return data["x"]
    identities = [sparse.eye_array(levels, levels - 1, format="csr") for levels in FACTOR_LEVELS]
    x = sparse.hstack([identity[codes] for identity, codes in zip(identities, data["codes"].T, strict=True)])
    share = x.mean(axis=0)
    return sparse.csc_matrix(x @ sparse.diags_array(1 / np.sqrt(share * (1 - share))))


def _null_intercepts(workload: Workload, data: dict[str, Any]) -> Any:
    y = data["y"]
    if workload.family == "multinomial":
        return np.log(np.bincount(y.astype(int)))
    if workload.family == "binomial":
        return np.log(y.mean() / (1 - y.mean()))
    return np.log(y.sum() / np.exp(data["offset"]).sum()) if workload.family == "poisson" else 0.0


def gradients(workload: Workload, data: dict[str, Any], coefficients: Any) -> Any:
    """Solutions x predictors x terms. A multinomial with one predictor too few has the last level as its reference."""
    x, y, result = terms_of(data), data["y"], []
    centre = np.asarray(x.mean(axis=0)).ravel()
    latest_first = np.argsort(-y)
    for solution in coefficients:
        eta = x @ solution[:, 1:].T + solution[:, 0] + data["offset"][:, None]
        if workload.family == "multinomial":
            odds = np.exp(np.column_stack([eta, np.zeros((len(y), 4 - len(solution)))]))
            residuals = (odds / odds.sum(axis=1, keepdims=True) - np.eye(4)[y.astype(int)])[:, : len(solution)]
        elif workload.family == "cox":
            risk, status, residuals = np.exp(eta[latest_first, 0]), data["status"][latest_first], np.empty_like(eta)
            residuals[latest_first, 0] = risk * np.cumsum((status / np.cumsum(risk))[::-1])[::-1] - status
        else:
            means = {"normal": lambda e: e, "poisson": np.exp, "binomial": lambda e: 1 / (1 + np.exp(-e))}
            residuals = means[workload.family](eta) - y[:, None]
        result.append((x.T @ residuals - np.outer(centre, residuals.sum(axis=0))).T / len(y))
    return np.array(result)


def worst_violation(workload: Workload, data: dict[str, Any], coefficients: Any) -> float:
    """Of the optimality conditions, as a share of the null model's largest gradient."""
    levels, slopes = data["lambdas"][: len(coefficients), None, None], coefficients[..., 1:]
    smooth = gradients(workload, data, coefficients) + levels * (1 - workload.alpha) * slopes
    pull = levels * workload.alpha
    excess = np.where(slopes != 0, np.abs(smooth + pull * np.sign(slopes)), np.abs(smooth) - pull)
    return float(excess.max() / data["null_gradient"])


def write(data: dict[str, Any], folder: Path) -> None:
    """As one numpy file, and as bare column-ordered doubles for R."""
    np.savez(folder / "data.npz", **data)
    x = terms_of(data)
    arrays = {"x": x} if "x" in data else {"cells": x.data, "indices": x.indices, "starts": x.indptr}
    for name, array in (arrays | {key: data[key] for key in ("y", "status", "offset", "order", "lambdas")}).items():
        (folder / f"{name}.bin").write_bytes(np.asarray(array, float).tobytes(order="F"))
