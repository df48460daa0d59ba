"""The rows of a sheet of an Excel workbook, with each cell as it is shown."""

import warnings
from collections.abc import Collection, Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from brainsweep.cases.datasets.number_formats import shown
from brainsweep.cases.datasets.rows import HEADER_WITHIN, Row, check_header, column_key, known
from brainsweep.config.validation import suggestion
from brainsweep.documents.archive import Allowance
from brainsweep.errors import InputError, InputWarning

_MAX_COLUMNS = 256
_LAST_ROW = 1_048_576  # Excel's own limit


def sheet_rows(
    data: bytes, path: Path, name: str | None, wanted: Collection[str], limit: int
) -> Iterator[Row]:
    try:
        Allowance(str(path), ".xlsx", limit).unpack(data)
        with warnings.catch_warnings():  # about charts and validations, which hold no cells
            warnings.simplefilter("ignore")
            book = load_workbook(BytesIO(data), read_only=True, data_only=True)
        yield from _rows(_chosen(book.worksheets, name, wanted, path), wanted, path)
    except (InputError, InputWarning):
        raise
    except Exception as error:  # parsers meet damage with errors of every kind
        cause = f"{type(error).__name__}: {error}"[:200]
        raise InputError(f"is damaged, or not a .xlsx file ({cause})", path) from None


def _chosen(sheets: list[Any], name: str | None, wanted: Collection[str], path: Path) -> Any:
    """The named sheet, or else the first visible one that has the most of the wanted columns."""
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state a size that cuts rows off
    if name is not None:
        titled = {sheet.title.strip().casefold(): sheet for sheet in sheets}
        if name.casefold() not in titled:
            hint = suggestion(name, [sheet.title for sheet in sheets], "its sheets are:")
            raise InputError(f"has no sheet {name!r}; {hint}", path)
        return titled[name.casefold()]
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    counts = {sheet: known(_header(sheet, wanted)[1], wanted) for sheet in visible}
    best = max(counts, key=counts.__getitem__)
    if others := [sheet.title for sheet in visible if sheet is not best and counts[sheet] > 1]:
        cause = f"only the sheet {best.title!r} is read, and not {', '.join(map(repr, others))}"
        warnings.warn(f"{path}: {cause}; choose with `sheet:`", InputWarning, stacklevel=1)
    return best


def _header(sheet: Any, wanted: Collection[str]) -> tuple[int, list[str]]:
    """The header's row number, and its names."""
    top = sheet.iter_rows(max_row=HEADER_WITHIN, max_col=_MAX_COLUMNS)
    lines = [[column_key(_text(cell)) for cell in row] for row in top]

    def fit(line: tuple[int, list[str]]) -> tuple[int, bool]:
        return known(line[1], wanted), sum(map(bool, line[1])) > 1

    number, names = max(enumerate(lines, 1), key=fit, default=(0, []))
    while names and not names[-1]:
        names.pop()
    return number, names


def _text(cell: Any) -> str:
    if cell.value is None:
        return ""
    if isinstance(cell.value, str):
        return unescape(cell.value)
    # A format may hide a value, as #,### does zero, and an empty answer means an unanswerable row.
    return shown(cell.value, cell.number_format) or shown(cell.value, "General")


def _rows(sheet: Any, wanted: Collection[str], path: Path) -> Iterator[Row]:
    start, names = _header(sheet, wanted)
    check_header(names, wanted, path, start)
    merged, uncalculated = _unseen_by_openpyxl(sheet)
    spanning: dict[int, tuple[int, str]] = {}  # by column: the last row, and the text
    rows = sheet.iter_rows(min_row=start + 1, max_col=max(len(names), 1))
    for number, row in enumerate(islice(rows, _LAST_ROW), start + 1):
        texts = list(map(_text, row))
        has_own = any(texts)
        for column, (name, cell) in enumerate(zip(names, row, strict=False)):
            if name in wanted and cell.data_type == "e":
                raise InputError(f"{name} holds the error {cell.value}", path, number)
            if name in wanted and (number, column) in uncalculated:
                cause = f"{name} is a formula without a result; open the file in Excel and save it"
                raise InputError(cause, path, number)
            if (number, column) in merged:
                spanning[column] = merged[number, column], texts[column]
            elif column in spanning and number <= spanning[column][0]:
                texts[column] = spanning[column][1]
        if has_own:
            yield Row(number, dict(zip(names, texts, strict=False)))


def _unseen_by_openpyxl(sheet: Any) -> tuple[dict[tuple[int, int], int], set[tuple[int, int]]]:
    """Each merged cell's last row, and the formulas that were never calculated.

    Read row by row, both look like empty cells, and an empty answer means an unanswerable row.
    """
    merged, uncalculated = {}, set()
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            name = element.tag.rpartition("}")[2]
            if name == "mergeCell":
                left, top, _, bottom = range_boundaries(element.get("ref", "A1"))
                merged[top or 1, (left or 1) - 1] = bottom or _LAST_ROW
            elif name == "c" and len(element) and element[0].tag.endswith("}f"):
                if not element.findtext("{*}v") and element.get("t") != "str":
                    left, top, _, _ = range_boundaries(element.get("r", "A1"))
                    uncalculated.add((top or 1, (left or 1) - 1))
            elif name == "row":
                element.clear()
    return merged, uncalculated
