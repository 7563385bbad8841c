import { invalidQuery, ParquetFetchError } from '../../base/errors.ts'
import { quiet } from '../../base/quiet.ts'
import type { Host, HostRequest } from '../../client/host.ts'
import { plain } from '../../client/plain.ts'
import type { DatasetInfo, Run, RunHooks, RunItem } from '../../engine/types.ts'
import { unwrap } from '../outcome.ts'
import type { WireRequest } from '../protocol.ts'
import { EarlyOpen, plainFileOf } from './early-open.ts'
import { remoteRun } from './remote-run.ts'
import { WorkerGroup, type WorkerGroupConfig } from './worker-group.ts'

/** Milliseconds that `close` gives the scan worker to store its last footers. */
const CLOSE_TIMEOUT = 1000

/** The scan worker knows a dataset by the id of the run that opened it. */
interface RemoteDataset {
  group: WorkerGroup
  id: number
  request: HostRequest
}

/** Scans in Web Workers. */
export function createRemoteHost(config: WorkerGroupConfig): Omit<Host, 'openFile'> {
  let current: WorkerGroup | undefined
  let closed: ParquetFetchError | undefined
  let early: EarlyOpen | undefined
  let lastId = 0
  const datasets = new WeakMap<DatasetInfo, RemoteDataset>()
  // A Dataset has no `close`, so the worker's copy goes when the page's does.
  const dropped = new FinalizationRegistry(release)

  async function liveGroup(): Promise<WorkerGroup> {
    const createWorker = await config.loadWorker()
    if (closed) throw closed
    if (!current || current.failure) {
      current = new WorkerGroup(config, createWorker, async (method, range) => early?.take(method, range))
    }
    return current
  }

  async function* open(
    request: HostRequest,
    hooks: RunHooks,
    known?: DatasetInfo,
    earlyUrl?: string,
  ): Run<DatasetInfo> {
    const dataset = { group: await liveGroup(), id: ++lastId, request }
    let isKept = false
    try {
      for await (const item of remoteRun(dataset.group, dataset.id, request as WireRequest, hooks, earlyUrl)) {
        const opened = item as RunItem<DatasetInfo>
        if (known && versionsOf(known) !== versionsOf(opened.value)) {
          throw new ParquetFetchError('FILE_CHANGED', 'The files changed since the dataset was opened. Open it again.')
        }
        datasets.set(known ?? opened.value, dataset)
        dropped.register(known ?? opened.value, dataset)
        isKept = true
        yield opened
      }
    } finally {
      if (!isKept) release(dataset)
    }
  }

  /** Opens the dataset again if the workers that held it have died. */
  async function liveDataset(info: DatasetInfo, signal: AbortSignal): Promise<RemoteDataset> {
    const { group, request } = datasets.get(info) as RemoteDataset
    if (group.failure) {
      const options = info.table
        ? { ...request.options, version: info.table.version, asOf: undefined }
        : request.options
      for await (const _ of open({ ...request, options }, { signal, onUpdate() {} }, info));
    }
    return datasets.get(info) as RemoteDataset
  }

  async function* run(given: HostRequest, hooks: RunHooks): Run<unknown> {
    const request = { ...given, output: plain(given.output, 'the options') }
    const { operation, sql } = request
    const url = current || early ? undefined : plainFileOf(request, config.options)
    const opening = url === undefined ? undefined : new EarlyOpen(url, request, config.options, hooks.signal)
    early ??= opening
    if (!current && request.options.where !== undefined) config.prefetch('filters')
    if (!current && sql) config.prefetch('sql')
    try {
      if (operation === 'open') return yield* open(request, hooks, undefined, url)
      const toWire = async <T extends Pick<HostRequest, 'from'>>(part: T) => ({
        ...part,
        from: Array.isArray(part.from) ? part.from : (await liveDataset(part.from, hooks.signal)).id,
      })
      const tables = sql?.tables && (await Promise.all(sql.tables.map(toWire)))
      const wire = { ...(await toWire(request)), sql: sql && { ...sql, tables } }
      yield* remoteRun(await liveGroup(), ++lastId, wire, hooks, url)
    } finally {
      opening?.close()
    }
  }

  return {
    run: run as Host['run'],
    ready: async () => unwrap(await (await liveGroup()).call((scans) => scans.ready())),
    clearCache: async () => unwrap(await (await liveGroup()).call((scans) => scans.clearCache())),
    async close() {
      const reason = invalidQuery('The client is closed.')
      closed = reason
      const timer = setTimeout(() => current?.stop(reason), CLOSE_TIMEOUT)
      await current?.call((scans) => scans.close()).catch(() => {})
      clearTimeout(timer)
      current?.stop(reason)
    },
  }
}

function release({ group, id }: RemoteDataset): void {
  quiet(group.call((scans) => scans.closeDataset(id)))
}

/** A table's columns can change while its files do not. */
function versionsOf({ schema, files }: DatasetInfo): string {
  return JSON.stringify([schema.fields, files.map(({ url, size, version }) => [url, size, version])])
}
