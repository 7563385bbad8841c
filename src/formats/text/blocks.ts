// Cuts a text into blocks at line breaks, and parses them, several at a time where there are threads.
//
// A line break may lie inside a record, which only the block before it can tell. So a block is parsed ahead on the guess
// that it starts a record. Where that proves wrong, or the parse fails, it is parsed again in its turn.

import { buffersOf } from '../../arrow/transfer.ts'
import { joinBytes } from '../../base/bytes.ts'
import { free } from '../../base/free.ts'
import type { OpenContext } from '../file-format.ts'
import { awaitInOrder, type StartedJob } from '../in-order.ts'
import type { Task } from '../tasks.ts'
import type { Block, ParsedBlock, TextFormat } from './format.ts'
import { MAX_RECORD_BYTES } from './limits.ts'
import { recordTooLong } from './lines.ts'
import type { Stretch, TextSource } from './source.ts'

/** Blocks start small, so that a short query fetches and parses little. */
const FIRST_BLOCK_BYTES = 128 * 1024
export const BLOCK_BYTES = 1024 * 1024
/** Parsing a byte takes about as long as decoding so many bytes of Parquet. */
const WORK_PER_BYTE = 2

type Parser<Layout> = Pick<TextFormat<never, Layout>, 'name' | 'parse'>

export interface BlockReading<Layout> {
  format: Parser<Layout>
  layout: Layout
  wanted: number[]
  newline: number
  firstLine: number
}

interface TakenBlock extends Stretch {
  /** What it gave when it was parsed ahead. */
  guess?: ParsedBlock
}

export function createParseTask<Layout>({
  name,
  parse,
}: Parser<Layout>): Task<{ block: Block; layout: Layout; wanted: number[] }, ParsedBlock> {
  function run({ block, layout, wanted }: { block: Block; layout: Layout; wanted: number[] }): ParsedBlock {
    const parsed = parse(block, layout, wanted)
    free([block.bytes.buffer])
    return parsed
  }
  return { name, run, transfer: buffersOf }
}

export async function* parseBlocks<Layout>(
  source: TextSource,
  { format, layout, wanted, newline, firstLine }: BlockReading<Layout>,
  { offload, signal }: Pick<OpenContext, 'offload' | 'signal'>,
): AsyncGenerator<ParsedBlock> {
  const task = createParseTask(format)
  /** How many more blocks have started a record than not. */
  let lead = 0

  async function* startBlocks(): AsyncGenerator<StartedJob<TakenBlock>> {
    for (let isLast = false; !isLast; ) {
      const next = await source.take(BLOCK_BYTES, newline)
      const { length } = next.bytes
      isLast = next.isLast
      if (lead <= 0) {
        yield { bytes: Infinity, result: Promise.resolve(next) }
        continue
      }
      const block = { bytes: new Uint8Array(next.bytes), firstLine: 1, isLast }
      const options = { work: length * WORK_PER_BYTE, signal, transfer: [block.bytes.buffer] }
      const guess = offload(task, { block, layout, wanted }, options).catch(() => undefined)
      yield { bytes: length, result: guess.then((parsed) => ({ ...next, guess: parsed })) }
    }
  }

  async function* takeBlocks(): AsyncGenerator<TakenBlock> {
    for (let size = FIRST_BLOCK_BYTES; size < BLOCK_BYTES || offload.threads === 1; size *= 2) {
      const next = await source.take(Math.min(size, BLOCK_BYTES), newline)
      yield next
      if (next.isLast) return
    }
    yield* awaitInOrder(startBlocks(), offload.threads)
  }

  let line = firstLine
  let rest: Uint8Array = new Uint8Array(0)
  for await (let { bytes, isLast, guess } of takeBlocks()) {
    signal.throwIfAborted()
    lead += rest.length > 0 ? -1 : 1
    if (rest.length > 0) guess = undefined
    rest = rest.length > 0 ? joinBytes([rest, bytes]) : bytes
    let parsed: ParsedBlock
    do {
      const isWhole = rest.length <= MAX_RECORD_BYTES
      const block = { bytes: rest.subarray(0, MAX_RECORD_BYTES), firstLine: line, isLast: isLast && isWhole }
      parsed = guess ?? format.parse(block, layout, wanted)
      guess = undefined
      if (parsed.consumed === 0 && !isWhole) throw recordTooLong(line)
      rest = rest.subarray(parsed.consumed)
      line += parsed.lines
      if (parsed.length > 0) yield parsed
    } while (parsed.consumed > 0 && rest.length > 0)
  }
}
