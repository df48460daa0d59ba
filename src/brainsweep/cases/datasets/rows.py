"""The rows of a JSON Lines, CSV or Parquet file, read by DuckDB, with every value left as text."""

import csv
import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from brainsweep.config.files import MB, decode, read_bytes
from brainsweep.errors import InputError

MAX_BYTES = 100 * MB
MAX_ROWS = 100_000
_HEADER_WITHIN = 20  # lines


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a dataset's file."""

    line: int  # in Parquet, the row's number
    cells: dict[str, Any]  # by column_key; text, None, booleans, and lists and dicts of them


def column_key(name: str) -> str:
    """A column's name without the letter case and spacing that spreadsheets vary."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def parse_json(text: str) -> Any:
    """Numbers stay as they were written: 1.10 is not 1.1."""
    return json.loads(
        text,
        parse_int=str,
        parse_float=str,
        parse_constant=lambda name: None if name == "NaN" else name,
        object_pairs_hook=_by_column,
    )


def read_rows(path: Path, wanted: Collection[str]) -> list[Row]:
    """The rows that are not empty. A CSV's header is the first line to name a wanted column."""
    reader = _READERS.get(path.suffix.lower())
    if not reader:
        raise InputError(f"a dataset's name must end in one of {', '.join(_READERS)}", path)
    data = read_bytes(path, MAX_BYTES)
    rows: list[Row] = []
    settings: dict[str, Any] = {"autoinstall_known_extensions": False, "threads": 1}
    with TemporaryDirectory() as folder, duckdb.connect(config=settings) as database:
        # DuckDB gets a copy, since it takes * and [ in a name for a pattern, and trips on a BOM.
        scan = _Scan(database, path, Path(folder) / "rows", wanted)
        try:
            for row in reader(scan, data):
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
    wanted: Collection[str]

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


def _json_lines(scan: _Scan, data: bytes) -> Iterator[Row]:
    text = decode(data, scan.path)
    if text.lstrip().startswith("["):
        raise InputError("is a JSON array; write JSON Lines, one object on each line", scan.path, 1)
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
    lines = decode(data, scan.path).split("\n")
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
    candidates = [
        (index, separator, [column_key(cell) for cell in cells])
        for index, line in enumerate(lines[:_HEADER_WITHIN])
        for separator in ",;\t|"
        for cells in csv.reader([line[:20_000]], delimiter=separator, skipinitialspace=True)
        if len(cells) > 1
    ]
    if not candidates:
        raise InputError("has no header row, such as: question,answer,context", scan.path)
    header = max(candidates, key=lambda each: (len(set(each[2]) & set(scan.wanted)), -each[0]))
    if twice := [name for name in scan.wanted if header[2].count(name) > 1]:
        raise InputError(f"has two columns named {twice[0]!r}", scan.path, header[0] + 1)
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
    ".json": _json_lines,
    ".csv": _csv,
    ".tsv": _csv,
    ".parquet": _parquet,
}
