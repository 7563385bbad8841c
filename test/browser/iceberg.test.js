import { beforeAll, expect, onTestFinished, test } from 'vitest'
import { loadTableResult, startCatalog, vend } from '../sources/catalog-server.js'
import { eventsTable } from '../sources/iceberg-writer.js'
import { startS3 } from '../support/s3-server.js'
import { useBrowser } from './setup.js'

let events
beforeAll(async () => {
  events = await eventsTable({ location: 's3://data/events' })
})
const t = useBrowser(() => events.under('events/'))

test('reads a table on a web host with no HEAD and no preflight', async () => {
  const read = await t.run(async () => {
    const dataset = await lib.open(at('events/'), { format: 'iceberg' })
    const [{ time }] = await dataset.history()
    return {
      ids: (await ids(dataset.scan())).map(Number),
      version: dataset.table.version,
      isDate: time instanceof Date,
    }
  })
  expect(read).toEqual({ ids: events.ids, version: events.second, isDate: true })
  expect(t.store.log.filter(({ method }) => method !== 'GET')).toEqual([])
})

test.each([undefined, 0])(
  "reads through a catalog whose `authorize` is the page's, with workers: %s",
  async (workers) => {
    const s3 = await startS3()
    for (const [key, bytes] of Object.entries(events.under('events/'))) s3.put(key, bytes)
    const config = { ...vend(s3, 'vended'), 's3.endpoint': s3.options.endpoint }
    const catalog = await startCatalog({
      'v1/config': {},
      'v1/namespaces/shop/tables/events': loadTableResult(events, { config }),
    })
    onTestFinished(() => Promise.all([s3.close(), catalog.close()]))
    const read = await t.run(
      async ({ url, workers }) => {
        const authorize = (token) => async () => ({ headers: { authorization: `Bearer ${token}` } })
        const stores = { [at('')]: { authorize: authorize('of-a-store') } }
        const catalogs = { lake: { type: 'iceberg', url, authorize: authorize('secret-token') } }
        return (
          await ids(lib.createClient({ workers, stores, catalogs }).scan({ catalog: 'lake', table: 'shop.events' }))
        ).map(Number)
      },
      { url: catalog.origin, workers },
    )
    expect(read).toEqual(events.ids)
  },
)
