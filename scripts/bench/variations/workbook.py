"""The `xlsx` workload: a sheet of sales, with numbers, dates and shared strings, to CSV."""

from __future__ import annotations

from pathlib import Path

import polars as pl

ROWS = 200_000


def make(folder: Path) -> None:
    sales = pl.read_csv(folder / "sales.csv", n_rows=ROWS, schema_overrides={"POSTALCODE": pl.String})
    sales.with_columns(pl.col("ORDERDATE").str.to_date("%m/%d/%Y")).write_excel(folder / "sales.xlsx")


def polars_xlsx(i: Path, o: Path) -> None:
    pl.read_excel(i / "sales.xlsx").write_csv(o / "out.csv")
