import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { sampleFile } from '../support/sample-file.js'
import { range, useBrowser } from './setup.js'

const file = await sampleFile({ rows: 50_000, groupRows: 10_240 })
const worker = readFileSync(new URL('../../dist/worker.js', import.meta.url), 'utf8')
const BROKEN_STORAGE = {
  blocked: "indexedDB.open = () => { throw new DOMException('no', 'SecurityError') }",
  absent: "Object.defineProperty(self, 'indexedDB', { value: undefined })",
  silent: 'indexedDB.open = () => ({})',
  full: "IDBObjectStore.prototype.put = () => { throw new DOMException('no', 'QuotaExceededError') }",
}
const t = useBrowser(async () => Object.fromEntries(range(64).map((n) => [`${n}.parquet`, file])), {
  files: {
    '/own.parquet': file,
    ...Object.fromEntries(Object.entries(BROKEN_STORAGE).map(([name, code]) => [`/${name}.js`, `${code};${worker}`])),
  },
})

/** Reads the first rows of each path, with a client of its own. */
function visit(paths, options, page = t.page) {
  return page.evaluate(
    async ([paths, options]) => {
      const purposes = []
      const onRequest = (event) => purposes.push(event.purpose)
      const where = { $or: [{ id: { $lt: 2 } }, { id: 1_000_000 }] }
      const scan = lib.createClient(options).scan(paths.map(at), { columns: ['id'], where, onRequest })
      return { ids: await ids(scan), hits: scan.metrics().footerCacheHits, readFooter: purposes.includes('footer') }
    },
    [paths, options],
  )
}

/** Everything in the database; `change` first rewrites each value. */
function stored(change = 'undefined') {
  return t.run(async (change) => {
    const done = (request) =>
      new Promise((resolve) => request.addEventListener('success', () => resolve(request.result)))
    const database = await done(indexedDB.open('parquet-fetch'))
    const store = database.transaction('footers', 'readwrite').objectStore('footers')
    const [keys, values] = await Promise.all([done(store.getAllKeys()), done(store.getAll())])
    const rewrite = new Function(`return ${change}`)()
    if (rewrite) await Promise.all(keys.map((key, i) => done(store.put(rewrite(values[i]), key))))
    database.close()
    const texts = values.map((value) => (value instanceof Uint8Array ? new TextDecoder().decode(value) : ''))
    return { files: keys.filter((key) => key !== 'ledger').map((key) => key.split('/').at(-1)), texts }
  }, change)
}

test.each([undefined, 0])('after an immediate reload, no footer is requested (workers: %s)', async (workers) => {
  const paths = range(64).map((n) => `${n}.parquet`)
  await t.run(([paths, workers]) => lib.createClient({ workers }).scan(paths.map(at)).count(), [paths, workers])
  await t.reload()
  t.store.clearLog()
  expect(await visit(paths, { workers })).toEqual({ ids: paths.flatMap(() => [0, 1]), hits: 64, readFooter: false })
  expect(t.store.log.filter(({ headers }) => headers.range?.endsWith(`-${file.length - 1}`))).toEqual([])
})

test('a replaced file is never read through its old footer', async () => {
  await visit(['0.parquet'])
  t.store.put('0.parquet', await sampleFile({ rows: 50_000, groupRows: 10_240, first: 970_000 }))
  await t.reload()
  expect(await visit(['0.parquet'])).toMatchObject({ ids: [1_000_000], readFooter: true })
  await t.reload()
  expect(await visit(['0.parquet'])).toEqual({ ids: [1_000_000], hits: 1, readFooter: false })
})

test('on request, a new signature finds the footer, and no secret is stored', async () => {
  const options = { cache: { persist: true }, stores: { [t.store.url('')]: { headers: { 'x-key': 'hunter5' } } } }
  await visit(['0.parquet?token=hunter2&X-Amz-Signature=hunter3'], options)
  expect(JSON.stringify(await stored())).not.toContain('hunter')
  expect((await visit(['0.parquet?token=hunter2&X-Amz-Signature=hunter4'], options)).hits).toBe(1)
})

test('no private footer is stored', async () => {
  await visit(['0.parquet', '1.parquet?token=1', '2.parquet?sv=1&sig=1'])
  await visit(['3.parquet'], { stores: { [t.store.url('')]: { headers: { authorization: 'Bearer 1' } } } })
  await t.run(async () => {
    const authorize = async () => ({ headers: { authorization: 'Bearer 1' } })
    await lib
      .createClient({ stores: { [at('')]: { authorize } } })
      .scan(at('4.parquet'))
      .count()
    // The page's own origin gets its cookies.
    await lib.scan('/own.parquet').count()
  })
  expect((await stored()).files).toEqual(['0.parquet'])
})

test.each([undefined, false])('what release 0.1 stored is removed (cache: %s)', async (cache) => {
  await visit(['0.parquet'])
  await stored('(value) => Array.isArray(value) ? new Map(value) : value')
  await t.reload()
  await t.run((cache) => lib.createClient({ cache }).scan('/own.parquet').count(), cache)
  await expect.poll(async () => (await stored()).files).toEqual([])
})

test('the least recently used footer goes first', async () => {
  await visit(['0.parquet'])
  const entryBytes = Math.max(...(await stored('(value) => value')).texts.map((text) => text.length))
  const options = { cache: { maxSize: entryBytes * 2.8 } }
  for (const path of ['1.parquet', '0.parquet']) await visit([path], options)
  await sleep(500)
  await visit(['2.parquet'], options)
  expect((await stored()).files).toEqual(['0.parquet', '2.parquet'])
})

test('clearCache empties the database, and `cache: false` makes none', async () => {
  await visit(['0.parquet'], { cache: false })
  expect(await t.run(() => indexedDB.databases())).toEqual([])
  await visit(['0.parquet'])
  await t.run(() => lib.createClient().clearCache())
  expect((await stored()).files).toEqual([])
})

test('two tabs fill one cache at once', async () => {
  const other = await t.site.newPage(t.page.context())
  await t.load(other)
  const paths = range(24).map((n) => `${n}.parquet`)
  await Promise.all([visit(paths.slice(0, 16)), visit(paths.slice(8), {}, other)])
  expect((await visit(paths)).hits).toBe(24)
  await other.close()
  expect(other.errors).toEqual([])
})

test.each([
  ['a flipped bit', '(value) => { value[value.length - 40] ^= 1; return value }'],
  ['foreign values', '() => ({ size: "large" })'],
])('%s in storage costs a footer request, and is then mended', async (_, damage) => {
  await visit(['0.parquet'])
  await stored(damage)
  expect(await visit(['0.parquet'])).toEqual({ ids: [0, 1], hits: 0, readFooter: true })
  expect((await visit(['0.parquet'])).hits).toBe(1)
})

test('a running client lets the database be deleted, and makes it again', async () => {
  await t.run(async () => {
    await lib.scan(at('0.parquet')).count()
    await new Promise((resolve) => indexedDB.deleteDatabase('parquet-fetch').addEventListener('success', resolve))
    await lib.scan(at('1.parquet')).count()
  })
  expect((await stored()).files).toEqual(['1.parquet'])
})

test.each(Object.keys(BROKEN_STORAGE))('%s storage only costs speed', async (name) => {
  const result = await t.run(async (name) => {
    const scan = lib.createClient({ createWorker: () => new Worker(`/${name}.js`) }).scan(at('0.parquet'), { limit: 2 })
    return [await ids(scan), await ids(scan), scan.metrics().footerCacheHits]
  }, name)
  expect(result).toEqual([[0, 1], [0, 1], 1])
})
