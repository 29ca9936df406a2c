"""The commands that fit a model and score a file, without a server."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import genreg_core as gr
from dashboard.cli.schema_options import SchemaOption, given_keywords, options_of
from dashboard.cli.serving import DATA_FILE
from genreg_core.errors import InputError
from genreg_core.progress import Progress, silent

if TYPE_CHECKING:
    import pandas as pd

    from genreg_core.report.report import Report

FORMATS = ("text", "json", "html", "xlsx")
SCORERS = {".py": "python", ".sql": "sql", ".xlsx": "excel"}
OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


@cache
def spec_options() -> list[SchemaOption]:
    return options_of(gr.Spec.model_json_schema())


@cache
def reading_options() -> list[SchemaOption]:
    from genreg_core.data.options import ReadOptions

    return options_of(ReadOptions.model_json_schema())


class SchemaCommand(click.Command):
    """Adds its schemas' options only when it is run or explained, since pydantic is slow to import."""

    def __init__(self, *args: Any, groups: dict[str, Callable[[], list[SchemaOption]]], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._groups = groups

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*super().get_params(ctx), *(option for group in self._groups.values() for option in group())]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, Sequence[click.Parameter]] = {"Options": super().get_params(ctx)}
        groups.update((title, group()) for title, group in self._groups.items())
        for title, options in groups.items():
            with formatter.section(title):
                records = (option.get_help_record(ctx) for option in options if isinstance(option, click.Option))
                formatter.write_dl([record for record in records if record], col_max=36)


@click.command(cls=SchemaCommand, groups={"The model": spec_options, "Reading the file": reading_options})
@click.argument("file", type=DATA_FILE)
@click.option("--spec", "spec_file", type=DATA_FILE, help="A JSON file of keywords. Options override it.")
@click.option("--solution", type=int, metavar="N", help="The Solution ID to report and save. Default: the best.")
@click.option("--section", "sections", multiple=True, metavar="TITLE", help="A section to report, or all. Repeatable.")
@click.option("--format", "form", type=click.Choice(FORMATS), help="Default: as --output's name ends, or text.")
@click.option("-o", "--output", type=OUTPUT_FILE, help="Write the report here, not to standard output.")
@click.option("--save", type=OUTPUT_FILE, metavar="MODEL", help="Save the model, for `genreg predict`.")
@click.option(
    "--scoring-code", type=OUTPUT_FILE, help="Save the model as Python (.py), SQL (.sql) or formulas (.xlsx)."
)
def fit(
    file: Path,
    spec_file: Path | None,
    solution: int | None,
    sections: tuple[str, ...],
    form: str | None,
    output: Path | None,
    save: Path | None,
    scoring_code: Path | None,
    **values: Any,
) -> None:
    """Fit a model to FILE and print its report.

    Separate a list with commas, or repeat its option. Join columns with * for a product:

    \b
      genreg fit diabetes.csv --response Y --effects "Age,Sex,BMI,Age*BMI" --categorical Sex
    """
    form = form or next((name for name in FORMATS if output and output.suffix.lower() == f".{name}"), "text")
    if form == "xlsx" and not output and sys.stdout.isatty():
        raise InputError("A workbook cannot be shown in a terminal. Add --output REPORT.xlsx.")
    if scoring_code and scoring_code.suffix.lower() not in SCORERS:
        raise InputError("End the name after --scoring-code with .py, .sql or .xlsx.")
    _check_destinations([output, save, scoring_code], [file, spec_file])
    saved_keywords = _read_spec(spec_file) if spec_file else {}
    from genreg_core.first_use import announcing_compilation

    with _progress_bar() as bar, announcing_compilation(bar) as progress:
        progress(0, "Reading the file")
        table = _read_table(file, values)
        keywords = {**saved_keywords, **given_keywords(spec_options(), values, table.columns)}
        if keywords.get("response") is None:
            raise InputError("Name the column to model with --response.")
        fitted = gr.fit(table, progress=progress, **keywords)
        solution = fitted.initial if solution is None else solution
        content = _render(fitted, solution, form, sections, progress)
    if save:
        with _explaining_write(save):
            fitted.save_model(save, solution)
    if scoring_code:
        from genreg_core.render.exports import EXPORTS, Occasion

        _deliver(EXPORTS[SCORERS[scoring_code.suffix.lower()]].build(fitted.report(solution), Occasion()), scoring_code)
    _deliver(content, output)


@click.command(cls=SchemaCommand, groups={"Reading the file": reading_options})
@click.argument("model", type=DATA_FILE)
@click.argument("file", type=DATA_FILE)
@click.option("--intervals", is_flag=True, help="Add standard errors and limits.")
@click.option("--only-predictions", is_flag=True, help="Leave out FILE's own columns.")
@click.option("-o", "--output", type=OUTPUT_FILE, help="Write the CSV here, not to standard output.")
def predict(
    model: Path, file: Path, intervals: bool, only_predictions: bool, output: Path | None, **values: Any
) -> None:
    """Score FILE with a saved MODEL.

    Prints its rows and their predictions as CSV.
    """
    from genreg_core.render.csv_text import safe_csv
    from genreg_core.render.handover import with_scores

    _check_destinations([output], [model, file])
    loaded, table = gr.load_model(model), _read_table(file, values)
    for note in table.attrs.get("notes", ()):
        click.echo(f"Note: {note}", err=True)
    scored = loaded.predict(table, intervals=intervals)
    _deliver(safe_csv(scored if only_predictions else with_scores(table, scored)), output)


def _read_table(file: Path, values: dict[str, Any]) -> "pd.DataFrame":
    return gr.read_table(file, **given_keywords(reading_options(), values))


def _read_spec(path: Path) -> dict[str, Any]:
    try:
        keywords = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path.name} is not valid JSON: {error}.") from None
    if not isinstance(keywords, dict):
        raise InputError(f'{path.name} must hold one JSON object, such as {{"response": "Y"}}.')
    return keywords


def _section_titles(report: "Report", wanted: tuple[str, ...]) -> list[str] | None:
    """A table's title stands for its section. Slow studies run only when they are named."""
    homes = {title.casefold(): part.title for part in report.sections for title in (part.title, *part.other_tables)}
    titles = []
    for name in wanted:
        if name.casefold() == "all":
            titles += [section.title for section in report.sections if not section.study]
        elif name.casefold() in homes:
            titles.append(homes[name.casefold()])
        else:
            known = "; ".join(section.title for section in report.sections)
            raise InputError(f"This report has no section '{name}'. Its sections are: {known}.")
    return list(dict.fromkeys(titles)) or None


def _render(fitted: "gr.Fit", solution: int, form: str, wanted: tuple[str, ...], progress: Progress) -> str | bytes:
    from genreg_core.render import json_report, standalone, text, workbook

    report = fitted.report(solution)
    titles = _section_titles(report, wanted)
    for section in report.sections:
        if section.study and section.title in (titles or ()):
            fitted.run_study(section.study, progress)
    progress(1, "Writing the report")
    if form == "xlsx":
        return workbook.report_workbook(report)
    if form == "html":
        return standalone.standalone_html(report, opened=titles)
    return json_report.report_json(report, titles) if form == "json" else text.report_text(report, titles)


def _check_destinations(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Faults are found before a long fit, not after it."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"Writing {path} would overwrite another file of this command. Choose another name.")
        if not path.parent.is_dir():
            raise InputError(f"{path} cannot be written, since there is no folder {path.parent}.")
        taken.add(path.resolve())


def _deliver(content: str | bytes, output: Path | None) -> None:
    """Always UTF-8: a pipe on Windows would otherwise take a code page that lacks some column's letters."""
    data = content if isinstance(content, bytes) else (content.removesuffix("\n") + "\n").encode()
    if output is None:
        click.echo(data, nl=False)
        return
    with _explaining_write(output):
        output.write_bytes(data)


@contextmanager
def _explaining_write(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror}.") from None


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import console, progress

    stage = progress.TextColumn("{task.description}", markup=False)
    columns = (progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn(), stage)
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda fraction, stage: bar.update(task, completed=fraction, description=stage)
