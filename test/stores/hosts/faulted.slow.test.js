import fc from 'fast-check'
import * as library from 'parquet-fetch'
import { expect, test } from 'vitest'
import { startLoopback } from '../../support/loopback.js'
import * as host from './behaviours.js'
import { makeFiles } from './files.js'
import { visit } from './visit.js'

const SCANS = 1000
const AT_ONCE = 25
const ROWS = 4096

const faults = [
  () => ({ status: 429 }),
  () => ({ status: 500 }),
  () => ({ status: 503, headers: { 'retry-after': '0' } }),
  () => ({ reset: true }),
  host.cutsHalfway,
  host.cutsAfterLastByte,
  host.capsRanges(3000),
  host.movesRanges(-4, 4),
  host.goesSilent,
  (_, normal) => ({ ...normal(), stallAfter: 100 }),
]

test('1,000 scans with a fifth of all requests faulted give no wrong row, and 99% finish', async () => {
  const { file } = await makeFiles({ file: { rows: ROWS, mark: 1, group: 2048 } })
  // Each scan has its own dice, so its fate does not depend on how the scans interleave.
  const dice = Array.from({ length: SCANS }, (_, seed) =>
    fc.sample(fc.noBias(fc.nat(5 * faults.length - 1)), { seed, numRuns: 40 }),
  )
  let faulted = 0
  const onRequest = (request, normal) => {
    const fault = faults[dice[request.query.get('scan')].pop()]
    if (fault) faulted++
    return fault?.(request, normal)
  }
  const store = await startLoopback({ files: { 'a.parquet': file.bytes }, onRequest })
  const outcomes = []
  let next = 0
  async function work() {
    const client = library.createClient({ cache: false, io: { idleTimeout: 500, mergeGap: 0 } })
    const shared = { createClient: () => ({ scan: client.scan.bind(client), close: () => undefined }) }
    while (next < SCANS) outcomes.push(await visit(shared, { source: `${store.url('a.parquet')}?scan=${next++}` }))
    await client.close()
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work)).finally(() => store.close())

  expect(faulted / store.log.length).toBeCloseTo(0.2, 1)
  expect(outcomes.filter(({ marks }) => marks.some((mark) => mark !== 1))).toEqual([])
  expect(outcomes.filter(({ rows, metrics, code }) => (metrics ? rows !== ROWS : code !== 'NETWORK'))).toEqual([])
  const failures = outcomes.flatMap(({ message }) => message ?? [])
  expect(failures.length, failures.join('\n')).toBeLessThanOrEqual(SCANS / 100)
}, 240_000)
