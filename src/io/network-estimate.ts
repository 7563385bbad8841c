const KIB = 1024
const MIB = 1024 * KIB

const ASSUMED_LATENCY = 40
/** The assumed 40 MB/s counts as a measurement of `bytes`. That weight is halved once `fade` have arrived, and soon gone. */
const ASSUMED = { bandwidth: 40_000, bytes: 2_000_000, fade: 150_000 }
const MEMORY_BYTES = 16 * MIB
/** A longer silence is a stall or a blocked thread, not the link's rate. */
const MAX_PAUSE = 250
/** A reader that keeps up gets no larger chunks than this. */
const MAX_FRESH_CHUNK = 64 * KIB
/** What one more request costs: on a machine that would otherwise wait, and among many in CPU time. */
const REQUEST_MILLISECONDS = { alone: 1, crowded: 4 }
/**
 * The same, spread over the cores; and what is left of that where the link is the bottleneck. A browser does not say
 * which HTTP it speaks, so until a host has served many requests at once, each may also wait for a connection.
 */
const SPREAD_MILLISECONDS = { unknown: { busy: 1.5, hidden: 0.75 }, multiplexed: { busy: 1.2, hidden: 0.15 } }
/** What a browser opens for HTTP/1.1. */
const HTTP1_CONNECTIONS = 6
/** Receiving this many bytes takes as much CPU time as one more request. */
const REQUEST_AS_BYTES = 256 * KIB
/** What it costs in CPU time to decode a byte. */
const BYTE_MILLISECONDS = 25e-6
/** So many requests are sent within the round trip that the first of them takes anyway. */
const UNCROWDED_REQUESTS = 48
/** A run that wants more bytes than this keeps the machine busy with them, however few its requests. */
const BUSY_BYTES = 2 * MIB
/** A request should last this long, so that its own cost is small beside that of its bytes. */
const WORTHWHILE_MILLISECONDS = 80

const clamp = (value: number, least: number, most: number): number => Math.round(Math.min(most, Math.max(least, value)))

/** Estimates one link's latency and bandwidth, and derives the defaults from them. A clock that stands still is safe. */
export class NetworkEstimate {
  readonly #connections: number
  #latency: number | undefined
  #bytes = 0
  #milliseconds = 0
  #bodies = 0
  #lastByteAt = 0
  /** The host has served more requests at once than HTTP/1.1's connections could. */
  multiplexes = false

  constructor(connections: number) {
    this.#connections = connections
  }

  /** `ahead`: the requests that were under way when this one left. */
  responded(milliseconds: number, ahead: number): void {
    if (milliseconds <= 0) return
    const latency = this.#latency ?? milliseconds
    // Those connections would have taken so many round trips for the requests ahead. Some of those may have ended unseen.
    const rounds = Math.floor(ahead / HTTP1_CONNECTIONS)
    if (this.#latency && rounds >= 3 && milliseconds < (rounds * latency) / 2) this.multiplexes = true
    // Queueing only ever adds time, so only a request on an idle link may raise the estimate.
    if (milliseconds <= latency) this.#latency = milliseconds
    else if (ahead === 0) this.#latency = latency + (Math.min(milliseconds, 2 * latency) - latency) / 8
  }

  /** Only the time during which some body is arriving counts, so latency does not pass for low bandwidth. */
  bodyStarted(now: number): void {
    if (this.#bodies++ === 0) this.#lastByteAt = now
  }

  bodyEnded(): void {
    this.#bodies--
  }

  /** `first`: the body's first chunk, which may have been there since its headers were. */
  received(bytes: number, now: number, first = false): void {
    // Bytes that piled up while this machine was busy show that the link is fast enough, and no more.
    const piledUp = first || bytes > MAX_FRESH_CHUNK
    const longest = piledUp ? bytes / this.bandwidth() : MAX_PAUSE
    this.#bytes += bytes
    this.#milliseconds += Math.min(longest, now - this.#lastByteAt)
    this.#lastByteAt = now
    if (this.#bytes < MEMORY_BYTES) return
    this.#bytes /= 2
    this.#milliseconds = Math.max(1, this.#milliseconds / 2)
  }

  /** A body that another thread received and timed. */
  wholeBody(bytes: number, milliseconds: number): void {
    this.#bytes += bytes
    this.#milliseconds += milliseconds
  }

  roundTripBytes(): number {
    return clamp(this.#pipe(), 16 * KIB, 16 * MIB)
  }

  /** The gap that takes as long to download as one more request costs, with this many to send for a run of `bytes`. */
  mergeGap(requests: number, bytes = 0): number {
    const bandwidth = this.bandwidth()
    const uncrowded = requests <= Math.min(this.#connections, UNCROWDED_REQUESTS)
    if (uncrowded && bytes <= BUSY_BYTES) return clamp(bandwidth * REQUEST_MILLISECONDS.alone, KIB, 32 * KIB)
    const forCpu = clamp(bandwidth * REQUEST_MILLISECONDS.crowded, KIB, 256 * KIB)
    return uncrowded ? forCpu : clamp(forCpu + this.roundTripBytes() / this.#connections, KIB, MIB)
  }

  /** Whether one more gap pays, because these requests would wait for the processor or for connections, not for the link. */
  paysGap(gap: number, requests: number, wanted: number, bridged: number): boolean {
    const { busy, hidden } = SPREAD_MILLISECONDS[this.multiplexes ? 'multiplexed' : 'unknown']
    // A crowd of short requests is never timed, so it would not correct what is left of the assumed rate.
    const timed = this.multiplexes && this.#milliseconds > 0 ? this.#bytes / this.#milliseconds : Infinity
    const bandwidth = Math.min(this.bandwidth(), timed)
    if (gap < bandwidth * hidden) return true
    const link = (wanted + bridged) / bandwidth
    const processor = requests * busy + wanted * BYTE_MILLISECONDS
    const connections = (requests * (this.#latency ?? ASSUMED_LATENCY)) / this.#connections
    // The link and the processor never overlap fully, so a gap that takes longer than its request would is a loss.
    const most = Math.min(REQUEST_AS_BYTES, this.multiplexes ? bandwidth * busy : Infinity)
    return connections > link || (processor > link && gap < most)
  }

  isMeasured(): boolean {
    return this.#bytes > 4 * ASSUMED.fade
  }

  /** The most that is worth fetching of a file's end on the chance that the footer needs it, once that is known. */
  tailBytes(): number | undefined {
    return this.#bytes === 0 ? undefined : Math.round(this.roundTripBytes() / 4)
  }

  requestBytes(): number {
    return clamp(Math.max(this.#pipe(), this.bandwidth() * WORTHWHILE_MILLISECONDS), 512 * KIB, 8 * MIB)
  }

  /** Bytes to have on order: enough that the link never idles, few enough that the first of them come early. */
  window(): number {
    return clamp(3 * Math.max(this.#pipe(), this.requestBytes()), MIB, 64 * MIB)
  }

  #pipe(): number {
    return this.bandwidth() * (this.#latency ?? ASSUMED_LATENCY)
  }

  /** Bytes a millisecond. */
  bandwidth(): number {
    const assumed = ASSUMED.bytes / (1 + (this.#bytes / ASSUMED.fade) ** 2)
    return (this.#bytes + assumed) / Math.max(1, this.#milliseconds + assumed / ASSUMED.bandwidth)
  }
}
