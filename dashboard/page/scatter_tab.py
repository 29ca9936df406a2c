"""The Scatterplot tab, for one continuous predictor. Each button launches an ordinary fit, and draws it."""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update

from dashboard.page import fits, form
from dashboard.page.components import (
    CROSS,
    Fault,
    Select,
    TextInput,
    Tick,
    aria,
    button,
    command,
    dialog,
    options,
    script,
    show_fault,
)
from dashboard.page.data_tab import kept_rows
from dashboard.page.inspector import TRANSFORMS
from dashboard.services import Services
from genreg_core.data.columns import is_date
from genreg_core.errors import InputError
from genreg_core.render.figures import Figure, plot_figure
from genreg_core.report.blocks import Plot
from genreg_core.report.palette import PALETTE

DEGREES = {degree: f"Degree {degree}" for degree in range(2, 7)}
ROW_KEYWORDS = (*form.KINDS, "filters", "exclude_rows", "freq", "weight", "significance")
"""What the fits take from the form. The rest of it describes another kind of model."""
NO_FITS = "Each fit is drawn here, and gets a tab with its report."
DAY_MILLISECONDS = 86_400_000
SPECIAL = ("special-y", "special-x", "special-degree", "special-intercept", "special-slope")


def layout(pair: list[str] | None) -> html.Div:
    def fitting(label: str, action: str, style: str = "") -> html.Button:
        return button(label, "send", command("scatter-command", action), style)

    polynomial = Select(
        label="Fit Polynomial",
        options=options(DEGREES),
        placeholder="Fit Polynomial",
        sends=command("scatter-command", "polynomial"),
    )
    bar = [
        fitting("Fit Line", "line"),
        html.Div(polynomial, className="menu-button"),
        button("Fit Special…", "open", {"dialog": "special-dialog"}),
        html.Span(className="grow"),
        Tick(id="confidence-bands", label="Confidence bands", title="Limits for the mean response.", value=True),
        Tick(id="prediction-bands", label="Prediction bands", title="Limits for a single new response.", value=False),
        html.Div(id="scatter-tools"),
    ]
    special = [
        Select(id="special-y", label="Y Transform", options=options(TRANSFORMS), placeholder="None"),
        Select(id="special-x", label="X Transform", options=options(TRANSFORMS), placeholder="None"),
        Select(id="special-degree", label="Curve", options=options(DEGREES), placeholder="Line"),
        TextInput(id="special-intercept", label="Fix Intercept At", placeholder="Estimated"),
        TextInput(id="special-slope", label="Fix Slope At", placeholder="Estimated"),
    ]
    confirm = button("Fit", "sendAndClose", command("scatter-command", "special"), "primary")
    content = [
        html.Div(bar, className="row wrap ticks-first"),
        Fault(fields=["scatter"]),
        html.Div(html.Div(id="scatter-plot"), className="card scatter-card"),
        html.Div(id="scatter-fits", className="row wrap"),
        dialog(
            "special-dialog",
            "Fit Special",
            html.Div(special, className="stack"),
            html.Div(confirm, className="row end"),
        ),
        dcc.Store(id="scatter-pair", data=pair),
        *(dcc.Store(id=f"scatter-{name}") for name in ("request", "command", "figure")),
    ]
    return html.Div(content, id="pane-scatter", className="pane page", hidden=True)


def register(app: Dash, services: Services) -> None:
    store = services.store
    app.clientside_callback(script("drawScatter"), Input("scatter-figure", "data"), prevent_initial_call=True)

    @app.callback(
        Output("scatter-figure", "data"),
        Output("scatter-fits", "children"),
        Input("scatter-request", "data"),
        Input("confidence-bands", "value"),
        Input("prediction-bands", "value"),
        State("scatter-pair", "data"),
        State("held", "data"),
        form.ANALYSIS,
        prevent_initial_call=True,
    )
    def draw(
        sent: dict[str, Any],
        confidence: bool,
        prediction: bool,
        pair: list[str],
        held: dict[str, Any],
        analysis_id: str,
    ) -> Any:
        from genreg_core.report.scatter import can_overlay, scatterplot

        if not sent or not pair:
            return no_update
        analysis, (response, predictor) = store.get(analysis_id), pair
        names = fits.tab_names(analysis)
        candidates = [record.id for record in analysis.fits if record.keywords["response"] == response]
        opened, _ = fits.open_fits(services, analysis_id, candidates)
        drawn = {id_: fit for id_, fit in opened.items() if can_overlay(fit, response, predictor)}
        table = store.table(analysis_id)
        rows = table.loc[kept_rows(table, held), pair]
        solutions = fits.red_lines(drawn, sent)
        curves = {names[id_]: (fit, solutions[id_]) for id_, fit in drawn.items()}
        plot = scatterplot(rows[predictor], rows[response], curves, confidence=confidence, prediction=prediction)
        keys = [_key(place, id_, names[id_]) for place, id_ in enumerate(drawn)]
        hints = [*plot.captions, *(() if drawn else (NO_FITS,))]
        return _figure(plot, is_date(rows[predictor].dtype)), [*keys, *(html.P(h, className="hint") for h in hints)]

    @app.callback(
        Input("scatter-command", "data"),
        State("scatter-pair", "data"),
        [State(control, "value") for control in SPECIAL],
        form.ANALYSIS,
        *form.STATE,
        prevent_initial_call=True,
    )
    def fit_curve(sent: dict[str, Any], pair: list[str], *state: Any) -> None:
        from genreg_core.report.scatter import Curve

        y_transform, x_transform, degree, intercept, slope, analysis_id, *entries = state
        curve = Curve(degree=sent.get("value") or 1)
        if sent["action"] == "special":
            curve = Curve(degree or 1, y_transform, x_transform, form.as_number(intercept), form.as_number(slope))
        shared = {name: value for name, value in form.parsed(form.entered(*entries)).items() if name in ROW_KEYWORDS}
        try:
            fits.launch(services, analysis_id, shared | curve.keywords(*pair), curve.name, origin="scatter")
        except InputError as error:
            show_fault(str(error), "scatter")


def _figure(plot: Plot, dated: bool) -> Figure:
    """The plot fills its card, and the fits are named beneath it."""
    figure = plot_figure(plot)
    figure["layout"] |= {"showlegend": False, "height": None}
    if dated:
        figure["layout"]["xaxis"]["type"] = "date"
    for trace in figure["data"]:
        trace["x"], trace["y"] = (trace["x"] * (DAY_MILLISECONDS if dated else 1)).tolist(), trace["y"].tolist()
        if dated and "hovertemplate" in trace:
            trace["hovertemplate"] = trace["hovertemplate"].replace("%{x:.5~g}", "%{x}")
    return figure


def _key(place: int, fit_id: str, name: str) -> html.Div:
    swatch = html.Span(className="swatch", style={"background": PALETTE[place % len(PALETTE)]})
    opening = button(name, "showTab", fit_id, "link-button", title="Open this fit's report.")
    removing = button(CROSS, "removeFit", fit_id, "quiet small", **aria(label=f"Remove {name}"))
    return html.Div([swatch, opening, removing], className="row")
