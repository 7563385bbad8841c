import { readFileSync } from 'node:fs'
import { scan } from 'parquet-fetch'
import { expect, test } from 'vitest'

test('a UUID column that is read as a string gives its standard text', async () => {
  const file = new Blob([readFileSync(new URL('../fixtures/writers/dk_uuid.parquet', import.meta.url))])
  const rows = await scan(file, { types: { c: 'string' } }).toArray()
  expect(rows[0].c).toMatch(/^[0-9a-f-]{36}$/)
  expect(rows).toEqual(await scan(file).toArray())
})
