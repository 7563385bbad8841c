import fc from 'fast-check'
import { afterAll, expect, test } from 'vitest'
import { columnOf } from '../../src/arrow/build.ts'
import { typeName } from '../../src/arrow/type-names.ts'
import { compileCondition } from '../../src/expr/compile.ts'
import { lowerPredicate } from '../../src/filter/lower.ts'
import { pruningPredicate } from '../../src/filter/pruning.ts'
import { computeTexts, FRAMES, makeTerm, openOracle } from './support.ts'

const oracle = await openOracle()
afterAll(() => oracle.close())

const texts = (...values) => values.map((value) => `'${value}'`)
const words = (text) => text.split(' ')
const UNITS = words('year quarter month week day hour minute second millisecond microsecond decade century')

/** For each kind of value: its plain terms. */
const LEAVES = {
  bool: ['flag'],
  small: ['tiny', 0, 1, 2, -1, -2, 5],
  whole: ['tiny', 'int', 'unsigned', 'big', 'huge', 3, -7, 1000],
  divisor: [3, -7, 1000, ['nullif', 'tiny', 0], ['nullif', 'big', 0]],
  exact: ['price', 'wide', 'int', 'big', ['DECIMAL(3,1)', "'2.5'"], ['DECIMAL(9,2)', "'19.99'"], 2],
  real: ['real', 'wild', 'single', ['DOUBLE', "'1.5'"], ['DOUBLE', "'nan'"]],
  text: ['text', 'text', ...texts('a', '', ',', 'l', '😀')],
  json: ['json'],
  path: [...texts('a', '$.a', '$.b[1]', '$.b[#-1].c', '$.a.b', '/b/0', '$[2]', '$."a"', '$'), 1],
  pattern: texts('%a%', 'a%', '%b', '_', '%l_o%', '100%', '%A%', '%😀%', 'a', '%', '%,%,%', '%σ%', '%É%', '%Ï%'),
  regex: texts(
    'a+',
    '(\\w+), (\\w+)',
    '^.',
    '[a-c]*',
    '(a|b)+?',
    '\\d\\.\\d$',
    '(?i)HELLO',
    '\\s',
    'l{2}(o)?',
    '\\pL+',
    ',',
    '\\b',
  ),
  day: ['day', ['DATE', "'2024-2-29'"]],
  stamp: ['stamp', 'instant', 'day', ['TIMESTAMP', 'nanos'], ['TIMESTAMP', "'2024-01-31 12:00'"]],
  when: ['stamp', 'instant', 'day', 'nanos'],
  span: [
    'span',
    ...texts('90 minutes', '1 month', '-1.5 days', '2 weeks ago', '1 year 3:04:05').map((text) => ['INTERVAL', text]),
  ],
  width: texts('15 minutes', '3 months', '1 week', '2 days', '250 ms', '1 year').map((text) => ['INTERVAL', text]),
  unit: texts(...UNITS),
  part: texts(...UNITS, 'dow', 'isodow', 'doy', 'isoyear', 'yearweek', 'millennium', 'Years', 'h'),
  zone: texts('Europe/Berlin', 'America/New_York', 'Asia/Kolkata', 'UTC'),
  format: texts('%Y-%m-%d %H:%M:%S.%f', '%d %B %Y, %I:%M %p', '%-d.%-m.%y', '%a %b %j %Y %g'),
  list: [['string_split', 'text', "','"]],
  numbers: [
    ['list_value', 'tiny', 'int', 3],
    ['range', 'tiny'],
    ['generate_series', 5, 'tiny', -2],
  ],
  vector: [
    ['list_value', ['coalesce', 'real', 1], 2],
    ['DOUBLE[]', ['list_value', 3, ['coalesce', 'tiny', 1]]],
  ],
}

/** For each kind of value: the functions that give it, and then the kinds of their arguments. */
const CALLS = {
  bool: [
    ...words(
      'whole,exact exact,exact real,real real,whole text,text stamp,stamp day,day span,span bool,bool numbers,numbers',
    ).map((kinds) => `=,<>,<,<=,>,>=,is_distinct_from ${kinds.replace(',', ' ')}`),
    'and,or bool bool',
    'not,is_null bool',
    'is_null text',
    'in whole small small whole',
    'in exact small small small small small exact',
    'in text text text',
    'like,ilike text pattern',
    'like,contains,starts_with,ends_with text text',
    'regexp_matches,regexp_full_match text regex',
    'isnan,isinf,isfinite real',
    'list_contains list text',
    'list_contains numbers whole',
    'list_has_any,list_has_all numbers numbers',
    'json_valid,TRY_BOOLEAN text',
    'BOOLEAN exact',
  ],
  whole: [
    '+,-,*,&,|,xor,least,greatest,coalesce,nullif whole whole',
    '//,% whole divisor',
    '>>,<<,round whole small',
    'abs,-,~,sign whole',
    'if bool whole whole',
    'TRY_INTEGER,TRY_BIGINT,TRY_TINYINT exact',
    'TRY_INTEGER,TRY_BIGINT real',
    'TRY_INTEGER,length,strlen,unicode,ascii text',
    'INTEGER bool',
    'strpos text text',
    'date_part part when',
    'year,month,day,hour,minute,second,millisecond span',
    'epoch_us stamp',
    'date_diff unit stamp stamp',
    '- day day',
    'len list',
    'list_position numbers whole',
    'list_extract numbers small',
    'list_min,list_max,list_sum numbers',
    'json_array_length json path',
  ],
  exact: [
    '+,-,*,least,coalesce exact exact',
    '% exact divisor',
    'abs,-,floor,ceil,round,trunc price',
    'round,trunc price small',
    'TRY_DECIMAL(9,2),TRY_DECIMAL(30,5),TRY_DECIMAL(3,1) exact',
    'TRY_DECIMAL(9,2) real',
    'TRY_DECIMAL(9,2) text',
    'if bool exact whole',
  ],
  price: [],
  real: [
    '+,-,*,/,%,least,greatest,coalesce real real',
    '+,* real exact',
    '/ exact exact',
    'abs,-,floor,ceil,round,trunc,sqrt,ln,log,log2,exp,atan,radians real',
    'pow,atan2 real real',
    'round real small',
    'DOUBLE,FLOAT exact',
    'TRY_DOUBLE text',
    'epoch stamp',
    'epoch span',
    'list_distance,list_cosine_similarity,list_inner_product vector vector',
    'list_avg numbers',
  ],
  text: [
    'lower,upper,trim,ltrim,rtrim,reverse,strip_accents text',
    '||,concat,trim,coalesce,greatest text text',
    'concat_ws,replace,translate text text text',
    'substring,left,right,repeat,array_extract text small',
    'substring,array_slice text small small',
    'lpad,rpad text small text',
    'split_part text text small',
    'regexp_extract text regex',
    'if bool text text',
    ...words('whole exact stamp span bool list').map((kind) => `VARCHAR ${kind}`),
    'strftime when format',
    'dayname,monthname when',
    '->>,json_type json path',
    'array_to_string list text',
    'list_extract list small',
  ],
  day: ['+,- day small', 'DATE,last_day when', 'TRY_DATE text', 'time_bucket width day', 'greatest day day'],
  stamp: [
    '+,- stamp span',
    'date_trunc unit when',
    'time_bucket width stamp',
    'timezone zone stamp',
    'TIMESTAMP,TIMESTAMPTZ when',
    'epoch_ms,to_timestamp,make_timestamp small',
    'least stamp stamp',
  ],
  span: ['- stamp stamp', '+,- span span', '* span small', '- span', 'to_days,to_hours,to_months,to_seconds small'],
  list: [
    'string_split text text',
    'regexp_extract_all,regexp_split_to_array text regex',
    'list_sort,list_reverse list',
    'list_append list text',
  ],
  numbers: [
    'list_slice numbers small small',
    'list_concat,|| numbers numbers',
    'list_value whole whole',
    'list_sort numbers',
  ],
}
LEAVES.price = ['price', 'wide']

function terms(kind, depth) {
  const leaf = fc.constantFrom(...LEAVES[kind])
  return depth > 0 && CALLS[kind]?.length ? fc.oneof(leaf, calls(kind, depth)) : leaf
}

function calls(kind, depth) {
  return fc.constantFrom(...CALLS[kind]).chain((line) => {
    const [names, ...kinds] = words(line)
    const name = fc.constantFrom(...names.split(/,(?!\d)/).map((each) => each.replace('TRY_', 'TRY ')))
    return fc.tuple(name, ...kinds.map((each) => terms(each, depth - 1)))
  })
}

const DUCK_KINDS = [
  [/\[\]$/, 'list'],
  [/^STRUCT/, 'struct'],
  [/INT(EGER)?$|^DECIMAL/, 'exact'],
  [/^(FLOAT|DOUBLE)/, 'float'],
  [/^(VARCHAR|JSON)/, 'string'],
  [/^TIMESTAMP/, 'timestamp'],
  [/^BOOL/, 'bool'],
]

/** Says whether DuckDB has an answer. */
async function expectSame(given) {
  const term = makeTerm(given)
  const expected = await oracle.answer(term)
  if (!expected) return false
  const expr = term.expr()
  const kind = DUCK_KINDS.find(([pattern]) => pattern.test(expected.type))?.[1] ?? expected.type.toLowerCase()
  if (expected.texts.some((text) => text !== null)) {
    expect(expr.type.kind.replace(/^(int|decimal)$/, 'exact'), `${term.sql} is ${typeName(expr.type)}`).toBe(kind)
  }
  const tolerance = expected.type === 'FLOAT' ? 1e-6 : 1e-12
  const isNear = (a, b) =>
    kind === 'float' && a && b && (a.endsWith('nan') ? b.endsWith('nan') : Math.abs(a - b) <= Math.abs(b) * tolerance)
  const selection = Uint32Array.from(expected.texts.keys()).filter((row) => row % 5 !== 1)
  for (const frame of [FRAMES.plain, { ...FRAMES.encoded, selection }]) {
    const wanted = frame.selection ? Array.from(selection, (row) => expected.texts[row]) : expected.texts
    const found = await computeTexts(expr, frame)
    const wrong = wanted.flatMap((text, at) =>
      text === found[at] || isNear(found[at], text) ? [] : [[at, found[at], text]],
    )
    expect(wrong.slice(0, 3), term.sql).toEqual([])
  }
  if (expr.type.kind === 'bool') {
    const holding = [...expected.texts.keys()].filter((row) => expected.texts[row] === 'true')
    expect([...(await compileCondition(expr))(FRAMES.encoded)], term.sql).toEqual(holding)
    const { predicate, exact } = await pruningPredicate(expr)
    const kept = [...(await compileCondition(lowerPredicate(predicate)))(FRAMES.plain)]
    expect(exact ? kept : holding.filter((row) => kept.includes(row)), `pruning by ${term.sql}`).toEqual(holding)
  }
  return true
}

test.each(Object.keys(CALLS).filter((kind) => CALLS[kind].length > 0))(
  'random expressions that give %s equal those of DuckDB',
  async (kind) => {
    const samples = fc.sample(calls(kind, 2), { seed: 1, numRuns: CALLS[kind].length * 10 })
    let answered = 0
    for (const sample of samples) answered += Number(await expectSame(sample))
    expect(answered).toBeGreaterThan(samples.length / 2)
  },
)

const split = ['string_split', 'text', "','"]
test.each([
  [['regexp_replace', 'text', "'(\\w)(\\w)'", "'\\2\\\\\\1'", "'g'"]],
  [['regexp_replace', 'text', "'a*'", "'-'", "'g'"]],
  [['regexp_replace', 'text', "'L'", "'-'", "'i'"]],
  [['regexp_extract', 'text', "'(\\w+), (\\w+)'", 2]],
  [['like_escape', 'text', "'%!%'", "'!'"]],
  [['list_transform', split, ['lambda', split, ['concat', 'item', 'int']]]],
  [['list_filter', split, ['lambda', split, ['>', ['length', 'item'], 'tiny']]]],
  [['flatten', ['list_value', split, null, split]]],
  [['list_sort', ['list_distinct', ['list_value', 'tiny', 'int', 1]]]],
  [['struct_pack', "'a'", 'text', "'b'", ['list_value', 'price']]],
  [['struct_extract', ['struct_pack', "'a'", 'text', "'b'", 'day'], "'B'"]],
  [['if', ['=', 'text', "' 17 '"], ['INTEGER', 'text'], -1]],
  [['coalesce', 1, ['INTEGER', 'text']]],
  [['in', 'text', "'a'", null]],
  [['in', 'wild', 2, ['DOUBLE', "'nan'"]]],
  [['in', 'big', 1, 2, 3, 4, 5, -4]],
  [['>=', 'stamp', "'2024-01-31 12:00'"]],
  [['=', ['year', 'nanos'], 2024]],
  [['->', 'json', "'$.a'"]],
  [['->>', 'json', "'$[*]'"]],
  [['json_keys', 'json']],
  [['VARCHAR', 'wild']],
  [['VARCHAR', 'real']],
  [['VARCHAR', 'single']],
  [['TIME', 'stamp']],
  [['+', 'clock', 'span']],
  [['+', 'day', 'clock']],
  [['/', 'span', 4]],
  [['make_date', 2024, 2, ['+', 8, 'tiny']]],
  [['make_timestamp', 2024, 2, 29, 23, ['abs', 'tiny'], ['DOUBLE', "'1.5'"]]],
  [['time_bucket', ['INTERVAL', "'1 day'"], 'stamp', ['INTERVAL', "'6 hours'"]]],
  [['time_bucket', ['INTERVAL', "'5 hours'"], 'stamp', ['TIMESTAMP', "'2020-01-01 01:00'"]]],
  [['strftime', 'stamp', "'%U %W %V %G %u %w %% %c'"]],
  ...LEAVES.format.map((format) => [['strptime', ['strftime', 'stamp', format], format]]),
  [['try_strptime', 'text', "'%Y-%m-%d'"]],
  [['strptime', "'2024-01-02 03:04 +05:30'", "'%Y-%m-%d %H:%M %z'"]],
  [['TIMESTAMPTZ', "'2024-01-02 03:04:05 Europe/Berlin'"]],
  [['round_even', 'price', 1]],
])('%j equals that of DuckDB', async (term) => {
  expect(await expectSame(term)).toBe(true)
})

test.each([
  [['*', 'big', 1000], 'LIMIT_EXCEEDED'],
  [['+', 'huge', 1], 'LIMIT_EXCEEDED'],
  [['*', 'wide', ['*', 'wide', 'wide']], 'LIMIT_EXCEEDED'],
  [['repeat', 'text', 2_000_000_000], 'LIMIT_EXCEEDED'],
  [['range', 2_000_000_000], 'LIMIT_EXCEEDED'],
  [['INTEGER', 'text'], 'SCHEMA_MISMATCH'],
  [['INTEGER', 'big'], 'SCHEMA_MISMATCH'],
  [['INTEGER', 'wild'], 'SCHEMA_MISMATCH'],
  [['->>', 'text', "'a'"], 'SCHEMA_MISMATCH'],
  [['+', 'text', 1], 'INVALID_QUERY'],
  [['regexp_matches', 'text', "'(a'"], 'INVALID_QUERY'],
  [['date_trunc', "'fortnight'", 'stamp'], 'INVALID_QUERY'],
])('%j is %s', async (term, code) => {
  for (const frame of Object.values(FRAMES)) {
    await expect((async () => computeTexts(makeTerm(term).expr(), frame))()).rejects.toMatchObject({ code })
  }
})

test('epoch_ms cuts off what is less than a millisecond', async () => {
  const term = makeTerm(['epoch_ms', ['TIMESTAMP', "'1970-01-01 00:00:01.0009'"]])
  expect((await computeTexts(term.expr(), FRAMES.plain))[0]).toBe('1000')
})

// DuckDB 1 gives null, and DuckDB 2 an error.
test('a whole number divided by zero is null', async () => {
  for (const operator of ['//', '%']) {
    expect(new Set(await computeTexts(makeTerm([operator, 'big', 0]).expr(), FRAMES.plain))).toEqual(new Set([null]))
  }
})

test.each(['(a+)+$', 'a*a*a*a*a*a*a*a*c', `${'a?'.repeat(40)}${'a'.repeat(40)}c`, '(a|a)*c', 'a+c'])(
  'the pattern %s does not run away',
  async (pattern) => {
    const frame = { length: 1, columns: new Map([['text', columnOf({ kind: 'string' }, [`${'a'.repeat(200_000)}b`])]]) }
    expect(await computeTexts(makeTerm(['regexp_matches', 'text', `'${pattern}'`]).expr(), frame)).toEqual(['false'])
  },
)
