import { once } from 'node:events'
import { createServer } from 'node:http'
import { createClient } from 'parquet-fetch'
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest'
import { startS3 } from '../support/s3-server.js'
import { signatureOf } from '../support/s3-signature.js'
import { loadTableResult, startCatalog, vend } from './catalog-server.js'
import { failure, ids } from './iceberg-support.js'
import { eventsTable, IcebergWriter } from './iceberg-writer.js'

const TABLE = 'v1/p/namespaces/shop/tables/events'
const SOURCE = { catalog: 'lake', table: 'shop.events' }
const HOUR = 3_600_000
let events
let s3

beforeAll(async () => {
  ;[events, s3] = await Promise.all([eventsTable({ location: 's3a://data/events' }), startS3()])
  for (const [key, bytes] of Object.entries(events.under('events/'))) s3.put(key, bytes)
})
beforeEach(() => void s3.requests.splice(0))
afterEach(() => vi.useRealTimers())
afterAll(() => s3.close())

async function lake(routes, { catalog, accepts, ...options } = {}) {
  const config = { defaults: {}, overrides: { prefix: 'p', 's3.endpoint': s3.options.endpoint } }
  const server = await startCatalog({ 'v1/config': config, ...routes }, accepts)
  onTestFinished(server.close)
  const headers = { Authorization: 'Bearer secret-token' }
  const client = createClient({
    ...options,
    catalogs: { lake: { type: 'iceberg', url: server.origin, headers, ...catalog } },
  })
  return { server, client, paths: () => server.log.splice(0).map(({ path }) => path) }
}

const keysUsed = () => [...new Set(s3.requests.splice(0).map(({ accessKeyId }) => accessKeyId))]
const scoped = (prefix, config) => ({ 'storage-credentials': [{ prefix, config }] })

test("reads a table with vended credentials, which win over the store's, and asks for the config once", async () => {
  const answer = loadTableResult(events, {
    config: vend(s3, 'unscoped'),
    ...scoped('s3://data/events', vend(s3, 'scoped')),
  })
  const { client, server, paths } = await lake(
    { [TABLE]: answer },
    { stores: { 's3://': s3.options }, catalog: { warehouse: 'a b/c' } },
  )
  expect(await ids(client.scan(SOURCE))).toEqual(events.ids)
  expect(server.log[0].query.get('warehouse')).toBe('a b/c')
  expect(server.log[1].headers['x-iceberg-access-delegation']).toBe('vended-credentials')
  expect(JSON.stringify(s3.requests.map(({ headers }) => headers))).not.toContain('secret-token')
  expect(keysUsed()).toEqual(['scoped'])
  expect(await client.scan(SOURCE, { version: events.first }).count()).toBe(30)
  expect(paths()).toEqual(['v1/config', TABLE, TABLE])

  keysUsed()
  await client.scan('s3://data/events/').count()
  expect(keysUsed()).toEqual(['test-key'])
})

test('a cursor pages through a table of a catalog', async () => {
  const { client } = await lake({ [TABLE]: loadTableResult(events, { config: vend(s3, 'a') }) })
  const first = client.scan(SOURCE, { limit: 11 })
  expect([...(await ids(first)), ...(await ids(client.scan(SOURCE, { cursor: first.cursor() })))]).toEqual(events.ids)
})

test('credentials go only to their prefix, the longest first', async () => {
  const table = new IcebergWriter({ schema: [[1, 'id', 'long']], location: 's3://data/t' })
  const names = ['t/data/a.parquet', 't/cold/b.parquet', 't2/c.parquet']
  const entries = await Promise.all(
    names.map((name, at) =>
      table.data(`SELECT ${at}::BIGINT AS id`, { name, rows: 1, file_path: `s3://data/${name}` }),
    ),
  )
  table.commit(entries)
  for (const [path, bytes] of Object.entries(table.files)) s3.put(names.includes(path) ? path : `t/${path}`, bytes)
  const credentials = ['t', 't/cold/'].map((prefix, at) => ({
    prefix: `s3://data/${prefix}`,
    config: vend(s3, `key${at}`),
  }))
  const answer = loadTableResult(table, { 'storage-credentials': credentials })
  const { client } = await lake({ [TABLE]: answer }, { stores: { 's3://': s3.options } })
  expect(await ids(client.scan(SOURCE))).toEqual([0, 1, 2])
  expect(names.map((name) => s3.requests.find(({ key }) => key === name).accessKeyId)).toEqual([
    'key0',
    'key1',
    'test-key',
  ])
})

test("a store's headers do not follow a vended endpoint, and a table's properties name none", async () => {
  const other = await startS3()
  onTestFinished(other.close)
  const table = { text: events.text.replace('{', `{"properties":{"s3.endpoint":"${other.options.endpoint}"},`) }
  const stores = { 's3://': { ...other.options, headers: { 'x-private': 'yes' } } }
  const { client } = await lake({ [TABLE]: loadTableResult(table, { config: vend(s3, 'a') }) }, { stores })
  expect(await client.scan(SOURCE).count()).toBe(25)
  expect([other.requests, s3.requests.filter(({ headers }) => headers['x-private'])]).toEqual([[], []])
})

test.each([
  ['its own route', true],
  ['the table, where the server has no such route', false],
])('credentials are renewed before they expire, through %s', async (_, hasRoute) => {
  vi.useFakeTimers({ toFake: ['Date'] })
  let issued = 0
  const fresh = () => scoped('s3', vend(s3, `key${issued++}`, HOUR))
  const routes = { [TABLE]: () => loadTableResult(events, fresh()), [`${TABLE}/credentials`]: hasRoute ? fresh : 404 }
  const { client } = await lake(routes, { cache: false })
  const dataset = await client.open(SOURCE)
  expect([await ids(dataset.scan()), keysUsed()]).toEqual([events.ids, ['key0']])
  vi.setSystemTime(Date.now() + HOUR - 60_000)
  expect([await ids(dataset.scan()), keysUsed()]).toEqual([events.ids, ['key1']])
  s3.accounts.get('key1').expired = true
  expect([await ids(dataset.scan()), keysUsed().at(-1)]).toEqual([events.ids, 'key2'])
})

test('signs with SigV4 for the service and region of its warehouse, and sends those keys to no store', async () => {
  const credentials = { accessKeyId: 'catalog-key', secretAccessKey: 'catalog-secret', sessionToken: 'session' }
  const accepts = (request) => {
    const signature = signatureOf(request, { pathname: `/${request.path}`, searchParams: request.query })
    return (
      signature?.isSignedWith('catalog-secret') &&
      `${signature.region} ${signature.service}` === 'eu-west-1 s3tables/aws4_request'
    )
  }
  const catalog = {
    headers: {},
    credentials: async () => credentials,
    warehouse: 'arn:aws:s3tables:eu-west-1:1:bucket/b',
  }
  const { client } = await lake(
    { [TABLE]: loadTableResult(events) },
    { accepts, catalog, stores: { 's3://': s3.options } },
  )
  expect([await client.scan(SOURCE).count(), keysUsed()]).toEqual([25, ['test-key']])
})

test("the table's own keys also open its write.data.path, and are renewed there", async () => {
  const properties = { 'write.data.path': 's3a://data/apart' }
  const table = new IcebergWriter({ schema: [[1, 'id', 'long']], location: 's3://data/u', metadata: { properties } })
  table.commit([await table.data('SELECT 1::BIGINT AS id', { name: 'a', rows: 1, file_path: 's3://data/apart/a' })])
  for (const [path, bytes] of Object.entries(table.files)) s3.put(path === 'a' ? 'apart/a' : `u/${path}`, bytes)
  let issued = 0
  const answer = () => {
    const config = vend(s3, `path${issued++}`)
    return loadTableResult(table, { config, ...scoped('s3://data/u', config) })
  }
  const { client } = await lake(
    { [TABLE]: answer, [`${TABLE}/credentials`]: scoped('s3://data/u', vend(s3, 'home')) },
    { cache: false },
  )
  const dataset = await client.open(SOURCE)
  expect([await ids(dataset.scan()), keysUsed()]).toEqual([[1], ['path0']])
  s3.accounts.get('path0').expired = true
  expect([await ids(dataset.scan()), keysUsed().at(-1)]).toEqual([[1], 'path1'])
})

test('a catalog that cannot vend is asked again without, and its own message is shown where that cannot help', async () => {
  const routes = { [TABLE]: ({ headers }) => (headers['x-iceberg-access-delegation'] ? 400 : loadTableResult(events)) }
  expect(await (await lake(routes, { stores: { 's3://': s3.options } })).client.scan(SOURCE).count()).toBe(25)
  expect((await failure((await lake(routes)).client.scan(SOURCE))).message).toContain('400. It says: "refused …"')
})

test('OAuth client credentials buy a token, which is renewed before it expires and when it is refused', async () => {
  vi.useFakeTimers({ toFake: ['Date'] })
  const forms = []
  let valid
  const issuer = createServer(async (request, response) => {
    const form = Object.fromEntries(new URLSearchParams(Buffer.concat(await request.toArray()).toString()))
    valid = `token${forms.push({ ...form, realm: request.headers['polaris-realm'] })}`
    if (form.client_secret === 's&cret') return response.end(JSON.stringify({ access_token: valid, expires_in: 3600 }))
    response.writeHead(401).end(JSON.stringify({ error_description: `unknown secret ${form.client_secret}` }))
  })
  await once(issuer.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => issuer.close().closeAllConnections())
  const url = `http://127.0.0.1:${issuer.address().port}/token`
  const connect = async (clientSecret) => {
    const catalog = { headers: { 'polaris-realm': 'r' }, oauth: { clientId: 'app', clientSecret, scope: 'ALL', url } }
    const accepts = ({ headers }) => headers.authorization === `Bearer ${valid}`
    return (await lake({ [TABLE]: loadTableResult(events, { config: vend(s3, 'a') }) }, { catalog, accepts })).client
  }
  const client = await connect('s&cret')
  const count = async () => [await client.scan(SOURCE).count(), forms.length]
  expect([await count(), await count()]).toEqual([
    [25, 1],
    [25, 1],
  ])
  expect(forms[0]).toEqual({
    grant_type: 'client_credentials',
    client_id: 'app',
    client_secret: 's&cret',
    scope: 'ALL',
  })
  vi.setSystemTime(Date.now() + HOUR - 60_000)
  expect(await count()).toEqual([25, 2])
  valid = 'revoked'
  expect(await count()).toEqual([25, 3])
  const error = await failure((await connect('wrong')).scan(SOURCE))
  expect(error).toMatchObject({ code: 'ACCESS_DENIED', message: expect.stringContaining('"unknown secret …"') })
})

test('names are escaped, and an array gives them literally', async () => {
  const routes = { 'v1/config': {}, 'v1/mine/namespaces/a.b\x1fc d/tables/é?#': loadTableResult(events) }
  const { client } = await lake(routes, { catalog: { prefix: 'mine' }, stores: { 's3://': s3.options } })
  expect(await client.scan({ catalog: 'lake', table: ['a.b', 'c d', 'é?#'] }).count()).toBe(25)
})

test.each([
  ['NOT_FOUND', "table's name", { table: 'shop.other' }],
  ['ACCESS_DENIED', '401', {}, { headers: { authorization: 'Bearer wrong-token' } }],
  ['INVALID_QUERY', 'This client has "lake"', { catalog: 'pond' }],
  ['INVALID_QUERY', 'namespace', { table: 'events' }],
  ['INVALID_QUERY', 'cannot be part', { table: ['..', 'events'] }],
  ['INVALID_QUERY', '.type must be', {}, { type: 'hive' }],
  ['UNSUPPORTED', 'remote signing', { table: 'shop.signed' }],
  ['UNSUPPORTED', 'scan planning', { table: 'shop.planned' }],
  ['NETWORK', "not a catalog's JSON", { table: 'shop.page' }],
])('%s: %s', async (code, text, source, catalog) => {
  const routes = {
    'v1/p/namespaces/shop/tables/signed': loadTableResult(events, { config: { 's3.remote-signing-enabled': 'true' } }),
    'v1/p/namespaces/shop/tables/planned': loadTableResult(events, { config: { 'scan-planning-mode': 'server' } }),
    'v1/p/namespaces/shop/tables/page': '<html>',
  }
  const error = await failure((await lake(routes, { catalog })).client.scan({ ...SOURCE, ...source }))
  expect(error).toMatchObject({ code, message: expect.stringContaining(text) })
  expect(error.message).not.toContain('-token')
})
