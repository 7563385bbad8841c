import { columnBytes } from '../../arrow/size.ts'
import type { Batch, Field } from '../../arrow/types.ts'
import { quiet } from '../../base/quiet.ts'
import type { RowRange } from '../../base/row-selection.ts'
import { sum } from '../../base/sum.ts'
import type { ByteFile, FileRef } from '../../io/types.ts'
import type { FileFormat, FileReader, OpenContext, Segment } from '../file-format.ts'
import { createPlainReader, findWanted, readPath } from '../whole-columns.ts'
import { parseBlocks } from './blocks.ts'
import type { Description, TextFormat, TextOptions } from './format.ts'
import { streamBytes, TextSource } from './source.ts'
import { decodeText } from './text.ts'

interface Download {
  source: TextSource
  close(): void
}

/** What is learnt of a file once, and serves every later reading of it. */
interface KnownFile<Layout> extends Description<Layout> {
  ref: FileRef
  encoding: string | undefined
  /** Where its first record starts in the text. */
  start: number
}

/** Makes a FileFormat of a format that can only be read from its start. */
export function streamFormat<Options extends TextOptions, Layout>(format: TextFormat<Options, Layout>): FileFormat {
  function download(bytes: ByteFile, { session }: OpenContext, encoding: string | undefined): Download {
    const file = session.seekable(bytes)
    const source = new TextSource(decodeText(streamBytes(file), `${format.name}.encoding`, encoding))
    return { source, close: () => void quiet(file.close()) }
  }

  function createReader(
    bytes: ByteFile,
    context: OpenContext,
    known: KnownFile<Layout>,
    started?: Download,
  ): FileReader {
    const { ref, fields } = known
    let opening = started
    const trim = (): void => {
      opening?.close()
      opening = undefined
    }
    return createPlainReader(ref, bytes, {
      schema: { fields, metadata: new Map() },
      typesInferred: format.typesInferred,
      // Among other files, one without rows must be known as such: its types are no evidence.
      numRows: known.isEmpty && context.fileCount > 1 ? 0 : undefined,
      reopen: (later, laterContext) => createReader(later, laterContext, known),
      trim,
      async *segments(request) {
        const { rows, maxRows } = request
        const { source, close } = opening ?? download(bytes, context, known.encoding)
        opening = undefined
        context.metrics.bytesPlanned += bytes.size
        const wanted = findWanted(fields, request)
        const wantedFields = wanted.map((at) => fields[at])
        try {
          await source.skipTo(known.start)
          let firstRow = 0
          for await (const batch of parseBlocks(source, { ...known, format, wanted }, context)) {
            const end = firstRow + batch.length
            for (let start = firstRow; start < end; start += maxRows) {
              const range = { start, end: Math.min(end, start + maxRows) }
              if (rows.overlaps(range)) yield createSegment(wantedFields, batch, firstRow, range)
            }
            firstRow = end
            if (firstRow >= rows.end) return
          }
        } finally {
          close()
        }
      },
    })
  }

  return {
    async open(ref, context, expected) {
      const { spellings, types } = context
      const options = (context.options[format.name] ?? {}) as Options
      const bytes = await context.session.open(ref)
      const started = download(bytes, context, options.encoding)
      const description = await format.describe({
        source: started.source,
        name: bytes.url,
        options,
        types,
        expected: new Map((await expected)?.fields.map((field) => [field.name, field])),
        isAlone: context.fileCount === 1,
        agree(subject, value) {
          if (!spellings.has(subject)) spellings.set(subject, value)
          return spellings.get(subject) as typeof value
        },
      })
      const known = { ...description, ref, encoding: options.encoding, start: started.source.position }
      return createReader(bytes, context, known, started)
    },
  }
}

function createSegment(fields: Field[], batch: Batch, firstRow: number, range: RowRange): Segment {
  return {
    ...range,
    fullyMatched: false,
    lateMaterialization: true,
    memory: Math.ceil((sum(batch.columns, (column) => columnBytes(column)) * (range.end - range.start)) / batch.length),
    async read({ path: [name, ...path] }, rows) {
      const at = fields.findIndex((field) => field.name === name)
      return readPath(fields[at].type, batch.columns[at], path, rows, firstRow)
    },
    release() {},
  }
}

declare module '../file-format.ts' {
  interface OpenContext {
    /** How the text files opened so far spell dates and numbers, so that no text is read in two ways. */
    readonly spellings: Map<string, string>
  }
}
