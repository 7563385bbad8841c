import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { makeBallast } from '../support/ballast.js'
import { sampleFile } from '../support/sample-file.js'
import { range, useBrowser } from './setup.js'

const small = await sampleFile({ rows: 10_000, groupRows: 2048 })
const t = useBrowser(
  async () => ({
    'a.parquet': small,
    'ballast.parquet': await makeBallast(),
    'wide.parquet': await sampleFile({ rows: 8192, groupRows: 2048, noiseColumns: 200 }),
    'a.csv': Buffer.from('id,name\n1,one\n2,two\n'),
  }),
  { files: { '/data/here.csv': 'id\n7\n' } },
)
const wasmRequests = () => t.site.requests.filter((path) => /packed-wasm|\.wasm/.test(path))

// The tests of what is downloaded come first, since WebKit keeps a module in memory from one page to the next.
test('importing starts nothing, and questions that the footer answers load no decoder', async () => {
  expect(await t.run(() => workers.length)).toBe(0)
  expect(t.site.requests.filter((path) => path.includes('worker'))).toEqual([])
  const answers = await t.run(async () => {
    const scan = lib.scan(at('a.parquet'))
    const empty = await lib.scan(at('a.parquet'), { limit: 0 }).toTable()
    const dataset = await lib.open(at('a.parquet'))
    const names = (await scan.schema()).names
    return [names, await scan.count(), empty.schema.names, dataset.numRows, (await scan.explain()).files.length]
  })
  expect(answers).toEqual([['id', 'kind', 'noise'], 10_000, ['id', 'kind', 'noise'], 10_000, 1])
  expect(await t.run(() => workers.length)).toBe(1)
  expect(wasmRequests()).toEqual([])
})

test('rows of a Snappy file need one worker, and neither the wasm nor another codec', async () => {
  expect(await t.run(() => ids(lib.scan(at('a.parquet'))))).toEqual(range(10_000))
  expect(await t.run(() => workers.length)).toBe(1)
  expect(t.site.requests.filter((path) => /packed-wasm|\.wasm|decoder|zstd|gzip|pako/.test(path))).toEqual([])
})

test('the wasm is downloaded once for all clients and workers', async () => {
  t.store.put('brotli.parquet', readFileSync(new URL('../fixtures/writers/dk_codec_brotli.parquet', import.meta.url)))
  await t.run(() =>
    Promise.all([2, 3, 0].map((workers) => lib.createClient({ workers }).scan(at('brotli.parquet')).toTable())),
  )
  expect(wasmRequests()).toHaveLength(1)
})

test.each([undefined, 0, 1, 3])(
  'reads in order, into batches of the same apache-arrow (workers: %s)',
  async (count) => {
    const result = await t.run(async (count) => {
      const { RecordBatch } = await load('apache-arrow')
      const seen = { ids: [], kinds: [], own: true }
      const client = lib.createClient({ workers: count })
      if (count) await client.scan(at('ballast.parquet'))[Symbol.asyncIterator]().next()
      if (count) await client.ready()
      for await (const batch of client.scan(at('a.parquet'), { batchRows: 700 })) {
        seen.own &&= batch instanceof RecordBatch
        seen.ids.push(...batch.getChild('id'))
        seen.kinds.push(...batch.getChild('kind'))
      }
      return { ...seen, workers: workers.length }
    }, count)
    expect(result).toMatchObject({ own: true, ids: range(10_000), kinds: range(10_000).map((i) => `k${i % 5}`) })
    if (count !== undefined) expect(result.workers).toBe(count && count + 1)
  },
)

test('hundreds of small jobs give the same bytes in workers as on the page', async () => {
  const [pooled, direct] = await t.run(() => {
    const digest = async (workers) => {
      const response = await lib.createClient({ workers }).scan(at('wide.parquet')).toResponse('csv')
      return [...new Uint32Array(await crypto.subtle.digest('SHA-1', await response.arrayBuffer()))]
    }
    return Promise.all([digest(3), digest(0)])
  })
  expect(pooled).toEqual(direct)
})

test('CSV, S3 and the encoders load only when used', async () => {
  const optional = () => t.site.requests.filter((path) => /csv|s3-operations|ndjson|ipc|export|write/.test(path))
  await t.run(() => ids(lib.scan(at('a.parquet'))))
  expect(optional()).toEqual([])
  const text = await t.run(async () => (await lib.scan(at('a.csv')).toResponse('ndjson')).text())
  expect(text).toBe('{"id":1,"name":"one"}\n{"id":2,"name":"two"}\n')
  expect(optional()).not.toEqual([])
})

test('reads Blobs, Files by their names, and URLs relative to the page', async () => {
  const result = await t.run(async () => {
    const blob = await (await fetch(at('a.parquet'))).blob()
    history.pushState(null, '', '/data/page')
    return [
      await lib.scan([blob, blob]).count(),
      await lib.scan(new File(['id\n5\n'], 'dropped.csv')).toArray({ values: 'js' }),
      await lib.scan('here.csv').toArray({ values: 'js' }),
    ]
  })
  expect(result).toEqual([20_000, [{ id: 5 }], [{ id: 7 }]])
})

test('a dataset answers from its pinned footers', async () => {
  const result = await t.run(async () => {
    const dataset = await lib.open([at('a.parquet'), at('a.parquet')])
    const groups = (await dataset.metadata(1)).rowGroups.length
    return [dataset.files.length, groups, await ids(dataset.scan({ offset: 9998, limit: 4 }))]
  })
  expect(result).toEqual([2, 5, [9998, 9999, 0, 1]])
})

test('openFile seeks and reads', async () => {
  const tail = await t.run(async () => {
    const file = await lib.openFile(at('a.parquet'))
    file.seek(-4, 'end')
    return [file.size, new TextDecoder().decode(await file.read(100))]
  })
  expect(tail).toEqual([small.length, 'PAR1'])
})

test('the cursor follows the batches handed over, though the worker is ahead', async () => {
  const result = await t.run(async () => {
    const scan = lib.scan(at('a.parquet'), { batchRows: 100 })
    for await (const _ of scan) {
      await new Promise((resolve) => setTimeout(resolve, 200))
      break
    }
    const rest = lib.scan(at('a.parquet'), { cursor: scan.cursor() })
    return { rows: scan.metrics().rows, rest: await ids(rest), end: rest.cursor() }
  })
  expect(result).toEqual({ rows: 100, rest: range(9900, 100), end: undefined })
})

test('metrics, progress and request events agree with the server once a call settles', async () => {
  const result = await t.run(async () => {
    const [progress, events] = [[], []]
    const scan = lib.scan(at('a.parquet'), { onProgress: (p) => progress.push(p), onRequest: (e) => events.push(e) })
    await scan.toTable()
    return {
      metrics: scan.metrics(),
      last: progress.at(-1),
      started: events.filter((e) => e.state === 'started').length,
    }
  })
  const requests = t.store.log.filter((request) => request.method !== 'OPTIONS').length
  expect(result.metrics).toMatchObject({ rows: 10_000, requests, bytesFetched: t.store.bytesSent() })
  expect(result.last).toMatchObject({ rows: 10_000, bytesFetched: t.store.bytesSent() })
  expect(result.started).toBe(requests)
})

test('metrics are live while no answer comes', async () => {
  t.store.configure({ onRequest: () => new Promise(() => {}) })
  await t.run(() => {
    window.stuck = lib.scan(at('a.parquet'))
    stuck.toTable()
  })
  await expect.poll(() => t.run(() => stuck.metrics().requests), { timeout: 20_000 }).toBeGreaterThan(0)
})

test('`authorize` and `credentials` run on the page', async () => {
  const result = await t.run(async () => {
    const authorize = async () => ({ headers: { authorization: 'Bearer page' } })
    const credentials = async () => ({ accessKeyId: 'PAGEKEY', secretAccessKey: 'secret' })
    const stores = { [at('')]: { authorize }, 's3://bucket/': { endpoint: at(''), credentials } }
    const client = lib.createClient({ stores })
    return [await client.scan(at('a.parquet')).count(), (await failure(client.scan('s3://bucket/no').count())).code]
  })
  expect(result).toEqual([10_000, 'NOT_FOUND'])
  const sent = t.store.log.filter((request) => request.method !== 'OPTIONS')
  for (const { path, headers } of sent)
    expect(headers.authorization).toMatch(path === 'a.parquet' ? 'Bearer page' : 'PAGEKEY')
})

test('a prefix may be relative to the page', async () => {
  const asked = await t.run(async () => {
    const asked = new Set()
    const authorize = async ({ url }) => asked.add(url) && {}
    await lib
      .createClient({ stores: { '/data/': { authorize } } })
      .scan('/data/here.csv')
      .count()
    return [...asked]
  })
  expect(asked).toEqual([`${t.site.origin}/data/here.csv`])
})

test.each(['memory', 'opfs'])('the worker reads what the page wrote to %s://, also through a Store', async (scheme) => {
  const result = await t.run(async (scheme) => {
    const { openStore, write } = await load('parquet-fetch/store')
    const store = await openStore(`${scheme}://out/`)
    const written = await write(store, 'x/1.parquet', lib.scan(at('a.parquet'), { limit: 3 }))
    const mounted = lib.createClient({ stores: { 'r2://data/': store } })
    return [written.rows, await ids(lib.scan(`${scheme}://out/x/*.parquet`)), await ids(mounted.scan('r2://data/x/'))]
  }, scheme)
  expect(result).toEqual([3, [0, 1, 2], [0, 1, 2]])
})

test('errors keep their class, code, url and cause', async () => {
  const result = await t.run(async () => {
    const missing = await lib
      .scan(at('no.parquet?token=hunter2'))
      .count()
      .catch((error) => error)
    const authorize = () => Promise.reject(new RangeError('signed out'))
    const client = lib.createClient({ stores: { [at('')]: { authorize } } })
    const refused = await client
      .scan(at('a.parquet'))
      .count()
      .catch((error) => error)
    const { code, url, message } = missing
    return [missing instanceof lib.ParquetFetchError, code, url, message, refused.cause instanceof RangeError]
  })
  expect(result).toEqual([true, 'NOT_FOUND', t.store.url('no.parquet'), expect.not.stringContaining('hunter2'), true])
})

test('a `where` that cannot cross to the worker is INVALID_QUERY, but a reactive proxy can', async () => {
  const result = await t.run(async () => {
    const count = (where) => lib.scan(at('a.parquet'), { where }).count()
    const bad = [() => 1, undefined, Symbol('x'), new Map(), { $in: new Set([1]) }]
    const codes = await Promise.all(bad.map(async (id) => (await failure(count({ id }))).code))
    return [codes, await count(new Proxy({ id: new Proxy({ $in: new Proxy([1, 2], {}) }, {}) }, {}))]
  })
  expect(result).toEqual([Array(5).fill('INVALID_QUERY'), 2])
})
