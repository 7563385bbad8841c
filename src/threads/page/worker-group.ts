import BUILD_ID from 'virtual:build-id'
import { expose, transfer, wrap } from 'comlink'
import { ParquetFetchError } from '../../base/errors.ts'
import { type LoadWasm, loadOnce } from '../../client/wasm.ts'
import { outcomeOf, unwrap } from '../outcome.ts'
import type { PageApi, PageStoresApi, Report, ScanApi, WireOptions, WorkerApi } from '../protocol.ts'

export interface WorkerGroupConfig {
  options: WireOptions
  stores: PageStoresApi
  /** Downloads the worker's script, where that is needed. */
  loadWorker(): Promise<() => Worker>
  /** `compile` unpacks the bundled decoder in a worker. */
  wasm(compile: (packed: string) => Promise<WebAssembly.Module>): Promise<WebAssembly.Module>
  part(name: string): Promise<string[]>
  /** Downloads the parts that a filter or SQL needs while the worker starts, which would ask for them a round trip later. */
  prefetch(use: 'filters' | 'sql'): void
}

/** Milliseconds for a worker to load and answer. */
const START_TIMEOUT = 30_000
/** Half a minute of silence is far longer than any page takes to decode. */
const PULSE_INTERVAL = 5000
const MAX_UNANSWERED = 6
const START_REMEDY =
  "Under a Content-Security-Policy, allow `worker-src blob:`, or serve this version's parquet-fetch/worker and start " +
  'it in `createWorker`. `workers: 0` needs no worker.'

/** A client's scan worker and decode workers. They fail as one: after that, the client starts another group. */
export class WorkerGroup {
  /** Who hears the reports of each run. */
  readonly listeners = new Map<number, (report: Report) => void>()
  failure: ParquetFetchError | undefined
  readonly #config: WorkerGroupConfig
  readonly #createWorker: () => Worker
  readonly #takeEarly: PageApi['takeEarly']
  readonly #stopped = new AbortController()
  readonly #waiting = new Set<(error: unknown) => void>()
  readonly #scanner: WorkerApi
  readonly #decoders: WorkerApi[] = []
  readonly #wasm: LoadWasm
  /** Settles when every worker so far has answered the handshake. One of another build has stopped the group by then. */
  #greeted: Promise<unknown> = Promise.resolve()

  constructor(config: WorkerGroupConfig, createWorker: () => Worker, takeEarly: PageApi['takeEarly']) {
    this.#config = config
    this.#createWorker = createWorker
    this.#takeEarly = takeEarly
    this.#scanner = this.#spawn()
    this.#scanner.serveScans(config.options)
    this.#wasm = loadOnce(() =>
      config.wasm((packed) =>
        this.#whileAlive(() => (this.#decoders[0] ?? this.#scanner).compile(packed)).then(unwrap),
      ),
    )
  }

  call<T>(message: (scans: ScanApi) => Promise<T>): Promise<T> {
    return this.#whileAlive(() => message(this.#scanner.scans))
  }

  stop(failure: ParquetFetchError): void {
    this.failure ??= failure
    this.#stopped.abort()
    this.listeners.clear()
    for (const reject of this.#waiting) reject(this.failure)
    this.#waiting.clear()
  }

  /** Comlink would wait forever for a worker that is gone. */
  #whileAlive<T>(message: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure
      // The message goes out at once, but no answer is believed before the handshake.
      message()
        .finally(() => this.#greeted)
        .then(resolve, reject)
        .then(() => this.#waiting.delete(reject))
      this.#waiting.add(reject)
    })
  }

  async #startDecoders(): Promise<MessagePort[]> {
    while (!this.failure && this.#decoders.length < this.#config.options.workers) this.#decoders.push(this.#spawn())
    const linked = this.#decoders.map(async (decoder) => {
      const { port1, port2 } = new MessageChannel()
      await this.#whileAlive(async () => decoder.serveDecoding(transfer(port1, [port1])))
      return port2
    })
    return Promise.all(linked)
  }

  #pageApi(): PageApi {
    return {
      ...this.#config.stores,
      report: (run, report) => this.listeners.get(run)?.(report),
      takeEarly: this.#takeEarly,
      startDecoders: async () => {
        const outcome = await outcomeOf(() => this.#startDecoders())
        return transfer(outcome, 'value' in outcome ? outcome.value : [])
      },
      wasm: () => outcomeOf(this.#wasm),
      part: (name) => outcomeOf(() => this.#config.part(name)),
    }
  }

  #spawn(): WorkerApi {
    let worker: Worker
    let remote: WorkerApi
    try {
      worker = this.#createWorker()
      remote = wrap<object>(worker) as unknown as WorkerApi
    } catch (cause) {
      throw notStarted(String(cause), cause)
    }
    expose(this.#pageApi(), worker)
    const { signal } = this.#stopped
    const timer = setTimeout(() => this.stop(notStarted('it does not answer')), START_TIMEOUT)
    let started = false
    signal.addEventListener('abort', () => {
      clearTimeout(timer)
      worker.terminate()
    })
    worker.addEventListener('error', (event) => {
      event.preventDefault()
      this.stop(started ? died(event.message) : notStarted(event.message ?? 'its script was refused or not found'))
    })
    worker.addEventListener('messageerror', () => this.stop(died('a message from it could not be read')))
    const greeted = remote.hello().then(({ protocol, lock }) => {
      started = true
      clearTimeout(timer)
      if (protocol !== BUILD_ID) this.stop(notStarted('its script is of another version'))
      else this.#watch(remote, lock)
    })
    this.#greeted = Promise.all([this.#greeted, greeted])
    return remote
  }

  /** A worker that is killed sends no event. But its lock comes free, and one without a lock stops answering. */
  #watch(remote: WorkerApi, lock: string | undefined): void {
    const { signal } = this.#stopped
    if (signal.aborted) return
    if (lock) {
      navigator.locks.request(lock, { signal }, () => this.stop(died('it was terminated'))).catch(() => {})
      return
    }
    let unanswered = 0
    const pulse = setInterval(async () => {
      if (++unanswered > MAX_UNANSWERED) return this.stop(died('it no longer answers'))
      await remote.hello()
      unanswered = 0
    }, PULSE_INTERVAL)
    signal.addEventListener('abort', () => clearInterval(pulse))
  }
}

function notStarted(why: string, cause?: unknown): ParquetFetchError {
  return new ParquetFetchError('UNSUPPORTED', `A Web Worker did not start: ${why}. ${START_REMEDY}`, { cause })
}

function died(why: string): ParquetFetchError {
  const remedy = 'Run the scan again, which starts new workers. If the device ran out of memory, lower `memory`.'
  return new ParquetFetchError('INTERNAL', `A Web Worker stopped: ${why}. ${remedy}`)
}
