"""How to read a file: one schema for Python keywords, command-line options and the import dialog."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError, field_validator

from genreg_core.errors import InputError, listing
from genreg_core.spec import Frozen, Names, level_label

LABELS = {
    "sheet": "Sheet",
    "header_row": "Header Row",
    "separator": "Separator",
    "decimal": "Decimal Mark",
    "encoding": "Encoding",
    "day_first": "Dates",
    "missing_values": "Missing Value Codes",
    "text_columns": "Columns Kept as Text",
}
SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}


def _as_codes(value: Any) -> list[str]:
    return [level_label(code) for code in (value if isinstance(value, list | tuple | set) else [value])]


class ReadOptions(Frozen):
    """The keywords of `read_table`. A field left at None is settled from the file."""

    sheet: str | None = Field(None, description="A workbook's sheet, by name or number. Default: the largest table.")
    header_row: int | None = Field(
        None, ge=0, description="The file's row that holds the column names, counted from 1; 0 if there is none."
    )
    separator: str | None = Field(
        None, description="What separates cells: comma, semicolon, tab, pipe, space, or any one character."
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    encoding: str | None = Field(
        None, description="The text encoding, such as shift_jis. Default: UTF-8, UTF-16 or Windows-1252, as found."
    )
    missing_values: Annotated[tuple[str, ...], BeforeValidator(_as_codes)] = Field(
        (), description="Codes that mean missing in every column, such as -999."
    )
    day_first: bool | None = Field(None, description="Read 01/02/2024 as 1 February rather than January 2.")
    text_columns: Names = Field((), description="Columns to keep as text, exactly as they are written.")

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator is None:
            return None
        separator = {**SEPARATOR_NAMES, "\\t": "\t"}.get(separator.lower(), separator)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
            raise ValueError(f"give one plain character, or one of the names {listing(SEPARATOR_NAMES)}")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode("utf-8" if encoding is None else encoding)
        except (LookupError, ValueError):
            raise ValueError("name an encoding such as utf-8, cp1250 or shift_jis") from None
        return encoding


def parse_options(keywords: dict[str, Any]) -> ReadOptions:
    """Build ReadOptions, turning the first fault into an InputError that names its keyword."""
    try:
        return ReadOptions.model_validate(keywords)
    except ValidationError as error:
        fault = error.errors()[0]
        field = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            message = f"There is no reading option '{field}'. The options are {', '.join(ReadOptions.model_fields)}."
        else:
            remedy = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            message = f"The option {field} cannot be {fault['input']!r:.80}: {remedy}."
        raise InputError(message, field) from None


def import_option(name: str) -> str:
    """Names an option in a message, which may be read on the page or in Python."""
    return f"{LABELS[name]} in the import options ({name})"
