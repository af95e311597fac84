"""Tables as CSV and Markdown. Text from users' files stays text in both."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")


class TextTable(NamedTuple):
    """Cells that are ready to be read."""

    header: list[str]
    rows: list[list[str]]


def number(value: float) -> str:
    """To three significant figures, but with every digit of a whole part."""
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def name_order(name: str) -> tuple[int, str]:
    """A key by which `robot_2` comes before `robot_10`."""
    return len(name), name


def as_csv(records: Iterable[Mapping[str, Any]], first: Sequence[str] = ()) -> str:
    """A column for each key, after `first`. A spreadsheet runs no cell of it as a formula."""
    records = list(records)
    columns = list(dict.fromkeys([*first, *(name for record in records for name in record)]))
    text = io.StringIO()
    rows: list[list[Any]] = [
        columns,
        *([record.get(name) for name in columns] for record in records),
    ]
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue()


@contextmanager
def csv_file(path: Path, columns: Sequence[str]) -> Iterator[Callable[[Iterable[Any]], None]]:
    """For more rows than memory should hold: gives a function that writes one."""
    partial = path.with_name(f".{path.name}.partial")  # so that half a table never passes for all
    try:
        with partial.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(columns)
            yield lambda row: writer.writerow(map(_inert, row))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def as_markdown(table: TextTable) -> str:
    header, *rows = ([markdown_text(cell) for cell in row] for row in [table.header, *table.rows])
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
