import { readFileSync } from 'node:fs'
import { scan } from 'parquet-fetch'
import { expect, test } from 'vitest'

const fixture = (name) => readFileSync(new URL(`../../fixtures/filters/${name}`, import.meta.url))
const cases = JSON.parse(fixture('cases.json'))

test.each(cases)('$file: $trap (case %#)', async ({ file, where, ids }) => {
  const blob = new Blob([fixture(file)])
  for (const prune of [true, false]) {
    const query = scan(blob, { columns: ['id'], where, prune })
    const rows = await query.toArray({ values: 'js' })
    expect(rows.map((row) => row.id)).toEqual(ids)
    expect(await query.count()).toBe(ids.length)
  }
})
