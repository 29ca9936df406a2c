"""Seeded properties: any dialect reads back as the table that was written, and any bytes give a table or a refusal."""

import csv
import gzip
import random
from io import BytesIO, StringIO

import numpy as np
import pandas as pd
import pytest

from genreg_core import InputError, read_table
from genreg_core.data.reading import preview

WORDS = ["None", "NA", "wax", "Zinc", "a, b", "c;d", 'say "hi"', "é à ü", "x|y", "two\nlines", "=1+1", "5 mg"]
NAMES = ["y", "Größe", "Temp (°C)", "a,b", "rate; net", "x 1", "% wet", "Dose", "id", "t"]


def random_table(chance):
    rows = chance.randint(12, 40)
    makers = [
        lambda: chance.gauss(0, 1) * 10 ** chance.randint(-12, 12),
        lambda: round(chance.uniform(-5e6, 5e6), 2) if chance.random() < 0.9 else np.nan,
        lambda: chance.randint(-50, 900),
        lambda: chance.choice(WORDS),
        lambda: pd.Timestamp(chance.randint(1970, 2060), chance.randint(1, 12), chance.randint(13, 28)),
    ]
    kinds = [makers[0], *chance.choices(makers, k=chance.randint(1, 6))]
    chance.shuffle(kinds)
    return pd.DataFrame(
        {name: [make() for _ in range(rows)] for name, make in zip(chance.sample(NAMES, 7), kinds, strict=False)}
    )


def written(table, chance):
    decimal, grouping = chance.choice([(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\u00a0")])
    dates = chance.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d %H:%M"])
    missing, padding = chance.choice(["", "NA", ".", "#N/A"]), chance.choice(["", "", " "])

    def spell(value):
        if isinstance(value, float):
            return missing if np.isnan(value) else f"{value:,}".translate({ord(","): grouping, ord("."): decimal})
        return value.strftime(dates) if isinstance(value, pd.Timestamp) else str(value)

    rows = [list(table), *([padding + spell(value) for value in row] for row in table.itertuples(index=False))]
    if chance.random() < 0.3:
        rows.insert(chance.randint(1, len(rows)), chance.choice([[], [""] * table.shape[1]]))
    if chance.random() < 0.3:
        rows = [[*row, ""] for row in rows]
    rows = chance.choice([[], [["Monthly report"], []], [["Exported:", "2024-01-05"], ["By:", "line 4"]]]) + rows
    text = StringIO()
    quoting, ending = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), chance.choice(["\n", "\r\n", "\r"])
    csv.writer(text, delimiter=chance.choice(",;\t|"), quoting=quoting).writerows(rows)
    return text.getvalue().replace("\r\n", ending).encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def damaged(content, chance):
    content = bytearray(content)
    for _ in range(chance.randint(1, 12)):
        at = chance.randrange(len(content) + 1)
        insertion = chance.choice(
            [b"", b'"', b",", b";", b"\n", b"\r", b" ", b"Total", b"9" * 400, chance.randbytes(2)]
        )
        content[at : at + chance.choice([0, 1, len(insertion), 30])] = insertion
    return bytes(content)


def scraps(chance):
    pieces = [
        *',,,;;\t|\n\n\n\r" -.%#:\0é',
        "1",
        "2.5",
        "1,234",
        "007",
        "1e999",
        "x",
        "NA",
        "Total",
        "1/2/2024",
        "true",
    ]
    return "".join(chance.choices(pieces, k=chance.randint(0, 60))).encode()


def binary_forms(table):
    parquet, sheet = BytesIO(), BytesIO()
    table.to_parquet(parquet)
    table.to_excel(sheet, index=False)
    return [parquet.getvalue(), sheet.getvalue(), gzip.compress(table.to_csv().encode())]


def is_usable_or_refused(content, **options):
    try:
        preview(content, **options)
        table = read_table(content, **options)
    except InputError as error:
        return bool(str(error))
    table.to_parquet(BytesIO())
    named = table.columns.is_unique and all(isinstance(name, str) and name for name in table.columns)
    return named and table.size > 0 and isinstance(table.index, pd.RangeIndex) and not (table.dtypes == "object").any()


@pytest.mark.parametrize("batch", range(4))
def test_every_dialect_reads_back_exactly(batch, either_size):
    for seed in range(50 * batch, 50 * batch + 50):
        chance = random.Random(seed)
        table = random_table(chance)
        pd.testing.assert_frame_equal(read_table(written(table, chance)), table, check_exact=True, obj=f"seed {seed}")


def test_floats_are_exact_to_the_last_bit(either_size):
    values = np.random.default_rng(1).integers(0, 2**62, 5000).view(np.float64)
    for separator, decimal in [(",", "."), (";", ",")]:
        lines = "".join(f"1{separator}{value!r}\n".replace(".", decimal) for value in values.tolist())
        np.testing.assert_array_equal(read_table(f"a{separator}b\n{lines}".encode())["b"], values)


def test_damaged_text_gives_a_table_or_a_refusal(either_size):
    for seed in range(60):
        chance = random.Random(seed)
        assert is_usable_or_refused(damaged(written(random_table(chance), chance), chance)), seed


def test_scraps_give_a_table_or_a_refusal_under_any_options():
    choices = [{}, {}, {}, {"header_row": 0}, {"header_row": 2}, {"separator": "space"}, {"decimal": ","}]
    for seed in range(600):
        chance = random.Random(seed)
        content = scraps(chance) if seed % 10 else chance.randbytes(seed)
        assert is_usable_or_refused(content, **chance.choice(choices)), seed


def test_damaged_binary_files_give_a_table_or_a_refusal():
    chance = random.Random(0)
    for form in binary_forms(random_table(chance)):
        for attempt in range(40):
            assert is_usable_or_refused(damaged(form, chance)), attempt
