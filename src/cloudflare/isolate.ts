import { Ledger } from '../base/ledger.ts'
import { WORKER_LIMITS } from '../base/limits.ts'
import { createCacheApiViews } from '../cache/cache-api.ts'
import { ExtentCache } from '../cache/extents.ts'
import type { CachedFooter } from '../cache/types.ts'
import { dataCacheSize } from '../client/caches.ts'
import { buildClient } from '../client/client.ts'
import type { Host, HostRequest } from '../client/host.ts'
import { createLocalHost, type Platform } from '../client/local-host.ts'
import type { Client, ClientOptions } from '../client/types.ts'
import type { DatasetInfo, Run, RunHooks, Scatter } from '../engine/types.ts'
import { createDecoder } from '../formats/parquet/decode/decoder.ts'
import type { Locate } from '../sql/catalog.ts'
import { admittedRun } from './admitted-run.ts'
import { createBudget } from './budget.ts'
import { cutInsideRecords } from './cut-chunks.ts'
import * as limits from './limits.ts'
import type { Idle } from './shards/scatter.ts'
import { GrowingShare, measureShare } from './share.ts'

/** What the service adds to a client's options. */
export interface Policy {
  allowUrl?(url: string): boolean
  checkUrl?(url: string): void
  queueTimeout?: number
  /** The Worker's own, for its keys in the Cache API. */
  origin?: string
  /** Bytes that each run claims beside its own, for what its caller holds. */
  reserve?: number
  /** What an address in SQL means. */
  locate?: Locate
  scatter?(idle: Idle, ...offer: Parameters<Scatter>): ReturnType<Scatter>
}

export interface Isolate extends Pick<Platform, 'wasm'> {
  createClient(options: ClientOptions, policy?: Policy): Client
  createHost(options: ClientOptions, policy: Policy): Host
  /** Some run waits for memory that others hold. */
  isContended(): boolean
}

/** A host, and the share that pays for what it holds: that of its latest run. */
interface SharedHost {
  host: Host
  share?: GrowingShare
}

/**
 * The clients of one isolate. They share the decoder, finished footers and the memory budget. Every call gets an
 * engine and I/O of its own, since a request that awaits another's I/O may hang.
 */
export function createIsolate({ wasm, schemes }: Pick<Platform, 'wasm' | 'schemes'>): Isolate {
  const decoder = createDecoder(wasm, { maxHeap: limits.MAX_DECODER_HEAP })
  const footers = createCacheApiViews()
  const ledger = new Ledger(limits.ISOLATE_BUDGET, { cacheBytes: limits.FOOTER_CACHE_SIZE })
  const footerMemory = ledger.addLru<string, CachedFooter>(limits.FOOTER_CACHE_SIZE, 3)
  const budget = createBudget(ledger, limits.MAX_QUEUED)
  let data: ExtentCache | undefined

  function isolateHost(options: ClientOptions, policy: Policy): Host {
    const { memory = limits.RUN_MEMORY } = options
    const { allowUrl, checkUrl, queueTimeout = limits.QUEUE_TIMEOUT, reserve = 0 } = policy
    const fitted: ClientOptions = {
      ...options,
      memory,
      cache: options.cache !== false && { maxSize: limits.FOOTER_CACHE_SIZE, ...options.cache },
    }
    const dataSize = Math.min(dataCacheSize(options, WORKER_LIMITS), limits.MAX_DATA_CACHE_SIZE)
    if (dataSize > 0) data ??= new ExtentCache(dataSize, ledger)
    function createHost(maxRequests?: number): SharedHost {
      // Its own caches, such as whole downloads, get no room beyond its share.
      const own = { cacheBytes: 0, admitState: (bytes: number) => made.share?.admitState(bytes) }
      const storage = {
        footers: footers(limits.countCacheCalls(maxRequests), policy.origin),
        footerMemory,
        memory: data,
      }
      const platform = { limits: WORKER_LIMITS, ledger: own, wasm, schemes, decoder, allowUrl, checkUrl, storage }
      const made: SharedHost = { host: createLocalHost(fitted, platform) }
      return made
    }
    // A dataset keeps its host, and so its decoded pages.
    const hosts = new WeakMap<object, SharedHost>()

    async function* runOnHost(request: HostRequest, hooks: RunHooks, share: GrowingShare): Run<unknown> {
      const shared = hosts.get(request.from) ?? createHost(request.options.maxRequests)
      shared.share = share
      const scatter = policy.scatter?.bind(undefined, (work) => share.idle(work))
      const sql = request.sql && { ...request.sql, locate: policy.locate ?? request.sql.locate }
      const items = shared.host.run(withDefaults({ ...request, sql }), { ...hooks, admit: share.admit, scatter })
      for await (const item of items) {
        if (request.operation === 'open') hosts.set(item.value as DatasetInfo, shared)
        yield item
      }
    }

    function run(request: HostRequest, hooks: RunHooks): Run<unknown> {
      const share = measureShare(request, memory, reserve)
      const items = admittedRun(
        (signal, grant) => runOnHost(request, { ...hooks, signal }, new GrowingShare(share, grant)),
        (holder) => budget.claim({ ...holder, bytes: share.bytes, timeout: queueTimeout }),
        hooks.signal,
      )
      const { output } = request
      return output && !output.atomic ? cutInsideRecords(items as Run<Uint8Array | undefined>, output.format) : items
    }

    return {
      run: run as Host['run'],
      openFile: (source, signal) => createHost().host.openFile(source, signal),
      ready: () => decoder.ready(),
      clearCache() {
        data?.clear()
        footerMemory.clear()
        return footers(0).clear()
      },
      // The client has closed its runs by now, and nothing else is its own.
      close: async () => {},
    }
  }

  return {
    wasm,
    createHost: isolateHost,
    isContended: budget.hasWaiters,
    createClient: (options, policy = {}) => buildClient(options, () => isolateHost(options, policy)),
  }
}

function withDefaults(request: HostRequest): HostRequest {
  if (request.operation === 'open') return request
  const { batchBytes = limits.BATCH_BYTES, maxRequests = limits.MAX_REQUESTS } = request.options
  const { output } = request
  return {
    ...request,
    options: { ...request.options, batchBytes, maxRequests },
    output: output && { ...output, options: { ...output.options, rowGroupBytes: limits.ROW_GROUP_BYTES } },
  }
}
