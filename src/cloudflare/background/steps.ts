// The work of a background export's steps. Each takes the results of those before it, and may be run again.

import { joinBytes } from '../../base/bytes.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { hashBytes } from '../../base/hash.ts'
import type { OutputFormat } from '../../base/options.ts'
import { sum } from '../../base/sum.ts'
import type { EncodedRun } from '../../client/scan.ts'
import type { R2Part } from '../../stores/r2-binding.ts'
import { checkGroupCount, joinFooters, measureEnding, measureHead, splitFooter } from './pieces.ts'
import { isPublished, loadScratch, PartWriter, type Scratch, saveScratch, type Target } from './upload.ts'

export interface Job {
  target: Target
  format: OutputFormat
  uploadId: string
}

/** What one step has added to the export. */
export interface Piece {
  /** Undefined at the end of the source. */
  cursor: string | undefined
  rows: number
  bytes: number
  bytesFetched: number
  /** Parquet's row groups. */
  groups: number
  parts: R2Part[]
  /** The bytes so far that are in no part yet. */
  rest: Scratch
  /** What the encoder wrote after the rows. */
  ending: Scratch
  /** Of all that states the columns. */
  schemaHash: string
}

const COMMA = Uint8Array.of(44)

async function resumeWriter({ target, uploadId }: Job, pieces: Piece[]): Promise<PartWriter> {
  const writer = new PartWriter(
    target,
    uploadId,
    sum(pieces, ({ parts }) => parts.length),
  )
  const last = pieces.at(-1)
  if (last) await writer.write(await loadScratch(target, last.rest))
  return writer
}

/** Appends the rows of `run`, which starts at the cursor of the last of `pieces`. */
export async function writePiece(job: Job, pieces: Piece[], run: EncodedRun): Promise<Piece> {
  const { target, format } = job
  // The run claims the step's memory, so it starts before a part's buffer is made.
  const first = (await run.next()) ?? new Uint8Array(0)
  const writer = await resumeWriter(job, pieces)
  const head = first.slice(0, measureHead(format, first))
  let bytes = 0
  let needsComma = format === 'geojson' && pieces.some(({ rows }) => rows > 0)
  async function write(chunk: Uint8Array): Promise<void> {
    const joined = needsComma && chunk.length > 0 ? joinBytes([COMMA, chunk]) : chunk
    needsComma &&= chunk.length === 0
    bytes += joined.length
    await writer.write(joined)
  }

  const held = [pieces.length === 0 ? first : first.subarray(head.length)]
  for (let chunk = await run.next(); chunk; chunk = await run.next()) {
    if (held.push(chunk) > 2) await write(held.shift() as Uint8Array)
  }
  const tail = joinBytes(held)
  const ending = tail.subarray(tail.length - measureEnding(format, tail))
  await write(tail.subarray(0, tail.length - ending.length))

  const footer = format === 'parquet' ? splitFooter(ending) : undefined
  const schemaHash = hashBytes(footer ? joinBytes([footer.before, footer.after]) : head)
  if (pieces.some((piece) => piece.schemaHash !== schemaHash)) {
    throw new ParquetFetchError('FILE_CHANGED', "The source's columns changed during the export. Start it again.")
  }
  const groups = footer?.count ?? 0
  checkGroupCount(groups + sum(pieces, (piece) => piece.groups))
  const { rows, bytesFetched } = run.metrics
  const saved = { rest: await saveScratch(target, writer.rest), ending: await saveScratch(target, ending) }
  return { cursor: run.cursor, rows, bytes, bytesFetched, groups, parts: writer.parts, schemaHash, ...saved }
}

/** Writes the ending, and makes the target appear. Gives its size. */
export async function publishPieces(job: Job, pieces: Piece[]): Promise<number> {
  const { target, format } = job
  // An earlier try may have been stopped just after it had succeeded.
  if (await isPublished(target)) return (await target.bucket.head(target.key))?.size ?? 0
  async function* loadEndings(of: Piece[]): AsyncGenerator<Uint8Array> {
    for (const { ending } of of) yield await loadScratch(target, ending)
  }
  const writer = await resumeWriter(job, pieces)
  const total = (name: 'rows' | 'groups' | 'bytes'): number => sum(pieces, (piece) => piece[name])
  const ending =
    format === 'parquet'
      ? joinFooters(loadEndings(pieces), total('rows'), total('groups'))
      : loadEndings(pieces.slice(-1))
  let bytes = total('bytes')
  for await (const chunk of ending) {
    bytes += chunk.length
    await writer.write(chunk)
  }
  await writer.publish(pieces.flatMap(({ parts }) => parts))
  return bytes
}
