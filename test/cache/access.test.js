import { createClient } from 'parquet-fetch'
import { describe, expect, onTestFinished, test } from 'vitest'
import { Ledger } from '../../src/base/ledger.ts'
import { NODE_LIMITS } from '../../src/base/limits.ts'
import { createCaches } from '../../src/client/caches.ts'
import { createIo } from '../../src/io/io.ts'
import { createResolver } from '../../src/stores/resolve.ts'
import { startLoopback } from '../support/loopback.js'
import { s3Error } from '../support/s3-bucket.js'
import { startS3 } from '../support/s3-server.js'
import { sampleFile, selectedFile } from '../support/sample-file.js'

const file = await sampleFile({ rows: 100 })
const DENIED = { code: 'ACCESS_DENIED' }
const field = { name: 'id', type: 'integer', nullable: true, metadata: {} }
const commit = [
  { protocol: { minReaderVersion: 1, minWriterVersion: 2 } },
  {
    metaData: {
      id: 't',
      format: { provider: 'parquet' },
      schemaString: JSON.stringify({ type: 'struct', fields: [field] }),
      partitionColumns: [],
      configuration: {},
    },
  },
  { add: { path: 'a.parquet', size: file.length, partitionValues: {}, modificationTime: 0, dataChange: true } },
]
const files = {
  't/a.parquet': file,
  't/_delta_log/00000000000000000000.json': commit.map((line) => JSON.stringify(line)).join('\n'),
}

function clientWith(stores) {
  const client = createClient({ stores, cache: { data: {}, maxAge: 60_000 } })
  onTestFinished(() => client.close())
  return client
}

/** A host on which everybody may read the table's log, and only Ann its data. */
async function serve(settings) {
  const isAnn = ({ headers, query }) => headers['x-user'] === 'ann' || query.get('sig') === 'ann'
  const onRequest = (request) => (request.path.endsWith('.parquet') && !isAnn(request) ? { status: 403 } : undefined)
  const host = await startLoopback({ files, onRequest, ...settings })
  onTestFinished(host.close)
  return host
}

describe.each(['headers', 'authorize'])('when `%s` change to a user who is refused', (option) => {
  test.each([
    ["a table's rows", (client, host) => () => client.scan(host.url('t/'), { format: 'delta' }).toArray()],
    [
      "a footer's extremes",
      (client, host) => () => client.aggregate(host.url('t/a.parquet'), { select: { id: { $max: 'id' } } }).toArray(),
    ],
    [
      "a dataset's decoded pages",
      (client, host) =>
        client.open(host.url('t/a.parquet')).then((dataset) => () => dataset.scan({ limit: 5 }).toArray()),
    ],
  ])('%s are refused too', async (_, prepare) => {
    const host = await serve()
    const headers = { 'x-user': 'ann' }
    const client = clientWith({
      [host.url('')]: option === 'headers' ? { headers } : { authorize: async () => ({ headers }) },
    })
    const read = await prepare(client, host)
    const rows = await read()
    host.clearLog()
    expect(await read()).toEqual(rows)
    const requests = host.log.filter(({ path }) => path.endsWith('.parquet'))
    expect(requests.map(({ method }) => method)).toEqual(option === 'headers' ? [] : ['HEAD'])
    headers['x-user'] = 'bob'
    await expect(read()).rejects.toMatchObject(DENIED)
  })
})

test('a URL with a bad signature, or none, gets nothing that a good one fetched', async () => {
  const [host, client] = [await serve(), clientWith()]
  const scan = (query, options) => client.scan(host.url('t/a.parquet') + query, options)
  expect(await scan('?sig=ann').toArray()).toHaveLength(100)
  for (const query of ['?sig=bob', '']) {
    await expect(scan(query).count()).rejects.toMatchObject(DENIED)
    await expect(scan(query, { columns: ['noize'] }).toArray()).rejects.toMatchObject(DENIED)
  }
})

test('`credentials` that may list files but not read them get none from the cache', async () => {
  const s3 = await startS3()
  onTestFinished(s3.close)
  s3.put('t/a.parquet', file)
  s3.put('t/a.csv', 'id\n1\n')
  const client = clientWith({ 's3://': { ...s3.options, credentials: async () => s3.options.credentials } })
  const reads = ['*.parquet', '*.csv'].map((glob) => () => client.scan(`s3://data/t/${glob}`).count())
  for (const read of reads) expect(await read()).toBeGreaterThan(0)
  s3.intercept = ({ operation }) => (operation === 'list' ? undefined : s3Error(403, 'AccessDenied'))
  for (const read of reads) await expect(read()).rejects.toMatchObject(DENIED)
})

test("a store that a catalog vends confirms a table's cached bytes", async () => {
  const host = await serve()
  const io = createIo({
    stores: createResolver({}),
    ...createCaches({ cache: { data: {} } }, new Ledger(2 ** 20), NODE_LIMITS).io,
  })
  function read(user) {
    const session = io.session({ signal: new AbortController().signal })
    session.useStores(
      createResolver({ stores: { [host.url('')]: { authorize: async () => ({ headers: { 'x-user': user } }) } } }),
    )
    const ref = { url: host.url('t/a.parquet'), size: file.length, immutable: true }
    return session.assume(ref, { size: file.length, version: 'v1' }).read(0, 4, 'data')
  }
  expect(await read('ann')).toHaveLength(4)
  await expect(read('bob')).rejects.toMatchObject(DENIED)
})

test("two buckets under one r2:// name do not get each other's cached bytes", async () => {
  const { io: caches } = createCaches({ cache: { data: {} } }, new Ledger(2 ** 20), NODE_LIMITS)
  async function read(etag) {
    const bucket = {
      head: async () => ({ size: 1, etag }),
      get: async () => ({ size: 1, etag, body: new Blob([etag]).stream() }),
      createMultipartUpload() {},
    }
    const io = createIo({ stores: createResolver({ stores: { 'r2://data/': bucket } }), ...caches })
    const session = io.session({ signal: new AbortController().signal })
    await session.assume({ url: 'r2://data/a', size: 1, immutable: true }, { size: 1, version: 'a' }).read(0, 1, 'data')
    await session.confirmServed()
  }
  await read('a')
  await expect(read('b')).rejects.toMatchObject({ code: 'FILE_CHANGED' })
})

describe('a file rewritten at the same size within a second is read anew', async () => {
  const versions = await Promise.all(
    [1000, 5000].map((first) => selectedFile(`SELECT i::INT AS id FROM range(${first}, ${first + 100}) t(i)`, 2048)),
  )

  test.each([
    ['with only Last-Modified', 0, () => undefined],
    ["with a clock that is behind the client's", -3_600_000, () => undefined],
    ["with nginx's ETag", 0, (time) => `"${Math.floor(time / 1000).toString(16)}-ff"`],
    ['on a host without ranges', 0, () => undefined, (_, normal) => normal({ range: undefined })],
  ])('%s', async (_, skew, makeEtag, onRequest) => {
    const time = Date.now() + skew
    const modified = new Date(time).toUTCString()
    const host = await serve({ onRequest, headers: { date: modified } })
    const client = clientWith()
    expect(versions[0].length).toBe(versions[1].length)
    for (const [at, version] of versions.entries()) {
      host.put('a.parquet', version, { etag: makeEtag(time), modified })
      expect(await client.scan(host.url('a.parquet'), { where: { id: { $gte: 5000 } } }).toArray()).toHaveLength(
        at * 100,
      )
    }
  })
})
