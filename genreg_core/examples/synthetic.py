"""The examples that are simulated. RandomState draws the same numbers in every version of numpy."""

from itertools import product

import numpy as np
import pandas as pd

GENE_EFFECTS = {12: 2.0, 85: -1.6, 160: 1.3, 301: -1.1, 444: 0.9}


def genes() -> pd.DataFrame:
    """Genes in pathways of ten that rise and fall together, five of which drive the response."""
    random = np.random.RandomState(7)
    samples, pathways, pathway_size = 120, 50, 10
    shared = random.standard_normal((samples, pathways)).repeat(pathway_size, axis=1)
    levels = 0.6 * shared + 0.8 * random.standard_normal(shared.shape)
    signal = sum(effect * levels[:, gene - 1] for gene, effect in GENE_EFFECTS.items())
    response = 20 + signal + 1.2 * random.standard_normal(samples)
    names = ["Response", *(f"Gene {gene}" for gene in range(1, levels.shape[1] + 1))]
    return pd.DataFrame(np.column_stack([response, 8 + levels]).round(2), columns=names)


def reactor() -> pd.DataFrame:
    """A face-centred central composite design with six centre runs, in random order."""
    random = np.random.RandomState(3)
    runs = np.vstack([list(product([-1, 1], repeat=3)), np.eye(3), -np.eye(3), np.zeros((6, 3))])
    heat, time, catalyst = random.permutation(runs).T
    surface = 82 + 4 * heat + 2.5 * time + 1.5 * catalyst - 6 * heat**2 - 3 * time**2 - 2.5 * heat * time
    return pd.DataFrame(
        {
            "Yield": (surface + 0.8 * random.standard_normal(len(runs))).round(1),
            "Temperature": 170 + 20 * heat,
            "Time": 45 + 15 * time,
            "Catalyst": 2 + 0.5 * catalyst,
        }
    )


TABLES = {"genes": genes, "reactor": reactor}
