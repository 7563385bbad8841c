// The script of every Web Worker. The page tells each one whether to serve scans or decoding.

import BUILD_ID from 'virtual:build-id'
import { type Endpoint, expose, wrap } from 'comlink'
import { randomToken } from '../../src/base/token.ts'
import { compilePacked, loadOnce } from '../../src/client/wasm.ts'
import { createBrowserHost } from '../../src/entries/browser-host.ts'
import { outcomeOf, unwrap } from '../../src/threads/outcome.ts'
import type { PageApi, WireOptions, WorkerApi } from '../../src/threads/protocol.ts'
import { fetchPartsFrom } from '../../src/threads/worker/parts.ts'
import { servePool } from '../../src/threads/worker/pool-service.ts'
import { createScanService } from '../../src/threads/worker/scan-service.ts'

const page = wrap(self as Endpoint) as PageApi
let options: WireOptions = { workers: 0, stores: [], catalogs: [] }

const api: WorkerApi = {
  hello: async () => ({ protocol: BUILD_ID, lock: await holdLock() }),
  compile: (packed) => outcomeOf(loadOnce(() => compilePacked(packed))),
  serveDecoding: (port) =>
    servePool(
      port,
      loadOnce(() => page.wasm().then(unwrap)),
    ),
  serveScans(given) {
    options = given
  },
  scans: createScanService(page, () => options, createBrowserHost),
}

fetchPartsFrom(page)
expose(api)

/** The lock comes free when this worker ends, however it does. Pages that are not secure have no locks. */
function holdLock(): Promise<string | undefined> {
  const name = `parquet-fetch-${randomToken()}`
  return new Promise((resolve) => {
    if (!navigator.locks) return resolve(undefined)
    navigator.locks.request(name, () => new Promise(() => resolve(name))).catch(() => resolve(undefined))
  })
}
