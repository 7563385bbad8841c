"""Writes the first rows of a file again, with its codec and pyarrow's defaults.

Usage: python first-rows.py SOURCE TARGET SHARE
"""
import sys

import pyarrow.parquet as pq

source, target, share = sys.argv[1:]
table = pq.read_table(source)
codec = pq.read_metadata(source).row_group(0).column(0).compression
pq.write_table(table.slice(0, round(len(table) * float(share))), target, compression=codec)
