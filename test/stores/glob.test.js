import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { parsePattern } from '../../src/stores/glob.ts'

const matching = (glob, keys) => keys.filter((key) => parsePattern(`s3://b/${glob}`).matches(`s3://b/${key}`))

describe('globs', () => {
  test.each([
    ['*.pq', ['a.pq', 'é 😀.pq'], ['d/a.pq', 'a.pqx', 'axpq']],
    ['d/**/*.pq', ['d/a.pq', 'd/x/y/a.pq'], ['da.pq', 'd/x/a.csv']],
    ['**/a', ['a', 'x/y/a'], ['xa', 'x/ya']],
    ['d/**.pq', ['d/a.pq', 'd/x/a.pq'], ['e/a.pq']],
    ['p?', ['p1', 'p😀'], ['p', 'p12', 'p/']],
    ['[a-c]x[!0-9]', ['axy', 'cx-'], ['dxy', 'ax1', 'ax/']],
    ['[]*][*-]', [']*', '*-'], ['a*']],
    ['{a,b/{c,d*},}.pq', ['a.pq', 'b/c.pq', 'b/dd.pq'], ['b.pq', 'ab.pq']],
    ['y=*/', ['y=1/a', 'y=2/m=1/a'], ['y=1', 'z=1/a']],
    ['a+(b).$^|\\*', ['a+(b).$^|\\1'], ['aa(b).$^|\\1']],
    [
      'd/',
      ['d/a', 'd/_day=1/a', 'd/a_b'],
      ['d/', 'd/x/', 'd/_SUCCESS', 'd/.a.crc', 'd/_temporary/0/a', 'd/x_$folder$'],
    ],
    ['_raw/.v1/*', ['_raw/.v1/a'], ['_raw/.v1/_a']],
    ['*/_part*', ['x/_part1'], ['_x/_part1']],
    ['*_a.pq', ['x_a.pq'], ['_a.pq']],
  ])('%s', (glob, yes, no) => {
    expect(matching(glob, [...yes, ...no])).toEqual(yes)
  })

  test.each([
    's3://b/a.pq',
    's3://b/a[.pq',
    's3://b/{a}.pq',
    's3://b/{a,b',
    'https://h/*.pq?x=1',
    'https://h/d/',
    'file:///a%2A',
  ])('%s is no pattern', (url) => expect(parsePattern(url)).toBeUndefined())

  test('lists no more than the fixed start', () => {
    expect(parsePattern('s3://b/😀/part-*/x')).toMatchObject({ prefix: 's3://b/😀/part-', folder: 's3://b/😀/' })
    expect(parsePattern('s3://b/d/')).toMatchObject({ prefix: 's3://b/d/', folder: 's3://b/d/' })
  })

  test('knows how deep a match can lie', () => {
    const depths = ['d/*.pq', 'd/*/x', '{a,b/c}/*', 'd/**.pq', 'd/'].map((glob) => parsePattern(`s3://b/${glob}`).depth)
    expect(depths).toEqual([0, 1, 2, Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY])
  })

  test('takes percent-encoded characters of a file URL literally', () => {
    const { matches } = parsePattern('file:///my%20%5B1%5D/%C3%A9?%2A')
    expect(matches('file:///my%20%5B1%5D/%C3%A9%20*')).toBe(true)
    expect(matches('file:///my%20%5B1%5D/%C3%A9%20x')).toBe(false)
  })

  test('finishes patterns that make a backtracking matcher run for years', () => {
    expect(matching(`${'*a'.repeat(100)}b`, ['a'.repeat(1000)])).toEqual([])
    expect(matching(`${'{a,aa}'.repeat(100)}b`, ['a'.repeat(150), `${'a'.repeat(150)}b`])).toHaveLength(1)
  })

  test('limits length and nesting', () => {
    for (const glob of ['?'.repeat(5000), `${'{a,'.repeat(20)}${'}'.repeat(20)}`]) {
      expect(() => parsePattern(`s3://b/${glob}`)).toThrow(expect.objectContaining({ code: 'LIMIT_EXCEEDED' }))
    }
  })

  test('agrees with a regular expression', () => {
    const pieces = {
      a: 'a',
      b: 'b',
      '/a': '/a',
      '*b': '[^/]*b',
      '?': '[^/]',
      '[!a]': '[^a/]',
      '{a,b/b}': '(a|b/b)',
      '/**/a': '/(.*/)?a',
    }
    const glob = fc.array(fc.constantFrom(...Object.keys(pieces)), { maxLength: 4 })
    const key = fc.array(fc.constantFrom('a', 'b', '/a', '/b'), { maxLength: 5 })
    const agrees = fc.property(glob, key, (parts, names) => {
      const expression = new RegExp(`^[^/]${parts.map((part) => pieces[part]).join('')}$`)
      const path = `a${names.join('')}`
      return (matching(`?${parts.join('')}`, [path]).length === 1) === expression.test(path)
    })
    expect(fc.check(agrees, { seed: 4, numRuns: 5000 }).counterexample).toBeNull()
  })
})
