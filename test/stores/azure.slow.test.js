import { createClient } from 'parquet-fetch'
import { openStore } from 'parquet-fetch/store'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { storesOf } from '../../src/cli/environment.ts'
import { loadTableResult, startCatalog } from '../sources/catalog-server.js'
import { deltaEvents } from '../sources/delta-writer.js'
import { under } from '../sources/hosts.js'
import { failure, ids } from '../sources/iceberg-support.js'
import { eventsTable } from '../sources/iceberg-writer.js'
import { lacksAzurite, startAzurite } from '../support/azurite.js'
import { sampleFile } from '../support/sample-file.js'
import { paths, put } from './bytes.js'

const ROOT = 'abfss://data@acme.dfs.core.windows.net/'

describe.skipIf(lacksAzurite())('Azurite', () => {
  let azure
  let events
  beforeAll(async () => {
    azure = await startAzurite()
    events = await eventsTable({ location: `${ROOT}events` })
    const file = await sampleFile({ rows: 10, groupRows: 2048 })
    const files = {
      ...{ 'rows/day=1/a.parquet': file, 'rows/day=2/b é.parquet': file, 'rows/README.md': 'Two files.' },
      ...under('delta/', await deltaEvents()),
      ...events.under('events/'),
    }
    const store = await openStore('az://data/', azure.options)
    await Promise.all(Object.entries(files).map(([path, bytes]) => put(store, path, bytes)))
  })
  afterAll(() => azure?.close())
  const connect = (options) => createClient({ stores: { 'az://': options, 'abfss://': options } })

  test.each(['az://data/', ROOT, 'az://acme.blob.core.windows.net/data/'])(
    'serves globs and tables at %s',
    async (root) => {
      const client = connect(azure.options)
      expect(await client.scan(`${root}rows/`).toArray()).toHaveLength(20)
      expect(await client.scan(`${root}rows/*/*.parquet`, { where: { day: 2 } }).count()).toBe(10)
      expect(await ids(client.scan(`${root}delta/`))).toHaveLength(342)
      expect(await ids(client.scan(`${root}events/`))).toEqual(events.ids)
    },
  )

  test('names what is wrong with a refusal, and never the SAS', async () => {
    const { endpoint } = azure.options
    for (const [sas, url, code, text] of [
      [undefined, 'az://data/rows/', 'ACCESS_DENIED', 'give its `sas`'],
      [azure.sign('r'), 'az://data/rows/', 'ACCESS_DENIED', 'right to list'],
      [azure.sign('rl', 0), 'az://data/rows/day=1/a.parquet', 'ACCESS_DENIED', 'expired'],
      [azure.sign(), 'az://other/rows/', 'NOT_FOUND', 'no such container'],
    ]) {
      const error = await failure(connect({ endpoint, sas }).scan(url))
      expect(error).toMatchObject({ code, message: expect.stringContaining(text) })
      expect(error.message).not.toContain('sig=')
    }
  })

  test("takes the command's variables", async () => {
    const { endpoint, sas } = azure.options
    for (const env of [
      { AZURE_STORAGE_CONNECTION_STRING: `AccountName=acme;AccountKey=${azure.key};BlobEndpoint=${endpoint};` },
      { AZURE_STORAGE_CONNECTION_STRING: `BlobEndpoint=${endpoint};SharedAccessSignature=${sas}` },
      { AZURE_STORAGE_ACCOUNT: 'acme', AZURE_STORAGE_KEY: azure.key, AZURE_STORAGE_SERVICE_ENDPOINT: endpoint },
      { AZURE_STORAGE_SAS_TOKEN: `?${sas}`, AZURE_STORAGE_SERVICE_ENDPOINT: endpoint },
    ]) {
      expect(await paths(await openStore('az://data/rows/', storesOf(env)['az://']))).toHaveLength(3)
    }
  })

  test("takes a catalog's SAS, and a new one once that is refused", async () => {
    const vend = (sas) => ({ 'adls.sas-token.acme.dfs.core.windows.net': sas })
    const config = { ...vend(azure.sign('r', 0)), 'adls.connection-string.acme': azure.options.endpoint }
    const catalog = await startCatalog(
      {
        'v1/config': {},
        'v1/namespaces/shop/tables/events': loadTableResult(events, { config }),
        'v1/namespaces/shop/tables/events/credentials': {
          'storage-credentials': [{ prefix: ROOT, config: vend(azure.sign('r')) }],
        },
      },
      () => true,
    )
    onTestFinished(catalog.close)
    const client = createClient({ catalogs: { lake: { type: 'iceberg', url: catalog.origin } } })
    expect(await ids(client.scan({ catalog: 'lake', table: 'shop.events' }))).toEqual(events.ids)
  })
})
