"""GenReg's statistics: read a table, fit a path of models, report on any of them.

Names load on first use, so that the command line can print its help without importing numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from genreg_core.data.reading import read_table as read_table
    from genreg_core.errors import InputError as InputError
    from genreg_core.examples import load_example as load_example
    from genreg_core.fitting import Fit as Fit
    from genreg_core.fitting import fit as fit
    from genreg_core.fitting import load_fit as load_fit
    from genreg_core.inference.model import Model as Model
    from genreg_core.report.comparison import compare_fits as compare_fits
    from genreg_core.spec import Spec as Spec
    from genreg_core.storage import load_model as load_model

_HOMES = {
    "Fit": "fitting",
    "InputError": "errors",
    "Model": "inference.model",
    "Spec": "spec",
    "compare_fits": "report.comparison",
    "fit": "fitting",
    "load_example": "examples",
    "load_fit": "fitting",
    "load_model": "storage",
    "read_table": "data.reading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
