"""Runs one Python contestant in a process of its own: contestant.py NAME FOLDER.

Each thread setting's time is printed as soon as it is known, so that a slow peer can be stopped without losing it.
"""

import json
import os
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits
from workloads import FACTOR_LEVELS, Workload, terms_of

Data = dict[str, Any]
Solver = Callable[[Workload, Any, Data, int], Any]
"""From the workload, the terms, the other arrays and a thread count to solutions x predictors x (1 + terms)."""
CORES = os.cpu_count() or 1
ROW_ARRAYS = ("y", "status", "offset")


def adelie(workload: Workload, x: Any, data: Data, threads: int) -> Any:
    import adelie as ad

    y, offset = data["y"], data["offset"] if workload.design == "factors" else None
    if workload.family == "cox":
        glm = ad.glm.cox(np.zeros(len(y)), y, data["status"])
    elif workload.family == "multinomial":
        glm = ad.glm.multinomial(np.eye(4)[y.astype(int)])
    else:
        glm = getattr(ad.glm, workload.family.replace("normal", "gaussian"))(y)
    n_predictors = 4 if workload.family == "multinomial" else 1
    matrix = np.asfortranarray(x) if isinstance(x, np.ndarray) else ad.matrix.sparse(x.tocsc(), n_threads=threads)
    # adelie averages a multinomial loss over the levels, and groups a term's slopes unless told otherwise.
    state = ad.grpnet(
        matrix,
        glm,
        alpha=workload.alpha,
        lmda_path=data["lambdas"] / n_predictors,
        offsets=offset,
        penalty=np.ones(x.shape[1]),
        early_exit=False,
        intercept=workload.family != "cox",
        n_threads=threads,
        progress_bar=False,
    )
    slopes = state.betas.toarray().reshape(len(state.lmdas), -1, n_predictors).swapaxes(1, 2)
    return np.concatenate([np.reshape(state.intercepts, (-1, n_predictors, 1)), slopes], axis=2)


def scikit_learn(workload: Workload, x: Any, data: Data, threads: int) -> Any:
    from sklearn import linear_model

    y, lambdas = data["y"], data["lambdas"]
    if workload.family != "normal":
        solver = "newton-cholesky" if workload.alpha == 0 else "saga"
        model = linear_model.LogisticRegression(l1_ratio=workload.alpha, solver=solver, warm_start=True)
        fits = (model.set_params(C=1 / (level * len(y))).fit(x, y) for level in lambdas)
        return np.array([np.column_stack([fit.intercept_, fit.coef_]) for fit in fits])
    if workload.alpha == 0:
        slopes = linear_model.ridge_regression(x, np.tile(y[:, None], len(lambdas)), lambdas * len(y), solver="svd")
    else:
        slopes = linear_model.enet_path(x, y, l1_ratio=workload.alpha, alphas=lambdas, copy_X=False)[1].T
    return np.column_stack([np.zeros(len(slopes)), slopes])[:, None]


def glum(workload: Workload, x: Any, data: Data, threads: int) -> Any:
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(
        family=workload.family, l1_ratio=1, alpha_search=True, alpha=list(data["lambdas"])
    )
    model.fit(x, data["y"], offset=data["offset"])
    return np.column_stack([model.intercept_path_, model.coef_path_])[:, None]


def peer_runs(solver: Solver, workload: Workload, data: Data, n_folds: int) -> list[Callable[[], Any]]:
    x = terms_of(data)

    def run(inner_threads: int, fold_threads: int) -> Any:
        def held_out_predictions(fold: int) -> None:
            held = data["order"] % n_folds == fold
            path = solver(workload, x[~held], data | {key: data[key][~held] for key in ROW_ARRAYS}, inner_threads)
            x[held] @ path[..., 1:].reshape(-1, x.shape[1]).T

        with threadpool_limits(inner_threads), ThreadPoolExecutor(fold_threads) as pool:
            whole = pool.submit(solver, workload, x, data, inner_threads)
            list(pool.map(held_out_predictions, range(n_folds)))
            return whole.result()

    settings = [(1, CORES), (CORES, 1)] if n_folds else [(CORES, 1), (1, 1)]
    return [lambda setting=setting: run(*setting) for setting in settings]  # type: ignore[misc]


def genreg_job(workload: Workload, data: Data, n_folds: int) -> tuple[Any, dict[str, Any]]:
    import pandas as pd

    keywords: dict[str, Any] = {"distribution": workload.family, "lambdas": data["lambdas"], "validation": "none"}
    others = {"y": data["y"]}
    if "x" in data:
        table = pd.DataFrame(data.pop("x")).add_prefix("x")
    else:
        codes = zip(data["codes"].T, FACTOR_LEVELS, strict=True)
        table = pd.DataFrame({f"f{i}": pd.Categorical(code, range(levels)) for i, (code, levels) in enumerate(codes)})
        others["years"], keywords["exposure"] = np.exp(data["offset"]), "years"
    if workload.family == "cox":
        others["status"] = data["status"]
        keywords |= {"censor": "status", "censor_code": 0}
    if workload.alpha < 1:
        keywords |= (
            {"method": "elastic_net", "elastic_net_alpha": workload.alpha} if workload.alpha else {"method": "ridge"}
        )
    if n_folds == workload.rows:
        keywords["validation"] = "loo"
    elif n_folds:
        others["fold"] = data["order"] % n_folds
        keywords |= {"validation": "column", "validation_column": "fold"}
    return pd.concat([table, pd.DataFrame(others)], axis=1), keywords


def genreg_coefficients(fit: Any) -> Any:
    path = fit.solutions.over(np.arange(fit.design.n_terms))
    slopes = path.coefficients[..., 1:] / fit.data.problem.scaling.inverse_scale
    return np.concatenate([path.coefficients[..., :1], slopes], axis=2)


def best_time(run: Callable[[], Any]) -> tuple[float, Any]:
    """The least of up to seven runs, stopping once they have taken over a second."""
    times: list[float] = []
    while len(times) < 7 and sum(times) < 1.2:
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
    return min(times), result


def main(name: str, folder: Path) -> None:
    warnings.simplefilter("ignore")
    job = json.loads((folder / "job.json").read_text())
    workload, data, n_folds = Workload(**job["workload"]), dict(np.load(folder / "data.npz")), job["n_folds"]
    if name == "genreg":
        import genreg_core as gr
        from genreg_core.fitting import warm_up

        warm_up()
        table, keywords = genreg_job(workload, data, n_folds)
        runs: list[Callable[[], Any]] = [lambda: gr.fit(table, "y", **keywords)]
    else:
        __import__(name.replace("scikit-learn", "sklearn.linear_model"))
        runs = peer_runs({"adelie": adelie, "glum": glum, "scikit-learn": scikit_learn}[name], workload, data, n_folds)
    for run in runs:
        seconds, result = best_time(run)
        peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
        coefficients = genreg_coefficients(result) if name == "genreg" else result
        (folder / f"{name}.bin").write_bytes(np.asarray(coefficients, float).tobytes())
        print(seconds, coefficients.shape[1], peak, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
