import fc from 'fast-check'
import { createClient } from 'parquet-fetch'
import { expect, onTestFinished, test } from 'vitest'
import { startLoopback } from '../support/loopback.js'
import { ints, noise, parquetOf } from './support.js'

const shapes = fc.record({
  columns: fc.constantFrom(1, 3, 14, 60, 200),
  values: fc.constantFrom(150_000, 600_000, 1_500_000),
  groups: fc.constantFrom(1, 1, 3),
  pageRows: fc.constantFrom(300, 2000, 20_000),
  distinct: fc.constantFrom(4, 1000, 2 ** 30),
  dictionary: fc.constantFrom(false, true, 20_000),
  pageIndex: fc.boolean(),
  memory: fc.constantFrom(1 << 20, 4 << 20, 16 << 20, undefined),
  // Undefined is the link's own estimate. The largest is what a fast link with six connections comes to.
  mergeGap: fc.constantFrom(undefined, 1 << 20),
})

test('a full scan fetches each byte once, in few requests', async () => {
  const store = await startLoopback()
  onTestFinished(() => store.close())
  const property = fc.asyncProperty(
    shapes,
    async ({ columns, values, groups, distinct, memory, mergeGap, ...layout }) => {
      const rows = Math.floor(values / columns)
      const cell = (row, column) => (noise(row * columns + column) >>> 1) % distinct
      const cells = (column) => new Int32Array(rows).map((_, row) => cell(row, column))
      const table = Object.fromEntries(
        Array.from({ length: columns }, (_, column) => [`c${column}`, ints(cells(column))]),
      )
      const file = parquetOf(table, { ...layout, groupRows: Math.ceil(rows / groups) })
      store.put('a.parquet', file)
      store.clearLog()
      const client = createClient({ memory, io: { mergeGap } })
      let row = 0
      let wrong = 0
      for await (const batch of client.scan(store.url('a.parquet'))) {
        for (const value of batch.getChildAt(columns - 1).toArray()) if (value !== cell(row++, columns - 1)) wrong++
      }
      await client.close()
      expect({ row, wrong }).toEqual({ row: rows, wrong: 0 })
      expect(store.bytesSent()).toBeLessThanOrEqual(file.length * 1.05)
      expect(store.log.length).toBeLessThanOrEqual(10 + file.length / 16_000)
    },
  )
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.SHAPES ?? 12), endOnFailure: true })
})
