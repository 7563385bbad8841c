// What is worth a round trip or a request. Costs are in bytes: those that could arrive in the same time.

import type { ByteFile } from '../../../io/types.ts'

/** A prefix may fall short, which costs a round trip. This is how often that is allowed for. */
const SHORTFALL_RISK = 1 / 16
const LEAST_PREFIX_SAVING = 64 << 10
/** Less would not repay the extra batch, and the copy that cuts the rest from its pages. */
const LEAST_HEAD_GAIN = 2 << 20
/** One more read of a local file, and its call of the decoder, take as long as decoding this. */
const LOCAL_READ = 96 << 10
/** Testing a dictionary takes as long as decoding and testing so many times its bytes. */
const ENTRY_COST = 8
/** With this many requests to send, one more costs as much as it ever does. */
const MANY_REQUESTS = 64

export class CostModel {
  /** A gap shorter than this is cheaper to fetch than to leave out. */
  readonly request: number
  readonly #roundTrip: number
  readonly #isLocal: boolean

  constructor(link: Pick<ByteFile, 'roundTripBytes' | 'mergeGap' | 'isLocal'>) {
    this.request = link.mergeGap(MANY_REQUESTS)
    this.#roundTrip = link.roundTripBytes()
    this.#isLocal = link.isLocal
  }

  /** For indexes, for dictionaries, and for reading the filter's columns first. */
  paysRoundTrip(atStake: number): boolean {
    return atStake > this.#roundTrip
  }

  /** Whether to test a dictionary that will seldom rule its chunk out. In a local file, testing the rows may be quicker. */
  paysDictionary(bytes: number, chunkBytes: number): boolean {
    return !this.#isLocal || chunkBytes > LOCAL_READ + ENTRY_COST * bytes
  }

  paysPrefixes(saved: number): boolean {
    return saved > Math.max(LEAST_PREFIX_SAVING, this.#roundTrip * SHORTFALL_RISK)
  }

  /** Whether to fetch a scan's first rows apart, which brings them `sooner` bytes earlier for more requests. */
  paysHead(sooner: number, requests: number): boolean {
    return sooner > Math.max(LEAST_HEAD_GAIN, this.#roundTrip) + requests * (this.#isLocal ? LOCAL_READ : this.request)
  }
}
