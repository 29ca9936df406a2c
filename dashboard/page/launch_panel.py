"""The Model Launch panel: how to estimate and validate, and Go."""

from typing import Any

from dash import Dash, Input, Output, dcc, html

from dashboard.page import fits, form, menus
from dashboard.page.components import Fault, button, command, fold, panel, show_fault
from dashboard.services import Services
from genreg_core.errors import InputError

GRID_SCALES = {"sqrt": "Square Root", "linear": "Linear", "log": "Log"}
DIRECTIONS = {"both": "Both", "forward": "Forward", "backward": "Backward"}
COVARIANCES = {"sandwich": "Sandwich", "information": "Information"}
INITIAL_SOLUTIONS = {
    "best": "Best Fit",
    "smallest_green": "Smallest in Green Zone",
    "largest_green": "Largest in Green Zone",
    "smallest_yellow": "Smallest in Yellow Zone",
    "largest_yellow": "Largest in Yellow Zone",
}


def layout(entries: form.Entries) -> html.Section:
    advanced = fold(
        "Advanced Controls",
        entries.number("elastic_net_alpha", "Elastic Net Alpha"),
        entries.number("grid_points", "Grid Points"),
        entries.choice("grid_scale", "Grid Scale", GRID_SCALES, "Automatic"),
        entries.number("min_penalty_fraction", "Minimum Penalty Fraction"),
        entries.number("lambdas", "Own Lambdas"),
        entries.number("max_terms", "Maximum Terms"),
        entries.number("ensemble_size", "Ensemble Size"),
        entries.tick("heredity", "Effect Heredity"),
        entries.tick("early_stopping", "Early Stopping"),
        entries.number("fixed_intercept", "Fixed Intercept", "Estimated"),
        entries.number("fixed_slope", "Fixed Slope", "Estimated"),
        entries.column("fold_group", "Hold Out by Group"),
        entries.column("fold_time", "Hold Out by Time"),
        entries.number("seed", "Random Seed"),
        entries.choice("initial_solution", "First Solution Shown", INITIAL_SOLUTIONS),
        entries.choice("covariance", "Standard Errors", COVARIANCES, "Automatic"),
    )
    return panel(
        "Model Launch",
        entries.choice("method", "Estimation Method"),
        entries.tick("adaptive", "Adaptive"),
        entries.tick("firth", "Firth Correction"),
        entries.choice("direction", "Direction", DIRECTIONS),
        entries.number("entry", "Prob to Enter"),
        entries.number("stay", "Prob to Stay"),
        entries.choice("validation", "Validation Method"),
        entries.number("folds", "Number of Folds"),
        entries.number("holdback", "Holdback Share"),
        entries.column("validation_column", "Validation Column"),
        advanced,
    )


def footer() -> html.Div:
    go = button("Go", "send", command("go-command", "go"), "primary", id="go")
    return html.Div([Fault(), go, dcc.Store(id="go-command")], className="side-foot stack")


def register(app: Dash, services: Services) -> None:
    @app.callback(
        Input("go-command", "data"),
        form.ANALYSIS,
        *form.STATE,
        running=[(Output("go", "disabled"), True, False)],
        prevent_initial_call=True,
    )
    def go(_: Any, analysis_id: str, *state: Any) -> None:
        keywords = menus.keywords_to_fit(services, analysis_id, form.entered(*state))
        try:
            fits.launch(services, analysis_id, keywords)
        except InputError as error:
            show_fault(str(error), error.field)
