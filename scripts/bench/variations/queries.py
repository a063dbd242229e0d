"""Each variation written the fastest plain way for DuckDB and for Polars. Inputs in `i`, outputs to `o`."""

from __future__ import annotations

from pathlib import Path

import polars as pl

from peers import KEPT, ORDERS, PEOPLE, POLARS_TYPES, SALES_TEXT, Peer, copy, read, scan

from .files import WIDE_COLUMNS

WIDE = {f"c{column}": "bigint" if column % 2 else "text" for column in range(WIDE_COLUMNS)}
VISITS = {"id": "bigint", "page": "text", "seconds": "bigint"}
PAGES = {"page": "text", "title": "text"}
UNORDERED = "set preserve_insertion_order = false; set disabled_optimizers = 'build_side_probe_side';"


def read_with(path: Path, columns: dict[str, str], options: str) -> str:
    return f"{read(path, columns).removesuffix(')')}, {options})"


def shipped(file: str) -> dict[str, Peer]:
    """The `filter` workload on another spelling of its file."""

    def duckdb(i: Path, o: Path) -> None:
        copy(f"select {', '.join(KEPT)} from {read(i / file, SALES_TEXT)} where STATUS = 'Shipped'", o / "out.csv")

    def polars(i: Path, o: Path) -> None:
        scan(i / file, SALES_TEXT).filter(pl.col("STATUS") == "Shipped").select(KEPT).sink_csv(o / "out.csv")

    return {"duckdb": duckdb, "polars": polars}


def duckdb_windows_1252(i: Path, o: Path) -> None:
    """DuckDB has Latin-1 built in, which agrees with Windows-1252 on all letters of this file."""
    sales = read_with(i / "sales-1252.csv", SALES_TEXT, "encoding='latin-1'")
    copy(f"select {', '.join(KEPT)} from {sales} where STATUS = 'Shipped'", o / "out.csv")


def polars_windows_1252(i: Path, o: Path) -> None:
    sales = pl.read_csv(i / "sales-1252.csv", encoding="windows-1252", infer_schema=False, columns=[*KEPT, "STATUS"])
    sales.filter(pl.col("STATUS") == "Shipped").select(KEPT).write_csv(o / "out.csv")


def duckdb_decimal_comma(i: Path, o: Path) -> None:
    orders = read_with(i / "orders-comma.csv", ORDERS, "sep=';', decimal_separator=','")
    copy(f"from {orders} where amount >= 500", o / "out.csv")


def polars_decimal_comma(i: Path, o: Path) -> None:
    schema = {name: POLARS_TYPES[kind] for name, kind in ORDERS.items()}
    orders = pl.scan_csv(i / "orders-comma.csv", schema=schema, separator=";", decimal_comma=True)
    orders.filter(pl.col("amount") >= 500).sink_csv(o / "out.csv")


def duckdb_wide(i: Path, o: Path) -> None:
    copy(f"from {read(i / 'wide.csv', WIDE)} where c1 % 4 > 0", o / "out.csv")


def polars_wide(i: Path, o: Path) -> None:
    scan(i / "wide.csv", WIDE).filter(pl.col("c1") % 4 > 0).sink_csv(o / "out.csv")


def duckdb_small_files(i: Path, o: Path) -> None:
    copy(f"from {read(i / 'orders-parts.csv' / '*.csv', ORDERS)} where quantity > 10", o / "out.csv")


def polars_small_files(i: Path, o: Path) -> None:
    scan(i / "orders-parts.csv" / "*.csv", ORDERS).filter(pl.col("quantity") > 10).sink_csv(o / "out.csv")


def duckdb_skewed_aggregate(i: Path, o: Path) -> None:
    visits = read(i / "visits.csv", VISITS)
    copy(f"select page, count(*) visits, sum(seconds) as seconds from {visits} group by 1", o / "out.csv")


def polars_skewed_aggregate(i: Path, o: Path) -> None:
    groups = scan(i / "visits.csv", VISITS).group_by("page")
    groups.agg(visits=pl.len(), seconds=pl.sum("seconds")).sink_csv(o / "out.csv")


def duckdb_skewed_sort(i: Path, o: Path) -> None:
    copy(f"from {read(i / 'visits.csv', VISITS)} order by page, id", o / "out.csv")


def polars_skewed_sort(i: Path, o: Path) -> None:
    scan(i / "visits.csv", VISITS).sort("page", "id").sink_csv(o / "out.csv")


def duckdb_skewed_lookup(i: Path, o: Path) -> None:
    joined = f"{read(i / 'visits.csv', VISITS)} v left join {read(i / 'pages.csv', PAGES)} p using (page)"
    copy(f"from {joined}", o / "out.csv", setup=UNORDERED)


def polars_skewed_lookup(i: Path, o: Path) -> None:
    visits = scan(i / "visits.csv", VISITS).join(scan(i / "pages.csv", PAGES), on="page", how="left")
    visits.sink_csv(o / "out.csv", maintain_order=False)


def duckdb_text_script(i: Path, o: Path) -> None:
    copy(
        f"""select upper(replace(last_name, ' & Sons', '')) as family,
        lower(name) || '.' || lower(replace(last_name, ' & ', '-')) || '@shop.example' email,
        card[1:4] || ' **** **** ' || card[13:] masked, if(contains(last_name, '&'), 'firm', 'person') kind
        from {read(i / "people.csv", PEOPLE)}""",
        o / "out.csv",
    )


def polars_text_script(i: Path, o: Path) -> None:
    last, card = pl.col("last_name").str, pl.col("card").str
    dashed = last.replace_all(" & ", "-", literal=True).str.to_lowercase()
    scan(i / "people.csv", PEOPLE).select(
        family=last.replace_all(" & Sons", "", literal=True).str.to_uppercase(),
        email=pl.format("{}.{}@shop.example", pl.col("name").str.to_lowercase(), dashed),
        masked=pl.format("{} **** **** {}", card.slice(0, 4), card.slice(12)),
        kind=pl.when(last.contains("&", literal=True)).then(pl.lit("firm")).otherwise(pl.lit("person")),
    ).sink_csv(o / "out.csv")
