"""The `regex` and `clean-up` workloads: groups of a pattern as fields, and the usual tidying of text columns."""

from __future__ import annotations

from pathlib import Path

import duckdb
import polars as pl

from peers import SALES_TEXT, copy, read, scan

REQUESTS = {"id": "text", "line": "text"}
PATTERN = r'(\S+) "([A-Z]+) (/[^ ?]*)(?:\?(\S*))? HTTP/[\d.]+" (\d{3}) (\d+)'
GROUPS = ["client", "method", "path", "query", "status", "bytes"]


def make(folder: Path) -> None:
    """A request of a web server's log for each sale. One in fifty is no request."""
    line = """
        '10.' || MSRP || '.' || QUANTITYORDERED || '.' || ORDERLINENUMBER
        || case when QTR_ID = '1' then ' "POST /' else ' "GET /' end || lower(TERRITORY) || '/' || PRODUCTCODE
        || coalesce('?' || replace(ADDRESSLINE2, ' ', '='), '')
        || case when MSRP::int % 50 = 0 then '"' else ' HTTP/1.1" ' end
        || case when STATUS = 'Cancelled' then '404 ' else '200 ' end || replace(SALES, '.', '')"""
    with duckdb.connect() as db:
        query = f"select ORDERNUMBER id, {line} line from {read(folder / 'sales.csv', SALES_TEXT)}"
        db.execute(f"copy ({query}) to '{folder / 'requests.tsv'}' (format csv, header, sep '\t', quote '')")


def duckdb_regex(i: Path, o: Path) -> None:
    requests = f"{read(i / 'requests.tsv', REQUESTS).removesuffix(')')}, sep='\t', quote='')"
    parts = f"select id, regexp_extract(line, '^{PATTERN}$', {GROUPS}) part from {requests}"
    columns = ", ".join(f"nullif(part.{name}, '') as {name}" for name in GROUPS)
    copy(f"select id, {columns} from ({parts})", o / "out.csv")


def polars_regex(i: Path, o: Path) -> None:
    requests = pl.scan_csv(i / "requests.tsv", separator="\t", quote_char=None, infer_schema=False)
    parts = pl.col("line").str.extract_groups(f"^{PATTERN}$").struct.rename_fields(GROUPS)
    requests.select("id", parts).unnest("line").sink_csv(o / "out.csv")


def duckdb_clean_up(i: Path, o: Path) -> None:
    copy(
        f"""select ORDERNUMBER, upper(trim(CUSTOMERNAME)) CUSTOMERNAME, replace(PHONE, '-', '') PHONE,
                replace(ADDRESSLINE1, 'Avenue', 'Ave.') ADDRESSLINE1, coalesce(ADDRESSLINE2, 'none') ADDRESSLINE2,
                left(POSTALCODE, 3) POSTALCODE, lower(nullif(TERRITORY, 'APAC')) TERRITORY
            from {read(i / "sales.csv", SALES_TEXT)}""",
        o / "out.csv",
    )


def polars_clean_up(i: Path, o: Path) -> None:
    scan(i / "sales.csv", SALES_TEXT).select(
        "ORDERNUMBER",
        pl.col("CUSTOMERNAME").str.strip_chars().str.to_uppercase(),
        pl.col("PHONE").str.replace_all("-", "", literal=True),
        pl.col("ADDRESSLINE1").str.replace_all("Avenue", "Ave.", literal=True),
        pl.col("ADDRESSLINE2").fill_null("none"),
        pl.col("POSTALCODE").str.head(3),
        pl.when(pl.col("TERRITORY") != "APAC").then(pl.col("TERRITORY").str.to_lowercase()),
    ).sink_csv(o / "out.csv")
