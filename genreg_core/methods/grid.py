"""The lambdas of a path."""

import numpy as np

from genreg_core.arrays import Floats
from genreg_core.spec import Spec

SMALLEST_FRACTION = 1e-4


def penalty_grid(spec: Spec, largest: float, *, reaches_zero: bool) -> Floats:
    """From the largest lambda down to the chosen fraction of it, or as far as solutions exist."""
    fraction = spec.min_penalty_fraction or (0.0 if reaches_zero else SMALLEST_FRACTION)
    if spec.grid_scale == "log":
        steps = np.geomspace(1, fraction or SMALLEST_FRACTION, spec.grid_points - (fraction == 0))
        return largest * (steps if fraction else np.append(steps, 0.0))
    power = 1 if spec.grid_scale == "linear" else 2
    return largest * np.linspace(1, fraction ** (1 / power), spec.grid_points) ** power


def ridge_grid(spec: Spec, eigenvalues: Floats, unit: float) -> Floats:
    """From shrinking the strongest direction to a hundredth, to shrinking the weakest by a hundredth."""
    strongest = eigenvalues.max(initial=1.0)
    weakest = max(eigenvalues.min(initial=1.0), 1e-5 * strongest)
    fraction = spec.min_penalty_fraction or weakest / strongest * 1e-4
    chosen = spec.model_copy(update={"min_penalty_fraction": fraction, "grid_scale": spec.grid_scale or "log"})
    return penalty_grid(chosen, 100 * strongest * unit, reaches_zero=False)
