import fc from 'fast-check'
import { expect, test } from 'vitest'
import { columnOf } from '../../src/arrow/build.ts'
import { valueReader } from '../../src/arrow/values.ts'

const type = { kind: 'string' } as const

test('any texts come back from their column, each by itself', () => {
  const unit = fc.constantFrom('a', 'plain', 'é', '例', '👍', '\ufeff', '\0', '\ud83d', '\udc4d')
  const texts = fc.array(fc.option(fc.string({ unit, maxLength: 6 })))
  const property = fc.property(texts, (values) => {
    const read = valueReader({ name: '', type, nullable: true }, columnOf(type, values), 'exact')
    expect(values.map((_, row) => read(row))).toEqual(values.map((value) => value && Buffer.from(value).toString()))
  })
  fc.assert(property, { seed: 1, numRuns: 500 })
})

test('bytes that are no UTF-8 leave the other rows as they are', () => {
  const column = columnOf(type, [Uint8Array.of(0x41, 0xf0, 0x9f, 0x98), 'Bob', 'Carl'])
  const read = valueReader({ name: '', type, nullable: true }, column, 'exact')
  expect([read(1), read(2)]).toEqual(['Bob', 'Carl'])
})
