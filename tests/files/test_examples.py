import numpy as np
import pytest
from sklearn.datasets import load_diabetes

from genreg_core import InputError, fit, load_example
from genreg_core.examples import EXAMPLES
from genreg_core.spec import parse_spec


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_is_clean_and_has_the_columns_of_its_spec(name):
    table, spec = load_example(name), parse_spec(EXAMPLES[name].spec)
    assert {*spec.roles.values(), *(column for effect in spec.effects or () for column in effect)} <= set(table)
    assert not table.isna().any(axis=None)
    assert not table.attrs.get("notes")


def test_ingots_give_the_published_estimates():
    estimates = fit(load_example("ingots"), **EXAMPLES["ingots"].spec).coefficients.iloc[-1]
    np.testing.assert_allclose(estimates, [-5.5592, 0.0820, 0.0568], atol=5e-5)


def test_diabetes_is_the_published_table():
    published = load_diabetes(scaled=False)
    np.testing.assert_array_equal(load_example("diabetes"), np.column_stack([published.target, published.data]))


def test_an_unknown_example_lists_the_others():
    with pytest.raises(InputError, match="diabetes"):
        load_example("../spec")
