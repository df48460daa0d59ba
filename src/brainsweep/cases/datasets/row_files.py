"""Reads the rows of a JSON, CSV, Excel or Parquet file, with every value left as text."""

import csv
import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from brainsweep.cases.datasets.published import plain_rows
from brainsweep.cases.datasets.rows import HEADER_WITHIN, Row, check_header, column_key, known
from brainsweep.config.files import MB, decode, read_bytes
from brainsweep.config.validation import suggestion
from brainsweep.errors import InputError
from brainsweep.records.case import DatasetSpec

MAX_BYTES = 100 * MB
MAX_ROWS = 100_000
SPREADSHEETS = (".csv", ".tsv", ".xlsx", ".xlsm")  # their cells hold text, and never a list
# The formats to which each setting of a dataset applies.
_SETTINGS = {
    "sheet": (".xlsx", ".xlsm"),
    "key": (".json",),
    "encoding": (".csv", ".tsv", ".json", ".jsonl", ".ndjson"),
}
_KEYS_DEEP = 3


def parse_json(text: str) -> Any:
    """Numbers stay as they were written: 1.10 is not 1.1."""
    return json.loads(
        text,
        parse_int=str,
        parse_float=str,
        parse_constant=lambda name: None if name == "NaN" else name,
        object_pairs_hook=_by_column,
    )


def read_rows(path: Path, spec: DatasetSpec, wanted: Collection[str]) -> list[Row]:
    """The rows that are not empty. A header is found by the wanted columns that it names."""
    reader = _READERS.get(path.suffix.lower())
    if not reader:
        raise InputError(f"a dataset's name must end in one of {', '.join(_READERS)}", path)
    for setting, suffixes in _SETTINGS.items():
        if getattr(spec, setting) and path.suffix.lower() not in suffixes:
            raise InputError(f"`{setting}` is only for {', '.join(suffixes)}; leave it out", path)
    data = read_bytes(path, MAX_BYTES)
    rows: list[Row] = []
    settings: dict[str, Any] = {"autoinstall_known_extensions": False, "threads": 1}
    with TemporaryDirectory() as folder, duckdb.connect(config=settings) as database:
        # DuckDB gets a copy, since it takes * and [ in a name for a pattern, and trips on a BOM.
        scan = _Scan(database, path, Path(folder) / "rows", spec, wanted)
        try:
            records = reader(scan, data)
            for row in (Row(one.line, cells) for one in records for cells in plain_rows(one.cells)):
                if len(rows) == MAX_ROWS:
                    raise InputError(f"is over the limit of {MAX_ROWS:,} rows", path)
                if any(str(cell).strip() for cell in row.cells.values() if cell is not None):
                    rows.append(row)
        except duckdb.Error as error:
            cause = str(error).partition("\n")[0].replace(str(scan.copy), path.name)
            raise InputError(f"is damaged, or not a {path.suffix} file: {cause}", path) from None
    if not rows:
        raise InputError("has no rows", path)
    return rows


@dataclass(frozen=True, slots=True)
class _Scan:
    database: duckdb.DuckDBPyConnection
    path: Path
    copy: Path
    spec: DatasetSpec
    wanted: Collection[str]

    def text(self, data: bytes) -> str:
        if not (encoding := self.spec.encoding):
            try:
                return decode(data, self.path)
            except InputError as error:
                advice = '(in Excel, as "CSV UTF-8"), or name its encoding in the case'
                example = "dataset: {file: ..., encoding: cp1252}"
                raise InputError(f"{error} {advice}: {example}") from None
        try:
            return decode(data.decode(encoding).encode(), self.path)
        except LookupError:
            cause = f"the encoding {encoding!r} is unknown; use a name such as cp1252 or utf-16"
        except ValueError as error:
            cause = f"is not {encoding} text: {error}"
        raise InputError(cause, self.path)

    def run(self, data: bytes, query: str) -> Iterator[tuple[Any, ...]]:
        # The query holds no parameter, because binding one makes DuckDB import pandas.
        self.copy.write_bytes(data)
        self.database.execute(query.replace("$file", _literal(str(self.copy))))
        while batch := self.database.fetchmany(64):
            yield from batch

    def row(self, text: str, line: int) -> Row:
        try:
            cells = parse_json(text)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise InputError(f"not a JSON object on one line: {cause}", self.path, line) from None
        if not isinstance(cells, dict):
            raise InputError("each line must be one JSON object, {...}", self.path, line)
        return Row(line, cells)


def _json(scan: _Scan, data: bytes) -> Iterator[Row]:
    """One JSON value that is or holds an array, or else JSON Lines."""
    text = scan.text(data)
    try:
        whole = parse_json(text)
    except (ValueError, RecursionError) as error:
        first = text.lstrip().partition("\n")[0].strip()
        if not first or (first.startswith("{") and first.endswith("}")):
            yield from _json_lines(scan, data)
            return
        cause = f"is not valid JSON: {getattr(error, 'msg', error)}"
        raise InputError(cause, scan.path, getattr(error, "lineno", None)) from None
    for number, cells in enumerate(_records(whole, scan), 1):
        if not isinstance(cells, dict):
            raise InputError("each item must be one JSON object, {...}", scan.path, number)
        yield Row(number, cells)


def _records(whole: Any, scan: _Scan) -> list[Any]:
    if isinstance(whole, list):
        return whole
    arrays = dict(_arrays(whole, ()))
    if key := scan.spec.key:
        if column_key(key) not in arrays:
            hint = suggestion(key, arrays, "its arrays are:")
            raise InputError(f"has no array of objects under {key!r}; {hint}", scan.path)
        return arrays[column_key(key)]

    def columns(record: Any) -> int:
        return known(next(plain_rows(record), ()), scan.wanted) if isinstance(record, dict) else 0

    fitting = [name for name, records in arrays.items() if columns(records[0]) > 1]
    if not arrays or columns(whole) > 1 + bool(fitting):
        return [whole]  # JSON Lines of one line
    if len(names := fitting or list(arrays)) > 1:
        advice = f"choose one in the case: dataset: {{file: ..., key: {names[0]}}}"
        raise InputError(f"holds several arrays ({', '.join(names[:20])}); {advice}", scan.path)
    return arrays[names[0]]


def _arrays(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        yield ".".join(keys), value
    elif isinstance(value, dict) and len(keys) < _KEYS_DEEP:
        for key, inner in value.items():
            yield from _arrays(inner, (*keys, key))


def _workbook(scan: _Scan, data: bytes) -> Iterator[Row]:
    from brainsweep.cases.datasets.workbook import sheet_rows

    return sheet_rows(data, scan.path, scan.spec.sheet, scan.wanted, MAX_BYTES)


def _json_lines(scan: _Scan, data: bytes) -> Iterator[Row]:
    text = scan.text(data)
    if text.lstrip().startswith("["):
        raise InputError("is a JSON array; end its name in .json", scan.path, 1)
    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    query = (
        f"FROM read_ndjson_objects($file, ignore_errors=true, maximum_object_size={len(data) + 1})"
    )
    found = scan.run("\n".join(lines.values()).encode(), query)
    for (number, line), (parsed,) in zip(lines.items(), found, strict=True):
        yield scan.row(parsed or line, number)  # a line that DuckDB refused, to learn the cause


def _parquet(scan: _Scan, data: bytes) -> Iterator[Row]:
    too_large = InputError(f"unpacks past the limit of {MAX_BYTES // MB} MB", scan.path)
    [(size,)] = scan.run(data, "SELECT sum(total_uncompressed_size) FROM parquet_metadata($file)")
    if (size or 0) > MAX_BYTES:
        raise too_large
    size = 0  # counted again, since a dictionary page stands for any number of copies
    query = "SELECT to_json(rows) FROM read_parquet($file, hive_partitioning=false) rows"
    for number, (text,) in enumerate(scan.run(data, query), 1):
        if (size := size + len(text)) > MAX_BYTES:
            raise too_large
        yield scan.row(text, number)


def _csv(scan: _Scan, data: bytes) -> Iterator[Row]:
    lines = scan.text(data).split("\n")
    start, separator, names = _header(scan, lines)
    # Nothing is left to DuckDB's sniffer, which can take a damaged row for the file's start.
    columns = ", ".join(f"c{index}: 'VARCHAR'" for index in range(len(names)))
    query = f"""FROM read_csv($file, auto_detect=false, header=false, columns={{{columns}}},
        delim={_literal(separator)}, quote='"', escape='"', max_line_size={len(data) + 2},
        buffer_size={len(data) + 1024}, store_rejects=true)"""
    index = start + 1
    body = "\n".join(line if line.strip() else "" for line in lines[index:])
    records = list(scan.run(body.encode(), query))
    rejected = "SELECT line_byte_position, error_type FROM reject_errors ORDER BY 1 LIMIT 1"
    if problem := scan.database.execute(rejected).fetchone():
        line = index + 1 + body.encode().count(b"\n", 0, problem[0])
        cause = (
            f"the row does not have the header's {len(names)} columns"
            if "COLUMNS" in problem[1]
            else "a quote is not closed, or not doubled"
        )
        advice = f'put "quotes" around a cell that holds {separator!r}, a quote or a line break'
        raise InputError(f"{cause}; {advice}", scan.path, line)
    for record in records:
        while index < len(lines) - 1 and not lines[index].strip():
            index += 1
        yield Row(index + 1, dict(zip(names, record, strict=True)))
        index += 1 + sum(cell.count("\n") for cell in record if cell)


def _header(scan: _Scan, lines: list[str]) -> tuple[int, str, list[str]]:
    """Its index, separator and names. csv.Sniffer would take the comma of `a;b;notes, if any`."""
    candidates = [
        (index, separator, [column_key(cell) for cell in cells])
        for index, line in enumerate(lines[:HEADER_WITHIN])
        for separator in ",;\t|"
        for cells in csv.reader([line[:20_000]], delimiter=separator, skipinitialspace=True)
        if len(cells) > 1
    ]
    if not candidates:
        raise InputError("has no header row, such as: question,answer,context", scan.path)
    header = max(candidates, key=lambda each: known(each[2], scan.wanted))
    check_header(header[2], scan.wanted, scan.path, header[0] + 1)
    return header


def _by_column(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    cells = {column_key(key): value for key, value in pairs}
    if len(cells) < len(pairs):
        raise ValueError("a key is given twice")
    return cells


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


_READERS: dict[str, Callable[[_Scan, bytes], Iterator[Row]]] = {
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".json": _json,
    ".csv": _csv,
    ".tsv": _csv,
    ".xlsx": _workbook,
    ".xlsm": _workbook,
    ".parquet": _parquet,
}
