import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { columnOf } from '../../src/arrow/build.ts'
import { parseType } from '../../src/arrow/type-names.ts'
import { ParquetFetchError } from '../../src/base/errors.ts'
import { bindWhere } from '../../src/filter/bind.ts'
import { parseWhere } from '../../src/filter/parse.ts'
import { selectRows } from './support.ts'

const UUID = { type: { kind: 'fixedBinary', size: 16 }, metadata: new Map([['ARROW:extension:name', 'arrow.uuid']]) }

function bind(type, where) {
  const field = { name: 'x', nullable: true, ...(typeof type === 'string' ? { type: parseType(type) } : type) }
  const predicate = bindWhere(typeof where === 'string' ? parseWhere(where) : where, (name) => {
    if (name !== 'x') throw new ParquetFetchError('INVALID_QUERY', `no column ${name}`)
    return field
  })
  return { predicate, type: field.type }
}

async function rows(typeText, values, where) {
  const { predicate, type } = bind(typeText, where)
  const column = columnOf(type, values)
  return [...(await selectRows(predicate, () => column, values.length))]
}

describe('literals', () => {
  const big = 10n ** 30n
  test.each([
    ['int64', [5n, 6n], { x: { $in: [5, 5n, '5', 6.5] } }, [0]],
    ['int64', [-(2n ** 63n), -1n, 2n ** 32n, 2n ** 63n - 1n], { x: { $gt: -1.5, $lt: 2 ** 63 } }, [1, 2, 3]],
    ['int64', [2n ** 53n, 2n ** 53n + 1n], 'x = 9007199254740993', [1]],
    ['uint64', [1n, 2n ** 63n, 2n ** 64n - 1n], { x: { $gte: 2n ** 63n } }, [1, 2]],
    ['uint64', [2n ** 64n - 1n], { x: -1 }, []],
    ['int32', [-1, 0, 1, 2], { x: { $gte: -0.5, $lte: 1.5 } }, [1, 2]],
    ['int32', [0, 1, null], { x: { $lt: 2 ** 40, $gt: -Infinity, $ne: 2 ** 32 } }, [0, 1]],
    ['uint8', [0, 255], { x: { $gt: -0.5, $lt: 255.5 } }, [0, 1]],
    ['decimal(10,2)', [1999n, 2000n, -1999n], { x: 19.99 }, [0]],
    ['decimal(10,2)', [1999n, 2000n, -1999n], { x: { $lt: '19.991', $gt: '-19.991' } }, [0, 2]],
    ['decimal(38,10)', [big, big + 1n], 'x > 100000000000000000000.00000000005', [1]],
    ['decimal(60,0)', [-big * big + 1n, 0n, big], 'x IN (1e30, 0) OR x < -1e999999999', [1, 2]],
    ['float32', [0.1, 0.2, Infinity], { x: { $in: [0.1, 1e300] } }, [0]],
    ['float16', [0.1, 0.2, Number.NaN], { x: { $gte: 0.2 } }, [1]],
    ['float16', [0.1, 0.2], { x: 0.1 }, [0]],
    ['float64', [-0, 0, Number.NaN, null], { x: 0 }, [0, 1]],
    ['float64', [1, Number.NaN, null], { x: { $ne: Number.NaN } }, [0, 1]],
    ['float64', [1, 9, Number.NaN, null], 'NOT x < 5', [1, 2]],
    ['bool', [true, false, null], 'x <> TRUE', [1]],
    ['bool', [true, false, null], { x: { $gt: false } }, [0]],
    ['date', [0, 1, 2], { x: { $gte: new Date('1970-01-02T12:00:00Z') } }, [2]],
    ['date', [-1, 0], "x < TIMESTAMP '1969-12-31 00:00:01'", [0]],
    ['timestamp(ns)', [1_000_000n, 1_000_001n], { x: new Date(1) }, [0]],
    ['timestamp(ns, UTC)', [1n, 2n], { x: { $lt: '9999-01-01', $gt: '1970-01-01T01:00:00.000000001+01:00' } }, [1]],
    ['timestamp(s)', [0n, 1n], { x: { $gte: '1970-01-01T00:00:00.5' } }, [1]],
    ['time(ms)', [1000, 34_200_000], { x: '09:30' }, [1]],
    ['time(ns)', [1n, 2n], { x: { $gt: '00:00:00.000000001' } }, [1]],
    ['duration(ms)', [1500n, -60_000n, 7n], { x: { $in: ['PT1.5S', '-PT1M'] } }, [0, 1]],
    ['binary', [Uint8Array.of(255), 'a'], { x: { $gt: Uint8Array.of(127) } }, [0]],
    ['string', ['～', '😀', ''], { x: { $gt: '～' } }, [1]],
    [UUID, [new Uint8Array(16), new Uint8Array(16).fill(0xab)], { x: 'ABABABAB-abab-abab-abab-abababababab' }, [1]],
    [{ type: { kind: 'null' } }, [null], { $or: [{ x: 1 }, { x: { $ne: 'a' } }] }, []],
  ])('%s, case %#', async (type, values, where, expected) => {
    expect(await rows(type, values, where)).toEqual(expected)
  })
})

test.each([
  [{}, [0, 1, 2]],
  [{ $or: [] }, []],
  [{ x: { $in: [] } }, []],
  [{ x: { $nin: [] } }, [0, 1, 2]],
  [{ x: { $nin: [1.5] } }, [0, 1]],
  [{ x: { $ne: null } }, [0, 1]],
  ['NOT (x = 1 OR x = 7)', [1]],
  ['NOT (x = 1 AND x IS NOT NULL)', [1, 2]],
  ['x > 1 OR x IS NULL OR x = 1', [0, 1, 2]],
])('nulls follow three-valued logic in %j', async (where, expected) => {
  expect(await rows('int32', [1, 2, null], where)).toEqual(expected)
})

test.each([
  ['string', { x: 5 }, 'cannot be compared with the number 5'],
  ['string', 'x = 12345678901234567890', 'the number 12345678901234567890'],
  ['string', 'x = 0.12345678901234567890', 'the number 0.12345678901234567890'],
  ['int32', { x: '' }, 'Give a number'],
  ['int32', { x: Number.NaN }, 'Give a number'],
  ['int32', { x: true }, 'Give a number'],
  ['float64', { x: '0x10' }, 'Give a number'],
  ['int32', { x: undefined }, 'undefined'],
  ['int32', { x: { $lt: null } }, '$isNull'],
  ['int32', { x: { $in: [1, null] } }, '$isNull'],
  ['int32', { x: { $in: 1 } }, 'an array'],
  ['int32', { x: [1] }, 'use $in'],
  ['int32', { x: {} }, 'no operator'],
  ['int32', { x: { gte: 1 } }, 'Did you mean $gte?'],
  ['int32', { x: { $isNull: 1 } }, 'true or false'],
  ['int32', { x: { $like: '1%' } }, 'only text'],
  ['int32', { $nor: [] }, '$and, $or and $not'],
  ['int32', { $and: { x: 1 } }, 'an array'],
  ['int32', { $not: undefined }, 'expected an object'],
  ['int32', { y: { $in: [] } }, 'no column y'],
  ['date', { x: '2023-02-29' }, 'Give a Date'],
  ['timestamp(us)', { x: 1_700_000_000 }, 'Give a Date'],
  ['timestamp(us)', { x: new Date(Number.NaN) }, 'an invalid Date'],
  ['string', { x: { $like: 'a\\' } }, 'ends in a backslash'],
  [UUID, { x: 'abc' }, 'Give a UUID'],
  [{ type: { kind: 'struct', fields: [] } }, { x: { a: 1 } }, '"x.a"'],
])('a mistake on %s is INVALID_QUERY, case %#', (type, where, message) => {
  expect(() => bind(type, where)).toThrow(
    expect.objectContaining({ code: 'INVALID_QUERY', message: expect.stringContaining(message) }),
  )
})

test('a filter that contains itself, or repeats one part without end, exceeds a limit', () => {
  const cyclic = {}
  cyclic.$not = cyclic
  let doubled = { x: 1 }
  for (let i = 0; i < 60; i++) doubled = { $and: [doubled, doubled] }
  for (const where of [cyclic, doubled]) {
    expect(() => bind('int32', where)).toThrow(expect.objectContaining({ code: 'LIMIT_EXCEEDED' }))
  }
})

test.each([
  ['int32', (n) => n],
  ['int64', (n) => BigInt(n) << 32n],
  ['decimal(38,0)', (n) => BigInt(n) << 70n],
  ['string', (n) => `key-${n}`],
])('$in takes 100,000 values of %s', async (type, make) => {
  const values = Array.from({ length: 150_000 }, (_, i) => make(i))
  const found = await rows(type, values, { x: { $in: Array.from({ length: 100_000 }, (_, i) => make(3 * i)) } })
  expect(found.length).toBe(50_000)
  expect(found.every((row, i) => row === 3 * i)).toBe(true)
})

test("encoded columns are judged by their own dictionary, and never by a null row's key", async () => {
  const { predicate, type } = bind('string', "x <> 'a'")
  const keys = { length: 4, values: Int32Array.of(0, 1, 99, 0), validity: Uint8Array.of(0b1011) }
  const select = async (entries) => {
    const column = { ...keys, dictionary: columnOf(type, entries) }
    return [...(await selectRows(predicate, () => column, 4))]
  }
  expect([await select(['a', 'b']), await select(['b', 'a'])]).toEqual([[1], [0, 3]])
})

describe('patterns', () => {
  test('agree with a regular expression', async () => {
    const letters = ['a', 'b', 'A', 'é', 'É', '😀', '.', '\n']
    const text = fc.string({ unit: fc.constantFrom(...letters, '%', '\\'), maxLength: 5 })
    const parts = fc.array(fc.constantFrom(...letters, '%', '%', '%', '_', '_', '\\%', '\\\\'), { maxLength: 5 })
    const sources = { '%': '.*', _: '.', '\\%': '%', '.': '\\.' }
    const property = fc.asyncProperty(
      fc.array(text, { minLength: 40, maxLength: 40 }),
      parts,
      fc.boolean(),
      async (values, tokens, fold) => {
        const regex = new RegExp(`^${tokens.map((token) => sources[token] ?? token).join('')}$`, fold ? 'sui' : 'su')
        expect(await rows('string', values, { x: { [fold ? '$ilike' : '$like']: tokens.join('') } })).toEqual(
          values.flatMap((value, row) => (regex.test(value) ? [row] : [])),
        )
      },
    )
    await fc.assert(property, { seed: 2, numRuns: 600 })
  })

  test('that would make a regular expression backtrack for ever still finish', async () => {
    const value = 'a'.repeat(20_000)
    expect(await rows('string', [value, `${value}b`], { x: { $ilike: `${'%a_'.repeat(200)}%b` } })).toEqual([1])
  })
})

test.each([
  ['date', new Date('2024-01-30T23:00Z'), 'not a midnight in UTC'],
  ['int64', 2 ** 53, 'may have been rounded'],
])('equality refuses a literal that would miss its row of %s', (type, literal, cause) => {
  for (const x of [literal, { $ne: literal }, { $in: [literal] }]) expect(() => bind(type, { x })).toThrow(cause)
  expect(() => bind(type, { x: { $gte: literal } })).not.toThrow()
})

test('a search through long values finds what matching each of them does', async () => {
  const text = fc.string({
    unit: fc.constantFrom('a', 'b', 'B', 'é', '\u212a', 'k', '@', '`'),
    maxLength: 40,
    size: 'max',
  })
  const piece = fc.string({ unit: fc.constantFrom('a', 'b', 'é', 'k', '@'), minLength: 1, maxLength: 3 })
  const property = fc.asyncProperty(fc.array(fc.option(text)), piece, fc.boolean(), async (values, part, folds) => {
    const holds = (value) => (folds ? value.toLowerCase() : value).includes(part)
    const x = { [folds ? '$ilike' : '$like']: `%${part}%` }
    const where = (wanted) => values.flatMap((value, row) => (value !== null && holds(value) === wanted ? [row] : []))
    expect(await rows('string', values, { x })).toEqual(where(true))
    expect(await rows('string', values, { $not: { x } })).toEqual(where(false))
  })
  await fc.assert(property, { seed: 1, numRuns: 500 })
})
