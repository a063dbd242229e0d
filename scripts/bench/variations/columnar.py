"""The sales as Parquet, both ways. Everyone writes with Snappy, and reads the file that DuckDB wrote."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import duckdb
import polars as pl

from peers import SALES, copy, read, scan


def _write_sales(source: Path, target: Path) -> None:
    with duckdb.connect() as db:
        db.execute(f"copy (from {read(source, SALES, '%m/%d/%Y')}) to '{target}' (format parquet, compression snappy)")


def make(folder: Path) -> None:
    if not (folder / "sales.parquet").exists():
        _write_sales(folder / "sales.csv", folder / "sales-parquet.partial")
        (folder / "sales-parquet.partial").rename(folder / "sales.parquet")


def rows_of(path: Path) -> Iterator[bytes]:
    """The types and then the rows of a Parquet file, since no two writers give the same bytes."""
    yield repr(pl.scan_parquet(path).collect_schema()).encode()
    for rows in pl.read_parquet(path).iter_slices(100_000):
        yield rows.write_csv(include_header=False).encode()


def duckdb_to_parquet(i: Path, o: Path) -> None:
    _write_sales(i / "sales.csv", o / "out.parquet")


def polars_to_parquet(i: Path, o: Path) -> None:
    sales = scan(i / "sales.csv", SALES | {"ORDERDATE": "text"})
    sales.with_columns(pl.col("ORDERDATE").str.to_date("%m/%d/%Y")).sink_parquet(
        o / "out.parquet", compression="snappy"
    )


def duckdb_from_parquet(i: Path, o: Path) -> None:
    copy(f"from '{i / 'sales.parquet'}'", o / "out.csv")


def polars_from_parquet(i: Path, o: Path) -> None:
    pl.scan_parquet(i / "sales.parquet").sink_csv(o / "out.csv")
