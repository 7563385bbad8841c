"""Saves FOLDER/table.parquet again with pyarrow and with Polars: rewrite.py FOLDER GROUP_ROWS PAGE_BYTES"""
import sys

import polars as pl
import pyarrow.parquet as pq

folder, group_rows, page_bytes = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
table = pq.read_table(f"{folder}/table.parquet").drop_columns("uid")
pq.write_table(
    table.set_column(table.column_names.index("tag"), "tag", table["tag"].dictionary_encode()),
    f"{folder}/pyarrow.parquet",
    row_group_size=group_rows,
    data_page_size=page_bytes,
    write_batch_size=50,
    write_page_index=True,
)
frame = pl.from_arrow(table)
frame.write_parquet(f"{folder}/polars.parquet", row_group_size=group_rows)
frame.with_columns(pl.col("tag").cast(pl.Categorical)).write_parquet(
    f"{folder}/polars-paged.parquet", row_group_size=group_rows, data_page_size=page_bytes
)
