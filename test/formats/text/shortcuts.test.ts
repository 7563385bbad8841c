import fc from 'fast-check'
import { expect, test } from 'vitest'
import { textParser } from '../../../src/arrow/parse.ts'
import { scalarAt } from '../../../src/arrow/scalar.ts'
import { parseType } from '../../../src/arrow/type-names.ts'
import { parseCells } from '../../../src/formats/text/cells.ts'

const edges = [7, 15, 31, 53, 63, 64].flatMap((bits) => [-1n, 0n, 1n].map((step) => 2n ** BigInt(bits) + step))
const digits = fc.oneof(
  fc.stringMatching(/^[1-9]\d{14,19}$/),
  fc.stringMatching(/^\d{1,4}$/),
  fc.constantFrom(...edges.map(String)),
)
const number = fc.oneof(
  fc
    .tuple(fc.constantFrom('', '-'), digits, fc.nat(30))
    .map(([sign, all, at]) => sign + (at < all.length ? `${all.slice(0, at) || 0}.${all.slice(at)}` : all)),
  fc.integer().map((seed) => String(seed / 7919)),
)
const time = fc
  .tuple(
    fc.date({ min: new Date('1600-01-01'), max: new Date('2400-01-01'), noInvalidDate: true }),
    fc.stringMatching(/^(\.\d{0,10})?(Z|[+-][012]\d(:?[0-6]\d)?)?$/),
    fc.boolean(),
  )
  .map(([date, rest, isDay]) => date.toISOString().slice(0, isDay ? 10 : 19) + (isDay ? '' : rest))
const damage = (texts) =>
  fc
    .tuple(texts, fc.nat(80), fc.constantFrom(...'09-.:/ x'))
    .map(([text, at, letter]) => (at < text.length ? text.slice(0, at) + letter + text.slice(at + 1) : text))

test.each([
  ...['int8', 'uint32', 'int64', 'uint64', 'float32', 'float64', 'decimal(5,2)', 'decimal(40,3)'].map((name) => [
    name,
    number,
  ]),
  ...['date', 'timestamp(s)', 'timestamp(us, UTC)', 'timestamp(ns)'].map((name) => [name, time]),
])('%s read from bytes is what the parser of text gives', (name, texts) => {
  const type = parseType(name)
  const cells = fc.sample(damage(texts), { seed: 7, numRuns: name === 'float64' ? 10_000 : 1500 })
  const ends = [0]
  for (const cell of cells) ends.push(ends.at(-1) + cell.length)
  const spans = Int32Array.from(cells.flatMap((_, row) => [ends[row], ends[row + 1]]))
  const column = parseCells(type, { bytes: new TextEncoder().encode(cells.join('')), spans }, () => null)
  const taken = cells.map((cell, row) => [cell, scalarAt(type, column, row)]).filter(([, value]) => value !== null)
  expect(taken.filter(([cell, value]) => !Object.is(value, textParser(type)(cell)))).toEqual([])
  expect(taken.length).toBeGreaterThan(20)
})
