"""Saves the table of tested-writers.ts: tested-writers.py WRITER SQL GROUP_ROWS TARGET

The files in test/fixtures/statistics came from 'duckdb' with DuckDB 1.2.2, and from 'spark' with PySpark 4.
"""
import glob
import shutil
import sys
import tempfile

import duckdb

writer, sql, group_rows, target = sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4]
if writer == "duckdb":
    duckdb.sql(f"COPY ({sql}) TO '{target}' (ROW_GROUP_SIZE {group_rows})")
    sys.exit()

import pyarrow as pa
import pyarrow.parquet as pq

table = pa.table(duckdb.sql(sql))
table = table.append_column("duration", table["c3"].cast(pa.duration("us")))
if writer == "pyarrow":
    table = table.append_column("fixed", table["c18"].cast(pa.binary(36)))
    pq.write_table(table, target, row_group_size=group_rows, data_page_size=1, write_batch_size=500)
elif writer == "polars":
    import polars as pl

    pl.from_arrow(table).write_parquet(target, row_group_size=group_rows, data_page_size=500)
else:
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory() as folder:
        # Spark has no time of day, and no duration that reads back as one.
        pq.write_table(table.drop_columns(["c13", "duration"]), f"{folder}/in.parquet")
        spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
        frame = spark.config("spark.driver.host", "127.0.0.1").getOrCreate().read.parquet(f"{folder}/in.parquet")
        frame.write.option("parquet.block.row.count.limit", group_rows).parquet(f"{folder}/out")
        shutil.copy(glob.glob(f"{folder}/out/*.parquet")[0], target)
