"""The owner's page, a Dash app. Each panel keeps its layout beside its callbacks."""

from functools import partial

from dash import Dash
from flask import Flask

from dashboard.page import (
    columns_panel,
    comparison_tab,
    data_tab,
    effects,
    fits,
    home,
    import_dialog,
    inspector,
    launch_panel,
    menus,
    scatter_tab,
    scoring,
    share_dialog,
    shell,
)
from dashboard.page.components import show_toast
from dashboard.services import Services
from dashboard.settings import ASSETS
from genreg_core.errors import InputError

PANELS = (
    shell,
    home,
    menus,
    columns_panel,
    effects,
    launch_panel,
    fits,
    data_tab,
    inspector,
    import_dialog,
    share_dialog,
    comparison_tab,
    scatter_tab,
)


def mount(flask_app: Flask, services: Services) -> Dash:
    root = f"{services.settings.prefix}/"
    app = Dash(
        __name__,
        server=flask_app,  # type: ignore[arg-type]
        routes_pathname_prefix="/",
        requests_pathname_prefix=root,
        assets_folder=str(ASSETS),
        title="GenReg",
        update_title=None,
        index_string=shell.index(root),
        hooks={"callback_resolved": "dashboard.callbackEnded"},
        suppress_callback_exceptions=True,  # The first page and an open analysis hold different components.
        add_log_handler=False,
        enable_mcp=False,
        on_error=_tell_user,
    )
    app.layout = partial(shell.layout, services)
    for panel in PANELS:
        panel.register(app, services)
    flask_app.register_blueprint(scoring.blueprint(services))
    return app


def _tell_user(error: Exception) -> None:
    """Faults that belong to no control, such as a full disk or an analysis deleted in another window."""
    if not isinstance(error, InputError):
        raise error
    show_toast(str(error), failed=True)
