import type { Field } from '../../../arrow/types.ts'
import { invalidQuery } from '../../../base/errors.ts'
import { uniqueNames } from '../names.ts'
import { type Directive, directiveFor, type Value } from './directives.ts'
import type { LogOptions } from './options.ts'

const COMMON = '%h %l %u %t "%r" %>s %b'
const COMBINED = `${COMMON} "%{Referer}i" "%{User-Agent}i"`
/** Debian's other_vhosts_access.log. It would pass for Combined, with the host, ident and user each one place off. */
const VHOST_COMBINED = `%v:%p ${COMBINED}`
const VHOST_LINE = /^[^\s:]+:\d+ \S+ \S+ \S+ \[/
const DIRECTIVE = /%[<>!\d,]*(?:\{([^{}]*)\})?[<>]?(.?)/g

export interface Layout {
  format: string
  fields: Field[]
  /** A value for each field; undefined if the line does not fit. */
  parse(line: string): Value[] | undefined
}

/** A directive, and the fixed text that follows it. */
interface Step extends Directive {
  until: string
  /** Times that `until` occurs inside the value. */
  skips: number
}

export function chooseLayout(
  options: LogOptions,
  line: string | undefined,
  known: ReadonlyMap<string, unknown>,
): Layout {
  const { format } = options
  if (format === undefined) {
    if (line !== undefined && VHOST_LINE.test(line)) return layoutOf(VHOST_COMBINED)
    const common = layoutOf(COMMON)
    const isCommon = line === undefined ? known.size > 0 && !known.has('referer') : common.parse(line)
    return isCommon ? common : layoutOf(COMBINED)
  }
  return layoutOf(format === 'common' ? COMMON : format === 'combined' ? COMBINED : String(format))
}

function layoutOf(format: string): Layout {
  // A LogFormat pasted from a server's configuration has its quotes and tabs escaped.
  const plain = format.replaceAll('\\"', '"').replaceAll('\\t', '\t').trim()
  const start = { until: '' }
  const steps: Step[] = []
  let at = 0
  for (const { 0: whole, 1: argument, 2: letter, index } of plain.matchAll(DIRECTIVE)) {
    const before = steps.at(-1) ?? start
    before.until += plain.slice(at, index) + (letter === '%' ? '%' : '')
    at = index + whole.length
    if (letter === '%') continue
    const directive = directiveFor(letter, argument)
    if (!directive) throw invalidQuery(`log.format has the unknown directive ${whole}. Write %{name}i for plain text.`)
    const bracketed = letter === 't' && argument === undefined
    if (bracketed) before.until += '['
    if (before !== start && before.until === '' && letter !== 'q') {
      throw invalidQuery(
        `log.format has nothing between ${whole} and the directive before it, so they cannot be split.`,
      )
    }
    const skips = letter === 't' && argument && plain[at] ? argument.split(plain[at]).length - 1 : 0
    steps.push({ ...directive, until: bracketed ? ']' : '', skips })
  }
  if (steps.length === 0) throw invalidQuery("log.format must be 'common', 'combined' or a LogFormat string.")
  steps[steps.length - 1].until += plain.slice(at)
  const columns = steps.flatMap((step) => step.columns)
  const names = uniqueNames(columns.map(([name]) => name))
  const fields = columns.map(([, type], index) => ({ name: names[index], type, nullable: true }))
  return { format, fields, parse: (line) => parseLine(start.until, steps, line) }
}

/** One pass with no backtracking: each value runs to the first unescaped occurrence of the text after it. */
function parseLine(start: string, steps: Step[], line: string): Value[] | undefined {
  if (!line.startsWith(start)) return undefined
  const row: Value[] = []
  let at = start.length
  for (let index = 0; index < steps.length; index++) {
    const { until, skips, read } = steps[index]
    let end = until === '' ? line.length : find(line, until, at)
    for (let i = 0; i < skips && end >= 0; i++) end = find(line, until, end + 1)
    if (until === '' && index + 1 < steps.length) end = queryStart(line, at, steps[index + 1].until)
    const values = end < 0 ? undefined : read(line.slice(at, end))
    if (!values) return undefined
    for (const value of values) row.push(value)
    at = end + until.length
  }
  return at === line.length ? row : undefined
}

function find(line: string, text: string, from: number): number {
  for (let at = line.indexOf(text, from); at >= 0; at = line.indexOf(text, at + 1)) {
    let backslashes = 0
    while (text[0] === '"' && line[at - 1 - backslashes] === '\\') backslashes++
    if (backslashes % 2 === 0) return at
  }
  return -1
}

/** In `%U%q` the query is empty or starts with a question mark. */
function queryStart(line: string, from: number, afterQuery: string): number {
  const end = afterQuery === '' ? line.length : find(line, afterQuery, from)
  const mark = line.indexOf('?', from)
  return mark >= 0 && mark < end ? mark : end
}
