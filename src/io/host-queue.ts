import type { Limits } from '../base/limits.ts'
import { firstWhere } from '../base/search.ts'
import type { Cancellation } from './cancellation.ts'
import { NetworkEstimate } from './network-estimate.ts'

/** Node opens a connection for each request. A browser has HTTP/2's streams, which it fills faster than we could. */
const CONCURRENCY = { sockets: 64, streams: 128 }
const LOCAL_CONCURRENCY = 16
/** A run may put this many bytes on order before its first data arrives. */
const FIRST_WINDOW = 2 * 1024 * 1024
/** On order beyond what the link holds, since short requests also wait for the processor. */
const WINDOW_SLACK = 256 * 1024
/** A run may always have this many requests out, so one stalled request, its own or another run's, does not stop it. */
const LEAST_REQUESTS = 2
const STALL_MILLISECONDS = 500

export interface SlotRequest {
  /** The run that asks, or the line of a connection's statements, which counts as one run. */
  owner: object
  /** Tells the statements of a line apart. */
  statement?: object
  cancellation: Cancellation
  /** Lower goes first. A retry keeps its place. */
  order: number
  /** Bulk data waits for room in the window of bytes, and for every other kind of request. */
  bulk: boolean
  bytes: number
  concurrency: number | undefined
}

export interface Slot {
  /** The requests that were under way when this one got its slot. */
  readonly ahead: number
  received(bytes: number): void
  release(outcome: 'done' | 'refused' | 'other'): void
}

interface Waiter extends SlotRequest {
  start(): void
}

/** One run's requests to the host. */
interface RunQueue {
  urgent: Waiter[]
  bulk: Waiter[]
  active: number
  onOrder: number
  received: number
  /** The statement of the latest request for bulk data. */
  latest?: object
  timer?: ReturnType<typeof setTimeout>
}

/** The queue in front of one host, shared by all runs of a client. */
export class HostQueue {
  readonly network: NetworkEstimate
  readonly local: boolean
  readonly limits: Limits
  /** Grows whenever the host sends anything. */
  activity = 0
  readonly #defaultConcurrency: number
  readonly #runs = new WeakMap<object, RunQueue>()
  readonly #waiting = new Set<RunQueue>()
  #active = 0
  #onOrder = 0
  /** Requests at once: halved when the host refuses, and regained slowly. */
  #limit = Number.POSITIVE_INFINITY
  #slowdowns = 0

  constructor(kind: 'local' | 'http1' | 'remote', limits: Limits) {
    const { connections } = limits
    this.limits = limits
    this.local = kind === 'local'
    const count = connections?.of === 'all' || connections?.of === kind ? connections.count : Infinity
    this.network = new NetworkEstimate(count)
    // A short queue in the browser keeps its connections busy; a long one would take the order out of our hands.
    const remote =
      connections?.of === 'http1' ? Math.min(CONCURRENCY.streams, 2 * count) : Math.min(CONCURRENCY.sockets, count)
    this.#defaultConcurrency = this.local ? LOCAL_CONCURRENCY : remote
  }

  /** Whether the runtime may keep this request waiting for a connection. A browser does not say which HTTP it speaks. */
  mayHoldBack({ ahead }: Slot): boolean {
    return ahead >= (this.limits.connections?.count ?? Infinity)
  }

  /** Requests under way or waiting. */
  load(): number {
    let load = this.#active
    for (const run of this.#waiting) load += run.urgent.length + run.bulk.length
    return load
  }

  acquire(request: SlotRequest): Promise<Slot> {
    return new Promise((resolve, reject) => {
      request.cancellation.signal.throwIfAborted()
      const run = this.#runs.get(request.owner) ?? { urgent: [], bulk: [], active: 0, onOrder: 0, received: 0 }
      this.#runs.set(request.owner, run)
      const waiters = request.bulk ? run.bulk : run.urgent
      const withdraw = request.cancellation.add((reason) => {
        this.#remove(run, waiter)
        reject(reason)
      })
      const start = (): void => {
        withdraw()
        resolve(this.#occupy(request, run))
      }
      const waiter = { ...request, start }
      waiters.splice(
        firstWhere(waiters.length, (at) => waiters[at].order > request.order),
        0,
        waiter,
      )
      this.#waiting.add(run)
      this.#advance()
    })
  }

  #advance(): void {
    for (let run = this.#next(); run !== undefined; run = this.#next()) {
      const waiter = run.urgent[0] ?? run.bulk[0]
      this.#remove(run, waiter)
      waiter.start()
    }
  }

  #remove(run: RunQueue, waiter: Waiter): void {
    const waiters = waiter.bulk ? run.bulk : run.urgent
    waiters.splice(waiters.indexOf(waiter), 1)
    if (run.urgent.length + run.bulk.length === 0) this.#waiting.delete(run)
  }

  /** Of the runs that may send, one with an urgent request, and then the one with the fewest under way. */
  #next(): RunQueue | undefined {
    let best: RunQueue | undefined
    const rank = (run: RunQueue): number => run.active + (run.urgent.length > 0 ? 0 : this.#active + 1)
    for (const run of this.#waiting) {
      if (this.#admits(run) && (best === undefined || rank(run) < rank(best))) best = run
    }
    return best
  }

  #admits(run: RunQueue): boolean {
    const waiter = run.urgent[0] ?? run.bulk[0]
    if (waiter === undefined || this.#active >= (waiter.concurrency ?? this.#defaultConcurrency)) return false
    if (this.#active >= this.#limit && run.active > 0) return false
    if (!waiter.bulk || this.local || run.active === 0) return true
    const justBusy = 1.5 * this.network.roundTripBytes() + WINDOW_SLACK
    // Requests share the link, so the next statement in a line would hold up the last bytes of the one before it.
    if (run.latest && run.latest !== waiter.statement) {
      if (run.onOrder >= justBusy) this.#watch(run)
      return run.onOrder < justBusy
    }
    if (run.active < LEAST_REQUESTS) return true
    // After its first burst a run keeps the link just busy, so that those bytes, which hold its first rows, come early.
    const own = run.received === 0 ? FIRST_WINDOW : Math.max(justBusy, run.received / 2)
    return this.#onOrder < this.network.window() && run.onOrder < own
  }

  /** Lets the next statement go if nothing arrives for the one before it. */
  #watch(run: RunQueue): void {
    const { received } = run
    run.timer ??= setTimeout(() => {
      run.timer = undefined
      if (run.received === received) run.latest = undefined
      this.#advance()
    }, STALL_MILLISECONDS)
  }

  #occupy(request: SlotRequest, run: RunQueue): Slot {
    const ahead = this.#active++
    const slowdowns = this.#slowdowns
    let onOrder = 0
    const order = (bytes: number): void => {
      onOrder += bytes
      run.onOrder += bytes
      this.#onOrder += bytes
    }
    run.active++
    if (request.bulk) run.latest = request.statement
    order(request.bytes)
    return {
      ahead,
      received: (bytes) => {
        this.activity++
        if (request.bulk) run.received += bytes
        order(-Math.min(bytes, onOrder))
        this.#advance()
      },
      release: (outcome) => {
        if (outcome === 'done') this.#limit += 1 / 4
        // Requests that left together fail together, and are one signal.
        if (outcome === 'refused' && slowdowns === this.#slowdowns) {
          this.#slowdowns++
          // The refusal of a lone request says little about how many the host will take.
          const crowd = this.#active > LEAST_REQUESTS ? this.#active : CONCURRENCY.sockets / 2
          this.#limit = Math.max(1, Math.min(this.#limit, crowd) / 2)
        }
        order(-onOrder)
        run.active--
        this.#active--
        this.#advance()
      },
    }
  }
}
