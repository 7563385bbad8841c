import { toArrowSchema } from '../arrow/to-arrow.ts'
import { invalidQuery } from '../base/errors.ts'
import { checkOptionNames, refuseOptions } from '../base/known-options.ts'
import { quiet } from '../base/quiet.ts'
import type { ReadOptions } from '../engine/query.ts'
import type { DatasetInfo, Run, RunHooks } from '../engine/types.ts'
import { ActiveRun, type RunOptions } from './active-run.ts'
import type { Host, HostRequest, HostResults, Operation } from './host.ts'
import { Lifetime, Task } from './lifetime.ts'
import { CLIENT_OPTIONS, OPEN_HOOKS, takeAggregateOptions, takeOpenOptions, takeScanOptions } from './option-names.ts'
import { plain } from './plain.ts'
import { LazyScan, type ScanTarget } from './scan.ts'
import { sourceEntries, sourceEntry, type UrlOfPath } from './source.ts'
import type { SqlCall } from './sql.ts'
import type {
  Client,
  ClientOptions,
  Connection,
  ConnectOptions,
  Dataset,
  DatasetOptions,
  Source,
  SqlOptions,
} from './types.ts'

/** `startHost` is called at the client's first use, and again after a failure. */
export function buildClient(
  options: ClientOptions,
  startHost: () => Host | Promise<Host>,
  urlOfPath?: UrlOfPath,
): Client {
  checkOptionNames('createClient', options, CLIENT_OPTIONS)
  checkCount('workers', options.workers)
  const { maxAge, maxSize, data } = options.cache || {}
  checkCount('cache.maxAge', maxAge)
  checkCount('cache.maxSize', maxSize)
  checkCount('cache.data.maxSize', data ? data.maxSize : undefined)
  const lifetime = new Lifetime()
  const datasets = new WeakMap<object, DatasetInfo>()
  let lastConnection = 0
  let started: Promise<Host> | undefined

  function host(): Promise<Host> {
    started ??= Promise.resolve(startHost()).catch((error: unknown) => {
      started = undefined
      throw error
    })
    return started
  }

  function start<Name extends Operation>(
    request: () => HostRequest<Name> | Promise<HostRequest<Name>>,
    runOptions: RunOptions = {},
  ): ActiveRun<HostResults[Name]> {
    async function* items(hooks: RunHooks): Run<HostResults[Name]> {
      const checked = await request()
      yield* (await host()).run(checked, hooks)
    }
    return new ActiveRun(items, lifetime, runOptions)
  }

  /** `from` may throw. `opened` are the read options of a dataset. */
  function queries(from: () => ScanTarget['from'], opened?: ReadOptions): Pick<Dataset, 'scan' | 'aggregate'> {
    function lazyScan(target: () => ScanTarget, { signal, onProgress, onRequest, cursor }: RunOptions): LazyScan {
      const [fixed, hooks] = [asOfNow(target), { signal, onProgress, onRequest, cursor }]
      return new LazyScan((operation, form) => start(() => ({ ...fixed(), ...form, operation }), hooks), cursor)
    }
    return {
      scan: (given: RunOptions = {}) =>
        lazyScan(() => ({ from: from(), options: copied(takeScanOptions(given, opened)) }), given),
      aggregate: (given: RunOptions = {}) =>
        lazyScan(() => ({ from: from(), ...copied(takeAggregateOptions(given, opened)) }), given),
    }
  }

  /** Takes the options as they are now, and loads SQL's code when the request is first needed. */
  function prepareSql(call: SqlCall, given: SqlOptions = {}, after?: () => unknown): () => Promise<ScanTarget> {
    const fixed = asOfNow(() => ({ ...given, params: plain(given.params, '`params`') }))
    return async () => {
      const [{ makeSqlRequest }] = await Promise.all([import('./sql.ts'), after?.()])
      return makeSqlRequest(call, fixed(), { urlOfPath, datasets })
    }
  }

  function sql(text: string, given?: SqlOptions, connection?: number, after?: () => unknown): LazyScan {
    const target = prepareSql({ action: 'query', text, connection }, given, after)
    return new LazyScan(
      (operation, form) => start(async () => ({ ...(await target()), ...form, operation }), given),
      undefined,
    )
  }

  function connect(given?: ConnectOptions): Connection {
    const connection = ++lastConnection
    function act(action: SqlCall['action'], options?: SqlOptions, after?: Promise<void>, text?: string): Promise<void> {
      const target = prepareSql({ action, text, connection }, options, () => after)
      return start(async () => ({ ...(await target()), operation: 'count' }), options)
        .next()
        .then(() => {})
    }
    const opened = quiet(act('connect', given))
    // Each call waits for the `exec`s before it, whether or not those succeed.
    let latest = opened
    return {
      sql: (text, options) => sql(text, options, connection, () => latest),
      exec(text, options) {
        const before = latest
        const done = act('exec', options, before, text)
        latest = quiet(done.catch(() => before))
        return done
      },
      // A closed client has dropped its connections.
      close: () =>
        act(
          'close',
          undefined,
          latest.catch(() => {}),
        ).catch(() => {}),
    }
  }

  function datasetOf(from: DatasetInfo, opened: ReadOptions): Dataset {
    return {
      schema: toArrowSchema(from.schema),
      numRows: from.numRows,
      files: from.files,
      table: from.table,
      async metadata(file, hooks) {
        checkOptionNames('metadata', hooks, OPEN_HOOKS)
        return start(
          () => ({ operation: 'metadata', from, options: {}, file: plain(file, 'the file number') }),
          hooks,
        ).only()
      },
      async history(hooks) {
        checkOptionNames('history', hooks, OPEN_HOOKS)
        return start(() => ({ operation: 'history', from, options: {} }), hooks).only()
      },
      ...queries(() => from, opened),
    }
  }

  const over = (source: Source): ReturnType<typeof queries> => queries(() => sourceEntries(source, urlOfPath))

  return {
    scan: (source: Source, given?: object) => over(source).scan(given),
    aggregate: (source, given) => over(source).aggregate(given),
    sql: (text, given) => sql(text, given),
    connect,
    async open<Row>(source: Source, given: DatasetOptions = {}) {
      const request = {
        operation: 'open',
        from: sourceEntries(source, urlOfPath),
        options: copied(takeOpenOptions(given)),
      } as const
      const info = await start(() => request, { signal: given.signal, onRequest: given.onRequest }).only()
      const dataset = datasetOf(info, request.options)
      datasets.set(dataset, info)
      return dataset as Dataset<Row>
    },
    async openFile(source, given?: unknown) {
      refuseOptions('openFile', given)
      const task = new Task(lifetime, undefined)
      try {
        const file = await task.step(async () => (await host()).openFile(sourceEntry(source, urlOfPath), task.signal))
        const close = file.close.bind(file)
        const reason = 'The file has been closed. Open it again to read more.'
        file.close = () => close().finally(() => task.stop(invalidQuery(reason)))
        return file
      } catch (error) {
        task.stop(error)
        throw error
      }
    },
    ready: () => lifetime.run(async () => (await host()).ready()),
    async clearCache(given?: unknown) {
      refuseOptions('clearCache', given)
      return lifetime.run(async () => (await host()).clearCache())
    },
    async close() {
      lifetime.close()
      const running = await started?.catch(() => undefined)
      await running?.close()
    },
  }
}

/** The top-level functions of an entry. Their client is made at the first call. */
export function defaultClient(
  createClient: () => Client,
): Pick<Client, 'scan' | 'aggregate' | 'sql' | 'open' | 'openFile'> {
  let made: Client | undefined
  function client(): Client {
    made ??= createClient()
    return made
  }
  return {
    scan: (source: Source, options?: object) => client().scan(source, options),
    aggregate: (source, options) => client().aggregate(source, options),
    sql: (text, options) => client().sql(text, options),
    open: (source, options) => client().open(source, options),
    openFile: (...args) => client().openFile(...args),
  }
}

/** A scan runs later, when the caller may have reused its arguments. Their faults still surface only then. */
function asOfNow<T>(copy: () => T): () => T {
  try {
    const value = copy()
    return () => value
  } catch (error) {
    return () => {
      throw error
    }
  }
}

function copied<T>(options: T): T {
  return plain(options, 'the options')
}

function checkCount(name: string, value: number | undefined): void {
  if (value === undefined || (typeof value === 'number' && value >= 0)) return
  throw invalidQuery(`\`${name}\` must be a number, 0 or more.`)
}
