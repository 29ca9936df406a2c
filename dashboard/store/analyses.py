"""The analyses in a data folder. docs/storage.md shows the layout.

New files are finished in the scratch folder and moved into place; then the analysis's record is replaced, which
commits the change. A crash before that leaves only files that no record names, and the next start sweeps them away.
"""

import json
import re
import shutil
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import IO, Any

import pandas as pd
import psutil

import genreg_core as gr
from dashboard.store.cache import Cache
from dashboard.store.disk import move_into_place, new_id, private_folder, seal, write_atomically
from dashboard.store.errors import NotFound, Unreadable, explaining_full_disk
from dashboard.store.memory import LoadedFiles
from dashboard.store.records import ID_PATTERN, Analysis, Damaged, FitRecord, damage, now, parse_analysis
from dashboard.store.tables import load_table, save_table
from dashboard.store.turns import Turns
from dashboard.store.uploads import checked, read_or_explain, source_file
from genreg_core.errors import InputError

RECORD = "analysis.json"
DRAFT = "draft.json"
LONGEST_NAME = 200
MOST_LOADED = 16
COPY_BYTES = 2**20
LARGE_UPLOAD = 16 * 2**20
"""From this size on, the upload is acknowledged once it is safe itself, and its typed table is written afterwards."""


class Store:
    """Safe to use from many threads of the one process that owns the folder."""

    def __init__(self, data_dir: Path, cache: Cache) -> None:
        self._root = private_folder(data_dir / "analyses")
        shutil.rmtree(data_dir / "scratch", ignore_errors=True)
        self.scratch_folder = private_folder(data_dir / "scratch")
        self.on_delete: list[Callable[[str, str | None], None]] = []
        """Each is told the analysis's ID, and the fit's if only a fit was deleted."""
        self._cache = cache
        self._records: dict[str, Analysis] = {}
        self._loaded = LoadedFiles(budget=psutil.virtual_memory().total // 8, most=MOST_LOADED)
        self._writing = Turns()
        self._held: Counter[Path] = Counter()
        self._superseded: set[Path] = set()
        self._lock = threading.RLock()
        for analysis in self.analyses():
            self._sweep(analysis)

    # Analyses

    def analyses(self) -> list[Analysis]:
        found = [entry for entry in self._entries() if isinstance(entry, Analysis)]
        return sorted(found, key=lambda analysis: analysis.updated, reverse=True)

    def damaged(self) -> list[Damaged]:
        return [entry for entry in self._entries() if isinstance(entry, Damaged)]

    def get(self, analysis_id: str) -> Analysis:
        if analysis := self._records.get(analysis_id):
            return analysis
        with self._lock:
            try:
                content = (self._folder(analysis_id) / RECORD).read_bytes()
            except OSError:
                raise damage("This analysis's saved record") from None
            return self._records.setdefault(analysis_id, parse_analysis(content, analysis_id))

    def create(self, filename: str, content: IO[bytes], options: dict[str, Any] | None = None) -> Analysis:
        """A file that other options might read is kept, with an empty table and its `problem`."""
        file = PureWindowsPath(filename)  # It splits at both kinds of slash.
        with self.scratch() as staging, explaining_full_disk():
            source = private_folder(staging) / source_file(file.name)
            with source.open("wb") as copy:
                shutil.copyfileobj(content, copy, COPY_BYTES)
            with ThreadPoolExecutor(1) as background:  # The disk works while the reader does.
                sealing = background.submit(seal, source)
                table, problem = read_or_explain(source, file.name, options or {})
            sealing.result()
            later = problem is None and source.stat().st_size >= LARGE_UPLOAD
            described = _describe(table) if later else _stage_table(table, staging)
            fields = {"filename": file.name, "options": options or {}, "problem": problem, **described}
            analysis = self._admit(staging, table, file.stem, **fields)
        if later:
            threading.Thread(target=self._try_writing_table, args=[analysis.id]).start()
        return analysis

    def create_from_table(self, name: str, table: pd.DataFrame, draft: dict[str, Any] | None = None) -> Analysis:
        with self.scratch() as staging:
            write_atomically(private_folder(staging) / DRAFT, json.dumps(draft or {}).encode())
            return self._admit(staging, table, name, filename=None, options={}, **_stage_table(table, staging))

    def reread(self, analysis_id: str, options: dict[str, Any]) -> Analysis:
        table = self._read_source(analysis_id, options)
        with self.scratch() as staging:
            fields = _stage_table(table, private_folder(staging))
            name = _table_file(fields["table_version"])
            with self._lock:
                earlier = self.table_path(analysis_id)
                move_into_place(staging / name, earlier.with_name(name))
                analysis = self.change(analysis_id, lambda _: {**fields, "options": options, "problem": None})
                self._remove(earlier)
        self._loaded.keep(earlier.with_name(name), table, _table_bytes(table))
        self._cache.forget(analysis_id)
        return analysis

    def rename(self, analysis_id: str, name: str) -> Analysis:
        return self.change(analysis_id, lambda _: {"name": _tidy(name)})

    def change(self, analysis_id: str, fields: Callable[[Analysis], dict[str, Any]]) -> Analysis:
        """Commit new values for some of a record's fields, worked out from its current ones."""
        with self._lock:
            current = self.get(analysis_id)
            changed = current.model_copy(update={**fields(current), "updated": now()})
            write_atomically(self._folder(analysis_id) / RECORD, changed.model_dump_json(indent=1).encode())
            self._records[analysis_id] = changed
            return changed

    def delete(self, analysis_id: str) -> None:
        """Works on a damaged analysis too, and on a full disk."""
        doomed = private_folder(self.scratch_folder) / new_id()
        with self._writing.at(analysis_id), self._lock:
            folder = self._folder(analysis_id)
            move_into_place(folder, doomed)
            self._records.pop(analysis_id, None)
            self._loaded.forget(folder)
        shutil.rmtree(doomed, ignore_errors=True)  # What a worker on Windows holds open goes at the next start.
        self._announce_deletion(analysis_id, None)

    # Tables and drafts

    def source(self, analysis_id: str) -> Path | None:
        filename = self.get(analysis_id).filename
        return self._folder(analysis_id) / source_file(filename) if filename else None

    def table_path(self, analysis_id: str) -> Path:
        return self._root / analysis_id / _table_file(self.get(analysis_id).table_version)

    def table(self, analysis_id: str) -> pd.DataFrame:
        def load(path: Path) -> pd.DataFrame:
            analysis = self.get(analysis_id)
            never_written = analysis.filename and not path.exists()
            return self._read_source(analysis_id, analysis.options) if never_written else load_table(path)

        return self._loaded.get(self.table_path(analysis_id), load, _table_bytes)

    def written_table(self, analysis_id: str) -> Path:
        """The table's file, once it is there: it may be on its way, or a crash or a full disk may have stopped it."""
        with self._writing.at(analysis_id):
            if not (path := self.table_path(analysis_id)).exists():
                with self.scratch() as saved:
                    _save_sealed(self.table(analysis_id), saved)
                    with self._lock:
                        if path == self.table_path(analysis_id):  # Unless the file was read again meanwhile.
                            move_into_place(saved, path)
            return self.table_path(analysis_id)

    def rows(self, analysis_id: str, start: int, stop: int, columns: Sequence[str] | None = None) -> pd.DataFrame:
        window = self.table(analysis_id).iloc[max(start, 0) : max(stop, 0)]
        return window if columns is None else window[list(columns)]

    def draft(self, analysis_id: str) -> dict[str, Any]:
        """A damaged draft is an empty form: it must not keep the table and the fits from opening."""
        path = self._folder(analysis_id) / DRAFT
        with suppress(OSError, ValueError):
            if isinstance(draft := json.loads(path.read_bytes()), dict):
                return draft
        return {}

    def save_draft(self, analysis_id: str, draft: dict[str, Any]) -> None:
        with self._lock:
            self.get(analysis_id)  # A newer version's analysis is never written to.
            write_atomically(self._folder(analysis_id) / DRAFT, json.dumps(draft).encode())

    # Fits

    def fit_record(self, analysis_id: str, fit_id: str) -> FitRecord:
        for record in self.get(analysis_id).fits:
            if record.id == fit_id:
                return record
        raise NotFound("There is no such fit. It may have been deleted.")

    def fit_path(self, analysis_id: str, fit_id: str) -> Path:
        return self._root / analysis_id / _fit_file(self.fit_record(analysis_id, fit_id).id)

    def fit(self, analysis_id: str, fit_id: str) -> "gr.Fit":
        return self._loaded.get(self.fit_path(analysis_id, fit_id), _load_fit, _fit_bytes)

    def add_fit(self, analysis_id: str, fit: "gr.Fit", keywords: dict[str, Any] | None = None) -> FitRecord:
        record = FitRecord(name=fit.title, keywords=keywords or fit.spec.model_dump(mode="json", exclude_defaults=True))
        with self.scratch() as saved, explaining_full_disk():
            fit.save(saved)
            self.adopt_fit(analysis_id, saved, record)
        return record

    def adopt_fit(self, analysis_id: str, saved: Path, record: FitRecord) -> None:
        """Make a fit that was saved in the scratch folder the analysis's last."""
        seal(saved)
        with self._lock:
            move_into_place(saved, self._folder(analysis_id) / _fit_file(record.id))
            self.change(analysis_id, lambda analysis: {"fits": (*analysis.fits, record)})

    def adopt_studies(self, analysis_id: str, fit_id: str, saved: Path) -> None:
        """Take over the studies of a copy of a fit, keeping any that ended since the copy was made."""
        fit, studies = self.fit(analysis_id, fit_id), _load_fit(saved).studies
        with self._lock, explaining_full_disk():
            fit.studies.update(studies)
            if fit.studies.keys() != studies.keys():
                fit.save(saved)
            seal(saved)
            move_into_place(saved, self.fit_path(analysis_id, fit_id))

    def rename_fit(self, analysis_id: str, fit_id: str, name: str) -> None:
        renamed = self.fit_record(analysis_id, fit_id).model_copy(update={"name": _tidy(name)})
        self.change(analysis_id, lambda old: {"fits": tuple(renamed if fit.id == fit_id else fit for fit in old.fits)})

    def delete_fit(self, analysis_id: str, fit_id: str) -> None:
        def without_fit(analysis: Analysis) -> dict[str, Any]:
            return {
                "fits": tuple(fit for fit in analysis.fits if fit.id != fit_id),
                "links": tuple(link for link in analysis.links if link.fit_id != fit_id),
            }

        with self._lock:
            path = self.fit_path(analysis_id, fit_id)
            self.change(analysis_id, without_fit)
            self._remove(path)
        self._announce_deletion(analysis_id, fit_id)

    # The folder

    @contextmanager
    def scratch(self, suffix: str = "") -> Iterator[Path]:
        """An unused private path for a file or a folder, which is removed afterwards."""
        folder = private_folder(self.scratch_folder / new_id())
        try:
            yield folder / f"scratch{suffix}"
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def holding(self, path: Path) -> Iterator[None]:
        """Puts off a file's removal, so that a queued fit gets the table that it was launched on."""
        with self._lock:
            self._held[path] += 1
        try:
            yield
        finally:
            with self._lock:
                self._held -= Counter([path])
                if path in self._superseded:
                    self._remove(path)

    def _folder(self, analysis_id: str) -> Path:
        if not re.fullmatch(ID_PATTERN, analysis_id) or not (self._root / analysis_id).is_dir():
            raise NotFound("There is no such analysis. It may have been deleted.")
        return self._root / analysis_id

    def _entries(self) -> Iterator[Analysis | Damaged]:
        for folder in self._root.iterdir():
            try:
                yield self.get(folder.name)
            except NotFound:
                continue
            except Unreadable as error:
                yield Damaged(folder.name, str(error))

    def _admit(self, staging: Path, table: pd.DataFrame, name: str, **fields: Any) -> Analysis:
        name = _tidy(name.strip() or "Untitled")
        analysis = Analysis(name=name, fits=(), links=(), **fields)
        write_atomically(staging / RECORD, analysis.model_dump_json(indent=1).encode())
        move_into_place(staging, self._root / analysis.id)
        self._loaded.keep(self.table_path(analysis.id), table, _table_bytes(table))
        return analysis

    def _try_writing_table(self, analysis_id: str) -> None:
        with suppress(InputError):  # Deleted, or the disk is full: the next fit tries again, and says so.
            self.written_table(analysis_id)

    def _read_source(self, analysis_id: str, options: dict[str, Any]) -> pd.DataFrame:
        if (source := self.source(analysis_id)) is None:
            raise InputError("This table did not come from a file, so it cannot be read again with other options.")
        return gr.read_table(source, name=self.get(analysis_id).filename, **checked(options))

    def _sweep(self, analysis: Analysis) -> None:
        folder = self._root / analysis.id
        named = {_table_file(analysis.table_version), *(_fit_file(fit.id) for fit in analysis.fits)}
        if not all((folder / name).exists() for name in named):
            return  # The record is out of step with the folder, perhaps restored alone. The rest may be wanted.
        for pattern in ("*.partial", _table_file("*"), _fit_file("*")):
            for path in folder.glob(pattern):
                if path.name not in named:
                    path.unlink()

    def _remove(self, path: Path) -> None:
        self._superseded.add(path)
        if not self._held[path]:
            self._superseded.remove(path)
            with suppress(OSError):  # If Windows refuses because a backup has it open, the next start sweeps it.
                path.unlink()
        self._loaded.forget(path)

    def _announce_deletion(self, analysis_id: str, fit_id: str | None) -> None:
        self._cache.forget(analysis_id)
        for listener in self.on_delete:
            listener(analysis_id, fit_id)


def _table_file(version: str) -> str:
    return f"table-{version}.zip"


def _fit_file(fit_id: str) -> str:
    return f"fit-{fit_id}.zip"


def _tidy(name: str) -> str:
    if not name.strip():
        raise InputError("Enter a name.", "name")
    return " ".join(name.split())[:LONGEST_NAME]


def _describe(table: pd.DataFrame) -> dict[str, Any]:
    """The fields of a record that describe a new table."""
    notes = tuple(table.attrs.get("notes", ()))
    return {"table_version": new_id(), "rows": len(table), "columns": table.shape[1], "notes": notes}


def _stage_table(table: pd.DataFrame, folder: Path) -> dict[str, Any]:
    fields = _describe(table)
    _save_sealed(table, folder / _table_file(fields["table_version"]))
    return fields


def _save_sealed(table: pd.DataFrame, path: Path) -> None:
    with explaining_full_disk():
        save_table(table, path)
    seal(path)


def _load_fit(path: Path) -> "gr.Fit":
    if not path.exists():
        raise damage("This fit's saved file")
    try:
        return gr.load_fit(path)
    except InputError as error:
        raise Unreadable(str(error)) from None


def _table_bytes(table: pd.DataFrame) -> int:
    return 8 * int(table.size)


def _fit_bytes(fit: "gr.Fit") -> int:
    """Roughly: its rows, and the design matrix built from them, where a factor's indicators are sparse."""
    return _table_bytes(fit.table) + 8 * len(fit.table) * len(fit.design.effects)
