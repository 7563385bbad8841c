import fc from 'fast-check'
import { expect, test } from 'vitest'
import { columnOf } from '../../src/arrow/build.ts'
import { KeyTable } from '../../src/arrow/key-table.ts'
import { parseType } from '../../src/arrow/type-names.ts'
import { Account } from '../../src/base/ledger.ts'
import { KeySieve } from '../../src/sources/iceberg/key-sieve.ts'

function sift(type, added, sought) {
  const [sieve, all] = [KeySieve.create(type, new Account()), new KeyTable([type])]
  for (const column of added.map((values) => columnOf(type, values))) {
    all.add([column])
    sieve.add(column, all)
  }
  return [...sieve.sift(columnOf(type, sought))]
}

test.each([
  ['int32', fc.integer()],
  ['int64', fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)],
])('every %s that was added passes, and so does null', (name, value) => {
  const property = fc.property(fc.array(fc.array(fc.option(value), { maxLength: 40 })), (added) => {
    expect(sift(parseType(name), added, added.flat())).toEqual(added.flat().map((_, row) => row))
  })
  fc.assert(property, { seed: 1 })
})

test.each([1n, 1n << 22n, 1n << 40n])('few others pass where ids rise by %i', (step) => {
  const ids = Array.from({ length: 20_000 }, (_, at) => BigInt(at) * step)
  expect(sift(parseType('int64'), [ids.filter((_, at) => at % 20 === 0)], ids).length).toBeLessThan(3000)
})
