import { scan } from 'parquet-fetch'
import { expect, test } from 'vitest'
import { selectedFile } from '../support/sample-file.js'
import { useBrowser } from './setup.js'

const file = await selectedFile(
  `SELECT i::INT AS id, 'é "' || i % 7 AS name, if(i % 3 = 0, NULL, i / 8) AS share, (i / 100)::DECIMAL(12, 2) AS price,
    9007199254740993 + i AS big, TIMESTAMP '1969-12-31 23:00:00.000001' + to_seconds(i) AS moment, [i, NULL] AS list
    FROM range(5000) t(i)`,
  2048,
)
const places = await selectedFile(
  "SELECT i::INT AS id, format('POINT({} 1)', i)::GEOMETRY AS geometry FROM range(9) t(i)",
  2048,
)
const t = useBrowser(async () => ({ 'a.parquet': file, 'places.parquet': places }))
const inNode = async (format) => Buffer.from(await (await scan(new Blob([file])).toResponse(format)).arrayBuffer())

test.each([undefined, 0])('exports have the bytes that Node gives, also in OPFS (workers: %s)', async (workers) => {
  await t.run((workers) => {
    window.client = lib.createClient({ workers })
  }, workers)
  for (const format of ['arrow', 'ndjson', 'csv', 'parquet']) {
    const exported = await t.run(async (format) => {
      const { openStore, write } = await load('parquet-fetch/store')
      const rows = client.scan(at('a.parquet'))
      await write(await openStore('opfs://out/'), `a.${format}`, rows)
      const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle('out')
      const stored = await (await folder.getFileHandle(`a.${format}`)).getFile()
      const base64 = async (body) => new Uint8Array(await body.arrayBuffer()).toBase64()
      return [await base64(await rows.toResponse(format)), await base64(stored)]
    }, format)
    const expected = await inNode(format)
    const same = exported.map((text) => expected.equals(Buffer.from(text, 'base64')))
    expect(same, format).toEqual([true, true])
  }
  const where = { id: { $in: [3, 4999] } }
  expect(await t.run((where) => ids(client.scan('opfs://out/a.parquet', { where })), where)).toEqual([3, 4999])
})

test('the workers parse and encode a large text as one thread does', async () => {
  const digests = await t.run(async () => {
    const lines = Array.from({ length: 200_000 }, (_, id) => `${id},a note about row ${id % 977}\n`)
    const source = new File(['id,note\n', lines.join('')], 'a.csv')
    const digests = []
    for (const workers of [0, 2]) {
      const client = lib.createClient({ workers })
      await client.ready()
      for (const format of ['ndjson', 'parquet']) {
        const bytes = await (await client.scan(source).toResponse(format)).arrayBuffer()
        digests.push(new Uint8Array(await crypto.subtle.digest('SHA-256', bytes)).toBase64())
      }
      await client.close()
    }
    return digests
  })
  expect(digests.slice(2)).toEqual(digests.slice(0, 2))
})

test('the code for geometries and for plain objects loads when it is first used', async () => {
  const results = await t.run(async () => {
    const { openStore, write } = await load('parquet-fetch/store')
    const inView = lib.scan(at('places.parquet'), { where: { geometry: { $bbox: [2.5, 0, 3.5, 2] } } })
    await write(await openStore('opfs://objects/'), 'a.parquet', [{ n: 1.5 }], { compression: 'zstd', overwrite: true })
    return [
      await inView.toArray({ decode: true }),
      (await (await inView.toResponse('geojson')).json()).features,
      await lib.scan('opfs://objects/a.parquet').toArray(),
    ]
  })
  const geometry = { type: 'Point', coordinates: [3, 1] }
  expect(results).toEqual([[{ id: 3, geometry }], [{ type: 'Feature', geometry, properties: { id: 3 } }], [{ n: 1.5 }]])
})

test('OPFS stores a view, and not the buffer behind it', async () => {
  const stored = await t.run(async () => {
    const store = await (await load('parquet-fetch/store')).openStore('opfs://out/')
    const writer = await store.createAtomic('view')
    await writer.write(Uint8Array.of(0, 1, 2, 3, 4, 5, 6, 7, 8, 9).subarray(2, 5))
    await writer.commit()
    return [...(await (await store.open('view')).read(100))]
  })
  expect(stored).toEqual([2, 3, 4])
})
