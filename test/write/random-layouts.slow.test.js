// Random types, nesting, nulls, repeats, codecs and layouts, read back by pyarrow and DuckDB. SEED chooses others.

import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { createClient } from 'parquet-fetch'
import { openStore, write } from 'parquet-fetch/store'
import { expect, onTestFinished, test } from 'vitest'
import { lacksPython, runPython } from '../support/python.js'

const script = fileURLToPath(new URL('random-tables.py', import.meta.url))
const { SEED = '1', TABLES = '24' } = process.env

test.skipIf(lacksPython())(
  `random tables are written without loss (seed ${SEED})`,
  async () => {
    const folder = await mkdtemp(join(tmpdir(), 'parquet-fetch-random-'))
    // So little that the larger sorts spill.
    const client = createClient({ memory: 300_000 })
    onTestFinished(() => Promise.all([client.close(), rm(folder, { recursive: true })]))
    const store = await openStore(pathToFileURL(folder))
    const cases = await runPython(script, 'make', folder, SEED, TABLES)
    await writeFile(join(folder, 'cases.json'), cases)

    for (const [at, { source, layout, flat }] of JSON.parse(cases).entries()) {
      await write(store, `${at}.ours`, client.scan(join(folder, source)), layout)
      // Neither oracle reads the page index. We do, and a lookup by it must find what a full scan does.
      const scan = (query) => client.scan(join(folder, `${at}.ours`), query).toArray()
      for (const column of flat) {
        const rows = await scan({ columns: ['id', column] })
        const value = rows[((rows.length * 2) / 3) | 0][column]
        const isSame = (other) => other === value || (other instanceof Uint8Array && `${other}` === `${value}`)
        if (Number.isNaN(value)) continue
        const found = await scan({ columns: ['id'], where: { [column]: value } })
        const wanted = rows.filter((row) => isSame(row[column]))
        expect(found.map(({ id }) => id).join(), `${at}: ${column}`).toBe(wanted.map(({ id }) => id).join())
      }
    }
    expect(await runPython(script, 'check', folder)).toBe('')
  },
  110_000,
)
