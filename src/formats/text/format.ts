// What a format that is read from its start has to supply. stream-reader.ts makes a FileFormat of it.

import type { Batch, DataType, Field } from '../../arrow/types.ts'
import type { TextSource } from './source.ts'

export interface TextOptions {
  /** A label that TextDecoder knows, such as 'windows-1252' or 'utf-16le'. Default: UTF-8. */
  encoding?: string
}

/** `Layout` is all that `parse` needs to know of the file. It is plain data, so that any thread can parse a block. */
export interface TextFormat<Options extends TextOptions, Layout> {
  /** The key of its options, and the name of the task that parses it in a worker. */
  name: string
  /** Its types are guesses from a sample, so two files may disagree about the same column. */
  typesInferred: boolean
  /** Looks at the start of the file, and leaves `input.source` at the first record. */
  describe(input: TextInput<Options>): Promise<Description<Layout>>
  /** Turns the whole records at the start of a block into the columns at the places `wanted`. It leaves the block as it is. */
  parse(block: Block, layout: Layout, wanted: number[]): ParsedBlock
}

export interface TextInput<Options> {
  source: TextSource
  /** The file's URL or name. */
  name: string
  options: Options
  /** Types that the user asked for. A format may parse text straight into them; the engine casts what it leaves. */
  types: ReadonlyMap<string, DataType>
  /** The fields of the scan's first file, whose types to prefer over a guess where the text fits them. */
  expected: ReadonlyMap<string, Field>
  /** The scan has no other file. */
  isAlone: boolean
  /** Proposes how something is spelt, such as a column's dates, and gives what the scan's files proposed first. */
  agree<Value extends string>(subject: string, value: Value): Value
}

export interface Description<Layout> {
  fields: Field[]
  layout: Layout
  /** The byte that ends a line. */
  newline: number
  /** The line of the first record, counted from 1. */
  firstLine: number
  /** The file is known to have no record. */
  isEmpty: boolean
}

/** UTF-8 that starts at a record, and may end inside one unless it is the file's last. */
export interface Block {
  bytes: Uint8Array
  /** For messages. */
  firstLine: number
  isLast: boolean
}

export interface ParsedBlock extends Batch {
  /** The bytes that it took, and the line breaks among them. The rest come again at the start of the next block. */
  consumed: number
  lines: number
}
