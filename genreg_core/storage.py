"""Saved fits and saved models. Both are versioned, and neither can hold code. docs/storage.md describes them."""

import json
import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from io import BytesIO
from pathlib import Path as FilePath
from typing import IO, Any

import numpy as np
import orjson
from pydantic import TypeAdapter

from genreg_core.data.arrow_file import read_arrow, write_arrow
from genreg_core.data.source import Source
from genreg_core.design.design import Design
from genreg_core.errors import InputError
from genreg_core.fitted import Fitted, StudyResult
from genreg_core.inference.model import Model
from genreg_core.methods.path import Path
from genreg_core.notes import Note
from genreg_core.preparation.dataset import Dataset
from genreg_core.spec import Spec
from genreg_core.validation.held_out import FoldFits
from genreg_core.validation.selection import Selection

FIT_FORMAT, MODEL_FORMAT, VERSION = "genreg-fit", "genreg-model", 1
Location = str | os.PathLike[str]
_DESIGN = TypeAdapter(Design)


@contextmanager
def replacing(location: Location) -> Iterator[IO[bytes]]:
    """A private file that takes the location's place only once it is whole and on disk."""
    target = FilePath(location)
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.", suffix=".tmp")
    try:
        with open(descriptor, "w+b") as file:  # noqa: PTH123  # a descriptor, not a path
            yield file
            file.flush()
            os.fsync(file.fileno())
        FilePath(name).replace(target)
    finally:
        FilePath(name).unlink(missing_ok=True)


@contextmanager
def _reading(location: Location, what: str) -> Iterator[None]:
    name = FilePath(location).name
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"There is no file '{name}'. Check its path.") from None
    except (
        OSError,
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        EOFError,
        RuntimeError,
        zipfile.BadZipFile,
    ) as error:
        raise InputError(f"'{name}' is damaged, or is not a saved {what}. Restore it, or save it again.") from error


def _check_format(content: dict[str, Any], expected: str) -> None:
    if content["format"] != expected:
        raise ValueError(content["format"])
    if content["version"] > VERSION:
        raise InputError(f"This was saved by a newer GenReg (format {content['version']}). Upgrade GenReg to open it.")


def _arrays_of(holder: Any) -> dict[str, Any]:
    return {f.name: value for f in fields(holder) if isinstance(value := getattr(holder, f.name), np.ndarray)}


def save_fit(fitted: Fitted, location: Location) -> None:
    data, path, selection = fitted.data, fitted.solutions, fitted.selection
    manifest = {
        "format": FIT_FORMAT,
        "version": VERSION,
        "spec": data.spec.model_dump(mode="json"),
        "design": _DESIGN.dump_python(data.design, mode="json"),
        "levels": data.levels,
        "notes": [[note.text, note.private] for note in fitted.notes],
        "selection": {"title": selection.title, "best": selection.best, "zone_widths": selection.zone_widths},
    }
    groups = {
        "data": _arrays_of(data),
        "path": _arrays_of(path),
        "details": path.details,
        "selection": _arrays_of(selection),
    }
    groups |= {"folds": _arrays_of(selection.fold_fits)} if selection.fold_fits else {}
    groups |= {f"study-{name}": arrays for name, arrays in fitted.studies.items()}
    with replacing(location) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        with archive.open("table.arrow", "w", force_zip64=True) as member:
            write_arrow(data.table, member)
        for group, arrays in groups.items():
            for name, array in arrays.items():
                with archive.open(f"{group}/{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)


def read_fit(location: Location) -> tuple[Dataset, Path, Selection, tuple[Note, ...], dict[str, StudyResult]]:
    with _reading(location, "fit"), zipfile.ZipFile(location) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        _check_format(manifest, FIT_FORMAT)
        groups: dict[str, dict[str, Any]] = {}
        for entry in archive.namelist():
            if entry.endswith(".npy"):
                group, name = entry.removesuffix(".npy").split("/")
                groups.setdefault(group, {})[name] = np.load(BytesIO(archive.read(entry)), allow_pickle=False)
        source = Source(read_arrow(archive.read("table.arrow")))
        spec, design = Spec.model_validate(manifest["spec"]), _DESIGN.validate_python(manifest["design"])
        data = Dataset(spec, source, design, tuple(manifest["levels"]), **groups["data"])
        fold_fits = FoldFits(**groups["folds"]) if "folds" in groups else None
        return (
            data,
            Path(**groups["path"], details=groups.get("details", {})),
            Selection(**manifest["selection"], **groups["selection"], fold_fits=fold_fits),
            tuple(Note(*note) for note in manifest["notes"]),
            {group.removeprefix("study-"): arrays for group, arrays in groups.items() if group.startswith("study-")},
        )


def model_json(model: Model) -> bytes:
    content = {
        "format": MODEL_FORMAT,
        "version": VERSION,
        "spec": model.spec.model_dump(mode="json", exclude_defaults=True),
        "design": _DESIGN.dump_python(model.design, mode="json"),
        "levels": model.levels,
        "error_df": model.error_df,
        "n_training": model.n_training,
    }
    arrays = {name: np.ascontiguousarray(array) for name, array in _arrays_of(model).items()}
    return orjson.dumps(content | arrays, option=orjson.OPT_SERIALIZE_NUMPY)


def load_model(location: Location) -> Model:
    """Open a model that `Fit.save_model` or `genreg fit --save` wrote."""
    with _reading(location, "model"):
        content = orjson.loads(FilePath(location).read_bytes())
        _check_format(content, MODEL_FORMAT)
        coefficients, theta = np.array(content["coefficients"], float), np.array(content["theta"], float)
        model = Model(
            Spec.model_validate(content["spec"]),
            _DESIGN.validate_python(content["design"]),
            tuple(content["levels"]),
            np.array(content["terms"], int),
            coefficients,
            theta,
            np.array(content["covariance_factor"], float).reshape(-1, coefficients.size + theta.size),
            content["error_df"],
            content["n_training"],
        )
        expected = ((model.family.n_predictors, 1 + len(model.terms)), (len(model.family.parameters),))
        if (coefficients.shape, theta.shape) != expected or model.terms.max(initial=-1) >= model.design.n_terms:
            raise ValueError("the arrays do not match the design")
        return model
