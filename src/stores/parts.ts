import { ParquetFetchError } from '../base/errors.ts'
import type { Draft } from './writer.ts'

const MIB = 2 ** 20
export const MAX_PARTS = 10_000
export const FIRST_PART_SIZE = 8 * MIB
const PARTS_PER_SIZE = 2000
/** The parts in flight and the one being filled. Two parts are always allowed, however large. */
export const MAX_BYTES_HELD = 24 * MIB

/** How one store takes one object. */
export interface PartTarget {
  /** For an object of at most one part. */
  put(bytes: Uint8Array<ArrayBuffer>): Promise<void>
  begin(): Promise<Multipart>
}

export interface Multipart {
  /** Resolves with the part's ETag. */
  send(number: number, bytes: Uint8Array<ArrayBuffer>, signal: AbortSignal): Promise<string>
  complete(etags: string[]): Promise<void>
  abort(): Promise<void>
}

/** Small objects need little memory, and 10,000 parts still hold 484 GiB. */
export function growingPartSize(number: number): number {
  return FIRST_PART_SIZE * 2 ** Math.floor((number - 1) / PARTS_PER_SIZE)
}

/** Cuts a stream of bytes into parts and sends several at once. `sizeOf` counts parts from 1. */
export function draftInParts(target: PartTarget, sizeOf: (number: number) => number): Draft {
  const stop = new AbortController()
  const inFlight = new Set<Promise<void>>()
  const spare: Uint8Array<ArrayBuffer>[] = []
  const etags: string[] = []
  let upload: Multipart | undefined
  let buffer = new Uint8Array(0)
  let filled = 0
  let number = 1

  async function flush(): Promise<void> {
    upload ??= await target.begin()
    stop.signal.throwIfAborted()
    const [bytes, index] = [buffer, number - 1]
    const sending = upload
      .send(number, bytes.subarray(0, filled), stop.signal)
      .then((etag) => {
        etags[index] = etag
        spare.push(bytes)
      })
      .catch((error) => stop.abort(error))
      .finally(() => inFlight.delete(sending))
    inFlight.add(sending)
    buffer = new Uint8Array(0)
    filled = 0
    number++
    while (inFlight.size > 1 && (inFlight.size + 1) * sizeOf(number) > MAX_BYTES_HELD) await Promise.race(inFlight)
    stop.signal.throwIfAborted()
  }

  function reserve(length: number): void {
    if (length <= buffer.length) return
    const size = sizeOf(number)
    const reused = spare.pop()
    const next = reused?.length === size ? reused : new Uint8Array(upload ? size : Math.min(size, 2 * length))
    next.set(buffer.subarray(0, filled))
    buffer = next
  }

  return {
    async append(bytes) {
      stop.signal.throwIfAborted()
      for (let offset = 0; offset < bytes.length; ) {
        // A full part waits for the next byte, so that the last part is never empty.
        if (filled === sizeOf(number)) await flush()
        if (number > MAX_PARTS) {
          throw new ParquetFetchError('LIMIT_EXCEEDED', `An upload has at most ${MAX_PARTS} parts. Raise \`partSize\`.`)
        }
        const piece = bytes.subarray(offset, offset + sizeOf(number) - filled)
        reserve(filled + piece.length)
        buffer.set(piece, filled)
        filled += piece.length
        offset += piece.length
      }
    },
    async publish() {
      if (!upload) return target.put(buffer.subarray(0, filled))
      await flush()
      await Promise.all(inFlight)
      stop.signal.throwIfAborted()
      spare.length = 0
      await upload.complete(etags)
    },
    interrupt: (reason) => stop.abort(reason),
    async discard() {
      stop.abort()
      await Promise.all(inFlight)
      spare.length = 0
      buffer = new Uint8Array(0)
      await upload?.abort()
    },
  }
}
