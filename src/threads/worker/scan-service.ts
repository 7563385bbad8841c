import { ParquetFetchError } from '../../base/errors.ts'
import type { Host } from '../../client/host.ts'
import type { Platform } from '../../client/local-host.ts'
import type { ClientOptions } from '../../client/types.ts'
import { loadOnce } from '../../client/wasm.ts'
import type { DatasetInfo, Run, RunHooks } from '../../engine/types.ts'
import { createDecoder } from '../../formats/parquet/decode/decoder.ts'
import { earlyRequests } from '../../stores/http/early.ts'
import { BROWSER_OVERHEAD } from '../limits.ts'
import { outcomeOf, unwrap } from '../outcome.ts'
import type { PageApi, ScanApi, WireOptions, WireRequest } from '../protocol.ts'
import { createPool } from './pool.ts'
import { type ServedRun, serveRun } from './served-run.ts'
import { joinStores, pageMemory } from './stores.ts'

/** The scan worker: one host, and the page's runs and datasets by their ids. */
export function createScanService(
  page: PageApi,
  wireOptions: () => WireOptions,
  createHost: (options: ClientOptions, platform: Omit<Platform, 'limits'>) => Host,
): ScanApi {
  const runs = new Map<number, ServedRun>()
  const datasets = new Map<number, DatasetInfo>()
  let made: Host | undefined

  /** Made inside a call, so that bad options fail that call. */
  function host(): Host {
    if (made) return made
    const options = wireOptions()
    const stores = joinStores(options.stores, page) as ClientOptions['stores']
    const catalogs = joinStores(options.catalogs, page, options.stores.length) as ClientOptions['catalogs']
    const wasm = loadOnce(() => page.wasm().then(unwrap))
    made = createHost(
      { ...options, stores, catalogs },
      {
        wasm,
        pool: createPool({
          tools: { decoder: createDecoder(wasm), wasm },
          size: options.workers,
          spawn: () => page.startDecoders().then(unwrap),
          overhead: BROWSER_OVERHEAD,
        }),
        schemes: { memory: pageMemory(page) },
      },
    )
    return made
  }

  async function* run(id: number, request: WireRequest, hooks: RunHooks): Run<unknown> {
    const fromWire = <T extends Pick<WireRequest, 'from'>>(part: T) => ({
      ...part,
      from: typeof part.from === 'number' ? find(datasets, part.from) : part.from,
    })
    const sql = request.sql && { ...request.sql, tables: request.sql.tables?.map(fromWire) }
    for await (const item of host().run({ ...fromWire(request), sql }, hooks)) {
      if (request.operation === 'open') datasets.set(id, item.value as DatasetInfo)
      yield item
    }
  }

  return {
    next(id, start) {
      if (start) {
        if (start.early) earlyRequests.set(start.early, (method, range) => page.takeEarly(method, range))
        const items = (hooks: RunHooks): Run<unknown> => run(id, start.request, hooks)
        runs.set(
          id,
          serveRun(items, start.wantsRequests, (report) => page.report(id, report)),
        )
      }
      return find(runs, id).next()
    },
    async stop(id) {
      const served = runs.get(id)
      runs.delete(id)
      return served?.stop() ?? { requests: [] }
    },
    async closeDataset(id) {
      datasets.delete(id)
    },
    ready: () => outcomeOf(() => host().ready()),
    clearCache: () => outcomeOf(() => host().clearCache()),
    close: () => outcomeOf(() => made?.close()),
  }
}

function find<T>(table: Map<number, T>, id: number): T {
  const found = table.get(id)
  if (!found) throw new ParquetFetchError('INTERNAL', 'The scan worker was asked about something already closed.')
  return found
}
