import { readdirSync } from 'node:fs'
import { writtenByDuckDb } from '../formats/parquet/duckdb.ts'
import { indexedFile } from '../formats/parquet/indexed-file.ts'
import { fixture } from '../formats/parquet/whole-file.ts'

const SMALL_BYTES = 3000

export const indexed = await indexedFile()

/** Uncompressed, so that mutations reach the levels and the values. The flat columns have bloom filters. */
export const [withBloomFilters, withDeltas] = await Promise.all(
  ['V1', 'V2'].map((version) =>
    writtenByDuckDb(
      `SELECT i::INTEGER % 9 AS id, 'name ' || i % 7 AS name, [[i, NULL], []] AS grid, i / 3 AS share,
        {'tags': ['t' || i FOR j IN range(i % 3)], 'price': i::DECIMAL(30, 2)} AS s, MAP {i % 2: 'v'} AS m
        FROM range(200) t(i)`,
      `, COMPRESSION uncompressed, PARQUET_VERSION ${version}`,
    ),
  ),
)

const small = readdirSync(new URL('../fixtures/writers/', import.meta.url))
  .sort()
  .map((name) => fixture(`writers/${name.replace('.parquet', '')}`))
  .filter((file) => file.length < SMALL_BYTES)

/** The three richer files come up as often as all the small ones together. */
export const samples = [...small, ...small.map((_, i) => [indexed, withBloomFilters, withDeltas][i % 3])]
