"""Rows and numbers from delimited text, as programs, spreadsheets and people save it."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import TemporalError
from ..files import read_lines

_SEPARATORS = ";\t|, "  # comma and space last: a file with another separator may hold decimal commas
_MAX_TITLE_LINES = 30
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")


@dataclass(frozen=True)
class Row:
    """The stripped cells of one line, without empty ones at its end."""

    path: Path
    line: int
    cells: list[str]

    @property
    def where(self) -> str:
        return f"{self.path}, line {self.line}"

    def text(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def number(self, column: int, meaning: str) -> float:
        value = parse_number(self.text(column))
        if value is None:
            raise TemporalError(
                f"{self.where}: {meaning} is '{self.text(column)}', not a number. Write a plain number such as 1234.5."
            )
        return value

    def frame(self, column: int) -> int:
        text, value = self.text(column), self.number(column, "the frame")
        if not value.is_integer() or _THOUSANDS.fullmatch(text):
            raise TemporalError(f"{self.where}: the frame is '{text}'. Write it as plain digits, such as 1234.")
        return int(value)


def parse_number(text: str) -> float | None:
    """A finite number written with a decimal point or a decimal comma."""
    try:
        value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def read_rows(path: Path, is_first: Callable[[list[str]], bool]) -> list[Row]:
    """The rows from the first one that `is_first` accepts, which settles the separator and skips any title."""
    lines = [(number, line) for number, line in enumerate(read_lines(path), 1) if line.strip()]
    for start, line in enumerate(lines[:_MAX_TITLE_LINES]):
        for separator in _SEPARATORS:
            if any(is_first(row.cells) for row in _split(path, [line], separator)):
                return list(_split(path, lines[start:], separator))
    return []


def check_decimal_marks(rows: Iterable[Row], columns: Iterable[int]) -> None:
    """Refuse 1,234 beside 5.6, or 1.234 beside 5,6, where one of the two marks must separate thousands."""
    columns = list(columns)
    example: dict[str, tuple[Row, str]] = {}
    for row in rows:
        for text in map(row.text, columns):
            for mark in ".,":
                if mark in text:
                    example.setdefault(mark, (row, text))
    if len(example) == 2:
        (row, text), (other_row, other_text) = example[","], example["."]
        raise TemporalError(
            f"{row.where}: '{text}' has a comma where '{other_text}' on line {other_row.line} has a point. "
            "Use one decimal mark throughout, and no thousands separator."
        )


def _split(path: Path, lines: Iterable[tuple[int, str]], separator: str) -> Iterator[Row]:
    for number, line in lines:
        if separator == " ":
            line = " ".join(line.split())
        split = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if '"' in line else None
        cells = [cell.strip() for cell in split or line.split(separator)]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(path, number, cells)
