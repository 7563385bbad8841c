import { createClient } from 'parquet-fetch'
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest'
import { startS3 } from '../support/s3-server.js'
import { startCatalog } from './catalog-server.js'
import { range, under } from './hosts.js'
import { failure, ids } from './iceberg-support.js'
import { paimonEvents } from './paimon-writer.js'

const TABLE = 'v1/p/databases/shop/tables/events'
const SOURCE = { catalog: 'lake', table: 'shop.events' }
const IDS = range(0, 400).filter((id) => id % 7 !== 0)
const HOUR = 3_600_000
let s3
let unused

beforeAll(async () => {
  ;[s3, unused] = await Promise.all([startS3(), startS3()])
  for (const [key, bytes] of Object.entries(under('events/', await paimonEvents()))) s3.put(key, bytes)
})
beforeEach(() => void s3.requests.splice(0))
afterEach(() => vi.useRealTimers())
afterAll(() => Promise.all([s3.close(), unused.close()]))

async function lake(routes, options) {
  const config = {
    defaults: { prefix: 'p' },
    overrides: { 'data-token.enabled': 'true', 'fs.oss.endpoint': unused.options.endpoint },
  }
  const table = { name: 'events', path: 'oss://data/events', schema: { options: {} } }
  const server = await startCatalog({ 'v1/config': config, [TABLE]: table, ...routes })
  onTestFinished(server.close)
  const catalog = { type: 'paimon', url: server.origin, headers: { authorization: 'Bearer secret-token' } }
  return createClient({ ...options, catalogs: { lake: catalog } })
}

function tokenOf(name) {
  s3.accounts.set(name, { secretAccessKey: `${name}-secret`, sessionToken: `${name}-session` })
  const token = {
    'fs.oss.accessKeyId': name,
    'fs.oss.accessKeySecret': `${name}-secret`,
    'fs.oss.securityToken': `${name}-session`,
    'fs.oss.endpoint': s3.options.endpoint,
  }
  return { token, expiresAt: Date.now() + HOUR }
}

const sorted = async (scan) => (await ids(scan)).sort((a, b) => a - b)
const keysUsed = () => [...new Set(s3.requests.splice(0).map(({ accessKeyId }) => accessKeyId))]

test("a table's token wins over the catalog's options, and is renewed before it expires", async () => {
  vi.useFakeTimers({ toFake: ['Date'] })
  let issued = 0
  const dataset = await (await lake({ [`${TABLE}/token`]: () => tokenOf(`key${issued++}`) }, { cache: false })).open(
    SOURCE,
  )
  expect([await sorted(dataset.scan()), keysUsed()]).toEqual([IDS, ['key0']])
  vi.setSystemTime(Date.now() + HOUR - 60_000)
  expect([await sorted(dataset.scan()), keysUsed()]).toEqual([IDS, ['key1']])
})

test('the catalog says which snapshot is the newest', async () => {
  const client = await lake({
    [`${TABLE}/token`]: tokenOf('a'),
    [`${TABLE}/snapshot`]: { snapshot: { snapshot: { id: 2 } } },
  })
  expect(await sorted(client.scan(SOURCE))).toEqual(IDS.filter((id) => id < 200))
  expect(s3.requests.filter(({ key }) => key.endsWith('LATEST'))).toEqual([])
  expect(await sorted(client.scan(SOURCE, { version: 1 }))).toEqual(IDS.filter((id) => id < 100))
})

test("where data tokens are not enabled, none is asked for, and the client's store serves", async () => {
  const routes = {
    'v1/config': { defaults: { prefix: 'p' } },
    [TABLE]: { path: 's3://data/events' },
    [`${TABLE}/token`]: 403,
  }
  const client = await lake(routes, { stores: { 's3://': s3.options } })
  expect([await sorted(client.scan(SOURCE)), keysUsed()]).toEqual([IDS, ['test-key']])
})

test.each([
  ['NOT_FOUND', '404', { [TABLE]: 404 }],
  ['ACCESS_DENIED', '403', { [`${TABLE}/token`]: 403 }],
  [
    'UNSUPPORTED',
    'query-auth',
    { [TABLE]: { path: 'oss://data/events', schema: { options: { 'query-auth.enabled': 'true' } } } },
  ],
  [
    'UNSUPPORTED',
    'format-table',
    { [TABLE]: { path: 'oss://data/events', schema: { options: { type: 'format-table' } } } },
  ],
])('%s: %s', async (code, text, routes) => {
  expect(await failure((await lake(routes)).scan(SOURCE))).toMatchObject({
    code,
    message: expect.stringContaining(text),
  })
})
