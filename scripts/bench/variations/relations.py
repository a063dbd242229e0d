"""The `join`, `merge-join`, `unique` and `pivot` workloads. Polars is told where a file is sorted; DuckDB cannot be."""

from __future__ import annotations

from pathlib import Path

import polars as pl

from peers import CUSTOMERS, ORDERS, copy, read, scan

SORTED = ORDERS | {"quarter": "text"}
QUARTERS = ["Q1", "Q2", "Q3", "Q4"]
ANY_ORDER = "set preserve_insertion_order = false;"
AS_WRITTEN = ANY_ORDER + "set disabled_optimizers = 'build_side_probe_side';"


def duckdb_join(i: Path, o: Path) -> None:
    customers = f"(from {read(i / 'customers.csv', CUSTOMERS)} where segment = 'trade')"
    copy(f"from {read(i / 'orders.csv', ORDERS)} join {customers} using (customer)", o / "out.csv", setup=AS_WRITTEN)


def polars_join(i: Path, o: Path) -> None:
    customers = scan(i / "customers.csv", CUSTOMERS).filter(pl.col("segment") == "trade")
    scan(i / "orders.csv", ORDERS).join(customers, on="customer").sink_csv(o / "out.csv")


def duckdb_merge_join(i: Path, o: Path) -> None:
    orders, customers = read(i / "orders-sorted.csv", SORTED), read(i / "customers-sorted.csv", CUSTOMERS)
    copy(f"from {orders} o join {customers} c using (customer)", o / "out.csv", setup=AS_WRITTEN)


def polars_merge_join(i: Path, o: Path) -> None:
    customers = scan(i / "customers-sorted.csv", CUSTOMERS).set_sorted("customer")
    scan(i / "orders-sorted.csv", SORTED).set_sorted("customer").join(customers, on="customer").sink_csv(o / "out.csv")


def duckdb_unique(i: Path, o: Path) -> None:
    copy(f"select distinct customer from {read(i / 'orders.csv', ORDERS)}", o / "out.csv", setup=ANY_ORDER)


def polars_unique(i: Path, o: Path) -> None:
    scan(i / "orders.csv", ORDERS).select("customer").unique().sink_csv(o / "out.csv")


def duckdb_pivot(i: Path, o: Path) -> None:
    units = ", ".join(f"max(quantity) filter (quarter = '{name}') {name}" for name in QUARTERS)
    orders = read(i / "orders-sorted.csv", SORTED)
    copy(f"select customer, {units} from {orders} group by 1", o / "out.csv", setup=ANY_ORDER)


def polars_pivot(i: Path, o: Path) -> None:
    units = (pl.when(pl.col("quarter") == name).then("quantity").max().alias(name) for name in QUARTERS)
    scan(i / "orders-sorted.csv", SORTED).set_sorted("customer").group_by("customer").agg(units).sink_csv(o / "out.csv")
