import type { Field } from '../../../arrow/types.ts'
import { invalidQuery } from '../../../base/errors.ts'
import { percentDecode } from '../../../stores/location.ts'
import type { Block, Description, ParsedBlock, TextFormat, TextInput } from '../format.ts'
import { MAX_JSON_VALUES, MAX_RECORD_BYTES, MAX_SAMPLE_BYTES } from '../limits.ts'
import { countLines, recordTooLong, SPACE } from '../lines.ts'
import { Collector } from './collector.ts'
import { inferFields, Sampler } from './infer.ts'
import type { NdjsonOptions } from './options.ts'
import { CLOSE_BRACKET, OPEN_BRACKET, Scanner } from './scanner.ts'

const SAMPLE_BYTES = 1024 * 1024
/** A batch ends with the record that takes it past this many values. Missing keys take no text, but their nulls take memory. */
const BATCH_VALUES = 500_000

interface JsonLayout {
  fields: Field[]
  /** The dotted names whose types the user gave. */
  declared: string[]
  /** The records are the items of one array. */
  inArray: boolean
  newline: number
  /** The scan has no other file, so a key that is not among `fields` is no column that a query could name. */
  isAlone: boolean
}

export const format: TextFormat<NdjsonOptions, JsonLayout> = { name: 'ndjson', typesInferred: true, describe, parse }

async function describe(input: TextInput<NdjsonOptions>): Promise<Description<JsonLayout>> {
  const {
    source,
    options: { sampleBytes = SAMPLE_BYTES },
  } = input
  if (!Number.isSafeInteger(sampleBytes) || sampleBytes < 1 || sampleBytes > MAX_SAMPLE_BYTES) {
    throw invalidQuery(`ndjson.sampleBytes must be a whole number from 1 to ${MAX_SAMPLE_BYTES}.`)
  }
  const newline = await source.findNewline()
  const { inArray, firstLine } = await enterArray(input, newline)
  // A partition folder's value would be hidden by a column of nulls with its name.
  const declared = new Map([...input.types].filter(([name]) => !percentDecode(`/${input.name}`).includes(`/${name}=`)))
  const expected = [...input.expected.values()]

  for (const length of [sampleBytes, MAX_RECORD_BYTES]) {
    const sample = await source.sample(length, newline)
    const scanner = new Scanner({ ...sample, firstLine }, newline)
    const sampler = new Sampler(scanner)
    const records = scanner.forEachRecord(inArray, () => {
      sampler.observe(sampler.root)
      return true
    })
    if (records.length === 0 && !sample.isLast) continue
    const fields = inferFields(sampler.root, expected, { bytes: scanner.bytes, declared })
    const layout = { fields, declared: [...declared.keys()], inArray, newline, isAlone: input.isAlone }
    return { fields, layout, newline, firstLine, isEmpty: records.length === 0 }
  }
  throw recordTooLong(firstLine)
}

/** Passes the opening bracket if the file is one array, and all of an array that is empty. */
async function enterArray(
  { source }: TextInput<NdjsonOptions>,
  newline: number,
): Promise<{ inArray: boolean; firstLine: number }> {
  const { bytes } = await source.peek(4096)
  const findMark = (from: number): number => bytes.findIndex((byte, at) => at >= from && byte > SPACE)
  const opening = findMark(0)
  if (bytes[opening] !== OPEN_BRACKET) return { inArray: false, firstLine: 1 }
  const next = findMark(opening + 1)
  const isEmpty = bytes[next] === CLOSE_BRACKET
  const passed = 1 + (isEmpty ? next : opening)
  source.skip(passed)
  return { inArray: !isEmpty, firstLine: 1 + countLines(bytes.subarray(0, passed), newline) }
}

function parse(
  block: Block,
  { fields, declared, inArray, newline, isAlone }: JsonLayout,
  wanted: number[],
): ParsedBlock {
  const gathering = { scanner: new Scanner(block, newline), declared, valuesLeft: 0 }
  const root = new Collector({ name: '', type: { kind: 'struct', fields }, nullable: false }, gathering)
  const places = new Set(wanted)
  for (const [at, child] of root.children.entries()) child.isWanted = places.has(at)
  root.dropsOtherKeys = isAlone && wanted.length < fields.length
  let values = 0
  const extent = gathering.scanner.forEachRecord(inArray, (row) => {
    gathering.valuesLeft = MAX_JSON_VALUES - root.width
    root.read(row)
    values += MAX_JSON_VALUES - gathering.valuesLeft
    return values < BATCH_VALUES
  })
  return { ...extent, columns: wanted.map((at) => root.children[at].toColumn(extent.length)) }
}
