"""Which reader a file needs. Its first bytes decide, since exports often carry the wrong extension."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import PurePath

from genreg_core.data.contents import Contents
from genreg_core.data.input_file import InputFile
from genreg_core.data.options import ReadOptions
from genreg_core.errors import InputError

Reader = Callable[[InputFile, ReadOptions, int | None], Contents]
"""Takes the number of rows that a preview needs, or None for all."""

# Readers are named, not imported, so that reading a CSV file loads none of the other formats' libraries.
_SIGNATURES = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "workbooks.read_workbook",
    rb"PAR1[\x00-\x1f]": "parquet.read_parquet",
    rb"\$FL[23]@\(#\)": "statistical.read_spss",
    rb".{0,200}SPSS PORT FILE": "statistical.read_spss_portable",
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": "statistical.read_stata",
    rb"\x00{12}\xc2\xea\x81\x60": "statistical.read_sas",
    rb"HEADER RECORD\*{7}LIB": "statistical.read_sas_transport",
    rb"\xff\xff\x00\x00": "statistical.read_jmp",
}
_EXTENSIONS = {".jmp": "statistical.read_jmp", ".por": "statistical.read_spss_portable"}
_NOT_TABLES = {
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"RD[AXB][23]\n|X\n\x00\x00": "R's own data",
    rb"SQLite format 3\x00": "a database",
    rb"\x00{12}\xc2\xea\x81\x63": "a SAS catalog of labels",
}


def reader_for(source: InputFile) -> Reader:
    start = source.read(512)
    for signature, kind in _NOT_TABLES.items():
        if re.match(signature, start):
            raise InputError(f"The file is {kind}, which GenReg cannot read as a table. Save the table as CSV.")
    by_name = _EXTENSIONS.get(PurePath(source.name).suffix.lower(), "delimited.read_delimited")
    home = next((home for signature, home in _SIGNATURES.items() if re.match(signature, start, re.DOTALL)), by_name)
    module, function = home.split(".")
    reader: Reader = getattr(import_module(f"{__package__}.{module}"), function)
    return reader
