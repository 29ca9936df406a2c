"""The tabs: fits that are queued, running or finished, and what can be done with each."""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from dash import Dash, Input, Output, State, dcc, html, set_props

from dashboard.page import form
from dashboard.page.components import TabStrip, aria, button, command, script, show_toast
from dashboard.report import report_url
from dashboard.services import Services
from dashboard.store import Analysis
from genreg_core.errors import InputError, counted

if TYPE_CHECKING:
    from genreg_core import Fit

LAUNCH_SECONDS = 0.6
"""A fit that ends this soon goes straight to its report, with no progress bar flashing by."""
POLL_SECONDS = 0.25


def activity(services: Services, analysis_id: str, **news: Any) -> dict[str, Any]:
    """Everything that the tabs are drawn from. Replies may overtake one another, so each says when it was true."""
    at = time.time()
    # Jobs are read first: a job that has ended has already stored its fit.
    jobs = [job for job in services.jobs.of(analysis_id) if job.kind == "fit"]
    analysis = services.store.get(analysis_id)
    shown = ("id", "fit_id", "state", "active", "fraction", "stage", "seconds", "error", "field")
    root = f"{services.settings.prefix}/"
    fits = [
        {"id": fit_id, "name": name, "url": root + report_url(analysis_id, fit_id)}
        for fit_id, name in tab_names(analysis).items()
    ]
    reported = [{name: getattr(job, name) for name in shown} for job in jobs]
    return {"analysis": analysis_id, "name": analysis.name, "at": at, "fits": fits, "jobs": reported, **news}


def announce(services: Services, analysis_id: str, **news: Any) -> None:
    """Were this an Output, Dash would hold back every click on a tab until the pending poll had answered."""
    set_props("activity", {"data": activity(services, analysis_id, **news)})


def tab_names(analysis: Analysis) -> dict[str, str]:
    """Each fit's name, numbered where an earlier fit has the same."""
    from genreg_core.report.comparison import numbered

    return dict(zip((fit.id for fit in analysis.fits), numbered(fit.name for fit in analysis.fits), strict=True))


def launch(
    services: Services, analysis_id: str, keywords: dict[str, Any], name: str | None = None, origin: str | None = None
) -> None:
    """Start a fit. One with an `origin` leaves that tab on show, and any later fault goes there."""
    job = services.jobs.wait(services.jobs.start_fit(analysis_id, keywords, name).id, LAUNCH_SECONDS)
    if job.error:
        services.jobs.dismiss(job.id)
        raise InputError(job.error, job.field)
    announce(services, analysis_id, launched=job.fit_id, origin=origin)


def open_fits(services: Services, analysis_id: str, fit_ids: Iterable[str]) -> tuple[dict[str, "Fit"], list[str]]:
    """The fits that can be opened, and what is wrong with the others."""
    opened, problems = {}, []
    for fit_id in fit_ids:
        try:
            opened[fit_id] = services.store.fit(analysis_id, fit_id)
        except InputError as error:
            problems.append(f"{services.store.fit_record(analysis_id, fit_id).name}: {error}")
    return opened, problems


def red_lines(fits: dict[str, "Fit"], sent: dict[str, Any]) -> dict[str, int]:
    """Each fit's Solution ID, as the browser that sent a command shows it."""
    return {id_: min(sent["solutions"].get(id_, fit.initial), len(fit.path) - 1) for id_, fit in fits.items()}


def tab_bar(services: Services, analysis: Analysis, route: dict[str, Any]) -> html.Nav:
    opening = activity(services, analysis.id, opening=route)
    stores = [dcc.Store(id="activity", data=opening), dcc.Store(id="poll"), dcc.Store(id="fit-command")]
    return html.Nav([TabStrip(id="tabs"), *stores], className="tab-bar")


def panes() -> list[html.Div]:
    slot = [
        button("Share", "open", {"dialog": "share-dialog", **command("share-command", "list")}, "primary"),
        html.Div(id="fit-menu"),
    ]
    report = [html.Div(id="report", className="report"), html.Div(slot, className="gr-slot row")]
    progress = [
        html.Div(
            [html.H2(id="job-title", className="grow"), html.Span(id="job-time", className="hint")], className="row"
        ),
        html.Progress(id="job-progress", className="progress", max=1, **aria(label="Progress of the fit")),
        html.P(id="job-stage", role="status"),
        html.P("You can keep working, or close this page. The fit carries on.", className="hint"),
        html.Div(button("Cancel", "send", command("fit-command", "cancel")), className="row end"),
    ]
    return [
        html.Div(html.Div(report, className="gr-frame"), id="pane-fit", className="pane", hidden=True),
        html.Div(
            html.Div(progress, className="card job-card stack roomy"),
            id="pane-job",
            className="pane centred",
            hidden=True,
        ),
    ]


def register(app: Dash, services: Services) -> None:
    store, jobs = services.store, services.jobs
    app.clientside_callback(
        script("arrangeTabs"),
        Output("tabs", "tabs"),
        Output("tabs", "value"),
        Input("activity", "data"),
        Input("scatter-pair", "data"),
        Input("tabs", "value"),
    )

    @app.callback(
        Input("poll", "data"),
        form.ANALYSIS,
        prevent_initial_call=True,
    )
    def poll(sent: dict[str, Any], analysis_id: str) -> None:
        for job in jobs.of(analysis_id):
            if job.id == sent["job"]:
                jobs.wait(job.id, POLL_SECONDS)
        announce(services, analysis_id)

    @app.callback(
        Input("fit-command", "data"),
        form.ANALYSIS,
        State(form.SETTINGS, "id"),
        prevent_initial_call=True,
    )
    def act_on_fit(sent: dict[str, Any], analysis_id: str, controls: list[dict[str, str]]) -> None:
        match sent["action"]:
            case "rename":
                store.rename_fit(analysis_id, sent["fit"], sent["value"])
            case "remove":
                store.delete_fit(analysis_id, sent["fit"])
            case "cancel":
                for job in jobs.of(analysis_id):
                    if job.active and job.fit_id == sent["fit"]:
                        jobs.cancel(job.id)
            case _:
                form.fill(
                    controls, form.within_columns(_settings(services, analysis_id, sent), store.table(analysis_id))
                )
        announce(services, analysis_id)


def _settings(services: Services, analysis_id: str, sent: dict[str, Any]) -> dict[str, Any]:
    """A fit's keywords, with only the effects that are active at its red line if it is to be relaunched."""
    keywords = services.store.fit_record(analysis_id, sent["fit"]).keywords
    if sent["action"] == "recall":
        show_toast("The form now holds this fit's settings.")
        return keywords
    fit = services.store.fit(analysis_id, sent["fit"])
    solution = fit.report(sent["solutions"].get(sent["fit"])).solution
    active = [fit.design.effects[effect] for effect in solution.active_effects]
    if not active:
        raise InputError("This solution has no active effects. Drag the red line to the right first.")
    show_toast(f"The form now holds this fit's {counted(len(active), 'active effect')}. Choose a method and press Go.")
    return keywords | {"effects": [list(effect) for effect in active]}
