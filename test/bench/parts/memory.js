import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { link, mkdir, rename } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { runPython } from '../../support/python.js'
import { scratch } from '../paths.js'
import { startStore } from '../race/store.js'
import { memoryTable } from '../report/tables.js'
import { measureTabs } from './tab-memory.js'

const MIB = 2 ** 20
const beside = (path) => fileURLToPath(new URL(path, import.meta.url))

// `measure` is 'live' (heap and buffers after a collection), 'allocated' (the same without one) or 'resident'.
const cases = {
  'one late match in a row group of 20 million rows, with no page index': {
    files: ['one-group'],
    options: { where: { key: true } },
    measure: 'live',
    expected: { rows: 1 },
  },
  '700,000 DELTA_BYTE_ARRAY strings that share a 2 kB prefix': {
    files: ['shared-prefix'],
    measure: 'live',
    expected: { rows: 700_000 },
  },
  'an older file that lacks a column of 768 floats, 300,000 rows': {
    files: ['newer', 'older'],
    measure: 'allocated',
    expected: { rows: 300_010 },
  },
  '20 paused scans': { files: ['events'], paused: 20, measure: 'live', expected: { error: undefined } },
  'the last row of a 100 MB page': {
    files: ['large-page'],
    options: { offset: 122_879, limit: 1 },
    measure: 'resident',
    expected: { rows: 1 },
  },
  'the first row of 1,000 columns of 160 kB pages': {
    files: ['many-columns'],
    options: { limit: 1 },
    measure: 'live',
    expected: { rows: 1 },
  },
  '20,000 row groups of ten rows, default `memory`': {
    files: ['tiny-groups'],
    memory: undefined,
    measure: 'resident',
    expected: { rows: 200_000 },
  },
  'the top 10 of five million groups, default `memory`': {
    files: ['many-groups'],
    method: 'aggregate',
    options: { groupBy: ['key'], select: { total: { $sum: 'value' } }, orderBy: { column: 'total' }, limit: 10 },
    memory: undefined,
    measure: 'resident',
    expected: { rows: 10 },
  },
}

async function makeFiles(data) {
  const folder = scratch('memory')
  if (existsSync(folder)) return folder
  const draft = `${folder}.draft`
  await mkdir(draft, { recursive: true })
  await runPython(beside('../data/memory.py'), draft)
  await link(join(data, 'events.parquet'), join(draft, 'events.parquet'))
  await rename(draft, folder)
  return folder
}

export async function memory(options, results) {
  const store = await startStore({ folder: await makeFiles(options.data) })
  const rows = []
  try {
    for (const [name, { files, expected, ...job }] of Object.entries(cases)) {
      const input = { memory: 16 * MIB, ...job, sources: files.map((file) => store.url(`${file}.parquet`)) }
      const args = ['--expose-gc', beside('memory-process.js'), JSON.stringify(input)]
      const result = JSON.parse((await promisify(execFile)(process.execPath, args)).stdout)
      if (Object.entries(expected).some(([key, value]) => result[key] !== value)) {
        throw new Error(`${name} gave ${JSON.stringify(result)}`)
      }
      rows.push({ name, measure: job.measure, bytes: result.bytes, batches: result.batches })
    }
  } finally {
    store.close()
  }
  const footers = await promisify(execFile)(process.execPath, ['--expose-gc', beside('footer-memory-process.js')])
  rows.push({ name: 'a footer cache of 4 MiB over 8,000 tiny files', measure: 'live', bytes: Number(footers.stdout) })
  if (process.platform === 'linux') rows.push(...(await measureTabs(options)))
  results.set(['memory'], rows)
  console.log(memoryTable(rows))
}
