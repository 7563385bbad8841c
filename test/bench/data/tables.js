import * as arrow from 'apache-arrow'
import { wideName } from '../workloads.js'
import { createRandom } from './random.js'

const hex = (word) => word.toString(16).padStart(8, '0')

function fill(array, value) {
  for (let row = 0; row < array.length; row++) array[row] = value(row)
  return array
}

function bitmap(length, isSet) {
  const bits = new Uint8Array(Math.ceil(length / 8))
  for (let row = 0; row < length; row++) if (isSet()) bits[row >> 3] |= 1 << (row & 7)
  return bits
}

function numbers(type, length, value, nullBitmap) {
  return arrow.makeData({ type, length, nullBitmap, data: fill(new type.ArrayType(length), value) })
}

function asciiStrings(length, value) {
  const values = Array.from({ length }, value)
  const valueOffsets = new Int32Array(length + 1)
  for (let row = 0; row < length; row++) valueOffsets[row + 1] = valueOffsets[row] + values[row].length
  return arrow.makeData({ type: new arrow.Utf8(), length, valueOffsets, data: Buffer.from(values.join('')) })
}

function batchOf(columns) {
  const fields = Object.entries(columns).map(([name, data]) => new arrow.Field(name, data.type, true))
  const children = Object.values(columns)
  const data = arrow.makeData({ type: new arrow.Struct(fields), length: children[0].length, children })
  return new arrow.RecordBatch(new arrow.Schema(fields), data)
}

/** Makers of record batches. An event's `id` is its row number. */
export function createTables(seed) {
  const random = createRandom(seed)
  const words = (length, prefix) => Array.from({ length }, () => prefix + random.word().toString(16))
  const countries = words(200, 'c')
  const agents = words(2000, 'Mozilla/5.0 agent ')
  const urls = words(100_000, 'https://example.org/p/')
  const skewed = (values, length) => asciiStrings(length, () => values[random.zipf(1.3) % values.length])
  const int64s = (length, value, valid) => numbers(new arrow.Int64(), length, (row) => BigInt(value(row)), valid)

  function events(first, length) {
    const micros = (row) => BigInt(1.7e15 + (first + row) * 1e6 + random.below(999_999))
    const columns = {
      id: int64s(length, (row) => first + row),
      ts: numbers(new arrow.TimestampMicrosecond('UTC'), length, micros),
      user_id: int64s(length, () => random.below(2 ** 40)),
      country: skewed(countries, length),
      agent: skewed(agents, length),
      url: skewed(urls, length),
      token: asciiStrings(length, () => hex(random.word() >>> 2) + hex(random.word())),
      amount: numbers(new arrow.Float64(), length, () => Math.round(random.gamma(30) * 100) / 100),
      score: numbers(new arrow.Float64(), length, random.unit),
      ok: arrow.makeData({ type: new arrow.Bool(), length, data: bitmap(length, () => random.unit() < 0.9) }),
    }
    for (let index = 0; index < 4; index++) {
      const valid = bitmap(length, () => random.unit() >= 0.3)
      columns[`i${index}`] = numbers(new arrow.Int32(), length, () => random.below(10 ** (index + 2)))
      columns[`f${index}`] = numbers(new arrow.Float32(), length, random.unit)
      columns[`n${index}`] = int64s(length, () => random.below(1000), valid)
    }
    return batchOf(columns)
  }

  function wide(width, length) {
    const column = (index) =>
      index % 15 === 7
        ? skewed(urls, length)
        : numbers(new arrow.Int32(), length, () => random.word() >>> (31 - (index % 12)))
    return batchOf(Object.fromEntries(Array.from({ length: width }, (_, index) => [wideName(index), column(index)])))
  }

  return { events, wide }
}
