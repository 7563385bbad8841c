// Where requests for the providers' own addresses go. `fetch` is replaced, so none leaves the process.
import { createClient } from 'parquet-fetch'
import { openStore } from 'parquet-fetch/store'
import { afterEach, expect, test, vi } from 'vitest'
import { resolveRecorded } from '../../src/sources/tables/paths.ts'
import { loadTableResult } from '../sources/catalog-server.js'
import { failure, ids } from '../sources/iceberg-support.js'
import { eventsTable } from '../sources/iceberg-writer.js'
import { paths } from './bytes.js'

const SAS = 'sv=2024-11-04&sig=private'
const credentials = { accessKeyId: 'A', secretAccessKey: 'b' }
afterEach(() => vi.restoreAllMocks())

/** `answer(url, headers)` gives a status or a body. Gives the log of requests. */
function answerWith(answer) {
  const log = []
  vi.spyOn(globalThis, 'fetch').mockImplementation(async (address, init) => {
    const [url, headers] = [new URL(address), new Headers(init.headers)]
    log.push({ url, headers })
    const body = answer(url, headers)
    return typeof body === 'number' ? new Response(null, { status: body }) : new Response(body)
  })
  return log
}

test.each([
  [
    'az://data/a b.parquet',
    { account: 'acme', sas: `?${SAS}` },
    `https://acme.blob.core.windows.net/data/a%20b.parquet?${SAS}`,
  ],
  [
    'abfss://data@acme.dfs.core.chinacloudapi.cn/a',
    { sas: SAS },
    `https://acme.blob.core.chinacloudapi.cn/data/a?${SAS}`,
  ],
  [
    'wasbs://data@other.blob.core.windows.net/a',
    { account: 'acme', sas: SAS },
    'https://other.blob.core.windows.net/data/a',
  ],
  ['gs://my_bucket/a', {}, 'https://storage.googleapis.com/my_bucket/a'],
  [
    's3://logs--usw2-az1--x-s3/a',
    { region: 'us-west-2' },
    'https://logs--usw2-az1--x-s3.s3express-usw2-az1.us-west-2.amazonaws.com/a',
  ],
  ['hf://ada/net@v1/a', {}, 'https://huggingface.co/ada/net/resolve/v1/a'],
  ['hf://models/ada/net/a', {}, 'https://huggingface.co/ada/net/resolve/main/a'],
  ['hf://spaces/ada/app/a', {}, 'https://huggingface.co/spaces/ada/app/resolve/main/a'],
  ['hf://buckets/ada/logs/x/a', {}, 'https://huggingface.co/buckets/ada/logs/resolve/x/a'],
])('%s with %j is asked for at %s', async (url, options, address) => {
  const log = answerWith(() => 404)
  const error = await failure(createClient({ stores: { [url.replace(/\/\/.*/, '//')]: options } }).scan(url))
  expect([error.code, log[0].url.href]).toEqual(['NOT_FOUND', address])
  expect(error.message).not.toContain('private')
})

test.each([
  ['az://data/a', {}, '`account`'],
  ['az://data/a', { account: 'example.org/' }, '`account`'],
  ['az://data/a', { account: 'acme', sas: 'key' }, '`sas`'],
  ['az://data/a/../b', { account: 'acme' }, '`..`'],
  ['abfss://data@acme.dfs.example.org/a', { sas: SAS }, 'Write az://'],
  ['hf://buckets/ada/logs@main/a', {}, 'Write hf://'],
])('%s with %j is refused before any request', async (url, options, text) => {
  const log = answerWith(() => 404)
  const error = await failure(createClient({ stores: { [url.replace(/\/\/.*/, '//')]: options } }).scan(url))
  expect([error.code, log]).toEqual(['INVALID_QUERY', []])
  expect(error.message).toContain(text)
})

test("a table's metadata leads to another container, but to no other account", () => {
  const at = (container, account) => `abfss://${container}@${account}.dfs.core.windows.net/t/`
  expect(resolveRecorded(at('a', 'acme'), undefined, `${at('b', 'acme')}f`)).toBe(`${at('b', 'acme')}f`)
  expect(() => resolveRecorded(at('a', 'acme'), undefined, `${at('a', 'other')}f`)).toThrow(/another store/)
})

test("Azure's listing goes through its pages, even empty ones, and leaves out folders", async () => {
  const blob = (name, more = '') =>
    `<Blob>${name}<Properties><Content-Length>1</Content-Length>${more}</Properties></Blob>`
  const pages = {
    '': [blob('<Name>x/a&amp;b</Name>') + blob('<Name>x/d</Name>', '<ResourceType>directory</ResourceType>'), 'one'],
    one: ['', 'two'],
    two: [blob('<Name Encoded="true">x/%EF%BF%BE</Name>'), ''],
  }
  answerWith(({ searchParams }) => {
    const [blobs, next] = pages[searchParams.get('marker') ?? '']
    return `\ufeff<EnumerationResults><Blobs>${blobs}</Blobs><NextMarker>${next}</NextMarker></EnumerationResults>`
  })
  const store = await openStore('az://data/x/', { account: 'acme' })
  expect(await paths(store)).toEqual(['a&b', '\ufffe'])
  pages.two[1] = 'one'
  await expect(paths(store)).rejects.toThrow(/circle/)
})

test('a directory bucket is listed by whole folders, and signed for s3express', async () => {
  const contents = ['x/b1', 'x/a1'].map((key) => `<Contents><Key>${key}</Key><Size>1</Size></Contents>`)
  const log = answerWith(() => `<ListBucketResult>${contents.join('')}</ListBucketResult>`)
  expect(await paths(await openStore('s3://logs--use1-az4--x-s3/', { credentials }), 'x/a')).toEqual(['x/a1'])
  expect(log[0].url.searchParams.get('prefix')).toBe('x/')
  expect(log[0].headers.get('authorization')).toContain('/us-east-1/s3express/')
})

test("a folder in a Hugging Face bucket is read without its README and its siblings' files", async () => {
  const tree = ['x/README.md', 'x/LICENSE', 'x/plot.png', 'x/a.csv', 'x2/b.csv'].map((path) => ({
    type: 'file',
    path,
    size: 5,
  }))
  const log = answerWith(({ pathname }) => (pathname.startsWith('/api/') ? JSON.stringify(tree) : 'id\n7\n'))
  expect(await ids(createClient().scan('hf://buckets/ada/logs/x/'))).toEqual([7])
  expect(log[0].url.href).toBe('https://huggingface.co/api/buckets/ada/logs/tree/x%2F?recursive=true')
})

test.each([
  ['vpce-0a1b-c2d3.glue.us-west-2.vpce.amazonaws.com', 'us-west-2/glue'],
  ['glue-fips.us-gov-west-1.amazonaws.com', 'us-gov-west-1/glue'],
  ['s3tables.eu-west-1.api.aws', 'eu-west-1/s3tables'],
  ['abc.execute-api.cn-north-1.amazonaws.com.cn', 'cn-north-1/execute-api'],
])('a catalog at %s is signed for %s', async (host, scope) => {
  const log = answerWith(() => 403)
  const client = createClient({ catalogs: { lake: { type: 'iceberg', url: `https://${host}/iceberg`, credentials } } })
  await failure(client.scan({ catalog: 'lake', table: 'a.b' }))
  expect(log[0].headers.get('authorization')).toContain(`/${scope}/`)
})

test("a catalog's Google token goes to its own prefix, and is renewed once it is refused", async () => {
  const table = await eventsTable({ location: 'gs://data/events' })
  const vend = (token) => ({
    'storage-credentials': [{ prefix: 'gs://data/events', config: { 'gcs.oauth2.token': token } }],
  })
  const log = answerWith(({ host, pathname }, headers) => {
    if (pathname === '/v1/config') return '{}'
    if (pathname.endsWith('/credentials')) return JSON.stringify(vend('new'))
    if (host === 'catalog.example.org') return loadTableResult(table, vend('old'))
    return headers.get('authorization') === 'Bearer new' ? table.files[pathname.slice('/data/events/'.length)] : 401
  })
  const client = createClient({ catalogs: { lake: { type: 'iceberg', url: 'https://catalog.example.org' } } })
  expect(await ids(client.scan({ catalog: 'lake', table: 'a.b' }))).toEqual(table.ids)
  await failure(client.scan('gs://data/other.parquet'))
  expect(log.at(-1).headers.has('authorization')).toBe(false)
  expect(new Set(log.map(({ url }) => url.host))).toEqual(new Set(['catalog.example.org', 'storage.googleapis.com']))
})
