import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import { createClient } from 'parquet-fetch'
import { afterAll, expect, test } from 'vitest'
import { startLoopback } from '../../support/loopback.js'
import { randomQuery, sampleColumns } from './random-queries.ts'
import { createTable, ROWS, rewriteWithPageIndex, seeded, writeWithDuckDb } from './random-tables.ts'

// For a longer search: QUERY_SEEDS=200 npx vitest run test/engine/queries/property.test.ts
const SEEDS = Array.from({ length: Number(process.env.QUERY_SEEDS ?? 4) }, (_, index) => index + 1)
const QUERIES = 30

const instance = await DuckDBInstance.create(':memory:', { threads: '1', autoinstall_known_extensions: 'false' })
const db = await instance.connect()
const folder = mkdtempSync(join(tmpdir(), 'parquet-fetch-'))
const store = await startLoopback()
// A small gap makes round trips cheap, so indexes are worth fetching even for these small files.
const client = createClient({ io: { mergeGap: 2048 } })

afterAll(async () => {
  await client.close()
  await store.close()
  db.closeSync()
  instance.closeSync()
  rmSync(folder, { recursive: true })
})

async function writeFiles(seed, paged, random) {
  const borders = seed % 3 === 0 ? [0, 1 + random.below(4000), 4500 + random.below(4000), ROWS] : [0, ROWS]
  const files = []
  for (let i = 1; i < borders.length; i++) {
    const bytes = await writeWithDuckDb(db, folder, borders[i - 1], borders[i])
    const file = paged ? rewriteWithPageIndex(bytes, random) : bytes
    store.put(`${seed}/${i}.parquet`, file)
    files.push({ url: store.url(`${seed}/${i}.parquet`), blob: new Blob([file]) })
  }
  return { urls: files.map(({ url }) => url), blobs: files.map(({ blob }) => blob) }
}

test.each(SEEDS)('random queries give the same rows with pruning, without it and in DuckDB (seed %i)', async (seed) => {
  const random = seeded(seed)
  const paged = seed % 2 === 1
  await createTable(db, random)
  const { urls, blobs } = await writeFiles(seed, paged, random)
  // parquet-wasm's writer drops the UUID annotation.
  const columns = await sampleColumns(db, paged ? ['uid'] : [])
  const dataset = await client.open(blobs)
  const { chunks } = (await dataset.metadata(0)).rowGroups[0]
  expect(chunks.some((chunk) => (paged ? chunk.hasPageIndex : chunk.hasBloomFilter))).toBe(true)

  const plans = []
  let found = 0
  for (let i = 0; i < QUERIES; i++) {
    const { options, rowsSql, countSql } = randomQuery(columns, random)
    const label = JSON.stringify(options)
    const pruned = i % 2 ? dataset.scan(options) : client.scan(i % 6 ? blobs : urls, options)
    const rows = await pruned.toArray()
    plans.push(await pruned.explain())
    found += Math.sign(rows.length)

    const oracle = (await db.runAndReadAll(rowsSql)).getRowObjectsJS()
    const shared = ['id', 'url', 'items', 'box'].filter((name) => options.columns.includes(name))
    const cells = (list) => list.map((row) => JSON.stringify(shared.map((name) => row[name])))
    expect(cells(rows), label).toEqual(cells(oracle))
    expect(rows, label).toEqual(await client.scan(blobs, { ...options, prune: false }).toArray())
    expect(await pruned.count(), label).toBe((await db.runAndReadAll(countSql)).getRows()[0][0])
  }
  expect(found).toBeGreaterThan(QUERIES / 4)
  expect(JSON.stringify(plans)).toContain(paged ? '"page-index"' : '"statistics"')
})
