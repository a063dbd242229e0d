"""Makes the input files of the variations, most of them from those of the main workloads."""

from __future__ import annotations

import shutil
from pathlib import Path

import duckdb

import data

SMALL_FILES = 1000
WIDE_COLUMNS = 200

SALES = "read_csv('{folder}/sales.csv', all_varchar = true)"
ORDERS = "read_csv('{folder}/orders.csv', all_varchar = true)"
WIDE = ", ".join(
    f"{f'i * {7919 + 2 * column} % {10 ** (2 + column % 5)}' if column % 2 else f'w{column % 7}'} c{column}"
    for column in range(WIDE_COLUMNS)
)
WORDS = ", ".join(f"word(i, {salt}) w{salt}" for salt in range(7))
# The sixth power puts a tenth of the visits on one page of a million, and half on the first 16,000.
PAGE = "page((pow(n(i, 1, 1000000) / 1e6, 6) * {customers})::bigint)"
PAGE_MACRO = """create macro page(i) as
    'https://shop.example/catalogue/tea-and-samovars/' || i % 97 || '/product-' || i * 7919 % 99999989 || '.html';"""

# For each file: the main inputs that it is made from, its query, and how it is written.
FILES = {
    "sales-quoted": (["sales"], f"from {SALES}", "force_quote *"),
    "sales-multiline": (
        ["sales"],
        f"select * replace (replace(CUSTOMERNAME, ' ', chr(10)) as CUSTOMERNAME) from {SALES}",
        "",
    ),
    "sales-crlf": (["sales"], f"from {SALES}", r"new_line '\r\n'"),
    "sales-1252": (["sales"], f"from {SALES}", ""),
    "orders-comma": (["orders"], f"select * replace (replace(amount, '.', ',') as amount) from {ORDERS}", "sep ';'"),
    "orders-parts": (
        ["orders"],
        f"select *, id::bigint % {SMALL_FILES} part from {ORDERS} where id::bigint < {{orders}} // 8",
        "partition_by part",
    ),
    "orders-sorted": (
        ["orders"],
        f"select *, 'Q' || 1 + id::bigint % 4 as quarter from {ORDERS} order by customer, id",
        "",
    ),
    "customers-sorted": (["customers"], "from read_csv('{folder}/customers.csv') order by customer", ""),
    "wide": ([], f"select {WIDE} from (select i, {WORDS} from range({{sales}} // 10) t(i))", ""),
    "visits": ([], f"select i id, {PAGE} as page, n(i, 2, 600) as seconds from range({{people}}) t(i)", ""),
    "pages": ([], "select page(i) page, word(i, 1) title from range({customers}) t(i) where n(i, 2, 20) > 0", ""),
}


def ensure(folder: Path, names: list[str], scale: float, seed: int) -> None:
    """As `data.ensure`, for these files too. `orders-parts.csv` is a folder of small files."""
    data.ensure(folder, [name for name in names if name not in FILES], scale, seed)
    sizes = {name: max(1, int(rows * scale)) for name, rows in data.ROWS.items()}
    for name in names:
        target, partial = folder / f"{name}.csv", folder / f"{name}.partial"
        if target.exists():
            continue
        sources, query, options = FILES[name]
        data.ensure(folder, sources, scale, seed)
        shutil.rmtree(partial, ignore_errors=True)
        with duckdb.connect() as db:
            db.execute(data.MACROS.format(seed=seed) + PAGE_MACRO)
            options = ", ".join(filter(None, ["format csv, header", options]))
            db.execute(f"copy ({query.format(folder=folder, **sizes)}) to '{partial}' ({options})")
        if name == "sales-1252":
            partial.write_bytes(partial.read_text(encoding="utf-8").encode("windows-1252"))
        if partial.is_dir():
            for number, file in enumerate(sorted(partial.glob("*/*.csv"))):
                file.rename(partial / f"{number:04}.csv")
            for emptied in partial.glob("part=*"):
                emptied.rmdir()
        partial.rename(target)


def size(path: Path) -> int:
    return sum(file.stat().st_size for file in path.iterdir()) if path.is_dir() else path.stat().st_size
