"""The `json-lines` workload: the sales rows as JSON Lines, written as CSV. Inputs in `i`, outputs to `o`."""

from __future__ import annotations

from pathlib import Path

import duckdb
import polars as pl

from peers import SALES, copy, read

COLUMNS = SALES | {"PRICEEACH": "double", "SALES": "double", "ORDERDATE": "text"}


def make(folder: Path) -> None:
    """Writes `sales.jsonl` from `sales.csv`, unless it is there."""
    target, partial = folder / "sales.jsonl", folder / "sales-jsonl.partial"
    if not target.exists():
        with duckdb.connect() as db:
            db.execute(f"copy (from {read(folder / 'sales.csv', COLUMNS)}) to '{partial}' (format json)")
        partial.rename(target)


def duckdb_json_lines(i: Path, o: Path) -> None:
    copy(f"from read_json('{i / 'sales.jsonl'}', format='newline_delimited', columns={COLUMNS})", o / "out.csv")


def polars_json_lines(i: Path, o: Path) -> None:
    types: dict[str, pl.DataType] = {"text": pl.String(), "bigint": pl.Int64(), "double": pl.Float64()}
    rows = pl.scan_ndjson(i / "sales.jsonl", schema={name: types[kind] for name, kind in COLUMNS.items()})
    rows.sink_csv(o / "out.csv")
