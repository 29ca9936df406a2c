"""Small tables that ship with GenReg, each with its source and a model worth fitting."""

from dataclasses import dataclass
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from genreg_core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Example:
    name: str
    title: str
    description: str
    credit: str
    spec: dict[str, Any]
    """Keywords for `fit`."""


_FACTORS = ["Temperature", "Time", "Catalyst"]
_EXAMPLES = [
    Example(
        "diabetes",
        "Diabetes",
        "Disease progression in 442 patients, a year after ten baseline measurements.",
        "Efron, Hastie, Johnstone and Tibshirani (2004), Least Angle Regression; as shipped by scikit-learn.",
        {
            "response": "Y",
            "effects": ["Age", "Sex", "BMI", "BP", "Cholesterol", "LDL", "HDL", "TCH", "LTG", "Glucose"],
            "categorical": ["Sex"],
        },
    ),
    Example(
        "births",
        "Low birth weight",
        "A yes-or-no response: which of 189 babies weighed under 2.5 kg.",
        "Hosmer and Lemeshow (1989), Applied Logistic Regression; birthwt in the R package MASS.",
        {
            "response": "Low Weight",
            "effects": [
                "Age",
                "Mother Weight",
                "Race",
                "Smoker",
                "Premature Labours",
                "Hypertension",
                "Uterine Irritability",
                "Doctor Visits",
            ],
            "distribution": "binomial",
            "event": "Yes",
            "reference": {"Smoker": "No", "Hypertension": "No", "Uterine Irritability": "No"},
        },
    ),
    Example(
        "insurance",
        "Insurance claims",
        "Counts with an exposure: car insurance claims in 64 groups of policyholders.",
        "Baxter, Coutts and Ross (1980); Insurance in the R package MASS.",
        {
            "response": "Claims",
            "effects": ["District", "Engine", "Age"],
            "distribution": "poisson",
            "exposure": "Holders",
            "levels": {
                "Engine": ["Under 1 l", "1 to 1.5 l", "1.5 to 2 l", "Over 2 l"],
                "Age": ["Under 25", "25 to 29", "30 to 35", "Over 35"],
            },
        },
    ),
    Example(
        "genes",
        "Gene expression",
        "More columns than rows: 500 genes in 120 samples. Only genes 12, 85, 160, 301 and 444 matter.",
        "Synthetic.",
        {"response": "Response", "method": "elastic_net", "validation": "kfold"},
    ),
    Example(
        "ingots",
        "Ingots",
        "Logistic regression with frequencies: whether 387 ingots were ready for rolling.",
        "Cox and Snell (1989), Analysis of Binary Data.",
        {
            "response": "Status",
            "effects": ["Heat", "Soak"],
            "freq": "Count",
            "distribution": "binomial",
            "event": "Not ready",
            "method": "ml",
        },
    ),
    Example(
        "cars",
        "Stopping distance",
        "A straight line: the stopping distances (ft) of 50 cars against their speed (mph).",
        "Ezekiel (1930), Methods of Correlation Analysis; cars in R's datasets.",
        {"response": "Distance", "effects": ["Speed"], "method": "ml"},
    ),
    Example(
        "veterans",
        "Lung cancer survival",
        "Censored lifetimes: days survived by 137 patients in a trial of two treatments.",
        "Kalbfleisch and Prentice (1980), The Statistical Analysis of Failure Time Data; veteran in the R package "
        "survival.",
        {
            "response": "Days",
            "effects": ["Treatment", "Cell Type", "Karnofsky", "Months from Diagnosis", "Age", "Prior Therapy"],
            "censor": "Censored",
            "distribution": "weibull",
        },
    ),
    Example(
        "reactor",
        "Reactor yield",
        "A designed experiment: a response surface in three factors, from 20 runs.",
        "Synthetic.",
        {
            "response": "Yield",
            "effects": [*_FACTORS, *([a, b] for at, a in enumerate(_FACTORS) for b in _FACTORS[at:])],
            "method": "ml",
        },
    ),
]
EXAMPLES = {example.name: example for example in _EXAMPLES}


def load_example(name: str) -> "pd.DataFrame":
    """The table of one of the EXAMPLES."""
    # Imported here so that listing the examples does not load pandas.
    from genreg_core.data.reading import read_table
    from genreg_core.examples.synthetic import TABLES

    if name not in EXAMPLES:
        raise InputError(f"There is no example '{name}'. The examples are {', '.join(EXAMPLES)}.")
    if name in TABLES:
        return TABLES[name]()
    return read_table(files(__name__).joinpath(f"{name}.csv").read_bytes(), name=f"{name}.csv")
