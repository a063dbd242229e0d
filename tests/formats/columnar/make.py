"""Writes the files beside it with pyarrow, Polars and DuckDB."""

from datetime import date, datetime, time
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa  # type: ignore[import-untyped, unused-ignore]
import pyarrow.parquet as pq  # type: ignore[import-untyped, unused-ignore]

COLUMNS = {
    "u64": (pa.uint64(), 2**64 - 1),
    "f32": (pa.float32(), 0.1),
    "price": (pa.decimal128(9, 2), Decimal("-0.50")),
    "kind": (pa.dictionary(pa.int32(), pa.string()), "thé"),
    "day": (pa.date32(), date(9999, 12, 31)),
    "time": (pa.time64("us"), time(1, 2, 3, 4000)),
    "clock": (pa.timestamp("ms"), datetime(2024, 3, 31, 2, 30)),
    "instant": (pa.timestamp("ns", "Asia/Tokyo"), -1),
    "nested": (pa.struct({"a": pa.string(), "b": pa.list_(pa.float64())}), {"a": 'q"', "b": [1.5, None]}),
}

table = pa.table({name: pa.array([value, None], kind) for name, (kind, value) in COLUMNS.items()})
pq.write_table(table, "pyarrow.parquet", compression="none", store_schema=False, write_statistics=False)
with pa.ipc.new_stream("pyarrow.arrows", table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as stream:
    stream.write_table(table, 1)
pl.DataFrame(table).write_ipc("polars.arrow", compression="lz4")
pq.write_table(pa.table({"until": [datetime(9999, 12, 31)]}), "int96.parquet", use_deprecated_int96_timestamps=True)
duckdb.sql("""copy (select interval '14 months 3 days 0.5 seconds' span, map {1: uuid '00000000-0000-0000-0000-0000000000ff'} ids)
    to 'duckdb.parquet'""")
