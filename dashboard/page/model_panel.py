"""The Model panel: what is modelled, by what, and how it is distributed."""

from dash import dcc, html

from dashboard.page import effects
from dashboard.page.components import fold, panel
from dashboard.page.form import Entries

LINKS = {"logit": "Logit", "probit": "Probit", "cloglog": "Complementary Log-Log"}
CODINGS = {"indicator": "Indicator", "effect": "Effect"}


def layout(entries: Entries) -> html.Section:
    rarer = fold(
        "More Roles and Options",
        entries.column("freq", "Freq"),
        entries.column("weight", "Weight"),
        entries.column("offset", "Offset"),
        entries.column("exposure", "Exposure"),
        entries.column("trials", "Trials"),
        entries.column("censor", "Censor"),
        entries.choice("censor_code", "Censor Code", unset="Choose a value"),
        entries.column("response_upper", "Upper Response"),
        entries.choice("link", "Link", LINKS),
        entries.choice("coding", "Coding", CODINGS),
        entries.tick("intercept", "No Intercept", inverted=True),
        entries.tick("center_polynomials", "Center Polynomials"),
        entries.number("significance", "Significance Level"),
    )
    return panel(
        "Model",
        entries.column("response", "Response", "Choose a column"),
        *effects.layout(),
        entries.choice("distribution", "Distribution"),
        entries.choice("event", "Event Level"),
        entries.number("quantile", "Quantile"),
        rarer,
        dcc.Store(id="menus"),
        look="model",
    )
