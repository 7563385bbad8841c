// Random tables, and random statements over them in which every expression has the type that its place needs.
// Numbers stay small and floats are quarters, so that no answer depends on the order in which an engine works.

import { seededRandom } from '../../src/base/random.ts'

const COLUMNS = {
  int: ['id', 'small', 'runs'],
  real: ['real_'],
  decimal: ['price'],
  text: ['word', 'sorted'],
  bool: ['flag'],
  date: ['day_'],
  time: ['at_'],
  list: ['items'],
}

const LITERALS = {
  int: ['0', '1', '2', '-3', '7', '40', '150', '299', 'NULL::INTEGER'],
  real: ['0.25::DOUBLE', '-2::DOUBLE', '10::DOUBLE', '60::DOUBLE', "'nan'::DOUBLE", "'inf'::DOUBLE"],
  decimal: ['0.5', '12.25', '-1.05', '30.001'],
  text: ["''", "'a'", "'Ab'", "'é'", "'k0100'", "'k02'", "'b c'"],
  bool: ['true', 'false', 'NULL::BOOLEAN'],
  date: ["DATE '2023-12-31'", "DATE '2024-02-29'", "DATE '2024-07-01'"],
  time: ["TIMESTAMP '2024-01-01'", "TIMESTAMP '2024-01-20 12:30:00'", "TIMESTAMP '2024-03-01'"],
  list: ['[1, 2]', '[]::INTEGER[]', '[3, NULL]'],
}

/** In a form, `<type>` stands for an expression, `<=type>` for a literal, and `«a,b»` for one of those words. */
const ORDERINGS = '«=,<>,<,<=,>,>=,IS DISTINCT FROM,IS NOT DISTINCT FROM»'
const FORMS = {
  int: `(<int> «+,-» <int>); (<int> «*,//,%» «2,3,-7»); abs(<int>); length(<text>); strpos(<text>, <text>); <decimal>::BIGINT
    «year,month,day,isodow,week,quarter»(<date>); «year,hour,day»(<time>); date_diff('«day,month,hour»', <time>, <time>)
    (<date> - <date>); len(<list>); (<list>)[«1,-1,2»]; <bool>::INTEGER; sign(<decimal>)::INTEGER`,
  real: `(<real> «+,-» <real>); (<real> * «2,-0.5»); (<int> / 4); «floor,ceil,round,abs»(<real>); <int>::DOUBLE; (-<real>)`,
  decimal: `(<decimal> «+,-» <decimal>); (<decimal> * «3,-2»); round(<decimal>, «0,1»); «floor,abs»(<decimal>); (<int> * 0.25)`,
  text: `«upper,lower,trim,reverse»(<text>); (<text> || <text>); concat(<text>, <int>); «left,right,substr»(<text>, «1,2,-1»)
    replace(<text>, 'a', 'xy'); <int>::VARCHAR; <date>::VARCHAR; strftime(<time>, '%Y-%m %H'); regexp_extract(<text>, '[a-k]+')`,
  bool: `${['int', 'real', 'decimal', 'text', 'date', 'time'].map((type) => `(<${type}> ${ORDERINGS} <=${type}>); (<${type}> ${ORDERINGS} <${type}>); (<${type}> «,NOT» BETWEEN <=${type}> AND <=${type}>); (<${type}> «,NOT» IN (<=${type}>, <=${type}>)); (<${type}> IS «,NOT» NULL)`).join(';')}
    (<int> ${ORDERINGS} <=decimal>); (<time>::DATE ${ORDERINGS} <=date>); (<date> ${ORDERINGS} <=time>); (year(<date>) ${ORDERINGS} 2024)
    (<text> «LIKE,ILIKE,NOT LIKE» '«a%,%b%,k01%,_,%0»'); list_contains(<list>, <int>); isnan(<real>)
    ${'(<bool> AND <bool>); (<bool> OR <bool>); (NOT <bool>);'.repeat(5)} (<bool> IS «,NOT» TRUE)`,
  date: `(<date> + «1,-40»); <time>::DATE; last_day(<date>); date_trunc('«month,week,year»', <date>)::DATE`,
  time: `(<time> «+,-» INTERVAL «1,30» «HOUR,DAY,MONTH»); date_trunc('«hour,day,month»', <time>); <date>::TIMESTAMP
    time_bucket(INTERVAL «6 HOUR,2 DAY», <time>)`,
  list: `list_sort(<list>); list_filter(<list>, lambda x: x > 1); (<list>)[2:]`,
}
const ANY_TYPE = 'CASE WHEN <bool> THEN <T> «,ELSE <T>» END; coalesce(<T>, <T>); «least,greatest,nullif»(<T>, <T>)'
const AGGREGATES = `count(*); count(«,DISTINCT» <flat>); sum(«,DISTINCT» <int>); sum(<decimal>); avg(<int>); «min,max»(<flat>)
  median(<int>); quantile_disc(<decimal>, 0.25); bool_«and,or»(<bool>)`
const WINDOWS = `«rank,dense_rank,cume_dist»() OVER (PARTITION BY <bool> ORDER BY <flat> <direction>)
  «count,sum,min»(<int>) OVER (PARTITION BY <bool> ORDER BY <flat> <direction>)
  «sum,max,first_value,last_value»(<int>) OVER (ORDER BY <rows> ROWS BETWEEN «UNBOUNDED,1,30» PRECEDING AND «CURRENT ROW,2 FOLLOWING»)
  «lag,lead»(<flat>, «1,3») OVER (PARTITION BY <bool> ORDER BY <rows>)`
const FLAT = Object.keys(COLUMNS).filter((type) => type !== 'list')

/** Some columns ascend, so that statistics rule rows out, and nulls and NaNs come both in runs and scattered. */
export function makeTableQuery(seed, rows) {
  const draw = (salt, count) => `(hash(i, ${seed}, ${salt}) % ${count})::INTEGER`
  const orNull = (salt, value) =>
    `CASE WHEN ${draw(salt, 9)} > 0 AND hash(i // 40, ${seed}, ${salt}) % 7 > 0 THEN ${value} END`
  return `SELECT i AS id, ${orNull(1, `${draw(2, 12)} - 3`)} AS small, ${orNull(3, 'i // 25')} AS runs,
    ${orNull(4, `CASE WHEN ${draw(5, 60)} = 0 THEN 'nan'::DOUBLE ELSE (i - ${draw(6, 20)}) / 4 END`)} AS real_,
    ${orNull(7, `((i * 10 - ${draw(8, 300)}) * 0.01)::DECIMAL(9, 2)`)} AS price,
    ${orNull(9, `['', 'a', 'Ab', 'é', 'b c', ' ka '][1 + ${draw(10, 6)}]`)} AS word, 'k' || lpad(i::VARCHAR, 4, '0') AS sorted,
    ${orNull(11, `${draw(12, 3)} = 0`)} AS flag, ${orNull(13, `DATE '2023-12-01' + i::INTEGER`)} AS day_,
    ${orNull(14, `TIMESTAMP '2023-12-20' + to_minutes(i * 400 + ${draw(15, 900)})`)} AS at_,
    ${orNull(16, `[${draw(17, 4)}, ${draw(18, 9)}, 2][:${draw(19, 4)}]`)} AS items
    FROM range(${rows}) t (i)`
}

/** Gives a function that makes one statement after another, over the tables `a` and `b`. */
export function statementMaker(seed) {
  const random = seededRandom(seed)
  const pick = (items) => items[Math.floor(random() * items.length)]
  const pickForm = (forms) => pick(forms.split(/[;\n]/).filter((form) => form.trim())).trim()

  /** `tables` are the aliases in scope. */
  function fill(form, tables, depth = 2) {
    const chosen = form.replace(/«(.*?)»/g, (_, words) => pick(words.split(',')))
    return chosen.replace(/<(=?)([a-z]+)>/g, (_, isLiteral, name) => {
      if (name === 'direction') return fill('«ASC,DESC» NULLS «FIRST,LAST»')
      if (name === 'rows') return tables.map((table) => `${table}.id`).join(', ')
      if (name === 'aggregate') return fill(pickForm(AGGREGATES) + pick(['', '', ' FILTER (<bool>)']), tables, 1)
      if (name === 'window') return fill(pickForm(WINDOWS), tables, 1)
      const type = name === 'flat' ? pick(FLAT) : name
      if (isLiteral || (depth < 2 && random() < 0.1)) return `(${pick(LITERALS[type])})`
      if (depth <= 0 || (type !== 'bool' && random() < 0.5)) return `${pick(tables)}.${pick(COLUMNS[type])}`
      const forms = type !== 'list' && random() < 0.15 ? ANY_TYPE.replaceAll('<T>', `<${type}>`) : FORMS[type]
      return `(${fill(pickForm(forms), tables, depth - 1)})`
    })
  }

  function makeSource(table) {
    const forms = [
      table,
      table,
      `(FROM ${table} t WHERE <bool>)`,
      `(SELECT * REPLACE (<int> AS small, <text> AS word) FROM ${table} t)`,
      `(FROM ${table} t ORDER BY <flat> <direction>, id LIMIT «20,150» OFFSET «0,7»)`,
      `(FROM ${table} t QUALIFY «rank,dense_rank»() OVER (PARTITION BY t.runs ORDER BY <flat>) < 9)`,
    ]
    return fill(pick(forms), ['t'])
  }

  function makeFrom() {
    const left = `${makeSource('a')} x`
    if (random() < 0.5) return [left, ['x']]
    const kind = pick(['', '', 'LEFT', 'RIGHT', 'FULL', 'SEMI', 'ANTI'])
    const type = pick(['int', 'int', 'text', 'date', 'real', 'decimal'])
    const key = `x.${pick(COLUMNS[type])} ${pick(['=', '=', 'IS NOT DISTINCT FROM'])} y.${pick(COLUMNS[type])}`
    const joined = `${left} ${kind} JOIN ${makeSource('b')} y ON ${key} ${fill('«,AND <bool>»', ['x', 'y'], 1)}`
    if (/SEMI|ANTI/.test(kind)) return [joined, ['x']]
    if (random() < 0.7) return [joined, ['x', 'y']]
    return [`${joined} ${fill('«,LEFT,RIGHT» JOIN b z ON z.id = «x,y».«id,runs,small»')}`, ['x', 'y', 'z']]
  }

  return () => {
    const [from, tables] = makeFrom()
    const inner = (form) => `(${fill(`SELECT ${form} FROM b s WHERE <bool>`, ['s'], 1)})`
    const where = pick([
      '<bool>',
      '<bool>',
      '<bool> AND <bool>',
      `<int> «,NOT» IN ${inner('<int>')}`,
      `<real> > ${inner('min(<real>)')}`,
      'true',
    ])
    const rest = `FROM ${from} WHERE ${where}`
    const forms = [
      `SELECT <flat> AS c1, <flat> AS c2, <list> AS c3 ${rest}`,
      `SELECT <flat> AS c1, <flat> AS c2 ${rest} ORDER BY c1 <direction>, <rows> LIMIT «1,10,500» OFFSET «0,3»`,
      `SELECT «,DISTINCT» <flat> AS c1, unnest(<list>) AS c2 ${rest}`,
      `SELECT <aggregate> AS c1, <aggregate> AS c2, count(*) AS c3 ${rest}`,
      `SELECT <flat> AS c1, <aggregate> AS c2 ${rest} GROUP BY «1,ALL» «,HAVING count(*) > 1»`,
      `WITH w AS (SELECT <int> AS c1, <aggregate> AS c2 ${rest} GROUP BY 1) FROM w WHERE c1 ${ORDERINGS} <=int>`,
      `SELECT <rows>, <window> AS c1 ${rest}`,
      `SELECT <int> AS c1, <text> AS c2 ${rest} «UNION,EXCEPT,INTERSECT» «,ALL» SELECT small, word FROM b`,
    ]
    return fill(pick(forms), tables)
  }
}
