import { joinBytes } from '../../base/bytes.ts'
import type { Block, ParsedBlock } from './format.ts'
import { MAX_RECORD_BYTES } from './limits.ts'
import { recordTooLong } from './lines.ts'
import type { TextSource } from './source.ts'

/** Blocks start small, so that a short query fetches and parses little. */
const FIRST_BLOCK_BYTES = 128 * 1024
export const BLOCK_BYTES = 1024 * 1024

export interface BlockReading {
  newline: number
  firstLine: number
  parse(block: Block): ParsedBlock
}

/** Cuts the text at line breaks and parses each block. A record that a cut divides is carried over to the next block. */
export async function* parseBlocks(source: TextSource, reading: BlockReading): AsyncGenerator<ParsedBlock> {
  let { firstLine } = reading
  let rest: Uint8Array = new Uint8Array(0)
  for (let size = FIRST_BLOCK_BYTES, isLast = false; !isLast; size = Math.min(2 * size, BLOCK_BYTES)) {
    const next = await source.take(size, reading.newline)
    isLast = next.isLast
    rest = rest.length > 0 ? joinBytes([rest, next.bytes]) : next.bytes
    let parsed: ParsedBlock
    do {
      const isWhole = rest.length <= MAX_RECORD_BYTES
      parsed = reading.parse({ bytes: rest.subarray(0, MAX_RECORD_BYTES), firstLine, isLast: isLast && isWhole })
      if (parsed.consumed === 0 && !isWhole) throw recordTooLong(firstLine)
      rest = rest.subarray(parsed.consumed)
      firstLine += parsed.lines
      if (parsed.length > 0) yield parsed
    } while (parsed.consumed > 0 && rest.length > 0)
  }
}
