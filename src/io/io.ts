import { NODE_LIMITS } from '../base/limits.ts'
import { Lru } from '../base/lru.ts'
import { createBlobStore } from '../stores/blob.ts'
import type { ByteStore } from '../stores/store.ts'
import type { Backend } from './dispatcher.ts'
import { HostQueue } from './host-queue.ts'
import { MAX_CONFIRMED_FILES, MAX_HOST_QUEUES } from './limits.ts'
import { Session } from './session.ts'
import { layerOptions } from './settings.ts'
import type { FileRef, Io, IoConfig } from './types.ts'

export function createIo(config: IoConfig): Io {
  const { limits = NODE_LIMITS } = config
  const queues = new Map<string | undefined, HostQueue>()
  const confirmations = new Lru<string, number>(MAX_CONFIRMED_FILES)

  function queueOf(store: ByteStore, url: string): HostQueue {
    const name = store.host(url)
    const known = queues.get(name)
    if (known !== undefined) return known
    if (queues.size >= MAX_HOST_QUEUES) {
      for (const [other, queue] of queues) if (queue.load() === 0) queues.delete(other)
    }
    const queue = new HostQueue(name === undefined ? 'local' : store.usesHttp1?.(url) ? 'http1' : 'remote', limits)
    queues.set(name, queue)
    return queue
  }

  function backendOf({ url, blob }: FileRef, override: ByteStore | undefined): Backend {
    const store = blob === undefined ? (override ?? config.stores(url)) : createBlobStore(blob)
    return { store, queue: queueOf(store, url), options: () => layerOptions(config.options, store.io?.()) }
  }

  return { session: (options) => new Session(options, backendOf, { ...config, limits, confirmations }) }
}
