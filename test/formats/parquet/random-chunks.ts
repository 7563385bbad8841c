// Column chunks of every type, encoding, codec and nesting, written by parquet-wasm's own writer.
import * as arrow from 'apache-arrow'
import fc from 'fast-check'
import * as parquet from 'parquet-wasm/node'
import type { Column } from '../../../src/arrow/types.ts'
import { valueReader } from '../../../src/arrow/values.ts'
import type { PageRun } from '../../../src/formats/parquet/types.ts'
import { firstRun } from './whole-file.ts'

type Encoding = keyof typeof parquet.Encoding
type Codec = keyof typeof parquet.Compression

const INTEGERS: Encoding[] = ['PLAIN', 'DELTA_BINARY_PACKED', 'BYTE_STREAM_SPLIT']
const FLOATS: Encoding[] = ['PLAIN', 'BYTE_STREAM_SPLIT']
const FIXED: Encoding[] = ['PLAIN', 'DELTA_BYTE_ARRAY', 'BYTE_STREAM_SPLIT']
const VARIABLE: Encoding[] = ['PLAIN', 'DELTA_LENGTH_BYTE_ARRAY', 'DELTA_BYTE_ARRAY']

const signed = (bits: bigint) => fc.bigInt({ min: -(1n << (bits - 1n)), max: (1n << (bits - 1n)) - 1n })
const decimal = (bits: bigint) =>
  signed(bits).map((value) => new Uint32Array(BigInt64Array.of(value, value >> 64n).buffer))
const text = fc.tuple(
  fc.constantFrom('', 'a shared start ', 'x'.repeat(70)),
  fc.string({ unit: 'grapheme', maxLength: 4 }),
)

const TYPES: [arrow.DataType, fc.Arbitrary<unknown>, Encoding[]][] = [
  [new arrow.Bool(), fc.boolean(), ['PLAIN', 'RLE']],
  [new arrow.Int8(), signed(8n).map(Number), INTEGERS],
  [new arrow.Uint16(), fc.nat(65535), INTEGERS],
  [new arrow.Int32(), fc.integer(), INTEGERS],
  [new arrow.Int64(), signed(64n), INTEGERS],
  [new arrow.Int64(), signed(35n), INTEGERS],
  [new arrow.Float16(), fc.nat(2048), FIXED],
  [new arrow.Float32(), fc.float(), FLOATS],
  [new arrow.Float64(), fc.double(), FLOATS],
  [new arrow.Decimal(2, 9, 128), decimal(29n), INTEGERS],
  [new arrow.Decimal(2, 18, 128), decimal(59n), INTEGERS],
  [new arrow.Decimal(2, 30, 128), decimal(99n), FIXED],
  [new arrow.FixedSizeBinary(3), fc.uint8Array({ minLength: 3, maxLength: 3 }), FIXED],
  [new arrow.Binary(), fc.uint8Array(), VARIABLE],
  [new arrow.Utf8(), text.map((parts) => parts.join('')), VARIABLE],
  [new arrow.Utf8(), fc.string(), VARIABLE],
]

export interface Chunk {
  label: string
  run: PageRun
  rows: number
}

export function chunks(maxRows: number, codecs: Codec[]): fc.Arbitrary<Chunk> {
  const shapes = fc.record({
    type: fc.constantFrom(...TYPES),
    layers: fc.array(fc.record({ isList: fc.boolean(), nullable: fc.boolean() }), { maxLength: 3 }),
    nullable: fc.boolean(),
    nullShare: fc.constantFrom(0, 0.05, 0.5, 1),
    distinct: fc.constantFrom(1, 5, maxRows),
    rows: fc.integer({ min: 1, max: maxRows }),
    encoding: fc.nat(),
    /** A small limit makes the writer fall back from the dictionary midway. */
    dictionaryBytes: fc.constantFrom(0, 0, maxRows, 1e6),
    pages: fc.constantFrom(1, 3, 7),
    codec: fc.constantFrom(...codecs),
    version: fc.constantFrom(parquet.WriterVersion.V1, parquet.WriterVersion.V2),
    seed: fc.integer(),
  })
  return fc.noShrink(fc.noBias(shapes)).map((shape) => {
    const {
      type: [leafType, values, encodings],
      rows,
      seed,
      codec,
      dictionaryBytes,
    } = shape
    const pool = fc.sample(values, { seed, numRuns: Math.min(shape.distinct, 300) })
    let state = seed | 1
    const random = () => {
      state = Math.imul(state, 0x2c9277b5) + 0x3c6ef35f
      return (state >>> 0) / 2 ** 32
    }
    const orNull = (nullable: boolean, make: () => unknown) => () =>
      nullable && random() < shape.nullShare ? null : make()

    let field = new arrow.Field('a', leafType, shape.nullable)
    let make = orNull(shape.nullable, () => pool[Math.floor(random() * pool.length)])
    for (const { isList, nullable } of shape.layers) {
      const inner = make
      field = new arrow.Field('a', isList ? new arrow.List(field) : new arrow.Struct([field]), nullable)
      make = orNull(nullable, () => (isList ? Array.from({ length: Math.floor(random() * 4) }, inner) : { a: inner() }))
    }

    const encoding = encodings[shape.encoding % encodings.length]
    const properties = new parquet.WriterPropertiesBuilder()
      .setCompression(parquet.Compression[codec])
      .setWriterVersion(shape.version)
      .setEncoding(parquet.Encoding[encoding])
      .setDictionaryEnabled(dictionaryBytes > 0)
      .setDictionaryPageSizeLimit(dictionaryBytes)
      .setWriteBatchSize(Math.ceil(rows / shape.pages))
      .setDataPageSizeLimit(shape.pages > 1 ? 1 : 1e7)
    const run = written(field, Array.from({ length: rows }, make), properties)
    return { label: `${field.type} ${encoding} ${codec} ${JSON.stringify({ ...shape, type: 0 })}`, run, rows }
  })
}

export function written(field: arrow.Field, values: unknown[], properties: parquet.WriterPropertiesBuilder): PageRun {
  const schema = new arrow.Schema([field])
  const children = arrow.vectorFromArray(values, field.type).data
  const data = arrow.makeData({ type: new arrow.Struct([field]), length: values.length, children })
  const table = parquet.Table.fromIPCStream(arrow.tableToIPC(new arrow.Table([new arrow.RecordBatch(schema, data)])))
  return firstRun(parquet.writeParquet(table, properties.setStatisticsEnabled(parquet.EnabledStatistics.None).build()))
}

export function valuesOf({ leaf }: Pick<PageRun, 'leaf'>, pieces: Column[]): unknown[] {
  return pieces.flatMap((piece) => {
    const read = valueReader({ name: 'a', type: leaf.decodedType, nullable: true }, piece, 'exact')
    return Array.from({ length: piece.length }, (_, row) => read(row))
  })
}
