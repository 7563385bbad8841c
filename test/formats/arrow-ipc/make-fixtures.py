"""Writes test/fixtures/arrow/ with pyarrow and Polars. types.parquet holds the rows that the types.* files must give."""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

folder = Path(__file__).parents[2] / "fixtures" / "arrow"
ROWS = 29


def column(kind, make):
    return pa.array([None if n % 5 == 3 else make(n) for n in range(ROWS)], kind)


def text(n):
    return f"é{n}" * (n % 7)


table = pa.table(
    {
        "id": pa.array(range(ROWS), pa.int64()),
        "null": pa.nulls(ROWS),
        "bool": column(pa.bool_(), lambda n: n % 3 == 0),
        "uint8": column(pa.uint8(), lambda n: 255 - n),
        "float": column(pa.float32(), lambda n: n / 4),
        "decimal32": column(pa.decimal32(5, 2), lambda n: Decimal(n - 9) / 4),
        "decimal256": column(pa.decimal256(50, 1), lambda n: Decimal(-n) * 10**45),
        "date64": column(pa.date64(), lambda n: dt.date(1969, 12, n + 1)),
        "time": column(pa.time32("ms"), lambda n: n * 1001),
        "timestamp": column(pa.timestamp("ns", "Asia/Tokyo"), lambda n: n * 10**17 + 1),
        "duration": column(pa.duration("us"), lambda n: -n),
        "text": column(pa.string(), text),
        "large": column(pa.large_string(), text),
        "view": column(pa.string_view(), text),
        "fixed": column(pa.binary(2), lambda n: bytes([n, 255])),
        "dictionary": column(pa.dictionary(pa.int8(), pa.string()), lambda n: text(n // 3)),
        "list": column(pa.large_list(pa.list_(pa.bool_())), lambda n: [[True, None] * (n % 3)] * (n % 4)),
        "vector": pa.array([[n, -n] for n in range(ROWS)], pa.list_(pa.int16(), 2)),
        "map": column(pa.map_(pa.string(), pa.int32()), lambda n: [(text(k), k) for k in range(n % 3)]),
        "struct": column(pa.struct({"a": pa.int32(), "b": pa.string()}), lambda n: {"a": n or None, "b": text(n)}),
    }
)
pq.write_table(table, folder / "types.parquet")


def write(name, batches, **options):
    new = pa.ipc.new_stream if name.endswith(".arrows") else pa.ipc.new_file
    with new(folder / name, batches[0].schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        for batch in batches:
            writer.write_batch(batch)


batches = table.to_batches(19)
write("types.arrow", batches)
write("types-lz4.feather", batches, compression="lz4")
write("types-zstd.arrows", batches, compression="zstd")
write("types-legacy.arrows", batches, use_legacy_format=True)
pl.from_arrow(table.select(["id", "text", "dictionary", "list", "struct"])).write_ipc(folder / "polars.arrow", compression="zstd")

words = [pa.record_batch({"word": pa.array(list(letters)).dictionary_encode()}) for letters in ["ab", "abc", "z"]]
write("dictionaries.arrows", words, emit_dictionary_deltas=True)
odd = {
    "union": pa.UnionArray.from_dense(pa.array([0], pa.int8()), pa.array([0], pa.int32()), [pa.array(["a"])]),
    "runs": pa.RunEndEncodedArray.from_arrays([1], ["a"]),
    "listView": pa.array([[1]], pa.list_view(pa.int8())),
    "interval": pa.array([pa.MonthDayNano([1, 2, 3_000_000_000])]),
}
write("odd.arrow", [pa.record_batch(odd)])
