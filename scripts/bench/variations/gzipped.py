"""The `gzip` workload: the `filter` workload, from a gzip file."""

from __future__ import annotations

import gzip
import shutil
from pathlib import Path

import polars as pl

from peers import KEPT, SALES_TEXT, copy, read, scan


def make(folder: Path) -> None:
    with (
        (folder / "sales.csv").open("rb") as plain,
        gzip.open(folder / "sales.csv.gz", "wb", compresslevel=6) as packed,
    ):
        shutil.copyfileobj(plain, packed)


def duckdb_gzip(i: Path, o: Path) -> None:
    sales = read(i / "sales.csv.gz", SALES_TEXT)
    copy(f"select {', '.join(KEPT)} from {sales} where STATUS = 'Shipped'", o / "out.csv")


def polars_gzip(i: Path, o: Path) -> None:
    scan(i / "sales.csv.gz", SALES_TEXT).filter(pl.col("STATUS") == "Shipped").select(KEPT).sink_csv(o / "out.csv")
