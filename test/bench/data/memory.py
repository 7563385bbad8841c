"""Writes the files that are hard on memory. Usage: python memory.py FOLDER"""
import sys
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

folder = Path(sys.argv[1])
random = np.random.default_rng(7)


def write(name, columns, **options):
    pq.write_table(pa.table(columns), folder / name, **options)


rows = 20_000_000
write("one-group.parquet", {"key": np.arange(rows) == rows - 5, "value": random.integers(0, 1 << 62, rows)}, row_group_size=rows)

# One chunk of the Arrow column for each 100,000 rows, which share their buffers.
texts = pa.array(["p" * 2000 + f"{row % 10}" for row in range(100_000)])
write(
    "shared-prefix.parquet",
    {"text": pa.chunked_array([texts] * 7)},
    use_dictionary=False,
    column_encoding="DELTA_BYTE_ARRAY",
    compression="zstd",
    write_statistics=False,
    max_rows_per_page=1 << 20,
)

vectors = pa.FixedSizeListArray.from_arrays(random.random(10 * 768, dtype=np.float32), 768)
write("newer.parquet", {"id": np.arange(10), "vector": vectors})
write("older.parquet", {"id": np.arange(300_000)})

write("tiny-groups.parquet", {f"c{column}": np.arange(200_000) * column for column in range(5)}, row_group_size=10)
write("many-columns.parquet", {f"c{column}": random.random(20_000) for column in range(1000)}, use_dictionary=False)

texts = "SELECT i AS id, repeat(md5(i::VARCHAR), 25) AS text FROM range(122880) t(i)"
duckdb.sql(f"COPY ({texts}) TO '{folder / 'large-page.parquet'}' (COMPRESSION uncompressed)")

keys = random.permutation(5_000_000) * 2_654_435_761
write("many-groups.parquet", {"key": keys, "value": random.random(len(keys))})
