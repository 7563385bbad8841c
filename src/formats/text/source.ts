import { joinBytes } from '../../base/bytes.ts'
import type { SeekableFile } from '../../base/options.ts'
import { MAX_RECORD_BYTES } from './limits.ts'
import { CARRIAGE_RETURN, countLines, LINE_FEED } from './lines.ts'

const FIRST_READ = 64 * 1024
const LARGEST_READ = 1024 * 1024
/** A sample is doubled until it holds this many lines, or reaches the limit of a record. */
const SAMPLE_LINES = 100
/** DOS programs end a file with it. */
const END_OF_FILE = 0x1a

/** The next bytes of a text, and whether they are all that is left. */
export interface Stretch {
  bytes: Uint8Array
  isLast: boolean
}

/** A file's text as UTF-8, without its byte order mark. Nothing is fetched before it is looked at. */
export class TextSource {
  /** The bytes passed so far. */
  position = 0
  readonly #chunks: AsyncIterator<Uint8Array>
  #buffer: Uint8Array = new Uint8Array(0)
  #ended = false
  #started = false

  constructor(chunks: AsyncIterable<Uint8Array>) {
    this.#chunks = chunks[Symbol.asyncIterator]()
  }

  /** Exactly `length` bytes unless the text ends before, however its chunks arrive. */
  async peek(length: number): Promise<Stretch> {
    const parts = this.#buffer.length > 0 ? [this.#buffer] : []
    // A little more shows whether the text goes on, beyond the marks at its two ends.
    for (let size = this.#buffer.length; size < length + 5 && !this.#ended; ) {
      const { done, value } = await this.#chunks.next()
      this.#ended = done === true
      if (!done && value.length > 0) size += parts[parts.push(value) - 1].length
      else if (done && parts.at(-1)?.at(-1) === END_OF_FILE) parts.push((parts.pop() as Uint8Array).subarray(0, -1))
    }
    const all = joinBytes(parts)
    const hasMark = !this.#started && all[0] === 0xef && all[1] === 0xbb && all[2] === 0xbf
    this.#started = true
    this.#buffer = all.subarray(hasMark ? 3 : 0)
    return { bytes: this.#buffer.subarray(0, length), isLast: this.#ended && this.#buffer.length <= length }
  }

  /** At least `length` bytes from which to learn the file's layout, and more where its lines are long. */
  async sample(length: number, newline: number): Promise<Stretch> {
    const sample = await this.peek(length)
    const isEnough = sample.isLast || length >= MAX_RECORD_BYTES || countLines(sample.bytes, newline) >= SAMPLE_LINES
    return isEnough ? sample : this.sample(2 * length, newline)
  }

  /** Up to `length` bytes, which end with a line if they hold one. */
  async take(length: number, newline: number): Promise<Stretch> {
    const { bytes, isLast } = await this.peek(length)
    const end = (!isLast && bytes.lastIndexOf(newline) + 1) || bytes.length
    this.skip(end)
    return { bytes: bytes.subarray(0, end), isLast }
  }

  /** Passes bytes that `peek` has given. */
  skip(length: number): void {
    this.#buffer = this.#buffer.subarray(length)
    this.position += length
  }

  /** Passes everything before a `position` that an earlier reading of the same file reached. */
  async skipTo(position: number): Promise<void> {
    for (let isLast = false; !isLast && this.position < position; ) {
      const next = await this.peek(Math.min(position - this.position, LARGEST_READ))
      this.skip(next.bytes.length)
      isLast = next.isLast
    }
  }

  /** The byte that ends this text's lines. A carriage return before a line feed is no more than a space. */
  async findNewline(): Promise<number> {
    const start = new TextDecoder().decode((await this.peek(FIRST_READ)).bytes)
    // Line breaks inside quotes are the value's own.
    const [first] = /\r(?![\r\n]|$)|\n/.exec(start.replace(/"[^"]*"/g, '"')) ?? []
    return first === '\r' ? CARRIAGE_RETURN : LINE_FEED
  }
}

/** The file's content in order, unzipped if it is gzip. Reads start small, so a short query fetches little. */
export async function* streamBytes(file: SeekableFile): AsyncIterable<Uint8Array> {
  const first = await file.read(FIRST_READ)
  const chunks = readChunks(first, file)
  if (first[0] !== 0x1f || first[1] !== 0x8b) return yield* chunks
  const { gunzip } = await import('./gunzip.ts')
  yield* gunzip(chunks)
}

async function* readChunks(first: Uint8Array, file: SeekableFile): AsyncIterable<Uint8Array> {
  let chunk = first
  while (chunk.length > 0) {
    yield chunk
    chunk = await file.read(Math.min(Math.max(file.position, FIRST_READ), LARGEST_READ))
  }
}
