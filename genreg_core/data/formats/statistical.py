"""SAS, SPSS, Stata and JMP tables, with their value labels."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import pyarrow as pa
import pyreadstat

from genreg_core.data.contents import Contents
from genreg_core.data.formats.typed import Labels, read_typed
from genreg_core.data.input_file import InputFile, refusing_damage
from genreg_core.data.options import ReadOptions
from genreg_core.data.sizes import check_shape, check_unpacked_size
from genreg_core.errors import InputError


def read_spss(source: InputFile, options: ReadOptions, rows: int | None) -> Contents:
    return _read(pyreadstat.read_sav, "an SPSS file", source, options, rows)


def read_spss_portable(source: InputFile, options: ReadOptions, rows: int | None) -> Contents:
    # A portable file carries its own character table.
    return _read(pyreadstat.read_por, "an SPSS file", source, options.model_copy(update={"encoding": None}), rows)


def read_stata(source: InputFile, options: ReadOptions, rows: int | None) -> Contents:
    return _read(pyreadstat.read_dta, "a Stata file", source, options, rows)


def read_sas_transport(source: InputFile, options: ReadOptions, rows: int | None) -> Contents:
    return _read(pyreadstat.read_xport, "a SAS transport file", source, options, rows)


def read_sas(source: InputFile, options: ReadOptions, rows: int | None) -> Contents:
    """SAS keeps value labels in a catalog of their own, which is used when it lies beside the table."""
    formats: Mapping[str, Labels] = {}
    if not isinstance(source.content, bytes):
        catalogs = (source.content.with_suffix(".sas7bcat"), source.content.with_name("formats.sas7bcat"))
        if catalog := next((path for path in catalogs if path.is_file()), None):
            with refusing_damage(f"a SAS table with the catalog '{catalog.name}'"):
                formats = pyreadstat.read_sas7bcat(catalog, encoding=options.encoding)[1].value_labels
    return _read(pyreadstat.read_sas7bdat, "a SAS table", source, options, rows, formats)


def _read(
    reader: Callable[..., Any],
    kind: str,
    source: InputFile,
    options: ReadOptions,
    rows: int | None,
    formats: Mapping[str, Labels] | None = None,
) -> Contents:
    def read(**keywords: Any) -> Any:
        with source.open() as stream:
            return reader(stream, **keywords, **({"encoding": options.encoding} if options.encoding else {}))

    with refusing_damage(kind):
        _, metadata = read(metadataonly=True)
        declared_rows = max(0, metadata.number_rows or 0)
        check_shape(declared_rows, metadata.number_columns)
        check_unpacked_size(declared_rows * sum(metadata.variable_storage_width.values()))
        frame, metadata = read(row_limit=rows or 0)
        labels = {name: (formats or {}).get(style, {}) for name, style in metadata.variable_to_label.items()}
        ordinal = {name for name, measure in metadata.variable_measure.items() if measure == "ordinal"}
        table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
        contents = read_typed(table, options, labels | metadata.variable_value_labels, ordinal)
    contents.settled["encoding"] = options.encoding
    return contents


def read_jmp(source: InputFile, options: ReadOptions, rows: int | None) -> Contents:
    try:
        import jmp_convert
    except ImportError:
        raise InputError("JMP tables need one more package. Install it with: pip install jmp-convert") from None
    with refusing_damage("a JMP table"), source.on_disk() as path:
        table = jmp_convert.read_jmp(path).slice(0, rows)
        labels = {
            field.name: json.loads((field.metadata or {}).get(b"jmp:value_labels", "{}")) for field in table.schema
        }
        return read_typed(table, options, labels)
