import type { ByteRange, RequestPurpose } from '../base/options.ts'
import { collect } from '../stores/http/body.ts'
import { type Attempt, type Meter, type RangeResponse, TransientError } from '../stores/store.ts'
import { Cancellation } from './cancellation.ts'
import type { Backend, Dispatcher } from './dispatcher.ts'
import { findGaps, type Merged, wantedParts } from './merge.ts'
import type { PendingRead } from './pending-read.ts'
import type { RequestSpec } from './request-attempt.ts'
import type { VersionGuard } from './version.ts'

const NOTHING = new Uint8Array(0)
/** A request that waited is planned again if the link's bandwidth has fallen to this share of what it was taken to be. */
const MUCH_SLOWER = 0.75

/** Merges the wanted parts of a request anew. */
type Replan = (parts: ByteRange[]) => ByteRange[]

/** What a transfer needs of its file. */
export interface TransferSource {
  readonly url: string
  readonly backend: Backend
  readonly guard: VersionGuard
  /** Set once the host turns out to serve no ranges. It resolves to undefined, and is unset, if that download fails. */
  whole: Promise<Uint8Array | undefined> | undefined
  downloaded(bytes: Uint8Array): void
  /** Reads by which a cache takes a bridged gap. */
  expect(gap: ByteRange): PendingRead[]
  /** Whether most of a range is in a cache, or on its way there. */
  holdsMost(range: ByteRange): boolean
}

/** One merged request, through all its tries. A broken body is resumed from the first byte that did not arrive. */
export class Transfer {
  readonly #source: TransferSource
  readonly #members: PendingRead[]
  readonly #end: number
  readonly #purpose: RequestPurpose
  #position: number
  /** Members before this one need nothing more. */
  #first = 0
  /** What was known of the link when this request was planned; undefined once the request has to stay as it is. */
  #planned: { bandwidth: number; multiplexes: boolean } | undefined
  readonly #replan: Replan | undefined
  /** The bridged gaps that have not arrived yet, last first, if a cache wants them. */
  #gaps: PendingRead[] | undefined

  constructor(source: TransferSource, { offset, length, members }: Merged<PendingRead>, replan?: Replan) {
    const { network } = source.backend.queue
    this.#planned = { bandwidth: network.bandwidth(), multiplexes: network.multiplexes }
    this.#replan = replan
    this.#source = source
    this.#members = members
    this.#position = offset
    this.#end = offset + length
    this.#purpose = (members.find(({ purpose }) => purpose === 'data') ?? members[0])?.purpose ?? 'data'
  }

  /** Never rejects: a failure goes to the reads. */
  async run(dispatcher: Dispatcher, order = dispatcher.nextOrder()): Promise<void> {
    const source = this.#source
    const cancellation = this.#whenUnwanted()
    this.#gaps ??= findGaps(this.#describe().wanted ?? [])
      .flatMap((gap) => source.expect(gap))
      .reverse()
    try {
      while (this.#position < this.#end) {
        if (source.whole !== undefined) {
          const bytes = await source.whole
          if (bytes !== undefined) this.#deliver(bytes.subarray(this.#position, this.#end))
          continue
        }
        const last = await dispatcher.run({
          backend: source.backend,
          cancellation,
          order,
          describe: () => this.#describe(),
          shortcut: () => {
            source.guard.throwIfChanged()
            return source.whole !== undefined || this.#divide(dispatcher, order) ? NOTHING : undefined
          },
          attempt: (attempt) => this.#attempt(attempt),
        })
        // Only now, so that whoever waits on the last read finds the request in the metrics as ended.
        this.#deliver(last)
      }
    } catch (error) {
      for (const member of this.#members.slice(this.#first)) member.fail(error)
    }
    for (const gap of this.#gaps) gap.fail(undefined)
  }

  /** If bytes have proved dearer while this request waited, or requests cheaper, hands its reads to several without gaps. */
  #divide(dispatcher: Dispatcher, order: number): boolean {
    const [{ network }, planned] = [this.#source.backend.queue, this.#planned]
    const isStale =
      planned && (network.bandwidth() < MUCH_SLOWER * planned.bandwidth || network.multiplexes !== planned.multiplexes)
    this.#planned = undefined
    const { wanted = [] } = isStale ? this.#describe() : {}
    const parts = (wanted.length > 1 && this.#replan?.(wanted)) || []
    if (parts.length < 2) return false
    for (const { offset, length } of parts) {
      const overlaps = (read: ByteRange): boolean => read.offset < offset + length && read.offset + read.length > offset
      const part = new Transfer(this.#source, { offset, length, members: this.#members.filter(overlaps) }, this.#replan)
      part.#gaps = this.#gaps?.filter(overlaps)
      this.#gaps = this.#gaps?.filter((gap) => !overlaps(gap))
      part.run(dispatcher, order)
    }
    this.#position = this.#end
    return true
  }

  /** It ends with its reads and not with its run, since another run may be waiting for one of them. */
  #whenUnwanted(): Cancellation {
    const controller = new AbortController()
    let open = this.#members.length
    let failure: unknown
    const settled = (): void => {
      if (--open === 0 && this.#position < this.#end) controller.abort(failure)
    }
    for (const member of this.#members) {
      member.result.then(settled, (error) => {
        failure = error
        settled()
      })
    }
    return new Cancellation(controller.signal)
  }

  #describe(): RequestSpec {
    const range = { offset: this.#position, length: this.#end - this.#position }
    const wanted = wantedParts({ ...range, members: this.#members })
    return { url: this.#source.url, purpose: this.#purpose, range, wanted }
  }

  /** Delivers all but the chunk that completes the range, and returns that. */
  async #attempt(attempt: Attempt & { meter: Meter }): Promise<Uint8Array> {
    const { meter } = attempt
    const { url, backend, guard } = this.#source
    const range = { offset: this.#position, length: this.#end - this.#position }
    const response = await backend.store.read(url, range, { ...attempt, fileSize: guard.size })
    try {
      meter.responded()
      guard.observe(response.identity)
    } catch (error) {
      response.discard?.()
      throw error
    }
    if (response.whole) return this.#download(response, meter).then(() => NOTHING)
    const last = await this.#receive(response, meter)
    if (last !== undefined || this.#position > range.offset) return last ?? NOTHING
    if (backend.queue.local) throw guard.changed('it has become shorter')
    throw new TransientError('the host sent an empty range')
  }

  async #receive({ body, lent }: RangeResponse, meter: Meter): Promise<Uint8Array | undefined> {
    // The last chunk waits for the end of the body: more bytes after it would mean that these are not the ones asked for.
    let last: Uint8Array | undefined
    try {
      for await (const chunk of body) {
        meter.received(chunk.length)
        const room = this.#end - this.#position - (last?.length ?? 0)
        if (chunk.length > room) {
          last = undefined
          throw new TransientError('the host sent more bytes than were asked for, as it does when it gzips a file')
        }
        if (chunk.length < room) this.#deliver(chunk, lent)
        else last ??= lent ? chunk.slice() : chunk
      }
    } catch (error) {
      if (last === undefined || !(error instanceof TransientError)) throw error
    }
    return last
  }

  async #download(response: RangeResponse, meter: Meter): Promise<void> {
    const source = this.#source
    if (source.whole !== undefined) return response.discard?.()
    const download = collect(response.body, meter, source.guard.size).then((bytes) => {
      if (bytes?.length !== source.guard.size) throw source.guard.changed(`it is not ${source.guard.size} bytes long`)
      source.downloaded(bytes)
      return bytes
    })
    source.whole = download.catch(() => {
      source.whole = undefined
      return undefined
    })
    await download
  }

  #deliver(chunk: Uint8Array, lent = false): void {
    const at = this.#position
    const members = this.#members
    this.#position += chunk.length
    // No two reads share a buffer, so that each may free its own.
    for (let gap = this.#gaps?.at(-1); gap !== undefined; gap = this.#gaps?.at(-1)) {
      lent = gap.fill(chunk, at, lent) || lent
      if (!gap.settled) break
      this.#gaps?.pop()
    }
    for (let index = this.#first; index < members.length; index++) {
      const member = members[index] as PendingRead
      if (member.offset >= this.#position) break
      lent = member.fill(chunk, at, lent) || lent
      if (index === this.#first && member.offset + member.length <= this.#position) this.#first++
    }
  }
}
