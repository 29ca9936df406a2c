"""The optimality conditions of a penalized path, computed on a plain dense matrix."""

import numpy as np


def worst_violation(fit, alpha=1.0):
    """The largest violation over the path, as a share of the null model's largest slope gradient."""
    problem, path = fit.data.problem, fit.solutions.over(np.arange(fit.design.n_terms))
    family, sample, x = problem.family, problem.sample, problem.matrix.dense()
    share = sample.mass / sample.mass.sum()
    mean = share @ x
    scale = np.sqrt(share @ (x - mean) ** 2)
    centred = problem.intercept or not family.has_intercept
    scale = np.where(np.ptp(x, axis=0) > 0, scale, 0 if centred else np.abs(mean))
    scaled_terms = (x - mean * centred) / np.where(scale > 0, scale, np.inf)
    eta = np.einsum("skp,np->ksn", path.coefficients[..., 1:], x) + path.coefficients[..., 0].T[..., None]
    with np.errstate(all="ignore"):
        likelihood = family.log_likelihood(sample, eta + (0 if sample.offset is None else sample.offset), path.theta)
        pulls = np.stack([likelihood.first(k) for k in range(family.n_predictors)], axis=1)
    pulls = pulls * share * family.phi_rule(sample).value(path.theta[:, -1:].sum(axis=1))[:, None, None]
    gradients, slopes = -pulls @ scaled_terms, path.coefficients[..., 1:] * scale
    levels = path.lambdas[:, None, None] * ~problem.forced
    smooth = gradients + levels * (1 - alpha) * slopes / problem.response_scale
    excess = np.where(slopes != 0, np.abs(smooth + levels * alpha * np.sign(slopes)), np.abs(smooth) - levels * alpha)
    intercepts = np.abs(pulls.sum(axis=2)).max() if problem.intercept else 0
    return max(excess.max(), intercepts) / np.abs(gradients[0]).max()
