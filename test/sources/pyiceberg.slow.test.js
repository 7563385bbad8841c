import { createClient, parseWhere } from 'parquet-fetch'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { lacksPyiceberg, runPyiceberg } from '../support/pyiceberg.js'
import { lacksSeaweed, startSeaweedCatalog } from '../support/seaweed.js'

describe.skipIf(lacksPyiceberg() || lacksSeaweed())("a table that pyiceberg wrote through SeaweedFS's catalog", () => {
  const source = { catalog: 'lake', table: 'shop.events' }
  let seaweed
  let client
  let expected

  beforeAll(async () => {
    seaweed = await startSeaweedCatalog()
    const { catalog, options } = seaweed
    const properties = {
      uri: catalog.url,
      prefix: catalog.prefix,
      's3.endpoint': options.endpoint,
      's3.region': options.region,
      's3.access-key-id': options.credentials.accessKeyId,
      's3.secret-access-key': options.credentials.secretAccessKey,
    }
    expected = JSON.parse(
      await runPyiceberg(new URL('pyiceberg_table.py', import.meta.url), JSON.stringify(properties)),
    )
    client = createClient({ catalogs: { lake: { type: 'iceberg', ...catalog } }, stores: { 's3://': options } })
  })
  afterAll(() => seaweed?.close())

  const rowsOf = async (scan) =>
    (await scan.toArray({ values: 'js' })).map(({ ts, ...row }) => row).sort((a, b) => a.id - b.id)

  test('has the rows and columns that pyiceberg reads, at every version', async () => {
    const history = await (await client.open(source)).history()
    expect(history.map(({ version }) => version).reverse()).toEqual(expected.versions.map(({ version }) => version))
    expect(history.length).toBeGreaterThan(2)
    for (const { version, rows } of expected.versions)
      expect(await rowsOf(client.scan(source, { version }))).toEqual(rows)
  })

  test('gives the same rows under a filter, from no more files than pyiceberg plans', async () => {
    for (const { text, rows, files } of expected.filters) {
      const scan = client.scan(source, { where: parseWhere(text) })
      expect(await rowsOf(scan), text).toEqual(rows)
      expect(scan.metrics().files.read, text).toBeLessThanOrEqual(files)
    }
  })

  test('is also found by listing its folder', async () => {
    const [{ url }] = (await client.open(source)).files
    expect(await rowsOf(client.scan(url.replace(/data\/.*$/, '')))).toEqual(expected.versions.at(-1).rows)
  })
})
