"""Writes files of the shapes that people publish, each with its real writer's defaults.

Usage: python shapes.py NAME PATH
"""
import sys

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

rng = np.random.default_rng(7)


def skewed(count, length, exponent=1.1):
    """Numbers below `count`, the low ones most often."""
    weights = 1 / np.arange(1, count + 1) ** exponent
    return rng.choice(count, length, p=weights / weights.sum())


def vocabulary(count):
    letters = np.array(list("etaoinshrdlcumwfgypbvkjxqz"))
    return np.array(["".join(letters[skewed(26, size, 0.7)]) for size in rng.integers(2, 11, count)], dtype=object)


def trips(path, **layout):
    """A month of taxi trips, roughly in order of time."""
    rows = 3_000_000
    start = np.datetime64("2024-01-01", "s")
    pickup = start + np.sort(rng.integers(0, 31 * 86_400, rows)) + rng.integers(0, 120, rows)
    distance = np.round(rng.gamma(1.5, 2, rows), 2)
    fare = np.round(3 + np.round(distance * 3.5 + rng.gamma(2, 1, rows)) * 0.7, 2)
    payment = skewed(4, rows, 2) + 1
    tip = np.where(payment == 1, np.round(fare * rng.choice([0.1, 0.2, 0.25], rows), 2), 0)
    tolls = np.where(rng.random(rows) < 0.07, 6.94, 0)
    columns = {
        "vendor": (skewed(2, rows) + 1).astype("int32"),
        "pickup": pickup.astype("datetime64[us]"),
        "dropoff": (pickup + (distance * 240 + rng.gamma(2, 120, rows)).astype(int)).astype("datetime64[us]"),
        "passengers": pa.array(skewed(6, rows, 2) + 1, mask=rng.random(rows) < 0.05),
        "distance": distance,
        "rate": skewed(6, rows, 4) + 1,
        "forwarded": pa.array(["N", "Y"]).take(skewed(2, rows, 7)),
        "origin": (rng.permutation(265)[skewed(265, rows)] + 1).astype("int32"),
        "destination": (rng.permutation(265)[skewed(265, rows)] + 1).astype("int32"),
        "payment": payment,
        "fare": fare,
        "tip": tip,
        "tolls": tolls,
        "total": np.round(fare + tip + tolls, 2),
    }
    pq.write_table(pa.table(columns), path, compression="zstd", **layout)


def groups(path):
    """The same trips as a streaming writer leaves them, in small row groups."""
    trips(path, row_group_size=10_000)


def footer(path):
    """1,200 row groups of 50 columns, which take 6 MB of footer."""
    rows = 600_000
    numbers = {f"n{at}": rng.integers(0, 20, rows) for at in range(48)}
    columns = {"id": np.arange(rows), "word": vocabulary(100)[rng.integers(0, 100, rows)], **numbers}
    pq.write_table(pa.table(columns), path, row_group_size=500)


def docs(path):
    """Texts of about 3 kB, as in a training corpus."""
    rows = 40_000
    words = vocabulary(30_000)
    lengths = rng.gamma(3, 145, rows).astype(int) + 10
    texts = [" ".join(text) for text in np.split(words[skewed(len(words), lengths.sum(), 0.95)], lengths.cumsum()[:-1])]
    columns = {
        "id": np.arange(rows),
        "url": [f"https://example.org/{word}/{row}" for row, word in enumerate(words[skewed(len(words), rows)])],
        "score": rng.random(rows),
        "text": texts,
    }
    pq.write_table(pa.table(columns), path, row_group_size=1000)


def items(path):
    """Order lines, with one page to a column chunk."""
    rows = 2_000_000
    words = vocabulary(60)
    lines = pa.table({
        "order_id": np.cumsum(rng.random(rows) < 0.25),
        "part_id": rng.integers(1, 200_000, rows),
        "supplier_id": rng.integers(1, 100_000, rows),
        "quantity": rng.integers(1, 51, rows).astype("int32"),
        "price": rng.integers(90_000, 10_000_000, rows) / 100,
        "discount": rng.integers(0, 11, rows) / 100,
        "status": pa.array(["open", "paid", "returned"]).take(skewed(3, rows)),
        "shipped": np.datetime64("2018-01-01") + rng.integers(0, 2500, rows),
        "mode": pa.array(["truck", "air", "rail", "ship", "mail"]).take(rng.integers(0, 5, rows)),
        "comment": [" ".join(comment) for comment in words[rng.integers(0, len(words), (rows, 4))]],
    })
    decimals = "price::DECIMAL(15, 2) AS price, discount::DECIMAL(15, 2) AS discount"
    duckdb.from_arrow(lines).select(f"* REPLACE ({decimals})").write_parquet(path)


def vectors(path):
    """Embeddings, with a few tags each."""
    rows, width = 40_000, 256
    words = vocabulary(500)
    values = rng.normal(0, 0.06, rows * width).astype("float32")
    columns = {
        "id": np.arange(rows),
        "embedding": pa.ListArray.from_arrays(np.arange(rows + 1, dtype="int32") * width, values),
        "tags": [list(words[rng.integers(0, len(words), count)]) for count in rng.integers(0, 5, rows)],
    }
    pl.from_arrow(pa.table(columns)).write_parquet(path)


name, target = sys.argv[1:]
{"trips": trips, "docs": docs, "items": items, "vectors": vectors, "groups": groups, "footer": footer}[name](target)
