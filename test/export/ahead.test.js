import { tableFromIPC } from 'apache-arrow'
import { expect, test } from 'vitest'
import { Ledger } from '../../src/base/ledger.ts'
import { runAhead } from '../../src/engine/execute/run-ahead.ts'
import { numbered, range, serve } from '../engine/support.js'

test('an export cuts batches at 2 MiB, unless `batchBytes` is set', async () => {
  const { client, urls } = await serve({ 'a.parquet': numbered(0, 200_000, { pageIndex: false }) })
  async function largest(batchBytes) {
    const response = await client.scan(urls[0], { batchRows: 1e6, batchBytes }).toResponse('arrow')
    return Math.max(...tableFromIPC(await response.arrayBuffer()).batches.map(({ numRows }) => numRows))
  }
  expect(await largest()).toBe(Math.floor((2 << 20) / 12))
  expect(await largest(8 << 20)).toBe(200_000)
})

test('a run with a share keeps to it, and still gives every result', async () => {
  const budget = new Ledger(100)
  const used = []
  async function* steps() {
    for (const index of range(0, 20)) yield { memory: 10, run: async () => used.push(100 - budget.available) && index }
  }
  const pace = { budget, maxBytes: 50, width: () => 100, signal: new AbortController().signal, onError() {} }
  const results = []
  for await (const index of runAhead(steps(), pace))
    results.push(await new Promise((done) => setTimeout(done, 0, index)))
  expect(results).toEqual(range(0, 20))
  expect([Math.max(...used), 100 - budget.available]).toEqual([50, 0])
})
