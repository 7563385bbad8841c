import { readdirSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { scan } from 'parquet-fetch'
import { expect, test } from 'vitest'
import { fromArrowSchema } from '../../../src/arrow/from-arrow.ts'
import { typeName } from '../../../src/arrow/type-names.ts'
import { query, writtenByDuckDb } from './duckdb.ts'
import { fixture, footerOf } from './whole-file.ts'

const folder = fileURLToPath(new URL('../../fixtures/writers/', import.meta.url))
const names = readdirSync(folder)
  .map((name) => name.replace('.parquet', ''))
  .sort()
const isAboutEncoding = (name: string) => /codec|bss|delta/.test(name)

const scanOf = (file: Uint8Array) => scan(new Blob([file]))
const readRows = (file: Uint8Array) => scanOf(file).toArray()

function show(value: unknown): string {
  return JSON.stringify(value, (_, item) => {
    if (item instanceof Uint8Array) return `0x${Buffer.from(item).toString('hex')}`
    return typeof item === 'bigint' ? `${item}n` : item
  })
}

test('the types and first values of each writer', async () => {
  const lines: string[] = []
  for (const name of names.filter((name) => !isAboutEncoding(name))) {
    const file = fixture(`writers/${name}`)
    const rows = await readRows(file)
    for (const field of fromArrowSchema(await scanOf(file).schema()).fields) {
      const notes = [field.dictionary && 'dictionary', field.metadata?.get('ARROW:extension:name')].filter(Boolean)
      const values = show(rows.slice(0, 4).map((row) => row[field.name]))
      lines.push(`${name}.${field.name}: ${[typeName(field.type), ...notes].join(' ')} = ${values}\n`)
    }
  }
  await expect(lines.join('')).toMatchFileSnapshot('writers.snapshot.txt')
})

test.each(names.filter(isAboutEncoding))('%s reads as DuckDB reads it', async (name) => {
  const expected = await query(`FROM '${folder}${name}.parquet'`)
  expect(expected.length).toBeGreaterThan(100)
  expect(show(await readRows(fixture(`writers/${name}`)))).toBe(show(expected))
})

test.each(['V1', 'V2'])('deep nesting over several row groups, format %s', async (version) => {
  const select = `SELECT i::INTEGER AS id,
    CASE WHEN i % 5 > 0 THEN {
      'tags': CASE WHEN i % 7 > 0 THEN [CASE WHEN j % 3 > 0 THEN 't' || j END FOR j IN range(i % 4)] END,
      'grid': [[{'x': j::INTEGER, 'ok': k % 2 = 0} FOR k IN range(j)] FOR j IN range(i % 3)]
    } END AS s FROM range(5000) t(i)`
  const file = await writtenByDuckDb(select, `, ROW_GROUP_SIZE 2048, PARQUET_VERSION ${version}`)
  expect(footerOf(file).rowGroups.map((group) => group.firstRow)).toEqual([0, 2048, 4096])
  expect(show(await readRows(file))).toBe(show(await query(select)))
})
