// Cloudflare ends the response of a Worker that it stops, or whose stream has failed, as if the response were whole.
// So what has been sent must be invalid in its format at every moment but the last.

import { joinBytes } from '../base/bytes.ts'
import type { ErrorCode } from '../base/errors.ts'
import type { OutputFormat } from '../base/options.ts'
import type { Run, RunItem } from '../engine/types.ts'
import { codeOf } from './failures.ts'

const LINE_FEED = 10
const QUOTE = 34
const COMMA = 44
const ARROW_END_BYTES = 8
const ARROW_MESSAGE_OF_4_KIB = [255, 255, 255, 255, 0, 16, 0, 0]

/** The bytes to send now, and those to hold back. */
type Cut = [sent: Uint8Array, held: Uint8Array]

/**
 * Takes chunks that end between records, and gives chunks that end inside one, but for the last. Output that fails once
 * it has begun ends with a notice that is invalid too.
 */
export async function* cutInsideRecords(chunks: Run<Uint8Array | undefined>, format: OutputFormat): Run<unknown> {
  let held: Uint8Array[] = []
  /** A chunk that must be changed to be cut. It waits, since the last chunk needs no cut. */
  let waiting: Uint8Array[] = []
  let last: Omit<RunItem<unknown>, 'value'> | undefined
  try {
    for await (const { value, ...place } of chunks) {
      if (!value) {
        const rest = [...held, ...waiting]
        if (rest.length > 0) yield { ...place, value: joinBytes(rest) }
        yield { ...place, value }
        continue
      }
      const cut = cutChunk(value, format)
      const cuts = [...waiting.map(quoteLastCell), ...(cut ? [cut] : [])]
      waiting = cut ? [] : [value]
      for (const [sent, rest] of cuts) {
        if (sent.length > 0) {
          last = place
          yield { ...place, value: held.length > 0 || rest.length > 0 ? joinBytes([...held, sent]) : sent }
          held = []
        }
        if (rest.length > 0) held.push(rest.slice())
      }
    }
  } catch (error) {
    const opening = Uint8Array.from(format === 'arrow' ? ARROW_MESSAGE_OF_4_KIB : format === 'csv' ? [QUOTE] : [])
    if (last) yield { ...last, value: joinBytes([...held, ...waiting, opening, encodeNotice(codeOf(error))]) }
    throw error
  }
}

/** Says why a body ends inside a record. In Arrow any more bytes would complete that record. */
export function noticeAfterCut(format: OutputFormat, code: ErrorCode): Uint8Array {
  return format === 'arrow' ? new Uint8Array() : Uint8Array.of(LINE_FEED, ...encodeNotice(code))
}

function encodeNotice(code: ErrorCode): Uint8Array {
  return new TextEncoder().encode(`ERROR ${code}: this response is incomplete.\n`)
}

function cutChunk(chunk: Uint8Array, format: OutputFormat): Cut | undefined {
  if (format === 'csv') return cutCsv(chunk)
  if (format === 'arrow') return cutAt(chunk, chunk.length > ARROW_END_BYTES ? chunk.length - 1 : 0)
  // A line loses its closing brace. Parquet and GeoJSON are invalid without their ends.
  return cutAt(chunk, chunk.length - (format === 'ndjson' ? 2 : 0))
}

/** Leaves a quote open, or a row short of a cell. */
function cutCsv(chunk: Uint8Array): Cut | undefined {
  const quote = chunk.lastIndexOf(QUOTE)
  const comma = chunk.lastIndexOf(COMMA)
  if (quote > comma) return cutAt(chunk, quote)
  return comma > 0 && chunk[comma - 1] !== LINE_FEED ? cutAt(chunk, comma) : undefined
}

/** Any part of a lone cell would pass for a row, so the last cell that is not null gets quotes to be cut in. */
function quoteLastCell(chunk: Uint8Array): Cut {
  let end = chunk.length
  while (end > 0 && (chunk[end - 1] === LINE_FEED || chunk[end - 1] === COMMA)) end--
  if (end === 0) return cutAt(chunk, 0)
  if (chunk[end - 1] === QUOTE) return cutAt(chunk, end - 1)
  const start = Math.max(chunk.lastIndexOf(LINE_FEED, end - 1), chunk.lastIndexOf(COMMA, end - 1)) + 1
  const mark = Uint8Array.of(QUOTE)
  return [
    joinBytes([chunk.subarray(0, start), mark, chunk.subarray(start, end)]),
    joinBytes([mark, chunk.subarray(end)]),
  ]
}

function cutAt(chunk: Uint8Array, at: number): Cut {
  return [chunk.subarray(0, at), chunk.subarray(at)]
}
